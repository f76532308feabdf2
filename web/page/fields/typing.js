// Puts text into inputs and editors: in one piece if the field accepts that, and otherwise key by key.
import { Refusal } from "../base/calls.js";
import { secretFields } from "../base/secrets.js";
import { capitalized, quote, tidy } from "../base/text.js";
import { isPassword } from "../dom/passwords.js";
import { listensTo } from "../dom/revealed.js";
import { isTextInput } from "../dom/roles.js";
import { focusedElement, holds } from "../dom/tree.js";
import { fieldValue, isFormatted, shownValue } from "../dom/values.js";
import { nextTask, until } from "../dom/waiting.js";
import { focusOn } from "../input/focus.js";

/** @typedef {import("../outline/targets.js").Target} Target */
/** @typedef {import("../input/steps.js").Step} Step */

const MAX_TYPED = 500;

/**
 * @param {Target} target
 * @param {string} text
 */
function refuseUnfit({ element, description }, text) {
  const subject = capitalized(description);
  if (!isTextInput(element)) return;
  if (element.maxLength >= 0 && text.length > element.maxLength && element.type !== "number") {
    throw new Refusal(
      element.maxLength === 1
        ? `${subject} takes one character. If it is the first box of a code, type the code with browser_press.`
        : `${subject} takes at most ${element.maxLength} characters, not ${text.length}.`,
    );
  }
  if (!(element instanceof HTMLInputElement)) return;
  if (text.includes("\n"))
    throw new Refusal(`${subject} takes one line. To submit it, press Enter afterwards.`);
  if (element.type === "number" && text)
    refuseOutOfRange(element, text, subject, "a number such as 42 or 3.5");
}

/**
 * Tries the value on a copy, so that one that is refused leaves the field as it was.
 * @param {HTMLInputElement} input
 * @param {string} text
 * @param {string} subject
 * @param {string} form what the field takes, in words
 * @returns {string} the value as the field would write it
 */
export function refuseOutOfRange(input, text, subject, form) {
  const copy = document.createElement("input");
  // A range input silently rounds a bad value. A number input with the same bounds reports it.
  const isRange = input.type === "range";
  copy.type = isRange ? "number" : input.type;
  Object.assign(copy, {
    min: input.min || (isRange ? "0" : ""),
    max: input.max || (isRange ? "100" : ""),
    step: input.step,
  });
  copy.defaultValue = input.defaultValue;
  copy.value = text;
  const { rangeUnderflow, rangeOverflow, stepMismatch } = copy.validity;
  const offStep = stepMismatch && (isRange || input.step !== "");
  if (copy.value && !rangeUnderflow && !rangeOverflow && !offStep) return copy.value;
  const bounds = [
    copy.min && `from ${quote(copy.min, 30)}`,
    copy.max && `up to ${quote(copy.max, 30)}`,
    offStep && `in steps of ${quote(copy.step || "1", 30)}`,
  ];
  throw new Refusal(
    `${subject} takes ${[form, ...bounds].filter(Boolean).join(", ")}, not ${quote(text, 60)}.`,
  );
}

/** @param {Element} field */
function selectContent(field) {
  if (isTextInput(field)) field.select();
  else getSelection()?.selectAllChildren(field);
}

/**
 * @param {Element} field
 * @param {string} text
 */
function holdsText(field, text) {
  const held = fieldValue(field);
  if (!isTextInput(field)) return held === tidy(text);
  return (
    held === text ||
    (!isPassword(field) && isFormatted(held, text) && (text !== "" || !/[\p{L}\p{N}]/u.test(held)))
  );
}

/**
 * Replaces the text of a field that has the focus.
 * @param {Target} target
 * @param {string} text
 * @returns {AsyncGenerator<Step, void>}
 */
export async function* replaceText({ element: field, description }, text, byKeys = false) {
  const keepsFocus = () => {
    if (holds(field, focusedElement())) return;
    throw new Refusal(
      `${capitalized(description)} lost the focus while it was filled. It holds ${shownValue(field)}.`,
    );
  };
  // In a chat box Enter would send the message, so lines are never typed.
  const typable = text.length <= MAX_TYPED && !text.includes("\n");
  const keyByKey = typable && (byKeys || listensTo(field, "keydown", "keypress", "keyup"));
  selectContent(field);
  if (!isTextInput(field)) await nextTask();
  keepsFocus();
  // The selection is about to be replaced.
  secretFields.delete(field);
  const clearing = fieldValue(field) ? "Backspace" : "";
  yield { input: keyByKey || !text ? { keys: clearing, type: text } : { insert: text } };
  if (holdsText(field, text)) return;
  if (await until(60, () => holdsText(field, text) || undefined)) return;

  // A mask may ignore the selection, and drop only one character for each Backspace.
  keepsFocus();
  yield { input: { keys: "Control+A Backspace" } };
  const left = Math.min(fieldValue(field).length, MAX_TYPED);
  if (left > 0) yield { input: { keys: `End${" Backspace".repeat(left)}` } };
  for (const piece of typable ? new Intl.Segmenter().segment(text) : []) {
    await nextTask();
    keepsFocus();
    yield { input: { type: piece.segment } };
  }
  if (!typable) yield { input: { insert: text } };
  if (await until(200, () => holdsText(field, text) || undefined)) return;
  const pattern = field.getAttribute("pattern");
  const rule = pattern ? ` It takes text that matches ${quote(pattern)}.` : "";
  throw new Refusal(
    `${capitalized(description)} did not take the value. It holds ${shownValue(field)}.${rule}`,
  );
}

/**
 * @param {Target} target
 * @param {string} value
 * @returns {import("../input/steps.js").Steps}
 */
export async function* fillText(target, value) {
  const { element, description } = target;
  const text = value.replace(/\r\n?/g, "\n");
  refuseUnfit(target, text);
  yield* focusOn(target);
  yield* replaceText(target, text);
  const done = () => {
    if (!text) return `Cleared ${description}.`;
    const filled = `Filled ${description} with ${shownValue(element)}.`;
    if (!isTextInput(element) || element.validity.valid) return filled;
    return `${filled}\nThe page finds that invalid: ${quote(element.validationMessage)}`;
  };
  // A change event comes only when the focus leaves.
  if (isTextInput(element) && listensTo(element, "change")) {
    yield { input: {}, meaning: done() };
    element.blur();
    await nextTask();
    if (focusedElement() === document.body) element.focus({ preventScroll: true });
    if (element.isConnected && !holdsText(element, text)) {
      throw new Refusal(
        `${capitalized(description)} took the value, but changed it on leaving. It holds ${shownValue(element)}.`,
      );
    }
  }
  return done();
}
