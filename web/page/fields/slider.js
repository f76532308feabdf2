// Sliders, and spinners that go by the arrow keys. One that cannot be brought to the value is put back.
import { Refusal } from "../base/calls.js";
import { capitalized, fold, quote, quoteAll, tidy } from "../base/text.js";
import { nameOf } from "../dom/names.js";
import { isReadOnly, roleOf, SLIDERS } from "../dom/roles.js";
import { lineage } from "../dom/tree.js";
import { fieldValue } from "../dom/values.js";
import { focusOn } from "../input/focus.js";
import { reachablePoint, surfaceOf } from "../input/pointer.js";
import { asTarget } from "../outline/targets.js";
import { leaveAndPark } from "./commit.js";
import { boundOf, isNear, isUpright, Mover, RangeMover, trackOf } from "./slider_moves.js";
import { refuseOutOfRange } from "./typing.js";

/** @typedef {import("../outline/targets.js").Target} Target */
/** @typedef {import("../input/steps.js").Step} Step */
/** @typedef {import("../input/steps.js").Steps} Steps */

const NUMBER = /[-−]?\d+(,\d{3})*(\.\d+)?/g;
const MAX_LABELS = 120;
/** With no more stops than this, a slider whose label is another number counts the places in a list. */
const MAX_LIST_STOPS = 30;

/**
 * @param {Element} slider
 * @returns {slider is HTMLInputElement}
 */
function isRange(slider) {
  return slider instanceof HTMLInputElement && slider.type === "range";
}

/** @param {Element} slider */
function labelOf(slider) {
  return tidy(slider.ariaValueText ?? fieldValue(slider));
}

/** @param {string} text such as "$1,200", but not a sentence with a number in it */
function numberIn(text) {
  if (!/^(\S+ )?\S*\d\S*( \S+){0,2}$/.test(text.trim())) return Number.NaN;
  const [number, another] = text.match(NUMBER) ?? [];
  return number && !another ? Number(number.replaceAll(",", "").replace("−", "-")) : Number.NaN;
}

/** @param {Element} slider */
export function positionOf(slider) {
  if (isRange(slider)) return slider.valueAsNumber;
  const position = Number.parseFloat(slider.ariaValueNow ?? fieldValue(slider));
  // Some round the one and not the other.
  const label = Number(slider.ariaValueText || Number.NaN);
  return Math.abs(label - position) <= 0.051 && slider.ariaValueNow?.includes(".") ? label : position;
}

/** @param {Target} target */
function moverOf(target) {
  return new (isRange(target.element) ? RangeMover : Mover)(target, () => positionOf(target.element));
}

/**
 * The thumbs that share a track with this one, and itself, in the page's order.
 * @param {Element} slider
 */
function thumbsWith(slider) {
  const size = isUpright(slider) ? "height" : "width";
  const across = isUpright(slider) ? "x" : "y";
  const boxOf = (/** @type {Element} */ thumb) => (surfaceOf(thumb) ?? thumb).getBoundingClientRect();
  const length = trackOf(slider)?.getBoundingClientRect()[size] ?? 0;
  for (const outer of lineage(slider).slice(1, 6)) {
    if (outer.getBoundingClientRect()[size] > length * 1.15) break;
    const thumbs = [...outer.querySelectorAll(SLIDERS)].filter(
      (thumb) => surfaceOf(thumb) && Math.abs(boxOf(thumb)[across] - boxOf(slider)[across]) < 4,
    );
    if (thumbs.length > 1) return thumbs;
  }
  return [slider];
}

/** @param {Element} thumb */
function thumbTarget(thumb) {
  return asTarget({ element: thumb, role: "slider", name: nameOf(thumb, "slider") });
}

/**
 * @param {Target} target
 * @param {string} text
 * @returns {number | undefined} the position that the text asks for, unless it is a label
 */
