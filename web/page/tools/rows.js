// browser_read with the format "rows": finds the table, grid or repeated list that is meant, and gives its rows.
import { quote } from "../base/text.js";
import { withFadingSections } from "../dom/fading.js";
import { behindTest } from "../dom/layers.js";
import { nameOf } from "../dom/names.js";
import { takeGoneNotices } from "../dom/notices.js";
import { frameIdOf, reveal } from "../dom/revealed.js";
import { isDisabled, roleOf } from "../dom/roles.js";
import { pageScroller, scrollerAround } from "../dom/scrollers.js";
import {
  fallbackTableOf,
  headerTableOf,
  outermostIn,
  TABLE_ROWS,
  TABLES,
  tableAround,
} from "../dom/tables.js";
import { holds, lineage, pageRoot } from "../dom/tree.js";
import { statedSizeOf, virtualRowsIn } from "../dom/virtual.js";
import { isVisible } from "../dom/visibility.js";
import { countedHeaderRows, describePart, drawingsUnder } from "../outline/omissions.js";
import { resolveTarget } from "../outline/targets.js";
import { gatherByScrolling, gatherDrawn } from "../rows/gathering.js";
import { largestListIn, seriesIn } from "../rows/lists.js";
import { listSource, tableSource } from "../rows/sources.js";

const MAX_OTHERS_NAMED = 5;
const PAGERS = "a[href], button, [type=submit], [role=button]";
const PAGE_TURNS = {
  next: /^\W*(go to )?next( page)?\W*$|^[>›]$/i,
  prev: /^\W*(go to )?prev(ious)?( page)?\W*$|^[<‹]$/i,
};

/**
 * The tables with data under the root: largest first, and last those behind a dialog. One that only lays out
 * others does not count.
 * @param {Element} root
 * @returns {Element[]}
 */
function tablesIn(root) {
  const size = (/** @type {Element} */ table) =>
    Math.max(Number(table.getAttribute("aria-rowcount")), outermostIn(table, TABLE_ROWS).length);
  const tables = outermostIn(root, `${TABLES}, canvas`).flatMap((table) => {
    if (!isVisible(table)) return [];
    if (table.localName === "canvas") return fallbackTableOf(table) ?? [];
    const inner = !table.hasAttribute("role") && table.querySelector("table") ? tablesIn(table) : [];
    return inner.length > 0 && size(inner[0]) >= size(table) ? inner : table;
  });
  const headers = tables.map(headerTableOf);
  const isBehind = behindTest([]);
  const ranked = tables.flatMap((table) => {
    const rows = headers.includes(table) ? 0 : size(table);
    if (rows === 0) return [];
    const firstRows = outermostIn(table, TABLE_ROWS).slice(0, 3);
    const cells = rows * Math.max(1, ...firstRows.map((row) => row.childElementCount));
    return { table, cells, isCovered: tables.length > 1 && isBehind(table) };
  });
  return ranked
    .sort((one, other) => Number(one.isCovered) - Number(other.isCovered) || other.cells - one.cells)
    .map(({ table }) => table);
}

/**
 * The table or list that a target is, holds, lies in, or stands above as its heading.
 * @param {Element} target
 * @returns {Element | undefined}
 */
function rowsAt(target) {
  if (target.matches(TABLES)) return target;
  if (target.localName === "canvas") return fallbackTableOf(target);
  const found = tablesIn(target).at(0) ?? tableAround(target) ?? largestListIn(target);
  if (found) return found;
  for (const outer of lineage(target).slice(0, 6)) {
    const next = target.matches("h1, h2, h3, h4, h5, h6, [role=heading]") ? outer.nextElementSibling : null;
    const below = next && (next.matches(TABLES) ? next : (tablesIn(next).at(0) ?? largestListIn(next)));
    if (below) return below;
    const holder = outer.parentElement;
    if (!holder) break;
    if (seriesIn(holder).includes(outer)) return holder;
    // A card's title is often no heading.
    const [sole, another] = holder.matches("body, main, html") ? [] : tablesIn(holder);
    if (sole && !another) return sole;
  }
  return undefined;
}

/** @param {Element} element gives the scroller in which it draws only some rows */
function virtualScrollerOf(element) {
  const row = (element.matches(TABLES) ? outermostIn(element, TABLE_ROWS) : seriesIn(element)).findLast(
    (one, at, all) => at <= all.length / 2 + 1 && one.checkVisibility(),
  );
  const scroller = row && scrollerAround(row, true);
  const drawn = scroller && virtualRowsIn(scroller);
  if (drawn?.some((one) => holds(element, one))) return scroller;
  // A grid that is a little longer than its window has too little blank room to be known by it.
  return scroller !== pageScroller() && element.matches(TABLES) && statedSizeOf(element).rows
    ? scroller
    : undefined;
}

/**
 * @param {Element} element
 * @param {string} after
 * @param {number} limit
 */
