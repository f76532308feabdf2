// Whether text has the colour of what is behind it.
import { overlap } from "./geometry.js";

/** @typedef {import("./geometry.js").Scope} Scope */
/** @typedef {number[]} Color red, green and blue up to 255, and alpha up to 1 */

/** Of 255, in the channel that differs most. */
const LEAST_DIFFERENCE = 16;
/** @type {Map<string, Color>} */
const parsedColors = new Map();

/** @param {string} text */
function parseColor(text) {
  let color = parsedColors.get(text);
  if (!color) {
    color = text.startsWith("rgb") ? [...(text.match(/[\d.]+/g) ?? []).map(Number), 1] : paintColor(text);
    if (parsedColors.size < 1000) parsedColors.set(text, color);
  }
  return color;
}

/** @param {string} text in another colour space */
function paintColor(text) {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  if (!canvas) return [0, 0, 0, 1];
  canvas.fillStyle = text;
  canvas.fillRect(0, 0, 1, 1);
  const [red, green, blue, alpha] = canvas.getImageData(0, 0, 1, 1).data;
  return [red, green, blue, alpha / 255];
}

/**
 * @param {Color} top
 * @param {Color} under opaque
 */
function layered(top, under) {
  return [0, 1, 2].map((channel) => top[channel] * top[3] + under[channel] * (1 - top[3])).concat(1);
}

/**
 * @param {Color} ink
 * @param {Color} paper
 */
function isLostOn(ink, paper) {
  return layered(ink, paper).every((channel, index) => Math.abs(channel - paper[index]) < LEAST_DIFFERENCE);
}

/** @type {WeakMap<Scope, Color | undefined>} */
const backgrounds = new WeakMap();

/**
 * @param {Scope} scope
 * @returns {Color | undefined} nothing if it is a picture
 */
function backgroundOf(scope) {
  if (backgrounds.has(scope)) return backgrounds.get(scope);
  const { style, outer } = scope;
  /** @type {Color | undefined} */
  let color = style.backgroundImage === "none" ? parseColor(style.backgroundColor) : undefined;
  if (color && color[3] < 1) {
    const under = outer
      ? backgroundOf(outer)
      : style.colorScheme === "dark"
        ? [18, 18, 18, 1]
        : [255, 255, 255, 1];
    color = under && (color[3] === 0 ? under : layered(color, under));
  }
  backgrounds.set(scope, color);
  return color;
}

/**
 * @param {CSSStyleDeclaration} style
 * @param {Color} ink
 */
function makesLegible(style, ink) {
  const paint = parseColor(style.backgroundColor);
  return style.backgroundImage !== "none" || (paint[3] > 0.2 && !isLostOn(ink, [...paint.slice(0, 3), 1]));
}

/**
 * Light text often lies over a picture or a panel that is its neighbour, not its ancestor.
 * @param {Scope} start
 * @param {Color} ink
 */
function hasBackdrop(start, ink) {
  for (let /** @type {Scope | undefined} */ scope = start; scope; scope = scope.outer) {
    const { element } = scope;
    for (const pseudo of ["::before", "::after"]) {
      const style = getComputedStyle(element, pseudo);
      if (style.content !== "none" && style.position === "absolute" && makesLegible(style, ink)) return true;
    }
    if (parseColor(scope.style.backgroundColor)[3] === 1) return false;
    const neighbours =
      element.parentNode?.querySelectorAll(":scope > *, :scope > * > *, img, video, canvas") ?? [];
    for (const other of [...neighbours].slice(0, 200)) {
      const shared = overlap(other.getBoundingClientRect(), start.rect);
      const covered = Math.max(0, shared.right - shared.left) * Math.max(0, shared.bottom - shared.top);
      if (covered < (start.rect.width * start.rect.height) / 2 || other.contains(start.element)) continue;
      if (other instanceof SVGGeometryElement && !isLostOn(ink, parseColor(getComputedStyle(other).fill)))
        return true;
      if (other.matches("img, video, canvas, svg") || makesLegible(getComputedStyle(other), ink)) return true;
    }
  }
  return false;
}

/** @param {Scope} scope */
export function blendsIn(scope) {
  const { style, element } = scope;
  const paint = element instanceof SVGElement ? style.fill : style.webkitTextFillColor;
  if (paint.startsWith("url")) return false;
  const ink = paint === "none" ? [0, 0, 0, 0] : parseColor(paint);
  const paper = backgroundOf(scope);
  if (paper ? !isLostOn(ink, paper) : ink[3] > 0.05) return false;
  if (style.textShadow !== "none" || Number.parseFloat(style.webkitTextStrokeWidth) > 0) return false;
  if (ink[3] > 0.05) return !hasBackdrop(scope, ink);
  for (let /** @type {Scope | undefined} */ outer = scope; outer; outer = outer.outer) {
    if (outer.style.backgroundClip === "text") return false;
  }
  return true;
}
