// Tells a page that did something with a press from one that only drew the same again.
import { onChanges } from "../dom/waiting.js";

const MAX_RECORDS = 500;

/** @type {MutationRecord[] | undefined} since the press, while a click is under way */
let changes;

onChanges((records, isTicker) => {
  if (changes && changes.length < MAX_RECORDS)
    changes = changes.concat(records.filter(({ target }) => !isTicker(target)));
});

export function watchPress() {
  changes = [];
}

/** @param {Node[]} nodes */
function markupOf(nodes) {
  return nodes.map((node) => (node instanceof Element ? node.outerHTML : node.textContent)).join("");
}

/**
 * Ends the watch.
 * @returns {() => boolean} whether the page differs from what it was at the press
 */
export function endPress() {
  const records = changes ?? [];
  changes = undefined;
  return () =>
    markupOf(records.flatMap(({ addedNodes }) => [...addedNodes])) !==
      markupOf(records.flatMap(({ removedNodes }) => [...removedNodes])) ||
    records.some(
      ({ type, target, attributeName, oldValue }) =>
        type === "characterData" ||
        (attributeName && target instanceof Element && target.getAttribute(attributeName) !== oldValue),
    );
}
