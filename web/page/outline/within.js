// `within`: from a ref or some words to the controls in that row, card, section or dialog, and in no other.
import { Refusal } from "../base/calls.js";
import { escapedForPattern } from "../base/secrets.js";
import { fold, quote } from "../base/text.js";
import { floats } from "../dom/layers.js";
import { isPassword } from "../dom/passwords.js";
import { CONTROL_ROLES, DIALOGS, HEADINGS, roleOf } from "../dom/roles.js";
import { cellAround } from "../dom/tables.js";
import { childrenOf, holds, lineage, pageRoot, parentOf, referencedBy } from "../dom/tree.js";
import { readableValue } from "../dom/values.js";
import { isVisible, scopeOf, textBox, visibleText } from "../dom/visibility.js";
import { placeOf, ROWS, wordsBeside } from "./places.js";
import { wordsOf } from "./sieve.js";

/**
 * @typedef {object} Anchors What shows the words, or what the ref stands for.
 * @property {Element[]} elements
 * @property {boolean} [isRef]
 * @property {string[]} [words] that the row must have, if no one text has them all
 */

const MAX_ANCHORS = 100;
const PLAIN_TEXT = /^[ -~\n\t]*$/;
const PARTS = `${ROWS}, ${DIALOGS}, article, section, fieldset, form, details, nav, aside, main, [role=article], [role=region], [role=group], [role=form], [role=tabpanel]`;
const TITLES = `${HEADINGS}, summary`;
const MENUS = "nav, [role=navigation], [role=tablist]";
const PARTS_BY_ROLE = new Map([
  ["dialog", `${DIALOGS}, div.modal`],
  ["modal", `${DIALOGS}, div.modal`],
  ["main", "main, [role=main]"],
  ["navigation", "nav, [role=navigation]"],
  ["form", "form, [role=form]"],
]);
/** Characters. An element with more text is no card, so only its title can stand for it. */
const CARD_SIZE = 600;
/** These scripts put no spaces between words. */
const LETTER = String.raw`[[\p{L}\p{N}]--[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]]`;
/** A place in a text that is not inside a word. */
const WORD_EDGE = `(?:(?<!${LETTER})|(?!${LETTER}))`;
const NOT_MARKS = ":not(mark, b, strong, em, i, u, span)";

/** @param {Element} element gives what a person can read on it, apart from the texts in it */
function labelsOn(element) {
  const labels = ["aria-label", "alt"].map((name) => element.getAttribute(name) ?? "");
  const isField = /^(input|select|textarea)$/.test(element.localName);
  if (isField && !isPassword(element) && !element.matches("[type=checkbox], [type=radio]"))
    labels.push(readableValue(element));
  return labels;
}

/**
 * The elements that show the phrase, as their whole text and as a part of it.
 * @param {string} phrase folded
 * @param {{isCut?: boolean, joinsMarks?: boolean}} [how] it may end inside a word, or run through highlights or a title's parts
 */
function elementsShowing(phrase, { isCut = false, joinsMarks = false } = {}) {
  const pattern = new RegExp(WORD_EDGE + escapedForPattern(phrase) + (isCut ? "" : WORD_EDGE), "v");
  // Folding is slow, and changes nothing in plain text but its case, unless that holds a secret.
  const clues = phrase.includes("{{") ? [] : wordsOf(phrase);
  /** @type {Record<"whole" | "part", Set<Element>>} */
  const found = { whole: new Set(), part: new Set() };
  /** @type {(raw: string, element: Element, isShown: () => unknown) => void} */
  const consider = (raw, element, isShown) => {
    if (PLAIN_TEXT.test(raw) && !clues.every((clue) => raw.toLowerCase().includes(clue))) return;
    const text = fold(raw);
    const kind = text === phrase ? found.whole : pattern.test(text) ? found.part : undefined;
    if (kind && kind.size <= MAX_ANCHORS && isShown()) kind.add(element);
  };
  const open = [pageRoot()];
  for (let next = open.pop(); next; next = open.pop()) {
    const element = next;
    if (element.hasAttributes() || !element.firstChild || element.localName === "select")
      for (const label of labelsOn(element)) consider(label, element, () => isVisible(element));
    const joins = joinsMarks && element.firstElementChild;
    const isMarked =
      joins && !element.querySelector(NOT_MARKS) && fold(element.textContent ?? "").includes(phrase);
    if (isMarked || (joins && element.matches(TITLES)))
      consider(visibleText(scopeOf(element), CARD_SIZE), element, () => true);
    for (const child of childrenOf(element).reverse()) {
      if (child instanceof Element) open.push(child);
      if (!(child instanceof Text)) continue;
      consider(child.data, element, (scope = scopeOf(element)) => scope && textBox(child, scope));
    }
  }
  return { whole: [...found.whole], part: [...found.part] };
}

