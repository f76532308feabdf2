// Picks options in the lists that a page draws itself, and checks that the field then shows them.
import { Refusal } from "../base/calls.js";
import { escapedForPattern } from "../base/secrets.js";
import { fold, quote, quoteAll } from "../base/text.js";
import { isTextInput } from "../dom/roles.js";
import { scrollRange, scrollStep } from "../dom/scrollers.js";
import { elementAt, focusedElement, holds, lineage } from "../dom/tree.js";
import { shownValue } from "../dom/values.js";
import { isVisible } from "../dom/visibility.js";
import { changeCount, settle, until } from "../dom/waiting.js";
import { clickOn } from "../input/clicking.js";
import { focusOn } from "../input/focus.js";
import { asTarget } from "../outline/targets.js";
import { choicesIn } from "./chips.js";
import { noSuchOption } from "./choices.js";
import { leave } from "./commit.js";
import { Field } from "./field.js";
import { awaitOptions, isTicked, optionFor, optionsOf } from "./options.js";
import { replaceText } from "./typing.js";

/** @typedef {import("../outline/outline.js").Item} Item */
/** @typedef {import("../input/steps.js").Step} Step */
/** @typedef {import("../input/steps.js").Steps} Steps */

const LIST_SCROLL_MS = 3000;
const READ_BACK_MS = 500;

/** The texts that the field shows: its own, and those in its frame. @param {Field} field */
export function textsOf(field) {
  const { element, value } = field;
  return [isTextInput(element) ? value : "", ...choicesIn(element).map(({ name }) => name)].filter(Boolean);
}

/**
 * @param {string} text
 * @param {string} words
 */
function hasWords(text, words) {
  return new RegExp(`(?<![\\p{L}\\p{N}])${escapedForPattern(fold(words))}(?![\\p{L}\\p{N}])`, "u").test(
    fold(text),
  );
}

/**
 * Scrolls through a list that draws only the options in view.
 * @param {Field} field
 * @param {string} wanted
 * @param {Item[]} options
 */
async function findByScrolling(field, wanted, options) {
  const names = new Set(options.map(({ name }) => name));
  // A list that draws its own scroll bar hides its overflow.
  const list = (options[0] ? lineage(options[0].element).slice(1) : []).find(
    (outer) => scrollRange(outer, true) > 2 && getComputedStyle(outer).overflowY !== "visible",
  );
  let option = optionFor(options, wanted);
  if (option || !list || (list !== field.element && holds(list, field.element)))
    return { option, names: [...names] };
  const deadline = performance.now() + LIST_SCROLL_MS;
  list.scrollTo({ top: 0, behavior: "instant" });
  await settle();
  do {
    const drawn = optionsOf(field);
    for (const { name } of drawn) names.add(name);
    option = optionFor(drawn, wanted);
  } while (!option && performance.now() < deadline && (await scrollStep(list, true, 1)));
  return { option, names: [...names] };
}

/**
 * @param {Field} field
 * @returns {AsyncGenerator<Step, Item[]>}
 */
export async function* openList(field) {
  const { element, target } = field;
  if (optionsOf(field).length > 0 && element.ariaExpanded !== "false") return optionsOf(field);
  if (isTextInput(element)) yield* focusOn({ ...target, element, difference: () => "" });
  const { x, y, width, height } = element.getBoundingClientRect();
  // A click on what lies over an input might remove a choice.
  if (isTextInput(element) && elementAt(x + width / 2, y + height / 2) !== element)
    yield { input: { keys: "ArrowDown" } };
  else yield* clickOn({ ...target, element, difference: () => "" }, "");
  await settle();
  return await awaitOptions(field);
}

/**
 * Finds an option in the field's list: by the list's own search box if it has one, or else by scrolling.
 * @param {Field} field
 * @param {string} name
 * @returns {AsyncGenerator<Step, Item>}
 */
export async function* findOption(field, name) {
  let options = yield* openList(field);
  const offered = options.map((option) => option.name);
  const filter = focusedElement();
  if (!optionFor(options, name) && filter && filter !== field.element && isTextInput(filter)) {
    yield* replaceText(new Field({ ...field.target, element: filter }), name);
    options = await awaitOptions(field, name);
  }
  const { option, names } = await findByScrolling(field, name, options);
  if (option) return option;
  yield* leave(field, "", options[0]?.element);
  const known = [...new Set([...offered, ...names])];
  const problem =
    known.length > 0
      ? noSuchOption(field.description, name, known).message
      : `${field.subject} showed no options for ${quote(name, 60)}.`;
  throw new Refusal(
    isTextInput(field.element) && field.value !== field.before ? `${problem} ${field.account()}` : problem,
  );
}

/**
 * @param {Field} field
 * @param {Item} found
 * @returns {AsyncGenerator<Step, Item>} the option that was clicked
 */
export async function* clickOption(field, found) {
  // A list that is still being filtered may give the option's element to another.
  await settle();
  const option = optionFor(optionsOf(field), found.name) ?? found;
  const before = changeCount;
  yield* clickOn(asTarget(option), `Clicked the option ${quote(option.name, 60)} of ${field.description}.`);
  await settle(before);
  return option;
}

