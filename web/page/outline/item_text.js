// An item in words: its role, name, ref and state, as snapshots and refusals show it.
import { withoutSecrets } from "../base/secrets.js";
import { quote, quoteAll, shorten, tidy } from "../base/text.js";
import { wasEmptiedByPage } from "../dom/activity.js";
import { segmentsOf } from "../dom/date_parts.js";
import { drawsOnlyPart, mayWrapLines } from "../dom/editor_lines.js";
import { hasAsterisk } from "../dom/labels.js";
import { floats, isOnlyBehindDialog } from "../dom/layers.js";
import { statesByLook, tellingIcons } from "../dom/looks.js";
import { labelUnlikeName, markupHint, placeholderOf, titleOf } from "../dom/names.js";
import { isPassword } from "../dom/passwords.js";
import { listensTo } from "../dom/revealed.js";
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
import { cellAround, TABLE_ROWS } from "../dom/tables.js";
import { numberInList, referencedBy } from "../dom/tree.js";
import {
  fieldValue,
  isOffFreeStep,
  maximumOfBar,
  offeredOptions,
  optionLabel,
  readableValue,
} from "../dom/values.js";
import { isShown, isVisible } from "../dom/visibility.js";
import { omissionIn } from "./omissions.js";
import { refFor } from "./refs.js";

/** @typedef {import("./outline.js").Item} Item */

const VALUE_LIMIT = 300;
const OPTIONS_TOLD = 12;

const PARTS_WITH_REFS =
  /^(dialog|alertdialog|form|table|grid|treegrid|main|navigation|tabpanel|canvas|document|radiogroup)$/;

/**
 * A long list that an earlier select had too is only begun.
 * @param {HTMLSelectElement} select
 * @param {Set<string>} toldLists
 */
function optionsOf(select, toldLists) {
  const labels = offeredOptions(select).map(optionLabel);
  const list = labels.join("\n");
  const isRepeat = labels.length > OPTIONS_TOLD && toldLists.has(list);
  toldLists.add(list);
  return `options=[${quoteAll(labels, isRepeat ? 2 : OPTIONS_TOLD)}]`;
}

/**
 * A drawn chooser may show its title, and its choice elsewhere.
 * @param {Element} chooser
 * @param {string} words that it shows
 */
function showsNoOption(chooser, words) {
  const list = chooser.matches("input, select") ? null : chooser.querySelector("[role=listbox]");
  const options = [...(list?.querySelectorAll("[role=option], [data-value]") ?? [])].map((one) =>
    tidy(one.textContent),
  );
  return (
    options.length > 0 &&
    !options.some((option) => option && (option.includes(words) || words.includes(option)))
  );
}

/** @param {Item} item */
export function validityOf({ element: field, role, name }) {
  const hasLabel = FIELD_ROLES.has(role) || isFileInput(field);
  const isRequired =
    field.matches('[required], [aria-required="true"]') ||
    (hasLabel && !name.includes("*") && hasAsterisk(field));
  const isInvalid =
    field.ariaInvalid === "true" ||
    (field.matches(":user-invalid") && !isOffFreeStep(field) && !wasEmptiedByPage(field));
  return [...(isRequired ? ["required"] : []), ...(isInvalid ? ["invalid"] : [])];
}

/**
 * @param {Item} item
 * @param {Set<string>} toldLists
 */
