// Clicks that are seen to arrive. One that would land on something else is stopped before the page gets it.
import { Refusal } from "./calls.js";
import { describeElement } from "./names.js";
import { itemsNearScreen } from "./outline.js";
import { frameOrigin, reachablePoint, reaches } from "./pointer.js";
import { frameIdOf, listensTo, reveal } from "./revealed.js";
import { CHECKED_ROLES, CONTROL_ROLES, checkedState, roleOf } from "./roles.js";
import { elementAt, holds, lineage } from "./tree.js";
import { isVisible } from "./visibility.js";
import { nextTask, until } from "./waiting.js";
import { capitalized, quote } from "./words.js";

/** @typedef {import("./actions.js").Steps} Steps */
/** @typedef {import("./targets.js").Target} Target */
/** @typedef {{button?: string, clicks?: number, modifiers?: number}} Gesture */

/** Menus and tooltips wait to see whether the mouse stays. */
const HOVER_WAIT_MS = 800;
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

/** @type {MouseEvent | undefined} set while the mouse rests on something that came to it */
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
 * A hand never leaves in one jump. A menu that opened under the mouse waits for its first move, and then
 * takes the item there for the chosen one, wherever the click lands.
 * @returns {AsyncGenerator<import("./actions.js").Step, void>}
 */
async function* stirMouse() {
  if (!enteredAtRest) return;
  const { clientX: x, clientY: y } = enteredAtRest;
  if (elementAt(x, y)?.closest("li:hover, [role]:hover")) yield { input: { x: x + 1, y } };
}

/**
 * Brings the mouse ahead of the press, and waits out what that sets off, such as a hover picture's loading.
 * @param {Target} target
 * @returns {AsyncGenerator<import("./actions.js").Step, void>}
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
 * @returns {AsyncGenerator<import("./actions.js").Step, void>}
 */
export async function* clickOn(target, meaning, { button = "left", clicks = 1, modifiers = 0 } = {}) {
  const subject = capitalized(target.description);
  for (let attempt = 0; attempt < 3; attempt++) {
    yield* attempt === 0 ? stirMouse() : restMouseOn(target);
    const point = await reachablePoint(target);
    const before = target.element.getBoundingClientRect();
    const { seen, stop } = guardClick(target);
    try {
      yield { input: { ...point, button, clicks, modifiers }, meaning };
    } finally {
      stop();
    }
    if (seen.blocked) continue;
    if (!seen.pressed)
      throw new Refusal(`A click was sent, but ${target.description} was not seen to get it.`);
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
      throw new Refusal(
        `${subject} was pressed, but the page changed before the release, so it got no click.`,
      );
    }
  }
  throw new Refusal(`${subject} was not clicked: whenever the mouse comes, it moves or something covers it.`);
}

/**
 * The browser's own bubble on a field that stops a form is no part of the page, so a snapshot lacks it.
 * @template T
 * @param {AsyncGenerator<import("./actions.js").Step, T>} steps
 * @param {string} done
 * @returns {AsyncGenerator<import("./actions.js").Step, T>}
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

/** @param {Gesture} gesture */
function clickVerb({ button, clicks }) {
  if (button !== "left") return `${capitalized(button ?? "")}-clicked`;
  return ["Clicked", "Double-clicked", "Triple-clicked"][(clicks ?? 1) - 1];
}

/**
 * @param {Target} target
 * @param {Gesture} gesture
 * @returns {Steps}
 */
export async function* click(target, gesture) {
  const { element, role, description } = target;
  if (element instanceof HTMLSelectElement)
    throw new Refusal(`Use browser_fill to choose an option of ${description}.`);
  const leavesTheWeb =
    element instanceof HTMLAnchorElement && !/^(https?|javascript|blob|about)?:$/.test(element.protocol);
  if (
    leavesTheWeb &&
    gesture.button === "left" &&
    !element.hasAttribute("download") &&
    !listensTo(element, "click")
  )
    throw new Refusal(
      `${capitalized(description)} leads to ${quote(element.href)}. Only http and https URLs open.`,
    );
  const done = `${clickVerb(gesture)} ${description}.`;
  const wasChecked = checkedState(element);
  yield* watchingValidation(clickOn(target, done, gesture), done, element.getRootNode());
  if (!CHECKED_ROLES.has(role) || !element.isConnected) return done;
  await nextTask();
  const checked = checkedState(element);
  return `${done}\nIt is ${checked === wasChecked ? "still" : "now"} ${checked ? "checked" : "unchecked"}.`;
}

/**
 * @param {Gesture & {x: number, y: number}} action
 * @returns {Steps}
 */
export async function* clickPoint(action) {
  const { x, y, button, clicks, modifiers } = action;
  await reveal();
  const hit = elementAt(x, y);
  if (!hit)
    throw new Refusal(
      `The point ${x}, ${y} is outside the screen, which is ${innerWidth} by ${innerHeight} pixels.`,
    );
  const inFrame = frameIdOf(hit);
  if (inFrame) {
    const origin = frameOrigin(hit);
    yield { inFrame, action: { x: (x - origin.x) / origin.scale, y: (y - origin.y) / origin.scale } };
  }
  const control = lineage(hit).find((outer) => CONTROL_ROLES.has(roleOf(outer))) ?? hit;
  const done = `${clickVerb(action)} ${holds(control, document.body) ? "the page" : describeElement(control)} at that point.`;
  if (control.matches(":disabled"))
    throw new Refusal(`${capitalized(describeElement(control))} at that point is disabled.`);
  yield { input: { x, y, button, clicks, modifiers }, meaning: done };
  return done;
}

/**
 * @param {Target} target
 * @returns {Steps}
 */
export async function* hover(target) {
  const done = `Hovered over ${target.description}.`;
  const point = await reachablePoint(target, {
    mayBeDisabled: true,
    mayBeCovered: (cover) => holds(target.element, cover),
  });
  const shown = new Set(itemsNearScreen().map(({ element }) => element));
  let arrived = false;
  const listening = new AbortController();
  addEventListener("pointermove", () => (arrived = true), { capture: true, signal: listening.signal });
  try {
    yield { input: point, meaning: done };
  } finally {
    listening.abort();
  }
  if (!arrived && !target.element.matches(":hover"))
    throw new Refusal(`The mouse did not reach ${target.description}.`);
  await until(HOVER_WAIT_MS, () => itemsNearScreen().find(({ element }) => !shown.has(element)));
  return done;
}
