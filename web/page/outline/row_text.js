// The texts that go on a row's own line. Its controls, and texts too long for that line, stay as lines under it.
import { quote, shorten } from "../base/text.js";
import { iconsHint, statesInMarkup } from "../dom/looks.js";
import { CONTROL_ROLES } from "../dom/roles.js";
import { cellsOf, generatedTextIn, TABLE_ROWS } from "../dom/tables.js";
import { holds } from "../dom/tree.js";
import { isInline, scopeOf, visibleText } from "../dom/visibility.js";
import { sortOrder } from "./item_text.js";
import { refFor } from "./refs.js";

/** @typedef {import("./outline.js").Item} Item */

const LINE_LIMIT = 600;
const CELL_LIMIT = 200;
/** Stands for a cell whose content has lines of its own, so that the cells after it stay in their columns. */
const LISTED_BELOW = "*";

/** @param {Item} control A link's name may be meant for screen readers, and would pass for the cell's text. */
function faceOf({ role, name, element, scope, children }) {
  const mayDiffer = role === "link" && (element.ariaLabel !== null || children.length > 0);
  return (mayDiffer && visibleText(scope, CELL_LIMIT)) || name;
}

/** @param {Item[]} parts of one cell. Gives the line of buttons and links under its words, as in "Reply | Edit" */
function actionBarAmong(parts) {
  let scope = parts.findLast(({ role }) => role === "button")?.scope.outer;
  while (scope && isInline(scope)) scope = scope.outer;
  const bar = scope?.element;
  const hasWords = parts.some(
    ({ role, name, node }) => role === "text" && name !== "|" && bar?.contains(node),
  );
  return bar && !hasWords && !bar.contains(parts[0].node) ? bar : undefined;
}

/**
 * @param {Item[]} parts of one cell
 * @returns {string} its texts and links, with a line break wherever one text follows another
 */
function wordsOf(parts) {
  const bar = actionBarAmong(parts);
  const worded = parts.filter(
    ({ role, name, node }) =>
      name &&
      /^(text|link|clickable|heading)$/.test(role) &&
      (name !== "|" || parts.length === 1) &&
      !bar?.contains(node),
  );
  const pieces = worded.map((part, at) => {
    const space = at === 0 ? "" : part.role === "text" && worded[at - 1].role === "text" ? "\n" : " ";
    return space + (part.role === "text" ? (part.lines ?? part.name) : shorten(faceOf(part), 60));
  });
  return pieces.join("");
}

/**
 * @param {Element} cell in which the walk met nothing
 * @param {boolean} isHalved the walk may have passed over one half of such a row
 */
function unlistedCell(cell, isHalved) {
  if (!cell.checkVisibility() && !cell.closest("canvas")) return undefined;
  const text =
    isHalved && cell.textContent?.trim() ? visibleText(scopeOf(cell), CELL_LIMIT) : generatedTextIn(cell);
  return text || !iconsHint(cell) ? quote(text) : `icon=${quote(iconsHint(cell))}`;
}

/**
 * A calendar's days and a header's titles are controls in their own right.
 * @param {Element} cell
 * @param {Item} item all that is in it
 */
function takesItsClicks(cell, { role, element, name, children }) {
  const isDay = /^\d\d?$/.test(name) && /^[\d\s]*$/.test(cell.parentElement?.textContent ?? "");
  const isTitle = cell.matches("th, [role=columnheader]");
  return (
    role === "clickable" &&
    element === cell &&
    children.length === 0 &&
    name.length <= 60 &&
    !isDay &&
    !isTitle
  );
}

/**
 * @param {Item} row
 * @param {Element[]} cells
 * @returns {{words: string[], taken: Item[]}}
 */
function tableCells(row, cells) {
  const byCell = Map.groupBy(
    row.parts ?? row.children,
    ({ node }) => cells.find((cell) => cell.contains(node)) ?? cells.find((cell) => holds(cell, node)),
  );
  const words = [];
  const taken = [];
  let room = LINE_LIMIT;
  for (const cell of cells) {
    const parts = byCell.get(cell) ?? [];
    if (parts.some(({ role }) => role === "gap")) break;
    const text = wordsOf(parts);
    const isPlain =
      text.length < Math.min(room, CELL_LIMIT) &&
      parts.every(({ role, children }) => children.length === 0 || CONTROL_ROLES.has(role));
    const word =
      parts.length === 0
        ? unlistedCell(cell, row.halves !== undefined)
        : isPlain && text
          ? quote(text)
          : LISTED_BELOW;
    if (!word) continue;
    if (isPlain) taken.push(...parts.filter(({ role }) => role === "text"));
    const states =
      word === LISTED_BELOW
        ? []
        : [...sortOrder(cell), ...(cell.ariaSelected === "true" ? ["selected"] : statesInMarkup(cell))];
    // Many grids listen on every cell. Such a cell gets its ref here, and no line of its own.
    const [only] = parts;
    const isOwnTarget =
      isPlain && text && parts.length === 1 && row.role === "row" && takesItsClicks(cell, only);
    if (isOwnTarget) taken.push(only);
    words.push([word, ...(isOwnTarget ? [`[${refFor(only)}]`] : []), ...states].join(" "));
    room -= word.length + 3;
  }
  while (words.at(-1) === LISTED_BELOW || words.at(-1) === '""') words.pop();
  return taken.length > 0 || row.children.length === 0 ? { words, taken } : { words: [], taken: [] };
}

/**
 * The texts of a row that is drawn with plain elements.
 * @param {Item} row
 * @returns {Item[]} none unless they lie side by side
 */
function columnTexts(row) {
  const parts = row.parts ?? row.children;
  const texts = parts.filter(({ role }) => role === "text");
  if (
    texts.length < (row.role === "row" ? 1 : parts.length > 2 ? 2 : 3) ||
    texts.some(({ name }) => name.length >= CELL_LIMIT)
  )
    return [];
  const boxes = texts.map(({ scope }) => scope.rect);
  const areBeside = boxes.every(
    (box, at) => at === 0 || box.left >= boxes[at - 1].right - 1 || box.right <= boxes[at - 1].left + 1,
  );
  return (areBeside || row.role === "row") &&
    texts.reduce((sum, { name }) => sum + name.length, 0) < LINE_LIMIT
    ? texts
    : [];
}

/**
 * Takes out of a row's children the texts that it gives.
 * @param {Item} item
 * @returns {string} such as `"Bolts" | "" | "310"`, or ""
 */
export function takeRowText(item) {
  const isRow = item.role === "row" || (item.role === "clickable" && item.element.matches(TABLE_ROWS));
  const cells = isRow ? cellsOf(item.halves ?? [item.element]) : [];
  /** @type {Item[]} */
  let taken = [];
  if (isRow ? cells.length === 0 : item.role === "clickable") taken = columnTexts(item);
  const [first] = item.children;
  if (
    /^(listitem|alert|status|tooltip)$/.test(item.role) &&
    first?.role === "text" &&
    first.name.length < CELL_LIMIT
  )
    taken = [first];
  let words = taken.map(({ name, lines }) => quote(lines ?? name));
  if (cells.length > 0) ({ words, taken } = tableCells(item, cells));
  if (taken.length > 0)
    item.children = item.children.filter(
      (child) => !taken.some(({ node, role }) => node === child.node && role === child.role),
    );
  return words.join(" | ");
}
