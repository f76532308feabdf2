// Screenshots and PDFs: measures the area to capture, and hides secrets meanwhile.

import { Refusal } from "../base/calls.js";
import { holdsSecret, secretFields } from "../base/secrets.js";
import { awaitStillDrawings } from "../dom/drawings.js";
import { overlap, viewport } from "../dom/geometry.js";
import { describeElement } from "../dom/names.js";
import { screenFacts } from "../dom/picture_scale.js";
import { frameIdOf, reveal } from "../dom/revealed.js";
import { canScroll, pageScroller, scrollRange } from "../dom/scrollers.js";
import { childrenOf, lineage } from "../dom/tree.js";
import { isVisible } from "../dom/visibility.js";
import { changeCount, nextFrame, settle } from "../dom/waiting.js";
import { drawn, reachablePoint, surfaceOf } from "../input/pointer.js";
import { resolveTarget } from "../outline/targets.js";
import { mainScroller } from "./scroll.js";

/** @type {{cancel: () => void}[]} */
const covers = [];

/**
 * Covers the innermost elements that show a secret.
 * @param {Element} element
 * @param {PropertyIndexedKeyframes} cover
 * @returns {string} its text, without what was covered
 */
function coverWithin(element, cover) {
  let text = "";
  for (const child of childrenOf(element)) {
    if (child instanceof Text) text += child.data;
    else if (child instanceof Element) text += coverWithin(child, cover);
  }
  if (element instanceof HTMLSelectElement) text = element.textContent ?? "";
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement)
    text = `${element.value} ${element.placeholder}`;
  // A password field shows only dots. Covering it on a match would let a gateway test guesses at the password.
  if (element.matches("input[type=password]") && !secretFields.has(element)) return "";
  if (!holdsSecret(text) && !(secretFields.has(element) && text.trim())) return text;
  // An animation changes nothing in the DOM, and no content policy stops it.
  covers.push(element.animate(cover, { duration: 1, fill: "both" }));
  return "";
}

/**
 * A PDF also holds what is not drawn: the title, the addresses of links, and texts for screen readers.
 * @param {Element} element
 */
function blankUndrawnWithin(element) {
  /** @param {Node | null} node @param {string} text */
  const blank = (node, text = node?.nodeValue ?? "") => {
    if (!node || !holdsSecret(text)) return;
    const was = node.nodeValue;
    node.nodeValue = "about:blank";
    covers.push({ cancel: () => Object.assign(node, { nodeValue: was }) });
  };
  if (element instanceof HTMLAnchorElement) {
    const address = `${element.href} ${[...new URLSearchParams(element.href.replaceAll("&", "%26"))].flat().join("=")}`;
    blank(element.getAttributeNode("href"), address);
  }
  if (element instanceof HTMLTitleElement) blank(element.firstChild);
  for (const name of ["alt", "aria-label", "title"]) blank(element.getAttributeNode(name));
  for (const child of childrenOf(element)) if (child instanceof Element) blankUndrawnWithin(child);
}

/** @param {{forPrint: boolean}} request */
async function coverSecrets({ forPrint }) {
  await reveal();
  if (forPrint) {
    blankUndrawnWithin(document.documentElement);
    // A page with no title is named by its address.
    if (!document.title) {
      document.title = "about:blank";
      covers.push({ cancel: () => Object.assign(document, { title: "" }) });
    }
  }
  const undrawn = covers.length;
  // A PDF keeps the text of what is only transparent. On screen, a field that is hidden would lose the focus.
  coverWithin(document.documentElement, {
    opacity: [0, 0],
    ...(forPrint && { visibility: ["hidden", "hidden"] }),
  });
  if (covers.length > 0) await nextFrame();
  return { covered: covers.length - undrawn };
}

export function uncoverSecrets() {
  for (const cover of covers.splice(0)) cover.cancel();
}

/** @type {Element | undefined} the area that scrolls in place of the page, while it is photographed */
let photographed;

/** An application that keeps the page itself still, or a dialog, has its length in an area that scrolls. */
function measureInnerArea() {
  const area = mainScroller(true);
  photographed = area === pageScroller() ? undefined : area;
  if (!photographed) return undefined;
  const description = describeElement(photographed);
  if (frameIdOf(photographed)) return { description };
  const { top, bottom } = overlap(photographed.getBoundingClientRect(), viewport());
  const range = scrollRange(photographed, true);
  // A list that grows upward, as in a chat, counts its position back from the end.
  const first = getComputedStyle(photographed).flexDirection === "column-reverse" ? -range : 0;
  return {
    description,
    range,
    first,
    shown: Math.min(bottom - top, photographed.clientHeight),
    at: photographed.scrollTop,
  };
}

