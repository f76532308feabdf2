// browser_press: sends keys or text to a target, or to whatever has the focus.
import { Refusal } from "../base/calls.js";
import { capitalized, quote } from "../base/text.js";
import { drawsOnlyPart, mayWrapLines } from "../dom/editor_lines.js";
import { isCodeEditor } from "../dom/editors.js";
import { describeElement } from "../dom/names.js";
import { isPassword } from "../dom/passwords.js";
import { isEditor, isTextInput } from "../dom/roles.js";
import { focusedElement, holds } from "../dom/tree.js";
import { fieldValue, shownValue } from "../dom/values.js";
import { changeCount, nextTask, settle } from "../dom/waiting.js";
import { Field, suggests } from "../fields/field.js";
import { boxesFrom, MAX_TYPED, shownCode, typeKeys } from "../fields/keys.js";
import { awaitOptions } from "../fields/options.js";
import { describeInRow, describeTyped, setsOff } from "../guards/risks.js";
import { afterCanvasInput, canvasIn } from "../input/canvases.js";
import { watchingValidation } from "../input/clicking.js";
import { TO_END, tap } from "../input/editor_commands.js";
import { focusOn, followFocus } from "../input/focus.js";
import { resumeFocus } from "../input/leaving.js";
import { selectWords } from "../input/selecting.js";

/** @typedef {import("../outline/targets.js").Target} Target */
/** @typedef {import("../input/steps.js").Step} Step */

const REDRAWN = "The page has replaced that field: see what changed.";

/**
 * @param {import("../input/steps.js").Input} input
 * @param {string} meaning
 * @returns {AsyncGenerator<Step, void>}
 */
async function* send(input, meaning) {
  yield { input, meaning };
}

/**
 * A grid opens a cell's editor at the first key, and loses those that come before it is there.
 * @param {string} text
 * @param {string} meaning
 * @returns {AsyncGenerator<Step, void>}
 */
async function* typeOpeningEditor(text, meaning) {
  const [first, ...rest] = text;
  const changes = changeCount;
  yield { input: { type: first }, meaning: rest.length > 0 ? "" : meaning };
  if (rest.length === 0) return;
  await settle(changes, true);
  yield { input: { type: rest.join("") }, meaning };
}

/**
 * @param {Target | undefined} target
 * @param {string} keys
 * @param {string} text
 * @param {string} [words] to select first
 * @returns {import("../input/steps.js").Steps}
 */
