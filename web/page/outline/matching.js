// Which items a name means, best first.
import { fold, quote } from "../base/text.js";
import { segmentsOf } from "../dom/date_parts.js";
import { headingOfSoleField, isDrawnDropdown, markedLabel, otherLabelInRow } from "../dom/labels.js";
import { behindTest, isInOpenPopup, submitsFormInUse } from "../dom/layers.js";
import { markupHint, nearbyLabel, overriddenLabel, placeholderOf, titleOf } from "../dom/names.js";
import {
  CONTAINER_ROLES,
  CONTROL_ROLES,
  DIALOGS,
  FIELD_ROLES,
  isDisabled,
  isFileInput,
  TEXT_ROLES,
} from "../dom/roles.js";
import { childrenOf, holds, labelsOf, referencedBy } from "../dom/tree.js";
import { fieldValue } from "../dom/values.js";
import { enter, isInline, scopeOf, textBox, visibleText } from "../dom/visibility.js";
import { describeItem } from "./item_text.js";
import { flatten } from "./outline.js";
import { isPlacedByPeers, placeInWords, placeOf } from "./places.js";
import { refFor } from "./refs.js";
import { holdingAll, wordsOf } from "./sieve.js";

/** @typedef {import("./outline.js").Item} Item */
/** @typedef {"click" | "fill" | "check" | "upload" | "drag" | "any"} Use */
/** @typedef {{score: number, matches: Item[]}} Ranking Scores can be compared between frames. */

const MAX_MATCHES = 50;
const MODAL_DIALOGS = '[aria-modal="true"], [role=alertdialog]';
/** A time, a date, a count or an icon, which stands beside a name without changing what it means. */
const TRIMMING = String.raw`(?:[^\p{L}\s]+|[\d:.]*[ap]\.?m\.?|[\d:.]+[ap])`;
const TRIMMINGS = new RegExp(`^(?:${TRIMMING}(?: |$))*$`, "u");
/** A shortcut or a field's need in brackets, or advice after a semicolon. */
const AFTERWORD = /^ \((\p{L}|required|optional|[^\s+]+\+\S+)\)$|^; /u;
/** @type {Record<string, RegExp | undefined>} words that say what a control is, not what it is called */
const KIND_WORDS = {
  button: /button|clickable/,
  link: /link/,
  tab: /tab/,
  option: /option|radio/,
  checkbox: /checkbox|switch/,
  radio: /radio/,
  field: /box|spinbutton|slider/,
  input: /box|spinbutton/,
  box: /box/,
  textbox: /box/,
  dropdown: /combobox|listbox|button/,
  menu: /./,
  icon: /./,
  slider: /slider/,
};

/**
 * The ways to read "the Save button", best first.
 * @param {string} typed
 * @returns {{name: string, kind?: RegExp}[]}
 */
