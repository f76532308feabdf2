// From a ref or a name to an element.
import { Refusal } from "../base/calls.js";
import { fold, quote } from "../base/text.js";
import { tryFadingSections } from "../dom/fading.js";
import { behindTest } from "../dom/layers.js";
import { describeElement, nameOf, phrase } from "../dom/names.js";
import { reveal, revealIfChanged } from "../dom/revealed.js";
import { fallbackText, isKept } from "../dom/tables.js";
import { lineage, pageRoot } from "../dom/tree.js";
import { fieldValue, shownValue } from "../dom/values.js";
import { isVisible } from "../dom/visibility.js";
import { mutationCount, until } from "../dom/waiting.js";
import { describeItem } from "./item_text.js";
import { itemsNamed } from "./lookup.js";
import { allMatches, bestMatches, describeCandidate, fitness } from "./matching.js";
import { itemsNearScreen, outline } from "./outline.js";
import { placeInWords, ROWS } from "./places.js";
import { handOverRefs, sightingOf } from "./refs.js";
import { isLargePage, LONGEST_SILENCE_MS } from "./sieve.js";
import { couldSucceed, differenceFrom, sight } from "./sightings.js";
import { anchorsOf, itemsWithin } from "./within.js";

/** @typedef {import("./outline.js").Item} Item */
/** @typedef {import("./matching.js").Use} Use */
/**
 * @typedef {object} Target
 * @property {Element} element
 * @property {string} role
 * @property {string} description such as `button "Save"`
 * @property {() => string} difference how it has changed since it was seen, or ""
 * @property {import("./sightings.js").Sighting} [sighting]
 * @property {Node} [text] the words to aim at, if it was found by them
 * @property {string} [within] where the caller placed it, in words for an approval
 */

const NAME_WAIT_MS = 400;
const MAX_CANDIDATES = 10;
const ITEMS = `${ROWS}, [role=treeitem]`;

/** The row that was named has such a control, out of sight. */
export class HiddenInRow extends Refusal {
  /**
   * @param {string} message
   * @param {Element} anchor what shows the words for the row
   */
  constructor(message, anchor) {
    super(message);
    this.anchor = anchor;
  }
}

/** @param {string} typed gives the number in "e7" or a whole line of a snapshot */
export function refNumber(typed) {
  const ref = /^e(\d+)$|\[e(\d+)\]$/.exec(typed.trim());
  return ref ? Number(ref[1] ?? ref[2]) : undefined;
}

/**
 * @param {{element: Element, role: string, name: string, node?: Node}} item
 * @param {import("./sightings.js").Sighting} [sighting]
 * @returns {Target}
 */
export function asTarget({ element, role, name, node }, sighting = sight(element, role, name)) {
  const text = node instanceof Text ? node : undefined;
  const shown = !name && role === "combobox" && !element.matches("input, select") && fieldValue(element);
  const row =
    !name && role === "checkbox" && sighting.row ? ` in ${quote(placeInWords(element, 60), 61)}` : "";
  return {
    element,
    role,
    description: shown ? `the combobox that showed ${shownValue(element)}` : phrase(role, name) + row,
    difference: () => differenceFrom(sighting, element),
    sighting,
    text,
  };
}

/**
 * @param {Element} anchor
 * @param {string} typed
 */
function hidesControl(anchor, typed) {
  const row =
    anchor.closest(ITEMS) ??
    lineage(anchor)
      .slice(0, 4)
      .findLast((outer) => outer.childElementCount < 10);
  return [...(row?.querySelectorAll("a, button, [role=button], [title]") ?? [])]
    .slice(0, 50)
    .filter((control) =>
      [
        control.textContent ?? "",
        nameOf(control, "button"),
        control.querySelector("[aria-label]")?.ariaLabel ?? "",
      ].some((name) => fold(name) === fold(typed)),
    )
    .some((control) => !isVisible(control));
}

/**
 * @param {Item[]} items
 * @param {string} typed
 * @param {Use} use
 * @param {string} [within]
 */
