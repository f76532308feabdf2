// The lines that an editor has drawn, and whether it has others.
import {
  editorFrameOf,
  frameOfHiddenField,
  isCodeEditor,
  isGutter,
  isLineStyle,
  keepsSpaces,
} from "./editors.js";
import { scrollerAround } from "./scrollers.js";
import { childrenOf, holds } from "./tree.js";
import { enter, isInline, keepsLineBreaks, scopeOf, textBox } from "./visibility.js";

/** @typedef {import("./geometry.js").Scope} Scope */
/** @typedef {{text: string, top: number, bottom: number, right: number, scope: Scope}} Line `text` may have line breaks */

const PLACEHOLDERS = "[class*=placeholder i]:not([contenteditable=true], p)";
const POP_UPS = "[role]:not([role=presentation], [role=none], [role=code]), button, label, a[href]";
/** Editors give some layers an endless height. */
const ENDLESS_PIXELS = 999_000;
const SCROLL_BAR_PIXELS = 30;

/**
 * @param {Scope} start
 * @param {(scope: Scope) => Scope | undefined} admit may leave an element out, or change how it is judged
 */
function linesIn(start, admit) {
  /** @type {Line[]} */
  const lines = [];
  /** @type {Line | undefined} */
  let open;
  /** @type {(scope: Scope, text: string, box?: import("./geometry.js").Box) => void} */
  const extend = (scope, text, box) => {
    if (!open) {
      open = { text: "", top: Number.POSITIVE_INFINITY, bottom: Number.NEGATIVE_INFINITY, right: 0, scope };
      lines.push(open);
    }
    open.text += text;
    open.top = Math.min(open.top, box?.top ?? open.top);
    open.bottom = Math.max(open.bottom, box?.bottom ?? open.bottom);
    open.right = Math.max(open.right, box?.right ?? 0);
  };
  const close = () => {
    if (open) open.text = open.text.replace(keepsSpaces(open.scope.style) ? /\n$/ : /^ +| +$/g, "");
    open = undefined;
  };
  /** @param {Scope} scope */
  const add = (scope) => {
    for (const child of childrenOf(scope.element)) {
      if (child instanceof Text) {
        const collapses = !keepsLineBreaks(scope.style);
        const text = collapses ? child.data.replace(/[ \t\r\n]+/g, " ") : child.data;
        const isBlank = /^[\s\u200b]*$/.test(text);
        const box = isBlank ? undefined : textBox(child, scope);
        if (box || (text && isBlank && (open || text !== " " || !collapses))) extend(scope, text, box);
      } else if (child instanceof HTMLBRElement) {
        extend(scope, open?.text.endsWith("\n") ? "\n" : "", child.getBoundingClientRect());
        close();
      } else if (child instanceof Element) {
        const entered = enter(child, scope);
        const inner = entered && admit(entered);
        if (inner && !isInline(inner)) close();
        if (inner) add(inner);
        if (inner && !isInline(inner)) close();
      }
    }
  };
  add(start);
  close();
  return lines;
}

/** @param {Line} line */
function lineHeightOf({ scope: { style } }) {
  return Number.parseFloat(style.lineHeight) || Number.parseFloat(style.fontSize) * 1.2;
}

/**
 * The lines of a frame that are not blank, from the top. Editors reuse their elements, in any order.
 * @param {Element} frame
 */
function linesOfFrame(frame) {
  const scope = scopeOf(frame);
  if (!scope) return [];
  /** @param {Scope} inner A long line is cut off by the frame, and is scrolled to by the editor's own means. */
  const widened = (inner) => {
    const { reach, view } = inner.flow;
    if (reach.right - reach.left < scope.rect.width / 4) return inner;
    const flow = { reach: { ...reach, left: -ENDLESS_PIXELS, right: ENDLESS_PIXELS }, view };
    return inner.flow === inner.own ? inner : { ...inner, flow, positioned: flow };
  };
  const admit = (/** @type {Scope} */ inner) =>
    inner.element.matches(`${POP_UPS}, ${PLACEHOLDERS}`) || isGutter(inner.element)
      ? undefined
      : widened(inner);
  return linesIn(widened(scope), admit)
    .filter((line) => Number.isFinite(line.top) && line.text.trim() && isLineStyle(line.scope.style))
    .sort((one, other) => one.top - other.top);
}

