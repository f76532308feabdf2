// Inputs that hold several choices: tag boxes, and multiple selects with a filter.
import { Refusal } from "../base/calls.js";
import { fold, quote, quoteAll } from "../base/text.js";
import { placeholderOf } from "../dom/names.js";
import { listensTo } from "../dom/revealed.js";
import { isReadOnly } from "../dom/roles.js";
import { referencedBy } from "../dom/tree.js";
import { settle, until } from "../dom/waiting.js";
import { clickOn } from "../input/clicking.js";
import { focusOn } from "../input/focus.js";
import { pressForScripts } from "../input/leaving.js";
import { asTarget } from "../outline/targets.js";
import { choicesIn, frameOf, takesText, textsInFrame } from "./chips.js";
import { noSuchOption } from "./choices.js";
import { leave } from "./commit.js";
import { clickOption, findOption, openList } from "./dropdown.js";
import { KEY_EVENTS, suggests } from "./field.js";
import { reclaimFocus, typeKeys } from "./keys.js";
import { awaitOptions, creatorOf, isTicked, namesOffered, optionFor, optionsOf } from "./options.js";
import { untickOthers } from "./picker.js";
import { fillText } from "./text.js";
import { clearText, replaceText } from "./typing.js";

/** @typedef {import("./field.js").Field} Field */
/** @typedef {import("../input/steps.js").Step} Step */

const READ_BACK_MS = 400;
/** Such as "+ 3 ...", for chips that do not fit. */
const MORE_CHIPS = /^\+ ?\d/;

/** The field keeps its choices as text, with commas between them. */
class KeepsText extends Error {}

/** @param {Field} field */
function chipsOf(field) {
  return choicesIn(field.element).filter(({ remover }) => remover);
}

/** How many choices a chip such as "+ 3" stands for. @param {Field} field */
function foldedCount(field) {
  const more = choicesIn(field.element).find(({ name }) => MORE_CHIPS.test(name));
  return Number(/\d+/.exec(more?.name ?? "")?.[0] ?? 0);
}

/** @param {Field} field */
function isCalledTags({ description }) {
  return /\b(tags?|keywords)\b|\bcomma/i.test(description);
}

/**
 * @param {Field} field
 * @param {import("../dom/values.js").Value} value
 */
export function takesList(field, value) {
  const { element } = field;
  if (!field.isScripted || typeof value === "boolean" || value === "") return false;
  if (!takesText(element))
    return Array.isArray(value) && element.role === "combobox" && chipsOf(field).length > 0;
  if (isReadOnly(element) && !suggests(element)) return false;
  // A tag box is empty between tags.
  if (Array.isArray(value) && value.length !== 1)
    return !field.before || suggests(element) || chipsOf(field).length > 0;
  const isTagBox = isCalledTags(field) && field.hears(...KEY_EVENTS);
  if (Array.isArray(value)) return isTagBox || chipsOf(field).length > 0;
  return suggests(element) && !/[,;]/.test(value) && (isTagBox || chipsOf(field).length > 0);
}

/**
 * @param {Field} field
 * @param {string} name
 */
function shows(field, name) {
  return choicesIn(field.element).some((choice) => fold(choice.name) === fold(name));
}

/**
 * Whether there is a sign that Enter makes a tag. Elsewhere a script may take it to submit the form.
 * @param {Field} field
 */
function entersTags(field) {
  const { element } = field;
  if (!field.hears(...KEY_EVENTS)) return false;
  if (chipsOf(field).length > 0) return true;
  const notes = [element.nextElementSibling, ...referencedBy(element, "aria-describedby")];
  const hints = [field.description, placeholderOf(element), ...notes.map((note) => note?.textContent)];
  if (/\b(press|hit|with|or|then|and) (the )?(enter|return)\b|\benter (key|to)\b|[↵⏎]/i.test(hints.join()))
    return true;
  if (element instanceof HTMLTextAreaElement) return false;
  // An autocomplete listens to keys for its list's sake.
  if (listensTo(element, ...KEY_EVENTS) && !suggests(element)) return true;
  const beside = [element.previousElementSibling, element.nextElementSibling, element.parentElement];
  return (
    frameOf(element) !== element ||
    beside.some((part) => part?.matches("[class*=chip i], [class*=token i], [class*=tag i]:empty, ul:empty"))
  );
}

