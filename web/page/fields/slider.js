// Sliders and spinners that a page draws itself.
import { Refusal } from "../base/calls.js";
import { capitalized, quote } from "../base/text.js";
import { fieldValue, shownValue } from "../dom/values.js";
import { until } from "../dom/waiting.js";
import { focusOn } from "../input/focus.js";

/** @typedef {import("../outline/targets.js").Target} Target */
/** @typedef {import("../input/steps.js").Steps} Steps */

const READ_BACK_MS = 600;

/**
 * A slider that the page draws itself: moved by arrow keys, and read from aria-valuenow.
 * @param {Target} target
 * @param {string} text
 * @returns {Steps}
 */
export async function* setSlider(target, text) {
  const { element, description } = target;
  const subject = capitalized(description);
  const read = (/** @type {string} */ which) =>
    Number.parseFloat(
      element.getAttribute(`aria-value${which}`) ?? (which === "now" ? fieldValue(element) : ""),
    );
  const wanted = text.trim() ? Number(text) : Number.NaN;
  if (Number.isNaN(read("now")))
    throw new Refusal(`${subject} does not tell its value. Use browser_press with arrow keys.`);
  if (Number.isNaN(wanted) || wanted < read("min") || wanted > read("max")) {
    const bounds = Number.isNaN(read("min") + read("max")) ? "" : ` from ${read("min")} to ${read("max")}`;
    throw new Refusal(`${subject} takes a number${bounds}, not ${quote(text, 60)}.`);
  }
  yield* focusOn(target);
  const [less, more] =
    target.role === "slider" && element.ariaOrientation !== "vertical" ? ["Left", "Right"] : ["Down", "Up"];
  // The first press measures the step, from which the number of further presses follows.
  for (let presses = 1, round = 0; presses > 0 && round < 20 && read("now") !== wanted; round++) {
    const before = read("now");
    yield { input: { keys: ` Arrow${wanted > before ? more : less}`.repeat(presses) } };
    if (!(await until(READ_BACK_MS, () => read("now") !== before || undefined))) break;
    presses = Math.min(
      200,
      Math.round(Math.abs(((wanted - read("now")) * presses) / (read("now") - before))),
    );
  }
  if (read("now") !== wanted)
    throw new Refusal(`${subject} does not stop at ${wanted}. It holds ${shownValue(element)}.`);
  return `Set ${description} to ${shownValue(element)}.`;
}
