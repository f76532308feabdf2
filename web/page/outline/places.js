// Where a control is: the row, card or dialog whose texts tell it from others like it.
import { shorten, tidy } from "../base/text.js";
import { knownEditorFrames } from "../dom/editors.js";
import { CHECKED_ROLES, DIALOGS, FIELD_ROLES, HEADINGS, roleOf } from "../dom/roles.js";
import { childrenOf, holds, labelsOf, lineage, parentOf } from "../dom/tree.js";
import { isShown, scopeOf, visibleText } from "../dom/visibility.js";

/** @typedef {{text: string, parent: Element}} Words */
/**
 * @typedef {object} Place
 * @property {Element} holder the row, or with none, the nearest element around the control that has text
 * @property {boolean} isRow
 * @property {Element} own the control, or the list of controls that it is one of. Its texts are left out
 * @property {Words[]} words
 */

export const ROWS = "tr, li, [role=row], [role=listitem]";
export const MAX_TEXTS = 24;
const CARDS = `${ROWS}, ${DIALOGS}, article, [role=article]`;
const BUTTONS = "button, [role=button]";
const CHANGED_BY_USE = `${BUTTONS}, time, [contenteditable], [role=combobox], [role=alert], [role=status]`;
/** Clocks, ages and a list's totals, such as "5 min ago". They change by themselves, so they do not identify a row. */
const SELF_CHANGING =
  /^[\d,.]+ (items?|results?|entries|selected)$|\b\d+ ?[a-z]+ ago\b|\bjust now$|^\d+:\d\d:\d\d$/gi;
/** Beyond the first, a plain element is a row only if it has the class of its neighbour. */
const [NEAR_LEVELS, FAR_LEVELS] = [4, 9];

/** @type {WeakSet<Element>} */
const knownRows = new WeakSet();
/** @type {Map<Function, Map<Element, any>>} */
const remembered = new Map();

/**
 * Works a fact out once for each element, until the page's own scripts can next run.
 * @template T
 * @param {(element: Element) => T} work
 * @returns {(element: Element) => T}
 */
function cached(work) {
  return (element) => {
    if (remembered.size === 0) queueMicrotask(() => remembered.clear());
    const known = remembered.get(work) ?? new Map();
    remembered.set(work, known);
    if (!known.has(element)) known.set(element, work(element));
    return known.get(element);
  };
}

/**
 * @param {Element} start
 * @param {(element: Element) => boolean} enters
 */
function gatherWords(start, enters, limit = MAX_TEXTS) {
  /** @type {Words[]} */
  const words = [];
  /** @type {(raw: string, parent: Element) => void} */
  const take = (raw, parent) => {
    const text = raw.trim() && tidy(raw).replace(SELF_CHANGING, "").slice(0, 200).trim();
    // A star or an arrow shows a state.
    if (/[\p{L}\p{N}]/u.test(text)) words.push({ text, parent });
  };
  /** @param {Element} element */
  const add = (element) => {
    if (element instanceof HTMLImageElement) take(element.alt, element);
    for (const child of childrenOf(element)) {
      if (words.length >= limit) return;
      if (child instanceof Text) take(child.data, element);
      else if (child instanceof Element && enters(child)) add(child);
    }
  };
  add(start);
  return words;
}

const wordsIn = cached((holder) =>
  gatherWords(
    holder,
    (inner) => !inner.matches(CHANGED_BY_USE) && !knownEditorFrames.has(inner) && isShown(inner),
  ),
);

/** @param {Element} holder Those that are hidden for now too, as a row's date is under the mouse. */
export function allTextsIn(holder) {
  return gatherWords(holder, (inner) => !inner.matches(CHANGED_BY_USE), 10 * MAX_TEXTS).map(
    ({ text }) => text,
  );
}

/**
 * @param {Element} holder
 * @param {Element} [own] what to leave out
 */
export function wordsBeside(holder, own) {
  const words = wordsIn(holder).filter(({ parent }) => !own?.contains(parent));
  return holder.matches(DIALOGS) ? words.slice(0, 2) : words;
}

/** @param {Element} control what it has in common with its twins in other rows */
function likenessOf(control) {
  const isField = FIELD_ROLES.has(roleOf(control));
  const face = control.localName === "input" ? control.getAttribute("value") : control.textContent;
  const text = isField ? labelsOf(control)[0]?.firstChild?.textContent : face;
  return `${text?.trim() ?? ""}${control.getAttribute("aria-label") ?? ""}`;
}

/**
 * @param {Element} one
 * @param {Element} other
 */
function areBuiltAlike(one, other) {
  return /** @type {const} */ (["firstElementChild", "lastElementChild"]).some(
    (end) =>
      one[end]?.localName === other[end]?.localName && one[end]?.classList[0] === other[end]?.classList[0],
  );
}

/**
 * A neighbour of the element that has a control like this one, which makes the two part of a series.
 * @param {Element} row
 * @param {Element} control
 */
function neighbourLike(row, control, needsSameClass = false) {
  const [before, after] = [row.previousElementSibling, row.nextElementSibling];
  const likeness = cachedLikeness(control);
  // Rows differ in what they offer, so the next but one counts too.
  return [before, after, before?.previousElementSibling, after?.nextElementSibling].find((other) => {
    if (other?.localName !== row.localName) return false;
    const hasSameClass = other.classList[0] === row.classList[0];
    if (needsSameClass && !(row.classList[0] && hasSameClass)) return false;
    // The page's content is no row, though a header or a panel beside it has a control of the same name.
    if (!hasSameClass && !row.matches(ROWS) && !areBuiltAlike(row, other)) return false;
    const twins = other.getElementsByTagName(control.localName);
    for (let index = 0; index < 20 && twins[index]; index++)
      if (cachedLikeness(twins[index]) === likeness) return true;
    return false;
  });
}

