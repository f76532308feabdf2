// Sections that are clear until they are scrolled to. Their style does not tell them from text that stays hidden,
// so each is brought into view once, to see whether it shows.
import { showsIn } from "./geometry.js";
import { lineage } from "./tree.js";
import { nextFrame } from "./waiting.js";

/** @typedef {import("./geometry.js").Box} Box */
/** @typedef {import("./geometry.js").Region} Region */

const MAX_SUSPECTS = 100;
/** Pages look at the scroll position only every so often. */
const REACTION_MS = 250;
const TRIAL_LIMIT_MS = 2000;
const ROWS = "tr, li, [role=row]";

/** @type {WeakMap<Element, boolean>} whether it showed when it was scrolled to */
const verdicts = new WeakMap();
/** @type {Set<Element>} clear, and not tried yet */
const suspects = new Set();

/**
 * Pages wait until a section is well inside the screen.
 * @param {Box} box
 * @param {Box} view
 */
function isWellInView(box, view) {
  const margin = (view.bottom - view.top) / 4;
  return showsIn(box, { ...view, bottom: view.bottom - margin });
}

/** @param {Element} element */
function isFadingIn(element) {
  return element.getAnimations().some(({ effect, playState }) => {
    const frames = playState === "running" && effect instanceof KeyframeEffect ? effect.getKeyframes() : [];
    const opacities = frames.flatMap(({ opacity }) => (opacity === undefined ? [] : Number(opacity)));
    return (opacities.at(-1) ?? 0) > 0.5;
  });
}

/** @param {Element} element whether it is a button or two beside a text that shows */
function isOnlyButtons(element) {
  const own = element.textContent?.trim() ?? "";
  const buttons = element.matches("button") ? [element] : [...element.querySelectorAll(":scope > button")];
  const { height, top } = element.getBoundingClientRect();
  const row = element.parentElement?.getBoundingClientRect();
  const isBeside = row !== undefined && row.height < 4 * height && top >= row.top;
  return (
    isBeside &&
    buttons
      .map((button) => button.textContent)
      .join("")
      .replace(/\s/g, "") === own.replace(/\s/g, "")
  );
}

/**
 * Whether a clear element is known to show once it is scrolled to. One that is not known yet becomes a suspect.
 * @param {Element} element
 * @param {Box} box
 * @param {Region} region where it can show
 */
export function showsOnScroll(element, box, region) {
  const verdict = verdicts.get(element);
  if (verdict) return !isWellInView(box, region.view) || isFadingIn(element);
  if (verdict === false || suspects.size >= MAX_SUSPECTS) return false;
  if (isWellInView(box, region.view) || !showsIn(box, region.reach)) return false;
  // What is clear inside a row is as a rule the row's buttons, which show on hover.
  const isOfRow = element.parentElement?.closest(ROWS) || isOnlyButtons(element);
  if (element.textContent?.trim() && !isOfRow && !element.role?.endsWith("dialog")) suspects.add(element);
  return false;
}

export function hasUntriedSections() {
  return suspects.size > 0;
}

export function forgetUntriedSections() {
  suspects.clear();
}

/** @param {Element} element */
function hasAppeared(element) {
  const { opacity, visibility } = getComputedStyle(element);
  return isFadingIn(element) || (Number(opacity) >= 0.1 && visibility === "visible");
}

/**
 * Scrolls to one suspect, and judges all that are then in view.
 * @param {Element} first
 */
async function tryInView(first) {
  const isTall = first.getBoundingClientRect().height > innerHeight / 2;
  first.scrollIntoView({ block: isTall ? "start" : "center", inline: "nearest", behavior: "instant" });
  const deadline = performance.now() + REACTION_MS;
  for (let frames = 0; frames < 4 || performance.now() < deadline; frames++) {
    await nextFrame();
    if (hasAppeared(first)) break;
  }
  const shown = [...suspects].filter(hasAppeared);
  for (const element of [first, ...shown]) {
    verdicts.set(element, shown.includes(element));
    suspects.delete(element);
  }
  return shown;
}

/**
 * Tries the suspects that the last looks at the page met, and then scrolls back.
 * @returns {Promise<boolean>} whether any showed, so that the page is worth another look
 */
export async function tryFadingSections() {
  const deadline = performance.now() + TRIAL_LIMIT_MS;
  /** @type {Map<Element, ScrollToOptions>} */
  const positions = new Map();
  /** @type {Map<string, number>} by kind of element: one that has failed twice and never shown is given up */
  const scores = new Map();
  const kindOf = (/** @type {Element} */ element) => `${element.localName} ${element.getAttribute("class")}`;
  let anyShown = false;
  try {
    for (const element of suspects) {
      if (performance.now() > deadline || document.hidden) break;
      if (!element.isConnected || (element.className && scores.get(kindOf(element)) === -2)) {
        verdicts.set(element, false);
        suspects.delete(element);
        continue;
      }
      for (const outer of lineage(element)) {
        if (!positions.has(outer)) positions.set(outer, { top: outer.scrollTop, left: outer.scrollLeft });
      }
      const shown = await tryInView(element);
      scores.set(kindOf(element), (scores.get(kindOf(element)) ?? 0) - 1);
      for (const one of shown) scores.set(kindOf(one), Number.POSITIVE_INFINITY);
      anyShown ||= shown.length > 0;
    }
  } finally {
    for (const [outer, position] of positions) outer.scrollTo({ ...position, behavior: "instant" });
  }
  if (positions.size > 0) await nextFrame();
  return anyShown;
}

/**
 * The result of a look at the page, with the sections that fade in.
 * @template T
 * @param {() => T | Promise<T>} look
 */
export async function withFadingSections(look) {
  suspects.clear();
  const result = await look();
  return (await tryFadingSections()) ? look() : result;
}