async function rowsOf(element, after, limit) {
  const scroller = virtualScrollerOf(element);
  const source = element.matches(TABLES) ? tableSource(element) : listSource(element, scroller !== undefined);
  if (!scroller)
    await withFadingSections(() =>
      source
        .look()
        .body.slice(0, 300)
        .map(([row]) => isVisible(row)),
    );
  const { header, rows, next, isStuck } = await (scroller
    ? gatherByScrolling(source, scroller, after, limit)
    : gatherDrawn(source, after, limit));
  const filled = rows.filter(({ cells }) => cells.some(Boolean));
  // A spanning cell may add columns that hold nothing. That is known only of a table that was read whole.
  const widthOf = (/** @type {(string | undefined)[]} */ cells) =>
    header && !after && !next ? cells.findLastIndex(Boolean) + 1 : cells.length;
  const width = filled.reduce((most, { cells }) => Math.max(most, widthOf(cells)), widthOf(header ?? []));
  const padded = (/** @type {(string | undefined)[]} */ cells) =>
    Array.from({ length: width }, (_, at) => cells[at] ?? "");
  const stated = statedSizeOf(element);
  const remarks = [];
  if (isStuck) remarks.push("(the page has not drawn the rows after these yet)");
  const lastIndex = Number(rows.at(-1)?.cursor.split("-")[0]);
  if (!next && stated.rows && (!scroller || (lastIndex > 0 && lastIndex + 2 < stated.rows)))
    remarks.push(
      `(it says it has ${stated.rows < 0 ? "more" : stated.rows - countedHeaderRows(element)} rows: scroll it, or turn its pages, for the others)`,
    );
  const columnsRead = (header ?? filled[0]?.cells ?? []).filter((text) => text !== undefined).length;
  if (stated.columns && columnsRead < stated.columns)
    remarks.push(`(only ${columnsRead} of its ${stated.columns} columns could be read)`);
  return {
    header: header && padded(header),
    rows: filled.map(({ cells, cursor }) => ({ cells: padded(cells), cursor })),
    next,
    remarks,
  };
}

/**
 * The control near a table or list that turns its page, in words.
 * @param {Element} element
 * @param {keyof typeof PAGE_TURNS} way
 */
function pagerOf(element, way) {
  for (const outer of lineage(element).slice(0, 5)) {
    const siblings = [...(outer.parentElement?.children ?? [])];
    const at = siblings.indexOf(outer);
    const around = [...siblings.slice(at + 1, at + 5), ...siblings.slice(Math.max(0, at - 4), at)];
    const controls = around.flatMap((part) =>
      part.matches(PAGERS) ? part : [...part.querySelectorAll(PAGERS)].slice(0, 40),
    );
    for (const control of controls) {
      const [role, name] = [roleOf(control), nameOf(control, roleOf(control))];
      const turns = control.matches(`[rel=${way}]`) || PAGE_TURNS[way].test(name);
      if (turns && isVisible(control) && !isDisabled(control) && !control.closest(".disabled"))
        return `${role} ${quote(name, 40)}`;
    }
  }
  return undefined;
}

/** @param {{target?: string, within?: string, limit: number, after: string, orList: boolean}} request */
async function rows({ target, within, limit, after, orList }) {
  await reveal();
  const root = target ? (await resolveTarget(target, "any", { within })).element : pageRoot();
  const [largest, ...others] = target ? [rowsAt(root)] : await withFadingSections(() => tablesIn(root));
  const element = largest ?? (orList && !target ? largestListIn(root) : undefined);
  if (!element)
    return {
      frames: [root, ...outermostIn(root, "iframe, frame")]
        .filter(isVisible)
        .flatMap((owner) => frameIdOf(owner) ?? []),
    };
  const read = await rowsOf(element, after, limit);
  if (!largest && !after)
    read.remarks.push(
      "(there is no table, so these are the items of the longest list)",
      ...drawingsUnder(root),
    );
  const pager = read.next ? undefined : (pagerOf(element, "next") ?? pagerOf(element, "prev"));
  if (pager) read.remarks.push(`(these are the rows of one page. For more, click ${pager})`);
  const named = (after ? [] : others).slice(0, MAX_OTHERS_NAMED).flatMap((other) => {
    const table = other?.closest("canvas") ?? other;
    return table ? describePart(table, roleOf(table), nameOf(table, roleOf(table))) : [];
  });
  const rank = others.some((other) => other && behindTest([])(other)) ? "foremost" : "largest";
  if (named.length > 0)
    read.remarks.push(
      `(this is the ${rank} of ${others.length + 1} tables. Give a target for ${named.join(", ")})`,
    );
  return { ...read, remarks: [...read.remarks, ...takeGoneNotices(false)] };
}

/** @type {import("../tool.js").Tool} */
export const tool = {
  queries: {
    rows: { answer: rows, inUsersTab: true },
  },
};
