// browser_snapshot: the page's outline as lines.
import { Refusal } from "../base/calls.js";
import { quote, tidy } from "../base/text.js";
import { findBotCheck } from "../dom/bot_checks.js";
import { forgetUntriedSections, withFadingSections } from "../dom/fading.js";
import { awaitLateWork } from "../dom/late_work.js";
import { isLigature, statesAroundText } from "../dom/looks.js";
import { placeholderOf } from "../dom/names.js";
import { takeGoneNotices } from "../dom/notices.js";
import { isPassword } from "../dom/passwords.js";
import { takeRestyling } from "../dom/restyling.js";
import { frameIdOf, reveal, revealIfChanged } from "../dom/revealed.js";
import { CONTROL_ROLES, FIELD_ROLES } from "../dom/roles.js";
import { offeredOptions, optionLabel, readableValue } from "../dom/values.js";
import { changeCount, hasSettledSince, settle } from "../dom/waiting.js";
import { fillWatch } from "../fields/fill_watch.js";
import { arrange, foldNameless } from "../outline/arrange.js";
import { searchEditors } from "../outline/editor_matches.js";
import { describeItem } from "../outline/item_text.js";
import { omissionsInPage, omissionsUnder } from "../outline/omissions.js";
import { flatten, outline } from "../outline/outline.js";
import { handOverRefs } from "../outline/refs.js";
import { rowsAmong } from "../outline/row_lines.js";
import { takeRowText } from "../outline/row_text.js";
import { appendPart, holdingAll, siftedOutline, wordsOf } from "../outline/sieve.js";
import { resolvePart } from "../outline/targets.js";

/** @typedef {import("../outline/outline.js").Item} Item */
/** @typedef {[id: string, depth: number, text: string, flags: number, frame?: string]} Line */

const [ON_SCREEN, ON_TOP, IS_GAP] = [1, 2, 4];
/** Characters: a little more than a result holds. */
const LISTING_LIMIT = 13_000;
const LINE_LIMIT = 600;
const SEPARATOR = /^[.,|·»›]$/;
const MAX_IDS = 20_000;

const documentToken = crypto.getRandomValues(new Uint32Array(1))[0].toString(36).slice(-5);
/** @type {WeakMap<Node, number>} */
const lineIds = new WeakMap();
/** @type {Map<number, WeakRef<Node>>} */
const lineNodes = new Map();
let lastLineId = 0;

/** @param {Node} node */
function lineIdOf(node) {
  const id = lineIds.get(node) ?? ++lastLineId;
  lineIds.set(node, id);
  if (!lineNodes.has(id)) lineNodes.set(id, new WeakRef(node));
  if (lineNodes.size > MAX_IDS) lineNodes.delete(lineNodes.keys().next().value ?? 0);
  return String(id);
}

/**
 * @param {Item[]} items
 * @param {number} depth
 * @param {Line[]} lines
 * @param {Element} [holder] of the line that these are under
 * @param {Set<string>} [toldLists]
 */
function addLines(items, depth, lines, onTop = false, holder = undefined, toldLists = new Set()) {
  for (const item of items) {
    const { role, name } = item;
    if (role === "text" && SEPARATOR.test(name)) continue;
    const raised = onTop || item.onTop || role.endsWith("dialog");
    const flags = (item.onScreen ? ON_SCREEN : 0) | (raised ? ON_TOP : 0) | (role === "gap" ? IS_GAP : 0);
    const id = lineIdOf(role === "gap" ? item.node : (item.standsFor ?? item.node));
    if (role === "text") {
      const states = statesAroundText(item.node, holder);
      if (isLigature(name, item.scope.style)) states.push("(icon)");
      splitText(item.lines ?? name).forEach((piece, part) => {
        const text = ["text", quote(piece, LINE_LIMIT + 1), ...states].join(" ");
        lines.push([part ? `${id}p${part}` : id, depth, text, flags]);
      });
    } else if (role === "iframe") {
      lines.push([id, depth, describeItem(item), flags, frameIdOf(item.element)]);
    } else {
      lines.push([id, depth, role === "gap" ? "" : describeItem(item, takeRowText(item), toldLists), flags]);
      addLines(item.children, depth + 1, lines, raised, item.element, toldLists);
    }
  }
}

/** @param {string} text */
function splitText(text) {
  return text.length <= LINE_LIMIT ? [text] : (text.match(/\S.{0,599}(?=\s|$)|\S.{0,599}/gsu) ?? []);
}

/**
 * The items that hold the text, each with its row and the containers around it. Frames search themselves.
 * @param {Item[]} items
 * @param {string} wanted in lower case
 * @returns {Item[]}
 */
