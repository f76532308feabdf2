// Finds what can scroll, tells its position, and scrolls it by a step.
import { movesAlong } from "./clipped.js";
import { lineage } from "./tree.js";
import { scopeOf } from "./visibility.js";
import { nextFrame } from "./waiting.js";

/** Part of a screen, so that a line at the edge or under a sticky bar is not missed. */
const SCROLL_STEP = 0.85;

export function pageScroller() {
  return document.scrollingElement ?? document.documentElement;
}

/**
 * @param {Element} element
 * @param {boolean} upright
 */
export function scrollRange(element, upright) {
  return upright ? element.scrollHeight - element.clientHeight : element.scrollWidth - element.clientWidth;
}

/** @param {Element} element */
export function scrollPosition(element, upright = scrollRange(element, true) > 2) {
  const offset = Math.abs(upright ? element.scrollTop : element.scrollLeft);
  const range = scrollRange(element, upright);
  return `${range - offset < 1 ? 100 : Math.min(99, Math.ceil((100 * offset) / range))}%`;
}

/**
 * @param {Element} element
 * @param {boolean} upright
 */
export function canScroll(element, upright) {
  if (scrollRange(element, upright) <= 2) return false;
  const overflow = (/** @type {Element} */ styled) =>
    getComputedStyle(styled)[upright ? "overflowY" : "overflowX"];
  if (element !== pageScroller())
    return (
      scopeOf(element)?.scrolls === true &&
      (/auto|scroll/.test(overflow(element)) || movesAlong(element, upright))
    );
  return ![document.documentElement, document.body ?? element].some((root) =>
    /hidden|clip/.test(overflow(root)),
  );
}

/**
 * @param {Element} start
 * @param {boolean} upright
 */
export function scrollerAround(start, upright) {
  return lineage(start).find((outer) => canScroll(outer, upright));
}

/**
 * @param {Element} scroller
 * @param {boolean} upright
 * @param {number} sign
 * @returns {Promise<boolean>} whether it moved
 */
export async function scrollStep(scroller, upright, sign) {
  const [left, top] = [scroller.scrollLeft, scroller.scrollTop];
  const distance =
    sign *
    SCROLL_STEP *
    (upright ? Math.min(scroller.clientHeight, innerHeight) : Math.min(scroller.clientWidth, innerWidth));
  scroller.scrollBy({ [upright ? "top" : "left"]: distance, behavior: "instant" });
  // Scroll events come with the next frame, and what watches for things coming into view just after it.
  await nextFrame();
  await nextFrame();
  return scroller.scrollLeft !== left || scroller.scrollTop !== top;
}
