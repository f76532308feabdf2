// The rows and cells of tables and grids, as a person sees them: in order, and whole where columns are pinned.
import { childrenOf, lineage } from "./tree.js";

export const TABLES =
  "table:not([role=presentation], [role=none]), [role=table], [role=grid], [role=treegrid]";
const MAX_COLUMNS = 1000;
export const TREE_ROWS = ":is(tr, [role=row]):is([aria-expanded], [aria-level])";
export const TABLE_ROWS = "tr, [role=row]";
const CELLS = "td, th, [role=cell], [role=gridcell], [role=columnheader], [role=rowheader]";

/**
 * The outermost elements that match, through shadow roots.
 * @param {Element} root
 * @param {string} selector
 * @param {Element[]} found
 */
export function outermostIn(root, selector, found = []) {
  for (const child of childrenOf(root)) {
    if (!(child instanceof Element)) continue;
    if (child.matches(selector)) found.push(child);
    else outermostIn(child, selector, found);
  }
  return found;
}

/** @param {Element} row */
export function rowIndexOf(row) {
  return Number(row.getAttribute("aria-rowindex")) || undefined;
}

/** @param {Element} cell */
export function columnIndexOf(cell) {
  return Number(cell.getAttribute("aria-colindex")) || undefined;
}

/**
 * @param {Element} cell
 * @param {"col" | "row"} axis
 */
export function spanOf(cell, axis) {
  const span = Number(cell.getAttribute(`${axis}span`) ?? cell.getAttribute(`aria-${axis}span`) ?? 1);
  // A row span of 0 reaches the end of its group of rows.
  return span === 0 && axis === "row"
    ? Number.POSITIVE_INFINITY
    : Math.min(Math.max(1, span || 1), MAX_COLUMNS);
}

/** @param {Element[]} halves of one row */
export function cellsOf(halves) {
  const cells = halves.flatMap((half) => outermostIn(half, CELLS));
  return cells.every(columnIndexOf)
    ? cells.sort((one, other) => Number(columnIndexOf(one)) - Number(columnIndexOf(other)))
    : cells;
}

/**
 * A grid keeps its pinned columns in containers of their own, so one row can be several elements.
 * @param {Element} table
 * @returns {Element[][]} each row's halves
 */
export function rowsOf(table) {
  const rows = outermostIn(table, TABLE_ROWS);
  const isNumbered = rows.every(rowIndexOf);
  const isOneTable =
    table instanceof HTMLTableElement || rows.every((row) => row.parentNode === rows[0].parentNode);
  if (!isNumbered && isOneTable) return rows.map((row) => [row]);
  if (table.closest("canvas")) return rows.map((row) => [row]);
  const drawn = rows.filter((row) => row.checkVisibility());
  /** @param {Element} row */
  const place = (row) => (isNumbered ? Number(rowIndexOf(row)) : Math.round(row.getBoundingClientRect().top));
  const left = (/** @type {Element} */ row) => row.getBoundingClientRect().left;
  const groups = [...Map.groupBy(drawn, place)];
  // By position, the rows of a scrolled body could pass for halves of the header that they lie behind.
  return (isNumbered ? groups.sort(([one], [other]) => one - other) : groups).flatMap(([, halves]) => {
    if (halves.length === 1) return [halves];
    const areHalves = isNumbered || new Set(halves.map(left)).size === halves.length;
    return areHalves ? [halves.sort((one, other) => left(one) - left(other))] : halves.map((row) => [row]);
  });
}

/** @param {Element[]} halves */
export function isHeaderRow(halves) {
  const section = halves[0].parentElement?.localName;
  if (section === "thead" || section === "tfoot") return section === "thead";
  const cells = cellsOf(halves);
  const isHeader = (/** @type {Element} */ cell) => cell.matches("th:not([scope=row]), [role=columnheader]");
  return (
    cells.some(isHeader) &&
    cells.every((cell) => isHeader(cell) || (!cell.firstElementChild && !cell.textContent?.trim()))
  );
}

/** @param {Element} element */
export function cellAround(element) {
  return element.closest(CELLS);
}

/** @param {Element} element gives the outermost part of one table, as a grid may be built of several. */
export function tableAround(element) {
  const [nearest, next] = lineage(element).filter((outer) => outer.matches(TABLES));
  return next?.hasAttribute("role") && !next.contains(cellAround(nearest)) ? next : nearest;
}

/** @param {Element} row Some tables find their columns' widths with a copy of the header that has no height. */
export function isMeasuringRow(row) {
  return row.ariaHidden === "true" && row.getBoundingClientRect().height < 1;
}

/**
 * A table whose body scrolls often has its header in a table of its own, just above.
 * @param {Element} table
 */
