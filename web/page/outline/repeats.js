// Takes out of an outline what says again what another of its items says.

import { fold, tidy, tidyLines } from "../base/text.js";
import { CHECKED_ROLES, CONTROL_ROLES, FIELD_ROLES, isFileInput } from "../dom/roles.js";
import { TREE_ROWS } from "../dom/tables.js";
import { LONGEST_VALUE_SHOWN } from "../dom/values.js";
import { keepsLineBreaks } from "../dom/visibility.js";

/** @typedef {import("./outline.js").Item} Item */

/**
 * Whether an item is only what a control looks like: all that a button shows, or the tick drawn over a box.
 * @param {Item} item
 * @param {Item | undefined} previous
 * @param {Item | undefined} soleParent its parent, if that holds nothing else
 */
function isFaceOfControl({ role, name, children, scope }, previous, soleParent) {
  if (role !== "clickable" || name || children.length > 0) return false;
  if (soleParent?.role === "button") return !soleParent.element.textContent?.trim();
  if (!previous || !CHECKED_ROLES.has(previous.role)) return false;
  const [own, box] = [scope.rect, previous.scope.rect];
  const [x, y] = [(own.left + own.right) / 2, (own.top + own.bottom) / 2];
  return x > box.left && x < box.right && y > box.top && y < box.bottom;
}

/**
 * @param {Item} item
 * @param {Item} field before it
 */
function isPartOfLabel({ role, name, element }, field) {
  return (
    role === "text" &&
    element.closest("label")?.control === field.element &&
    element.closest("td, th") === field.element.closest("td, th") &&
    fold(field.name).includes(fold(name))
  );
}

/**
 * @param {Item[]} items
 * @param {Item} [parent]
 * @returns {Item[]}
 */
export function withoutFaces(items, parent) {
  for (const item of items) if (item.children.length > 0) item.children = withoutFaces(item.children, item);
  const soleParent = items.length === 1 ? parent : undefined;
  /** @type {Item | undefined} */
  let field;
  return items.filter((item, index) => {
    if (item.role !== "text") field = FIELD_ROLES.has(item.role) ? item : undefined;
    return !isFaceOfControl(item, items[index - 1], soleParent) && !(field && isPartOfLabel(item, field));
  });
}

/** @param {Item} text */
function tidyText(text) {
  const keepsLines = text.name.trim().includes("\n") && keepsLineBreaks(text.scope.style);
  if (keepsLines) text.lines = tidyLines(text.name);
  text.name = tidy(text.name);
}

/**
 * Tidies the texts, and drops those that only repeat the name of their parent or a neighbour.
 * @param {Item[]} items
 * @param {Item} [parent]
 * @returns {Item[]}
 */
export function withoutRepeats(items, parent) {
  /** @type {(item: Item | undefined, text: string) => boolean} */
  const isLabelOf = (item, text) =>
    item !== undefined &&
    (FIELD_ROLES.has(item.role) || isFileInput(item.element)) &&
    fold(item.name) === fold(text);
  return items.flatMap((item, index) => {
    if (item.role === "row" || item.role === "clickable") item.parts = item.children;
    item.children = withoutRepeats(item.children, item.role === "heading" || item.name ? item : undefined);
    // Its value says the same, unless that is cut.
    if (
      item.role === "textbox" &&
      item.children.length > 0 &&
      (item.element.textContent?.length ?? 0) <= LONGEST_VALUE_SHOWN
    )
      item.children = item.children.filter(({ role }) => role !== "text");
    if (item.role === "text") tidyText(item);
    if (item.role === "heading" && item.children.length === 1 && item.children[0].name === item.name) {
      item.name = "";
    }
    const isWrapper = /^(listitem|row)$/.test(item.role) && item.children.length === 1 && !item.scope.scrolls;
    if (isWrapper && CONTROL_ROLES.has(item.children[0].role) && !item.element.matches(TREE_ROWS))
      return Object.assign(item.children[0], { standsFor: item.element });
    if (!/^(text|img|heading)$/.test(item.role) || item.children.length > 0) return item;
    if (item.role === "img" && !item.name) return item;
    const repeats =
      parent !== undefined &&
      (item.role === "img"
        ? parent.name.toLowerCase().includes(item.name.toLowerCase())
        : parent.name.includes(item.name)) &&
      (CONTROL_ROLES.has(parent.role) ||
        parent.role === "heading" ||
        (parent.name === item.name && parent.role !== "main"));
    return !item.name ||
      repeats ||
      isLabelOf(items[index + 1], item.name) ||
      isLabelOf(items[index - 1], item.name)
      ? []
      : item;
  });
}
