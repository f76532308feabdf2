// Fields that take one of a set of values: checkboxes, radios, selects, dates and ranges.
import { Refusal } from "../base/calls.js";
import { capitalized, fold, quote, quoteAll, tidy } from "../base/text.js";
import { statesByLook } from "../dom/looks.js";
import { nameOf } from "../dom/names.js";
import { CHECKED_ROLES, checkedState, isReadOnly } from "../dom/roles.js";
import { fieldValue, offeredOptions, optionLabel, shownValue } from "../dom/values.js";
import { scopeOf } from "../dom/visibility.js";
import { nextTask, until } from "../dom/waiting.js";
import { clickOn, PressedOnly } from "../input/clicking.js";
import { focusOn } from "../input/focus.js";
import { flatten, outline } from "../outline/outline.js";
import { asTarget } from "../outline/targets.js";
import { refuseOutOfRange } from "./typing.js";

/** @typedef {import("../outline/targets.js").Target} Target */
/** @typedef {import("../input/steps.js").Steps} Steps */

const READ_BACK_MS = 600;
/** @type {Record<string, string>} */
const VALUE_FORMS = {
  date: "a date such as 2024-12-31",
  time: "a time such as 13:45",
  "datetime-local": "a date and time such as 2024-12-31T13:45",
  month: "a month such as 2024-12",
  week: "a week such as 2024-W52",
  color: "a colour such as #ff8800",
};

/**
 * The one whose name is the text: exactly, or else apart from case.
 * @template T
 * @param {T[]} options
 * @param {(option: T) => string} nameOfOption
 * @param {string} wanted
 */
export function optionNamed(options, nameOfOption, wanted) {
  return (
    options.find((option) => nameOfOption(option) === tidy(wanted)) ??
    options.find((option) => fold(nameOfOption(option)) === fold(wanted))
  );
}

/**
 * @param {string} description
 * @param {string} wanted
 * @param {string[]} names
 * @param {boolean} [isFiltered] whether typed text may have kept others out of the list
 */
export function noSuchOption(description, wanted, names, isFiltered = false) {
  const start = fold(wanted).slice(0, 3);
  const likeliestFirst =
    names.length > 25
      ? names.toSorted(
          (one, other) => Number(fold(other).includes(start)) - Number(fold(one).includes(start)),
        )
      : names;
  const lead = isFiltered ? "It may have other options than these" : "It takes";
  const cure = names.length > 0 ? ` ${lead}: ${quoteAll(likeliestFirst)}.` : "";
  return new Refusal(`${capitalized(description)} has no option ${quote(wanted, 60)}.${cure}`);
}

/** @param {Element} element a button or the like, gives whether it is on if only its looks tell */
export function switchedByLook(element) {
  const scope = element.matches("input, [aria-checked], [aria-pressed]") ? undefined : scopeOf(element);
  const states = scope ? statesByLook(scope, "control") : [];
  return states.includes("on") || (states.includes("off") ? false : undefined);
}

/** @param {Element} element */
function stateOf(element) {
  return switchedByLook(element) ?? checkedState(element);
}

/**
 * @param {Target} target
 * @param {import("../dom/values.js").Value} value
 * @returns {Steps}
 */
export async function* setChecked(target, value) {
  const { element, role, description } = target;
  const subject = capitalized(description);
  const wanted = { true: true, false: false }[String(value).toLowerCase()];
  if (wanted === undefined) throw new Refusal(`${subject} takes true or false.`);
  const state = wanted ? "checked" : "unchecked";
  if (stateOf(element) === wanted) return `${subject} was already ${state}.`;
  if (!wanted && role.endsWith("radio"))
    throw new Refusal(`${subject} cannot be unchecked. Check another of its group.`);
  const done = `${capitalized(state)} ${description}.`;
  const name = nameOf(element, role);
  // If the page replaces the control, the state is read from the one at the same position.
  const { x, y } = element.getBoundingClientRect();
  const current = () =>
    element.isConnected
      ? element
      : flatten(outline(document.body, { limit: 1 })).find(
          (item) =>
            item.role === role &&
            item.name === name &&
            Math.hypot(item.scope.rect.x - x, item.scope.rect.y - y) < 3,
        )?.element;
  const stateNow = () => {
    const box = current();
    return box && stateOf(box);
  };
  const before = stateOf(element);
  // A box with three states may pass through the third.
  for (let clicks = 0; clicks === 0 || (clicks === 1 && stateNow() !== before); clicks++) {
    const box = current() ?? element;
    try {
      yield* clickOn(
        box === element ? target : asTarget({ element: box, role, name }),
        `Clicked ${description}.`,
      );
    } catch (problem) {
      // A menu's item may act on the press. What came of that is read back below.
      if (!(problem instanceof PressedOnly)) throw problem;
    }
    await nextTask();
    if (await until(READ_BACK_MS, () => stateNow() === wanted || undefined)) return done;
    if (stateNow() === undefined) return `Clicked ${description}, and the page then took it away.`;
  }
  const now = stateNow() === before ? "" : " It is no longer as it was: take a snapshot.";
  throw new Refusal(`${subject} was clicked, but did not become ${state}.${now}`);
}

/**
 * @param {Target} group
 * @param {string[]} names
 * @returns {Steps}
 */
