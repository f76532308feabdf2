// Fills a dropdown that takes no text, with one choice or with several.
import { Refusal } from "../base/calls.js";
import { fold, quote, quoteAll } from "../base/text.js";
import { isTextInput } from "../dom/roles.js";
import { focusedElement, holds, lineage } from "../dom/tree.js";
import { settle, until } from "../dom/waiting.js";
import { leave } from "./commit.js";
import { clickOption, findOption, hasWords, openList, pickOne, READ_BACK_MS, textsOf } from "./dropdown.js";
import { Field } from "./field.js";
import { creatorOf, isTicked, optionFor, optionsOf } from "./options.js";
import { clearText } from "./typing.js";

/** @typedef {import("../outline/outline.js").Item} Item */
/** @typedef {import("../input/steps.js").Step} Step */
/** @typedef {import("../input/steps.js").Steps} Steps */

/** @param {Item} option */
function takesMany({ element, role }) {
  return /checkbox/.test(role) || element.closest('[aria-multiselectable="true"]') !== null;
}

/** Whether the markup around a field says so outside ARIA, as in `data-mode="multiple"`. @param {Element} field */
function isMarkedMultiple(field) {
  return lineage(field)
    .slice(0, 2)
    .flatMap((outer) => [...outer.attributes])
    .some(({ name, value }) => /^(class|data-)/.test(name) && /(^|[\s_-])multiple(\s|$)/.test(value));
}

/**
 * Empties the list's own search box, which would hide some of the choices.
 * @param {Field} field
 * @returns {AsyncGenerator<Step, void>}
 */
async function* clearFilter(field) {
  const filter = focusedElement();
  if (!filter || filter === field.element || !isTextInput(filter) || !filter.value) return;
  if (!field.filters.has(filter)) return;
  yield* clearText(new Field({ ...field.target, element: filter }));
  await settle();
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
 * Picks options one by one, and sees each become chosen.
 * @param {Field} field
 * @param {string[]} names
 * @param {boolean} replaces whether other choices go
 * @returns {AsyncGenerator<Step, void>}
 */
async function* tickAll(field, names, replaces) {
  const isChosen = (/** @type {string} */ name) => {
    const option = optionFor(optionsOf(field), name);
    return (option && isTicked(option)) || textsOf(field).some((text) => hasWords(text, name));
  };
  /** @type {string[]} */
  const picked = [];
  try {
    for (const name of names) {
      const option = yield* findOption(field, name);
      if (!isTicked(option)) {
        const earlier = picked.filter(isChosen);
        yield* clickOption(field, option);
        if (!(await until(READ_BACK_MS, () => isChosen(name) || undefined)))
          throw new Refusal(
            `Clicked the option ${quote(name, 60)} of ${field.description}, but it did not become selected.`,
          );
        yield* clearFilter(field);
        // The field may sum its choices up, as in "2 selected".
        const dropped = earlier.find((one) => !isChosen(one) && optionFor(optionsOf(field), one));
        const showsOnlyLast = earlier.length > 0 && String(textsOf(field).map(fold)) === fold(name);
        if (dropped || showsOnlyLast) {
          picked.length = 0;
          yield* leave(field, "", optionsOf(field)[0]?.element);
          throw new Refusal(`${field.subject} takes one option. It now has ${quote(name, 60)}.`);
        }
        picked.push(name);
      }
      yield* clearFilter(field);
    }
    if (replaces) yield* untickOthers(field, names);
  } catch (problem) {
    if (problem instanceof Refusal && picked.length > 0)
      problem.message += `\nBefore that, it selected ${quoteAll(picked)}.`;
    throw problem;
  }
}

/**
 * @param {Field} field
 * @param {string[]} names
 * @param {boolean} isList
 * @returns {Steps}
 */
export async function* chooseInDropdown(field, names, isList) {
  const { description, subject, element } = field;
  const before = textsOf(field);
  // Picking the present choice again may clear it.
  if (names.length === 1 && String(before.map(fold)) === fold(names[0]) && element.matches("[role=combobox]"))
    return `${subject} already shows ${quote(names[0], 60)}.`;
  const options = yield* openList(field);
  const [first] = options;
  const isStated = first !== undefined && takesMany(first);
  // Only a list of ARIA's options says, by its silence, that it takes one. Any other is tried.
  const isMany =
    isStated ||
    (first !== undefined && (isMarkedMultiple(element) || (names.length > 1 && first.role !== "option")));
  if (!isMany && names.length === 1) {
    const option = yield* findOption(field, names[0]);
    if (isTicked(option) && !element.matches("[role=listbox]")) {
      const done = `${subject} already has ${quote(option.name, 60)}.`;
      yield* leave(field, done, option.element);
      return done;
    }
    // Its name may be a tooltip, and not the words that it shows.
    const goesByOtherWords = creatorOf([option], names[0]) || !fold(option.name).includes(fold(names[0]));
    return yield* pickOne(field, option, goesByOtherWords ? names[0] : option.name);
  }
  if (!isMany) {
    yield* leave(field, "", first?.element);
    if (!first) throw new Refusal(`${subject} was clicked, but showed no options.`);
    if (options.some((option) => option.element.matches("a[href]:not([href='#'])")))
      throw new Refusal(`${subject} opens a page for each option, so give it one at a time.`);
    throw new Refusal(`${subject} takes one option, not ${names.length}.`);
  }
  const replaces = isList || isStated;
  yield* tickAll(field, names, replaces);
  const isWanted = (/** @type {Item} */ option) => names.some((name) => optionFor([option], name));
  const others = optionsOf(field).filter((option) => isTicked(option) && !isWanted(option));
  const also = others.length > 0 ? `\nIt also holds ${quoteAll(others.map(({ name }) => name))}.` : "";
  const done = `${replaces ? "Selected" : "Added"} ${quoteAll(names) || "nothing"} in ${description}.${also}`;
  if (element.matches("[role=listbox]")) return done;
  // Closing a list that has a button to apply it would drop the choice.
  if (field.freshItems().some(({ role, element: button }) => role === "button" && !holds(element, button)))
    return `${done}\nThe list is still open, as it has buttons of its own.`;
  yield* leave(field, done, optionsOf(field)[0]?.element);
  const unwanted = options.filter((option) => replaces && !isWanted(option));
  const left = () => textsOf(field).filter((text) => before.includes(text) && optionFor(unwanted, text));
  if (await until(READ_BACK_MS, () => left().length === 0 || undefined)) return done;
  throw new Refusal(`${quoteAll(left())} stays in ${description}. It now shows ${quoteAll(textsOf(field))}.`);
}
