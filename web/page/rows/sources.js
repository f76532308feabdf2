// A table, a grid or a repeated list as rows of texts, as far as the page has drawn it.
import { tidy } from "../base/text.js";
import { iconsHint } from "../dom/looks.js";
import { nameOf } from "../dom/names.js";
import { checkedState } from "../dom/roles.js";
import {
  cellsOf,
  fallbackText,
  generatedTextIn,
  headerTableOf,
  isHeaderRow,
  isLaidOut,
  isMeasuringRow,
  layOut,
  rowsOf,
} from "../dom/tables.js";
import { childrenOf, parentOf } from "../dom/tree.js";
import { enter, isVisible, scopeOf } from "../dom/visibility.js";
import { cellText } from "../tools/read.js";
import { columnsOf, headingOver, partsOf, seriesIn } from "./lists.js";

/** @typedef {import("../dom/geometry.js").Scope} Scope */
/**
 * @typedef {object} Drawn
 * @property {(string | undefined)[] | undefined} header
 * @property {Element[][]} body each row's halves
 * @property {(at: number) => (string | undefined)[]} textsAt with holes for columns that are not drawn
 */
/** @typedef {{element: Element, look: () => Drawn}} Source */

const BOXES = "[type=checkbox], [role=checkbox], [role=switch]";
const MAX_CELL = 20_000;
/** How many items of a list its columns are worked out from. */
const SAMPLE = 300;

/** Reads cells while the page stands still, so that what is around them is worked out once. */
function cellReader() {
  /** @type {Map<Element, Scope | undefined>} */
  const scopes = new Map();
  /** @type {(element: Element) => Scope | undefined} */
  const scopeFor = (element) => {
    if (scopes.has(element)) return scopes.get(element);
    const parent = parentOf(element);
    const outer = parent && parent.localName !== "details" ? scopeFor(parent) : undefined;
    scopes.set(element, outer ? enter(element, outer) : scopeOf(element));
    return scopes.get(element);
  };
  return (/** @type {Element} */ cell) => {
    if (cell.closest("canvas")) return tidy(fallbackText(cell));
    const scope = scopeFor(cell);
    const text = scope ? cellText(scope, MAX_CELL) || generatedTextIn(cell) : "";
    // In a list, a box may be a part by itself, or lie in the label that gives the text.
    const boxes = cell.matches(BOXES)
      ? [cell]
      : text && cell.firstElementChild
        ? cell.querySelectorAll(BOXES)
        : [];
    if (scope && boxes.length === 1 && checkedState(boxes[0]) === true && boxes[0].checkVisibility())
      return text ? `${text} (checked)` : "checked";
    if (text || !cell.firstElementChild || !isVisible(cell)) return text;
    const [control, another] = cell.querySelectorAll("input, button, a, [role=checkbox], [role=switch]");
    const state = control && checkedState(control);
    if (state) return state === "mixed" ? state : "checked";
    // The name of a lone icon, such as a star's or an avatar's, is often all that tells its state.
    const name =
      control?.matches("a, button") && !another && isVisible(control) ? nameOf(control, "button") : "";
    if (control) return name && `(icon: ${name})`;
    return iconsHint(cell) && `(icon: ${iconsHint(cell)})`;
  };
}

/**
 * Several rows of headers become one: "Sales" over "2030" is "Sales 2030".
 * @param {Element[][]} rows
 * @param {(cell: Element) => string} read
 */
function joinHeaders(rows, read) {
  /** @type {Set<Element>[]} */
  const columns = [];
  for (const slots of layOut(rows)) {
    slots.forEach((cell, column) => {
      columns[column] = (columns[column] ?? new Set()).add(cell);
    });
  }
  // A row of filters under the titles has their values, which are no titles.
  const title = (/** @type {Element} */ cell) =>
    cell.querySelector("input[type=text], input[type=search], select") && rows.length > 1 ? "" : read(cell);
  const header = columns.map((cells) => tidy([...cells].map(title).join(" ")));
  return header.some(Boolean) ? header : undefined;
}

/**
 * @param {Element} table
 * @returns {Source}
 */
export function tableSource(table) {
  const look = () => {
    const read = cellReader();
    const rows = rowsOf(table).filter(([row]) => isLaidOut(row) && !isMeasuringRow(row));
    let count = 0;
    while (count < rows.length && isHeaderRow(rows[count])) count++;
    let header = joinHeaders(rows.slice(0, count), read);
    const above = header ? undefined : headerTableOf(table);
    if (above) header = joinHeaders(rowsOf(above), read);
    // A footer may be written before the body, and is drawn after it.
    const isFooter = (/** @type {Element[]} */ [row]) => Number(row.parentElement?.localName === "tfoot");
    const repeatsHeader = (/** @type {Element[]} */ halves) => {
      if (count === 0 || !(isFooter(halves) || isHeaderRow(halves))) return false;
      const titles = cellsOf(halves).map(read).filter(Boolean);
      const isCopy = tidy(halves[0].textContent) === tidy(rows[0][0].textContent);
      return isCopy || (titles.length > 1 && titles.every((title) => header?.includes(title)));
    };
    const body = rows
      .slice(count)
      .filter((halves) => !repeatsHeader(halves))
      .sort((one, other) => isFooter(one) - isFooter(other));
    const all = table.querySelector("[rowspan]:not([rowspan='1']), [aria-rowspan]")
      ? layOut(body)
      : undefined;
    return {
      header,
      body,
      textsAt: (/** @type {number} */ at) => (all?.[at] ?? layOut([body[at]])[0]).map(read),
    };
  };
  return { element: table, look };
}

/**
 * @param {Element} holder of the items
 * @param {boolean} isVirtual then all its children are items, as it has nothing else
 * @returns {Source}
 */
export function listSource(holder, isVirtual) {
  /** @type {{columns?: string[]} | undefined} kept, so that all rows of one reading line up */
  let shape;
  const look = () => {
    const read = cellReader();
    let items = isVirtual
      ? childrenOf(holder)
          .filter((child) => child instanceof Element)
          .filter((child) => child.firstChild && child.checkVisibility())
      : seriesIn(holder);
    /** @param {Element} item */
    const textsOf = (item) =>
      new Map(
        [...partsOf(item)]
          .map(([key, part]) => /** @type {const} */ ([key, read(part)]))
          .filter(([, text]) => text),
      );
    const cellsIn = (/** @type {Element} */ row) =>
      childrenOf(row)
        .filter((child) => child instanceof Element)
        .map(read);
    const heading = items.length > 0 ? headingOver(items[0]) : undefined;
    items = items.filter((item) => item !== heading);
    if (!heading)
      shape ??= { columns: columnsOf(items.slice(0, SAMPLE).map((item) => [...textsOf(item).keys()])) };
    /** @param {number} at */
    const textsAt = (at) => {
      if (heading) return cellsIn(items[at]);
      const texts = textsOf(items[at]);
      const columns = shape?.columns ?? [];
      const others = [...texts].flatMap(([key, text]) => (columns.includes(key) ? [] : text));
      return [...columns.map((key) => texts.get(key) ?? ""), ...others];
    };
    return { header: heading && cellsIn(heading), body: items.map((item) => [item]), textsAt };
  };
  return { element: holder, look };
}
