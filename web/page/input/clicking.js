// Sends a click and checks that it arrived. One that would land elsewhere is stopped before the page gets it.
import { Refusal } from "../base/calls.js";
import { capitalized, quote } from "../base/text.js";
import { describeElement } from "../dom/names.js";
import { listensTo } from "../dom/revealed.js";
import { CHECKED_ROLES } from "../dom/roles.js";
import { elementAt } from "../dom/tree.js";
import { isVisible } from "../dom/visibility.js";
import { until } from "../dom/waiting.js";
import { reachablePoint, reaches } from "./pointer.js";
import { endPress, watchPress } from "./press_effects.js";

/** @typedef {import("../outline/targets.js").Target} Target */
/** @typedef {{button?: string, clicks?: number, modifiers?: number, holdMs?: number}} Gesture */

/** Menus and tooltips wait to see whether the mouse stays. */
export const HOVER_WAIT_MS = 800;
const MOUSE_EVENTS = [
  "pointerdown",
  "mousedown",
  "pointerup",
  "mouseup",
  "click",
  "auxclick",
  "dblclick",
  "contextmenu",
];

/** The target got the press, and the page changed before the release. That may be all that was needed. */
export class PressedOnly extends Refusal {}

/** The page took the target away before it got any press. */
export class GoneUnpressed extends Refusal {}

/** @param {Target} target */
function guardClick(target) {
  const seen = { pressed: false, blocked: false, clicked: false, missed: false };
  const listening = new AbortController();
  const options = { capture: true, signal: listening.signal };
  /** @param {Event} event */
  const check = (event) => {
    if (!event.isTrusted || !(event instanceof MouseEvent)) return;
    const onTarget = () => reaches(target.element, elementAt(event.clientX, event.clientY));
    const [first] = event.composedPath();
    // If the page puts it back in the tree as the mouse comes, the event goes to what holds it.
    const fellThrough =
      first instanceof Element && first.contains(target.element) && !reaches(target.element, first);
    seen.missed ||=
      fellThrough && listensTo(target.element, event.type) && event.type !== "click" && onTarget();
    if (event.type === "pointerdown" && !seen.pressed && !seen.blocked) {
      seen.pressed = onTarget() && !fellThrough && !target.difference();
      seen.blocked = !seen.pressed;
      watchPress();
    }
    if (seen.blocked) {
      event.preventDefault();
      event.stopImmediatePropagation();
    } else if (event.type === "click" || event.type === "auxclick") {
      // From outside, an event in a closed root seems to be on its host.
      const onHost =
        first instanceof Element && first.getRootNode() !== target.element.getRootNode() && onTarget();
      seen.clicked ||= onHost || (first instanceof Element && reaches(target.element, first));
    }
  };
  for (const type of MOUSE_EVENTS) addEventListener(type, check, options);
  return { seen, stop: () => listening.abort() };
}

/**
 * Menus and options often act on the press, and are gone by the release. Buttons and links need the click.
 * @param {Target} target
 */
function needsRelease({ element, role }) {
  const actsOnPress =
    listensTo(element, "mousedown", "pointerdown", "mouseup", "pointerup") ||
    element.matches("[aria-haspopup], [aria-expanded]");
  return (
    !actsOnPress &&
    (role === "button" || role === "link" || CHECKED_ROLES.has(role) || listensTo(element, "click"))
  );
}

/** @type {MouseEvent | undefined} set if an element has appeared under the mouse since it last moved */
let enteredAtRest;

/** @param {MouseEvent} event */
function noteMouse(event) {
  if (event.isTrusted) enteredAtRest = event.type === "mouseover" ? event : undefined;
}

export function watchMouse() {
  addEventListener("mouseover", noteMouse, true);
  addEventListener("mousemove", noteMouse, true);
}

/**
 * Moves the mouse by a pixel before it jumps to the target. Some menus that open under a resting mouse choose
 * the item under it at its first move, wherever the click then lands.
 * @returns {AsyncGenerator<import("./steps.js").Step, void>}
 */
async function* stirMouse() {
  if (!enteredAtRest) return;
  const { clientX: x, clientY: y } = enteredAtRest;
  if (elementAt(x, y)?.closest("li:hover, [role]:hover")) yield { input: { x: x + 1, y } };
}