function fieldDetails(item, toldLists) {
  const { element, role, name } = item;
  const details = [];
  const stop = role === "slider" ? withoutSecrets(element.ariaValueText ?? "") : "";
  const value = CHECKED_ROLES.has(role) ? "" : stop || readableValue(element);
  if (
    element instanceof HTMLInputElement &&
    !/^(text|search|number|range|checkbox|radio)$/.test(element.type)
  ) {
    details.push(`type=${element.type}`);
  }
  const key = role === "combobox" && showsNoOption(element, value) ? "text" : "value";
  if (value) details.push(isPassword(element) ? "filled" : `${key}=${quote(value, VALUE_LIMIT)}`);
  else if (placeholderOf(element) && placeholderOf(element) !== name)
    details.push(`placeholder=${quote(placeholderOf(element), 60)}`);
  if (value.length > VALUE_LIMIT && !isPassword(element)) details.push("(cut: browser_read gives it all)");
  else if (role === "textbox" && drawsOnlyPart(element))
    details.push("(the lines on view: browser_read gives it all)");
  else if (role === "textbox" && mayWrapLines(element))
    details.push("(long lines may be wrapped: browser_read gives it exactly)");
  // The bounds of a slider whose stops are words only count those.
  for (const bound of stop && !/\d/.test(stop) ? [] : ["min", "max"]) {
    const limit = element.getAttribute(bound) ?? element.getAttribute(`aria-value${bound}`);
    if (limit) details.push(`${bound}=${quote(limit, 20)}`);
  }
  if (element.matches('[multiple], [aria-multiselectable="true"]')) details.push("multiple");
  details.push(...validityOf(item));
  if (isReadOnly(element)) details.push("readonly");
  if (element instanceof HTMLSelectElement) details.push(optionsOf(element, toldLists));
  return details;
}

/**
 * @param {Element} element
 * @param {string} name
 */
function showsOnlyPlaceholder(element, name) {
  return name !== "" && element.querySelector("[class*=placeholder i]")?.textContent?.trim() === name;
}

/** @param {Element} button with a number and an icon, of which only the title says what is counted */
function titleOfCounter(button) {
  const titled = button.querySelector("svg, i, img") && button.closest("[title]");
  return titled && titled.textContent === button.textContent ? shorten(titleOf(titled), 60) : "";
}

/**
 * @param {Item} item
 * @param {Set<string>} toldLists
 */
function controlDetails(item, toldLists) {
  const { element, role, name } = item;
  const details = FIELD_ROLES.has(role) || isFileInput(element) ? fieldDetails(item, toldLists) : [];
  const isCounter = role === "button" && /^\d+$/.test(name);
  const hint = isCounter ? titleOfCounter(element) : name ? "" : markupHint(element);
  const swatch = !name && element instanceof HTMLElement ? element.style.backgroundColor : "";
  if (swatch) details.unshift(`color=${quote(swatch, 40)}`);
  if (hint) details.unshift(`hint=${quote(hint)}`);
  const label = FIELD_ROLES.has(role) ? labelUnlikeName(element, name) : "";
  if (label) details.unshift(`label=${quote(label)}`);
  if (role === "clickable" && showsOnlyPlaceholder(element, name)) details.push("(placeholder)");
  const checked = checkedState(element);
  if (checked) details.push(checked === "mixed" ? checked : CHECKED_ROLES.has(role) ? "checked" : "pressed");
  const { cursor } = item.scope.style;
  const isHandle =
    /^(move|grab)$/.test(cursor) && role === "clickable" && element.closest("[draggable=true]");
  const isRefused = () =>
    element.firstElementChild && getComputedStyle(element.firstElementChild).cursor === "not-allowed";
  if (isHandle || (element.getAttribute("draggable") === "true" && !isRefused())) details.push("draggable");
  const cell = element.closest("[aria-sort]");
  return cell ? [...details, ...sortOrder(cell)] : details;
}

/** @param {Element} bar One that only shows activity has no value. */
function barDetails(bar) {
  const value = bar.matches("progress:indeterminate") ? "" : fieldValue(bar);
  const isNumber = value !== "" && !bar.ariaValueText && bar.matches("progress, meter, [aria-valuenow]");
  return [
    ...(value ? [`value=${quote(value)}`] : []),
    ...(isNumber ? [`max=${quote(maximumOfBar(bar), 20)}`] : []),
  ];
}

/** @param {Element} header of a column */
export function sortOrder({ ariaSort }) {
  return ariaSort === "ascending" || ariaSort === "descending" ? [`sorted=${ariaSort}`] : [];
}

