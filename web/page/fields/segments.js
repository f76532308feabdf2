// Fills date and time fields that are made of segments: one of them, or all from a whole date.
import { Refusal } from "../base/calls.js";
import { capitalized, fold, quote, tidy } from "../base/text.js";
import { heldBy, languagesAround, offsetOf, PARTS, segmentsOf } from "../dom/date_parts.js";
import { nameOf } from "../dom/names.js";
import { isReadOnly, isTextInput, roleOf } from "../dom/roles.js";
import { focusedElement, lineage } from "../dom/tree.js";
import { shownValue } from "../dom/values.js";
import { nextTask, until } from "../dom/waiting.js";
import { focusOn } from "../input/focus.js";
import { park } from "../input/leaving.js";
import { asTarget } from "../outline/targets.js";
import { leave } from "./commit.js";
import { Field } from "./field.js";
import { positionOf, setSlider } from "./slider.js";
import { Mover } from "./slider_moves.js";

/** @typedef {import("../dom/date_parts.js").Segment} Segment */
/** @typedef {import("../outline/targets.js").Target} Target */
/** @typedef {import("../input/steps.js").Step} Step */
/** @typedef {Map<Segment, string>} Values each as `heldBy` gives it */

const READ_BACK_MS = 400;
const DATE = /^(?<year>\d{4})-(?<month>\d\d?)(-(?<day>\d\d?))?(?:[T ]+|$)/;
const TIME = /^(?<hour>\d\d?):(?<minute>\d\d)(:(?<second>\d\d))? ?((?<half>[ap])\.?m\.?)?$/i;
/** @type {Record<string, number[] | undefined>} */
const RANGES = { month: [1, 12], day: [1, 31], hour: [0, 24], minute: [0, 59], second: [0, 59] };

/** @param {Segment} segment */
function targetOf({ element }) {
  return asTarget({ element, role: roleOf(element), name: nameOf(element, roleOf(element)) });
}

/** @param {Segment} segment */
function takesDigits({ element }) {
  return element.matches(":read-write, [inputmode]");
}

/** @param {Segment} segment */
function rangeOf({ element, part }) {
  return RANGES[part ?? ""] ?? [Number(element.ariaValueMin ?? 0), Number(element.ariaValueMax ?? 9999)];
}

/**
 * @param {Segment} segment
 * @param {string} text
 */
function unfit(segment, text) {
  const takes = segment.part === "dayPeriod" ? "AM or PM" : `a number from ${rangeOf(segment).join(" to ")}`;
  return new Refusal(`${capitalized(targetOf(segment).description)} takes ${takes}, not ${quote(text, 60)}.`);
}

/**
 * @param {Segment} segment
 * @param {string} text
 * @returns {string | undefined} as `heldBy` would give it, if the segment takes it
 */
function valueFor({ element, part }, text) {
  const word = fold(text);
  if (word === "") return "";
  if (part === "dayPeriod") return /^[ap]\.?(m|$)/.test(word) ? `${word[0]}m` : undefined;
  if (/^\d+$/.test(word)) {
    const [min, max] = rangeOf({ element, part });
    return Number(word) >= min && Number(word) <= max ? String(Number(word)) : undefined;
  }
  for (let month = 1; part === "month" && month <= 12; month++) {
    const names = languagesAround(element).flatMap((tag) =>
      /** @type {const} */ (["long", "short"]).map((form) =>
        fold(new Date(2001, month - 1).toLocaleString(tag, { month: form })),
      ),
    );
    if (names.includes(word)) return String(month);
  }
  return undefined;
}

/**
 * @param {Segment[]} segments of one date
 * @param {string} text 2024-12-31, 13:45, both, or the parts in the order in which they are shown
 * @returns {Record<string, string | undefined> | undefined} by part
 */
function partsIn(segments, text) {
  const date = DATE.exec(text);
  const rest = text.slice(date?.[0].length);
  const time = TIME.exec(rest)?.groups;
  if (!time && (!date || rest)) {
    const words = text.match(/\d+|\p{L}+/gu) ?? [];
    if (words.length !== segments.length) return undefined;
    const parts = Object.fromEntries(segments.map(({ part }, at) => [part, words[at]]));
    return parts.year && parts.year.length !== 4 ? undefined : parts;
  }
  if (!time) return { ...date?.groups };
  const hour = time.half ? (Number(time.hour) % 12) + (/p/i.test(time.half) ? 12 : 0) : Number(time.hour);
  if (hour > 23) return undefined;
  const has = (/** @type {string} */ wanted) => segments.some(({ part }) => part === wanted);
  const clock = has("dayPeriod") ? { hour: `${hour % 12 || 12}`, dayPeriod: hour < 12 ? "am" : "pm" } : {};
  const second = has("second") || Number(time.second) ? (time.second ?? "0") : undefined;
  return { ...date?.groups, hour: `${hour}`, minute: time.minute, second, ...clock };
}