/**
 * Turns the typed text into a tag: by a comma, which is the most harmless, then by Enter, then by leaving.
 * @param {Field} field
 * @param {boolean} mayEnter
 * @returns {AsyncGenerator<Step, void>}
 */
async function* enterTyped(field, mayEnter) {
  const isTaken = () => until(field.hasSetTimers ? READ_BACK_MS : 0, () => !field.value.trim() || undefined);
  yield* typeKeys(field, ",");
  if (await isTaken()) return;
  reclaimFocus(field);
  if (field.value.endsWith(",")) yield { input: { keys: "Backspace" } };
  await settle();
  if (mayEnter && entersTags(field)) yield* pressForScripts("Enter");
  if (!(await isTaken())) yield* leave(field);
}

/**
 * @param {Field} field
 * @param {string} name
 * @returns {AsyncGenerator<Step, void>}
 */
async function* add(field, name) {
  if (takesText(field.element))
    yield* focusOn({ ...field.target, element: field.element, difference: () => "" });
  if (isReadOnly(field.element)) await settle();
  const isTypable = takesText(field.element) && !isReadOnly(field.element);
  if (isTypable) yield* replaceText(field, name);
  const mayOffer = suggests(field.element) && (field.hasSetTimers || field.hears("input", "keyup"));
  const options = isTypable
    ? await awaitOptions(field, name, mayOffer ? undefined : 0)
    : [yield* findOption(field, name)];
  const listed = options.filter(({ role }) => role !== "text");
  const offered = namesOffered(listed);
  const option = optionFor(options, name) ?? creatorOf(options, name);
  const folded = foldedCount(field);
  if (option && !isTicked(option)) yield* clickOption(field, option);
  // Enter would pick a highlighted option that only begins like the text.
  else if (!option && field.value) yield* enterTyped(field, listed.length === 0);
  // It was among the folded choices, and the click has dropped it.
  const wasDropped = option !== undefined && foldedCount(field) < folded && !shows(field, name);
  if (wasDropped) yield* clickOption(field, yield* findOption(field, name));
  const isAdded = () =>
    shows(field, name) ||
    foldedCount(field) > folded - Number(wasDropped) ||
    optionsOf(field).some((other) => other.name === option?.name && isTicked(other)) ||
    (!field.value.trim() && field.isEchoed([name]));
  const wasAdded = await until(READ_BACK_MS, () => isAdded() || undefined);
  const isKept = option ? /,\s*$/.test(field.value) : field.holds(name);
  if (!wasAdded && isKept && chipsOf(field).length === 0 && isCalledTags(field)) throw new KeepsText();
  if (isTypable && field.value) yield* clearText(field);
  if (wasAdded) return;
  if (!option && listed.length > 0)
    throw noSuchOption(
      field.description,
      name,
      offered.length > 0 ? offered : namesOffered(yield* openList(field)),
      true,
    );
  throw new Refusal(
    `${field.subject} did not add ${quote(name, 60)}.${suggests(field.element) ? "" : " If it takes plain text, give one string."}`,
  );
}

/**
 * Removes the chips that are not wanted, by their crosses.
 * @param {Field} field
 * @param {(name: string) => boolean} isExtra
 * @returns {AsyncGenerator<Step, void>}
 */
async function* removeChips(field, isExtra) {
  // As one goes, a folded one may come out.
  const nextExtra = () => chipsOf(field).find((chip) => isExtra(chip.name));
  for (let chip = nextExtra(); chip; chip = nextExtra()) {
    const { name, remover } = chip;
    if (remover)
      yield* clickOn({ ...asTarget({ element: remover, role: "text", name }), difference: () => "" }, "");
    if (!(await until(2 * READ_BACK_MS, () => !shows(field, name) || undefined)))
      throw new Refusal(`${quote(name, 60)} stays in ${field.description}.`);
  }
}

/**
 * Removes chips that have no cross, from the last on. The first Backspace may only mark one.
 * @param {Field} field
 * @param {(name: string) => boolean} isExtra
 * @returns {AsyncGenerator<Step, void>}
 */
async function* backspaceChips(field, isExtra) {
  const texts = () => choicesIn(field.element).map(({ name }) => name);
  for (let idle = 0; idle < 2 && texts().some(isExtra); ) {
    const before = String(texts());
    yield* focusOn({ ...field.target, element: field.element, difference: () => "" });
    yield { input: { keys: "Backspace" } };
    await settle();
    idle = String(texts()) === before ? idle + 1 : 0;
  }
}

