// The page summary: the text and controls that a recording stores, and that a replay is checked against.
import { fold, shorten } from "../base/text.js";
import { withFadingSections } from "../dom/fading.js";
import { nameOf } from "../dom/names.js";
import { isPassword } from "../dom/passwords.js";
import { frameIdOf, reveal } from "../dom/revealed.js";
import { CHECKED_ROLES, CONTROL_ROLES, checkedState, FIELD_ROLES, HEADINGS } from "../dom/roles.js";
import { focusedElement, holds, lineage, pageRoot } from "../dom/tree.js";
import { readableValue } from "../dom/values.js";
import { scopeOf, visibleText } from "../dom/visibility.js";
import { flatten, outline } from "../outline/outline.js";
import { contextOf, rowOf, textsIn, VOLATILE_TEXT } from "../outline/recorded_rows.js";
import { handOverRefs, refFor } from "../outline/refs.js";
import { resolveTarget } from "../outline/targets.js";

/** @typedef {import("../outline/outline.js").Item} Item */

const MAX_SUMMARY_LINES = 5000;
const MAX_LOOKALIKES = 2000;
const PAGE_BOILERPLATE =
  "nav, aside, body > header, footer, [role=navigation], [role=banner], [role=contentinfo], [role=complementary]";
const MENUS = "nav, [role=navigation], [role=menu], [role=menubar], [role=tablist]";
const SUBMITTED_PARTS = "form, dialog, [role=dialog], [role=alertdialog], [role=form]";
const AMOUNT = /\p{Sc} ?\d[\d.,]*\d|\p{Sc} ?\d|\d[\d.,]* ?(\p{Sc}|(USD|EUR|GBP|CHF|JPY)\b)/gu;
const LABELLED_VALUE = /^[^:]{1,30}: \S/;
const CLOCK_OR_DATE = /\d:\d\d|\d{4}-\d\d-\d\d/;

/** @param {Item[]} items */
function framesAmong(items) {
  return items.flatMap(({ role, element }) => (role === "iframe" ? (frameIdOf(element) ?? []) : []));
}

/** @param {Element} element */
function kindOfLine(element) {
  const around = lineage(element);
  const isIn = (/** @type {string} */ selector) => around.some((outer) => outer.matches(selector));
  if (isIn("[role=alert], [aria-live=assertive]")) return "alert";
  if (isIn("[role=status], output, [aria-live=polite]")) return "status";
  if (isIn(PAGE_BOILERPLATE)) return "aside";
  if (isIn("tr, li, [role=row], [role=listitem]")) return "row";
  return isIn(HEADINGS) ? "heading" : "text";
}

/** @param {Item} item gives it with the name that release 0.1 gave it, which that release's recordings hold */
function asFormerly(item) {
  const { element, role, scope } = item;
  return CONTROL_ROLES.has(role) && item.node instanceof Element
    ? { ...item, name: nameOf(element, role, item.node === element ? scope : undefined, true) }
    : item;
}

/** The page's words, each line with its kind. */
async function summarizePage() {
  await reveal();
  const items = flatten(outline(pageRoot(), { asFormerly: true }));
  const texts = items.filter(({ role, name }) => name && /^(text|heading|link|alert|status)$/.test(role));
  const lines = texts
    .slice(0, MAX_SUMMARY_LINES)
    .map((item) => [kindOfLine(item.element), shorten(item.name, 200)]);
  return { lines, frames: framesAmong(items) };
}

/**
 * The role and name of a target, or of what has the focus.
 * @param {{target: string, within?: string, use: import("../outline/matching.js").Use}} request
 */
async function identify({ target, within, use }) {
  const resolved = target ? await resolveTarget(target, use, { within }) : undefined;
  const element = resolved?.element ?? focusedElement();
  const item = flatten(outline(pageRoot())).find(
    (one) => one.element === element && (resolved ? one.role === resolved.role : CONTROL_ROLES.has(one.role)),
  );
  return item ? { role: item.role, name: item.name, ref: refFor(item) } : {};
}

/**
 * The headings and labelled ancestors above the element, nearest first. Sibling sections' headings do not count.
 * @param {Element} element
 */
function sectionOf(element) {
  const names = [];
  for (const outer of lineage(element)) {
    if (outer !== element && outer.ariaLabel) names.push(outer.ariaLabel);
    let before = outer.previousElementSibling;
    const isTitle = (/** @type {Element} */ one) =>
      one.checkVisibility() && (one.matches(HEADINGS) || one.querySelector("h1") !== null);
    while (before && !isTitle(before)) before = before.previousElementSibling;
    if (before) names.push(visibleText(scopeOf(before.querySelector("h1") ?? before)));
  }
  return names.slice(0, 4);
}

