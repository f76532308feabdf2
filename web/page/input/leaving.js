// Leaves a field as a person would, and then parks the focus in it without the page hearing of that. So Enter
// still reaches the field, while no calendar opens again and nothing is saved twice.
import { focusedElement, holds, labelsOf, lineage } from "../dom/tree.js";

const MOST_FIELDS_NOTED = 500;

/** @type {HTMLElement | undefined} it has the focus, but the page takes it to have been left */
let parked;
/** @type {RegExp | undefined} the events that the page is not to hear just now */
let muted;
let isOwnMove = false;
/** @type {Element | undefined} the part of a pop-up that was told that the focus is still in it */
let occupied;
/** @type {WeakSet<Event>} */
const ownEvents = new WeakSet();
/** @type {Set<Element> | undefined} the fields on view at the last click or key */
let fieldsAtGesture;
/** @type {WeakSet<EventTarget>} */
const summoned = new WeakSet();

/**
 * @param {() => void} move
 * @param {RegExp} [unheard]
 */
export function moveFocus(move, unheard) {
  [muted, isOwnMove] = [unheard, true];
  move();
  [muted, isOwnMove] = [undefined, false];
}

/**
 * @param {Element} holder
 * @param {string[]} types
 * @param {Element | null} relatedTarget
 */
function tell(holder, types, relatedTarget) {
  for (const type of types) {
    const event = new FocusEvent(type, { bubbles: /in|out/.test(type), composed: true, relatedTarget });
    ownEvents.add(event);
    holder.dispatchEvent(event);
  }
}

/** @param {Element | null} next where the focus goes, now that the page hears of it again */
function vacate(next) {
  const holder = occupied;
  occupied = undefined;
  if (holder && !(next && holds(holder, next))) tell(holder, ["blur", "focusout"], next);
}

/** @param {Event} event */
function onFocusEvent(event) {
  const [element] = event.composedPath();
  if (!(element instanceof Element) || ownEvents.has(event)) return;
  const leavesParked = parked !== undefined && /blur|focusout/.test(event.type);
  const goesNowhere = event instanceof FocusEvent && event.type === "focusout" && !event.relatedTarget;
  if (event.type === "focus" && !muted) vacate(element);
  else if (goesNowhere && !isOwnMove && leavesParked) vacate(null);
  else if (event.type === "focusout" && !leavesParked && !muted) occupied = undefined;
  if (leavesParked || muted?.test(event.type)) event.stopImmediatePropagation();
  if (event.type.startsWith("focus")) parked = undefined;
  const isNew = fieldsAtGesture && !fieldsAtGesture.has(element) && element.getRootNode() === document;
  if (event.type === "focusin" && isNew && !isOwnMove) summoned.add(element);
}

/** @param {Event} event */
function onGesture(event) {
  const key = event instanceof KeyboardEvent ? event.key : "";
  if (key.length !== 1 || !focusedElement()?.matches(":read-write")) {
    const fields = [...document.querySelectorAll("input, textarea, [contenteditable]")];
    fieldsAtGesture =
      fields.length > MOST_FIELDS_NOTED
        ? undefined
        : new Set(fields.filter((field) => field.checkVisibility({ visibilityProperty: true })));
  }
  const field = parked;
  if (!field || /^(Tab|Shift)$/.test(key)) return;
  const [hit] = event.composedPath();
  if (/^(Enter|Escape)$/.test(key)) parked = undefined;
  else if (key) resumeFocus();
  else if (hit instanceof Node && [field, ...labelsOf(field)].some((part) => holds(part, hit))) unpark();
}

/** @param {EventTarget} [root] a move of the focus within a shadow root is not heard outside it */
export function watchFocus(root = window) {
  for (const type of ["focus", "focusin", "blur", "focusout"])
    root.addEventListener(type, onFocusEvent, true);
  for (const type of ["pointerdown", "keydown"]) addEventListener(type, onGesture, true);
}

/** Whether the page brought the field up and gave it the focus, as it does an inline editor. @param {Element} field */
export function isSummoned(field) {
  return summoned.has(field);
}

/** Drops a parked focus, so that the page hears of the next one. */
export function unpark() {
  moveFocus(() => parked?.blur());
  parked = undefined;
}

/** Tells the page of a parked focus, before the field is edited again. */
export function resumeFocus() {
  const field = parked;
  if (!field || field !== focusedElement()) return;
  unpark();
  moveFocus(() => field.focus({ preventScroll: true }));
}

/**
 * A pop-up form closes if the focus goes nowhere, so it goes to a neighbour. That is not told, as it might open a
 * list of its own, but the pop-up is.
 * @param {HTMLElement} [neighbour]
 * @param {boolean} [isInPopup]
 */
export function moveFocusOff(neighbour, isInPopup = false) {
  const focused = focusedElement();
  if (!(focused instanceof HTMLElement) || focused === document.body) return;
  const root = focused.getRootNode();
  if (root !== document) watchFocus(root);
  moveFocus(() => neighbour?.focus({ preventScroll: true }), /^focus(in)?$/);
  if (focusedElement() === neighbour) parked = neighbour;
  else if (focusedElement() === focused) focused.blur();
  if (!isInPopup || !neighbour || parked !== neighbour) return;
  occupied = lineage(neighbour).find((outer) => holds(outer, focused));
  if (occupied) tell(occupied, ["focus", "focusin"], focused);
}

/** @param {Element} field that has been left. If the page has put the focus somewhere since, it stays there. */
export function park(field) {
  const focused = focusedElement();
  if (!(field instanceof HTMLElement) || (focused !== document.body && focused !== parked)) return;
  moveFocus(() => field.focus({ preventScroll: true }), /./);
  if (focusedElement() === field) parked = field;
}

/**
 * Sends a key that only the page's scripts act on: it moves no focus, clears no search and submits no form.
 * @param {"Tab" | "Enter" | "Escape"} key
 * @param {string} [meaning] what can be said if the key takes the page away
 * @returns {AsyncGenerator<import("./steps.js").Step, void>}
 */
export async function* pressForScripts(key, meaning) {
  // Enter submits at its keypress. A script may pass over a keydown that is already cancelled.
  const type = key === "Enter" ? "keypress" : "keydown";
  const cancel = (/** @type {Event} */ event) => event.preventDefault();
  addEventListener(type, cancel, key === "Enter");
  try {
    yield { input: { keys: key }, meaning };
  } finally {
    removeEventListener(type, cancel, key === "Enter");
  }
}
