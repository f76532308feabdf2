// Pages hide a real input and draw something for it: boxes for a code, a thumb, a tick, an editor's lines.
// An input with nothing drawn for it, such as a trap for robots, has no surface and stays out.
import { frameOfHiddenField } from "./editors.js";
import { overlap, showsIn } from "./geometry.js";
import { listensTo } from "./revealed.js";
import { isTextInput } from "./roles.js";
import { labelsOf } from "./tree.js";
import { isSeen, isVisible, scopeOf } from "./visibility.js";

/** @typedef {import("./geometry.js").Box} Box */
/** @typedef {import("./geometry.js").Scope} Scope */

const CONTROLS = "input, select, textarea, button, a[href]";
const MAX_SURFACE_HEIGHT = 160;
const MAX_PARTS = 60;

/** @param {CSSStyleDeclaration} style */
function paints({ backgroundColor, backgroundImage, borderBottomWidth, boxShadow }) {
  const isFilled = !/^rgba\(.*, 0\)$/.test(backgroundColor) || backgroundImage !== "none";
  return isFilled || Number.parseFloat(borderBottomWidth) > 0 || boxShadow !== "none";
}

/** @param {Element} part */
function isPainted(part) {
  if (part.closest(CONTROLS) || !isVisible(part)) return false;
  const adds = (/** @type {string} */ pseudo) => getComputedStyle(part, pseudo).content !== "none";
  return part.matches("svg, img") || paints(getComputedStyle(part)) || adds("::before") || adds("::after");
}

/** @param {Box} box */
function areaOf({ left, top, right, bottom }) {
  return Math.max(0, right - left) * Math.max(0, bottom - top);
}

/**
 * @param {Scope} input
 * @param {Element} part
 */
function liesOver({ rect, style, own }, part) {
  if (style.pointerEvents === "none" || Number(style.zIndex) < 0 || !showsIn(rect, own.reach)) return false;
  const box = part.getBoundingClientRect();
  return areaOf(overlap(rect, box)) >= 0.5 * areaOf(box);
}

/** @param {Element} part */
function invitesClick(part) {
  return (
    /^(pointer|text)$/.test(getComputedStyle(part).cursor) ||
    listensTo(part, "click", "mousedown", "pointerdown")
  );
}

/**
 * @param {Scope} input
 * @param {Element} outer
 */
function isDrawnIn(input, outer) {
  const painted = [outer, ...outer.querySelectorAll("*")].slice(0, MAX_PARTS).filter(isPainted);
  if (painted.length === 0) return false;
  return (
    input.element.matches("[type=range], [role=combobox]") ||
    labelsOf(input.element).includes(outer) ||
    painted.some((part) => liesOver(input, part)) ||
    [outer, ...painted].some(invitesClick)
  );
}

/** @param {Scope} input one that is not seen itself */
function surfaceAround(input) {
  const { element, style } = input;
  const isTick = element.matches("[type=checkbox], [type=radio]");
  if (!isTick && !isTextInput(element) && !element.matches("[type=range]")) return undefined;
  const isForNoOne = element.matches('[tabindex="-1"]:not([type=radio], :disabled), [aria-hidden=true]');
  if (isForNoOne || style.visibility !== "visible") return undefined;
  if (isTick && labelsOf(element).some(isVisible)) return undefined;
  // A select that takes several choices keeps its input in the list of them.
  const levels = element.role === "combobox" ? 6 : 3;
  for (let outer = input.outer, level = 0; outer && level < levels; outer = outer.outer, level++) {
    const { width, height } = outer.rect;
    if (outer.element.matches("body, form, main, fieldset, tr") || height > MAX_SURFACE_HEIGHT) break;
    if (width <= 4 && height <= 4) continue;
    const fields = [...outer.element.querySelectorAll("input, select, textarea")];
    if (!isSeen(outer) || fields.some((other) => other !== element && isVisible(other))) break;
    // In a drawn select it only catches the keys, and what is drawn is the choice.
    if (isTextInput(element) && fields.some((other) => other.localName === "select")) break;
    if (isDrawnIn(input, outer.element)) return outer.element;
  }
  return undefined;
}

/**
 * What a person sees and clicks in place of this control, if it is a hidden one. Labels are not looked for here.
 * @param {Element} control any element
 * @param {Scope} [known] its scope
 */
export function drawnFor(control, known) {
  const frame = frameOfHiddenField(control);
  if (frame || !(control instanceof HTMLInputElement || control instanceof HTMLTextAreaElement)) return frame;
  const scope = known ?? scopeOf(control);
  return scope && !isSeen(scope) ? surfaceAround(scope) : undefined;
}
