// Scrolling the page, or an area in it.
import { describeElement } from "./names.js";
import { frameIdOf, reveal } from "./revealed.js";
import { elementAt, lineage, pageRoot } from "./tree.js";
import { scopeOf } from "./visibility.js";
import { changeCount, nextFrame, settle } from "./waiting.js";
import { capitalized } from "./words.js";

/** Part of a screen, so that a line at the edge or under a sticky bar is not missed. */
const SCROLL_STEP = 0.85;

function pageScroller() {
  return document.scrollingElement ?? document.documentElement;
}

/**
 * @param {Element} element
 * @param {boolean} upright
 */
function scrollRange(element, upright) {
  return upright ? element.scrollHeight - element.clientHeight : element.scrollWidth - element.clientWidth;
}

/** @param {Element} element */
export function scrollPosition(element, upright = scrollRange(element, true) > 2) {
  const offset = Math.abs(upright ? element.scrollTop : element.scrollLeft);
  const range = scrollRange(element, upright);
  return `${range - offset < 1 ? 100 : Math.min(99, Math.ceil((100 * offset) / range))}%`;
}

/**
 * @param {Element} element
 * @param {boolean} upright
 */
function canScroll(element, upright) {
  if (scrollRange(element, upright) <= 2) return false;
  const overflow = (/** @type {Element} */ styled) =>
    getComputedStyle(styled)[upright ? "overflowY" : "overflowX"];
  if (element !== pageScroller())
    return scopeOf(element)?.scrolls === true && /auto|scroll/.test(overflow(element));
  return ![document.documentElement, document.body ?? element].some((root) =>
    /hidden|clip/.test(overflow(root)),
  );
}

/**
 * @param {Element} start
 * @param {boolean} upright
 */
export function scrollerAround(start, upright) {
  return lineage(start).find((outer) => canScroll(outer, upright));
}

/**
 * The page, unless it is fixed in place or under a dialog: then the largest area on screen that scrolls.
 * @param {boolean} upright
 */
function mainScroller(upright) {
  const underDialog =
    pageRoot() !== document.documentElement ||
    elementAt(innerWidth / 2, innerHeight / 2)?.closest("[aria-modal=true]");
  if (!underDialog && canScroll(pageScroller(), upright) && scrollRange(pageScroller(), upright) > 40)
    return pageScroller();
  const parts = [0.02, 0.1, 0.3, 0.5, 0.7, 0.9];
  const hits = new Set(
    parts.flatMap((x) => parts.flatMap((y) => elementAt(innerWidth * x, innerHeight * y) ?? [])),
  );
  const areas = [...hits].flatMap((hit) => (frameIdOf(hit) ? hit : (scrollerAround(hit, upright) ?? [])));
  const size = (/** @type {Element} */ area) =>
    area === pageScroller() ? 0 : area.clientWidth * area.clientHeight;
  return areas.sort((one, other) => size(other) - size(one)).at(0);
}

/**
 * @param {Element} scroller
 * @param {boolean} upright
 * @param {number} sign
 * @returns {Promise<boolean>} whether it moved
 */
export async function scrollStep(scroller, upright, sign) {
  const [left, top] = [scroller.scrollLeft, scroller.scrollTop];
  const distance =
    sign *
    SCROLL_STEP *
    (upright ? Math.min(scroller.clientHeight, innerHeight) : Math.min(scroller.clientWidth, innerWidth));
  scroller.scrollBy({ [upright ? "top" : "left"]: distance, behavior: "instant" });
  // Scroll events come with the next frame, and what watches for things coming into view just after it.
  await nextFrame();
  await nextFrame();
  return scroller.scrollLeft !== left || scroller.scrollTop !== top;
}

/**
 * @param {import("./targets.js").Target | undefined} target
 * @param {string} direction
 * @returns {import("./actions.js").Steps}
 */
export async function* scroll(target, direction) {
  const upright = direction === "up" || direction === "down";
  const sign = direction === "down" || direction === "right" ? 1 : -1;
  await reveal();
  const scroller = target ? scrollerAround(target.element, upright) : mainScroller(upright);
  const inFrame = scroller && frameIdOf(scroller);
  if (inFrame) yield { inFrame, action: {} };
  if (!scroller) {
    // Maps and home-made scrollers go by the wheel alone.
    const box = target?.element.getBoundingClientRect() ?? new DOMRect(0, 0, innerWidth, innerHeight);
    const wheel = { x: upright ? 0 : sign * 400, y: upright ? sign * 400 : 0 };
    const before = changeCount;
    yield { input: { x: box.x + box.width / 2, y: box.y + box.height / 2, wheel } };
    await settle(before, true);
    return changeCount === before
      ? `There is nothing to scroll ${direction} to.`
      : `Turned the mouse wheel ${direction}.`;
  }
  const isPage = scroller === pageScroller();
  if (!isPage) scroller.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
  const area = isPage
    ? "the page"
    : scroller === target?.element
      ? target.description
      : describeElement(scroller);
  const end = { up: "top", down: "bottom", left: "left edge", right: "right edge" }[direction];
  if (!(await scrollStep(scroller, upright, sign))) return `${capitalized(area)} is already at the ${end}.`;
  const position = scrollPosition(scroller, upright);
  return `Scrolled ${area} ${direction}, to ${position === "100%" || position === "0%" ? `the ${end}` : position}.`;
}
