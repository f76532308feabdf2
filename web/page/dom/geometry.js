// Boxes on the screen, and the layout facts that are worked out for each element.

/** @typedef {{left: number, top: number, right: number, bottom: number}} Box */
/** @typedef {{reach: Box, view: Box}} Region what scrolling can show, and what is on screen now */
/**
 * @typedef {object} Scope How an element is drawn, and what that means for all that is in it.
 * @property {Element} element
 * @property {Scope | undefined} outer
 * @property {CSSStyleDeclaration} style
 * @property {string} display
 * @property {DOMRect} rect
 * @property {Region} own where the element itself can show
 * @property {Region} flow where its content can
 * @property {Region} positioned where absolutely positioned content can
 * @property {number} opacity
 * @property {boolean} onTop
 * @property {boolean} scrolls
 * @property {boolean} [legible] whether its text can be read; worked out when first needed
 */

/**
 * @param {Box} one
 * @param {Box} other
 */
export function overlap(one, other) {
  return {
    left: Math.max(one.left, other.left),
    top: Math.max(one.top, other.top),
    right: Math.min(one.right, other.right),
    bottom: Math.min(one.bottom, other.bottom),
  };
}

/**
 * Whether more than a sliver of the box lies in the area.
 * @param {Box} box
 * @param {Box} area
 */
export function showsIn(box, area) {
  const shared = overlap(box, area);
  return shared.right - shared.left > 1.5 && shared.bottom - shared.top > 1.5;
}

export function viewport() {
  return { left: 0, top: 0, right: innerWidth, bottom: innerHeight };
}

/**
 * Whether a person sees a space between two texts that follow each other, though the markup may have none.
 * @param {Box | undefined} first
 * @param {Box} second
 * @param {Scope} scope the second's. A tag that begins a line is apart, and a word that a line break cuts is not
 */
export function areSetApart(first, second, scope) {
  if (!first) return false;
  return second.top < first.bottom
    ? second.left - first.right > 3
    : scope.style.display.startsWith("inline-");
}
