// Gathers the items among which a name is looked for.

import { fold } from "../base/text.js";
import { DIALOGS, isDisabled } from "../dom/roles.js";
import { allMatches, markupTestFor } from "./matching.js";
import { flatten } from "./outline.js";
import { appendPart, holdingAll, siftedOutline, wordsOf } from "./sieve.js";

/** @typedef {import("./outline.js").Item} Item */

/** With so many that have the very name, further rows could only add to a refusal. */
const AMBIGUOUS = 50;

/** @param {Element} row whether it could be, or hold, a layer above the page */
function mayBeRaised(row) {
  if (row.matches(DIALOGS) || row.querySelector(DIALOGS)) return true;
  return !row.matches("tr, li") && /fixed|absolute/.test(getComputedStyle(row).position);
}

/**
 * All items of a small page. Of a large one, those of the rows that may have the name, and all that is in no row.
 * @param {Element} root
 * @param {string} typed
 * @param {import("./matching.js").Use} use
 * @param {string} [rowText] words that the row must have too
 */
export async function itemsNamed(root, typed, use, rowText = "") {
  const [hasName, hasText] = [markupTestFor(typed), holdingAll(wordsOf(rowText), true)];
  /** @type {Item[]} */
  const whole = [];
  /** @type {Set<Element | string>} links to one page count as one */
  const named = new Set();
  const skipsRow = (/** @type {Element} */ row) => !rowText && named.size >= AMBIGUOUS && !mayBeRaised(row);
  for await (const { items, next } of siftedOutline(root, (text) => hasName(text) && hasText(text), {
    skipsRow,
  })) {
    for (const { name, element } of next ? allMatches(flatten(items), typed, use) : []) {
      if (fold(name) === fold(typed) && !isDisabled(element))
        named.add(element.getAttribute("href") ?? element);
    }
    appendPart(whole, items);
  }
  return flatten(whole);
}
