// An item in words: its role, name, ref and state, as snapshots and refusals show it.
import { quote, quoteAll } from "../base/text.js";
import { segmentsOf } from "../dom/date_parts.js";
import { drawsOnlyPart } from "../dom/editor_lines.js";
import { markupHint, placeholderOf } from "../dom/names.js";
import { isPassword } from "../dom/passwords.js";
import {
  CHECKED_ROLES,
  CONTROL_ROLES,
  checkedState,
  FIELD_ROLES,
  isDisabled,
  isFileInput,
  isReadOnly,
} from "../dom/roles.js";
import { scrollPosition } from "../dom/scrollers.js";
import { fieldValue, offeredOptions, optionLabel, readableValue } from "../dom/values.js";
import { refFor } from "./refs.js";

/** @typedef {import("./outline.js").Item} Item */

const VALUE_LIMIT = 300;

const PARTS_WITH_REFS =
  /^(dialog|alertdialog|form|table|grid|treegrid|main|navigation|tabpanel|canvas|radiogroup)$/;

/** @param {Item} item */
function fieldDetails({ element, role, name }) {
  const details = [];
  const value = CHECKED_ROLES.has(role) ? "" : readableValue(element);
  if (
    element instanceof HTMLInputElement &&
    !/^(text|search|number|range|checkbox|radio)$/.test(element.type)
  ) {
    details.push(`type=${element.type}`);
  }
  if (value) details.push(isPassword(element) ? "filled" : `value=${quote(value, VALUE_LIMIT)}`);
  else if (placeholderOf(element) && placeholderOf(element) !== name)
    details.push(`placeholder=${quote(placeholderOf(element), 60)}`);
  if (value.length > VALUE_LIMIT && !isPassword(element)) details.push("(cut: browser_read gives it all)");
  else if (role === "textbox" && drawsOnlyPart(element))
    details.push("(the lines on view: browser_read gives it all)");
  for (const bound of ["min", "max"]) {
    const limit = element.getAttribute(bound) ?? element.getAttribute(`aria-value${bound}`);
    if (limit) details.push(`${bound}=${quote(limit, 20)}`);
  }
  if (element.matches('[multiple], [aria-multiselectable="true"]')) details.push("multiple");
  if (element.matches('[required], [aria-required="true"]')) details.push("required");
  if (element.matches(':user-invalid, [aria-invalid="true"]')) details.push("invalid");
  if (isReadOnly(element)) details.push("readonly");
  if (element instanceof HTMLSelectElement)
    details.push(`options=[${quoteAll(offeredOptions(element).map(optionLabel), 12)}]`);
  return details;
}

/** @param {Item} item */
function controlDetails(item) {
  const { element, role, name } = item;
  const details = FIELD_ROLES.has(role) || isFileInput(element) ? fieldDetails(item) : [];
  const hint = name ? "" : markupHint(element);
  if (hint) details.unshift(`hint=${quote(hint)}`);
  const checked = checkedState(element);
  if (checked) details.push(checked === "mixed" ? checked : CHECKED_ROLES.has(role) ? "checked" : "pressed");
  const expanded =
    element.localName === "summary"
      ? String(element.matches("[open] > *"))
      : element.getAttribute("aria-expanded");
  if (expanded === "true" || expanded === "false")
    details.push(expanded === "true" ? "expanded" : "collapsed");
  if (element.getAttribute("aria-selected") === "true") details.push("selected");
  if (element.matches('[aria-current]:not([aria-current="false"])')) details.push("current");
  if (element.getAttribute("draggable") === "true") details.push("draggable");
  if (isDisabled(element)) details.push("disabled");
  return details;
}

/** @param {Item} item */
export function describeItem(item) {
  const { element, role, name, scope } = item;
  const words = [role];
  if (name) words.push(quote(name));
  const isControl = CONTROL_ROLES.has(role);
  const isDateField = role === "group" && segmentsOf(element).length > 0;
  if (isControl || isDateField || role === "text" || scope.scrolls || PARTS_WITH_REFS.test(role))
    words.push(`[${refFor(item)}]`);
  if (isControl) words.push(...controlDetails(item));
  if (item.found) words.push(`(${item.found})`);
  if (role === "heading")
    words.push(`level=${Number(element.getAttribute("aria-level") ?? element.localName[1]) || 2}`);
  if (role === "progressbar" || role === "meter") words.push(`value=${quote(fieldValue(element))}`);
  if (scope.scrolls && item.node === element) words.push(`scrolled=${scrollPosition(element)}`);
  return words.join(" ");
}
