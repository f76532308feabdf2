// Puts text into inputs and editors: in one piece, or key by key where the page handles keys itself.
import { Refusal } from "../base/calls.js";
import { secretFields } from "../base/secrets.js";
import { capitalized, quote } from "../base/text.js";
import { listensTo } from "../dom/revealed.js";
import { isTextInput } from "../dom/roles.js";
import { isStepEnforced } from "../dom/values.js";
import { changeCount, nextTask, settle, until } from "../dom/waiting.js";
import { KEY_EVENTS, suggests } from "./field.js";
import { boxesFrom, MAX_TYPED, reclaimFocus, sendTo, typeKeys } from "./keys.js";

/** @typedef {import("./field.js").Field} Field */
/** @typedef {import("../outline/targets.js").Target} Target */
/** @typedef {import("../input/steps.js").Step} Step */

const REDRAW_MS = 200;
const PARAGRAPHS = "p, h1, h2, h3, h4, h5, h6, span";

/**
 * @param {Target} target
 * @param {string} text
 */
export function refuseUnfit({ element, description }, text) {
  const subject = capitalized(description);
  if (!isTextInput(element)) return;
  if (
    element.maxLength >= 0 &&
    text.length > element.maxLength * Math.max(1, boxesFrom(element).length) &&
    element.type !== "number"
  ) {
    throw new Refusal(
      `${subject} takes at most ${element.maxLength * Math.max(1, boxesFrom(element).length)} characters, not ${text.length}.`,
    );
  }
  if (!(element instanceof HTMLInputElement)) return;
  if (text.includes("\n"))
    throw new Refusal(`${subject} takes one line. To submit it, press Enter afterwards.`);
  if (element.type === "number" && text)
    refuseOutOfRange(element, text, subject, element.step ? "a number" : "a number such as 42 or 3.5");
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
  const offStep = stepMismatch && (isRange || (input.step !== "" && isStepEnforced(input)));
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
 * Empties the field as far as it can be, and selects what is left, such as a mask's template.
 * @param {Field} field
 * @returns {AsyncGenerator<Step, void>}
 */
export async function* clearText(field) {
  // A mask may ignore the selection, and drop only one character for each Backspace.
  for (let left = "", presses = 0; field.value && field.value !== left && presses < MAX_TYPED; presses++) {
    left = field.value;
    reclaimFocus(field);
    selectContent(field.element);
    if ((yield* sendTo(field.element, { keys: "Backspace" })).strayed) left = "";
    if (field.hasSetTimers) await nextTask();
  }
  reclaimFocus(field);
  selectContent(field.element);
}

/**
 * Types the first character, which has an effect only if a script handles the key in place of the browser.
 * @param {Field} field
 * @param {string} character
 * @returns {AsyncGenerator<Step, boolean>} whether one did
 */
async function* isTakenByScript(field, character) {
  let isTaken = true;
  /** @param {Event} event */
  const withhold = (event) => {
    isTaken = false;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  addEventListener("beforeinput", withhold, true);
  try {
    const { strayed } = yield* sendTo(field.element, { type: character });
    return isTaken && !strayed;
  } finally {
    removeEventListener("beforeinput", withhold, true);
  }
}

/**
 * Inserts lines with breaks between them. Inserted as one text they would become blocks, which a paragraph's
 * editor drops. The break is a command, as Shift+Enter may send or run something.
 * @param {Field} field
 * @param {string} text
 * @returns {AsyncGenerator<Step, void>}
 */
async function* insertLines(field, text) {
  for (const [index, line] of text.split("\n").entries()) {
    if (index > 0) {
      await nextTask();
      reclaimFocus(field);
      document.execCommand("insertLineBreak");
    }
    if (line) yield* sendTo(field.element, { insert: line });
  }
}

/**
 * Replaces the text of a field that has the focus. What it then holds is for the caller to judge.
 * @param {Field} field
 * @param {string} text
 * @returns {AsyncGenerator<Step, void>}
 */
export async function* replaceText(field, text) {
  // A page may prepare a field a moment after it gets the focus, and wipe what was typed by then.
  if (field.isScripted && field.hasSetTimers) await settle(changeCount, true);
  const { element } = field;
  // In a chat box Enter would send the message, so lines are never typed.
  const typable = text.length <= MAX_TYPED && !text.includes("\n");
  const overflows = isTextInput(element) && element.maxLength > 0 && text.length > element.maxLength;
  selectContent(element);
  if (!isTextInput(element)) await nextTask();
  reclaimFocus(field);
  // The selection is about to be replaced.
  secretFields.delete(element);
  if (!text) return yield* clearText(field);
  if (text.includes("\n") && element.matches(PARAGRAPHS)) return yield* insertLines(field, text);
  if (typable && (overflows || suggests(element) || listensTo(element, ...KEY_EVENTS))) {
    // Emptying a combobox would drop its choice before there is a new one.
    if (!suggests(element)) yield* clearText(field);
    yield* typeKeys(field, text);
    return;
  }
  const [first] = text;
  const mayHandleKeys = typable && isTextInput(element) && field.hears("keydown", "keypress");
  if (mayHandleKeys && /\w/.test(first) && (yield* isTakenByScript(field, first))) {
    if (field.before) yield* clearText(field);
    yield* typeKeys(field, field.before ? text : text.slice(first.length));
    return;
  }
  const changes = changeCount;
  let sent = yield* sendTo(field.element, { insert: text });
  if (sent.strayed) {
    reclaimFocus(field);
    selectContent(field.element);
    sent = yield* sendTo(field.element, { insert: text });
  }
  // A live filter may listen further out, and only for a key's release.
  if (typable && field.holds(text) && field.hears("keyup"))
    field.element.dispatchEvent(
      new KeyboardEvent("keyup", { key: text.at(-1), bubbles: true, composed: true }),
    );
  if (field.holds(text) || !typable || (await until(REDRAW_MS, () => field.holds(text) || undefined))) return;
  // Keys follow only if the page refused the insertion, or takes one character at a time and kept only one.
  const kept = field.value.replace(/[^\p{L}\p{N}]/gu, "");
  const boxes = boxesFrom(field.element);
  const keptOne =
    kept.length === 1 && text.length > 2 && [first, text.at(-1)].includes(kept) && !boxes[1]?.value;
  const wasRefused = !sent.edited && field.value === field.before;
  if (changeCount !== changes && boxes.length === 0) return;
  if (!wasRefused && !keptOne) return;
  yield* clearText(field);
  yield* typeKeys(field, text);
}
