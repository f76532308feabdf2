// Repeated lists: like elements in a series, whatever their markup, and the columns that their parts make.
import { cellAround } from "../dom/tables.js";
import { childrenOf } from "../dom/tree.js";
import { isShown } from "../dom/visibility.js";

const AROUND_THE_CONTENT =
  "nav, aside, footer, body > header, [role=navigation], [role=menu], [role=tablist]";
/** On every page, and so never the list that is meant, unless it is the target. */
const MENUS = "nav, [role=navigation], [role=menubar], [role=tablist]";
const MAX_COLUMNS = 50;

/** @param {Element} element gives its tag and first class, which a state's class seldom comes before */
function kindOf(element) {
  return `${element.localName}.${element.classList[0]?.replace(/\d+|odd|even/g, "") ?? ""}`;
}

/** @param {Element} parent */
function elementsIn(parent) {
  return childrenOf(parent).filter((child) => child instanceof Element);
}

/**
 * The parts of an item that hold its words, each under a key that says where in the item it is.
 * @param {Element} element
 * @param {Map<string, Element>} parts
 */
export function partsOf(element, key = "", parts = new Map()) {
  const children = childrenOf(element);
  const hasWords = children.some((child) => child instanceof Text && /[\p{L}\p{N}]/u.test(child.data));
  const inner = children.filter((child) => child instanceof Element);
  if (hasWords || inner.length === 0 || element.matches("svg, button")) return parts.set(key, element);
  // A title is in the same column whether or not it is a link, and so is a first tag whether or not others follow.
  if (inner.every((child) => child.matches("a, b, strong, em")))
    for (const first of inner.splice(0, 1)) partsOf(first, key, parts);
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const child of inner) {
    const kind = kindOf(child);
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
    if (parts.size < MAX_COLUMNS) partsOf(child, `${key}/${kind}${counts.get(kind)}`, parts);
  }
  return parts;
}

/**
 * @param {Element} parent
 * @returns {Element[]} the longest series among its children
 */
export function seriesIn(parent) {
  const children = elementsIn(parent).filter(
    (child) => !child.matches("td, th, tr, tbody, script, option, br"),
  );
  const isList =
    children.length > 0 &&
    children.every((child) => child.matches("li, [role=listitem], [role=option], [role=treeitem]"));
  if (children.length < (isList ? 2 : 3)) return [];
  const [longest] = isList
    ? [children]
    : [...Map.groupBy(children, kindOf).values()].sort((one, other) => other.length - one.length);
  const items = longest.filter((item) => item.textContent?.trim() && isShown(item));
  const isToolbar = items.every((item) => item.matches("[role=combobox], [aria-haspopup]"));
  if (items.length < (isList ? 2 : 3) || isToolbar) return [];
  // The cells of one row lie side by side, as do the cards of a short list, but those have parts of their own.
  const [first, last] = [items[0], items[items.length - 1]].map((item) => item.getBoundingClientRect().top);
  return isList || first !== last || items.every((item) => item.childElementCount > 1) ? items : [];
}

/** @param {Element[]} items */
function weightOf(items) {
  const sizes = items.slice(0, 5).map((item) => partsOf(item).size);
  // The sections of a page are siblings too, but are not alike inside.
  const likeness = Math.min(...sizes) / Math.max(...sizes);
  return (
    items.length *
    Math.min(Math.min(...sizes), 5) *
    likeness *
    (items[0].closest(AROUND_THE_CONTENT) ? 0.05 : 1)
  );
}

/**
 * The element under the root whose children say most as a series.
 * @param {Element} root
 */
export function largestListIn(root) {
  /** @type {Element | undefined} */
  let best;
  let most = 0;
  const parents = [root];
  for (const parent of parents) {
    const items = seriesIn(parent);
    const weight = items.length > 0 ? weightOf(items) : 0;
    if (weight > most) [best, most] = [parent, weight];
    // No list inside one item outweighs a long list of them.
    if (items.length < 50 && parent.localName !== "svg")
      for (const child of elementsIn(parent)) if (!child.matches(MENUS)) parents.push(child);
  }
  return best;
}

/**
 * The line above a list whose parts stand over those of its items.
 * @param {Element} item the first
 */
export function headingOver(item) {
  const lefts = (/** @type {Element} */ row) =>
    elementsIn(row).map((part) => part.getBoundingClientRect().left);
  const columns = lefts(item);
  if (columns.length < 2 || new Set(columns).size < columns.length || cellAround(item)) return undefined;
  const isOver = (/** @type {Element} */ row) => {
    const own = lefts(row);
    return own.length === columns.length && own.every((left, at) => Math.abs(left - columns[at]) < 24);
  };
  if (item.matches("[class*=head i]")) return item;
  const holder = item.parentElement;
  return (
    [item, holder, holder?.parentElement]
      .map((one) => one?.previousElementSibling)
      .find((row) => row && isOver(row)) ?? undefined
  );
}

/**
 * Puts the keys of all items in one order, so that an item which lacks a part has an empty cell there.
 * @param {string[][]} keysByItem
 * @returns {string[] | undefined} nothing if the items are too unlike
 */
export function columnsOf(keysByItem) {
  /** @type {string[]} */
  const columns = [];
  for (const keys of keysByItem) {
    let at = -1;
    for (const key of keys) {
      if (!columns.includes(key)) columns.splice(at + 1, 0, key);
      at = columns.indexOf(key);
    }
    if (columns.length > MAX_COLUMNS) return undefined;
  }
  // Parts that differ only in a class, such as a status's, would each take a column.
  const isRegular = keysByItem.every((keys) => keys.length === keysByItem[0].length);
  return isRegular || columns.length > 2 * Math.max(...keysByItem.map((keys) => keys.length))
    ? undefined
    : columns;
}
