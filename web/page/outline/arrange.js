// Arranges an outline's items as a person sees them, before they are worded: rows whole, and each control once.
import { fold, tidy } from "../base/text.js";
import { CONTROL_ROLES, FIELD_ROLES } from "../dom/roles.js";
import {
  cellsOf,
  fallbackTableOf,
  fallbackText,
  isKept,
  rowIndexOf,
  rowsOf,
  TABLE_ROWS,
} from "../dom/tables.js";

/** @typedef {import("./outline.js").Item} Item */

const [LONGEST_NAMELESS_RUN, NAMELESS_SHOWN] = [100, 3];
const BESIDE_PIXELS = 100;
const STATEFUL =
  "[aria-expanded], [aria-pressed], [aria-checked], [aria-selected], [aria-current], :disabled";

/** @param {Item[]} items sorts the rows among them by their numbers, as a grid reuses its elements in any order */
function inRowOrder(items) {
  const isRow = (/** @type {Item} */ { node }) => node instanceof Element && rowIndexOf(node) !== undefined;
  const number = (/** @type {Item} */ { node }) => Number(rowIndexOf(/** @type {Element} */ (node)));
  const rows = items.filter(isRow).sort((one, other) => number(other) - number(one));
  return items.map((item) => (isRow(item) ? (rows.pop() ?? item) : item));
}

/**
 * Makes one item of the halves of each row. It takes the place of the first.
 * @param {Item} grid
 */
function joinHalves(grid) {
  const split = rowsOf(grid.element).filter((halves) => halves.length > 1);
  const halvesOf = new Map(split.flatMap((halves) => halves.map((half) => [half, halves])));
  /** @type {Map<Element[], Item>} */
  const joined = new Map();
  /** @type {(items: Item[]) => Item[]} */
  const regroup = (items) => {
    const kept = items.flatMap((item) => {
      const half = item.role === "gap" ? null : item.element.closest(TABLE_ROWS);
      const halves = half && halvesOf.get(half);
      if (!halves) return half ? item : Object.assign(item, { children: regroup(item.children) });
      const isFirst = !joined.has(halves);
      let { scope } = item;
      while (scope.element !== half && scope.outer) scope = scope.outer;
      /** @type {Item} */
      const row = joined.get(halves) ?? {
        ...item,
        role: "row",
        name: "",
        node: half,
        element: half,
        scope,
        children: [],
        parts: [],
        halves,
      };
      joined.set(halves, row);
      // A half with nothing but one control is listed as that control.
      const isHalf = item.node === half;
      if (isHalf && item.role === "clickable" && row.role === "row")
        Object.assign(row, { role: item.role, name: item.name, element: half, scope });
      row.children.push(...(isHalf ? item.children : [item]));
      row.parts?.push(...(isHalf ? (item.parts ?? item.children) : [item]));
      row.onScreen ||= item.onScreen;
      return isFirst ? row : [];
    });
    return inRowOrder(kept);
  };
  grid.children = regroup(grid.children);
}

/**
 * @param {Item} canvas
 * @returns {Item[]}
 */
function fallbackRows(canvas) {
  const table = fallbackTableOf(canvas.element);
  const rows = table ? rowsOf(table).filter(([row]) => isKept(row)) : [];
  /** @type {(element: Element, role: string, name: string, children: Item[]) => Item} */
  const item = (element, role, name, children) => ({
    ...canvas,
    node: element,
    element,
    role,
    name,
    children,
  });
  return rows.map(([row]) => {
    const texts = cellsOf([row]).map((cell) => item(cell, "text", tidy(fallbackText(cell)), []));
    return {
      ...item(
        row,
        "row",
        "",
        texts.filter(({ name }) => name),
      ),
      onScreen: false,
    };
  });
}

/**
 * Of a control and the only control in it, with the same words, the one that tells more.
 * @param {Item} outer
 * @returns {Item}
 */
