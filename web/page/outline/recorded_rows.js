// A control's row, as recordings store it. They are compared word for word, so these rules never change.
import { tidy } from "../base/text.js";
import { FIELD_ROLES, roleOf } from "../dom/roles.js";
import { childrenOf, lineage } from "../dom/tree.js";

const ROWS =
  "tr, li, article, dialog, [role=row], [role=listitem], [role=article], [role=dialog], [role=alertdialog]";
/** Clocks and ages, such as "5 min ago". They change by themselves, so they do not identify a row. */
export const VOLATILE_TEXT = /\b\d+ ?[a-z]+ ago\b|^just now$|^\d+:\d\d:\d\d$/i;

/** @param {Element} row */
export function textsIn(row) {
  /** @type {string[]} */
  const texts = [];
  /** @param {Element} element */
  const add = (element) => {
    for (const child of childrenOf(element)) {
      if (texts.length === 12) return;
      const text = child instanceof Text ? tidy(child.data).slice(0, 100) : "";
      if (text && !VOLATILE_TEXT.test(text)) texts.push(text);
      const changesByUse =
        "button, time, [contenteditable], [role=button], [role=combobox], [role=alert], [role=status]";
      if (child instanceof Element && !child.matches(changesByUse) && child.checkVisibility()) add(child);
    }
  };
  add(row);
  return texts;
}

/**
 * Whether a plain element is one of a series, each with a control like this one.
 * @param {Element} row
 * @param {Element} control
 */
function isRepeated(row, control) {
  return [row.previousElementSibling, row.nextElementSibling].some(
    (other) =>
      other?.localName === row.localName &&
      [...other.getElementsByTagName(control.localName)]
        .slice(0, 20)
        .some(
          (twin) =>
            twin.textContent === control.textContent &&
            twin.getAttribute("aria-label") === control.getAttribute("aria-label"),
        ),
  );
}

/**
 * The row, card or dialog whose texts tell this control from others like it.
 * @param {Element} element
 */
export function rowOf(element) {
  const around = lineage(element).slice(1);
  // A field with a label of its own is known by it, and the texts around it come and go as it is filled.
  const mayRepeat =
    !FIELD_ROLES.has(roleOf(element)) || element.matches("[type=checkbox]:not(label *, [id])");
  for (const [level, row] of around.entries()) {
    const isRow = row.matches(mayRepeat ? ROWS : "tr, li, [role=row], [role=listitem]");
    if (!isRow && !(mayRepeat && level < 4 && isRepeated(row, element))) continue;
    if (textsIn(row).length > 0) return row;
  }
  return undefined;
}

/** @param {Element} element */
export function contextOf(element) {
  const row = rowOf(element);
  const texts = row ? textsIn(row) : [];
  return row?.matches("dialog, [role$=dialog]") ? texts.slice(0, 2) : texts;
}
