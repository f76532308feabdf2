// Where the mouse can reach a target, once it is visible, enabled, still and uncovered.
import { Refusal } from "../base/calls.js";
import { capitalized } from "../base/text.js";
import { overlap, showsIn } from "../dom/geometry.js";
import { isOnlyBehindDialog } from "../dom/layers.js";
import { describeElement } from "../dom/names.js";
import { isInToast } from "../dom/notices.js";
import { reveal } from "../dom/revealed.js";
import { CONTROL_ROLES, clickability, DIALOGS, isDisabled, roleOf } from "../dom/roles.js";
import { drawnFor } from "../dom/surfaces.js";
import { elementAt, holds, labelsOf, lineage, pageRoot } from "../dom/tree.js";
import { boxOf, isSeen, isVisible, scopeOf, visibleText } from "../dom/visibility.js";
import { changedJustNow, movingAnimations, nextFrame, until } from "../dom/waiting.js";

/** @typedef {import("../outline/targets.js").Target} Target */
/** @typedef {import("../dom/geometry.js").Scope} Scope */
/** @typedef {{x: number, y: number}} Point */
/** @typedef {{mayBeDisabled?: boolean, mayBeCovered?: (cover: Element) => boolean}} Tolerance */

export const READY_WAIT_MS = 1500;
const TOAST_WAIT_MS = 6000;
const UNDER_TOAST = "is covered by the message";
/** Parts of a box's width and height, the middle first. */
const SPOTS = [0.5, 0.2, 0.8, 0.05, 0.95].flatMap((x) => [0.5, 0.2, 0.8].map((y) => [x, y]));

/**
 * What a person would click for it: a hidden checkbox has its label, and an editor its lines.
 * @param {Element} element
 * @param {Scope} [scope] its own
 */
export function surfaceOf(element, scope = scopeOf(element)) {
  const drawn = drawnFor(element, scope);
  if (drawn || (element.isConnected && scope && isSeen(scope))) return drawn ?? element;
  const labels = element.matches("[type=checkbox], [type=radio], [type=file]") ? labelsOf(element) : [];
  return labels.find(isVisible);
}

/**
 * Whether a click on `hit` is one on the element, and not on another control inside it.
 * @param {Element} element
 * @param {Element | null} hit
 */
export function reaches(element, hit) {
  if (hit === element) return true;
  const own = [element, ...labelsOf(element), drawnFor(element)];
  for (const outer of hit ? lineage(hit) : []) {
    if (own.includes(outer)) return true;
    const role = roleOf(outer);
    // An item that is only a wrapper for its link is meant to pass the click on.
    if (CONTROL_ROLES.has(role) && outer.textContent?.trim() !== element.textContent?.trim()) return false;
  }
  return false;
}

/**
 * Whether the point is on something in a card that takes clicks for itself, such as a poll's answer.
 * @param {Target} target
 * @param {Element} hit
 */
function isOnOwnPart({ element, role }, hit) {
  if (role !== "clickable" || !holds(element, hit)) return false;
  for (let scope = scopeOf(hit); scope && scope.element !== element; scope = scope.outer)
    if (clickability(scope) && scope.element.textContent?.trim() !== element.textContent?.trim()) return true;
  return false;
}

/**
 * @param {Target} target
 * @param {Element} surface
 * @param {Scope} [scope] the surface's
 * @returns {Point[]} on screen, best first
 */
