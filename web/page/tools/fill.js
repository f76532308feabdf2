// browser_fill: picks the way to set a field, and keeps watch on what it then holds.
import { Refusal } from "../base/calls.js";
import { capitalized } from "../base/text.js";
import { isCodeEditor } from "../dom/editors.js";
import { isPassword } from "../dom/passwords.js";
import { frameIdOf } from "../dom/revealed.js";
import { CHECKED_ROLES, checkedState, isEditor, isFileInput, isReadOnly, isTextInput } from "../dom/roles.js";
import { elementAt, focusedElement } from "../dom/tree.js";
import { fieldValue, isFormatted, shownValue } from "../dom/values.js";
import { settle } from "../dom/waiting.js";
import { chooseInGroup, chooseInSelect, setChecked, setTypedValue } from "../fields/choices.js";
import { chooseInDropdown, fillWithSuggestions, suggests } from "../fields/dropdown.js";
import { setSlider } from "../fields/slider.js";
import { fillText } from "../fields/typing.js";
import { widgetSteps } from "../fields/widgets.js";
import { describeInRow, describeTyped } from "../guards/risks.js";
import { isDecoration } from "../input/focus.js";
import { asTarget } from "../outline/targets.js";

/** @typedef {import("../outline/targets.js").Target} Target */
/** @typedef {import("../dom/values.js").Value} Value */

/** @type {{batch: string, fields: Map<Element, {description: string, state: string}>}} */
let filled = { batch: "", fields: new Map() };

/** @param {Element} element */
function stateOf(element) {
  return element.matches("[type=checkbox], [type=radio], [aria-checked]")
    ? String(checkedState(element))
    : fieldValue(element);
}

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
 * @param {Target} target
 * @param {string} text
 * @returns {import("../input/steps.js").Steps}
 */
async function* typeOrStep(target, text) {
  const before = fieldValue(target.element);
  try {
    return yield* fillText(target, text);
  } catch (problem) {
    const tookNoKeys = focusedElement() === target.element && fieldValue(target.element) === before;
    if (!(problem instanceof Refusal && tookNoKeys)) throw problem;
    return yield* setSlider(target, text);
  }
}

/**
 * @param {Target} target
 * @param {Value} value
 * @returns {import("../input/steps.js").Steps}
 */
function fillSteps(target, value) {
  const { element, role, description } = target;
  const choices = () => (Array.isArray(value) ? value : [asText(target, value)]);
  const widget = widgetSteps(target, value);
  if (widget) return widget;
  if (isFileInput(element)) throw new Refusal(`${capitalized(description)} takes files. Use browser_upload.`);
  if (CHECKED_ROLES.has(role) || element.hasAttribute("aria-pressed")) return setChecked(target, value);
  if (element instanceof HTMLSelectElement) return chooseInSelect(target, element, choices());
  if (/group/.test(role)) return chooseInGroup(target, choices());
  if (
    element instanceof HTMLInputElement &&
    /^(date|time|datetime-local|month|week|color|range)$/.test(element.type)
  ) {
    return setTypedValue(target, element, asText(target, value));
  }
  if ((isTextInput(element) || isEditor(element)) && !isReadOnly(element)) {
    if (element.role === "spinbutton") return typeOrStep(target, asText(target, value));
    return suggests(element)
      ? fillWithSuggestions(target, choices())
      : fillText(target, asText(target, value));
  }
  if (role === "slider" || (role === "spinbutton" && !isReadOnly(element)))
    return setSlider(target, asText(target, value));
  const inner = element.querySelector("input:not([type=hidden], [readonly])");
  if (role === "combobox" && inner?.checkVisibility() && isTextInput(inner)) {
    return fillWithSuggestions(
      { ...asTarget({ element: inner, role: "text", name: "" }), role: "textbox", description },
      choices(),
    );
  }
  if (/combobox|listbox|clickable/.test(role) || element.hasAttribute("aria-haspopup"))
    return chooseInDropdown(target, choices());
  if (isReadOnly(element))
    throw new Refusal(`${capitalized(description)} is read-only. If it has a picker, click it.`);
  throw new Refusal(`${capitalized(description)} is not a field. To press it, use browser_click.`);
}

/**
 * Whether a calendar or a list that the last field opened lies over this one.
 * @param {Element} element
 */
function isUnderPopup(element) {
  const focused = focusedElement();
  if (!focused || focused === element || !filled.fields.has(focused)) return false;
  const { x, y, width, height } = element.getBoundingClientRect();
  const hit = elementAt(x + width / 2, y + height / 2);
  return hit !== null && !hit.contains(element) && !isDecoration(element, hit);
}

/**
 * @param {Target} target
 * @param {Value} value
 * @param {string} batch the same for the fields of one call
 * @returns {import("../input/steps.js").Steps}
 */
async function* fill(target, value, batch) {
  const { element, description } = target;
  const steps = fillSteps(target, value);
  if (isUnderPopup(element)) {
    yield { input: { keys: "Tab" } };
    await settle();
  }
  if (filled.batch !== batch) filled = { batch, fields: new Map() };
  const done = yield* steps;
  // What a code editor draws changes as it scrolls.
  if (element.isConnected && !isCodeEditor(element))
    filled.fields.set(element, { description, state: stateOf(element) });
  return done;
}

/** @param {{batch: string}} request Finds fields that the page emptied or changed after they were filled. */
async function undoneFields({ batch }) {
  let lines = "";
  for (const [element, { description, state }] of filled.batch === batch ? filled.fields : []) {
    const now = element.checkVisibility() ? stateOf(element) : state;
    if (now === state || (!isPassword(element) && isFormatted(now, state))) continue;
    const holding =
      now === "true" || now === "false"
        ? `is ${now === "true" ? "checked" : "unchecked"}`
        : `holds ${shownValue(element)}`;
    lines += `${capitalized(description)} was set, but the page then changed it: it ${holding}.\n`;
  }
  const frames = [...document.querySelectorAll("iframe, frame")].flatMap((owner) => frameIdOf(owner) ?? []);
  return { lines, frames };
}

/** @type {import("../tool.js").Tool} */
export const tool = {
  actions: {
    fill: {
      onTarget: (target, { value, batch }) => fill(target, value, batch),
      describe: ({ value }, element) =>
        `Fill ${describeInRow(element)} with ${describeTyped(value, element)}`,
      secretField: "value",
      showsAtOnce: true,
    },
  },
  queries: {
    undoneFields: { answer: undoneFields, inUsersTab: true, inEveryFrame: true },
  },
};