/**
 * @param {Segment[]} segments of one date
 * @param {string} text
 * @param {string} subject
 * @returns {[Segment, string][]} in the order to set them in
 */
function valuesOfWhole(segments, text, subject) {
  if (text === "") return segments.map((segment) => [segment, ""]);
  const parts = partsIn(segments, text) ?? {};
  const given = PARTS.filter((part) => parts[part] !== undefined);
  const values = given.flatMap((part) => {
    const segment = segments.find((one) => one.part === part);
    const value = segment && valueFor(segment, parts[part] ?? "");
    if (segment && value === undefined) throw unfit(segment, parts[part] ?? "");
    return segment && value !== undefined ? [/** @type {[Segment, string]} */ ([segment, value])] : [];
  });
  const [year, month, day] = ["year", "month", "day"].map((part) =>
    Number(values.find(([segment]) => segment.part === part)?.[1]),
  );
  const isNoDay = new Date(Date.UTC(year, month - 1, day)).getUTCDate() < day;
  if (given.length > 0 && values.length === given.length && !isNoDay) return values;
  const has = (/** @type {string} */ wanted) => segments.some(({ part }) => part === wanted);
  const form = [has("month") && (has("day") ? "2024-12-31" : "2024-12"), has("minute") && "13:45"];
  const what = has("month") ? "a date" : "a time";
  throw new Refusal(
    `${subject} takes ${what} such as ${form.filter(Boolean).join("T")}, not ${quote(text, 60)}.`,
  );
}

/**
 * The dates of a field. It has two if it is for a range.
 * @param {Segment[]} segments
 */
function datesAmong(segments) {
  /** @type {Segment[][]} */
  const dates = [];
  for (const segment of segments.filter(({ part }) => part)) {
    const last = dates.at(-1);
    if (last?.every(({ part }) => part !== segment.part)) last.push(segment);
    else dates.push([segment]);
  }
  return dates;
}

/**
 * Types over a segment without emptying it first, and stops if the focus moves on: any further key would land in
 * its neighbour.
 * @param {Segment} segment
 * @param {string} value
 * @returns {AsyncGenerator<Step, void>}
 */
async function* setSegment(segment, value) {
  const { element, part } = segment;
  const before = heldBy(segment);
  if (before === value) return;
  const target = targetOf(segment);
  // A segment adds a digit to those that it got since the focus came.
  if (focusedElement() === element && element instanceof HTMLElement) element.blur();
  yield* focusOn(target);
  const isOpen = () => focusedElement() === element;
  if (isTextInput(element)) element.select();
  for (let presses = 0; value === "" && presses < 6 && heldBy(segment) !== "" && isOpen(); presses++) {
    yield { input: { keys: "Backspace" } };
    await nextTask();
  }
  const width = RANGES[part ?? ""] ? 2 : (element.ariaValueMax?.length ?? 0);
  const keys = part === "dayPeriod" ? value.slice(0, 1) : value.padStart(value ? width : 0, "0");
  for (const key of takesDigits(segment) ? keys : "") {
    if (!isOpen()) break;
    yield { input: { type: key } };
    await nextTask();
  }
  if (takesDigits(segment) && (await until(READ_BACK_MS, () => heldBy(segment) === value || undefined)))
    return;
  if (heldBy(segment) !== before || value === "" || !isOpen()) return;
  // It takes only the arrows. The first of them fills an empty one, or turns the half of the day.
  const mover = new Mover(target, () => positionOf(element));
  if (before === "" || part === "dayPeriod") yield* mover.send({ keys: "ArrowUp" });
  if (part !== "dayPeriod") yield* mover.moveTo(Number(value) - offsetOf(segment));
  else if (heldBy(segment) !== value) yield* mover.send({ keys: "ArrowDown" });
}

/** @param {Segment[]} segments as a person reads them, with what stands between them */
function shownTogether(segments) {
  const [first, last] = [segments[0].element, segments[segments.length - 1].element];
  const field = lineage(first).find((outer) => outer.contains(last));
  const isPlain =
    segments.every(takesDigits) && !field?.querySelector("input:not([hidden], [tabindex='-1'])");
  const texts = segments.map(({ element }) =>
    tidy(isTextInput(element) ? element.value : element.textContent),
  );
  const range = new Range();
  range.setStartBefore(first);
  range.setEndAfter(last);
  return quote(isPlain && tidy(String(range)).length < 50 ? tidy(String(range)) : texts.join(" "));
}

