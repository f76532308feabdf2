// Fills a field that takes text, commits it as a person would, and judges it by what it then holds.
import { Refusal } from "../base/calls.js";
import { secretFields } from "../base/secrets.js";
import { fold, quote, quoteAll } from "../base/text.js";
import { isPassword } from "../dom/passwords.js";
import { listensTo } from "../dom/revealed.js";
import { isTextInput } from "../dom/roles.js";
import { elementAt, focusedElement, lineage } from "../dom/tree.js";
import { isOffFreeStep, shownValue } from "../dom/values.js";
import { changeCount, settle, until } from "../dom/waiting.js";
import { clickOn } from "../input/clicking.js";
import { focusOn } from "../input/focus.js";
import { isSummoned, pressForScripts } from "../input/leaving.js";
import { hasBorder } from "./chips.js";
import { noSuchOption } from "./choices.js";
import { awaitTimers, leave, noteTimers } from "./commit.js";
import { findOption, hasWords, pickOne } from "./dropdown.js";
import { suggests } from "./field.js";
import { boxesFrom, reclaimFocus, shownCode } from "./keys.js";
import { awaitOptions, creatorOf, namesOffered, optionFor, optionsOf } from "./options.js";
import { refuseUnfit, replaceText } from "./typing.js";

/** @typedef {import("./field.js").Field} Field */
/** @typedef {import("../input/steps.js").Steps} Steps */

/** For suggestions from a field that does not say that it has any. */
const UNANNOUNCED_MS = 450;
const REDRAW_MS = 200;
const FIELD_PADDING = 24;

/** The field holds what it held before. */
export class TextIgnored extends Refusal {}

/** Whether picking a suggestion would run a search. The filter of a drawn select may have the same type. @param {Field} field */
function isSearchBox({ element, description }) {
  const landmark = element.closest("[role=search], search");
  if (landmark?.querySelectorAll("input:read-write, textarea, select").length === 1) return true;
  const isOfKind = element.matches("[type=search], [role=searchbox]");
  if (suggests(element)) return isOfKind && element.matches("form [name]");
  return isOfKind || /\b(search|filter|find)\b/i.test(description);
}

/** Whether it is an inline editor or a pop-up's field, which leaving might close with its text unused. @param {Field} field */
function staysOpen(field) {
  const { element } = field;
  if (
    !field.isLast ||
    !isSummoned(element) ||
    !(field.hears("keydown", "keypress", "keyup") || element.closest("form"))
  )
    return false;
  const holder = element.closest("td, li, [role=gridcell], form, dialog, [role=dialog]");
  const form = holder ?? lineage(element).find((outer) => getComputedStyle(outer).position === "fixed");
  const isPartOfForm =
    !form?.matches("td, li, [role=gridcell]") && form?.querySelector("button, [type=submit]");
  return !isPartOfForm || (suggests(element) && element.matches("[type=search], [role=searchbox]"));
}

/**
 * @param {Field} field
 * @param {string} text
 */
function filledWith({ element, description }, text) {
  if (!text) return `Cleared ${description}.`;
  const filled = `Filled ${description} with ${shownValue(element)}.`;
  if (isTextInput(element) && !element.validity.valid && !isOffFreeStep(element))
    return `${filled}\nThe page finds that invalid: ${quote(element.validationMessage)}`;
  const isMarked = [...element.classList].some((name) =>
    /^((is|has)-)?(error|invalid)$|^[a-z]+-error$/.test(name),
  );
  return isMarked || element.ariaInvalid === "true" ? `${filled}\nThe page marks that as invalid.` : filled;
}

/**
 * An editor's text is compared without its white space, so this loss would pass unseen.
 * @param {Field} field
 * @param {string} text
 */
function hasJoinedLines({ element }, text) {
  if (!(element instanceof HTMLElement) || isTextInput(element)) return false;
  return text.trim().includes("\n") && !element.innerText.trim().includes("\n");
}

/**
 * The result if the page has moved the text out of the field, as a scanner or an inline editor does.
 * @param {Field} field
 * @param {string} text
 */