function withoutInnerTwin(outer) {
  const [inner] = outer.children;
  if (outer.children.length !== 1 || !CONTROL_ROLES.has(outer.role) || !CONTROL_ROLES.has(inner.role))
    return outer;
  if (FIELD_ROLES.has(outer.role) || outer.element.matches(TABLE_ROWS)) return outer;
  const isTwin = fold(inner.name) === fold(outer.name);
  if (isTwin && outer.role === "clickable")
    return inner.role === "clickable" && outer.element.matches(STATEFUL)
      ? { ...outer, children: inner.children }
      : inner;
  const isPart = inner.role === "clickable" && inner.name !== "" && outer.name.includes(inner.name);
  const tellsNothing = !FIELD_ROLES.has(inner.role) && !inner.element.matches(STATEFUL);
  return (isTwin || isPart) && tellsNothing ? { ...outer, children: inner.children } : outer;
}

/**
 * Whether an item only repeats its neighbour: a picture's link beside its title's, or a copy drawn in the same place.
 * @param {Item} item
 * @param {Item | undefined} other
 * @param {boolean} otherIsFirst
 */
function repeats(item, other, otherIsFirst) {
  if (!other || item.children.length > 0 || item.role === "text") return false;
  if (item.role === "img") return other.name === item.name && other.role !== "img";
  if (item.role !== other.role || !CONTROL_ROLES.has(item.role) || FIELD_ROLES.has(item.role)) return false;
  const [one, two] = [item.element, other.element];
  const isSameLink =
    one instanceof HTMLAnchorElement &&
    two instanceof HTMLAnchorElement &&
    one.href === two.href &&
    /^http[^#]*$/.test(one.href) &&
    (one.href !== location.href || (item.name !== "" && item.name === other.name));
  const [box, otherBox] = [item.scope.rect, other.scope.rect];
  // At the far end of a row it says something else, as an author's name may be the assignee's too.
  const gap = Math.max(box.left - otherBox.right, otherBox.left - box.right);
  if (isSameLink) return item.name === other.name ? otherIsFirst && gap < BESIDE_PIXELS : item.name === "";
  const isSamePlace =
    box.width > 0 && Math.hypot(box.x - otherBox.x, box.y - otherBox.y, box.width - otherBox.width) < 2;
  // The later one is drawn on top, and takes the clicks.
  return item.name === other.name && isSamePlace && !otherIsFirst;
}

/** @param {Item[]} items of a box's handles on all sides, keeps the corner that changes both width and height */
function withOneResizeHandle(items) {
  const handles = items.filter(
    ({ role, name, scope }) => role === "clickable" && !name && scope.style.cursor.endsWith("-resize"),
  );
  const corner = handles.find(({ scope }) => scope.style.cursor === "se-resize")?.element;
  const sides = handles.filter(
    ({ element }) => element !== corner && element.parentElement === corner?.parentElement,
  );
  return sides.length > 2 ? items.filter((item) => !sides.includes(item)) : items;
}

/**
 * @param {Item[]} items
 * @returns {Item[]}
 */
export function arrange(items) {
  const arranged = withOneResizeHandle(items).map((item) => {
    if (item.role === "canvas") item.children = fallbackRows(item);
    else if (/^(grid|treegrid|table)$/.test(item.role) && item.element.localName !== "table")
      joinHalves(item);
    if (item.children.length === 0 || item.role === "canvas") return item;
    item.children = arrange(item.children);
    return withoutInnerTwin(item);
  });
  return arranged.filter(
    (item, at) => !repeats(item, arranged[at - 1], true) && !repeats(item, arranged[at + 1], false),
  );
}

/**
 * Leaves a gap for most of a long run of things with no name, such as a heat map's squares.
 * @param {Item[]} items
 */
export function foldNameless(items) {
  for (let start = 0; start < items.length; start++) {
    foldNameless(items[start].children);
    let end = start;
    while (items[end]?.role === "clickable" && !items[end].name) end++;
    const first = start + NAMELESS_SHOWN;
    if (end - start > LONGEST_NAMELESS_RUN)
      items.splice(first, end - first, { ...items[first], role: "gap" });
  }
}
