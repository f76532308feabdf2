// Searches all the text of code editors, which an outline has only a part of.
import { quote, tidy } from "../base/text.js";
import { readEditors } from "../fields/editor_text.js";
import { flatten, outline } from "./outline.js";

/** @typedef {import("./outline.js").Item} Item */

const MAX_LINES = 10;
const LINE_LIMIT = 120;

/**
 * @param {string} text
 * @param {string} wanted in lower case
 * @returns {string[]} the lines that have it, each with its number
 */
function linesWith(text, wanted) {
  const found = text.split("\n").flatMap((line, index) => {
    const at = tidy(line).toLowerCase().indexOf(wanted);
    const shown = at > LINE_LIMIT / 2 ? `…${tidy(line).slice(at - LINE_LIMIT / 4)}` : line;
    return at < 0 ? [] : `line ${index + 1}: ${quote(shown, LINE_LIMIT)}`;
  });
  return found.length > MAX_LINES
    ? [...found.slice(0, MAX_LINES), `and ${found.length - MAX_LINES} more`]
    : found;
}

/**
 * @param {Element} root
 * @param {string} text
 * @returns {Promise<(found: Item[]) => Item[]>} adds what the editors have to what the outline's search found
 */
export async function searchEditors(root, text) {
  const texts = await readEditors(root);
  return (found) => {
    const listed = texts.size > 0 ? flatten(found) : [];
    /** @type {Item[]} */
    const added = [];
    for (const [editor, { text: held, isWhole }] of texts) {
      const lines = isWhole
        ? linesWith(held, tidy(text).toLowerCase())
        : ["only the lines on view were searched"];
      const known = listed.find(({ element }) => element === editor);
      const item = known ?? outline(editor)[0];
      if (!item || lines.length === 0) continue;
      item.found = lines.join(", ");
      if (!known) added.push(item);
    }
    return [...added, ...found];
  };
}
