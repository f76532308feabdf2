// Gathers rows from a cursor on. Where the page draws only those in view, it scrolls through them and back.
import { Refusal } from "../base/calls.js";
import { reveal } from "../dom/revealed.js";
import { scrollerAround, scrollRange } from "../dom/scrollers.js";
import { rowIndexOf } from "../dom/tables.js";
import { holds } from "../dom/tree.js";
import { blankBelow, statedSizeOf, windowOf } from "../dom/virtual.js";
import { changeCount, nextFrame, settle, until } from "../dom/waiting.js";

/** @typedef {import("./sources.js").Source} Source */
/** @typedef {(string | undefined)[]} Texts */
/** @typedef {{header?: Texts, rows: {cells: Texts, cursor: string}[], next?: string, isStuck?: boolean}} Gathered */
/** @typedef {{index: number, top: number, bottom: number}} Place a row's number or 0, and where it is in the content */

const TIME_LIMIT_MS = 3000;
const DRAWING_MS = 1000;
const CELL_OVERHEAD = 3;
const SILENCE_MS = 2000;

let lastHeardAt = 0;

/** @param {Texts} cells */
function sizeOf(cells) {
  return cells.reduce((sum, text) => sum + (text?.length ?? 0) + CELL_OVERHEAD, CELL_OVERHEAD);
}

/**
 * @param {string} cursor
 * @param {RegExp} form
 */
function numbersIn(cursor, form) {
  if (!form.test(cursor))
    throw new Refusal('"cursor" is not one for these rows. Leave it out to start again.');
  return cursor.split("-").map(Number);
}

/**
 * @param {Element} scroller
 * @param {ScrollToOptions} position
 */
async function scrollTo(scroller, position) {
  const [top, left, before] = [scroller.scrollTop, scroller.scrollLeft, changeCount];
  scroller.scrollTo({ ...position, behavior: "instant" });
  if (scroller.scrollTop === top && scroller.scrollLeft === left) return;
  await nextFrame();
  await settle(before, true);
  // On a slow page the steps add up, and the adapter takes a long silence for a hang.
  if (performance.now() - lastHeardAt < SILENCE_MS) return;
  await reveal();
  lastHeardAt = performance.now();
}

/**
 * Calls `read` at each sideways position that it takes to draw every column once.
 * @param {Source} source
 * @param {() => void} read
 */
async function acrossColumns(source, read) {
  const halves = statedSizeOf(source.element).columns ? (source.look().body[0] ?? []) : [];
  const scroller = halves
    .map((half) => scrollerAround(half, false))
    .find((found) => found && holds(source.element, found));
  if (!scroller) return read();
  const start = scroller.scrollLeft;
  const sign = getComputedStyle(scroller).direction === "rtl" ? -1 : 1;
  const deadline = performance.now() + TIME_LIMIT_MS / 2;
  try {
    for (let left = 0; performance.now() < deadline; left += scroller.clientWidth) {
      await scrollTo(scroller, { left: sign * left });
      read();
      if (left >= scrollRange(scroller, false)) break;
    }
  } finally {
    scroller.scrollTo({ left: start, behavior: "instant" });
  }
}

/**
 * @param {Texts | undefined} known
 * @param {Texts} more
 */
function merged(known, more) {
  return Object.assign(known ?? [], more);
}

/**
 * @param {Source} source whose rows are all there
 * @param {string} after
 * @param {number} limit in characters
 * @returns {Promise<Gathered>}
 */
export async function gatherDrawn(source, after, limit) {
  const [from] = after ? numbersIn(after, /^\d+$/) : [0];
  /** @type {Gathered} */
  const gathered = { rows: [] };
  /** @type {Texts[]} */
  const rows = [];
  let end = Number.POSITIVE_INFINITY;
  await acrossColumns(source, () => {
    const { header, body, textsAt } = source.look();
    if (header) gathered.header = merged(gathered.header, header);
    let at = from;
    for (let room = limit; at < Math.min(body.length, end) && room > 0; at++) {
      rows[at - from] = merged(rows[at - from], textsAt(at));
      room -= sizeOf(rows[at - from]);
    }
    end = at;
    gathered.next = end < body.length ? String(end) : undefined;
  });
  gathered.rows = rows.slice(0, end - from).map((cells, at) => ({ cells, cursor: String(from + at + 1) }));
  return gathered;
}

/**
 * @param {Element} row
 * @param {Element} scroller
 * @returns {Place}
 */
