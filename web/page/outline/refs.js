// Refs. One stands for an element as the model saw it: with that role and name, in that row.
import { tidy } from "../base/text.js";
import { nameOf } from "../dom/names.js";
import { FIELD_ROLES, roleOf } from "../dom/roles.js";
import { childrenOf, lineage } from "../dom/tree.js";

/**
 * @typedef {object} Sighting An element as it was when it got its ref, to tell later whether the ref is stale.
 * @property {number} number
 * @property {number} call in which it was made
 * @property {WeakRef<Element>} element
 * @property {string} role as it was listed
 * @property {string} ownRole
 * @property {string} name
 * @property {string[]} context
 */

const MAX_REFS = 50_000;
const ROWS =
  "tr, li, article, dialog, [role=row], [role=listitem], [role=article], [role=dialog], [role=alertdialog]";
/** Clocks and ages, such as "5 min ago". They change by themselves, so they do not identify a row. */
export const VOLATILE_TEXT = /\b\d+ ?[a-z]+ ago\b|^just now$|^\d+:\d\d:\d\d$/i;

export let nextRef = 1;
let highestRef = 0;
let callCount = 0;
/** @type {Map<number, Sighting>} */
const sightings = new Map();
/** @type {WeakMap<Element, Sighting>} */
const latestSightings = new WeakMap();
/** @type {Map<Element, string[]>} for the length of a call */
const rowTexts = new Map();

/**
 * @param {{next: number, unheard: number}} refs The agent numbers refs across all frames. Those from `unheard`
 * on never reached it, and are dropped.
 */
export function syncRefs({ next, unheard }) {
  for (; highestRef >= unheard && sightings.size > 0; highestRef--) sightings.delete(highestRef);
  nextRef = next;
  callCount++;
  rowTexts.clear();
}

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
export function rowOf(element, fresh = false) {
  const around = lineage(element).slice(1);
  // A field with a label of its own is known by it, and the texts around it come and go as it is filled.
  const mayRepeat =
    !FIELD_ROLES.has(roleOf(element)) || element.matches("[type=checkbox]:not(label *, [id])");
  for (const [level, row] of around.entries()) {
    const isRow = row.matches(mayRepeat ? ROWS : "tr, li, [role=row], [role=listitem]");
    if (!isRow && !(mayRepeat && level < 4 && isRepeated(row, element))) continue;
    const texts = (!fresh && rowTexts.get(row)) || textsIn(row);
    rowTexts.set(row, texts);
    if (texts.length > 0) return row;
  }
  return undefined;
}

/** @param {Element} element */
export function contextOf(element, fresh = false) {
  const row = rowOf(element, fresh);
  const texts = (row && rowTexts.get(row)) ?? [];
  return row?.matches("dialog, [role$=dialog]") ? texts.slice(0, 2) : texts;
}

/**
 * A row may gain text, such as a warning, and still be the same row.
 * @param {Sighting} sighting
 * @param {string[]} context
 */
export function isSameContext(sighting, context) {
  return sighting.context.every((text) => context.includes(text));
}

/**
 * @param {Element} element
 * @param {string} role
 * @param {string} name
 * @returns {Sighting} with no number yet
 */
export function sight(element, role, name) {
  return {
    number: 0,
    call: callCount,
    element: new WeakRef(element),
    role,
    ownRole: roleOf(element),
    name,
    context: contextOf(element),
  };
}

/** @param {{element: Element, role: string, name: string}} item */
export function refFor({ element, role, name }) {
  const known = latestSightings.get(element);
  const now = sight(element, role, name);
  const isValid =
    known && sightings.get(known.number) === known && known.role === role && known.name === name;
  if (isValid && isSameContext(known, now.context)) return `e${known.number}`;
  highestRef = nextRef++;
  now.number = highestRef;
  sightings.set(now.number, now);
  latestSightings.set(element, now);
  if (sightings.size > MAX_REFS) sightings.delete(sightings.keys().next().value ?? 0);
  return `e${now.number}`;
}

/** @param {number} number */
export function sightingOf(number) {
  return sightings.get(number);
}

/**
 * Whether the listing that made this ref had another just like it, so that its row does not identify it.
 * @param {Sighting} sighting
 */
export function hadTwin(sighting) {
  const { call, name, context } = sighting;
  return [...sightings.values()].some(
    (other) =>
      other !== sighting &&
      other.call === call &&
      other.name === name &&
      String(other.context) === String(context),
  );
}

/**
 * How the element now differs from what was seen, or "".
 * @param {Sighting} sighting
 * @param {Element} element
 */
export function differenceFrom(sighting, element) {
  if (!element.isConnected) return "is no longer on the page";
  const name = sighting.role === "text" ? sighting.name : nameOf(element, sighting.role);
  if (name !== sighting.name || roleOf(element) !== sighting.ownRole) return "has become something else";
  return isSameContext(sighting, contextOf(element, true))
    ? ""
    : "is now in a row or dialog that says something else";
}