async function* press(target, keys, text, words) {
  const hadFocus = target && holds(target.element, focusedElement());
  if (text && !target) resumeFocus();
  if (target) {
    yield* focusOn(target);
    yield* followFocus();
  }
  const field = focusedElement() ?? document.documentElement;
  const takesText = isTextInput(field) || isEditor(field);
  const goesToEnd = takesText && target && !hadFocus && !words;
  if (goesToEnd && !(isCodeEditor(field) && tap(field, TO_END)))
    getSelection()?.modify("move", "forward", "documentboundary");
  const place = target?.description ?? (field === document.body && !takesText ? "" : describeElement(field));
  const what =
    text && isPassword(field) ? `${[...text].length} hidden characters` : text ? quote(text, 60) : keys;
  const where = place ? ` in ${place}` : "";
  if (words) await selectWords(takesText ? field : (target?.element ?? field), place || "the page", words);
  const selected = words ? `Selected ${quote(words, 60)}` : "";
  if (!keys && !text) return `${selected}${where}.`;
  const verb = text ? "typed" : "pressed";
  const done = `${selected ? `${selected} and ${verb}` : capitalized(verb)} ${what}${where}.`;
  if (text && takesText && !isCodeEditor(field) && text.length <= MAX_TYPED && !/[\n\r\t]/.test(text)) {
    const typedIn = { element: field, role: "textbox", description: place, difference: () => "" };
    return yield* typeLine(new Field(typedIn), text, done);
  }
  const [before, changesBefore] = [takesText ? fieldValue(field) : "", changeCount];
  const sending = text && !takesText ? typeOpeningEditor(text, done) : send({ keys, type: text }, done);
  yield* watchingValidation(sending, done, field.getRootNode());
  // A grid takes the focus back as its cell's editor closes.
  if (takesText && !text && document.querySelector("canvas > table")) await settle(changesBefore, true);
  const canvas = canvasIn(field.isConnected ? field : (focusedElement() ?? field));
  if (canvas && !text) return done + (await afterCanvasInput(canvas));
  if (!text) return done;
  await nextTask();
  const unmoved = changeCount === changesBefore && !text.includes("\n");
  const last = focusedElement();
  const hasMovedOn = last && last !== field && (isTextInput(last) || isEditor(last));
  if (!takesText && hasMovedOn) return done + movedOnTo(last);
  if (!takesText && text.includes("\n")) return done;
  if (!takesText)
    return `${done}\nNo text field had the focus.${unmoved ? "" : " The keys may have acted as shortcuts."}`;
  if (unmoved && fieldValue(field) === before && !before.includes(text)) {
    throw new Refusal(`${capitalized(place)} did not take the keys. It still holds ${shownValue(field)}.`);
  }
  if (!field.isConnected) return `${done}\n${REDRAWN}`;
  if (drawsOnlyPart(field)) return `${done}\nIt draws only some of its lines: browser_read gives them all.`;
  if (mayWrapLines(field)) return `${done}\nIt may wrap its lines: browser_read gives them exactly.`;
  // An editor of blocks starts a new one at each line break.
  return `${done}\nIt now holds ${shownValue(field)}.${hasMovedOn && !holds(field, last) ? movedOnTo(last) : ""}`;
}

/** @param {Element} other */
function movedOnTo(other) {
  return `\nThe page moved the focus on to ${describeElement(other)}, which holds ${shownValue(other)}.`;
}

/**
 * @param {Field} field with the focus
 * @param {string} text
 * @param {string} done
 * @returns {import("../input/steps.js").Steps}
 */
async function* typeLine(field, text, done) {
  const boxes = boxesFrom(field.element);
  const { reached, dropped, hasChanged } = yield* typeKeys(field, text, { follows: true, meaning: done });
  await nextTask();
  if (suggests(field.element)) await awaitOptions(field);
  if (
    !hasChanged &&
    changeCount === field.changesBefore &&
    field.value === field.before &&
    !field.before.includes(text)
  )
    throw new Refusal(`${field.subject} did not take the keys. ${field.account()}`);
  let holding = field.element.isConnected ? `It now holds ${shownValue(field.element)}.` : REDRAWN;
  if (reached.length > 1 && boxes.length > 0) holding = `The boxes now hold ${shownCode(boxes)}.`;
  else {
    for (const other of reached.filter((element) => element !== field.element)) holding += movedOnTo(other);
  }
  if (dropped > 0)
    throw new Refusal(`${field.subject} is full, so ${dropped} of the keys were lost. ${holding}`);
  return `${done}\n${holding}`;
}

/** @type {import("../tool.js").Tool} */
export const tool = {
  actions: {
    press: {
      onTarget: (target, { keys, text, select }) => press(target, keys, text, select),
      withoutTarget: ({ keys, text, select }) => press(undefined, keys, text, select),
      describe({ keys, text, select }, element) {
        const after = text ? ` and type ${describeTyped(text, element)}` : keys && ` and press ${keys}`;
        if (select) return `Select ${describeTyped(select, element)}${after} in ${describeInRow(element)}`;
        if (text) return `Type ${describeTyped(text, element)} in ${describeInRow(element)}`;
        // Enter, Space and Delete are asked about as they are sent, with the reason if they are risky.
        return setsOff({ keys }) ? undefined : `Press ${keys} in ${describeInRow(element)}`;
      },
      sendsChosenKeys: true,
    },
  },
};
