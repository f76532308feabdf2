// What a person could see, if need be after scrolling.
import { tidy } from "../base/text.js";
import { partSeenOf, scrollsUpright } from "./clipped.js";
import { blendsIn } from "./contrast.js";
import { showsOnScroll } from "./fading.js";
import { overlap, showsIn, viewport } from "./geometry.js";
import { childrenOf, lineage } from "./tree.js";

/** @typedef {import("./geometry.js").Box} Box */
/** @typedef {import("./geometry.js").Region} Region */
/** @typedef {import("./geometry.js").Scope} Scope */

const NOWHERE = { left: 0, top: 0, right: 0, bottom: 0 };
const LEAST_OPACITY = 0.1;
const LEAST_FONT_PIXELS = 4;
const textRange = new Range();

function widthBesideScrollBar() {
  return visualViewport ? visualViewport.width * visualViewport.scale : innerWidth;
}

/** @returns {Region} */
function pageRegion() {
  const root = document.scrollingElement ?? document.documentElement;
  const styles = [document.documentElement, document.body ?? root].map((element) =>
    getComputedStyle(element),
  );
  const view = viewport();
  const reach = scrollableBox(root, view, styles[1]);
  // Hidden vertical overflow is often a dialog's temporary lock. What overflows sideways stays out of reach.
  if (styles.some((style) => /hidden|clip/.test(style.overflowX)))
    Object.assign(reach, { left: 0, right: view.right });
  return { reach, view };
}

/**
 * @param {Element} element
 * @param {Box} box
 * @param {CSSStyleDeclaration} style
 */
function scrollableBox(element, box, style) {
  const width = Math.max(element.scrollWidth, box.right - box.left);
  const height = Math.max(element.scrollHeight, box.bottom - box.top);
  const left = (style.direction === "rtl" ? box.right - width : box.left) - element.scrollLeft;
  const top = (style.flexDirection === "column-reverse" ? box.bottom - height : box.top) - element.scrollTop;
  return { left, top, right: left + width, bottom: top + height };
}

/**
 * @param {CSSStyleDeclaration} style
 * @param {DOMRect} rect
 */
function isCutAway(style, rect) {
  const clip = style.clip === "auto" ? undefined : style.clip.match(/-?[\d.]+/g)?.map(Number);
  if (clip?.length === 4 && /absolute|fixed/.test(style.position))
    return clip[1] - clip[3] < 2 || clip[2] - clip[0] < 2;
  const path = style.clipPath;
  if (path === "none") return false;
  if (/^(circle|ellipse)\(0|^polygon\((0(px|%)?[ ,]*)+\)/.test(path)) return true;
  const insets = /^inset\(([^)]*?)( round.*)?\)/.exec(path)?.[1].split(" ");
  if (!insets) return false;
  const [top, right = top, bottom = top, left = right] = insets;
  /** @type {(length: string, whole: number) => number} */
  const part = (length, whole) => Number.parseFloat(length) / (length.endsWith("%") ? 100 : whole);
  return (
    part(top, rect.height) + part(bottom, rect.height) >= 1 ||
    part(left, rect.width) + part(right, rect.width) >= 1
  );
}

/** @param {Scope} scope */
function clipContent(scope) {
  const { element, style, rect, own } = scope;
  if (style.overflow === "visible" || /^(inline|contents)$/.test(scope.display)) return;
  // The root's overflow, or else the body's, belongs to the viewport.
  if (!scope.outer || (element === document.body && scope.outer.style.overflow === "visible")) return;
  const sideways = /auto|scroll/.test(style.overflowX);
  const upright = scrollsUpright(element, style.overflowY, rect.height);
  const reach = overlap(own.reach, rect);
  const content = scrollableBox(element, rect, style);
  const shown = showsIn(rect, own.reach);
  const seen = shown && style.overflow.includes("hidden") ? partSeenOf(element, rect) : undefined;
  if (seen && style.overflowX === "hidden" && seen.right - seen.left > rect.width + 1)
    Object.assign(reach, { left: seen.left, right: seen.right });
  if (seen && style.overflowY === "hidden" && seen.bottom - seen.top > rect.height + 1)
    Object.assign(reach, { top: seen.top, bottom: seen.bottom });
  if (shown && sideways) Object.assign(reach, { left: content.left, right: content.right });
  if (shown && upright) Object.assign(reach, { top: content.top, bottom: content.bottom });
  if (style.overflowX === "visible") Object.assign(reach, { left: own.reach.left, right: own.reach.right });
  if (style.overflowY === "visible") Object.assign(reach, { top: own.reach.top, bottom: own.reach.bottom });
  scope.flow = { reach, view: overlap(own.view, rect) };
  scope.scrolls =
    seen !== undefined ||
    (upright && element.scrollHeight > element.clientHeight + 2) ||
    (sideways && element.scrollWidth > element.clientWidth + 2);
}

/**
 * @param {Element} element
 * @param {Scope | undefined} outer
 * @returns {Scope | undefined} nothing if neither it nor anything in it is drawn
 */