/** @param {Element} element whether it is a field above the rows, which may only filter them by its text */
function mayBeFilter(element) {
  return element.localName === "input" && (!cellAround(element) || element.closest("thead") !== null);
}

/**
 * "Ann" is the row that says just that, if there is one, before the row of "Ann Lee".
 * @param {string} typed
 * @returns {Anchors}
 */
export function anchorsOf(typed) {
  const text = /^(?:[a-z]+ )?["“](.+)["”]$/.exec(typed.trim())?.[1] ?? typed.trim();
  const [phrase, isCut] = [fold(text), text.endsWith("…")];
  let { whole, part } = elementsShowing(phrase, { isCut });
  if (whole.every(mayBeFilter) && part.length === 0)
    ({ whole, part } = elementsShowing(phrase, { isCut, joinsMarks: true }));
  const role = whole.length === 0 && PARTS_BY_ROLE.get(phrase.replace(/^the /, ""));
  const named = role ? [...document.querySelectorAll(role)] : [];
  if (named.some(isVisible)) return { elements: named.filter(isVisible) };
  const rivals = whole.filter((element) => !element.closest(MENUS));
  if (rivals.length > 0)
    part = rivals.every(mayBeFilter)
      ? part.filter((one) => cellAround(one) && one.localName !== "input")
      : [];
  const elements = [...whole, ...part];
  if (elements.length > MAX_ANCHORS)
    throw new Refusal(
      `${quote(typed)} is in too many places to tell one. Give "within" other words, or a ref.`,
    );
  // The button or tab that has opened a panel is its title, and so are the words that label it.
  const panels = elements.flatMap((element) => {
    const opener = element.closest("[aria-expanded=true], [role=tab][aria-selected=true]");
    const labelled = element.id
      ? document.querySelectorAll(`:is(${PARTS})[aria-labelledby~="${CSS.escape(element.id)}"]`)
      : [];
    // Where a page repeats an id, the label that counts may be a hidden copy.
    const around = lineage(element).filter((outer) =>
      referencedBy(outer, "aria-labelledby").some((label) => fold(label.textContent ?? "") === phrase),
    );
    return [...(opener ? referencedBy(opener, "aria-controls") : []), ...labelled, ...around].filter(
      isVisible,
    );
  });
  if (elements.length > 0) return { elements: [...elements, ...panels] };
  // The words may come from several cells. The rarest leads to the rows that could have them all.
  const words = wordsOf(phrase);
  const showings = words.length > 1 ? words.slice(0, 6).map((word) => elementsShowing(word)) : [];
  const [rarest = []] = showings
    .map((one) => [...one.whole, ...one.part])
    .filter((all) => all.length > 0 && all.length <= MAX_ANCHORS)
    .sort((one, other) => one.length - other.length);
  return { elements: rarest, words };
}

/**
 * Whether `other` is built like `branch`, with a text of its own where that has the anchor.
 * @param {Element} other
 * @param {Element[]} path from the branch down to the anchor
 */
function isPeer(other, [branch, ...path]) {
  if (other.localName !== branch.localName || other.classList[0] !== branch.classList[0]) return false;
  if (path.length === 0) return branch.matches(TITLES) || wordsBeside(other).length > 0;
  const twins = other.querySelectorAll(
    `:scope > ${path.map(({ localName }) => CSS.escape(localName)).join(" > ")}`,
  );
  return [...twins].some((twin) => twin.textContent?.trim() || !path.at(-1)?.textContent?.trim());
}

/**
 * Whether a control that shares `outer` with the anchor belongs to it, and not to a row or section beside it.
 * @param {Element} control
 * @param {Element} anchor
 * @param {Element} outer
 */
function belongsTo(control, anchor, outer) {
  if (holds(anchor, control)) return true;
  const { holder, isRow } = placeOf(control);
  // An open menu's items belong where the menu hangs.
  const menu = control.closest("[role=menu], .menu");
  if (
    menu?.parentElement &&
    floats(menu) &&
    !holds(menu, anchor) &&
    menu.parentElement !== outer &&
    belongsTo(menu.parentElement, anchor, outer)
  )
    return true;
  if (isRow && holds(holder, anchor) && !holder.matches(DIALOGS)) return true;
  const [path, [side]] = [anchor, control].map((inner) => {
    const line = lineage(inner);
    return line.slice(0, line.indexOf(outer)).reverse();
  });
  const isTitle = path.some((inner) => inner.matches(TITLES));
  const opens = outer !== document.body && holds(anchor, wordsBeside(outer)[0]?.parent ?? null);
  const isCard = outer.matches(DIALOGS) || (!isRow && (outer.textContent?.length ?? 0) < CARD_SIZE);
  if (!isTitle && !opens && !isCard) return false;
  const siblings = childrenOf(outer).filter((child) => child instanceof Element);
  const [from, to] = [path[0], side].map((branch) => siblings.indexOf(branch));
  // What follows the next title of the same kind is that one's, and what comes before the anchor an earlier one's.
  const others = to > from ? siblings.slice(from + 1, to + 1) : siblings.slice(0, to + 1);
  const isPlainCell = path.length === 1 && !isTitle && !isRow;
  return isPlainCell || !others.some((other) => isPeer(other, path) || outranks(other, path[0]));
}