async function noMatch(items, typed, use, within) {
  const where = within ? ` within ${quote(within)}` : "";
  const usable = (/** @type {Item[]} */ all) => all.filter((item) => fitness(item, use) >= 3);
  const anchors = within ? await resolveAnchors(within) : { elements: [] };
  const inside = new Set((await itemsWithin(anchors, usable, () => items, true)).found);
  const words = fold(typed)
    .split(" ")
    .filter((word) => word !== "the");
  const likeness = (/** @type {Item} */ item) =>
    words.filter((word) => fold(item.name).includes(word.slice(0, 4))).length +
    (item.name && ` ${fold(typed)} `.includes(` ${fold(item.name)} `) ? 2 : 0);
  const isBehind = behindTest([]);
  const controls = usable(items).map((item) => ({
    item,
    like:
      likeness(item) * 2 +
      (item.onScreen ? (isBehind(item.element) ? -2 : 3) : 0) +
      (inside.has(item) ? 2 * words.length + 2 : 0),
  }));
  const nearest = controls.sort((one, other) => other.like - one.like).slice(0, 8);
  const what = use === "fill" ? "field" : "control";
  const problem = `No ${what} is named ${quote(typed)}${where}.`;
  const hiding = anchors.elements.filter((one) => hidesControl(one, typed));
  const inRows = hiding.filter((one) => one.closest(ITEMS));
  const [anchor, ...others] = inRows.length > 0 ? inRows : hiding;
  if (anchor && others.every((other) => anchor.closest(ITEMS)?.contains(other)))
    return new HiddenInRow(`${problem} One is hidden there, and may show on a hover.`, anchor);
  if (inRows.length > 1)
    return new Refusal(
      `Several rows show ${quote(within ?? "")}, and each hides ${quote(typed)}. Give "within" words of one of them.`,
    );
  if (nearest.length === 0) return new Refusal(`${problem} Take a snapshot to see what there is.`);
  return new Refusal(
    `${problem} The nearest are:\n${nearest.map(({ item }) => (where ? describeCandidate : describeItem)(item)).join("\n")}`,
  );
}

/** @param {string} words */
function refuseIfOnCanvas(words) {
  const cells = [...document.querySelectorAll("canvas td")];
  if (cells.some((cell) => isKept(cell) && fold(fallbackText(cell)) === fold(words)))
    throw new Refusal(`${quote(words)} is drawn on a canvas. Click its point in a screenshot.`);
}

/** @type {{batch?: string, at: number, items: Item[]}} the outline that one fill's fields share until the page changes */
let lastWalk = { at: -1, items: [] };

/**
 * @param {string} within
 * @returns {Promise<import("./within.js").Anchors>}
 */
export async function resolveAnchors(within) {
  const number = refNumber(within);
  return number === undefined
    ? anchorsOf(within)
    : { elements: [(await resolveRef(number)).element], isRef: true };
}

/**
 * Ranks what a name could mean in this frame.
 * @param {{target: string, use: Use, within?: string, controlsOnly?: boolean, isOnlyFrame?: boolean}} request
 * @param {Item[]} [known] the whole page's items, if they are at hand
 */
export async function lookUp({ target, use, within, controlsOnly, isOnlyFrame }, known) {
  const whole = isLargePage() ? undefined : (known ?? (await itemsNamed(pageRoot(), target, use)));
  if (!within) {
    const items = whole ?? (await itemsNamed(pageRoot(), target, use));
    return {
      ...bestMatches(items, target, use, { controlsOnly, isOnlyFrame }),
      items,
      enclosed: [],
      isPlaced: true,
    };
  }
  const began = performance.now();
  const anchors = await resolveAnchors(within);
  if (performance.now() - began > LONGEST_SILENCE_MS) await reveal();
  const wanted = (/** @type {Item[]} */ items) => allMatches(items, target, use);
  const { found, frames } = await itemsWithin(
    anchors,
    wanted,
    (root) => whole ?? itemsNamed(root, target, use),
  );
  const isPlaced = anchors.elements.length > 0;
  return {
    ...bestMatches(found, target, use, { isOnlyFrame }),
    items: whole ?? [],
    enclosed: frames,
    isPlaced,
  };
}

/**
 * @param {string} typed
 * @param {Use} use
 * @param {{within?: string, batch?: string}} options
 */
async function resolveName(typed, use, { within, batch }) {
  /** @param {Item[]} [known] */
  const look = async (known) => {
    const at = mutationCount;
    const result = await lookUp({ target: typed, use, within, isOnlyFrame: true }, known);
    lastWalk = { batch: isLargePage() ? undefined : batch, at, items: result.items };
    return result;
  };
  await revealIfChanged();
  const isShared = batch !== undefined && lastWalk.batch === batch && lastWalk.at === mutationCount;
  let result = await look(isShared ? lastWalk.items : undefined);
  const isSettled = () =>
    result.matches.length === 1 &&
    result.matches[0].scope.element.checkVisibility({ visibilityProperty: true });
  if (isShared && !isSettled()) result = await look();
  // What was asked for may be about to appear, or to cover the others of its name.
  if (result.matches.length !== 1) {
    await until(NAME_WAIT_MS, async () => {
      const hasFadedIn = result.matches.length === 0 && (await tryFadingSections());
      const isAsBefore = !hasFadedIn && lastWalk.at === mutationCount;
      if (isAsBefore && (result.matches.length > 1 || isLargePage())) return undefined;
      await reveal();
      result = await look();
      return result.matches.length === 1 || undefined;
    });
  }
  const { matches, items, isPlaced } = result;
  if (matches.length === 1) return asTarget(matches[0]);
  const where = within ? ` within ${quote(within)}` : "";
  if (matches.length === 0) refuseIfOnCanvas(isPlaced ? typed : (within ?? ""));
  if (!isPlaced)
    throw new Refusal(
      `No row, card, section or dialog shows ${quote(within ?? "")}. Give words that it has, or a ref in it.`,
    );
  if (matches.length === 0)
    throw await noMatch(isLargePage() ? itemsNearScreen() : items, typed, use, within);
  handOverRefs(matches);
  const candidates = matches.slice(0, MAX_CANDIDATES).map(describeCandidate);
  // Bars above and below a table may differ in nothing else.
  const areTwins = new Set(candidates.map((line) => line.replace(/\[e\d+\]/, ""))).size === 1;
  for (const at of areTwins ? candidates.keys() : [])
    if (!matches[at].onScreen) candidates[at] += " (off screen)";
  if (matches.length > MAX_CANDIDATES) candidates.push("(and more: use browser_snapshot with find)");
  const cure = within ? "Use the ref of one" : 'Use the ref of one, or give "within"';
  throw new Refusal(`${quote(typed)} matches several things${where}. ${cure}:\n${candidates.join("\n")}`);
}