const cachedLikeness = cached(likenessOf);

/**
 * The title of a row that is all buttons: the first that its neighbour lacks.
 * @param {Element} row
 * @param {Element} neighbour
 * @param {Element} control
 */
function titleButtonOf(row, neighbour, control) {
  const shared = allButtonWords(neighbour).map(({ text }) => text);
  return allButtonWords(row)
    .filter(({ text, parent }) => !control.contains(parent) && !shared.includes(text))
    .slice(0, 1);
}

const allButtonWords = cached((row) => gatherWords(row, isShown));

/**
 * @param {Element} control
 * @returns {Place | undefined}
 */
function rowAround(control) {
  const role = roleOf(control);
  const isField = FIELD_ROLES.has(role);
  // Text fields with no label of their own all look alike, and the texts around them change as they are filled.
  const mayRepeat = !isField || CHECKED_ROLES.has(role) || cachedLikeness(control) !== "";
  let own = control;
  /** @type {Place | undefined} */
  let menuItem;
  for (let holder = parentOf(control), level = 0; holder; holder = parentOf(holder), level++) {
    const isMarked = holder.matches(isField ? ROWS : CARDS);
    const neighbour =
      mayRepeat && level < FAR_LEVELS && neighbourLike(holder, control, !isMarked && level >= NEAR_LEVELS);
    if (!isMarked && !neighbour) continue;
    if (menuItem && holder.matches(DIALOGS)) break;
    let words = wordsBeside(holder, own);
    if (words.length === 0 && neighbour) words = titleButtonOf(holder, neighbour, control);
    const place = { holder, isRow: true, own, words };
    if (words.some(({ parent }) => neighbour || !parent.closest("a"))) return place;
    // An item that has only links is part of a menu, and the row may be further out.
    if (words.length > 0) menuItem ??= place;
    if (holder.matches(ROWS)) own = holder.parentElement ?? holder;
  }
  return menuItem;
}

export const placeOf = cached((control) => {
  const row = rowAround(control);
  if (row && !row.holder.matches(DIALOGS)) knownRows.add(row.holder);
  if (row) return row;
  let holder = parentOf(control) ?? control;
  while (holder.parentElement && wordsBeside(holder, control).length === 0) holder = holder.parentElement;
  return { holder, isRow: false, own: control, words: wordsBeside(holder, control) };
});

/** @param {Node} node gives the row that it is in, among those whose controls were listed */
export function listedRowOf(node) {
  for (let at = node instanceof Element ? node : parentOf(node); at; at = parentOf(at)) {
    // A dialog is no part of the row or panel in whose markup it lies.
    if (at.matches(DIALOGS)) break;
    if (knownRows.has(at) || at.matches("tr, [role=row]")) return at;
  }
  return undefined;
}

/** @type {(element: Element) => Element | undefined} The nearest heading above. Sibling sections' do not count. */
export const headingAbove = cached((element) => {
  let before = element.previousElementSibling;
  for (let steps = 0; before && steps < 40; before = before.previousElementSibling, steps++) {
    const heading = before.matches(HEADINGS)
      ? before
      : before.localName === "header"
        ? before.querySelector(HEADINGS)
        : null;
    if (heading?.checkVisibility()) return heading;
  }
  const parent = parentOf(element);
  return parent ? headingAbove(parent) : undefined;
});

/** @param {Place} place A row's own heading is among its words, so this is the one above its list. */
export function sectionOf({ holder, isRow, own }) {
  const heading = headingAbove(isRow ? holder : own) ?? (isRow ? firstRowsHeading(holder) : undefined);
  return (heading && wordsIn(heading)[0]?.text) ?? "";
}

/** @param {Element} row Far down a list, the heading that shares the rows' parent is out of reach. */
function firstRowsHeading(row) {
  const first = row.parentElement?.firstElementChild;
  return first?.matches(HEADINGS) ? first : undefined;
}

/**
 * @param {Element} control
 * @returns {Element} its row, or else the heading above it or what holds the texts beside it
 */
function landmarkOf(control) {
  const { holder, isRow, words } = placeOf(control);
  const heading = isRow || control.matches(HEADINGS) ? undefined : headingAbove(control);
  return heading && (words.length > 3 || holder === document.body) ? heading : holder;
}

/** @param {Element} control whether the words for its place are only those of its peers, as in a bar of tabs */
export function isPlacedByPeers(control) {
  const { holder, words } = placeOf(control);
  const peer = words[0] && lineage(words[0].parent).find((outer) => parentOf(outer) === parentOf(control));
  const isAlike = peer?.localName === control.localName && peer.role === control.role;
  return isAlike && roleOf(control) !== "" && landmarkOf(control) === holder;
}

/**
 * What a person reads in the control's row, or else above and beside it.
 * @param {Element} control
 */
export function placeInWords(control, limit = 80) {
  const { own, words } = placeOf(control);
  const skips = (/** @type {Element} */ inner) =>
    inner === own || (inner.matches(BUTTONS) && !words.some(({ parent }) => holds(inner, parent)));
  const source = landmarkOf(control);
  return shorten(source === document.body ? "" : visibleText(scopeOf(source), limit, skips), limit);
}