export function enter(element, outer) {
  const style = getComputedStyle(element);
  const { display, position } = style;
  if (display === "none" || style.contentVisibility === "hidden") return undefined;
  const rect = element.getBoundingClientRect();
  const floats = position === "fixed" && !(element instanceof HTMLElement && element.offsetParent);
  const inFlow = position !== "absolute" && position !== "fixed";
  let own = (inFlow ? outer?.flow : outer?.positioned) ?? pageRegion();
  // What is fixed under the page's scroll bar cannot be scrolled out from there.
  if (floats) own = { reach: { ...viewport(), right: widthBesideScrollBar() }, view: viewport() };
  else if (!inFlow && element.matches(":modal, :popover-open")) own = pageRegion();
  const filtered = Number(/opacity\(([\d.]+)\)/.exec(style.filter)?.[1] ?? 1);
  const around = outer?.opacity ?? 1;
  let opacity = isCutAway(style, rect) ? 0 : around * Number(style.opacity) * filtered;
  const turnsClear =
    opacity < LEAST_OPACITY
      ? around >= LEAST_OPACITY
      : style.visibility === "hidden" && outer?.style.visibility === "visible";
  if (
    turnsClear &&
    inFlow &&
    display !== "inline" &&
    !isCutAway(style, rect) &&
    showsOnScroll(element, rect, own)
  )
    opacity = around;
  const onTop = floats || (outer?.onTop ?? false);
  /** @type {Scope} */
  const scope = {
    element,
    outer,
    style,
    display,
    rect,
    own,
    flow: own,
    positioned: own,
    opacity,
    onTop,
    scrolls: false,
  };
  clipContent(scope);
  const contains = position !== "static" || style.transform !== "none";
  scope.positioned = contains || !outer ? scope.flow : outer.positioned;
  return scope;
}

/** @param {Element} element */
export function scopeOf(element) {
  /** @type {Scope | undefined} */
  let scope;
  for (const outer of lineage(element).reverse()) {
    if (scope?.element instanceof HTMLDetailsElement && !childrenOf(scope.element).includes(outer))
      return undefined;
    scope = enter(outer, scope);
    if (!scope) break;
  }
  return scope;
}

/**
 * An element with no size of its own, such as a link around a floating picture, is where its content is.
 * @param {Scope} scope
 * @returns {Box}
 */
export function boxOf({ element, rect }) {
  if (rect.width > 0 && rect.height > 0) return rect;
  if (!element.firstChild) return NOWHERE;
  textRange.selectNodeContents(element);
  return textRange.getBoundingClientRect();
}

/** @param {Scope} scope */
export function isSeen(scope) {
  // A transparent form control is usually laid over a drawn one, and takes its clicks.
  const isClearControl =
    scope.opacity < LEAST_OPACITY && scope.element.matches("input, select") && isDrawnUnder(scope);
  if (scope.opacity < LEAST_OPACITY && !isClearControl) return false;
  return scope.style.visibility === "visible" && showsIn(boxOf(scope), reachOf(scope));
}

/** @param {Scope} scope */
function isDrawnUnder(scope) {
  const takesClicks = scope.element.matches(
    "select, [type=checkbox], [type=radio], [type=file], [type=range]",
  );
  return takesClicks && (scope.outer?.opacity ?? 0) >= LEAST_OPACITY && !isCutAway(scope.style, scope.rect);
}

/** @param {Scope} scope */
function reachOf({ rect, own, flow }) {
  return rect.width > 0 && rect.height > 0 ? own.reach : flow.reach;
}

/** @param {Element} element One that only passes its content on has no box, and is shown all the same. */
export function isShown(element) {
  return element.checkVisibility() || getComputedStyle(element).display === "contents";
}

/** @param {Element} element */
export function isVisible(element) {
  const scope = element.isConnected ? scopeOf(element) : undefined;
  return scope !== undefined && isSeen(scope);
}

/**
 * @param {Text} text
 * @param {Scope} scope its parent's
 * @returns {Box | undefined} where it is, if it can be read
 */
export function textBox(text, scope) {
  const { style } = scope;
  scope.legible ??=
    scope.opacity >= LEAST_OPACITY &&
    style.visibility === "visible" &&
    Number.parseFloat(style.fontSize) >= LEAST_FONT_PIXELS &&
    !blendsIn(scope);
  if (!scope.legible) return undefined;
  textRange.selectNodeContents(text);
  const box = textRange.getBoundingClientRect();
  return box.height >= LEAST_FONT_PIXELS && showsIn(box, scope.flow.reach) ? box : undefined;
}

/** @param {Scope} scope */
export function isInline({ display, element }) {
  return (
    (display.startsWith("inline") || display === "contents") &&
    element.localName !== "br" &&
    element.localName !== "text"
  );
}

/**
 * The readable text in an element, up to about `limit` characters.
 * @param {Scope | undefined} start
 * @param {(element: Element) => boolean} [skips]
 */
export function visibleText(start, limit = 200, skips = () => false) {
  let text = "";
  /** @param {Scope} scope */
  const add = (scope) => {
    for (const child of childrenOf(scope.element)) {
      if (text.length > limit) return;
      if (child instanceof Text) {
        if (!child.data.trim()) text = `${text.trimEnd()} `;
        else if (textBox(child, scope)) text += child.data.replace(/\s+/g, " ");
      } else if (child instanceof Element && !skips(child)) {
        const inner = enter(child, scope);
        const space = inner && !isInline(inner) ? " " : "";
        text += space;
        if (inner) add(inner);
        text += space;
      }
    }
  };
  if (start) add(start);
  return tidy(text);
}

/** @param {CSSStyleDeclaration} style */
export function keepsLineBreaks({ whiteSpace }) {
  return whiteSpace !== "normal" && whiteSpace !== "nowrap";
}
