// Boxes with `overflow: hidden` whose content moves all the same: by a script, by the focus or by the wheel.
import { listensTo } from "./revealed.js";

/** @typedef {import("./geometry.js").Box} Box */

const LEAST_SIZE = 20;

/** @type {WeakMap<Element, Box>} the least and the most that each has been seen scrolled by */
const seenOffsets = new WeakMap();

/** @type {WeakMap<Element, number>} the heights at which boxes were seen to scroll */
const scrollerHeights = new WeakMap();

/**
 * Whether a box scrolls up and down, or did at this size: a pop-up often locks the one under it while it is open.
 * @param {Element} element
 * @param {string} overflow
 * @param {number} height
 */
export function scrollsUpright(element, overflow, height) {
  const scrolls = /auto|scroll/.test(overflow);
  if (scrolls) scrollerHeights.set(element, height);
  return scrolls || (overflow === "hidden" && scrollerHeights.get(element) === height);
}

/** @param {Element} element A framework's root listens for every event, keys included. */
export function takesWheel(element) {
  return listensTo(element, "wheel") && !listensTo(element, "keypress");
}

/**
 * Notes how far a box is scrolled now.
 * @param {Element} element with hidden overflow
 * @param {Box} box
 * @returns {Box | undefined} the part of its content that has been in view; nothing if it never moves
 */
export function partSeenOf(element, box) {
  const { scrollTop: top, scrollLeft: left, clientHeight, clientWidth } = element;
  let seen = seenOffsets.get(element);
  if (!seen) {
    const overflows = element.scrollHeight > clientHeight + 2 || element.scrollWidth > clientWidth + 2;
    if (!overflows || Math.min(clientHeight, clientWidth) < LEAST_SIZE) return undefined;
    if (element.matches("input, textarea, select, [contenteditable]")) return undefined;
    seen = { left, top, right: left, bottom: top };
    seenOffsets.set(element, seen);
  }
  Object.assign(seen, {
    left: Math.min(seen.left, left),
    top: Math.min(seen.top, top),
    right: Math.max(seen.right, left),
    bottom: Math.max(seen.bottom, top),
  });
  if (!movesAlong(element, true) && !movesAlong(element, false)) return undefined;
  return {
    left: box.left + seen.left - left,
    top: box.top + seen.top - top,
    right: box.right + seen.right - left,
    bottom: box.bottom + seen.bottom - top,
  };
}

/**
 * @param {Element} element
 * @param {boolean} upright
 */
export function movesAlong(element, upright) {
  const seen = seenOffsets.get(element);
  if (!seen) return false;
  return upright
    ? Math.max(-seen.top, seen.bottom) > 2 || takesWheel(element)
    : Math.max(-seen.left, seen.right) > 2;
}

/** @param {Element} element */
export function hasPartUnseen(element) {
  const seen = seenOffsets.get(element);
  if (!seen) return false;
  const below = element.scrollHeight - element.clientHeight - (seen.bottom - seen.top);
  const beside = element.scrollWidth - element.clientWidth - (seen.right - seen.left);
  return (
    (movesAlong(element, true) && below > LEAST_SIZE) || (movesAlong(element, false) && beside > LEAST_SIZE)
  );
}