function keepMatches(items, wanted) {
  /** @param {Item} item */
  const matches = ({ name, role, element }) =>
    name.toLowerCase().includes(wanted) ||
    (FIELD_ROLES.has(role) &&
      !isPassword(element) &&
      `${readableValue(element)} ${placeholderOf(element)}`.toLowerCase().includes(wanted)) ||
    (element instanceof HTMLSelectElement &&
      offeredOptions(element).some((option) => optionLabel(option).toLowerCase().includes(wanted)));
  const hits = items.map(matches);
  return items.flatMap((item, index) => {
    const inner = /^(row|clickable|listitem|article)$/.test(item.role) ? flatten(item.children) : [];
    if (inner.length <= 30 && (inner.some(matches) || (item.role === "clickable" && hits[index])))
      return item;
    // The controls right after a text are often what it is about.
    const follows =
      (CONTROL_ROLES.has(item.role) || item.role === "img") &&
      [1, 2].some((back) => hits[index - back] && items[index - back].role === "text");
    const children = keepMatches(item.children, wanted);
    if (item.role === "text" && hits[index] && item.name.length > LINE_LIMIT) {
      const start = Math.max(0, item.name.toLowerCase().indexOf(wanted) - 200);
      return { ...item, lines: undefined, name: item.name.slice(start, start + LINE_LIMIT).trim() };
    }
    return hits[index] || follows || children.length > 0 || item.role === "iframe"
      ? { ...item, children }
      : [];
  });
}

/** @param {string} cursor */
function nodeAtCursor(cursor) {
  const [token, id] = cursor.split("-");
  const node = token === documentToken ? lineNodes.get(Number.parseInt(id, 10))?.deref() : undefined;
  if (!node?.isConnected)
    throw new Refusal('"cursor" is not one for the page as it is now. Take a new snapshot.');
  return node;
}

/**
 * Cuts the items down to about what a result holds, so that no refs are made for the rest.
 * @param {Item[]} items
 */
function cutToLimit(items, left = { characters: LISTING_LIMIT }) {
  for (const [index, item] of items.entries()) {
    if (left.characters < 0) {
      items.splice(index, items.length, { ...item, role: "gap", children: [] });
      break;
    }
    left.characters -= item.role === "iframe" ? 0 : item.name.length + 5;
    cutToLimit(item.children, left);
  }
  return items;
}

/**
 * Searches until it has more than a result holds.
 * @param {Element} root
 * @param {string} text
 * @param {Node} [from]
 */
async function findItems(root, text, from) {
  /** @type {Item[]} */
  const found = [];
  for await (const { items, next } of siftedOutline(root, holdingAll(wordsOf(text), false), { from })) {
    appendPart(found, keepMatches(arrange(items), tidy(text).toLowerCase()));
    const size = flatten(found).reduce((sum, { name }) => sum + name.length + 5, 0);
    if (!next || size <= LISTING_LIMIT / 2) continue;
    found.push({ ...found[0], node: next, role: "gap", children: [] });
    break;
  }
  return cutToLimit(found);
}

/**
 * Lines that were listed before and are still on view, but lie in a gap now.
 * @param {Line[]} lines
 */
function linesElsewhere(lines) {
  if (!lines.some((line) => line[3] & IS_GAP)) return [];
  const listed = new Set(lines.flatMap((line) => (line[3] & IS_GAP ? [] : line[0])));
  return [...lineNodes].slice(-3000).flatMap(([id, reference]) => {
    const node = listed.has(String(id)) ? undefined : reference.deref();
    const element = node instanceof Element ? node : node?.parentElement;
    return element?.checkVisibility({ visibilityProperty: true }) ? String(id) : [];
  });
}

/** @param {{target?: string, within?: string, find?: string, from?: string, settle?: boolean, answeredMsAgo?: number, afterFill?: boolean}} request */
export async function list({ target, within, find, from, settle: settles, answeredMsAgo, afterFill }) {
  const hasSettled = hasSettledSince(answeredMsAgo);
  if (settles) {
    await settle(hasSettled ? changeCount : -1);
    await awaitLateWork();
  }
  await (afterFill || hasSettled ? revealIfChanged() : reveal());
  const root = await resolvePart(target, within);
  const start = from ? nodeAtCursor(from) : undefined;
  const withEditors = find && !from ? await searchEditors(root, find) : (/** @type {Item[]} */ all) => all;
  forgetUntriedSections();
  const items = find
    ? withEditors(await withFadingSections(() => findItems(root, find, start)))
    : arrange(outline(root, { from: start, limit: LISTING_LIMIT }));
  if (!find && !from) foldNameless(items);
  handOverRefs(flatten(items));
  /** @type {Line[]} */
  let lines = [];
  addLines(items, 0, lines);
  // A cursor can point into a long text.
  const [id, part] = from ? from.split("-")[1].split("p") : [];
  if (part)
    lines = lines.filter(
      ([other]) => other.split("p")[0] !== id || Number(other.split("p")[1]) >= Number(part),
    );
  const isWhole = !target && !find && !from;
  if (isWhole) fillWatch.noteListing();
  const elsewhere = isWhole ? linesElsewhere(lines) : [];
  const rows = rowsAmong(lines, (id) => lineNodes.get(Number.parseInt(id, 10))?.deref());
  // As lines, these show in an action's changes only when they come or go.
  for (const [at, text] of (isWhole ? omissionsInPage() : []).entries())
    lines.push([`n${at}`, 0, text, ON_SCREEN | ON_TOP]);
  const remarks = [...takeGoneNotices(isWhole), ...(find && !from ? omissionsUnder(root) : [])];
  const page = { document: documentToken, url: location.href, title: tidy(document.title) };
  return { ...page, botCheck: findBotCheck(), lines, rows, elsewhere, remarks, restyling: takeRestyling() };
}

/** @type {import("../tool.js").Tool} */
export const tool = {
  queries: {
    list: { answer: list, inUsersTab: true },
  },
};
