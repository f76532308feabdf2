// browser_fill: picks the way to set a field, and keeps watch on what it then holds.
import { Refusal } from "../base/calls.js";
import { capitalized, fold } from "../base/text.js";
import { isCodeEditor } from "../dom/editors.js";
import { isPassword } from "../dom/passwords.js";
import { frameIdOf } from "../dom/revealed.js";
import {
  CHECKED_ROLES,
  checkedState,
  isEditor,
  isFileInput,
  isReadOnly,
  isTextInput,
  NATIVE_PICKERS,
} from "../dom/roles.js";
import { optionLabel } from "../dom/values.js";
import { settle } from "../dom/waiting.js";
import {
  chooseInGroup,
  chooseInSelect,
  setChecked,
  setTypedValue,
  switchedByLook,
} from "../fields/choices.js";
import { awaitTimers, leave, noteTimers } from "../fields/commit.js";
import { textsOf } from "../fields/dropdown.js";
import { Field, suggests } from "../fields/field.js";
import { fillWatch as watch } from "../fields/fill_watch.js";
import { chooseInDropdown } from "../fields/picker.js";
import { setSlider } from "../fields/slider.js";
import { fillList, takesList } from "../fields/tags.js";
import { fillText, TextIgnored } from "../fields/text.js";
import { widgetSteps } from "../fields/widgets.js";
import { describeInRow, describeTyped } from "../guards/risks.js";
import { focusOn } from "../input/focus.js";
import { park } from "../input/leaving.js";
import { flatten, outline } from "../outline/outline.js";
import { asTarget, resolveTarget } from "../outline/targets.js";

/** @typedef {import("../outline/targets.js").Target} Target */
/** @typedef {import("../dom/values.js").Value} Value */
/** @typedef {import("../input/steps.js").Steps} Steps */

/**
 * @param {Target} target
 * @param {Value} value
 */
function asText({ description }, value) {
  if (typeof value === "string") return value;
  if (Array.isArray(value) && value.length === 1) return value[0];
  throw new Refusal(
    `${capitalized(description)} takes one string, not ${Array.isArray(value) ? "a list" : value}.`,
  );
}

/**
 * Some spinners that a page draws take no digits, only the arrow keys.
 * @param {Field} field
 * @param {string} text
 * @returns {Steps}
 */
async function* typeOrStep(field, text) {
  try {
    return yield* fillText(field, text);
  } catch (problem) {
    if (!(problem instanceof TextIgnored)) throw problem;
    return yield* setSlider(field.target, text);
  }
}

/**
 * Some date pickers are read-only until they have the focus.
 * @param {Field} field
 * @param {string} text
 * @returns {Steps}
 */
async function* fillOnceFocused(field, text) {
  yield* focusOn(field.target);
  await settle(field.changesBefore);
  if (!isReadOnly(field.element)) return yield* fillText(field, text);
  yield* leave(field);
  throw new Refusal(`${field.subject} is read-only. If it has a picker, click it.`);
}

/**
 * @param {Field} field
 * @param {Steps} steps that set it, and leave the focus in it
 * @returns {Steps}
 */
async function* setAndLeave(field, steps) {
  const done = yield* steps;
  watch.add(field);
  yield* leave(field, done);
  return done;
}

/**
 * @param {Field} field
 * @param {Value} value
 * @returns {Steps}
 */
function fillSteps(field, value) {
  const { target, subject } = field;
  const { element, role } = target;
  const choices = () => (Array.isArray(value) ? value : [asText(target, value)]);
  const widget = widgetSteps(target, value);
  if (widget) return widget;
  if (isFileInput(element)) throw new Refusal(`${subject} takes files. Use browser_upload.`);
  const isDrawnSwitch = typeof value === "boolean" && switchedByLook(element) !== undefined;
  if (CHECKED_ROLES.has(role) || element.hasAttribute("aria-pressed") || isDrawnSwitch)
    return setChecked(target, value);
  if (element instanceof HTMLSelectElement)
    return setAndLeave(field, chooseInSelect(target, element, choices()));
  if (/group/.test(role)) return chooseInGroup(target, choices());
  if (element instanceof HTMLInputElement && element.matches(NATIVE_PICKERS))
    return setAndLeave(field, setTypedValue(target, element, asText(target, value)));
  if (takesList(field, value)) return fillList(field, choices(), Array.isArray(value));
  if ((isTextInput(element) || isEditor(element)) && !isReadOnly(element)) {
    if (element.role === "spinbutton") return typeOrStep(field, asText(target, value));
    return fillText(field, asText(target, value));
  }
  if (role === "spinbutton" && !isReadOnly(element)) return setSlider(target, asText(target, value));
  // A click to see whether it opens a list would sort its table.
  if (role === "clickable" && element.matches("th, [role=columnheader]"))
    throw new Refusal(`${subject} is a column's header, and not a field. To press it, use browser_click.`);
  if (/combobox|listbox|clickable/.test(role) || element.matches("[aria-haspopup], [aria-expanded]"))
    return chooseInDropdown(field, choices(), Array.isArray(value));
  if (isTextInput(element)) return fillOnceFocused(field, asText(target, value));
  if (isReadOnly(element)) throw new Refusal(`${subject} is read-only. If it has a picker, click it.`);
  if (role === "textbox")
    throw new Refusal(`${subject} takes no typing at present. Click it or what holds it, and fill it again.`);
  throw new Refusal(`${subject} is not a field. To press it, use browser_click.`);
}