/**
 * What the frame showed before a list replaced its choices, and shows still. An old text that is drawn as the
 * new choices are is one of them, and so a failure. Any other may be a caption.
 * @param {Field} field
 * @param {string[]} names
 * @param {string[]} before
 */
function leftOver(field, names, before) {
  const now = [...textsInFrame(field.element), ...chipsOf(field)];
  const isWanted = (/** @type {string} */ text) => names.some((name) => fold(name) === fold(text));
  const kindOf = (/** @type {Element} */ part) => `${part.localName} ${part.getAttribute("class")}`;
  const kinds = now.filter(({ name }) => isWanted(name)).map(({ element }) => kindOf(element));
  const old = now.filter(({ name }) => before.includes(name) && !isWanted(name) && !MORE_CHIPS.test(name));
  const texts = [...new Set(old.map(({ name }) => name))];
  if (!old.some(({ element, remover }) => remover || kinds.includes(kindOf(element)))) return texts;
  const shown = quoteAll([...new Set(now.map(({ name }) => name))]);
  throw new Refusal(`${quoteAll(texts)} stays in ${field.description}. It now shows ${shown}.`);
}

/**
 * @param {Field} field
 * @param {string[]} names
 * @param {boolean} replaces whether other choices go
 * @returns {import("../input/steps.js").Steps}
 */
export async function* fillList(field, names, replaces) {
  const texts = () => choicesIn(field.element).map(({ name }) => name);
  const before = texts();
  const framed = textsInFrame(field.element).map(({ name }) => name);
  // A tag box is empty between tags.
  if (field.before && isCalledTags(field) && chipsOf(field).length === 0 && !isReadOnly(field.element))
    return yield* fillText(field, names.join(", "));
  const isWanted = (/** @type {string} */ text) => names.some((name) => fold(name) === fold(text));
  const hadFolded = foldedCount(field) > 0;
  const isExtra = (/** @type {string} */ text) =>
    replaces && (hadFolded || before.includes(text)) && !isWanted(text);
  const added = [];
  try {
    if (chipsOf(field).length === 0 && !field.value) yield* backspaceChips(field, isExtra);
    // New ones come first, so that one which does not exist costs none of the old.
    for (const name of names) {
      if (shows(field, name)) continue;
      yield* add(field, name);
      added.push(name);
    }
    yield* removeChips(field, (text) => isExtra(text) && !MORE_CHIPS.test(text));
    const hidesChoices = foldedCount(field) > 0 || optionsOf(field).some(isTicked);
    if (replaces && hidesChoices && !names.every((name) => shows(field, name)))
      yield* untickOthers(field, names);
  } catch (problem) {
    if (problem instanceof KeepsText) return yield* fillText(field, names.join(", "));
    if (!(problem instanceof Refusal)) throw problem;
    yield* leave(field);
    if (String(texts()) !== String(before))
      problem.message += `\nIt showed ${quoteAll(before) || "nothing"}, and now shows ${quoteAll(texts()) || "nothing"}.`;
    else if (added.length > 0) problem.message += `\nBefore that, it added ${quoteAll(added)}.`;
    if (field.value !== field.before) problem.message += ` ${field.account()}`;
    throw problem;
  }
  const choices = `${quoteAll(names) || "nothing"} in ${field.description}.`;
  const verb = replaces ? "Selected" : added.length > 0 ? "Added" : "Kept";
  const done = `${verb} ${choices}`;
  yield* leave(field, done, optionsOf(field).find(({ role }) => role !== "text")?.element);
  const isSingle = names.length > 1 && String(texts().map(fold)) === fold(names.at(-1) ?? "");
  if (isSingle) throw new Refusal(`${field.subject} takes one option. It now shows ${quoteAll(texts())}.`);
  const left = replaces ? leftOver(field, names, [...before, ...framed]) : [];
  if (left.length > 0)
    return `Added ${choices}\nIt still shows ${quoteAll(left)}, which may be an old choice.`;
  const others = chipsOf(field)
    .map(({ name }) => name)
    .filter((text) => !MORE_CHIPS.test(text) && !isWanted(text));
  if (others.length > 0) return `${done}\nIt also holds ${quoteAll(others)}.`;
  const held = texts().filter(isWanted);
  const isAsAsked = held.length !== names.length || String(held) === String(names);
  return isAsAsked ? done : `${done}\nIt shows them as ${quoteAll(held)}.`;
}
