// Gives an element the focus as a person could, and follows the focus into frames.
import { Refusal } from "../base/calls.js";
import { capitalized } from "../base/text.js";
import { frameIdOf, reveal } from "../dom/revealed.js";
import { CONTROL_ROLES } from "../dom/roles.js";
import { focusedElement, holds } from "../dom/tree.js";
import { clickOn } from "./clicking.js";
import { moveFocus, unpark } from "./leaving.js";
import { reachablePoint } from "./pointer.js";

/** @typedef {import("../outline/targets.js").Target} Target */
/** @typedef {import("./steps.js").Step} Step */

/**
 * A placeholder or an icon that is drawn over a field is no obstacle to typing in it.
 * @param {Element} field
 * @param {Element} cover
 */
export function isDecoration(field, cover) {
  const wrapper = field.parentElement?.parentElement ?? field.parentElement;
  const fits = cover.getBoundingClientRect().height <= field.getBoundingClientRect().height + 24;
  return (
    holds(field, cover) || (fits && wrapper !== null && wrapper !== document.body && wrapper.contains(cover))
  );
}

/**
 * Checks that a person could use the target, and gives it the focus.
 * @param {Target} target
 * @returns {AsyncGenerator<Step, void>}
 */
export async function* focusOn(target) {
  const { element, role, description } = target;
  const hasFocus = () => holds(element, focusedElement()) && document.hasFocus();
  await reachablePoint(target, { mayBeCovered: (cover) => isDecoration(element, cover) });
  unpark();
  if (element instanceof HTMLElement || element instanceof SVGElement)
    moveFocus(() => element.focus({ preventScroll: true }));
  // If focus() failed, click as a person would, except on a control that a click would activate.
  if (!hasFocus() && (!CONTROL_ROLES.has(role) || role === "textbox")) {
    yield* clickOn(target, "");
    if (role !== "textbox") return;
  }
  if (!hasFocus())
    throw new Refusal(`${capitalized(description)} does not take the focus, so it can get no keys.`);
}

/**
 * Hands the action over if the focus lies in a child frame.
 * @returns {AsyncGenerator<Step, void>}
 */
export async function* followFocus() {
  await reveal();
  const inFrame = frameIdOf(focusedElement() ?? document.documentElement);
  if (inFrame) yield { inFrame, action: { target: "" } };
}