/**
 * Whether an input belongs to a dropdown's open list, where its text only filters.
 * @param {Element} input
 * @param {Element} dropdown
 */
function isInList(input, dropdown) {
  const [inner, outer] = [input.getBoundingClientRect(), dropdown.getBoundingClientRect()];
  const middle = inner.y + inner.height / 2;
  return (
    middle > outer.bottom ||
    middle < outer.top ||
    dropdown.contains(input.closest("[role=listbox], [role=menu]"))
  );
}

/**
 * A drawn select is filled through the input that it shows its choice in.
 * @param {Target} target
 * @returns {Target}
 */
function innerTarget(target) {
  const { element, role, description } = target;
  const [inner, another] = element.querySelectorAll("input:not([type=hidden], [readonly])");
  const isOwn = inner && !another && (role === "combobox" || (role === "clickable" && suggests(inner)));
  if (!isOwn || !isTextInput(inner) || !inner.checkVisibility({ visibilityProperty: true })) return target;
  if (isInList(inner, element)) return target;
  return { ...asTarget({ element: inner, role: "text", name: "" }), role: "textbox", description };
}

/**
 * @param {Target} target
 * @param {Value} value
 * @param {string} batch the same for the fields of one call
 * @param {boolean} isLast
 * @returns {Steps}
 */
async function* fill(target, value, batch, isLast) {
  if (watch.batch !== batch) watch.begin(batch);
  const field = new Field(innerTarget(target), isLast);
  watch.drop(field.element);
  try {
    const done = yield* fillSteps(field, value);
    const { element } = field;
    // What a code editor draws changes as it scrolls.
    if (!watch.has(element) && !isCodeEditor(element)) watch.add(field);
    if (field.isScripted) noteTimers(field);
    if (isLast) await awaitTimers(() => watch.undoneLines() !== "");
    return done;
  } finally {
    if (isLast) park(field.element);
  }
}

/** @param {{batch: string}} request */
async function undoneFields({ batch }) {
  const isOurs = watch.batch === batch;
  if (isOurs) await awaitTimers(() => watch.undoneLines() !== "");
  const frames = [...document.querySelectorAll("iframe, frame")].flatMap((owner) => frameIdOf(owner) ?? []);
  return { lines: isOurs ? watch.endFill() : "", frames };
}

/** @param {Field} field gives the options that it shows as chosen */
function chosenIn(field) {
  const { element, role } = field.target;
  if (element instanceof HTMLSelectElement) return [...element.selectedOptions].map(optionLabel);
  if (!/group/.test(role)) return textsOf(field);
  return flatten(outline(element)).flatMap((item) => (checkedState(item.element) === true ? item.name : []));
}

/**
 * Whether it plainly shows the value. A password never does, or this would confirm guesses at it.
 * @param {Field} field
 * @param {Value} value
 */
function showsValue(field, value) {
  const { element, role } = field.target;
  if (isPassword(element)) return false;
  if (CHECKED_ROLES.has(role)) return String(checkedState(element)) === String(value).toLowerCase();
  if (typeof value === "string" && field.holds(value)) return true;
  const [wanted, chosen] = [[value].flat(), chosenIn(field)].map((all) => all.map(String).map(fold).sort());
  return JSON.stringify(wanted) === JSON.stringify(chosen);
}

/**
 * Takes over the watch on a call's earlier fields, if this page is theirs loaded anew and it has kept them all.
 * @param {{url: string, actions: import("../tool.js").Action[]}} request
 */
async function keptFields({ url, actions }) {
  if (!url.startsWith(`${location.origin}/`)) return { areKept: false };
  watch.begin(actions[0].batch);
  for (const action of actions) {
    const field = new Field(innerTarget(await resolveTarget(action.target ?? "", "fill", action)), false);
    if (!showsValue(field, action.value)) return { areKept: false };
    watch.add(field);
  }
  return { areKept: true };
}

/** @type {import("../tool.js").Tool} */
export const tool = {
  actions: {
    fill: {
      onTarget: (target, action) => fill(target, action.value, action.batch, action.settle === true),
      describe: ({ value }, element) =>
        `Fill ${describeInRow(element)} with ${describeTyped(value, element)}`,
      secretField: "value",
      showsAtOnce: true,
    },
  },
  queries: {
    undoneFields: { answer: undoneFields, inUsersTab: true, inEveryFrame: true },
    keptFields: { answer: keptFields, inUsersTab: true },
  },
};
