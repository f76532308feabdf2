// The fields that were changed on this page, and what may be kept of each.
import { hasPlaceholder, holdsSecret, secretFields } from "../base/secrets.js";
import { phrase } from "../dom/names.js";
import { isPassword } from "../dom/passwords.js";
import { CHECKED_ROLES, checkedState, isEditor, isFileInput, roleOf } from "../dom/roles.js";
import { fieldValue, optionLabel, readableValue } from "../dom/values.js";
import { elementAtPath, markOf } from "./marks.js";

/** @typedef {import("../dom/values.js").Value} Value */
/** @typedef {import("./marks.js").Mark} Mark */
/**
 * @typedef {object} Edit
 * @property {Mark} mark
 * @property {number} number rises with each edit of any field
 * @property {{value: Value, batch?: string, before: string, after: string}} [fill] the last one, and the
 *   field's state around it. It is the only way to set a widget again, or a field that passes its text on.
 * @property {boolean} [isByHand] a person changed it in a takeover
 */
/**
 * @typedef {object} DraftField It has a `value`, or `markup`, or says `whyLost`.
 * @property {Mark} mark
 * @property {number} edit
 * @property {string} description
 * @property {Value} [value] for the fill action
 * @property {string} [markup] of an editor that holds more than plain lines
 * @property {string} [state] what it must show once it is set
 * @property {boolean} [hidesValue] its state does not show whether it was set
 * @property {string} [whyLost]
 */

const MAX_FIELDS = 500;
const MAX_CHARACTERS = 200_000;

/** @type {Map<Element, Edit>} the latest last, as one field may offer its options only after another is set */
const edits = new Map();
let editCount = 0;

/** @param {Element} element */
export function isCheckable(element) {
  return CHECKED_ROLES.has(roleOf(element)) || element.hasAttribute("aria-pressed");
}

/** @param {Element} element */
export function stateOf(element) {
  if (isCheckable(element)) return String(checkedState(element));
  return element instanceof HTMLElement && isEditor(element) ? element.innerText.trim() : fieldValue(element);
}

/** @param {Element} editor the elements in it that are more than line breaks */
export function formattingOf(editor) {
  return [...editor.querySelectorAll(":not(p, div, br, span)")].map(({ localName }) => localName).join();
}

/**
 * @param {Element} element
 * @param {string} [role]
 */
export function noteEdit(element, role) {
  const edit = edits.get(element) ?? { mark: markOf(element, role), number: 0 };
  edit.number = ++editCount;
  edit.fill = undefined;
  edits.delete(element);
  edits.set(element, edit);
  return edit;
}

/**
 * @param {Element} element
 * @returns {() => void} forgets what has been noted of it from now on
 */
export function undoForEdit(element) {
  const earlier = edits.get(element);
  const copy = earlier && { ...earlier };
  return () => void (copy ? edits.set(element, copy) : edits.delete(element));
}

/** @param {Element} element */
function ownValue(element) {
  if (isCheckable(element)) return checkedState(element) === true;
  if (element instanceof HTMLSelectElement) return [...element.selectedOptions].map(optionLabel);
  if (element.matches("input, textarea") || isEditor(element)) return stateOf(element);
  return undefined;
}

/**
 * @param {Element} element
 * @param {Edit} edit
 * @param {string} state
 */
function whyNeverKept(element, { fill, isByHand }, state) {
  if (isByHand) return "a person set it in a takeover";
  if (secretFields.has(element) || holdsSecret(state) || hasPlaceholder(String(fill?.value ?? "")))
    return `it held the secret ${/\{\{[\w-]+\}\}/.exec(`${fill?.value} ${readableValue(element)}`)?.[0] ?? ""}`.trim();
  if (isPassword(element)) return "passwords are never kept";
  if (element.matches('[autocomplete*="one-time-code" i], [autocomplete*="cc-csc" i]'))
    return "security codes are never kept";
  return isFileInput(element) ? "chosen files are not kept" : "";
}

/**
 * @param {Element} element
 * @param {Edit} edit
 * @param {string | undefined} batch of the fill that is the latest action
 * @returns {DraftField | undefined}
 */
function draftField(element, edit, batch) {
  const state = stateOf(element);
  if (edit.fill && edit.fill.batch === batch) edit.fill.after = state;
  if (edit.fill?.after !== state) edit.fill = undefined;
  const { mark, fill } = edit;
  // The radio that took its place has an edit of its own.
  if (state === "false" && mark.role.endsWith("radio")) return undefined;
  const field = { mark, edit: edit.number, description: phrase(mark.role, mark.name) };
  const whyLost = whyNeverKept(element, edit, state);
  if (whyLost) return state || fill?.value ? { ...field, whyLost } : undefined;
  if (!fill && isEditor(element) && formattingOf(element))
    return { ...field, state, markup: element.innerHTML };
  const value = fill?.value ?? ownValue(element);
  if (value === undefined) return { ...field, whyLost: "its value cannot be read" };
  return { ...field, state, value, hidesValue: fill?.before === state };
}

/**
 * Forgets the fields that have left the page.
 * @returns {number} how many of them held something
 */
export function dropVanished() {
  const vanished = [...edits].filter(([element]) => !element.isConnected);
  for (const [element, edit] of vanished) {
    edits.delete(element);
    // A page that draws itself again puts a like field in the same place.
    const twin = elementAtPath(edit.mark.path);
    if (twin && !edits.has(twin) && isTwin(markOf(twin, edit.mark.role), edit.mark)) edits.set(twin, edit);
  }
  const kept = new Set(edits.values());
  return vanished.filter(([element, edit]) => !kept.has(edit) && (edit.fill?.value || ownValue(element)))
    .length;
}

/**
 * @param {Mark} one
 * @param {Mark} other
 */
function isTwin(one, other) {
  return one.kind === other.kind && one.name === other.name && String(one.row) === String(other.row);
}

/**
 * @param {string | undefined} batch of the fill that is the latest action
 * @returns {{fields: DraftField[], isOverLimit: boolean}}
 */
export function draftFields(batch) {
  const fields = [...edits].flatMap(([element, edit]) => draftField(element, edit, batch) ?? []);
  let room = MAX_CHARACTERS;
  const fitted = fields.slice(0, MAX_FIELDS).map((field) => {
    const length = String(field.markup ?? field.value ?? "").length;
    const { mark, edit, description } = field;
    if (length > room)
      return { mark, edit, description, whyLost: "a page's fields are kept up to 200,000 characters" };
    room -= length;
    return field;
  });
  return { fields: fitted, isOverLimit: fields.length > MAX_FIELDS };
}

/** @param {Element | null} element */
export function markOfEdited(element) {
  return element ? edits.get(element)?.mark : undefined;
}