/** @param {Element} element */
function destinationOf(element) {
  const isSubmitter = element instanceof HTMLButtonElement || element instanceof HTMLInputElement;
  const stated = isSubmitter
    ? (element.getAttribute("formaction") ?? element.form?.getAttribute("action"))
    : element.closest("a")?.getAttribute("href");
  const url = stated ? URL.parse(stated, document.baseURI) : null;
  if (!url) return "";
  return url.origin === origin && url.pathname === location.pathname ? "" : url.origin + url.pathname;
}

/** @param {Item} field */
function stateOfField({ role, element }) {
  if (CHECKED_ROLES.has(role)) return checkedState(element) ? "checked" : "";
  const value = readableValue(element);
  return value && isPassword(element) ? "a password" : shorten(value, 200);
}

/**
 * The fields, amounts and statements around a control: what pressing it would send or agree to.
 * @param {Element} element
 * @param {Item[]} items
 */
function termsOf(element, items) {
  const around = lineage(element);
  const closest = (/** @type {string} */ selector) => around.find((outer) => outer.matches(selector));
  const form = closest(SUBMITTED_PARTS);
  const row = rowOf(element);
  const part = (row?.matches(SUBMITTED_PARTS) ? undefined : row) ?? closest("section, article, main, body");
  const near = items.filter(
    (item) => holds(part ?? element, item.element) && !item.element.closest(PAGE_BOILERPLATE),
  );
  const fields = (form && !row ? items.filter((item) => holds(form, item.element)) : near)
    .filter((item) => FIELD_ROLES.has(item.role) && item.element.closest("form") === element.closest("form"))
    .map((item) => ({ ...item, state: stateOfField(item) }))
    .filter((item) => item.state || item.element.matches(":required, [aria-required=true]"));
  const texts = near.filter(({ role }) => role === "text" || role === "heading");
  const isTerm = (/** @type {Item} */ { name, element: holder }) =>
    !VOLATILE_TEXT.test(name) &&
    !CLOCK_OR_DATE.test(name) &&
    /^(text|heading)$/.test(kindOfLine(holder)) &&
    (LABELLED_VALUE.test(name) || (form !== undefined && holds(form, holder)));
  return {
    fields: fields.slice(0, 200).map(({ role, name, state }) => [role, name, state]),
    amounts: texts.flatMap(({ name }) => name.match(AMOUNT) ?? []).slice(0, 50),
    words: texts.filter(isTerm).map(({ name }) => shorten(name, 200)),
  };
}

/** @param {Element} element gives the rows of its list, as the model may have chosen it by comparing them */
function listAround(element) {
  const row = rowOf(element);
  if (!row || row.closest(MENUS) || row.matches(SUBMITTED_PARTS)) return [];
  const rows = [...(row.parentNode?.children ?? [])].filter((other) => other.localName === row.localName);
  return rows.slice(0, MAX_LOOKALIKES).map((other) => textsIn(other).join(" "));
}

/**
 * All that have this role and name, with what tells them apart. The one with `ref` is described in full.
 * @param {{role: string, name: string, ref?: string, byFormerNames?: boolean}} request
 */
async function findAlike({ role, name, ref, byFormerNames }) {
  await reveal();
  const look = () => flatten(outline(pageRoot()));
  const named = byFormerNames ? asFormerly : (/** @type {Item} */ item) => item;
  const isAlike = (/** @type {Item} */ item) => item.role === role && fold(named(item).name) === fold(name);
  let items = look();
  if (!items.some(isAlike)) items = await withFadingSections(look);
  const alike = items.filter(isAlike);
  handOverRefs(alike);
  const controls = alike.slice(0, MAX_LOOKALIKES).map((item) => {
    const { element } = item;
    const known = { ref: refFor(item), section: sectionOf(element), row: contextOf(element) };
    if (known.ref !== ref) return known;
    const isFocused = element === focusedElement();
    const details = { list: listAround(element), leadsTo: destinationOf(element), isFocused };
    return {
      ...known,
      ...details,
      ...termsOf(element, byFormerNames ? flatten(outline(pageRoot(), { asFormerly: true })) : items),
    };
  });
  return { controls, frames: framesAmong(items) };
}

/** @type {import("../tool.js").Tool} */
export const tool = {
  queries: {
    surveyPage: { answer: summarizePage, inUsersTab: true, inEveryFrame: true },
    identify: { answer: identify, inUsersTab: true },
    findAlike: { answer: findAlike, inUsersTab: true, inEveryFrame: true },
  },
};