export function headerTableOf(table) {
  const { left, top } = table.getBoundingClientRect();
  for (const outer of lineage(table).slice(0, 3)) {
    const before = outer.previousElementSibling;
    const other = before?.matches(TABLES) ? before : before?.querySelector(TABLES);
    const rows = other && outermostIn(other, "tr").length < 5 ? rowsOf(other) : [];
    const box = other?.getBoundingClientRect();
    if (
      box &&
      rows.length > 0 &&
      rows.every(isHeaderRow) &&
      Math.abs(box.left - left) < 20 &&
      top - box.bottom < 20
    )
      return other;
  }
  return undefined;
}

/**
 * The header above a cell, in a table of more than two columns. With two, the first cell names the second.
 * @param {Element} cell
 */
export function headerAbove(cell) {
  const row = cell.closest(TABLE_ROWS);
  const table = row?.parentElement?.closest(TABLES);
  const own = table?.querySelector(TABLE_ROWS);
  const first =
    table && own && (isMeasuringRow(own) || !isHeaderRow([own]))
      ? headerTableOf(table)?.querySelector(TABLE_ROWS)
      : own;
  if (!row || !first || first === row || !isHeaderRow([first])) return undefined;
  if (columnIndexOf(cell))
    return table?.querySelector(`[role=columnheader][aria-colindex="${columnIndexOf(cell)}"]`) ?? undefined;
  const [titles, cells] = [first, row].map((one) => cellsOf([one]));
  // A header in a table of its own may end in a blank cell over the scroll bar.
  const headers = first !== own && !titles.at(-1)?.textContent ? titles.slice(0, cells.length) : titles;
  return headers.length === cells.length && cells.length > 2 ? headers[cells.indexOf(cell)] : undefined;
}

/**
 * The table that a canvas holds for those who cannot see what it draws.
 * @param {Element} canvas
 */
export function fallbackTableOf(canvas) {
  const table = canvas.querySelector(TABLES);
  return table && isKept(table) ? table : undefined;
}

/** @param {Element} element in a canvas, where nothing has a box, and only its style says if it is meant to show */
export function isKept(element) {
  const around = lineage(element);
  return around
    .slice(
      0,
      around.findIndex((outer) => outer.localName === "canvas"),
    )
    .every((outer) => {
      const { display, visibility, opacity } = getComputedStyle(outer);
      return display !== "none" && visibility !== "hidden" && opacity !== "0" && outer.ariaHidden !== "true";
    });
}

/**
 * @param {Element} element in a canvas
 * @returns {string}
 */
export function fallbackText(element) {
  if (!isKept(element)) return "";
  return childrenOf(element)
    .map((child) =>
      child instanceof Element ? fallbackText(child) : child instanceof Text ? child.data : "",
    )
    .join("");
}

/** @param {Element} cell with no text; gives what a style writes in it, such as a line's number or a diff's sign */
export function generatedTextIn(cell) {
  const parts = [cell, cell.firstElementChild ?? []].flat().filter((part) => part.checkVisibility());
  const texts = parts.flatMap((part) =>
    ["::before", "::after"].map((pseudo) => {
      const { content, display, visibility, opacity, fontSize } = getComputedStyle(part, pseudo);
      const shows = display !== "none" && visibility === "visible" && opacity === "1" && fontSize !== "0px";
      return (shows && /^"([\d+-]{1,9})"$/.exec(content)?.[1]) || "";
    }),
  );
  return texts.join("");
}

/** @param {Element} element */
export function isLaidOut(element) {
  return element.checkVisibility() || (element.closest("canvas") !== null && isKept(element));
}

/**
 * The cell in each column of each row. One that spans several is in them all.
 * @param {Element[][]} rows
 */
export function layOut(rows) {
  /** @type {{cell: Element, rowsLeft: number}[]} by column */
  let hanging = [];
  return rows.map((halves, at) => {
    if (at > 0 && halves[0].parentNode !== rows[at - 1][0].parentNode && halves[0].localName === "tr")
      hanging = [];
    /** @type {Element[]} */
    const slots = [];
    hanging.forEach((above, column) => {
      if (above.rowsLeft-- > 0) slots[column] = above.cell;
    });
    let column = 0;
    for (const cell of cellsOf(halves).filter(isLaidOut)) {
      while (slots[column]) column++;
      column = (columnIndexOf(cell) ?? column + 1) - 1;
      for (const end = Math.min(column + spanOf(cell, "col"), MAX_COLUMNS); column < end; column++) {
        slots[column] = cell;
        hanging[column] = { cell, rowsLeft: spanOf(cell, "row") - 1 };
      }
    }
    return slots;
  });
}