function spotsOn({ text }, surface, scope = scopeOf(surface)) {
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

/** Waits for a paint, as the browser routes input to frames by what was last painted. */
export async function drawn() {
  await nextFrame();
  await nextFrame();
}

/**
 * @param {Element} element
 * @param {ScrollLogicalPosition} block
 */
export async function bringIntoView(element, block) {
  element.scrollIntoView({ block, inline: "center", behavior: "instant" });
  await drawn();
}

/** @param {Element} element */
function isAnimated(element) {
  const around = lineage(element);
  return document
    .getAnimations()
    .some(
      ({ effect, playState }) =>
        playState === "running" &&
        effect instanceof KeyframeEffect &&
        effect.target &&
        around.includes(effect.target),
    );
}

/** @param {Element} element */
async function isMoving(element) {
  const animated = isAnimated(element);
  const before = element.getBoundingClientRect();
  await drawn();
  const after = element.getBoundingClientRect();
  const shift = Math.hypot(
    after.x + after.width / 2 - before.x - before.width / 2,
    after.y + after.height / 2 - before.y - before.height / 2,
  );
  // An endless small animation never stops, so a small shift does not count as moving.
  return shift > (movingAnimations().length > 0 || !animated ? 0.1 : Math.min(after.width, after.height) / 6);
}

/**
 * The cover as a person would know it: the layer that it is part of, or the dialog above that.
 * @param {Element} hit
 * @param {Element} covered
 */
export function describeCover(hit, covered) {
  const layers = lineage(hit).filter((outer) => !holds(outer, covered));
  const layer =
    layers.findLast((outer) => /fixed|absolute|sticky/.test(getComputedStyle(outer).position)) ??
    layers.at(-1) ??
    hit;
  const dialog = [...document.querySelectorAll(DIALOGS)].findLast(isVisible);
  const isBlank = !visibleText(scopeOf(layer));
  return describeElement(isBlank && dialog && !holds(dialog, covered) ? dialog : layer);
}

/**
 * @param {Target} target
 * @param {Tolerance} tolerance
 * @returns {Promise<Point | string>} the point, or what is in the way
 */
async function tryToReach(target, { mayBeDisabled, mayBeCovered }) {
  const { element } = target;
  const scope = scopeOf(element);
  const surface = surfaceOf(element, scope);
  if (!surface) return "is not visible. Open or hover over what holds it, or take a new snapshot";
  if (!holds(pageRoot(), surface)) return `is behind ${describeElement(pageRoot())}. Deal with that first`;
  if (!mayBeDisabled && isDisabled(element))
    return isOnlyBehindDialog(element) ? "is behind a dialog. Deal with that first" : "is disabled";
  /** @type {Element | null} */
  let cover = null;
  // A sticky bar may cover it at one position and not at another.
  for (const block of /** @type {const} */ ([undefined, "center", "end", "start"])) {
    if (block) await bringIntoView(surface, block);
    const mayMove = isAnimated(surface) || lineage(surface).some(changedJustNow);
    if (mayMove && (await isMoving(surface))) return "keeps moving";
    // A scope is slow to work out, and holds until the next wait.
    const known = surface === element && !block && !mayMove ? scope : undefined;
    /** @type {Point | undefined} */
    let onPart;
    for (const spot of spotsOn(target, surface, known)) {
      const hit = elementAt(spot.x, spot.y);
      if (!reaches(element, hit) && !(hit && mayBeCovered?.(hit))) cover ??= hit;
      else if (hit && isOnOwnPart(target, hit)) onPart ??= spot;
      else return spot;
    }
    if (onPart) return onPart;
    if (block && cover && showsFully(cover)) break;
  }
  if (!cover) return "cannot be scrolled into view";
  if (holds(cover, surface)) {
    const holder = lineage(cover).find((outer) => outer.ariaLabel && outer.matches("[tabindex]"));
    return `takes no mouse input at present${holder ? `. A click would reach ${describeElement(holder)}` : ""}`;
  }
  if (holds(surface, cover)) return `is filled by ${describeElement(cover)}. Use that instead`;
  if (isInToast(cover)) return `${UNDER_TOAST} ${describeCover(cover, surface)}. Deal with that first`;
  const isHeldOpen = cover.closest("[role=menu], [role=tooltip]")?.matches(":hover");
  return `is covered by ${describeCover(cover, surface)}. Deal with that first${isHeldOpen ? ": it may close if you hover elsewhere" : ""}`;
}

/** @param {Element} cover */
function showsFully(cover) {
  return cover.getBoundingClientRect().height >= innerHeight * 0.9;
}

/**
 * @param {Target} target
 * @param {Tolerance} [tolerance]
 */
export async function reachablePoint(target, tolerance = {}) {
  let obstacle = "";
  const attempt = async () => {
    const found = target.element.isConnected ? await tryToReach(target, tolerance) : "";
    const difference = typeof found === "string" && found ? "" : target.difference();
    if (difference)
      throw new Refusal(`${capitalized(target.description)} ${difference}. Take a new snapshot.`);
    if (typeof found !== "string") return found;
    obstacle = found;
    return undefined;
  };
  const deadline = performance.now() + TOAST_WAIT_MS;
  let point = await until(READY_WAIT_MS, attempt);
  while (!point && obstacle.startsWith(UNDER_TOAST) && performance.now() < deadline) {
    // The adapter takes a long silence for a hang.
    await reveal();
    point = await until(READY_WAIT_MS, attempt);
  }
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
