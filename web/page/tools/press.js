// browser_press: sends keys or text to a target, or to whatever has the focus.
import { Refusal } from "../base/calls.js";
import { capitalized, quote } from "../base/text.js";
import { describeElement } from "../dom/names.js";
import { isPassword } from "../dom/passwords.js";
import { isEditor, isTextInput } from "../dom/roles.js";
import { focusedElement, holds } from "../dom/tree.js";
import { fieldValue, shownValue } from "../dom/values.js";
import { changeCount, nextTask } from "../dom/waiting.js";
import { awaitOptions, noteShown, suggests } from "../fields/dropdown.js";
import { describeInRow, describeTyped, setsOff } from "../guards/risks.js";
import { watchingValidation } from "../input/clicking.js";
import { focusOn, followFocus } from "../input/focus.js";

/** @typedef {import("../outline/targets.js").Target} Target */
/** @typedef {import("../input/steps.js").Step} Step */

/**
 * @param {import("../input/steps.js").Input} input
 * @param {string} meaning
 * @returns {AsyncGenerator<Step, void>}
 */
async function* send(input, meaning) {
  yield { input, meaning };
}

/**
 * @param {Target | undefined} target
 * @param {string} keys
 * @param {string} text
 * @returns {import("../input/steps.js").Steps}
 */
async function* press(target, keys, text) {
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

/** @type {import("../tool.js").Tool} */
export const tool = {
  actions: {
    press: {
      onTarget: (target, { keys, text }) => press(target, keys, text),
      withoutTarget: ({ keys, text }) => press(undefined, keys, text),
      describe({ keys, text }, element) {
        if (text) return `Type ${describeTyped(text, element)} in ${describeInRow(element)}`;
        // Enter, Space and Delete are asked about as they are sent, with the reason if they are risky.
        return setsOff({ keys }) ? undefined : `Press ${keys} in ${describeInRow(element)}`;
      },
      sendsChosenKeys: true,
    },
  },
};
