// Commits a field by leaving it, closes what it opened, and waits for what the page put off until later.
import { listensTo } from "../dom/revealed.js";
import { isEditor } from "../dom/roles.js";
import { focusedElement, holds, lineage } from "../dom/tree.js";
import { isVisible } from "../dom/visibility.js";
import { changeCount, nextFrame, nextTask, settle, until } from "../dom/waiting.js";
import { moveFocusOff, park, pressForScripts } from "../input/leaving.js";
import { frameOf } from "./chips.js";
import { calendarOf, optionsOf } from "./options.js";

/** @typedef {import("./field.js").Field} Field */
/** @typedef {import("../input/steps.js").Step} Step */

/** Longer than the pauses after which pages check or save a field. */
const DEBOUNCE_MS = 600;
const CLOSING_MS = 400;
const TAB_STOPS = ':is(input, select, textarea, button, a[href]):not([tabindex="-1"], :disabled)';

let timersDue = 0;

/** @param {Field} field that has just been given its last input */
export function noteTimers(field) {
  if (field.hasSetTimers) timersDue = performance.now() + DEBOUNCE_MS;
  field.forgetTimers();
}

/** Waits only if the page set a timer while it was filled. @param {() => boolean} isDecided */
export async function awaitTimers(isDecided) {
  const left = timersDue - performance.now();
  if (left > 0) await until(left, () => isDecided() || undefined);
  timersDue = 0;
}

/** A control of the holder, such as Tab would reach. @param {Element} frame @param {Element} [holder] */
function neighbourIn(frame, holder) {
  const stops = /** @type {HTMLElement[]} */ ([...(holder?.querySelectorAll(TAB_STOPS) ?? [])]);
  // One at the far end is no part of the field's own widget.
  const ends = stops.filter((stop) => !holds(frame, stop) && stop.checkVisibility());
  return [ends.at(-1), ends[0]].find((stop) => stop && !stop.closest("[role=grid], [role=listbox]"));
}

/** Moves the focus to another control of the same form or pop-up. @param {Element} field */
function moveFocusOn(field) {
  const frame = frameOf(field);
  const around = lineage(frame).slice(1);
  const popup = around.find(
    (outer) => /absolute|fixed/.test(getComputedStyle(outer).position) && neighbourIn(frame, outer),
  );
  const holder = around.find(
    (outer) =>
      outer === popup || outer.matches("form, dialog, [role=dialog], tr") || listensTo(outer, "focusout"),
  );
  moveFocusOff(neighbourIn(frame, holder), popup !== undefined);
}

/**
 * Lets a calendar hear a press on the blank space around its field. No click follows.
 * @param {Element} field
 * @param {Element} calendar
 */
function pressBeside(field, calendar) {
  const around = lineage(frameOf(field)).slice(1);
  const blank = around.find(
    (outer) =>
      outer.matches("body, form, dialog, [role=dialog]") ||
      (!holds(outer, calendar) && /absolute|fixed/.test(getComputedStyle(outer).position)),
  );
  const init = { bubbles: true, composed: true };
  for (const phase of ["down", "up"]) {
    blank?.dispatchEvent(new PointerEvent(`pointer${phase}`, init));
    blank?.dispatchEvent(new MouseEvent(`mouse${phase}`, init));
  }
}

/** Commits a control that opens nothing, and keeps it ready for keys. @param {Element} element */
export async function leaveAndPark(element) {
  if (focusedElement() !== element) return;
  moveFocusOn(element);
  await nextTask();
  park(element);
}

/**
 * @param {Field} field
 * @param {string} [meaning] what can be said if leaving takes the page away
 * @param {Element} [option] one of a list that the field has open
 * @returns {AsyncGenerator<Step, boolean>} whether it had a calendar open
 */
export async function* leave(field, meaning = "", option = undefined) {
  const { element } = field;
  if (element === document.body) return false;
  if (field.isScripted && changeCount !== field.changesBefore) await settle(field.changesBefore);
  const hasFocus = holds(element, focusedElement());
  const calendar = field.isScripted && hasFocus && !isEditor(element) ? calendarOf(element) : undefined;
  // Many calendars close at Tab, and not when the focus leaves.
  if (calendar) yield* pressForScripts("Tab", meaning);
  // A list may save its choices as it closes.
  if (meaning && (option || listensTo(element, "change", "blur", "focusout"))) yield { input: {}, meaning };
  const changes = changeCount;
  if (hasFocus && field.isScripted) moveFocusOn(element);
  else if (hasFocus) moveFocusOff();
  if (field.isScripted) {
    await nextFrame();
    await settle(changes);
  }
  const popup = calendar ?? option;
  if (!popup) return false;
  const isOpen = () =>
    calendar
      ? isVisible(calendar)
      : isVisible(popup) || optionsOf(field).some(({ role }) => role === "option");
  const closes = () => until(CLOSING_MS, () => !isOpen() || undefined);
  // Where no open pop-up claims Escape, it closes the dialog.
  const mayEscape =
    element.ariaExpanded === "true" || !element.closest("dialog, [role=dialog], [aria-modal]");
  if (!(await closes()) && mayEscape && !calendar) {
    park(field.element);
    yield* pressForScripts("Escape", meaning);
    await closes();
  }
  // Escape might take the date back.
  if (calendar && isOpen()) {
    pressBeside(element, calendar);
    await closes();
  }
  return calendar !== undefined;
}