/** @param {{to: number, ofPage?: boolean}} request */
async function scrollInnerArea({ to, ofPage }) {
  if (ofPage) photographed = pageScroller();
  if (!photographed?.isConnected) throw new Refusal("The page changed while it was photographed. Try again.");
  const before = changeCount;
  photographed.scrollTo({ top: to, behavior: "instant" });
  await drawn();
  await settle(before);
  return {};
}

/** After a picture beyond the screen, Chromium leaves it hidden until the next layout. This changes no markup. */
async function restoreScrollBar() {
  const root = document.documentElement;
  const nudge = root.animate({ overflow: ["hidden", "hidden"] }, 1000);
  root.getBoundingClientRect();
  nudge.cancel();
  root.getBoundingClientRect();
  return {};
}

/** @param {Element} root whether anything in it shows only a part of its length */
function hasScrollingPart(root) {
  const parts = [root, ...root.querySelectorAll("div, main, section, aside, ul, pre")].slice(0, 3000);
  return parts.some((part) => part !== pageScroller() && canScroll(part, true) && isVisible(part));
}

/** What stays on the screen as the page scrolls, and so may lie over its content in a picture of all of it. */
function pinnedParts() {
  if (scrollRange(pageScroller(), true) <= 0) return {};
  const pinned = [...document.querySelectorAll("body :not(tbody *, svg *, p *)")]
    .slice(0, 10_000)
    .filter((part) => /^(fixed|sticky)$/.test(getComputedStyle(part).position) && isVisible(part));
  const hasFixedFoot = pinned.some((part) => {
    const { top } = part.getBoundingClientRect();
    return getComputedStyle(part).position === "fixed" && top > innerHeight / 2 && top < innerHeight;
  });
  return { hasPinnedPart: pinned.length > 0, hasFixedFoot };
}

/** @param {{fullPage?: boolean}} request */
async function measurePage({ fullPage }) {
  const { scrollWidth, scrollHeight: height } = pageScroller();
  // The page takes its scroll bar's room while it is photographed.
  const width = Math.max(scrollWidth, innerWidth);
  const page = {
    x: 0,
    y: 0,
    width,
    height,
    scrollX,
    scrollY,
    screen: screenFacts(),
    hasScrollBar: innerWidth > pageScroller().clientWidth,
    description: "the whole page",
  };
  if (!fullPage) return page;
  await reveal();
  return {
    ...page,
    ...pinnedParts(),
    innerArea: measureInnerArea(),
    hasScrollingPart: hasScrollingPart(document.documentElement),
  };
}

/** @param {{target?: string, within?: string, fullPage?: boolean}} request the box to photograph: a target's, or else the page's */
async function measure({ target: typed, within, fullPage }) {
  await awaitStillDrawings();
  if (!typed) return measurePage({ fullPage });
  const target = await resolveTarget(typed, "any", { within });
  const surface = surfaceOf(target.element) ?? target.element;
  // A picture can reach beyond the screen, but not beyond an area that scrolls.
  const area = lineage(surface)
    .slice(1)
    .find((outer) => outer !== pageScroller() && canScroll(outer, true));
  if (area) surface.scrollIntoView({ block: "nearest", behavior: "instant" });
  const anchor = await reachablePoint(target, { mayBeDisabled: true, mayBeCovered: () => true });
  const { x, y, width, height } = surface.getBoundingClientRect();
  return {
    x,
    y,
    width: width || 1,
    height: height || 1,
    anchorX: anchor.x,
    anchorY: anchor.y,
    description: target.description,
    hasScrollingPart: hasScrollingPart(surface) || (area !== undefined && height > area.clientHeight + 1),
  };
}

/** @type {import("../tool.js").Tool} */
export const tool = {
  queries: {
    coverSecrets: { answer: coverSecrets, inUsersTab: true },
    restoreScrollBar: { answer: restoreScrollBar, inUsersTab: true },
    scrollInnerArea: { answer: scrollInnerArea, inUsersTab: true },
    measure: { answer: measure, inUsersTab: true },
  },
};