export async function* chooseInGroup({ element, description }, names) {
  const options = flatten(outline(element)).filter(({ role }) => CHECKED_ROLES.has(role));
  const chosen = names.map((name) => {
    const option = optionNamed(options, (item) => item.name, name);
    if (!option)
      throw noSuchOption(
        description,
        name,
        options.map((item) => item.name),
      );
    return option;
  });
  if (chosen.filter(({ role }) => role === "radio").length > 1)
    throw new Refusal(`${capitalized(description)} takes one option.`);
  const changed = [];
  try {
    for (const option of options) {
      const wanted = chosen.includes(option);
      if ((!wanted && option.role === "radio") || checkedState(option.element) === wanted) continue;
      changed.push(yield* setChecked(asTarget(option), wanted));
    }
  } catch (problem) {
    throw problem instanceof Refusal ? new Refusal([problem.message, ...changed].join("\n")) : problem;
  }
  return `Chose ${quoteAll(chosen.map(({ name }) => name))} in ${description}.`;
}

/**
 * Typing cannot set these fields, so the value is assigned, which fires no event. One key then moves it a step
 * away and another moves it back. Only the second's events reach the page, and they are trusted ones.
 * @param {HTMLInputElement | HTMLSelectElement} field with the focus
 * @param {() => void} set
 * @param {string} keys none where no pair would do
 * @param {string} meaning
 * @returns {AsyncGenerator<import("../input/steps.js").Step, void>}
 */
async function* setAndAnnounce(field, set, keys, meaning) {
  const state = () => (field instanceof HTMLSelectElement ? field.selectedIndex : field.value);
  set();
  const wanted = state();
  let heard = false;
  const listening = new AbortController();
  /** @param {Event} event */
  const filter = (event) => {
    heard ||= event.type === "input" && state() === wanted;
    if (!heard) event.stopImmediatePropagation();
  };
  const root = field.getRootNode();
  for (const type of ["input", "change"]) {
    (root === document ? window : root).addEventListener(type, filter, {
      capture: true,
      signal: listening.signal,
    });
  }
  try {
    yield { input: { keys }, meaning };
  } finally {
    listening.abort();
  }
  if (!heard) {
    set();
    field.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
    field.dispatchEvent(new Event("change", { bubbles: true }));
  }
  await nextTask();
}

/**
 * @param {Target} target
 * @param {HTMLSelectElement} select
 * @param {string[]} names
 * @returns {Steps}
 */
export async function* chooseInSelect(target, select, names) {
  const { description } = target;
  const subject = capitalized(description);
  if (!select.multiple && names.length !== 1)
    throw new Refusal(`${subject} takes one option, not ${names.length}.`);
  yield* focusOn(target);
  const offered = () => offeredOptions(select);
  /** @type {HTMLOptionElement[]} */
  const chosen = [];
  for (const name of names) {
    // The options may still be loading after a change to another field.
    const option = await until(
      300,
      () => optionNamed(offered(), optionLabel, name) ?? offered().find(({ value }) => value === name),
    );
    if (!option) throw noSuchOption(description, name, offered().map(optionLabel));
    if (option.matches(":disabled"))
      throw new Refusal(`The option ${quote(optionLabel(option))} of ${description} is disabled.`);
    chosen.push(option);
  }
  const labels = offered()
    .filter((option) => chosen.includes(option))
    .map(optionLabel);
  const done = `Selected ${quoteAll(labels) || "nothing"} in ${description}.`;
  if ([...select.options].every((option) => option.selected === chosen.includes(option))) return done;
  const set = () => {
    for (const option of select.options)
      if (select.multiple || chosen.includes(option)) option.selected = chosen.includes(option);
  };
  const isLast = chosen[0] === offered().findLast((option) => !option.matches(":disabled"));
  // On a Mac the arrows open the list instead.
  const arrowsStep = !select.multiple && !navigator.userAgent.includes("Macintosh");
  yield* setAndAnnounce(
    select,
    set,
    arrowsStep ? (isLast ? "ArrowUp ArrowDown" : "ArrowDown ArrowUp") : "",
    done,
  );
  if (fieldValue(select) !== labels.join(", "))
    throw new Refusal(`${subject} did not keep the choice. It holds ${shownValue(select)}.`);
  return done;
}

/**
 * @param {Target} target
 * @param {HTMLInputElement} input a date, a time or a colour
 * @param {string} text
 * @returns {Steps}
 */
export async function* setTypedValue(target, input, text) {
  const subject = capitalized(target.description);
  const { type } = input;
  if (isReadOnly(input)) throw new Refusal(`${subject} is read-only.`);
  if (type === "color" && !/^#[0-9a-f]{6}$/i.test(text))
    throw new Refusal(`${subject} takes ${VALUE_FORMS.color}, not ${quote(text, 60)}.`);
  const value = text === "" ? "" : refuseOutOfRange(input, text.trim(), subject, VALUE_FORMS[type]);
  yield* focusOn(target);
  const isSet = () => input.value === value;
  const done = `Set ${target.description} to ${quote(value)}.`;
  if (isSet()) return done;
  const keys = type === "color" || !value ? "" : "ArrowUp ArrowDown";
  yield* setAndAnnounce(input, () => (input.value = value), keys, done);
  if (!isSet()) throw new Refusal(`${subject} did not keep the value. It holds ${shownValue(input)}.`);
  return value && input.ariaInvalid === "true" ? `${done}\nThe page marks that as invalid.` : done;
}