/**
 * Picks the one choice of a field, leaves the field, and tells what it then shows.
 * @param {Field} field
 * @param {Item} found
 * @returns {Steps}
 */
export async function* pickOne(field, found) {
  const { description } = field;
  const { name } = found;
  const others = optionsOf(field)
    .map((other) => fold(other.name))
    .filter((other) => other !== fold(name));
  const before = textsOf(field);
  const changes = changeCount;
  const { element } = yield* clickOption(field, found);
  const clicked = `Clicked the option ${quote(name, 60)} of ${description}`;
  const done = `Selected ${quote(name, 60)} in ${description}.`;
  if (field.element.matches("[role=listbox]") && element.ariaSelected === "true") return done;
  const fresh = () => textsOf(field).filter((text) => !before.includes(text) && !others.includes(fold(text)));
  const shows = () =>
    textsOf(field).some(
      (text) =>
        fold(text) === fold(name) ||
        (hasWords(name, text) && !others.includes(fold(text)) && text === field.value),
    ) || fresh().some((text) => hasWords(text, name) || hasWords(name, text));
  // What was typed to find the option proves nothing while the list is open.
  const isTaken = await until(
    READ_BACK_MS,
    () => (shows() && !(isTextInput(field.element) && isVisible(element))) || undefined,
  );
  if (!isTaken && !shows() && changeCount !== changes && isVisible(element))
    return `${clicked}.\nThe list is still open, and the field itself still shows ${shownValue(field.element)}.`;
  yield* leave(field, done, element);
  if (field.isGone) return `${clicked}, and the page then took the field away.`;
  if (shows()) return done;
  if (fresh().length > 0) return `${done}\nIt shows ${quoteAll(fresh())}.`;
  if (field.isEchoed([name])) return `${clicked}, and the page shows it outside the field.`;
  if (element.matches("[role^=menuitem]")) return `${clicked}, which is a menu and shows no choice.`;
  throw new Refusal(
    `${clicked}, but it ${String(textsOf(field)) === String(before) ? "still" : "now"} shows ${quoteAll(textsOf(field)) || "nothing"}.`,
  );
}

/** @param {Item} option */
function takesMany({ element, role }) {
  return /checkbox/.test(role) || element.closest('[aria-multiselectable="true"]') !== null;
}

/**
 * Unticks the options that are not wanted.
 * @param {Field} field
 * @param {string[]} names
 * @returns {AsyncGenerator<Step, void>}
 */
export async function* untickOthers(field, names) {
  const extra = (/** @type {Item[]} */ options) => {
    const wanted = names.map((name) => optionFor(options, name));
    return options.find((option) => isTicked(option) && !wanted.includes(option));
  };
  const tried = new Set();
  for (let option = extra(yield* openList(field)); option; option = extra(yield* openList(field))) {
    if (tried.has(option.name))
      throw new Refusal(`${quote(option.name)} stays selected in ${field.description}.`);
    tried.add(option.name);
    yield* clickOption(field, option);
  }
}

/**
 * @param {Field} field a dropdown that takes no text
 * @param {string[]} names
 * @returns {Steps}
 */
export async function* chooseInDropdown(field, names) {
  const { description, subject, element } = field;
  // Picking the present choice again may clear it.
  if (
    names.length === 1 &&
    textsOf(field).length === 1 &&
    fold(textsOf(field)[0]) === fold(names[0]) &&
    element.matches("[role=combobox]")
  )
    return `${subject} already shows ${quote(names[0], 60)}.`;
  const [first] = yield* openList(field);
  const isMany =
    first !== undefined &&
    (takesMany(first) || (names.length > 1 && !first.element.closest("[role=listbox]")));
  if (!isMany && names.length === 1) return yield* pickOne(field, yield* findOption(field, names[0]));
  if (!isMany) {
    yield* leave(field, "", first?.element);
    throw new Refusal(
      first
        ? `${subject} takes one option, not ${names.length}.`
        : `${subject} was clicked, but showed no options.`,
    );
  }
  const picked = [];
  try {
    for (const name of names) {
      const option = yield* findOption(field, name);
      if (isTicked(option)) continue;
      yield* clickOption(field, option);
      const isChosen = () =>
        optionsOf(field).some((other) => other.name === option.name && isTicked(other)) ||
        textsOf(field).some((text) => hasWords(text, name));
      if (!(await until(READ_BACK_MS, () => isChosen() || undefined)))
        throw new Refusal(
          `Clicked the option ${quote(name, 60)} of ${description}, but it did not become selected.`,
        );
      picked.push(name);
    }
    yield* untickOthers(field, names);
  } catch (problem) {
    if (problem instanceof Refusal && picked.length > 0)
      problem.message += `\nBefore that, it selected ${quoteAll(picked)}.`;
    throw problem;
  }
  const done = `Selected ${quoteAll(names) || "nothing"} in ${description}.`;
  if (element.matches("[role=listbox]")) return done;
  // Closing a list that has a button to apply it would drop the choice.
  if (field.freshItems().some(({ role, element: button }) => role === "button" && !holds(element, button)))
    return `${done}\nThe list is still open, as it has buttons of its own.`;
  yield* leave(field, done, optionsOf(field)[0]?.element);
  return done;
}
