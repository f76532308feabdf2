// Focus, and keys pressed one by one.
import { Refusal } from "./calls.js";
import { clickOn, watchingValidation } from "./clicking.js";
import { awaitOptions, noteShown, suggests } from "./dropdown.js";
import { describeElement } from "./names.js";
import { reachablePoint } from "./pointer.js";
import { frameIdOf, reveal } from "./revealed.js";
import { CONTROL_ROLES, isEditor, isPassword, isTextInput } from "./roles.js";
import { focusedElement, holds } from "./tree.js";
import { fieldValue, shownValue } from "./values.js";
import { changeCount, nextTask } from "./waiting.js";
import { capitalized, quote } from "./words.js";

/** @typedef {import("./targets.js").Target} Target */
/** @typedef {import("./actions.js").Step} Step */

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
  if (element instanceof HTMLElement || element instanceof SVGElement) element.focus({ preventScroll: true });
  // A click would set off a button, but is how a person gets into anything else.
  if (!hasFocus() && (!CONTROL_ROLES.has(role) || role === "textbox")) {
    yield* clickOn(target, "");
    if (role !== "textbox") return;
  }
  if (!hasFocus())
    throw new Refusal(`${capitalized(description)} does not take the focus, so it can get no keys.`);
}

/**
 * @param {import("./actions.js").Input} input
 * @param {string} meaning
 * @returns {AsyncGenerator<Step, void>}
 */
async function* send(input, meaning) {
  yield { input, meaning };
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

/**
 * @param {Target | undefined} target
 * @param {string} keys
 * @param {string} text
 * @returns {import("./actions.js").Steps}
 */
export async function* press(target, keys, text) {
  const hadFocus = target && holds(target.element, focusedElement());
  if (target) {
    yield* focusOn(target);
    yield* followFocus();
  }
  const field = focusedElement() ?? document.documentElement;
  const takesText = isTextInput(field) || isEditor(field);
  if (takesText && target && !hadFocus) getSelection()?.modify("move", "forward", "documentboundary");
  const place = target?.description ?? (field === document.body && !takesText ? "" : describeElement(field));
  const what =
    text && isPassword(field) ? `${[...text].length} hidden characters` : text ? quote(text, 60) : keys;
  const done = `${text ? "Typed" : "Pressed"} ${what}${place ? ` in ${place}` : ""}.`;
  const [before, changesBefore] = [takesText ? fieldValue(field) : "", changeCount];
  const shown = text && suggests(field) ? noteShown() : undefined;
  yield* watchingValidation(send({ keys, type: text }, done), done, field.getRootNode());
  if (!text) return done;
  await nextTask();
  if (shown) await awaitOptions(field, shown);
  const unmoved = changeCount === changesBefore && !text.includes("\n");
  if (!takesText) return unmoved ? `${done}\nNo text field had the focus.` : done;
  if (unmoved && fieldValue(field) === before && !before.includes(text)) {
    throw new Refusal(`${capitalized(place)} did not take the keys. It still holds ${shownValue(field)}.`);
  }
  return `${done}\nIt now holds ${shownValue(field)}.`;
}
