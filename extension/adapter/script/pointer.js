// Where the mouse can reach a target, once it is visible, enabled, still and uncovered.
import { Refusal } from "./calls.js";
import { describeElement } from "./names.js";
import { ownerOfFrame, reveal } from "./revealed.js";
import { CONTROL_ROLES, isDisabled, roleOf } from "./roles.js";
import { resolveTarget } from "./targets.js";
import { elementAt, holds, labelsOf, lineage, pageRoot } from "./tree.js";
import { boxOf, isVisible, overlap, scopeOf, showsIn, viewport, visibleText } from "./visibility.js";
import { changedJustNow, movingAnimations, nextFrame, until } from "./waiting.js";
import { capitalized } from "./words.js";

/** @typedef {import("./targets.js").Target} Target */
/** @typedef {{x: number, y: number}} Point */
/** @typedef {{mayBeDisabled?: boolean, mayBeCovered?: (cover: Element) => boolean}} Leeway */

const READY_WAIT_MS = 1500;
/** Parts of a box's width and height, the middle first. */
const SPOTS = [0.5, 0.2, 0.8, 0.05, 0.95].flatMap((x) => [0.5, 0.2, 0.8].map((y) => [x, y]));

/**
 * What a person would click for it: a hidden checkbox has its label.
 * @param {Element} element
 */
export function surfaceOf(element) {
  return [
    element,
    ...(element.matches("[type=checkbox], [type=radio], [type=file]") ? labelsOf(element) : []),
  ].find(isVisible);
}

/**
 * Whether a click on `hit` is one on the element, and not on another control inside it.
 * @param {Element} element
 * @param {Element | null} hit
 */
export function reaches(element, hit) {
  const own = [element, ...labelsOf(element)];
  for (const outer of hit ? lineage(hit) : []) {
    if (own.includes(outer)) return true;
    const role = roleOf(outer);
    // An item that is only a wrapper for its link is meant to pass the click on.
    if (CONTROL_ROLES.has(role) && outer.textContent?.trim() !== element.textContent?.trim()) return false;
  }
  return false;
}

/**
 * @param {Target} target
 * @param {Element} surface
 * @returns {Point[]} on screen, best first
 */
function spotsOn({ text }, surface) {
  const scope = scopeOf(surface);
  if (!scope) return [];
  const range = new Range();
  range.selectNodeContents(text?.isConnected ? text : surface);
  const boxes = [...(text?.isConnected ? range : surface).getClientRects(), boxOf(scope)];
  return boxes
    .filter((box) => showsIn(box, scope.own.view))
    .slice(0, 4)
    .map((box) => overlap(box, scope.own.view))
    .flatMap(({ left, top, right, bottom }) =>
      SPOTS.map(([x, y]) => ({ x: left + (right - left) * x, y: top + (bottom - top) * y })),
    );
}

/** The browser sends input to a frame by what was last drawn. */
async function drawn() {
  await nextFrame();
  await nextFrame();
}

/**
 * @param {Element} element
 * @param {ScrollLogicalPosition} block
 */
async function bringIntoView(element, block) {
  element.scrollIntoView({ block, inline: "center", behavior: "instant" });
  await drawn();
}

/** @param {Element} element */
async function isMoving(element) {
  const around = lineage(element);
  const animated = document
    .getAnimations()
    .some(
      ({ effect, playState }) =>
        playState === "running" &&
        effect instanceof KeyframeEffect &&
        effect.target &&
        around.includes(effect.target),
    );
  if (!animated && !around.some(changedJustNow)) return false;
  const before = element.getBoundingClientRect();
  await drawn();
  const after = element.getBoundingClientRect();
  const shift = Math.hypot(
    after.x + after.width / 2 - before.x - before.width / 2,
    after.y + after.height / 2 - before.y - before.height / 2,
  );
  // What only pulses or bobs for ever can be hit all the same.
  return shift > (movingAnimations().length > 0 || !animated ? 0.1 : Math.min(after.width, after.height) / 6);
}

/**
 * The cover as a person would know it: the layer that it is part of, or the dialog above that.
 * @param {Element} hit
 * @param {Element} covered
 */
function describeCover(hit, covered) {
  const layers = lineage(hit).filter((outer) => !holds(outer, covered));
  const layer =
    layers.findLast((outer) => /fixed|absolute|sticky/.test(getComputedStyle(outer).position)) ??
    layers.at(-1) ??
    hit;
  const dialog = [...document.querySelectorAll("dialog, [role=dialog], [role=alertdialog]")].findLast(
    isVisible,
  );
  const isBlank = !visibleText(scopeOf(layer));
  return describeElement(isBlank && dialog && !holds(dialog, covered) ? dialog : layer);
}

/**
 * @param {Target} target
 * @param {Leeway} leeway
 * @returns {Promise<Point | string>} the point, or what is in the way
 */