/**
 * Moves the mouse there before the press, and waits for hover effects to end, such as a picture's loading.
 * @param {Target} target
 * @returns {AsyncGenerator<import("./steps.js").Step, void>}
 */
async function* restMouseOn(target) {
  const point = await reachablePoint(target);
  yield { input: point };
  const isUnderMouse = () => {
    const hit = elementAt(point.x, point.y);
    return (hit?.matches(":hover") && reaches(target.element, hit)) || undefined;
  };
  await until(HOVER_WAIT_MS, isUnderMouse);
}

/**
 * @param {Target} target
 * @param {string} meaning
 * @param {Gesture} [gesture]
 * @returns {AsyncGenerator<import("./steps.js").Step, void>}
 */
export async function* clickOn(target, meaning, { button = "left", clicks = 1, modifiers = 0, holdMs } = {}) {
  const subject = capitalized(target.description);
  let wasPressed = false;
  for (let attempt = 0; attempt < 3; attempt++) {
    let point;
    try {
      yield* attempt === 0 ? stirMouse() : restMouseOn(target);
      point = await reachablePoint(target);
    } catch (problem) {
      const isGone = problem instanceof Refusal && !wasPressed && !target.element.isConnected;
      throw isGone ? new GoneUnpressed(problem.message) : problem;
    }
    const before = target.element.getBoundingClientRect();
    const { seen, stop } = guardClick(target);
    let hasChanged;
    try {
      yield { input: { ...point, button, clicks, modifiers, holdMs }, meaning };
    } finally {
      stop();
      hasChanged = endPress();
    }
    if (seen.blocked) continue;
    wasPressed = true;
    if (!seen.pressed)
      throw new Refusal(`A click was sent, but ${target.description} was not seen to get it.`);
    // A long press acts before its release, and is never made twice.
    if (holdMs && !seen.missed) return;
    if (seen.missed && !seen.clicked)
      throw new Refusal(
        `${subject} was pressed, but the page redrew it at that moment, so it missed the click.`,
      );
    if (seen.clicked || button !== "left" || !needsRelease(target)) return;
    // A warning may have pushed it from under the mouse, or it had no size while its hover picture loaded.
    const mayTryAgain = () => {
      const { x, y } = target.element.getBoundingClientRect();
      const isFree = x !== before.x || y !== before.y || reaches(target.element, elementAt(point.x, point.y));
      return (isVisible(target.element) && isFree) || undefined;
    };
    if (!(await until(300, mayTryAgain))) {
      if (hasChanged())
        throw new PressedOnly(
          `${subject} was pressed, and the page changed before the release, as when a control acts on the press.`,
        );
      throw new Refusal(
        `${subject} was pressed, but was redrawn or covered before the release, so it got no click.`,
      );
    }
  }
  throw new Refusal(`${subject} was not clicked: whenever the mouse comes, it moves or something covers it.`);
}

/**
 * Refuses if validation stopped a form. The browser's message bubble is not in the DOM, so no snapshot shows it.
 * @template T
 * @param {AsyncGenerator<import("./steps.js").Step, T>} steps
 * @param {string} done
 * @returns {AsyncGenerator<import("./steps.js").Step, T>}
 */
export async function* watchingValidation(steps, done, root = /** @type {Node} */ (document)) {
  /** @type {string[]} */
  const complaints = [];
  let submitted = false;
  const listening = new AbortController();
  const options = { capture: true, signal: listening.signal };
  root.addEventListener("submit", () => (submitted = true), options);
  root.addEventListener(
    "invalid",
    ({ target: field }) => {
      if (
        !(
          field instanceof HTMLInputElement ||
          field instanceof HTMLSelectElement ||
          field instanceof HTMLTextAreaElement
        )
      )
        return;
      // A script that only asks whether a field is valid does not move the focus there.
      complaints.push(`${describeElement(field)}: ${quote(field.validationMessage)}`);
      firstInvalid ??= field;
    },
    options,
  );
  /** @type {Element | undefined} */
  let firstInvalid;
  try {
    const result = yield* steps;
    if (!submitted && (firstInvalid?.matches(":focus") || firstInvalid?.checkVisibility() === false)) {
      throw new Refusal(
        `${done.slice(0, -1)}, but the form was not sent.\n${complaints.slice(0, 5).join("\n")}`,
      );
    }
    return result;
  } finally {
    listening.abort();
  }
}
