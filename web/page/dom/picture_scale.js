// The size of a screenshot. Model APIs shrink a larger picture without a word, and its points would then mislead.

const LONGEST_SIDE = 1568;
const MOST_PIXELS = 1_150_000;

/** Pixels of a screenshot for each CSS pixel, whatever the screen's density and zoom. 1 unless the window is large. */
export function pictureScale() {
  if (window !== top) return 1;
  const bySide = LONGEST_SIDE / Math.max(innerWidth, innerHeight);
  return Math.min(1, bySide, Math.sqrt(MOST_PIXELS / (innerWidth * innerHeight)));
}

/** The screen in CSS pixels, and the bounds of a picture. */
export function screenFacts() {
  return {
    width: innerWidth,
    height: innerHeight,
    scale: pictureScale(),
    longestSide: LONGEST_SIDE,
    mostPixels: MOST_PIXELS,
  };
}