/** @param {number} number gives its target, unless the element is gone or shows as something else */
function currentTarget(number, mayBeHidden = true) {
  const sighting = sightingOf(number);
  const element = sighting?.element.deref();
  if (!sighting || !element?.isConnected) return undefined;
  const isValid = element.checkVisibility({ visibilityProperty: true })
    ? !differenceFrom(sighting, element)
    : mayBeHidden;
  return isValid ? asTarget({ element, role: sighting.role, name: sighting.name }, sighting) : undefined;
}

/**
 * @param {number} number
 * @returns {Promise<Target>}
 */
async function resolveRef(number) {
  const sighting = sightingOf(number);
  if (!sighting)
    throw new Refusal(
      `There is no e${number} on this page: that ref is stale or mistyped. Take a new snapshot.`,
    );
  // A hidden target is waited for, and checked when it shows.
  const current = currentTarget(number);
  if (current) return current;

  await reveal();
  const { role, name, row, around } = sighting;
  const items = await itemsNamed(pageRoot(), name, "any", row && around.texts[0]);
  const alike = items.filter((item) => item.role === role && item.name === name);
  handOverRefs(alike);
  const inPlace = alike.filter(({ element }) => couldSucceed(sighting, sight(element, role, name)));
  const successor = currentTarget(number, false);
  if (successor) return successor;
  // The one that took its place may have been listed under a ref of its own, as among the candidates of a refusal.
  const [only, twin] = inPlace;
  if (only && !twin && !sighting.hasTwin && sight(only.element, role, name).signature === sighting.signature)
    return asTarget(only);
  const element = sighting.element.deref();
  const itself = () =>
    element?.isConnected ? outline(element, { limit: 0 }).filter((item) => item.element === element) : [];
  const offers = ([inPlace, alike].find((some) => some.length > 0) ?? itself())
    .slice(0, 5)
    .map(describeCandidate);
  const problem = element ? differenceFrom(sighting, element) : "is no longer on the page";
  const advice = offers.length > 0 ? `The page now has:\n${offers.join("\n")}` : "Take a new snapshot.";
  throw new Refusal(`The ref e${number} is stale: ${phrase(role, name)} ${problem}. ${advice}`);
}

/**
 * @param {Target} target
 * @param {string} within
 */
async function requireWithin({ element, description }, within) {
  // A frame cannot see what is around it.
  const number = refNumber(within);
  if (window !== top && number !== undefined && !sightingOf(number)) return;
  const anchors = await resolveAnchors(within);
  if (window !== top && anchors.elements.length === 0) return;
  const { found } = await itemsWithin(
    anchors,
    (items) => items,
    () => [{ element, role: "" }],
  );
  if (found.length === 0) throw new Refusal(`Not done: ${description} is not within ${quote(within)}.`);
}

/**
 * @param {string} typed
 * @param {Use} use
 * @param {{within?: string, batch?: string}} [options] `batch` is the same for the fields of one fill
 * @returns {Promise<Target>}
 */
export async function resolveTarget(typed, use, { within, batch } = {}) {
  const number = refNumber(typed);
  const target = await (number === undefined
    ? resolveName(typed, use, { within, batch })
    : resolveRef(number));
  if (!within) return target;
  if (number !== undefined) await requireWithin(target, within);
  const scopeNumber = refNumber(within);
  const scope = scopeNumber === undefined ? undefined : currentTarget(scopeNumber);
  return { ...target, within: scope ? `the place of ${describeElement(scope.element)}` : quote(within, 80) };
}

/**
 * The part of the page to list or read. A row's header stands for its row.
 * @param {string} [typed]
 * @param {string} [within]
 */
export async function resolvePart(typed, within) {
  if (!typed) return pageRoot();
  const { element, role } = await resolveTarget(typed, "any", { within });
  return (role === "text" && element.closest("th:first-child:has(+ td)")?.parentElement) || element;
}
