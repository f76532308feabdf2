// Whether something lies behind a dialog or its backdrop, where a person could not use it now.

import { lastEdited } from "./activity.js";
import { overlap, showsIn, viewport } from "./geometry.js";
import { DIALOGS } from "./roles.js";
import { focusedElement, holds, lineage } from "./tree.js";

/** @param {Element} element */
export function floats(element) {
  return /fixed|absolute/.test(getComputedStyle(element).position);
}

/** @param {Element} element */
function fillsScreen(element) {
  const { left, top, right, bottom } = overlap(element.getBoundingClientRect(), viewport());
  return (right - left) * (bottom - top) >= 0.9 * innerWidth * innerHeight;
}

/**
 * What is drawn over the middle of the element, or nothing if that is not on screen.
 * @param {Element} element
 */
function coversOf(element) {
  const box = element.getBoundingClientRect();
  if (!showsIn(box, viewport())) return undefined;
  const { left, top, right, bottom } = overlap(box, viewport());
  const stack = document.elementsFromPoint((left + right) / 2, (top + bottom) / 2);
  const around = lineage(element);
  const depth = stack.findIndex((hit) => around.includes(hit));
  // Its box may be on screen while the area that scrolls it cuts it off.
  const isThere = stack[depth] === element || stack[depth]?.getRootNode() !== element.getRootNode();
  return { isThere, covers: stack.slice(0, Math.max(0, depth)) };
}

/**
 * Makes the test for controls of one name. A banner or a sticky bar that happens to lie over one does not count.
 * @param {Element[]} rivals
 * @returns {(element: Element) => boolean}
 */
export function behindTest(rivals) {
  /** @type {Map<Element, ReturnType<typeof coversOf>>} */
  const known = new Map();
  const coversAt = (/** @type {Element} */ element) => {
    if (!known.has(element)) known.set(element, coversOf(element));
    return known.get(element);
  };
  const raised = rivals.length > 1 ? rivals.filter((rival) => coversAt(rival)?.isThere) : [];
  return (element) => {
    const around = lineage(element);
    if (around.some((outer) => outer.matches("[inert], [aria-hidden=true]") && outer.querySelector("* * *")))
      return true;
    // One that is off the screen is as covered as the part of the page that it is in.
    const shown = around.find((outer) => coversAt(outer)) ?? element;
    const covers = (coversAt(shown)?.covers ?? []).filter((cover) => !holds(element, cover));
    return covers.some((cover) => {
      if (!floats(cover)) return false;
      const isOwn = coversAt(element)?.isThere === true;
      if (fillsScreen(cover)) return isOwn || getComputedStyle(cover).position === "fixed";
      return isOwn && raised.some((rival) => holds(cover, rival));
    });
  };
}

/** @param {Element} control whether it is inert with the rest of the page, as a dialog is open */
export function isOnlyBehindDialog(control) {
  if (control.matches(":disabled") || control.closest('[aria-disabled="true"]')) return false;
  const dialogs = [...document.querySelectorAll(DIALOGS)];
  return dialogs.some(
    (dialog) => dialog.checkVisibility() && !dialog.closest("[inert]") && !holds(dialog, control),
  );
}

/** @param {Element} element whether it submits the form that was last typed in, and still has the focus */
export function submitsFormInUse(element) {
  const form = element.matches("[type=submit], button:not([type])") ? element.closest("form") : null;
  return form !== null && holds(form, lastEdited) && holds(form, focusedElement());
}

/** @param {Element} element whether it is an open menu's item, or in the pop-up that is in use */
export function isInOpenPopup(element) {
  const popup = element.closest("[role=dialog], [role=tooltip], :popover-open");
  if (popup && holds(popup, focusedElement() === document.body ? lastEdited : focusedElement())) return true;
  const menu = element.matches("[role^=menuitem], [role=menu] > *")
    ? lineage(element).slice(1, 4).find(floats)
    : undefined;
  return menu !== undefined && getComputedStyle(menu).position === "absolute" && !fillsScreen(menu);
}
