// Recognises code editors. One either is editable in place, or draws its lines in a frame and takes the keys
// through a hidden field. Both kinds may draw only the lines on view.
import { tidy } from "../base/text.js";
import { showsIn } from "./geometry.js";
import { knownRoots, listensTo } from "./revealed.js";
import { hasEditContext, isEditor, roleOf } from "./roles.js";
import { holds, lineage } from "./tree.js";
import { isSeen, isVisible, scopeOf, visibleText } from "./visibility.js";

const MONOSPACE = /mono|courier|consolas|menlo|monaco/i;
const FIELDS = "input, textarea, select, [contenteditable]";
const PARTS_OF_A_PAGE = "h1, h2, h3, h4, nav, main, form, [contenteditable=true]";
const MAX_WRAPPERS = 7;
const MAX_GUTTER_WIDTH = 120;
const MAX_PARTS_EXAMINED = 1000;

/** @type {WeakMap<Element, Element>} by hidden field. Pop-ups come and go in a frame, so it is found once. */
const frames = new WeakMap();
/** @type {WeakSet<Element>} */
export const knownEditorFrames = new WeakSet();

/** @param {CSSStyleDeclaration} style */
export function keepsSpaces({ whiteSpace }) {
  return /^(pre|pre-wrap|break-spaces)$/.test(whiteSpace);
}

/** @param {CSSStyleDeclaration} style whether text in this style can be a line of an editor */
export function isLineStyle(style) {
  return MONOSPACE.test(style.fontFamily) || keepsSpaces(style) || style.cursor === "text";
}

/** @param {Element} element */
function isHiddenField(element) {
  if (!(element instanceof HTMLTextAreaElement || hasEditContext(element))) return false;
  if (element.ariaHidden === "true" || element.matches('[tabindex="-1"]:not([role=textbox])')) return false;
  const scope = scopeOf(element);
  if (scope?.style.visibility !== "visible") return false;
  const { rect, style, own } = scope;
  if (rect.width <= 4 || rect.height <= 4 || Number(style.zIndex) < 0) return true;
  // A large transparent one holds the text itself.
  return !showsIn(rect, own.reach) || (rect.width < 60 && !isSeen(scope));
}

/**
 * Whether most of the box is an area of text that a click would put a caret in.
 * @param {Element} frame
 * @param {Element} field
 */
function drawsLines(frame, field) {
  const box = frame.getBoundingClientRect();
  const listens = listensTo(frame, "mousedown", "pointerdown", "click") || listensTo(field, "keydown");
  const parts = [frame, ...[...frame.querySelectorAll("*")].slice(0, MAX_PARTS_EXAMINED)];
  return parts.some((part) => {
    const style = getComputedStyle(part);
    const isEditable = style.cursor === "text" || (listens && MONOSPACE.test(style.fontFamily));
    if (!isEditable || part.closest(FIELDS)) return false;
    const { top, width, height } = part.getBoundingClientRect();
    return width >= box.width / 2 && height > 0 && top < box.top + 40;
  });
}

/**
 * The box that an editor draws its lines in, if this is the hidden field that takes its keys.
 * @param {Element} field
 */
export function frameOfHiddenField(field) {
  if (!isHiddenField(field)) return undefined;
  const known = frames.get(field);
  if (known && holds(known, field)) return isVisible(known) ? known : undefined;
  for (const outer of lineage(field).slice(1, 5)) {
    if (outer.matches("body, form, main")) break;
    const { width, height } = outer.getBoundingClientRect();
    if (width < 60 || height < 12) continue;
    if (!isVisible(outer) || outer.querySelector(PARTS_OF_A_PAGE) || !drawsLines(outer, field)) break;
    frames.set(field, outer);
    knownEditorFrames.add(outer);
    return outer;
  }
  return undefined;
}

/** @param {Element} element whether it holds lines of plain text, editable in place or read-only */
function isCodeInPlace(element) {
  const isBox = isEditor(element) || element.matches("[role=textbox][aria-multiline=true]:not(textarea)");
  if (!isBox || roleOf(element) !== "textbox") return false;
  const style = getComputedStyle(element);
  const isPlain = MONOSPACE.test(style.fontFamily) || element.matches("[autocorrect=off][translate=no]");
  const hasLines = keepsSpaces(style) || element.querySelector(":scope > pre, :scope > div > pre") !== null;
  return style.whiteSpace === "pre" || (hasLines && isPlain) || hasEditContext(element);
}

/** @param {Element} element */
export function isCodeEditor(element) {
  return frameOfHiddenField(element) !== undefined || isCodeInPlace(element);
}

/**
 * A narrow column or cell of line numbers and marks, beside the lines.
 * @param {Element} element
 */
export function isGutter(element) {
  const box = element.getBoundingClientRect();
  if (box.width > MAX_GUTTER_WIDTH) return false;
  const text = element.textContent ?? "";
  if (!/\d/.test(text) || (/\p{L}/u.test(text) && element.ariaHidden !== "true")) return false;
  // A notebook's "[3]:" counts runs, and not lines.
  if (/\[\d+\]/.test(text) || getComputedStyle(element).display === "inline") return false;
  if (!element.previousSibling && element.nextSibling instanceof Text && element.nextSibling.data.trim())
    return true;
  return [...(element.parentNode?.children ?? [])].slice(0, 20).some((other) => {
    const beside = other.getBoundingClientRect();
    const isLevel = beside.top <= box.bottom && beside.bottom >= box.top;
    return other !== element && isLevel && beside.right > box.right + 2 && beside.left >= box.left;
  });
}

/** @param {Node} node beside an editor's lines: whether it is only a gutter, a caret, a scroll bar or the like */
function isTrim(node) {
  if (!(node instanceof Element)) return !(node instanceof Text && node.data.trim());
  if (node.ariaHidden === "true" || isGutter(node)) return true;
  return node.matches("div:not([role], :has(:not(div, span, pre), [role]))") && !visibleText(scopeOf(node));
}

/**
 * The box that holds a code editor's lines and its gutter, and little else.
 * @param {Element} element any
 */
export function editorFrameOf(element) {
  const frame = frameOfHiddenField(element);
  if (frame || !isCodeInPlace(element)) return frame;
  let whole = element;
  for (const outer of lineage(element).slice(1, MAX_WRAPPERS)) {
    const others = [...outer.childNodes].filter((child) => child !== whole);
    if (outer.localName !== "div" || roleOf(outer) || others.length > 10 || !others.every(isTrim)) break;
    whole = outer;
  }
  return whole;
}

/**
 * A hidden field's label may tell a screen reader where the caret is. That is no name, as it changes.
 * @param {Element} field
 * @param {string} name
 */
export function withoutCaretPosition(field, name) {
  const position = /(^|[,;] ?)[^,;]*\b(cursor|row|line)\b[^,;]*\d.*/i;
  if (!position.test(name) || !frameOfHiddenField(field)) return name;
  return name.replace(position, "") || tidy(frameOfHiddenField(field)?.ariaLabel);
}

/**
 * The code editors in an element, or the one that it is.
 * @param {Element} root
 */
export function codeEditorsIn(root) {
  if (isCodeEditor(root)) return [root];
  return knownRoots()
    .flatMap((tree) => [...tree.querySelectorAll("textarea, [role=textbox], [contenteditable]")])
    .filter((field) => isCodeEditor(field) && holds(root, field) && isVisible(editorFrameOf(field) ?? field));
}