function placeOf(row, scroller) {
  const { top, bottom } = row.getBoundingClientRect();
  const origin = windowOf(scroller).top - scroller.scrollTop;
  const index =
    rowIndexOf(row) ??
    (Number(row.getAttribute("aria-posinset")) && !row.hasAttribute("aria-level")
      ? Number(row.getAttribute("aria-posinset"))
      : 0);
  return { index, top: top - origin, bottom: bottom - origin };
}

/**
 * The rows that are drawn below the last one taken, as far as none is missing between them.
 * @param {Source} source
 * @param {Element} scroller
 * @param {Place | undefined} last
 * @param {Gathered} gathered gets the header
 */
async function rowsAfter(source, scroller, last, gathered) {
  /** @type {Map<number, Place & {cells: Texts}>} */
  const found = new Map();
  await acrossColumns(source, () => {
    const { header, body, textsAt } = source.look();
    if (header) gathered.header = merged(gathered.header, header);
    body.forEach((halves, at) => {
      const place = placeOf(halves[0], scroller);
      const isNew =
        !last || (place.index ? place.index > last.index : (place.top + place.bottom) / 2 > last.bottom);
      const key = place.index || Math.round(place.top);
      if (isNew && place.bottom - place.top > 1 && holds(scroller, halves[0]))
        found.set(key, { ...place, cells: merged(found.get(key)?.cells, textsAt(at)) });
    });
  });
  const rows = [...found.values()].sort((one, other) => one.top - other.top);
  // Rows with no words yet stand in for those that are on their way.
  const filled = rows.slice(0, rows.findLastIndex(({ cells }) => cells.some(Boolean)) + 1);
  const gap = filled.findIndex((row, at) => {
    const above = filled[at - 1] ?? last;
    return (
      above &&
      row.top - above.bottom > (row.bottom - row.top) * 0.9 &&
      !(row.index && row.index === above.index + 1)
    );
  });
  return { ready: gap < 0 ? filled : filled.slice(0, gap), areMore: rows.length > 0 };
}

/**
 * @param {Source} source
 * @param {Element} scroller which has blank room for the rows that are not drawn
 * @param {string} after
 * @param {number} limit in characters
 * @returns {Promise<Gathered>}
 */
export async function gatherByScrolling(source, scroller, after, limit) {
  const [index, bottom] = after ? numbersIn(after, /^\d+-\d+$/) : [];
  /** @type {Place | undefined} */
  let last = after ? { index, top: bottom - 20, bottom } : undefined;
  const cursorAt = (/** @type {Place} */ place) => `${place.index}-${Math.max(0, Math.round(place.bottom))}`;
  /** @type {Gathered} */
  const gathered = { rows: [] };
  const start = scroller.scrollTop;
  const deadline = performance.now() + TIME_LIMIT_MS;
  try {
    for (let room = limit; room > 0 && performance.now() < deadline; ) {
      await scrollTo(scroller, { top: last?.top ?? 0 });
      const from = last;
      const rows = await until(DRAWING_MS, async () => {
        const { ready, areMore } = await rowsAfter(source, scroller, from, gathered);
        const isAtEnd = from && !areMore && blankBelow(scroller, from.bottom) < from.bottom - from.top - 1;
        return ready.length > 0 || isAtEnd ? ready : undefined;
      });
      // Padding after the last row is blank too.
      const isPadding = !rows && from && scroller.scrollHeight - from.bottom < windowOf(scroller).height / 2;
      if (rows?.length === 0 || isPadding) return withRowsOutside(source, scroller, gathered);
      gathered.isStuck = !rows;
      if (!rows) break;
      for (const row of rows) {
        gathered.rows.push({ cells: row.cells, cursor: cursorAt(row) });
        room -= sizeOf(row.cells);
      }
      last = rows.at(-1);
    }
    return { ...gathered, next: last && cursorAt(last) };
  } finally {
    await scrollTo(scroller, { top: start });
  }
}

/**
 * Adds the rows that are pinned above or below those that scroll, such as a total.
 * @param {Source} source
 * @param {Element} scroller
 * @param {Gathered} gathered
 */
function withRowsOutside(source, scroller, gathered) {
  const { body, textsAt } = source.look();
  const cursor = gathered.rows.at(-1)?.cursor ?? "";
  body.forEach(([row], at) => {
    if (!holds(scroller, row)) gathered.rows.push({ cells: textsAt(at), cursor });
  });
  return gathered;
}