function positionAskedBy({ element, description }, text) {
  const subject = capitalized(description);
  const [position, min, max] = [positionOf(element), boundOf(element, "min"), boundOf(element, "max")];
  const label = labelOf(element);
  const labelled = numberIn(label);
  const hasOwnLabels = element.ariaValueText !== null && !isNear(labelled, position);
  const hasUnit = !hasOwnLabels && fold(label.replace(NUMBER, "")) === fold(text.replace(NUMBER, ""));
  const wanted = hasUnit ? numberIn(text) : Number(text.trim() || Number.NaN);
  const fits = !Number.isNaN(wanted) && !(wanted < min) && !(wanted > max);
  const isList = !Number.isNaN(labelled) && Number.isInteger(position) && max - min >= 2;
  if (hasOwnLabels && (!fits || Number.isNaN(position) || (isList && max - min <= MAX_LIST_STOPS)))
    return undefined;
  if (Number.isNaN(position))
    throw new Refusal(`${subject} does not tell its value. Use browser_press with arrow keys.`);
  if (isRange(element))
    return Number(refuseOutOfRange(element, Number.isNaN(wanted) ? text : `${wanted}`, subject, "a number"));
  if (fits) return wanted;
  const bounds = Number.isNaN(min + max) ? "" : ` from ${min} to ${max}`;
  throw new Refusal(`${subject} takes a number${bounds}, not ${quote(text, 60)}.`);
}

/**
 * @param {Element} slider
 * @param {string} text
 */
function showsLabel(slider, text) {
  const label = labelOf(slider);
  return fold(label) === fold(text) || (text.trim() !== "" && numberIn(label) === Number(text));
}

/**
 * Moves it until it shows the label: straight there if labels are numbers, and otherwise stop by stop.
 * @param {Target} target
 * @param {string} text
 * @returns {AsyncGenerator<Step, string>} why it is not there
 */
async function* seekLabel(target, text) {
  const { element } = target;
  if (showsLabel(element, text)) return "";
  if (!Number.isNaN(numberIn(text) + numberIn(labelOf(element)))) {
    const mover = new Mover(target, () => numberIn(labelOf(element)));
    yield* mover.moveTo(numberIn(text));
    return whyNotAt(mover, numberIn(text));
  }
  const labels = [labelOf(element)];
  const mover = new Mover(target, () => {
    if (!labels.includes(labelOf(element))) labels.push(labelOf(element));
    return labels.indexOf(labelOf(element));
  });
  for (const pair of mover.arrowPairs()) {
    for (const key of pair.toReversed()) {
      const passed = new Set();
      while (passed.size < MAX_LABELS && !passed.has(mover.read()) && !showsLabel(element, text)) {
        passed.add(mover.read());
        yield* mover.send({ keys: key });
      }
    }
    if (labels.length > 1) break;
  }
  return `has no stop ${quote(text, 60)}. It has: ${quoteAll(labels)}`;
}

/**
 * @param {Mover} mover
 * @param {number} wanted
 */
function whyNotAt({ stopsAround, read }, wanted) {
  if (stopsAround.length > 0)
    return `does not stop at ${wanted}. The nearest are ${stopsAround.join(" and ")}`;
  return `does not stop at ${wanted}. It went no nearer than ${read()}`;
}

/**
 * @param {Target} target
 * @returns {AsyncGenerator<Step, void>}
 */
async function* takeHold(target) {
  // One that takes no keys can still be dragged.
  if (target.role === "slider" && !target.element.matches("input, button, a[href], [tabindex]"))
    await reachablePoint(target);
  else yield* focusOn(target);
}

/**
 * @param {Target} target
 * @param {number} wanted
 */
function refuseToPass({ element, description }, wanted) {
  const thumbs = thumbsWith(element);
  const own = thumbs.indexOf(element);
  const rises = thumbs.every((thumb, at) => at === 0 || positionOf(thumb) >= positionOf(thumbs[at - 1]));
  const passed = thumbs.find(
    (thumb, at) => (at > own && wanted > positionOf(thumb)) || (at < own && wanted < positionOf(thumb)),
  );
  if (rises && passed) {
    throw new Refusal(
      `${capitalized(description)} cannot pass ${thumbTarget(passed).description}, which is at ${quote(labelOf(passed))}. Set that first, or give a list with a value for each.`,
    );
  }
}

