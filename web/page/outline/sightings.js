// A control as the model saw it, and whether one that is there now is plainly the same.
import { nameOf } from "../dom/names.js";
import { isTextInput, roleOf } from "../dom/roles.js";
import { holds, lineage, referencedBy } from "../dom/tree.js";
import { scopeOf, visibleText } from "../dom/visibility.js";
import { allTextsIn, MAX_TEXTS, placeOf, sectionOf, wordsBeside } from "./places.js";

/**
 * @typedef {object} Reading The texts of an element at one moment.
 * @property {string[]} texts
 * @property {string[]} slots for each text, the tag and class of what holds it
 * @property {boolean} hovered
 */
/**
 * @typedef {object} Sighting
 * @property {number} number of its ref, or 0
 * @property {WeakRef<Element>} element
 * @property {string} role as it was listed
 * @property {string} ownRole
 * @property {string} name
 * @property {string} kind its role, name, section, tab panel and destination, which a successor must share
 * @property {Reading} around the texts of its row, or else those nearest to it
 * @property {string} signature the same texts as one
 * @property {Reading} [inside] its own texts, if it is a whole row
 * @property {{holder: WeakRef<Element>, own: WeakRef<Element>, key: string}} [row]
 * @property {WeakRef<Element>[]} homes the elements around it, if it is in no row
 * @property {string} page the address, if only that tells it from its like on another page of the application
 * @property {{url: string, title: string}} view if both change, a like row is one of another list
 * @property {boolean} hasTwin another was listed that nothing told from it
 */

const WHOLE_ROWS = /^(clickable|option|treeitem|link)$/;
const KEY_ATTRIBUTES = /^(data-(.+-)?(id|key)|row-id)$/;
const HOME_LEVELS = 7;
/** As in "Inbox (3)", "Total: 12" and "2 selected". "Order 17" is a name, and not a count. */
const COUNTS = /\(\d+\)|: ?\d[\d.,]*$|^\d+( (?=\p{Ll})|$)/gu;

/** @param {string} text */
function withoutCounts(text) {
  return text.replace(COUNTS, "").trim();
}

/**
 * A menu's item is the same whatever number its badge shows.
 * @param {Element} element
 * @param {string} name
 */
function withoutBadge(element, name) {
  const badge = / \d+$/.test(name) ? element.lastElementChild : null;
  const isCount =
    badge?.matches("[class*=count i], [class*=badge i]") && /^\d+$/.test(badge.textContent?.trim() ?? "");
  return isCount && element.closest("nav, aside, [role=navigation], [role=tablist]")
    ? name.replace(/ \d+$/, "")
    : name;
}

/**
 * @param {Element} holder
 * @param {import("./places.js").Words[]} words
 * @returns {Reading}
 */
function readingOf(holder, words) {
  return {
    texts: words.map(({ text }) => text),
    slots: words.map(({ parent }) => `${parent.localName}.${parent.classList[0] ?? ""}`),
    hovered: holder.matches(":hover"),
  };
}

/** @param {Element} row gives the id of the record that it shows, if the page wrote that down */
function keyOf(row) {
  const names = row.getAttributeNames().filter((name) => KEY_ATTRIBUTES.test(name));
  return names.map((name) => row.getAttribute(name)).join();
}

