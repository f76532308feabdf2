// Searches a large page quickly. Laying an element out as an item is slow and reading its markup is not, so the
// rows that cannot hold the words are passed over.
import { Refusal } from "../base/calls.js";
import { escapedForPattern } from "../base/secrets.js";
import { withoutUnseen } from "../base/text.js";
import { isPassword } from "../dom/passwords.js";
import { reveal, shadowOf } from "../dom/revealed.js";
import { childrenOf, labelsOf, referencedBy } from "../dom/tree.js";
import { readableValue } from "../dom/values.js";
import { outline } from "./outline.js";

/** @typedef {import("./outline.js").Item} Item */
/** @typedef {(text: string) => boolean} TextTest */

/** Elements. A page with fewer is walked whole, and so is any part of a page with fewer than `LARGE_PART`. */
const [LARGE_PAGE, LARGE_PART] = [3000, 300];
const [ROWS_A_ROUND, ROUND_MS] = [100, 700];
/** The adapter takes a call that is silent for long for a page that hangs. */
export const LONGEST_SILENCE_MS = 1000;
const BLOCKS = /^(tr|tbody|li|ul|ol|div|p|pre|article|section|table|form|fieldset|details|dd|dt|figure)$|-/;
const MAYBE_NAMED_BY_STYLE = "a, button, [role=button], [role=link]";

export function isLargePage() {
  return document.getElementsByTagName("*")[LARGE_PAGE] !== undefined;
}

/** @param {string} text */
export function wordsOf(text) {
  return plain(text).match(/[\p{L}\p{N}]+/gu) ?? [];
}

/** @param {string} text */
function plain(text) {
  return withoutUnseen(text).normalize("NFKC").toLowerCase();
}

/**
 * A test for markup that may show all the words. Tags may split a word, and they stand as spaces in the markup.
 * @param {string[]} words from `wordsOf`
 * @param {boolean} whole whether a number must stand alone, as in a name
 * @returns {TextTest}
 */
export function holdingAll(words, whole) {
  const patterns = words.slice(0, 12).map((word) => {
    const split = [...word].slice(0, 40).map(escapedForPattern).join(" *");
    return new RegExp(whole && /^\d{1,40}$/.test(word) ? `(?<!\\d)${split}(?!\\d)` : split, "u");
  });
  return (text) => patterns.every((pattern) => pattern.test(text));
}

/**
 * All that the names, texts and values in an element could be made of. Nothing if it has a frame.
 * @param {Element} start
 */
function markupOf(start) {
  let text = "";
  const open = [start];
  for (let element = open.pop(); element; element = open.pop()) {
    if (element instanceof HTMLIFrameElement) return undefined;
    if (element.hasAttributes()) text += textOfAttributes(element);
    if (/^(input|select|textarea|canvas)$/.test(element.localName)) {
      text += ` ${isPassword(element) ? "" : readableValue(element)} ${element.textContent} ${element.getAttribute("type") ?? ""}`;
      for (const label of labelsOf(element)) text += ` ${label.textContent}`;
    } else if (!element.firstElementChild && !shadowOf(element) && element.localName !== "slot") {
      text += ` ${element.textContent || textOfStyle(element)}`;
      continue;
    }
    // Backwards, as they are taken from the end: a word may run on from one element into the next.
    const children = childrenOf(element);
    for (const child of children) if (child instanceof Text) text += ` ${child.data}`;
    for (const child of children.reverse()) if (child instanceof Element) open.push(child);
    if (children.some((child) => child instanceof Text && child.data.trim()))
      text += ` ${element.textContent}`;
  }
  return plain(text);
}

/** @param {Element} element */
function textOfAttributes(element) {
  let text = "";
  for (const name of element.getAttributeNames()) {
    if (name === "aria-labelledby")
      for (const label of referencedBy(element, name)) text += ` ${label.textContent}`;
    else if (
      /^(aria-(label|valuetext|valuenow|placeholder)|title|alt|placeholder|value|name|id|class|src)$/.test(
        name,
      )
    )
      text += ` ${element.getAttribute(name)?.slice(0, 500)}`;
  }
  return text;
}

