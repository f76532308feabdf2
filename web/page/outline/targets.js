// From a ref or a name to an element.
import { Refusal } from "../base/calls.js";
import { fold, quote } from "../base/text.js";
import { tryFadingSections } from "../dom/fading.js";
import { otherLabelInRow } from "../dom/labels.js";
import { labelUnlikeName, markupHint, nearbyLabel, phrase, placeholderOf, titleOf } from "../dom/names.js";
import { reveal, revealIfChanged } from "../dom/revealed.js";
import { CONTROL_ROLES, FIELD_ROLES, isFileInput, TEXT_ROLES } from "../dom/roles.js";
import { holds, pageRoot } from "../dom/tree.js";
import { visibleText } from "../dom/visibility.js";
import { mutationCount, until } from "../dom/waiting.js";
import { describeItem } from "./item_text.js";
import { flatten, outline } from "./outline.js";
import { contextOf, differenceFrom, hadTwin, isSameContext, sight, sightingOf } from "./refs.js";

/** @typedef {import("./outline.js").Item} Item */
/** @typedef {"click" | "fill" | "check" | "upload" | "any"} Use */
/**
 * @typedef {object} Target
 * @property {Element} element
 * @property {string} role
 * @property {string} description such as `button "Save"`
 * @property {() => string} difference how it has changed since it was seen, or ""
 * @property {Node} [text] the words to aim at, if it was found by them
 */

const NAME_WAIT_MS = 400;
/** @type {Record<string, RegExp | undefined>} words that say what a control is, not what it is called */
const KIND_WORDS = {
  button: /button|clickable/,
  link: /link/,
  tab: /tab/,
  option: /option|radio/,
  checkbox: /checkbox|switch/,
  radio: /radio/,
  field: /box|spinbutton|slider/,
  input: /box|spinbutton/,
  box: /box/,
  textbox: /box/,
  dropdown: /combobox|listbox|button/,
  menu: /./,
  icon: /./,
  slider: /slider/,
};

/**
 * The ways to read "the Save button", best first.
 * @param {string} typed
 * @returns {{name: string, kind?: RegExp}[]}
 */