/** @param {Element} element */
function destinationOf(element) {
  const href = element.localName === "a" ? element.getAttribute("href") : null;
  return href && !/^(#?$|javascript:)/i.test(href) ? href : "";
}

/** @param {Element} element gives the name of its tab panel, less any count, as two panels may hold like forms */
function panelOf(element) {
  const panel = element.closest("[role=tabpanel]");
  const name = panel && (referencedBy(panel, "aria-labelledby")[0]?.textContent ?? panel.ariaLabel);
  return name?.replace(/[\d()\s]+$/, "") ?? "";
}

/**
 * A row that takes clicks has no name, and is known by its own words.
 * @param {Element} element
 * @param {string} role
 * @returns {import("./places.js").Place}
 */
function placeFor(element, role) {
  return role === "row"
    ? { holder: element, isRow: true, own: element, words: wordsBeside(element) }
    : placeOf(element);
}

/**
 * @param {Element} element
 * @param {string} role
 * @param {string} name
 * @returns {Sighting} with no number yet
 */
export function sight(element, role, name) {
  const place = placeFor(element, role);
  const { holder, isRow, own, words } = place;
  const destination = destinationOf(element);
  // A link that is in no row is known by where it leads.
  const standsAlone = destination !== "" && !isRow;
  const around = readingOf(holder, standsAlone ? [] : words);
  const isWholeRow = WHOLE_ROWS.test(role) && element.childElementCount > 0;
  const isOnEveryPage = isRow || standsAlone || element.closest("nav, aside, header, [role=tablist]");
  return {
    number: 0,
    element: new WeakRef(element),
    role,
    ownRole: roleOf(element),
    name,
    kind: [
      role,
      withoutBadge(element, name),
      destination,
      standsAlone ? "" : withoutCounts(sectionOf(place)),
      standsAlone ? "" : panelOf(element),
    ].join("\n"),
    around,
    signature: around.texts.join("\n"),
    inside: isWholeRow ? readingOf(element, wordsBeside(element)) : undefined,
    row: isRow ? { holder: new WeakRef(holder), own: new WeakRef(own), key: keyOf(holder) } : undefined,
    homes: (isRow || standsAlone ? [] : lineage(element).slice(1, HOME_LEVELS)).map(
      (outer) => new WeakRef(outer),
    ),
    page: isOnEveryPage ? "" : location.pathname + location.hash,
    view: { url: location.href, title: document.title },
    hasTwin: false,
  };
}

/**
 * Whether a row is as it was, but for what it has gained, what it hides for now, and what the mouse swaps in it.
 * Another text in the place of one that is gone makes it another row: that is how lists recycle their elements.
 * @param {Reading} then
 * @param {Reading} now
 * @param {Element} holder
 */
function readsTheSame(then, now, holder) {
  const lost = then.texts.filter((text) => !now.texts.includes(text));
  if (lost.length === 0) return true;
  if (lost.length === then.texts.length) return false;
  // An icon, such as a sorted column's arrow, may turn under the mouse.
  const mayTurn = (/** @type {string} */ slot) => then.hovered !== now.hovered && slot.startsWith("img.");
  const lostSlots = then.slots.filter((slot, index) => lost.includes(then.texts[index]) && !mayTurn(slot));
  if (now.texts.some((text, index) => !then.texts.includes(text) && lostSlots.includes(now.slots[index])))
    return false;
  const hidden = allTextsIn(holder);
  if (lost.every((text) => hidden.includes(text))) return true;
  const keptMost = now.hovered ? lost.length * 2 <= then.texts.length : true;
  return then.hovered !== now.hovered && keptMost && !lost.includes(then.texts[0]);
}

/**
 * @param {Sighting} sighting
 * @param {Element} element
 * @param {string} name its name now
 */
export function hasSameName({ name: was, inside }, element, name) {
  if (name === was || withoutBadge(element, name) === withoutBadge(element, was)) return true;
  // A tooltip may become its name as the mouse comes, and a heading then shows its link's sign.
  if (was && element.matches("[aria-label], :has([aria-label])") && visibleText(scopeOf(element)) === was)
    return true;
  if (was && name.replace(/\s*[¶§#🔗]$/u, "") === was) return true;
  if (!name || !inside?.texts.length || inside.hovered === element.matches(":hover")) return false;
  return readsTheSame(inside, readingOf(element, wordsBeside(element)), element);
}

/**
 * Whether it is now in a peer of the block that it was in, as a toolbar is that follows the active cell.
 * @param {Sighting} sighting
 * @param {Element} element
 */
function hasMovedHome({ homes }, element) {
  const left = homes
    .map((home) => home.deref())
    .findLast((home) => home?.isConnected && !holds(home, element));
  const peer = left && lineage(element).find((outer) => outer.parentElement === left.parentElement);
  return (
    peer !== undefined &&
    peer.localName === left?.localName &&
    peer.classList[0] === left.classList[0] &&
    left.checkVisibility() &&
    left.textContent?.trim() !== ""
  );
}

/**
 * @param {Sighting} sighting
 * @param {Element} element the one that was seen
 */
export function isInSameRow(sighting, element) {
  const { row, around } = sighting;
  if (!row) return !hasMovedHome(sighting, element);
  const [holder, own] = [row.holder.deref(), row.own.deref()];
  // The last row of a list is no longer one of a series, so the row that was found before is asked first.
  const known = holder && own && holds(holder, element) ? wordsBeside(holder, own) : [];
  const place = holder && known.length > 0 ? { holder, words: known } : placeFor(element, sighting.role);
  return (
    keyOf(place.holder) === row.key &&
    readsTheSame(around, readingOf(place.holder, place.words), place.holder)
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
  if (!hasSameName(sighting, element, name) || roleOf(element) !== sighting.ownRole)
    return "has become something else";
  return isInSameRow(sighting, element) ? "" : "is now in a row or dialog that says something else";
}

/**
 * Around a control that is in no row, texts may come or go and counts may change, but none may be replaced.
 * @param {string[]} before
 * @param {string[]} after
 */
function isSameSetting(before, after) {
  const [then, now] = [before, after].map((texts) => texts.map(withoutCounts));
  const kept = then.filter((text) => now.includes(text)).length;
  if (kept === then.length) return true;
  // Of a long list beside it only the first texts are known, and others move up as rows go.
  if (then.length >= MAX_TEXTS) return kept > (2 * then.length) / 3;
  return kept > 0 && now.every((text) => then.includes(text));
}

/**
 * Whether a control that the page has drawn since could take the place of one that was seen.
 * @param {Sighting} old
 * @param {Sighting} fresh
 */
export function couldSucceed(old, fresh) {
  if (old.kind !== fresh.kind) return false;
  const [was, now] = [old.element.deref(), fresh.element.deref()];
  // A field that is only put away, and holds other text, is another record's.
  if (was?.isConnected && now && isTextInput(was) && isTextInput(now) && was.value && was.value !== now.value)
    return false;
  if (!old.row && !fresh.row) {
    // An editor's block changes its name as it is filled, and the next empty one is another.
    const isStillThere = old.role === "textbox" && was !== now && was?.isConnected && was.checkVisibility();
    if (old.page !== fresh.page || isStillThere || (now && hasMovedHome(old, now))) return false;
    return old.signature === fresh.signature || isSameSetting(old.around.texts, fresh.around.texts);
  }
  if (old.view.url !== fresh.view.url && old.view.title !== fresh.view.title) return false;
  // An element that was given another record's key shows that record, however alike the two read.
  if (was === now && old.row?.key !== fresh.row?.key) return false;
  if (old.signature === fresh.signature) return true;
  const holder = old.row && fresh.row?.holder.deref();
  return old.around.hovered !== fresh.around.hovered && !!holder && isHoverVariant(old, fresh, holder);
}

/**
 * Two rows may differ only in that one has more text, so between elements a gain alone is not enough.
 * @param {Sighting} old
 * @param {Sighting} fresh
 * @param {Element} holder the fresh one's row
 */
function isHoverVariant({ around: then }, { around: now }, holder) {
  return then.texts.some((text) => !now.texts.includes(text))
    ? readsTheSame(then, now, holder) && allTextsIn(holder).includes(then.texts[0])
    : then.hovered && now.texts[0] === then.texts[0] && now.texts.length === then.texts.length + 1;
}
