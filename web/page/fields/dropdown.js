// Dropdowns and autocompletes that a page draws itself.
import { Refusal } from "../base/calls.js";
import { capitalized, fold, quote, quoteAll } from "../base/text.js";
import { reveal } from "../dom/revealed.js";
import { isTextInput, OPTION_ROLES } from "../dom/roles.js";
import { scrollerAround, scrollStep } from "../dom/scrollers.js";
import { holds, lineage, referencedBy } from "../dom/tree.js";
import { fieldValue, shownValue } from "../dom/values.js";
import { isVisible, scopeOf, visibleText } from "../dom/visibility.js";
import { changeCount, settle, until } from "../dom/waiting.js";
import { clickOn } from "../input/clicking.js";
import { focusOn } from "../input/focus.js";
import { flatten, itemsNearScreen, outline } from "../outline/outline.js";
import { asTarget } from "../outline/targets.js";
import { noSuchOption, optionNamed } from "./choices.js";
import { replaceText } from "./typing.js";

/** @typedef {import("../outline/outline.js").Item} Item */
/** @typedef {import("../outline/targets.js").Target} Target */
/** @typedef {import("../input/steps.js").Steps} Steps */

/** Long enough for a page that waits for a pause in typing, and then asks its server. */
const OPTIONS_WAIT_MS = 1500;
const LIST_SCROLL_MS = 3000;

/** @param {Element} field */
export function suggests(field) {
  // The browser draws a datalist itself, and its field takes any text.
  if (field.hasAttribute("list")) return false;
  const stated =
    "[role=combobox], [aria-autocomplete=list], [aria-autocomplete=both], [aria-haspopup=listbox]";
  return field.matches(`${stated}, [role=combobox] *, [class*=autocomplete i], [class*=typeahead i]`);
}

/** The nodes on view before a list opens. Those that appear afterwards are taken for its options. */
export function noteShown() {
  return new Set(
    itemsNearScreen().flatMap(({ node, element, role }) => (role === "text" ? node : [node, element])),
  );
}

/**
 * @param {Element} field
 * @param {Set<Node>} shown
 * @returns {Item[]}
 */
function optionsOf(field, shown) {
  /** @param {Item[]} items */
  const withRole = (items) => items.filter(({ role }) => OPTION_ROLES.has(role));
  const lists = [field, ...referencedBy(field, "aria-controls"), ...referencedBy(field, "aria-owns")];
  const stated = withRole(lists.flatMap((list) => flatten(outline(list))));
  if (stated.length > 0) return stated;
  const fresh = itemsNearScreen().filter(({ node }) => !shown.has(node));
  if (withRole(fresh).length > 0) return withRole(fresh);
  return fresh.filter(
    ({ role, name, element }) =>
      name &&
      /^(text|clickable|link|button)$/.test(role) &&
      element !== field &&
      !element.closest("[role=status], [role=alert], [aria-live]"),
  );
}

/**
 * @param {Element} field
 * @param {Set<Node>} shown
 * @param {string} [wanted] wait on until this is among them
 */
export async function awaitOptions(field, shown, wanted) {
  /** @type {Item[]} */
  let options = [];
  await until(OPTIONS_WAIT_MS, async () => {
    await reveal();
    options = optionsOf(field, shown);
    return (
      (wanted === undefined ? options[0] : optionNamed(options, ({ name }) => name, wanted)) ?? undefined
    );
  });
  return options;
}

/**
 * Scrolls through a list that draws only the options in view.
 * @param {Element} field
 * @param {Set<Node>} shown
 * @param {string} wanted
 * @param {Item[]} options
 */
async function findByScrolling(field, shown, wanted, options) {
  const names = new Set(options.map(({ name }) => name));
  const list = options[0] && scrollerAround(options[0].element, true);
  let option = optionNamed(options, ({ name }) => name, wanted);
  if (option || !list || (list !== field && holds(list, field))) return { option, names: [...names] };
  const deadline = performance.now() + LIST_SCROLL_MS;
  list.scrollTo({ top: 0, behavior: "instant" });
  await settle();
  do {
    const drawn = optionsOf(field, shown);
    for (const { name } of drawn) names.add(name);
    option = optionNamed(drawn, ({ name }) => name, wanted);
  } while (!option && performance.now() < deadline && (await scrollStep(list, true, 1)));
  return { option, names: [...names] };
}

/**
 * The choice may show in the field, or beside it as a tag.
 * @param {Element} field
 * @param {Item} option
 */