/** @param {Element} editor one that is edited in place */
function linesInPlace(editor) {
  const scope = scopeOf(editor);
  const isHint = (/** @type {Element} */ part) =>
    !part.matches(":read-write") && (part.matches(PLACEHOLDERS) || isGutter(part));
  return scope ? linesIn(scope, (inner) => (isHint(inner.element) ? undefined : inner)) : [];
}

/**
 * What an editor of any kind has drawn, with its line breaks and indents.
 * @param {Element} editor
 */
export function drawnText(editor) {
  const frame = frameOfHiddenField(editor);
  const lines = frame ? linesOfFrame(frame) : linesInPlace(editor);
  const texts = lines.map((line, index) => {
    const gap = index > 0 ? (line.top - lines[index - 1].bottom) / lineHeightOf(line) : 0;
    if (!frame) return gap > 2 && drawsOnlyPart(editor) ? `…\n${line.text}` : line.text;
    return "\n".repeat(Math.min(100, Math.max(0, Math.floor(gap + 0.25)))) + line.text;
  });
  const text = texts
    .join("\n")
    .replaceAll("\u00a0", " ")
    .replace(/[\u200b\ufeff]/g, "");
  return text.trim() ? text : "";
}

/**
 * Where the text would begin if it were all drawn: at the top of its sheet, or of what its scroll bar scrolls.
 * @param {Element} frame
 */
function topOfText(frame) {
  const box = frame.getBoundingClientRect();
  let top = box.top;
  for (const part of frame.querySelectorAll("div")) {
    const rect = part.getBoundingClientRect();
    if (rect.height > box.height && rect.height < ENDLESS_PIXELS && rect.bottom > box.top)
      top = Math.min(top, rect.top);
  }
  return top;
}

/** @param {Element} editor */
function hasGapOutOfView(editor) {
  const lines = linesInPlace(editor).filter(({ top }) => Number.isFinite(top));
  const [first] = lines;
  const last = lines.at(-1);
  if (!last || last.bottom - first.top < 3 * lineHeightOf(first)) return false;
  const scroller = scrollerAround(editor, true);
  const view =
    scroller && scroller !== document.scrollingElement
      ? scroller.getBoundingClientRect()
      : { top: 0, bottom: innerHeight };
  // The room for the other lines is kept in the editable element, or else around it.
  const sheet = scroller && holds(editorFrameOf(editor) ?? editor, scroller) ? scroller : editor;
  const top = sheet.getBoundingClientRect().top - sheet.scrollTop;
  const ends = [top, ...lines.map(({ bottom }) => bottom)];
  const starts = [...lines.map((line) => line.top), top + sheet.scrollHeight];
  const least = 2 * lineHeightOf(first);
  return starts.some(
    (start, index) =>
      start - ends[index] > least && (start <= view.top + least || ends[index] >= view.bottom - least),
  );
}

/**
 * Whether a code editor may hold more than it has drawn.
 * @param {Element} editor any element
 */
export function drawsOnlyPart(editor) {
  const frame = frameOfHiddenField(editor);
  if (!frame) return isCodeEditor(editor) && hasGapOutOfView(editor);
  const last = linesOfFrame(frame).at(-1);
  if (!last) return false;
  const { top, bottom, height } = frame.getBoundingClientRect();
  const line = lineHeightOf(last);
  // Up to two blank lines may follow the last one that has text.
  return (height > 2 * line && last.bottom > bottom - 3 * line) || topOfText(frame) < top - line;
}

/**
 * Whether a line ends so near the frame's edge that the next may be its rest. An editor that wraps by itself
 * draws the two as it draws any others.
 * @param {Element} editor any element
 */
export function mayWrapLines(editor) {
  const frame = frameOfHiddenField(editor);
  if (!frame) return false;
  const [lines, edge] = [linesOfFrame(frame), frame.getBoundingClientRect().right];
  if (lines.some(({ right }) => right > edge + SCROLL_BAR_PIXELS)) return false;
  return lines.slice(1).some((next, at) => {
    const wordWidth = next.text.trim().search(/\s|$/) * 0.62 * Number.parseFloat(next.scope.style.fontSize);
    return lines[at].right + wordWidth > edge - SCROLL_BAR_PIXELS;
  });
}