function readingsOf(typed) {
  /** @param {string} text */
  const unquoted = (text) => fold(text.replace(/^["'“‘](.*)["'”’]$/, "$1"));
  const whole = fold(typed);
  const bare = whole.replace(/^the /, "");
  /** @type {{name: string, kind?: RegExp}[]} */
  const readings = [{ name: whole }, { name: unquoted(bare) }];
  const [, name, word] = /^(.+?) (?:text |input |radio )?(\S+)$/.exec(bare) ?? [];
  if (Object.hasOwn(KIND_WORDS, word))
    readings.push({ name: unquoted(name), kind: KIND_WORDS[word] }, { name: unquoted(name) });
  const [, role, quoted] = /^([a-z]+) "(.+)"$/.exec(bare) ?? [];
  if (role) readings.push({ name: fold(quoted), kind: new RegExp(`^${role}$`) });
  return readings;
}

/** @param {Use} use */
function takesAnything(use) {
  return use === "any" || use === "drag";
}

/**
 * @param {Item} item
 * @param {Use} use
 * @returns {number} 4 for a control made for the use, 3 for another that will do, less for the rest
 */
export function fitness({ role, element, children }, use) {
  const isControl = CONTROL_ROLES.has(role);
  if (use === "check") return /checkbox|radio|switch/.test(role) && isControl ? 4 : 0;
  if (use === "fill") {
    if (FIELD_ROLES.has(role)) return 4;
    const offersChoices =
      /group/.test(role) &&
      (flatten(children).some((child) => /radio|checkbox|slider/.test(child.role)) ||
        segmentsOf(element).length > 0);
    const isDropdown = role === "clickable" && isDrawnDropdown(element);
    return offersChoices || isDropdown || (isControl && element.matches("[aria-haspopup], [aria-pressed]"))
      ? 3
      : isControl
        ? 2
        : 0;
  }
  // An open file's tab has the name of its row in a list of files, and either could be meant.
  if (use === "drag" && role === "tab") return 1;
  if (!isControl) return role === "text" || role === "heading" ? 1 : 2;
  if (use === "upload") return isFileInput(element) ? 4 : 3;
  // A row's box that has no label of its own is named after the link or button beside it.
  const borrowsName =
    element.matches("input[type=checkbox]:not([aria-label], [aria-labelledby])") &&
    labelsOf(element).every((label) => !label.textContent?.trim());
  return takesAnything(use) || !(TEXT_ROLES.has(role) || borrowsName) ? 4 : 3;
}

/** @param {Item} item */
function hintOf({ element, role, name }) {
  return !name && CONTROL_ROLES.has(role) ? markupHint(element) : "";
}

/** @param {Element} field gives what its labels show, where a help icon or the like adds to its name */
function labelWords(field) {
  return labelsOf(field).flatMap((label) =>
    label.querySelector("img, svg, [aria-label], [title]") ? visibleText(scopeOf(label)) : [],
  );
}

/** @param {Item} item */
function otherNamesOf({ element, role, scope, name }) {
  // A chooser may be named by its label and then by its own text, or have only its own text.
  const labels = element.matches("[aria-haspopup]") ? referencedBy(element, "aria-labelledby") : [];
  if (labels.length > 1 && labels.some((label) => holds(element, label)))
    return [
      ...labels.map((label) => visibleText(scopeOf(label)).replace(/\s*:$/, "")),
      visibleText(scopeOf(labels[0])),
    ];
  if (role === "combobox" && !name && !element.matches("input, select, textarea"))
    return [placeholderOf(element), fieldValue(element)];
  if (role === "clickable" && isDrawnDropdown(element)) return [markedLabel(element), visibleText(scope)];
  if (FIELD_ROLES.has(role))
    return [placeholderOf(element), titleOf(element)].includes(name)
      ? [nearbyLabel(element), placeholderOf(element)]
      : [
          placeholderOf(element),
          overriddenLabel(element),
          otherLabelInRow(element, name),
          ...labelWords(element),
        ];
  return CONTROL_ROLES.has(role) && element.matches("[aria-label], [aria-labelledby], :has(*)")
    ? [visibleText(scope)]
    : [];
}

/**
 * The texts in a control, in the lines that they are drawn in.
 * @param {import("../dom/geometry.js").Scope} scope
 * @param {string[][]} lines
 */
function linesIn(scope, lines = [[]]) {
  for (const child of childrenOf(scope.element)) {
    if (lines.length > 20) break;
    if (child instanceof Text && (!child.data.trim() || textBox(child, scope)))
      lines.at(-1)?.push(child.data);
    const inner = child instanceof Element ? enter(child, scope) : undefined;
    if (!inner) continue;
    if (!isInline(inner)) lines.push([]);
    linesIn(inner, lines);
    if (!isInline(inner)) lines.push([]);
  }
  return lines;
}

/**
 * Whether the end of a name only says which row the control is for, as in `Remove “Notes” from the list`.
 * @param {Element} control
 * @param {string} rest folded
 */
function namesItsRow(control, rest) {
  const quoted = /^["“](.+?)["”]/.exec(rest)?.[1] ?? rest;
  return placeOf(control).words.some(({ text }) => fold(text) === fold(quoted));
}

/**
 * Whether the words are the control's title, with more beside or under it. "Delete" is not that of "Delete all".
 * @param {Item} item
 * @param {string} words folded
 */
function isTitleOf({ name, element, scope }, words) {
  const whole = fold(name);
  const at = whole.indexOf(words);
  if (at < 0 || !/\p{L}/u.test(words)) return false;
  /** @param {string} text */
  const isTrimmed = (text) => {
    const [before, after, ...more] = ` ${text} `.split(` ${words} `);
    return (
      after !== undefined &&
      more.length === 0 &&
      TRIMMINGS.test(before.trim()) &&
      TRIMMINGS.test(after.trim())
    );
  };
  // A chooser is named by its label, and then by what it holds.
  if (element.matches("[aria-haspopup], [aria-expanded]") && whole.startsWith(`${words}: `)) return true;
  // A field's label may end in a remark, as in "File: (at most 2 MB)".
  const isField = element.matches("input, select, textarea");
  if (isField && at === 0 && /^:? \(/.test(whole.slice(words.length))) return true;
  if (whole.startsWith(`${words} `) && namesItsRow(element, whole.slice(words.length + 1))) return true;
  if (isTrimmed(whole) || (at === 0 && AFTERWORD.test(whole.slice(words.length)))) return true;
  return linesIn(scope).some(
    (line) =>
      isTrimmed(fold(line.join(""))) || (words.includes(" ") && line.some((text) => fold(text) === words)),
  );
}

/** @param {string} typed gives a test for the markup of a row that may have a control of this name */
export function markupTestFor(typed) {
  if (CONTROL_ROLES.has(fold(typed))) return () => true;
  const tests = readingsOf(typed).map(({ name }) => holdingAll(wordsOf(name), true));
  return (/** @type {string} */ markup) => tests.some((test) => test(markup));
}

/**
 * The items that the name could mean, each with a score for its name and kind.
 * @param {Item[]} items
 * @param {string} typed
 * @param {Use} use
 * @param {boolean} controlsOnly
 * @param {boolean} [wantsBest] then those that a control's whole name would beat are not looked for
 */
function candidatesAmong(items, typed, use, controlsOnly, wantsBest = false) {
  const readings = readingsOf(typed);
  /** @type {(item: Item, isName: (name: string) => boolean) => number} */
  const rank = (item, isName) => {
    const index = readings.findIndex(
      ({ name, kind }) => name && (kind?.test(item.role) ?? true) && isName(name),
    );
    return index < 0 ? 0 : 10 - index;
  };
  /** @type {(item: Item, name: string) => number} */
  const closeness = (item, name, folded = fold(name)) => rank(item, (reading) => reading === folded);
  const hasWholeName =
    wantsBest && items.some((item) => closeness(item, item.name) && fitness(item, use) >= 3);
  return items.flatMap((item) => {
    const fit = item.role === "gap" ? 0 : fitness(item, use);
    if (fit < (controlsOnly ? 3 : 1)) return [];
    const byName = closeness(item, item.name);
    const close = byName
      ? byName + 10
      : Math.max(0, ...[...otherNamesOf(item), hintOf(item)].map((name) => closeness(item, name)));
    const sameCase = !controlsOnly && typed.includes(item.name);
    if (close) {
      const score = (fit >= 3 ? 10_000 : fit * 2000) + close * 40 + fit * 4 + Number(sameCase);
      return { item, score, lead: fit >= 3 ? 10_000 : 0 };
    }
    if (hasWholeName) return [];
    const byTitle = fit >= 3 && !controlsOnly ? rank(item, (name) => isTitleOf(item, name)) : 0;
    // "checkbox" is all that there is to say of the one in a row.
    if (
      !byTitle &&
      fit >= 3 &&
      !takesAnything(use) &&
      !controlsOnly &&
      item.role === readings[1].name &&
      typed.includes(item.role)
    )
      return { item, score: 1000, lead: 500 };
    const mayGoByHeading =
      !byTitle && use === "fill" && (fit === 4 || /group/.test(item.role)) && !controlsOnly;
    const byHeading = mayGoByHeading ? closeness(item, headingOfSoleField(item.element)) : 0;
    if (byHeading) return { item, score: 5000 + byHeading * 40, lead: 500 };
    // Whole names come first, however well this one could be used. For a look, a whole text does too.
    return byTitle
      ? { item, score: (takesAnything(use) ? 0 : 6000) + byTitle * 40 + fit * 4, lead: 500 }
      : [];
  });
}

/**
 * Of the controls with a name, those that can be used now come first: in a modal dialog, then not behind one.
 * Then an open pop-up's comes first.
 * @param {Item[]} items
 * @param {string} typed
 * @param {Use} use
 * @param {{controlsOnly?: boolean, isOnlyFrame?: boolean}} [options] with no frame to compare, one candidate needs no score
 * @returns {Ranking}
 */
export function bestMatches(items, typed, use, { controlsOnly = false, isOnlyFrame = false } = {}) {
  const candidates = candidatesAmong(items, typed, use, controlsOnly, true);
  if (isOnlyFrame && candidates.length === 1) return { score: 1, matches: [candidates[0].item] };
  const modal = items.findLast(
    ({ element, role }) => role.endsWith("dialog") && element.matches(MODAL_DIALOGS),
  );
  const isBehind = behindTest(candidates.flatMap(({ item, lead }) => (lead ? item.scope.element : [])));
  let score = 0;
  /** @type {Item[]} */
  let matches = [];
  for (const { item, score: byName, lead } of candidates) {
    const isInFront = lead > 0 && !isBehind(item.scope.element);
    const layer = isInFront ? 1 + Number(modal !== undefined && holds(modal.element, item.element)) : 0;
    const own =
      byName +
      layer * lead +
      (isInFront && isInOpenPopup(item.element) ? lead / 20 : 0) +
      (isInFront && submitsFormInUse(item.element) ? 1 : 0) +
      (isDisabled(item.element) ? 0 : 2);
    if (own > score) [score, matches] = [own, []];
    if (own < score) continue;
    const same = matches.findIndex((other) => isSameThing(other, item));
    if (same < 0 && matches.length < MAX_MATCHES) matches.push(item);
    // Of the two, the one that shows the words is the one that a person would look for.
    const isWrapper = matches[same]?.role === "clickable" && item.role === "button";
    if (same >= 0 && (isWrapper || (!showsName(matches[same]) && showsName(item)))) matches[same] = item;
  }
  return { score, matches };
}

/**
 * @param {Item[]} items
 * @param {string} typed
 * @param {Use} use
 */
export function allMatches(items, typed, use) {
  return candidatesAmong(items, typed, use, false).map(({ item }) => item);
}

/** @param {Item} item */
function showsName({ element, name }) {
  return fold(element.textContent ?? "").includes(fold(name));
}

/**
 * These count as one match: two links to one page, a control and one inside it, a dialog's cross and its "Close",
 * and a header's control and its copy in the footer.
 * @param {Item} first
 * @param {Item} second
 */
function isSameThing(first, second) {
  const [one, other] = [first.element, second.element];
  if (holds(one, other)) return true;
  if (fold(first.name) === "close" && one.closest(DIALOGS) && one.closest(DIALOGS) === other.closest(DIALOGS))
    return showsName(first) !== showsName(second);
  const [head, foot] = [one.closest("thead"), other.closest("tfoot")];
  if (head && head.parentElement === foot?.parentElement && fold(head.innerText) === fold(foot.innerText))
    return true;
  if (!(one instanceof HTMLAnchorElement && other instanceof HTMLAnchorElement)) return false;
  return (
    one.href === other.href &&
    /^http[^#]*$/.test(one.href) &&
    one.href !== location.href &&
    one.target === other.target
  );
}

/** @param {Item} item */
export function describeCandidate(item) {
  const line = describeItem(item);
  // A part of the page has no ref in a snapshot, and the words around it are not its place.
  if (CONTAINER_ROLES.has(item.role) && item.name && !/\[e\d+\]/.test(line))
    return `${line} [${refFor(item)}]`;
  const place = item.element.matches("tr, [role=row]") ? "" : placeInWords(item.element);
  if (!place || place === item.name) return line;
  return `${line} ${isPlacedByPeers(item.element) ? "beside" : "in"} ${quote(place, 81)}`;
}