function showsChoice(field, { name, element }) {
  const wanted = fold(name);
  const isList = (/** @type {Element} */ inner) =>
    inner.matches("[role=listbox], [role=menu], [role=status], [aria-live]") || inner === element;
  const isClosed = !isVisible(element);
  const own =
    isTextInput(field) || field.matches("[role=listbox]")
      ? fieldValue(field)
      : visibleText(scopeOf(field), 500, isList);
  // What was typed to find the option proves nothing while the list is open.
  if (
    own &&
    (isClosed || !isTextInput(field)) &&
    (fold(own).includes(wanted) || (isTextInput(field) && wanted.includes(fold(own))))
  )
    return true;
  if (
    element.isConnected &&
    element.matches('[aria-checked="true"], [aria-selected="true"]') &&
    (field.contains(element) || element.closest('[aria-multiselectable="true"]'))
  )
    return true;
  const wrappers = lineage(field)
    .slice(1, 4)
    .filter((outer) => !outer.matches("body, html, form, main"));
  return wrappers.some((outer) => fold(visibleText(scopeOf(outer), 500, isList)).includes(wanted));
}

/**
 * @param {Target} target
 * @param {Item} option
 * @returns {Steps}
 */
async function* pick({ element: field, description }, option) {
  const clicked = `Clicked the option ${quote(option.name, 60)} of ${description}`;
  const before = changeCount;
  yield* clickOn(asTarget(option), `${clicked}.`);
  await settle(before);
  if (await until(500, () => showsChoice(field, option) || undefined))
    return `Selected ${quote(option.name, 60)} in ${description}.`;
  if (!field.isConnected) return `${clicked}, and the page then drew the field anew.`;
  // A list that stays open while the page changes may keep its choices somewhere else.
  if (changeCount !== before && isVisible(option.element))
    return `${clicked}.\nThe page changed, but the field itself still shows ${shownValue(field)}.`;
  throw new Refusal(`${clicked}, but it still shows ${shownValue(field)}.`);
}

/**
 * @param {Target} target
 * @param {string[]} names
 * @returns {Steps}
 */
export async function* chooseInDropdown(target, names) {
  const { element: field, description } = target;
  const shown = noteShown();
  const isChosen = (/** @type {Item} */ { element }) =>
    element.matches('[aria-selected="true"], [aria-checked="true"]');
  const takesMany = (/** @type {Item} */ { element }) =>
    element.closest('[aria-multiselectable="true"]') !== null;
  const results = [];
  for (const name of names) {
    if (optionsOf(field, shown).length === 0 || (field.ariaExpanded === "false" && results.length > 0)) {
      yield* clickOn(target, "");
      await settle();
    }
    const options = await awaitOptions(field, shown);
    if (options.length === 0)
      throw new Refusal(`${capitalized(description)} was clicked, but showed no options.`);
    if (names.length > 1 && options[0].element.closest("[role=listbox]") && !takesMany(options[0])) {
      throw new Refusal(`${capitalized(description)} takes one option, not ${names.length}.`);
    }
    const { option, names: offered } = await findByScrolling(field, shown, name, options);
    if (!option) throw noSuchOption(description, name, offered);
    results.push(
      isChosen(option) && takesMany(option)
        ? `${quote(name, 60)} was already selected.`
        : yield* pick(target, option),
    );
  }
  const wanted = names.map(fold);
  for (const extra of optionsOf(field, shown).filter(
    (item) => takesMany(item) && isChosen(item) && !wanted.includes(fold(item.name)),
  )) {
    yield* clickOn(asTarget(extra), "");
    if (!(await until(500, () => !isChosen(extra) || undefined)))
      throw new Refusal(`${quote(extra.name)} stays selected in ${description}.`);
  }
  return results.join("\n") || `Selected nothing in ${description}.`;
}

/**
 * @param {Target} target
 * @param {string[]} names
 * @returns {Steps}
 */
export async function* fillWithSuggestions(target, names) {
  const { element: field, description } = target;
  const results = [];
  for (const name of names) {
    const shown = noteShown();
    yield* focusOn(target);
    yield* replaceText(target, name, true);
    // Picking a suggestion in a search box would run the search.
    if (!name || field.matches("[type=search], [role=searchbox], [role=search] *, search *")) {
      results.push(`Filled ${description} with ${shownValue(field)}.`);
      continue;
    }
    const options = await awaitOptions(field, shown, name);
    const option = optionNamed(options, (item) => item.name, name);
    if (option) {
      results.push(yield* pick(target, option));
      continue;
    }
    // A field that takes only its own options drops other text when the focus leaves.
    const typed = fieldValue(field);
    const offered = options.map((item) => item.name);
    if (field instanceof HTMLElement) field.blur();
    await settle();
    if (fieldValue(field) !== typed) {
      throw offered.length > 0
        ? noSuchOption(description, name, offered)
        : new Refusal(
            `${capitalized(description)} takes only what it suggests, and suggested nothing for ${quote(name, 60)}.`,
          );
    }
    if (field instanceof HTMLElement) field.focus({ preventScroll: true });
    const advice =
      offered.length > 0
        ? `\nNo suggestion was picked. To pick one, fill in its whole text: ${quoteAll(offered, 10)}.`
        : "";
    results.push(`Filled ${description} with ${shownValue(field)}.${advice}`);
  }
  return results.join("\n") || `Selected nothing in ${description}.`;
}
