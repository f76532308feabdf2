// The options and the calendars that a field brings up.
import { fold } from "../base/text.js";
import { busySign } from "../dom/activity.js";
import { iconsOf, statesByLook } from "../dom/looks.js";
import { revealIfChanged } from "../dom/revealed.js";
import { CHECKED_ROLES, isTextInput, OPTION_ROLES } from "../dom/roles.js";
import { elementAt, holds, lineage, referencedBy } from "../dom/tree.js";
import { isVisible } from "../dom/visibility.js";
import { until } from "../dom/waiting.js";
import { areAlike } from "../input/columns.js";
import { flatten, outline } from "../outline/outline.js";
import { frameOf } from "./chips.js";
import { optionNamed } from "./choices.js";
import { suggests } from "./field.js";

/** @typedef {import("../outline/outline.js").Item} Item */
/** @typedef {import("./field.js").Field} Field */

/** Long enough for a page that waits for a pause in typing, and then asks its server. */
const OPTIONS_WAIT_MS = 1500;
const LOADING_WAIT_MS = 3000;
const LOADING = /^(loading|searching)\W*$/i;
const NEAR_PIXELS = 30;
const TICKS = ":is(svg, i):is([class$=-check], [class*='-check '], [class~=check])";
const NOTHING_FOUND = /^no(thing)?\b.*\b(results?|options?|match(es)?|data|items?|found)\b/i;

/**
 * The pop-up that holds the element, and not the field.
 * @param {Element} element
 * @param {Element} field
 */
export function layerOf(element, field) {
  return lineage(element).findLast(
    (outer) =>
      /absolute|fixed/.test(getComputedStyle(outer).position) && !holds(outer, field) && isVisible(outer),
  );
}

/** A pop-up that is the field's child in the markup, and hangs out of it. @param {Element} field */
function popupWithin(field) {
  const { top, bottom } = field.getBoundingClientRect();
  return [...field.children].find((child) => {
    const box = child.getBoundingClientRect();
    return (box.bottom > bottom + NEAR_PIXELS || box.top < top - NEAR_PIXELS) && layerOf(child, field);
  });
}

/** A calendar that floats just below or above the field. @param {Element} field */
export function calendarOf(field) {
  const { left, right, top, bottom } = field.getBoundingClientRect();
  return [left + NEAR_PIXELS, right - NEAR_PIXELS]
    .flatMap((x) => [bottom + 2 * NEAR_PIXELS, top - 2 * NEAR_PIXELS].flatMap((y) => elementAt(x, y) ?? []))
    .map((hit) => layerOf(hit, field))
    .find((layer) => layer instanceof HTMLElement && /\b26\s+27\s+28\b/.test(layer.innerText));
}

/** Those with an option's role, or else those that take a click, or else the texts. @param {Item[]} items */
function likeliestOptions(items) {
  const named = items.filter(({ name }) => name);
  const plain = named.filter(({ element }) => !element.closest("[role=status], [role=alert], [aria-live]"));
  const kinds = [
    named.filter(({ role }) => OPTION_ROLES.has(role)),
    plain.filter(({ role }) => CHECKED_ROLES.has(role)),
    plain.filter(({ role }) => /^(text|clickable|link|button)$/.test(role)),
  ];
  return kinds.find((kind) => kind.length > 0) ?? [];
}

/**
 * @param {Field} field
 * @returns {Item[]}
 */
export function optionsOf(field) {
  const { element } = field;
  const owners = [element, element.parentElement?.closest("[role=combobox]") ?? element];
  const lists = owners.flatMap((owner) =>
    ["aria-controls", "aria-owns"].flatMap((name) => referencedBy(owner, name)),
  );
  const apart = lists.filter((list) => !holds(element, list));
  const stated = [...new Set([element, ...apart])].flatMap((list) => flatten(outline(list)));
  if (stated.some(({ role }) => OPTION_ROLES.has(role))) return likeliestOptions(stated);
  // The list that the field names may be an unseen one, beside the one that is drawn.
  const layer = lists.map((list) => layerOf(list, element)).find(Boolean) ?? popupWithin(element);
  if (layer) return likeliestOptions(flatten(outline(layer)));
  const frame = frameOf(element);
  const box = frame.getBoundingClientRect();
  const fresh = likeliestOptions(
    field
      .freshItems()
      .filter(
        ({ scope: { rect } }) =>
          rect.bottom > box.bottom + 2 || rect.top < box.top - 2 || rect.left > box.right,
      ),
  );
  if (fresh.length === 0 || OPTION_ROLES.has(fresh[0].role)) return fresh;
  // What has only changed its words, such as a sorted column's link as the mouse leaves it, was not brought up.
  if (!isTextInput(element))
    return fresh.filter(({ node, element: option }) => !field.showed(node) || layerOf(option, element));
  // Typing also brings up results, previews and tags. Suggestions hang from the field.
  const hangs = (/** @type {Element} */ part) => {
    const { top, bottom, left, right } = part.getBoundingClientRect();
    const gap = Math.min(Math.abs(top - box.bottom), Math.abs(box.top - bottom));
    return gap < NEAR_PIXELS && left < box.right && right > box.left;
  };
  return fresh.filter(({ element: option, role }) => {
    const popup = layerOf(option, element);
    if (popup) return suggests(element) || (role !== "link" && hangs(popup));
    return (role === "clickable" || (suggests(element) && role === "text")) && hangs(fresh[0].element);
  });
}