function takenElsewhere(field, text) {
  const folders = field.value && text.endsWith(`/${field.value}`) ? text.split("/").slice(0, -1) : [];
  if (folders.length > 0 && !isPassword(field.element) && field.isEchoed(folders))
    return `Entered ${quote(text, 100)} in ${field.description}. The page shows the start of that path, and the field holds ${shownValue(field.element)}.`;
  const pieces = text.split(/[,;\n]/).filter((piece) => piece.trim());
  if (pieces.length === 0 || (field.value.trim() && !field.isGone) || isPassword(field.element))
    return undefined;
  if (!field.isEchoed(pieces.map((piece) => piece.trim().slice(0, 60)))) return undefined;
  return `Entered ${quote(text, 100)} in ${field.description}. The page ${field.isGone ? "closed" : "emptied"} the field, and shows the text.`;
}

/**
 * The options that typing has brought up. A field that neither announces any nor set a timer gets no wait.
 * @param {Field} field
 * @param {string} text
 */
async function optionsFor(field, text) {
  const { element } = field;
  if (!text || isPassword(element) || secretFields.has(element)) return [];
  if (suggests(element)) return awaitOptions(field, isSearchBox(field) ? undefined : text);
  if (
    !element.matches("input:is([type=text], [type=search], :not([type]))") ||
    !field.hears("input", "keyup")
  )
    return [];
  const mayFetch = element.matches("[autocomplete=off]") && listensTo(element, "input", "keyup");
  const mayFollow = /\p{L}/u.test(text) && (field.hasSetTimers || mayFetch);
  return mayFollow || changeCount !== field.changesBefore
    ? awaitOptions(field, text, mayFollow ? UNANNOUNCED_MS : 0)
    : [];
}

/**
 * @param {Field} field
 * @param {string} text
 * @param {HTMLInputElement[]} boxes
 */
function spreadOver(field, text, boxes) {
  const placeholder = boxes.map((box) => secretFields.get(box)).find(Boolean);
  for (const box of placeholder ? boxes : []) secretFields.set(box, placeholder ?? "");
  const code = boxes.map(({ value }) => value).join("");
  return code === text
    ? `Filled ${field.description} and the boxes after it with ${shownCode(boxes)}.`
    : undefined;
}

/**
 * @param {Field} field
 * @param {string[]} chosen
 * @returns {Steps}
 */
async function* clearChoices(field, chosen) {
  yield* focusOn(field.target);
  for (const _ of chosen) {
    yield { input: { keys: "Backspace" } };
    await settle();
  }
  yield* leave(field, "", optionsOf(field)[0]?.element);
  const left = field.drawnChoices.filter((name) => chosen.includes(name));
  if (left.length === 0) return `Cleared ${field.description}.`;
  throw new Refusal(`${field.subject} still shows ${quoteAll(left)}. It may have a button that clears it.`);
}

/**
 * Whether it is drawn as plain text, as a title is. Such a field may ignore all input until it is clicked.
 * @param {Field} field
 */
function needsClick(field) {
  const { element } = field;
  if (!(element instanceof HTMLInputElement) || !field.hears("click") || suggests(element)) return false;
  const { x, y, width, height } = element.getBoundingClientRect();
  const isBoxed = lineage(element)
    .slice(0, 4)
    .some((outer) => hasBorder(outer) && outer.getBoundingClientRect().height < height + FIELD_PADDING);
  return (
    !isBoxed &&
    !element.closest("td, [role=gridcell]") &&
    elementAt(x + width / 2, y + height / 2) === element
  );
}

/**
 * @param {Field} field
 * @param {string} value
 * @returns {Steps}
 */
