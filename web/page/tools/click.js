// browser_click and browser_hover.
import { Refusal } from "../base/calls.js";
import { capitalized, quote } from "../base/text.js";
import { describeElement } from "../dom/names.js";
import { pictureScale } from "../dom/picture_scale.js";
import { frameIdOf, listensTo, reveal } from "../dom/revealed.js";
import { CHECKED_ROLES, CONTROL_ROLES, checkedState, roleOf } from "../dom/roles.js";
import { elementAt, holds, lineage } from "../dom/tree.js";
import { nextTask, until } from "../dom/waiting.js";
import { describeInRow } from "../guards/risks.js";
import { afterCanvasInput, canvasIn, canvasUnder } from "../input/canvases.js";
import { clickOn, HOVER_WAIT_MS, PressedOnly, watchingValidation } from "../input/clicking.js";
import { frameOrigin, reachablePoint } from "../input/pointer.js";
import { itemsNearScreen } from "../outline/outline.js";

/** @typedef {import("../input/clicking.js").Gesture} Gesture */
/** @typedef {import("../input/steps.js").Steps} Steps */
/** @typedef {import("../outline/targets.js").Target} Target */

/** A submenu opens after the mouse has stayed a while, whether or not it is clicked. */
const MENU_WAIT_MS = 500;

/** @param {Gesture} gesture */
function clickVerb({ button, clicks, holdMs }) {
  if (holdMs)
    return `Held ${button === "left" ? "the mouse" : `the ${button} button`} down for ${holdMs / 1000} s on`;
  if (button !== "left") return `${capitalized(button ?? "")}-clicked`;
  return ["Clicked", "Double-clicked", "Triple-clicked"][(clicks ?? 1) - 1];
}

/**
 * @param {Target} target
 * @param {Gesture} gesture
 * @returns {Steps}
 */
async function* click(target, gesture) {
  const { element, role, description } = target;
  if (element instanceof HTMLSelectElement)
    throw new Refusal(`Use browser_fill to choose an option of ${description}.`);
  const leavesTheWeb =
    element instanceof HTMLAnchorElement && !/^(https?|javascript|blob|about)?:$/.test(element.protocol);
  if (
    leavesTheWeb &&
    gesture.button === "left" &&
    !element.hasAttribute("download") &&
    !listensTo(element, "click")
  )
    throw new Refusal(
      `${capitalized(description)} leads to ${quote(element.href)}. Only http and https URLs open.`,
    );
  const done = `${clickVerb(gesture)} ${description}.`;
  const mayOpenMenu =
    gesture.button === "left" && element.matches("[role=menuitem][aria-haspopup][aria-expanded=false]");
  const wasChecked = checkedState(element);
  try {
    yield* watchingValidation(clickOn(target, done, gesture), done, element.getRootNode());
  } catch (problem) {
    if (problem instanceof PressedOnly) return problem.message;
    throw problem;
  }
  if (mayOpenMenu)
    await until(MENU_WAIT_MS, () => !element.isConnected || element.ariaExpanded !== "false" || undefined);
  const canvas = canvasIn(element);
  if (canvas && !CHECKED_ROLES.has(role)) return done + (await afterCanvasInput(canvas));
  if (!CHECKED_ROLES.has(role) || !element.isConnected) return done;
  await nextTask();
  const checked = checkedState(element);
  return `${done}\nIt is ${checked === wasChecked ? "still" : "now"} ${checked ? "checked" : "unchecked"}.`;
}

/**
 * @param {Gesture & {x: number, y: number}} action
 * @returns {Steps}
 */
async function* clickPoint(action) {
  const { button, clicks, modifiers, holdMs } = action;
  const scale = pictureScale();
  const [x, y] = [action.x / scale, action.y / scale];
  await reveal();
  const hit = elementAt(x, y);
  if (!hit)
    throw new Refusal(
      `The point ${action.x}, ${action.y} is outside the screen, which is ${Math.round(innerWidth * scale)} by ${Math.round(innerHeight * scale)} pixels.`,
    );
  const inFrame = frameIdOf(hit);
  if (inFrame) {
    const origin = frameOrigin(hit);
    yield { inFrame, action: { x: (x - origin.x) / origin.scale, y: (y - origin.y) / origin.scale } };
  }
  const control = lineage(hit).find((outer) => CONTROL_ROLES.has(roleOf(outer))) ?? hit;
  const done = `${clickVerb(action)} ${holds(control, document.body) ? "the page" : describeElement(control)} at that point.`;
  if (control.matches(":disabled"))
    throw new Refusal(`${capitalized(describeElement(control))} at that point is disabled.`);
  const canvas = control === hit ? canvasUnder(hit, x, y) : undefined;
  yield { input: { x, y, button, clicks, modifiers, holdMs }, meaning: done };
  return canvas ? done + (await afterCanvasInput(canvas)) : done;
}

/**
 * @param {Target} target
 * @returns {Steps}
 */
async function* hover(target) {
  const done = `Hovered over ${target.description}.`;
  const point = await reachablePoint(target, {
    mayBeDisabled: true,
    mayBeCovered: (cover) =>
      holds(target.element, cover) || (target.role === "canvas" && !cover.textContent?.trim()),
  });
  const shown = new Set(itemsNearScreen().map(({ element }) => element));
  let arrived = false;
  const listening = new AbortController();
  addEventListener("pointermove", () => (arrived = true), { capture: true, signal: listening.signal });
  try {
    yield { input: point, meaning: done };
  } finally {
    listening.abort();
  }
  if (!arrived && !target.element.matches(":hover"))
    throw new Refusal(`The mouse did not reach ${target.description}.`);
  await until(HOVER_WAIT_MS, () => itemsNearScreen().find(({ element }) => !shown.has(element)));
  return done;
}

/** @type {import("../tool.js").Tool} */
export const tool = {
  actions: {
    click: {
      onTarget: (target, { button, clicks, modifiers, holdMs }) =>
        click(target, { button, clicks, modifiers, holdMs }),
      withoutTarget: ({ x, y, button, clicks, modifiers, holdMs }) =>
        clickPoint({ x, y, button, clicks, modifiers, holdMs }),
      isOneClick: true,
    },
    hover: { onTarget: hover, describe: (_, element) => `Hover over ${describeInRow(element)}` },
  },
};