/**
 * @param {Target} target
 * @param {string} text a number, or one of its labels
 * @returns {Steps}
 */
export async function* setSlider(target, text) {
  const { element, description } = target;
  const subject = capitalized(description);
  if (isReadOnly(element) && roleOf(element) === "slider") throw new Refusal(`${subject} is read-only.`);
  const wanted = positionAskedBy(target, text);
  if (wanted !== undefined && target.role === "slider") refuseToPass(target, wanted);
  const old = { position: positionOf(element), label: labelOf(element) };
  const others = thumbsWith(element).flatMap((thumb) =>
    thumb === element ? [] : { thumb, was: labelOf(thumb) },
  );
  yield* takeHold(target);
  const mover = moverOf(target);
  const isSet = () =>
    wanted === undefined ? showsLabel(element, text) : isNear(positionOf(element), wanted);
  let why = "";
  if (wanted === undefined) why = yield* seekLabel(target, text);
  else yield* mover.moveTo(wanted);
  if (isSet()) {
    yield { input: {}, meaning: `Set ${description} to ${quote(labelOf(element))}.` };
    await leaveAndPark(element);
    why = `took the value, but changed it to ${quote(labelOf(element))} on leaving`;
  } else if (wanted !== undefined) {
    why = whyNotAt(mover, wanted);
  }
  const succeeded = isSet();
  if (!succeeded && Number.isNaN(old.position)) yield* seekLabel(target, old.label);
  else if (!succeeded) yield* mover.moveTo(old.position);
  const pushed = others
    .filter(({ thumb, was }) => labelOf(thumb) !== was)
    .map(({ thumb }) => `\nThat moved ${thumbTarget(thumb).description} to ${quote(labelOf(thumb))}.`)
    .join("");
  const label = quote(labelOf(element));
  if (succeeded) return `Set ${description} to ${label}.${pushed}`;
  if (!element.isConnected)
    throw new Refusal(`${subject} was drawn anew while it was moved. Take a snapshot to see where it is.`);
  const state = labelOf(element) === old.label ? `as before` : `and was at ${quote(old.label)} before`;
  throw new Refusal(`${subject} ${why}. It is at ${label}, ${state}.${pushed}`);
}

/**
 * The thumbs of a slider that the element is one of, or holds.
 * @param {Element} element
 */
export function thumbsOf(element) {
  if (element.matches(SLIDERS)) return thumbsWith(element);
  const inner = [...element.querySelectorAll(SLIDERS)];
  const isAll = inner.length > 0 && !element.querySelector("[type=radio], [type=checkbox], [aria-checked]");
  return isAll && thumbsWith(inner[0]).length === inner.length ? inner : [];
}

/**
 * Sets each thumb of one slider, in an order in which none has to pass another.
 * @param {Target} target
 * @param {string[]} texts
 * @returns {Steps}
 */
export async function* setThumbs({ element, description }, texts) {
  const thumbs = thumbsOf(element);
  if (texts.length !== thumbs.length) {
    const takes = thumbs.length === 1 ? "one value" : `a list of ${thumbs.length} values`;
    throw new Refusal(`${capitalized(description)} takes ${takes}, not ${texts.length}.`);
  }
  const moves = thumbs.map((thumb, at) => ({ thumb, text: texts[at] }));
  const rises = moves.filter(({ thumb, text }) => numberIn(text) > positionOf(thumb));
  /** @type {string[]} */
  const done = [];
  for (const { thumb, text } of [...rises.toReversed(), ...moves.filter((move) => !rises.includes(move))]) {
    try {
      done.push(yield* setSlider(thumbTarget(thumb), text));
    } catch (problem) {
      throw problem instanceof Refusal ? new Refusal([problem.message, ...done].join("\n")) : problem;
    }
  }
  return done.join("\n");
}