/** @param {Element} element A page may be late to mark its pop-up as open or closed, or never do it. */
function expansionOf(element) {
  if (element.localName === "summary") return String(element.matches("[open] > *"));
  const stated = element.ariaExpanded;
  const hasPopup = stated !== null && element.matches("[role=combobox], [role=menu], [aria-haspopup]");
  const popups = hasPopup ? referencedBy(element, "aria-controls") : [];
  if (popups.length === 0) return stated;
  return String(popups.some(stated === "true" ? isShown : (popup) => floats(popup) && isVisible(popup)));
}

/** @param {Item} item a control or a row */
export function statesOf({ element, role, scope }) {
  const details = [];
  const expanded = expansionOf(element);
  if (expanded === "true" || expanded === "false")
    details.push(expanded === "true" ? "expanded" : "collapsed");
  if (element.getAttribute("aria-selected") === "true") details.push("selected");
  if (element.matches('[aria-current]:not([aria-current="false"])')) details.push("current");
  const isControl = CONTROL_ROLES.has(role);
  if (isControl ? isDisabled(element) && !isOnlyBehindDialog(element) : element.ariaDisabled === "true")
    details.push("disabled");
  // The rows of a canvas's table have its scope, and no looks of their own.
  if (scope.element.localName === "canvas") return details;
  const isRow = !isControl || element.matches(TABLE_ROWS);
  const isField = FIELD_ROLES.has(role) && (!CHECKED_ROLES.has(role) || element.localName === "input");
  details.push(...statesByLook(scope, isRow ? "row" : isField ? "field" : "control"));
  const hasOwnCell = (/** @type {Element} */ icon) => isRow && cellAround(icon)?.textContent?.trim() === "";
  const icons =
    role === "button" || isField || !element.textContent?.trim() ? "" : tellingIcons(element, hasOwnCell);
  return [...new Set(details), ...(icons ? [`icon=${quote(icons)}`] : [])];
}

/**
 * @param {Item} item
 * @param {string} [rowText] its cells, which take the place of a name that is made of them
 * @param {Set<string>} [toldLists] the lists of options that earlier lines gave
 */
export function describeItem(item, rowText = "", toldLists = new Set()) {
  const { element, role, name, scope } = item;
  const words = [role];
  if (name && !(rowText && role === "clickable")) words.push(quote(name));
  if (rowText) words.push(rowText);
  const isControl = CONTROL_ROLES.has(role);
  const isDateField = role === "group" && segmentsOf(element).length > 0;
  // A row with controls in it is no control itself, but may take clicks beside them.
  const takesClicks = role === "row" && listensTo(element, "click", "dblclick");
  if (
    isControl ||
    isDateField ||
    takesClicks ||
    role === "text" ||
    role === "scroller" ||
    scope.scrolls ||
    PARTS_WITH_REFS.test(role)
  )
    words.push(`[${refFor(item)}]`);
  if (takesClicks) words.push("clickable");
  if (isControl) words.push(...controlDetails(item, toldLists));
  if (isControl || role === "row" || role === "listitem") words.push(...statesOf(item));
  if (
    role === "listitem" &&
    scope.style.listStyleType === "decimal" &&
    scope.display === "list-item" &&
    element.matches("ol > li")
  )
    words.push(`number=${numberInList(element)}`);
  if (item.found) words.push(`(${item.found})`);
  if (role === "heading")
    words.push(`level=${Number(element.getAttribute("aria-level") ?? element.localName[1]) || 2}`);
  // A tree's markup may be flat, with only this to show its branches.
  const isFlat = (role === "row" || role === "treeitem") && !element.parentElement?.closest(`[role=${role}]`);
  if (isFlat && Number(element.ariaLevel) > 1) words.push(`level=${Number(element.ariaLevel)}`);
  if (role === "progressbar" || role === "meter") words.push(...barDetails(element));
  if (scope.scrolls && item.node === element) words.push(`scrolled=${scrollPosition(element)}`);
  if (role !== "text" && item.node === element) words.push(omissionIn(scope, role));
  return words.join(" ").trimEnd();
}
