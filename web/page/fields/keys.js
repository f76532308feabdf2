// Types key by key, so that each character reaches its field once, wherever the page moves the focus meanwhile.
import { Refusal } from "../base/calls.js";
import { secretFields } from "../base/secrets.js";
import { quote } from "../base/text.js";
import { isPassword } from "../dom/passwords.js";
import { isEditor, isTextInput } from "../dom/roles.js";
import { focusedElement, holds, lineage } from "../dom/tree.js";
import { nextFrame, nextTask, pageTimerCount, until } from "../dom/waiting.js";
import { moveFocus } from "../input/leaving.js";

/** @typedef {import("./field.js").Field} Field */
/** @typedef {import("../input/steps.js").Step} Step */

export const MAX_TYPED = 500;
const WIDEST_BOX = 90;
/** About the time between two of a person's keys. */
const FOCUS_MOVE_MS = 250;
const MAX_TRIES = 3;

/**
 * The boxes of a split code, from this one on: three or more small inputs of one size, side by side.
 * @param {Element} first
 * @returns {HTMLInputElement[]}
 */
export function boxesFrom(first) {
  const { width, y } = first.getBoundingClientRect();
  if (!(first instanceof HTMLInputElement) || (width > WIDEST_BOX && first.maxLength !== 1)) return [];
  for (const outer of lineage(first).slice(1, 5)) {
    const row = [...outer.querySelectorAll("input")].filter((box) => {
      const rect = box.getBoundingClientRect();
      const isAlike = box.maxLength === first.maxLength && box.type === first.type;
      return isAlike && Math.abs(rect.width - width) < 4 && Math.abs(rect.y - y) < 4;
    });
    const widest = outer.parentElement?.querySelectorAll("input").length ?? 0;
    // A code may be drawn as two groups of three.
    if (row.length > 3 || (row.length === 3 && widest !== 6)) return row.slice(row.indexOf(first));
  }
  return [];
}

/** What the boxes hold together, in words that are safe to show. @param {HTMLInputElement[]} boxes */
export function shownCode(boxes) {
  const code = boxes.map(({ value }) => value).join("");
  const placeholder = boxes.map((box) => secretFields.get(box)).find(Boolean);
  if (!code) return "nothing";
  return placeholder || !isPassword(boxes[0])
    ? quote(placeholder ?? code)
    : `${code.length} hidden characters`;
}

/**
 * Sends input, and withholds from the page any of it that would reach another element.
 * @param {Element} element
 * @param {import("../input/steps.js").Input} input
 * @param {string} [meaning]
 * @returns {AsyncGenerator<Step, {strayed: boolean, edited: boolean}>}
 */
export async function* sendTo(element, input, meaning) {
  const seen = { strayed: false, edited: false };
  const listening = new AbortController();
  /** @param {Event} event */
  const check = (event) => {
    if (!event.isTrusted) return;
    if (event.type === "input") seen.edited = true;
    else if (!holds(element, focusedElement())) {
      seen.strayed = !seen.edited;
      event.preventDefault();
      event.stopImmediatePropagation();
    }
  };
  for (const type of ["keydown", "beforeinput", "input"])
    addEventListener(type, check, { capture: true, signal: listening.signal });
  try {
    yield { input, meaning };
  } finally {
    listening.abort();
  }
  return seen;
}

/**
 * Takes the focus back, with the caret after what was typed so far.
 * @param {Field} field
 * @param {Element} element the field, or one of its boxes
 */
export function reclaimFocus(field, element = field.element) {
  const hasFocus = () => holds(element, focusedElement()) && document.hasFocus();
  if (hasFocus()) return;
  if (element instanceof HTMLElement) moveFocus(() => element.focus({ preventScroll: true }));
  if (!hasFocus())
    throw new Refusal(`${field.subject} lost the focus while it was filled. ${field.account()}`);
  getSelection()?.modify("move", "forward", "documentboundary");
}

/**
 * Whether the page has passed the focus to the next field, as from a card's number to its date.
 * @param {Element} from
 * @param {Element | null} to
 * @returns {to is Element}
 */
function isHandedOn(from, to) {
  if (!to || to === from || !(isTextInput(to) || isEditor(to))) return false;
  if (!from.checkVisibility()) return true;
  const fields = [...(from.closest("form") ?? document).querySelectorAll("input")].filter(isTextInput);
  return from instanceof HTMLInputElement && fields[fields.indexOf(from) + 1] === to;
}

/**
 * @param {Field} field with the focus
 * @param {string} text one line
 * @param {{follows?: boolean, meaning?: string}} [how] `follows` goes on in any next field, and not only in a box
 * @returns {AsyncGenerator<Step, {reached: Element[], dropped: number, hasChanged: boolean}>} `dropped`
 *   counts keys that met a full field, and `hasChanged` is whether any key altered the text
 */
export async function* typeKeys(field, text, { follows = false, meaning } = {}) {
  const boxes = boxesFrom(field.element);
  const pieces = [...new Intl.Segmenter().segment(text)].map(({ segment }) => segment);
  const reached = new Set([field.element]);
  let [current, dropped, hasChanged] = [field.element, 0, false];
  const isFull = () =>
    isTextInput(current) &&
    current.maxLength > 0 &&
    current.value.length >= current.maxLength &&
    current.selectionStart === current.selectionEnd;
  const aim = () => {
    const [focused, next] = [
      focusedElement(),
      boxes[boxes.indexOf(/** @type {HTMLInputElement} */ (current)) + 1],
    ];
    const earlier = current;
    if (!current.isConnected && field.element.isConnected) {
      current = field.element;
      if (current === focused) getSelection()?.modify("move", "forward", "documentboundary");
    } else if (next && (focused === next || isFull())) current = next;
    else if (follows && isHandedOn(current, focused)) current = focused;
    reclaimFocus(field, current);
    if (current !== earlier && current === next) next.select();
    reached.add(current);
  };
  for (const [index, piece] of pieces.entries()) {
    const isLast = index === pieces.length - 1;
    const timers = pageTimerCount();
    for (let tries = 1; ; tries++) {
      aim();
      const wasFull = isFull();
      const { strayed, edited } = yield* sendTo(current, { type: piece }, isLast ? meaning : "");
      if (!strayed && wasFull && !edited) dropped++;
      hasChanged ||= field.value !== field.before;
      if (!strayed) break;
      if (tries === MAX_TRIES)
        throw new Refusal(`${field.subject} loses the focus at every key. ${field.account()}`);
    }
    if (isLast || timers === pageTimerCount()) continue;
    // The page may move the caret or the focus a moment after a key.
    await nextTask();
    if (boxes.length > 0 || isFull())
      await until(FOCUS_MOVE_MS, () => focusedElement() !== current || undefined);
  }
  if (boxes.length > 0) await nextFrame();
  return { reached: [...reached].filter((element) => element.isConnected), dropped, hasChanged };
}