export async function* fillText(field, value) {
  const { subject } = field;
  const boxes = boxesFrom(field.element);
  const text =
    boxes[0]?.maxLength === 1 && value.length > 1
      ? value.replace(/[\s-]/g, "")
      : value.replace(/\r\n?/g, "\n");
  refuseUnfit(field.target, text);
  const chosen = field.drawnChoices;
  // Picking the present choice again may drop it.
  if (text && chosen.length === 1 && fold(chosen[0]) === fold(text))
    return `${subject} already shows ${quoteAll(chosen)}.`;
  if (!text && chosen.length > 0) return yield* clearChoices(field, chosen);
  const hadFocus = focusedElement() === field.element;
  yield* focusOn(field.target);
  if (!hadFocus && needsClick(field)) {
    yield* clickOn(field.target, "");
    await settle(field.changesBefore);
  }
  yield* replaceText(field, text);
  // An autocomplete may finish the text in the field.
  const isTyped = () =>
    field.holds(text) ||
    (suggests(field.element) && field.value.toLowerCase().startsWith(text.toLowerCase()));
  if (!(await until(REDRAW_MS, () => isTyped() || undefined))) {
    await settle(field.changesBefore);
    const taken = spreadOver(field, text, boxes) ?? takenElsewhere(field, text);
    if (taken) return taken;
    if (boxes[1]?.value)
      throw new Refusal(
        `${subject} did not take the value. It and the boxes after it hold ${shownCode(boxes)}.`,
      );
    const pattern = field.element.getAttribute("pattern");
    const problem = `${subject} did not keep the value. ${field.account()}${pattern ? ` It takes text that matches ${quote(pattern)}.` : ""}`;
    const warning = "\nThe page may have used the text: see what changed before you send it again.";
    const Problem = field.value === field.before ? TextIgnored : Refusal;
    throw new Problem(changeCount === field.changesBefore || field.value ? problem : problem + warning);
  }
  if (hasJoinedLines(field, text)) {
    const advice = "To begin a new paragraph, press Enter.";
    throw new Refusal(`${subject} joined the lines into one. ${field.account()} ${advice}`);
  }
  const options = await optionsFor(field, text);
  const option = optionFor(options, text);
  if (option && !isSearchBox(field)) return yield* pickOne(field, option);
  const creator = isSearchBox(field) ? undefined : creatorOf(options, text);
  if (creator) return yield* pickOne(field, creator, text);
  const offered = namesOffered(options.filter(({ role }) => role !== "text"));
  if (field.isLast && isSearchBox(field) && !listensTo(field.element, "change") && field.holds(text))
    return filledWith(field, text);
  if (staysOpen(field) && field.holds(text)) {
    const advice = suggests(field.element)
      ? "No option has that text, so none was picked."
      : field.element instanceof HTMLInputElement
        ? "Press Enter or Tab to commit it."
        : "If it needs a commit, click beside it.";
    const result = `${filledWith(field, text)}\nIt is still being edited. ${advice}`;
    if (suggests(field.element) && !isSearchBox(field) && offered.length === 0) throw new Refusal(result);
    return result;
  }
  return yield* commitText(field, text, options[0]?.element, offered);
}

/**
 * @param {Field} field
 * @param {string} text that it holds
 * @param {Element | undefined} option one of its open list
 * @param {string[]} offered
 * @returns {Steps}
 */
async function* commitText(field, text, option, offered) {
  const hadCalendar = yield* leave(field, filledWith(field, text), offered.length > 0 ? option : undefined);
  noteTimers(field);
  if (field.isLast || suggests(field.element) || hadCalendar) await awaitTimers(() => !field.holds(text));
  const wentBack = () => !field.holds(text) && field.value === field.before && !field.isGone;
  if (hadCalendar && wentBack()) {
    // The text had no effect. Some calendars take a typed day only at Enter.
    yield* focusOn({ ...field.target, element: field.element });
    yield* replaceText(field, text);
    await settle();
    reclaimFocus(field);
    yield* pressForScripts("Enter");
    yield* leave(field);
  }
  // It may pick the one option that is left as the focus goes.
  const picked =
    offered.length === 1
      ? field.drawnChoices.find((name) => hasWords(name, text) && hasWords(offered[0], name))
      : undefined;
  if (picked) return `Selected ${quote(picked, 60)} in ${field.description}.`;
  const taken = field.isGone || !field.holds(text) ? takenElsewhere(field, text) : undefined;
  if (taken) return taken;
  if (field.isGone && text && isSummoned(field.element))
    throw new Refusal(`${field.subject} closed when it was left, and the page does not show the text.`);
  if (field.holds(text)) {
    // In running text a suggestion is for the last word, as after an @.
    const cure =
      field.element.localName === "textarea" || offered.some((name) => fold(name) === fold(text))
        ? "type with browser_press and click it"
        : "fill in its whole text";
    const advice = `\nNo suggestion was picked. To pick one, ${cure}: ${quoteAll(offered, 10)}.`;
    return (
      filledWith(field, text) + (offered.length > 0 && !hadCalendar && !text.includes("\n") ? advice : "")
    );
  }
  // It takes only its own options, and its filter may go by something other than their text.
  if (
    text &&
    !hadCalendar &&
    (suggests(field.element) || offered.length > 0) &&
    (wentBack() || !field.value)
  ) {
    if (offered.length === 0) return yield* pickOne(field, yield* findOption(field, text));
    throw new Refusal(`${noSuchOption(field.description, text, offered, true).message} ${field.account()}`);
  }
  const hint = field.before && /\d/.test(text) ? " Check the value's format and range." : "";
  throw new Refusal(`${field.subject} took the value, but changed it on leaving. ${field.account()}${hint}`);
}
