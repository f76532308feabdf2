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
import {
  awaitOptions,
  creatorOf,
  layerOf,
  namesOffered,
  optionFor,
  optionsOf,
  titleOfOption,
} from "./options.js";
import { replaceText } from "./typing.js";

/** @typedef {import("../outline/outline.js").Item} Item */
/** @typedef {import("../input/steps.js").Step} Step */
/** @typedef {import("../input/steps.js").Steps} Steps */

const LIST_SCROLL_MS = 3000;
const IN_PLACE_ADVICE = " If it is edited in place, double-click it, and fill the field that opens.";
export const READ_BACK_MS = 500;

/** The texts that the field shows: its own, and those in its frame. @param {Field} field */
export function textsOf(field) {
  const { element, value } = field;
  return [isTextInput(element) ? value : "", ...choicesIn(element).map(({ name }) => name)].filter(Boolean);
}

/**
 * @param {string} text
 * @param {string} words
 */
export function hasWords(text, words) {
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
  const names = new Set(namesOffered(options));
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
  // Some pages are late to say that the list is open, and another click would close it.
  const mayBeOpen = field.isOpenUnannounced || element.ariaExpanded !== "false";
  if (mayBeOpen && optionsOf(field).length > 0) return optionsOf(field);
  if (isTextInput(element)) yield* focusOn({ ...target, element, difference: () => "" });
  const { x, y, width, height } = element.getBoundingClientRect();
  // A click on what lies over an input might remove a choice.
  if (isTextInput(element) && elementAt(x + width / 2, y + height / 2) !== element)
    yield { input: { keys: "ArrowDown" } };
  else yield* clickOn({ ...target, element, difference: () => "" }, "");
  await settle();
  const options = await awaitOptions(field);
  field.isOpenUnannounced = element.ariaExpanded === "false";
  return options;
}

/**
 * Whether it is the search box of the field's list, and not another field that has the focus.
 * @param {Field} field
 * @param {Element} input
 */
function isFilterOf(field, input) {
  if (input === field.element || !isTextInput(input)) return false;
  return (
    holds(field.element, input) ||
    layerOf(input, field.element) !== undefined ||
    field.freshItems().some(({ element }) => element === input)
  );
}

/**
 * Finds an option in the field's list: by the list's own search box if it has one, or else by scrolling.
 * @param {Field} field
 * @param {string} name
 * @returns {AsyncGenerator<Step, Item>}
 */
export async function* findOption(field, name) {
  let options = yield* openList(field);
  const offered = namesOffered(options);
  const filter = focusedElement();
  if (!optionFor(options, name) && filter && isFilterOf(field, filter)) {
    field.filters.add(filter);
    yield* replaceText(new Field({ ...field.target, element: filter }), name);
    options = await awaitOptions(field, name);
  }
  const { option, names } = await findByScrolling(field, name, options);
  const found = option ?? creatorOf(options, name);
  if (found) return found;
  yield* leave(field, "", options[0]?.element);
  const known = [...new Set([...offered, ...names])];
  const problem =
    known.length > 0
      ? noSuchOption(field.description, name, known, field.filters.size > 0 || isTextInput(field.element))
          .message
      : `${field.subject} showed no options for ${quote(name, 60)}.${field.target.role === "clickable" ? IN_PLACE_ADVICE : ""}`;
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
 * @param {string} [name] of the choice, if the option creates it
 * @returns {Steps}
 */
export async function* pickOne(field, found, name = found.name) {
  const { description } = field;
  const rivals = optionsOf(field).filter((other) => fold(other.name) !== fold(found.name));
  const others = rivals.map((other) => fold(other.name));
  const title = titleOfOption(found);
  const isKnownByTitle = !rivals.some((other) => titleOfOption(other) === title);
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
        (isKnownByTitle && fold(text) === title) ||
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