/**
 * @param {Element} one
 * @param {Element} other
 */
function outranks(one, other) {
  return [one, other].every(({ localName }) => /^h\d$/.test(localName)) && one.localName <= other.localName;
}

/**
 * Goes outward from each anchor until it meets what is wanted, or the edge of the anchor's own part of the page.
 * @template {{element: Element, role: string}} T
 * @param {Anchors} anchors
 * @param {(items: T[]) => T[]} wantedAmong
 * @param {(root: Element) => T[] | Promise<T[]>} itemsOf at least those in `root`
 * @param {boolean} [wantsAll] of that part, and not only the nearest
 * @returns {Promise<{found: T[], frames: Element[]}>} `frames` are in that part too
 */
export async function itemsWithin({ elements, isRef, words }, wantedAmong, itemsOf, wantsAll = false) {
  /** @type {Map<Element, {wanted: T[], frames: T[]}>} */
  const contents = new Map();
  /** @type {Set<T>} */
  const found = new Set();
  /** @type {Set<Element>} */
  const frames = new Set();
  for (const anchor of elements) {
    // A ref to a container means that container.
    const isWhole = isRef && !CONTROL_ROLES.has(roleOf(anchor)) && anchor.matches(`${PARTS}, table`);
    for (let at = /** @type {Element | null} */ (anchor); at; at = parentOf(at)) {
      const outer = at;
      if (!contents.has(outer)) {
        const items = (await itemsOf(outer)).filter(({ element }) => holds(outer, element));
        contents.set(outer, {
          wanted: wantedAmong(items),
          frames: items.filter(({ role }) => role === "iframe"),
        });
      }
      const inside = contents.get(outer) ?? { wanted: [], frames: [] };
      const isNew = (/** @type {T} */ { element }) => commonAncestor(anchor, element) === outer;
      const belongs = (/** @type {T} */ item) =>
        isNew(item) &&
        belongsTo(item.element, anchor, outer) &&
        (!words || showsAll(outer, item.element, words));
      for (const frame of inside.frames.filter(belongs)) frames.add(frame.element);
      const here = inside.wanted.filter(belongs);
      for (const item of here) found.add(item);
      // A text of that name, such as a column's heading or a field's label, is not yet the control.
      const controls = here.filter(({ role }) => CONTROL_ROLES.has(role));
      const isInCell = wantsAll && (outer === anchor || outer.parentElement?.closest("tr, [role=row]"));
      if ((controls.length > 0 && !isInCell) || isWhole || outer === document.body) break;
      if (
        outer.matches(PARTS) &&
        (outer !== anchor || !CONTROL_ROLES.has(roleOf(anchor))) &&
        !isMenuItem(outer, anchor)
      )
        break;
    }
  }
  return { found: [...found], frames: [...frames] };
}

/**
 * Whether the part is only an item of a list of actions or facts, inside the anchor's row.
 * @param {Element} part
 * @param {Element} anchor
 */
function isMenuItem(part, anchor) {
  return part.matches("li, [role=group], form") && wordsBeside(part, anchor).length === 0;
}

/**
 * @param {Element} one
 * @param {Element} other
 */
function commonAncestor(one, other) {
  return lineage(one).find((outer) => holds(outer, other));
}

/**
 * @param {Element} outer
 * @param {Element} control
 * @param {string[]} words
 */
function showsAll(outer, control, words) {
  const { holder, isRow } = placeOf(control);
  const part = isRow ? holder : outer;
  if (part.matches("body, :has(main, [role=main])")) return false;
  const shown = visibleText(scopeOf(part), CARD_SIZE);
  // Cells that are drawn side by side may have no space between them.
  const known = new Set(
    [shown, ...wordsBeside(part).map(({ text }) => (shown.includes(text) ? text : ""))].flatMap(wordsOf),
  );
  return words.every((word) => known.has(word));
}
