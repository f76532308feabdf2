// Refs. One stands for a control as the model saw it: with that role and name, in that row. It passes to another
// element only if the page has drawn exactly one in the old one's place.
import { listensTo } from "../dom/revealed.js";
import { CONTROL_ROLES } from "../dom/roles.js";
import { placeOf } from "./places.js";
import { couldSucceed, differenceFrom, hasSameName, isInSameRow, sight } from "./sightings.js";

/** @typedef {import("./sightings.js").Sighting} Sighting */
/** @typedef {{element: Element, role: string, name: string}} Listed */

const MAX_REFS = 50_000;
/** Of the controls with one role and name, the latest that a redraw is compared with. */
const MAX_ALIKE = 600;
/** Of those, the latest that count for a control whose setting has changed. */
const MAX_ROWLESS = 20;

export let nextRef = 1;
let highestRef = 0;
/** @type {Map<number, Sighting>} */
const sightings = new Map();
/** @type {WeakMap<Element, Sighting>} */
const latestSightings = new WeakMap();
/** @type {Map<string, Sighting[]>} */
const sightingsByKind = new Map();

/**
 * @param {{next: number, unheard: number}} refs The agent numbers refs across all frames. Those from `unheard`
 * on never reached it, and are dropped.
 */
export function syncRefs({ next, unheard }) {
  for (; highestRef >= unheard && sightings.size > 0; highestRef--) forget(highestRef);
  nextRef = next;
}

/** @param {number} number */
function forget(number) {
  const sighting = sightings.get(number);
  if (!sighting) return;
  sightings.delete(number);
  const others = sightingsByKind.get(sighting.kind)?.filter((other) => other !== sighting) ?? [];
  if (others.length > 0) sightingsByKind.set(sighting.kind, others);
  else sightingsByKind.delete(sighting.kind);
}

/**
 * @param {Sighting} sighting
 * @param {Element} element
 */
function remember(sighting, element) {
  const alike = sightingsByKind.get(sighting.kind) ?? [];
  const twin = alike.findLast(
    (other) =>
      other.signature === sighting.signature && other.element.deref() !== element && isCurrent(other),
  );
  if (twin) twin.hasTwin = sighting.hasTwin = true;
  if (alike.push(sighting) > MAX_ALIKE) alike.shift();
  sightingsByKind.set(sighting.kind, alike);
  sightings.set(sighting.number, sighting);
  latestSightings.set(element, sighting);
  if (sightings.size > MAX_REFS) forget(sightings.keys().next().value ?? 0);
}

/** @param {Sighting} sighting whether its element is still on show, as it was */
function isCurrent(sighting) {
  const element = sighting.element.deref();
  return element?.isConnected === true && element.checkVisibility() && !differenceFrom(sighting, element);
}

/** @param {Listed} item gives the sighting that still holds for it */
function validSighting({ element, role, name }) {
  const known = latestSightings.get(element);
  if (!known || sightings.get(known.number) !== known || known.role !== role) return undefined;
  return hasSameName(known, element, name) && isInSameRow(known, element) ? known : undefined;
}

/**
 * Gives each control that the page has drawn again the ref of the one that it replaces.
 * @param {Listed[]} items all that are about to be listed, so that twins among them are seen
 */
export function handOverRefs(items) {
  if (sightings.size === 0) return;
  /** @type {Map<Sighting, Sighting[]>} */
  const claims = new Map();
  for (const item of items) {
    if (!hasIdentity(item) || validSighting(item)) continue;
    const fresh = sight(item.element, item.role, item.name);
    const alike = sightingsByKind.get(fresh.kind) ?? [];
    const exact = alike.filter((old) => old.signature === fresh.signature);
    const close =
      exact.length > 0 ? exact : alike.filter((old, at) => old.row || at >= alike.length - MAX_ROWLESS);
    const rivals = close.filter((old) => couldSucceed(old, fresh));
    // If it was drawn several times, the ref that the model saw last is the one to keep.
    const old = rivals.at(-1);
    if (!old || rivals.some((one) => one.hasTwin || isCurrent(one))) continue;
    claims.set(old, [...(claims.get(old) ?? []), fresh]);
  }
  for (const [old, [fresh, twin]] of claims) {
    const element = fresh.element.deref();
    if (twin || !element) continue;
    forget(old.number);
    remember({ ...fresh, number: old.number }, element);
  }
}

/** @param {Listed} item A container with no name, such as a form, is too like any other. */
function hasIdentity({ element, role, name }) {
  if (role === "row") return listensTo(element, "click", "dblclick");
  return CONTROL_ROLES.has(role) || (name !== "" && role !== "text" && role !== "heading");
}

/** @param {Listed} item */
export function refFor(item) {
  const known = validSighting(item);
  if (known) return `e${known.number}`;
  highestRef = nextRef++;
  remember({ ...sight(item.element, item.role, item.name), number: highestRef }, item.element);
  return `e${highestRef}`;
}

/** @param {number} number */
export function sightingOf(number) {
  return sightings.get(number);
}

/** @param {Element} element gives the texts of its row, card or dialog */
export function contextOf(element) {
  const { isRow, words } = placeOf(element);
  return isRow ? words.map(({ text }) => text) : [];
}