/** @param {Element} element */
function textOfStyle(element) {
  if (!element.matches(MAYBE_NAMED_BY_STYLE) || element.matches("[aria-label]")) return "";
  return getComputedStyle(element, "::before").content + getComputedStyle(element, "::after").content;
}

/** Chooses the elements to walk in one round. */
class Sieve {
  /** @param {(row: Element) => boolean} keeps */
  constructor(keeps) {
    this.keeps = keeps;
    this.rowsLeft = ROWS_A_ROUND;
    this.deadline = performance.now() + ROUND_MS;
    /** @type {Element | undefined} where the next round starts */
    this.stoppedAt = undefined;
    /** @type {Element | undefined} */
    this.lastKept = undefined;
    /** Each round gets past one row at least, and so the rounds end. */
    this.hasBegun = false;
    /** @type {Map<Element, boolean>} */
    this.longLists = new Map();
  }

  /** @param {Element} element */
  isInLongList({ parentElement: parent }) {
    if (!parent) return false;
    if (!this.longLists.has(parent))
      this.longLists.set(parent, !!parent.children[7] && !!parent.getElementsByTagName("*")[LARGE_PART]);
    return this.longLists.get(parent);
  }

  /** @param {Element} element */
  passes(element) {
    if (this.stoppedAt) return false;
    if (!this.isInLongList(element)) return true;
    if (this.rowsLeft <= 0 || (this.hasBegun && performance.now() > this.deadline)) {
      this.stoppedAt = element;
      return false;
    }
    const isRow = !element.getElementsByTagName("*")[LARGE_PART];
    this.hasBegun ||= isRow;
    if (!BLOCKS.test(element.localName)) return true;
    if (!isRow || this.keeps(element)) {
      this.lastKept = element;
      if (isRow) this.rowsLeft--;
      return true;
    }
    // A field or a button may be known by the text before it.
    return element.previousElementSibling === this.lastKept && !element.matches("tr, li");
  }
}

/**
 * The outline in parts, with a gap for the rows that cannot matter. A small page comes whole, as one part.
 * @param {Element} root
 * @param {TextTest} mayMatch
 * @param {{from?: Node, skipsRow?: (row: Element) => boolean}} [options]
 * @returns {AsyncGenerator<{items: Item[], next?: Element}>} `next` is where the part after it starts
 */
export async function* siftedOutline(root, mayMatch, { from, skipsRow } = {}) {
  if (!isLargePage()) return yield { items: outline(root, { from }) };
  let heard = performance.now();
  for (let start = from; ; ) {
    const sieve = new Sieve((row) => {
      if (skipsRow?.(row)) return false;
      const text = markupOf(row);
      return text === undefined || mayMatch(text);
    });
    const items = outline(root, { from: start, only: (element) => sieve.passes(element) });
    yield { items, next: sieve.stoppedAt };
    if (!sieve.stoppedAt) return;
    if (performance.now() - heard > LONGEST_SILENCE_MS) {
      await reveal();
      heard = performance.now();
    }
    start = sieve.stoppedAt;
    if (!start.isConnected)
      throw new Refusal("The page drew its rows again while they were searched. Try again.");
  }
}

/**
 * Adds a part of the outline to those before it. It starts inside the containers that the last one ended in.
 * @param {Item[]} whole
 * @param {Item[]} part
 */
export function appendPart(whole, part) {
  const at = whole.findLastIndex(({ node, role }) => node === part[0]?.node && role !== "gap");
  const goesOn = at >= 0;
  if (goesOn) {
    // What followed the list was left as a gap, or is walked again.
    whole.length = at + 1;
    appendPart(whole[at].children, part[0].children);
  }
  whole.push(...part.slice(Number(goesOn)));
}