async function tryToReach(target, { mayBeDisabled, mayBeCovered }) {
  const { element } = target;
  const surface = surfaceOf(element);
  if (!surface) return "is not visible. Open or hover over what holds it, or take a new snapshot";
  if (!holds(pageRoot(), surface)) return `is behind ${describeElement(pageRoot())}. Deal with that first`;
  if (!mayBeDisabled && isDisabled(element)) return "is disabled";
  /** @type {Element | null} */
  let cover = null;
  // A sticky bar may cover it at one position and not at another.
  for (const block of /** @type {const} */ ([undefined, "center", "end", "start"])) {
    if (block) await bringIntoView(surface, block);
    if (await isMoving(surface)) return "keeps moving";
    for (const spot of spotsOn(target, surface)) {
      const hit = elementAt(spot.x, spot.y);
      if (reaches(element, hit) || (hit && mayBeCovered?.(hit))) return spot;
      cover ??= hit;
    }
    if (block && cover && showsFully(cover)) break;
  }
  if (!cover) return "cannot be scrolled into view";
  if (holds(cover, surface)) return "takes no mouse input at present";
  if (holds(surface, cover)) return `is filled by ${describeElement(cover)}. Use that instead`;
  return `is covered by ${describeCover(cover, surface)}. Deal with that first`;
}

/** @param {Element} cover */
function showsFully(cover) {
  return cover.getBoundingClientRect().height >= innerHeight * 0.9;
}

/**
 * @param {Target} target
 * @param {Leeway} [leeway]
 */
export async function reachablePoint(target, leeway = {}) {
  let obstacle = "";
  const point = await until(READY_WAIT_MS, async () => {
    const found = target.element.isConnected ? await tryToReach(target, leeway) : "";
    const difference = typeof found === "string" && found ? "" : target.difference();
    if (difference)
      throw new Refusal(`${capitalized(target.description)} ${difference}. Take a new snapshot.`);
    if (typeof found !== "string") return found;
    obstacle = found;
    return undefined;
  });
  if (!point) throw new Refusal(`${capitalized(target.description)} ${obstacle}.`);
  return point;
}

/**
 * Where a frame's content starts, and how it is scaled.
 * @param {Element} owner
 */
export function frameOrigin(owner) {
  const rect = owner.getBoundingClientRect();
  const style = getComputedStyle(owner);
  const scale = owner instanceof HTMLElement && owner.offsetWidth ? rect.width / owner.offsetWidth : 1;
  const x = rect.x + (owner.clientLeft + Number.parseFloat(style.paddingLeft)) * scale;
  return { x, y: rect.y + (owner.clientTop + Number.parseFloat(style.paddingTop)) * scale, scale };
}

/** @param {Point & {frame: string}} request a point in a child frame */
export async function pointInFrame({ frame, x, y }) {
  if (!ownerOfFrame(frame)) await reveal();
  const owner = ownerOfFrame(frame);
  if (!owner || !isVisible(owner))
    throw new Refusal("The target's frame is not visible. Take a new snapshot.");
  const locate = () => {
    const origin = frameOrigin(owner);
    return { x: origin.x + x * origin.scale, y: origin.y + y * origin.scale };
  };
  const point = await until(READY_WAIT_MS, async () => {
    const before = locate();
    await drawn();
    const at = locate();
    if (elementAt(at.x, at.y) === owner) return at.x === before.x && at.y === before.y ? at : undefined;
    if (!showsIn(owner.getBoundingClientRect(), viewport())) await bringIntoView(owner, "center");
    scrollBy({ top: locate().y - innerHeight / 2, behavior: "instant" });
    return undefined;
  });
  if (point) return point;
  const cover = elementAt(locate().x, locate().y);
  if (!cover || cover === owner)
    throw new Refusal("The target's frame keeps moving, or cannot be scrolled into view.");
  throw new Refusal(`The target's frame is covered by ${describeCover(cover, owner)}. Deal with that first.`);
}

/** @param {{target?: string}} request the box to photograph: a target's, or else the whole page's */
export async function measure({ target: typed }) {
  if (!typed) {
    const { scrollWidth, scrollHeight } = document.scrollingElement ?? document.documentElement;
    return {
      x: 0,
      y: 0,
      width: scrollWidth,
      height: scrollHeight,
      scrollX,
      scrollY,
      description: "the whole page",
    };
  }
  const target = await resolveTarget(typed, "any");
  const anchor = await reachablePoint(target, { mayBeDisabled: true, mayBeCovered: () => true });
  const surface = surfaceOf(target.element) ?? target.element;
  const { x, y, width, height } = surface.getBoundingClientRect();
  return {
    x,
    y,
    width: width || 1,
    height: height || 1,
    anchorX: anchor.x,
    anchorY: anchor.y,
    description: target.description,
  };
}