/** @param {Item} option gives its first line, without the words that stand for its icons */
export function titleOfOption({ element }) {
  return element instanceof HTMLElement ? fold(element.innerText.trim().split("\n")[0]) : "";
}

/**
 * The names to offer instead of one that is not there. A list that is empty may say so in an option.
 * @param {Item[]} options
 */
export function namesOffered(options) {
  const names = options.map(({ name }) => name);
  return names.length === 1 && NOTHING_FOUND.test(names[0]) ? [] : names;
}

/**
 * The option with this name, or the only one whose first line it is.
 * @param {Item[]} options
 * @param {string} wanted
 */
export function optionFor(options, wanted) {
  const headed = () => options.filter((option) => wanted !== "" && titleOfOption(option) === fold(wanted));
  return (
    optionNamed(options, ({ name }) => name, wanted) ?? (headed().length === 1 ? headed()[0] : undefined)
  );
}

/**
 * The option that makes a new choice of the typed text, such as `Create "text"`, `Add: text` or `text (new)`.
 * @param {Item[]} options
 * @param {string} text
 */
export function creatorOf(options, text) {
  return options.find(({ name, role }) => {
    const at = name.lastIndexOf(text);
    if (role === "text" || at < 0 || /^no\b/i.test(name)) return false;
    const [before, after] = [name.slice(0, at), name.slice(at + text.length)];
    if (/["“'«]$/.test(before) && /^["”'»]/.test(after)) return true;
    // "New York" and "Add users" are options in their own right.
    return after
      ? !before && /^\s*[([](add|create|new)\b[^)\]]*[)\]]$/i.test(after)
      : /^\W*((add|create|new)\b[^:]*:|(add|create) (a )?new( \w+)?)\s*$/i.test(before);
  });
}

/**
 * @param {Field} field
 * @param {string} [wanted] wait on until this is among them
 */
export async function awaitOptions(field, wanted, limit = OPTIONS_WAIT_MS) {
  /** @type {Item[]} */
  let options = [];
  const look = async () => {
    await revealIfChanged();
    options = optionsOf(field);
    return wanted === undefined ? options[0] : optionFor(options, wanted);
  };
  const isLoading = () => busySign() !== "" || options.some(({ name }) => LOADING.test(name));
  if (!(await until(limit, look)) && limit === OPTIONS_WAIT_MS && isLoading())
    await until(LOADING_WAIT_MS, async () => (await look()) ?? (!isLoading() || undefined));
  return options;
}

/** Whether it shows a tick that a peer lacks. Where the peers have other icons, it may only be its own. @param {Element} option */
function showsTick(option) {
  const tick = option.querySelector(TICKS);
  if (!tick || !isVisible(tick)) return false;
  const peers = [...(option.parentElement?.children ?? [])].filter((peer) => areAlike(peer, option));
  return (
    [...(option.parentElement?.querySelectorAll(TICKS) ?? [])].some((other) => !isVisible(other)) ||
    (peers.length > 1 &&
      peers.every((peer) => peer.querySelector(TICKS) || iconsOf(peer).length < iconsOf(option).length))
  );
}

/** @type {WeakSet<Element>} lists that have had two options selected at once, which no highlight explains */
const listsOfMany = new WeakSet();

/** Whether it is marked as one of several choices. In other lists `aria-selected` may be only a highlight. @param {Item} option */
export function isTicked({ element, scope }) {
  const list = element.closest("[role=listbox]");
  if (list && list.querySelectorAll('[aria-selected="true"]').length > 1) listsOfMany.add(list);
  if (list && listsOfMany.has(list) && element.ariaSelected === "true") return true;
  const stated = ':checked, [aria-checked="true"], [aria-multiselectable="true"] [aria-selected="true"]';
  return element.matches(stated) || showsTick(element) || statesByLook(scope, "control").includes("checked");
}
