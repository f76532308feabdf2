// What a field holds.
import { secretFields, withoutSecrets } from "../base/secrets.js";
import { quote, tidy } from "../base/text.js";
import { drawnText } from "./editor_lines.js";
import { frameOfHiddenField, isCodeEditor } from "./editors.js";
import { isPassword } from "./passwords.js";
import { isEditor } from "./roles.js";
import { scopeOf, visibleText } from "./visibility.js";

/** @typedef {string | boolean | string[]} Value What a field can be set to. */

/** Characters, for a field that the page draws and that is no editor. */
export const LONGEST_VALUE_SHOWN = 200;

/** @param {HTMLOptionElement} option */
export function optionLabel(option) {
  return tidy(option.label || option.text);
}

/** @param {HTMLSelectElement} select */
export function offeredOptions(select) {
  const isHidden = (/** @type {Element | null} */ part) => part && getComputedStyle(part).display === "none";
  return [...select.options].filter((option) => !isHidden(option) && !isHidden(option.closest("optgroup")));
}

/** @param {Element} element */
export function fieldValue(element) {
  if (frameOfHiddenField(element)) return drawnText(element);
  if (element instanceof HTMLSelectElement) return [...element.selectedOptions].map(optionLabel).join(", ");
  if (element instanceof HTMLInputElement && element.files)
    return [...element.files].map(({ name }) => name).join(", ");
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) return element.value;
  if (element instanceof HTMLProgressElement || element instanceof HTMLMeterElement)
    return String(element.value);
  const stated = element.getAttribute("aria-valuetext") ?? element.getAttribute("aria-valuenow");
  if (stated !== null || element.matches("[role=listbox], [role=slider]")) return stated ?? "";
  return visibleText(scopeOf(element), isEditor(element) ? 1e6 : LONGEST_VALUE_SHOWN, (inner) =>
    inner.matches("[role=listbox]"),
  );
}

/** @param {Element} bar */
export function maximumOfBar(bar) {
  return "max" in bar ? String(bar.max) : tidy(bar.ariaValueMax ?? "100");
}

/**
 * What a model may read of it. A field may have altered a secret past recognition, so it shows its placeholder.
 * @param {Element} element
 */
export function readableValue(element) {
  const hasLines = isCodeEditor(element) || (isEditor(element) && element.role !== "spinbutton");
  const value = hasLines ? drawnText(element) : fieldValue(element);
  return (value && secretFields.get(element)) || withoutSecrets(value);
}

/**
 * The value in words that are safe to show.
 * @param {Element} element
 */
export function shownValue(element) {
  const value = fieldValue(element);
  if (!value) return "nothing";
  if (secretFields.has(element) || isCodeEditor(element)) return quote(readableValue(element), 100);
  return isPassword(element) ? `${[...value].length} hidden characters` : quote(value, 100);
}

/**
 * Where a page draws its own arrows for a number and no form checks it, the step is only that of the arrows.
 * @param {HTMLInputElement} input
 */
export function isStepEnforced(input) {
  const hasOwnArrows = input.parentElement?.querySelectorAll("button, [role=button]").length === 2;
  return input.form?.noValidate === false || !hasOwnArrows;
}

/** @param {Element} field whether the browser finds it invalid for a step that is not enforced */
export function isOffFreeStep(field) {
  return field instanceof HTMLInputElement && field.validity.stepMismatch && !isStepEnforced(field);
}
