// browser_scroll: scrolls the page, or an area in it.
import { capitalized } from "../base/text.js";
import { takesWheel } from "../dom/clipped.js";
import { describeElement } from "../dom/names.js";
import { frameIdOf, reveal } from "../dom/revealed.js";
import {
  canScroll,
  pageScroller,
  scrollerAround,
  scrollPosition,
  scrollRange,
  scrollStep,
} from "../dom/scrollers.js";
import { elementAt, lineage, pageRoot } from "../dom/tree.js";
import { changeCount, settle } from "../dom/waiting.js";
import { describeInRow } from "../guards/risks.js";
import { afterCanvasInput, canvasIn, canvasUnder } from "../input/canvases.js";

/** @param {Element} element */
function isWheeled(element) {
  return element !== document.body && takesWheel(element) && getComputedStyle(element).overflowY === "hidden";
}

/**
 * The page, unless it is fixed in place or under a dialog: then the largest area on screen that scrolls.
 * @param {boolean} upright
 */
export function mainScroller(upright) {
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
 * A grid on a canvas is scrolled by a blank area that lies over it.
 * @param {Element} element
 * @param {boolean} upright
 */
function scrollerFor(element, upright) {
  if (element.localName !== "canvas") return scrollerAround(element, upright);
  element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
  const { x, y, width, height } = element.getBoundingClientRect();
  const cover = elementAt(x + width / 2, y + height / 2);
  return scrollerAround(cover && !cover.textContent?.trim() ? cover : element, upright);
}

/**
 * @param {import("../outline/targets.js").Target | undefined} target
 * @param {string} direction
 * @returns {import("../input/steps.js").Steps}
 */
async function* scroll(target, direction) {
  const upright = direction === "up" || direction === "down";
  const sign = direction === "down" || direction === "right" ? 1 : -1;
  await reveal();
  const scroller = target ? scrollerFor(target.element, upright) : mainScroller(upright);
  const inFrame = scroller && frameIdOf(scroller);
  if (inFrame) yield { inFrame, action: {} };
  // Maps and home-made scrollers go by the wheel alone.
  const wheeled = (target ? lineage(target.element) : [scroller ?? pageScroller()]).find(
    (outer) => outer === scroller || isWheeled(outer),
  );
  if (!scroller || (wheeled && isWheeled(wheeled))) {
    const area = wheeled && isWheeled(wheeled) ? wheeled : target?.element;
    area?.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
    const box = area?.getBoundingClientRect() ?? new DOMRect(0, 0, innerWidth, innerHeight);
    const distance = sign * (area && area === wheeled ? Math.min(400, box.height * 0.85) : 400);
    const wheel = { x: upright ? 0 : distance, y: upright ? distance : 0 };
    const [before, offset] = [changeCount, area?.scrollTop];
    yield { input: { x: box.x + box.width / 2, y: box.y + box.height / 2, wheel } };
    await settle(before, true);
    const canvas = canvasIn(area ?? elementAt(innerWidth / 2, innerHeight / 2) ?? document.body);
    if (canvas) return `Turned the mouse wheel ${direction}.${await afterCanvasInput(canvas)}`;
    return changeCount === before && area?.scrollTop === offset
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
  const { x, y, width, height } = scroller.getBoundingClientRect();
  const canvas = isPage ? undefined : canvasUnder(scroller, x + width / 2, y + height / 2);
  if (canvas) await afterCanvasInput(canvas);
  return `Scrolled ${area} ${direction}, to ${position === "100%" || position === "0%" ? `the ${end}` : position}.`;
}

/** @type {import("../tool.js").Tool} */
export const tool = {
  actions: {
    scroll: {
      onTarget: (target, { direction }) => scroll(target, direction),
      withoutTarget: ({ direction }) => scroll(undefined, direction),
      describe: ({ direction }, element) => `Scroll ${describeInRow(element)} ${direction}`,
      showsAtOnce: true,
    },
  },
};
