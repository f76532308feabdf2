// Changes of class and style. They may be an action's only effect, and show in no line of a listing.
import { quote } from "../base/text.js";
import { describeElement, GENERATED_CLASS } from "./names.js";
import { isVisible } from "./visibility.js";
import { onChanges } from "./waiting.js";

const MAX_KEPT = 100;
const MAX_TOLD = 3;
/** What any press of the mouse brings about. */
const FROM_THE_MOUSE =
  /focus|hover|ripple|wave|touched|mouse|pointer|cursor|outline|user-select|tabbing|keyboard|input/i;
const AT_WORK = /(?<!not-)\b(running|loading|busy|saving|submitting)(?=$|\s)/;

/** @type {Map<Element, Map<string, string>>} each attribute's value before its first change */
const formerValues = new Map();

onChanges((records, isTicker) => {
  for (const { target, attributeName: name, oldValue } of records) {
    if (!name || !(target instanceof Element) || !/^(class|style|data-.*)$/.test(name)) continue;
    if (isTicker(target) || (formerValues.size === MAX_KEPT && !formerValues.has(target))) continue;
    const values = formerValues.get(target) ?? new Map();
    if (!values.has(name)) values.set(name, oldValue ?? "");
    formerValues.set(target, values);
  }
});

export function forgetRestyling() {
  formerValues.clear();
}

/**
 * @param {string} name of an attribute
 * @param {string} value
 * @returns {string[]} its classes, its declarations, or itself
 */
function partsOf(name, value) {
  const parts = { class: value.split(/\s+/), style: value.split(";") }[name] ?? [value && `${name}=${value}`];
  return parts.map((part) => part.trim()).filter((part) => part && !FROM_THE_MOUSE.test(part));
}

/** Whether something on view has gained a mark such as "is-loading" or `data-state="running"`, and has it still. */
export function hasGoneToWork() {
  return [...formerValues].some(
    ([element, values]) =>
      [...values].some(
        ([name, old]) => AT_WORK.test(element.getAttribute(name) ?? "") && !AT_WORK.test(old),
      ) && isVisible(element),
  );
}

/**
 * @param {Element} element
 * @param {Map<string, string>} values
 */
function describeRestyling(element, values) {
  const before = [...values].flatMap(([name, value]) => partsOf(name, value));
  const after = [...values.keys()].flatMap((name) => partsOf(name, element.getAttribute(name) ?? ""));
  /** @type {(verb: string, parts: string[], others: string[]) => string[]} */
  const differing = (verb, parts, others) => {
    const own = parts.filter((part) => !others.includes(part) && !GENERATED_CLASS.test(part));
    return own.length > 0 ? [`${verb} ${quote(own.join(" "), 60)}`] : [];
  };
  const changes = [...differing("gained", after, before), ...differing("lost", before, after)];
  const isRestyled = before.length !== after.length || before.some((part) => !after.includes(part));
  if (changes.length === 0 && isRestyled) changes.push("has another style");
  return changes.length > 0 && isVisible(element)
    ? `${describeElement(element)} ${changes.join(" and ")}`
    : "";
}

/** What has changed in class or style since the last listing or the start of the action, or "". */
export function takeRestyling() {
  /** @type {string[]} */
  const lines = [];
  for (const [element, values] of formerValues) {
    const line = lines.length < MAX_TOLD && describeRestyling(element, values);
    if (line) lines.push(line);
  }
  formerValues.clear();
  return lines.length > 0 ? `Only classes or styles changed:\n${lines.join("\n")}` : "";
}