function readingsOf(typed) {
  /** @param {string} text */
  const unquoted = (text) => fold(text.replace(/^["'“‘](.*)["'”’]$/, "$1"));
  const whole = fold(typed);
  const bare = whole.replace(/^the /, "");
  /** @type {{name: string, kind?: RegExp}[]} */
  const readings = [{ name: whole }, { name: unquoted(bare) }];
  const [, name, word] = /^(.+?) (?:text |input |radio )?(\S+)$/.exec(bare) ?? [];
  if (Object.hasOwn(KIND_WORDS, word))
    readings.push({ name: unquoted(name), kind: KIND_WORDS[word] }, { name: unquoted(name) });
  const [, role, quoted] = /^([a-z]+) "(.+)"$/.exec(bare) ?? [];
  if (role) readings.push({ name: fold(quoted), kind: new RegExp(`^${role}$`) });
  return readings;
}

/**
 * @param {Item} item
 * @param {Use} use
 * @returns {number} 4 for a control made for the use, 3 for another that will do, less for the rest
 */
function fitness({ role, element, children }, use) {
  const isControl = CONTROL_ROLES.has(role);
  if (use === "check") return /checkbox|radio|switch/.test(role) && isControl ? 4 : 0;
  if (use === "fill") {
    if (FIELD_ROLES.has(role)) return 4;
    const offersChoices =
      /group/.test(role) &&
      flatten(children).some((child) => /radio|checkbox|spinbutton|slider/.test(child.role));
    return offersChoices || (isControl && element.matches("[aria-haspopup], [aria-pressed]"))
      ? 3
      : isControl
        ? 2
        : 0;
  }
  if (!isControl) return role === "text" || role === "heading" ? 1 : 2;
  if (use === "upload") return isFileInput(element) ? 4 : 3;
  return use === "any" || !TEXT_ROLES.has(role) ? 4 : 3;
}

/** @param {Item} item */
function hintOf({ element, role, name }) {
  return !name && CONTROL_ROLES.has(role) ? markupHint(element) : "";
}

/** @param {Item} item */
function otherNamesOf({ element, role, scope, name }) {
  if (FIELD_ROLES.has(role))
    return [placeholderOf(element), titleOf(element)].includes(name)
      ? [nearbyLabel(element), placeholderOf(element)]
      : [placeholderOf(element), labelUnlikeName(element, name), otherLabelInRow(element, name)];
  return CONTROL_ROLES.has(role) && element.matches("[aria-label], [aria-labelledby], :has(*)")
    ? [visibleText(scope)]
    : [];
}

/**
 * @param {Item[]} items
 * @param {string} typed
 * @param {Use} use
 */
export function bestMatches(items, typed, use, controlsOnly = false) {
  const readings = readingsOf(typed);
  const modal = items.findLast(
    ({ element, role }) => role.endsWith("dialog") && element.matches('[aria-modal="true"]'),
  );
  /** @type {(item: Item, name: string) => number} */
  const closeness = (item, name) => {
    const folded = fold(name);
    const index = readings.findIndex(
      (reading) => reading.name === folded && (reading.kind?.test(item.role) ?? true),
    );
    return index < 0 || !folded ? 0 : 10 - index;
  };
  let score = 0;
  /** @type {Item[]} */
  let matches = [];
  for (const item of items) {
    const fit = item.role === "gap" ? 0 : fitness(item, use);
    if (fit < (controlsOnly ? 3 : 1)) continue;
    const byName = closeness(item, item.name);
    const close = byName
      ? byName + 10
      : Math.max(0, ...[...otherNamesOf(item), hintOf(item)].map((name) => closeness(item, name)));
    if (!close) continue;
    const inModal = modal && holds(modal.element, item.element) && fit >= 3;
    const sameCase = !controlsOnly && typed.includes(item.name);
    const own =
      (inModal ? 10_000 : 0) + (fit >= 3 ? 5000 : fit * 1000) + close * 20 + fit * 2 + Number(sameCase);
    if (own > score) [score, matches] = [own, []];
    if (own === score && !matches.some((other) => isSameThing(other, item))) matches.push(item);
    if (matches.length > 50) matches.length = 50;
  }
  return { score, matches };
}

/**
 * Two links to one page, or a control and one inside it, count as one match and not as an ambiguity.
 * @param {Item} one
 * @param {Item} other
 */
function isSameThing({ element: one }, { element: other }) {
  if (holds(one, other)) return true;
  if (!(one instanceof HTMLAnchorElement && other instanceof HTMLAnchorElement)) return false;
  return (
    one.href === other.href &&
    /^http[^#]*$/.test(one.href) &&
    one.href !== location.href &&
    one.target === other.target
  );
}

/** @param {Item} item */
export function describeCandidate(item) {
  const context = contextOf(item.element).filter((text) => text !== item.name);
  const row = context.length > 0 && item.scope.outer ? rowText(item) : "";
  return describeItem(item) + (row ? ` in ${quote(row, 80)}` : "");
}

/** @param {Item} item */
function rowText({ scope, name }) {
  for (let outer = scope.outer, level = 0; outer && level < 5; outer = outer.outer, level++) {
    const text = outer.element.matches("td, [role=gridcell]") ? "" : visibleText(outer, 80);
    if (text && text !== name) return text;
  }
  return "";
}

/**
 * @param {{element: Element, role: string, name: string, node?: Node}} item
 * @param {import("./refs.js").Sighting} [sighting]
 * @returns {Target}
 */
export function asTarget({ element, role, name, node }, sighting = sight(element, role, name)) {
  const text = node instanceof Text ? node : undefined;
  return {
    element,
    role,
    description: phrase(role, name),
    difference: () => differenceFrom(sighting, element),
    text,
  };
}

/**
 * @param {Item[]} items
 * @param {string} typed
 * @param {Use} use
 */
function noMatch(items, typed, use) {
  const words = fold(typed)
    .split(" ")
    .filter((word) => word !== "the");
  const likeness = (/** @type {Item} */ item) =>
    words.filter((word) => fold(item.name).includes(word.slice(0, 4))).length;
  const controls = items
    .filter((item) => fitness(item, use) >= 3)
    .map((item) => ({ item, like: likeness(item) * 2 + Number(item.onScreen) }));
  const nearest = controls.sort((one, other) => other.like - one.like).slice(0, 8);
  const what = use === "fill" ? "field" : "control";
  if (nearest.length === 0)
    return new Refusal(`No ${what} is named ${quote(typed)}. Take a snapshot to see what there is.`);
  return new Refusal(
    `No ${what} is named ${quote(typed)}. The nearest are:\n${nearest.map(({ item }) => describeItem(item)).join("\n")}`,
  );
}

/** @type {{batch?: string, at: number, items: Item[]}} the outline that one fill's fields share until the page changes */
let lastWalk = { at: -1, items: [] };

/**
 * @param {string} typed
 * @param {Use} use
 * @param {string} [batch]
 */
async function resolveName(typed, use, batch) {
  const match = () => {
    const found = bestMatches(lastWalk.items, typed, use).matches;
    return found.length > 0 ? found : undefined;
  };
  const look = () => {
    lastWalk = { batch, at: mutationCount, items: flatten(outline(pageRoot())) };
    return match();
  };
  await revealIfChanged();
  const known = batch && lastWalk.batch === batch && lastWalk.at === mutationCount ? match() : undefined;
  const isValid = known?.length === 1 && known[0].element.checkVisibility({ visibilityProperty: true });
  const matches =
    (isValid ? known : look()) ??
    (await until(NAME_WAIT_MS, () => reveal().then(tryFadingSections).then(look)));
  if (!matches) throw noMatch(lastWalk.items, typed, use);
  if (matches.length === 1) return asTarget(matches[0]);
  const candidates = matches.slice(0, 10).map(describeCandidate);
  if (matches.length > 10) candidates.push("(and more: use browser_snapshot with find)");
  throw new Refusal(`${quote(typed)} matches several things. Use the ref of one:\n${candidates.join("\n")}`);
}

/** @param {number} number */
async function resolveRef(number) {
  const sighting = sightingOf(number);
  if (!sighting)
    throw new Refusal(`There is no e${number} on this page: that ref is stale. Take a new snapshot.`);
  const { role, name, context } = sighting;
  const element = sighting.element.deref();
  // A hidden target is waited for, and checked when it shows.
  const isValid =
    element?.isConnected &&
    (!element.checkVisibility({ visibilityProperty: true }) || !differenceFrom(sighting, element));
  if (isValid) return asTarget({ element, role, name }, sighting);

  await reveal();
  const alike = flatten(outline(pageRoot())).filter((item) => item.role === role && item.name === name);
  const sameRow = alike.filter((item) => isSameContext(sighting, contextOf(item.element)));
  // The page drew its rows again, and this is the one control that took the old one's place in the same row.
  const [replacement] = sameRow;
  const inherits =
    context.length > 0 && sameRow.length === 1 && contextOf(replacement.element).length === context.length;
  if (inherits && !hadTwin(sighting)) return asTarget(replacement);
  const offers = (sameRow.length > 0 ? sameRow : alike).slice(0, 5).map(describeCandidate);
  const problem = element ? differenceFrom(sighting, element) : "is no longer on the page";
  const advice = offers.length > 0 ? `The page now has:\n${offers.join("\n")}` : "Take a new snapshot.";
  throw new Refusal(`The ref e${number} is stale: ${phrase(role, name)} ${problem}. ${advice}`);
}

/**
 * @param {string} typed
 * @param {Use} use
 * @param {{within?: string, batch?: string}} [options] `batch` is the same for the fields of one fill
 * @returns {Promise<Target>}
 */
export function resolveTarget(typed, use, { batch } = {}) {
  const ref = /^e(\d+)$|\[e(\d+)\]$/.exec(typed.trim());
  return ref ? resolveRef(Number(ref[1] ?? ref[2])) : resolveName(typed, use, batch);
}