/**
 * Leaves the field as a whole, which commits it and closes its calendar.
 * @param {Segment[]} segments
 * @returns {AsyncGenerator<Step, void>}
 */
async function* leaveSegments(segments) {
  const focused = focusedElement();
  const whole = lineage(segments[0].element).find((outer) =>
    segments.every(({ element }) => outer.contains(element)),
  );
  if (!focused || !whole) return;
  yield* leave(new Field({ ...targetOf(segments[0]), element: whole }));
  park(focused);
}

/**
 * @param {Target} target
 * @param {Segment[]} segments all of the field
 * @param {[Segment, string][]} wanted
 * @returns {import("../input/steps.js").Steps}
 */
async function* setSegments({ element, description }, segments, wanted) {
  /** @type {Values} */
  const old = new Map(segments.map((segment) => [segment, heldBy(segment)]));
  const others = segments.filter((segment) => !wanted.some(([one]) => one === segment));
  const isChanged = (/** @type {Segment} */ segment) => heldBy(segment) !== old.get(segment);
  const missed = () => wanted.find(([segment, value]) => heldBy(segment) !== value)?.[0];
  for (const [segment, value] of wanted) yield* setSegment(segment, value);
  // A year passes through others as it is typed, and those may have no 29 February.
  const typedYear = wanted.some(([{ part }]) => part === "year");
  for (const other of others.filter((one) => isChanged(one) && (typedYear || heldBy(one) === "")))
    yield* setSegment(other, old.get(other) ?? "");
  // Leaving a date that is half filled may empty it.
  const isWhole = datesAmong(segments).every((date) => new Set(date.map((one) => !heldBy(one))).size === 1);
  if (!missed() && isWhole) yield* leaveSegments(segments);
  const wrong = missed();
  if (!wrong) {
    const isOne = wanted.length === 1 && wanted[0][0].element === element;
    const remarks = others
      .filter(isChanged)
      .map((other) => `\nThat changed ${targetOf(other).description} to ${shownValue(other.element)}.`);
    if (segments.some((segment) => segment.element.closest('[aria-invalid="true"]')))
      remarks.push("\nThe page marks that as invalid.");
    return `Set ${description} to ${isOne ? shownValue(element) : shownTogether(segments)}.${remarks.join("")}`;
  }
  const why = `${capitalized(targetOf(wrong).description)} did not keep the value, and showed ${shownValue(wrong.element)}.`;
  const inOrder = segments.toSorted(
    (one, other) => PARTS.indexOf(one.part ?? "year") - PARTS.indexOf(other.part ?? "year"),
  );
  const changed = segments.some(isChanged);
  for (const segment of inOrder) yield* setSegment(segment, old.get(segment) ?? "");
  if (changed) yield* leaveSegments(segments);
  const state = segments.some(isChanged) ? "and could not be put back" : "as before";
  throw new Refusal(`${why} The field holds ${shownTogether(segments)}, ${state}.`);
}

/**
 * @param {Target} target a segment, or the group of them
 * @param {string[]} texts two for a range
 * @returns {import("../input/steps.js").Steps}
 */
export async function* fillSegments(target, texts) {
  const { element, description } = target;
  const subject = capitalized(description);
  const segments = segmentsOf(element);
  const own = segments.find((segment) => segment.element === element);
  if (isReadOnly(own?.element ?? segments[0].element)) throw new Refusal(`${subject} is read-only.`);
  const [text = ""] = texts.map((one) => one.trim());
  if (own && texts.length === 1 && !/\d\D+\d/.test(text)) {
    const value = valueFor(own, text);
    if (value !== undefined) return yield* setSegments(target, segments, [[own, value]]);
    if (!takesDigits(own)) return yield* setSlider(target, text);
    throw unfit(own, text);
  }
  const all = datesAmong(segments);
  const given = texts.length > 1 ? texts : text.split(/\s+(?:[-–/]|to)\s+/, 3);
  const isOne = all.length === 1 || (own && given.length === 1);
  const dates = isOne ? all.filter((date) => !own || date.includes(own)) : all;
  const wholes = isOne ? texts : text === "" ? dates.map(() => "") : given;
  if (dates.length === 0) throw new Refusal(`${subject} takes one number, not ${quote(text, 60)}.`);
  if (wholes.length !== dates.length)
    throw new Refusal(
      `${subject} takes ${dates.length === 1 ? "one date" : `a list of ${dates.length} dates`}.`,
    );
  const wanted = dates.flatMap((date, at) => valuesOfWhole(date, wholes[at].trim(), subject));
  return yield* setSegments(target, segments, wanted);
}
