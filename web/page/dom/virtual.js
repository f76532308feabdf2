// Lists and grids that draw only the rows in view, and leave blank room for the rest.
import { pageScroller } from "./scrollers.js";
import { cellsOf, columnIndexOf, outermostIn, rowIndexOf, spanOf, TABLE_ROWS } from "./tables.js";
import { childrenOf } from "./tree.js";

/** @typedef {{top: number, bottom: number, element: Element}} Stretch */

/** A list with more rows than this in the tree is taken to have them all there. */
const MAX_DRAWN = 500;

/** @param {Element} scroller gives the part of the screen that shows its content */
export function windowOf(scroller) {
  const top = scroller === pageScroller() ? 0 : scroller.getBoundingClientRect().top + scroller.clientTop;
  return { top, bottom: top + scroller.clientHeight, height: scroller.clientHeight };
}

/**
 * Where there is content, from top to bottom. Only what is taller than the window is looked into.
 * @param {Element} parent
 * @param {number} windowHeight
 * @param {Stretch[]} stretches
 */
function addStretches(parent, windowHeight, stretches) {
  const children = parent.childElementCount > MAX_DRAWN ? undefined : childrenOf(parent);
  if (!children || children.some((child) => child instanceof Text && child.data.trim())) {
    const { top, bottom } = parent.getBoundingClientRect();
    stretches.push({ top, bottom: Math.max(bottom, top + parent.scrollHeight), element: parent });
    return;
  }
  for (const element of children) {
    if (!(element instanceof Element)) continue;
    const { top, bottom, height, width } = element.getBoundingClientRect();
    if (height === 0 && width === 0 && getComputedStyle(element).display !== "contents") continue;
    const isPicture = element.matches("img, canvas, video, iframe, embed, object, svg, textarea");
    if (isPicture || (height > 0 && height <= windowHeight)) stretches.push({ top, bottom, element });
    else addStretches(element, windowHeight, stretches);
  }
}

/**
 * The like elements, one under the other, that this one is among or holds, if they are enough to fill the window.
 * @param {Element} start
 * @param {number} windowHeight
 */
function seriesAt(start, windowHeight) {
  /** @type {Element | undefined} */
  let row = start;
  for (let depth = 0; row && depth < 5; depth++) {
    const { localName, classList } = row;
    const rows = [...(row.parentNode?.children ?? [])].filter(
      (other) => other.localName === localName && other.classList[0]?.[0] === classList[0]?.[0],
    );
    const boxes = rows
      .map((one) => one.getBoundingClientRect())
      .filter(({ height }) => height <= windowHeight);
    const extent = Math.max(...boxes.map(({ bottom }) => bottom)) - Math.min(...boxes.map(({ top }) => top));
    const isStacked = new Set(boxes.map(({ top }) => top)).size >= 3;
    if (localName !== "p" && isStacked && extent > windowHeight * 0.6) return rows;
    row = [...row.children].findLast((child) => child.firstChild !== null);
  }
  return undefined;
}

/**
 * @param {Element} scroller
 * @returns {Element[] | undefined} the rows that are drawn, if it scrolls through blank room for others
 */
export function virtualRowsIn(scroller) {
  const { top, bottom, height } = windowOf(scroller);
  if (height === 0 || scroller.scrollHeight < height * 1.5) return undefined;
  /** @type {Stretch[]} */
  const stretches = [];
  addStretches(scroller, height, stretches);
  stretches.sort((one, other) => one.top - other.top);
  const start = top - scroller.scrollTop;
  const end = { top: start + scroller.scrollHeight, bottom: 0, element: undefined };
  /** @type {{bottom: number, element?: Element}} */
  let above = { bottom: start };
  for (const below of [...stretches, end]) {
    // A virtual list fills its window, so its blank room is out of view.
    const isBlank =
      below.top - above.bottom > height / 2 && (above.bottom > bottom - 5 || below.top < top + 5);
    const edge = below.top < top + 5 ? below.element : above.element;
    const rows = isBlank && edge && seriesAt(edge, height);
    if (rows) return rows;
    if (below.bottom > above.bottom) above = below;
  }
  return undefined;
}

/**
 * How much blank room follows a place in a scroller's content.
 * @param {Element} scroller
 * @param {number} offset from the top of the content
 */
export function blankBelow(scroller, offset) {
  const { top, height } = windowOf(scroller);
  const origin = top - scroller.scrollTop;
  /** @type {Stretch[]} */
  const stretches = [];
  addStretches(scroller, height, stretches);
  const tops = stretches.map((stretch) => stretch.top - origin).filter((start) => start > offset - 2);
  return Math.min(scroller.scrollHeight, ...tops) - offset;
}

/**
 * The rows, columns or items that a grid or list says it has, where it has drawn fewer.
 * @param {Element} element
 * @returns {{rows?: number, columns?: number}} -1 for a count that it does not know
 */
export function statedSizeOf(element) {
  const [rows, columns] = ["aria-rowcount", "aria-colcount"].map((name) =>
    Number(element.getAttribute(name)),
  );
  if (!rows && !columns) {
    const item = element.querySelector("[aria-setsize]");
    const size = Number(item?.getAttribute("aria-setsize"));
    const drawn = item ? element.querySelectorAll("[aria-setsize]").length : 0;
    return size === -1 || size > drawn ? { rows: size } : {};
  }
  const halves = outermostIn(element, TABLE_ROWS);
  const drawnRows = new Set(halves.map((half) => rowIndexOf(half) ?? half)).size;
  const last = halves.filter(
    (half) => half === halves.at(-1) || (rowIndexOf(half) ?? -1) === rowIndexOf(halves[halves.length - 1]),
  );
  const cells = cellsOf(last);
  const drawnColumns = cells.reduce((sum, cell) => sum + spanOf(cell, "col"), 0);
  return {
    rows: rows === -1 || rows > drawnRows ? rows : undefined,
    columns: cells.some(columnIndexOf) && columns > drawnColumns ? columns : undefined,
  };
}
