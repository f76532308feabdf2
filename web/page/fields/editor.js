// Replaces a code editor's text exactly, and reads it back.
import { Refusal } from "../base/calls.js";
import { secretFields, withoutSecrets } from "../base/secrets.js";
import { capitalized, quote } from "../base/text.js";
import { drawnText, drawsOnlyPart } from "../dom/editor_lines.js";
import { isEditor, isReadOnly } from "../dom/roles.js";
import { focusedElement, holds } from "../dom/tree.js";
import { changeCount, settle, until } from "../dom/waiting.js";
import { hasOwnCommands, paste, SELECT_ALL } from "../input/editor_commands.js";
import { focusOn } from "../input/focus.js";
import { leaveAndPark } from "./commit.js";
import { copyAll, deselect } from "./editor_text.js";

/** @typedef {import("../outline/targets.js").Target} Target */
/** @typedef {import("../input/steps.js").Step} Step */
/** @typedef {{text: string, source: "copy" | "screen" | "part"}} Held What an editor holds, and how that is known */

const READ_BACK_MS = 1000;

/**
 * Leaves it all selected.
 * @param {Element} editor
 * @returns {Promise<Held>}
 */
async function heldBy(editor) {
  const [drawn, isPart] = [drawnText(editor), drawsOnlyPart(editor)];
  const copied = await copyAll(editor);
  if (copied !== undefined) return { text: copied, source: "copy" };
  return { text: drawn, source: isPart ? "part" : "screen" };
}

/** @param {string} text as far as the screen shows it: not how wide a tab is, nor blank space at an end */
function asDrawn(text) {
  const lines = text.split("\n").map((line) => line.trimEnd());
  return lines.join("\n").replace(/^\n+|\n+$/g, "");
}

/**
 * @param {Held} held
 * @param {string} wanted
 */
function isSame({ text, source }, wanted) {
  if (source === "copy") return text.replace(/\n$/, "") === wanted.replace(/\n$/, "");
  const spellings = [2, 4, 8].map((width) => wanted.replaceAll("\t", " ".repeat(width)));
  return [wanted, ...spellings]
    .map(asDrawn)
    .some((whole) => (source === "part" ? whole.includes(asDrawn(text)) : whole === asDrawn(text)));
}

/**
 * @param {Target} target whose text is all selected
 * @param {string} text
 * @returns {AsyncGenerator<Step, Held>}
 */
async function* replaceSelection({ element: editor, description }, text) {
  const requireFocus = () => {
    if (!holds(editor, focusedElement()))
      throw new Refusal(`${capitalized(description)} lost the focus while it was filled. Read it to see.`);
  };
  requireFocus();
  const before = changeCount;
  yield { input: { pasted: text !== "" } };
  if (!text || !paste(editor, text)) {
    requireFocus();
    yield { input: text ? { keys: SELECT_ALL, insert: text } : { keys: `${SELECT_ALL} Backspace` } };
  }
  // An editor may work on a paste for a while, and gives it up if the selection moves meanwhile.
  await until(READ_BACK_MS, () => changeCount !== before || undefined);
  const shows = () => isSame({ text: drawnText(editor), source: text ? "part" : "screen" }, text);
  await until(READ_BACK_MS / 2, () => (shows() && (!text || drawnText(editor) !== "")) || undefined);
  await settle(before);
  await leaveAndPark(editor);
  return heldBy(editor);
}

/**
 * @param {string} held
 * @param {string} wanted
 */
function firstDifference(held, wanted) {
  const [have, want] = [held, wanted].map((text) => withoutSecrets(text).split("\n"));
  const index = have.findIndex((line, at) => line !== want[at]);
  return index < 0
    ? `it ended after line ${have.length}`
    : `line ${index + 1} became ${quote(have[index], 100)}`;
}

/**
 * @param {Target} target
 * @param {string} text
 * @param {Held} held
 */
function reportOf({ element, description }, text, { source }) {
  if (!text) return `Cleared ${description}.`;
  const lines = text.replace(/\n$/, "").split("\n").length;
  const shown = quote(secretFields.get(element) ?? text, 100);
  const doubt =
    source === "part" ? "\nIt cannot be copied from, so only the lines on view were checked." : "";
  return `Filled ${description} with ${shown}${lines > 1 ? ` (${lines} lines)` : ""}.${doubt}`;
}

/**
 * @param {Target} target
 * @param {string} value
 * @returns {import("../input/steps.js").Steps}
 */
export async function* fillEditor(target, value) {
  const { element: editor, description } = target;
  const subject = capitalized(description);
  const text = value.replace(/\r\n?/g, "\n");
  if (isReadOnly(editor) || !(isEditor(editor) || editor instanceof HTMLTextAreaElement))
    throw new Refusal(`${subject} is read-only.`);
  if (editor.ariaMultiLine === "false" && editor instanceof HTMLTextAreaElement)
    throw new Refusal(`${subject} has no text that can be replaced. Type in it with browser_press.`);
  yield* focusOn(target);
  if (hasOwnCommands(editor))
    throw new Refusal(
      `${subject} takes keys as commands at present, as Vim does. Put it in its mode for typing first.`,
    );
  const old = await heldBy(editor);
  const oldSecret = secretFields.get(editor);
  let held = old;
  try {
    secretFields.delete(editor);
    held = yield* replaceSelection(target, text);
    if (isSame(held, text)) return reportOf(target, text, held);
    if (held.text === old.text)
      throw new Refusal(`${subject} did not take the text, and holds what it did. It may be read-only.`);
    const hasSecret = oldSecret !== undefined || secretFields.has(editor);
    const how = hasSecret || held.source === "part" ? "" : `: ${firstDifference(held.text, text)}`;
    if (old.source !== "part") held = yield* replaceSelection(target, old.text);
    const outcome = isSame(held, old.text) ? "Its old text is back" : "Its old text is gone: read it to see";
    throw new Refusal(`${subject} did not keep the text as it was given${how}. ${outcome}.`);
  } finally {
    if (oldSecret && !isSame(held, text)) secretFields.set(editor, oldSecret);
    else if (!oldSecret && held.text === old.text && !isSame(held, text)) secretFields.delete(editor);
    deselect(editor);
  }
}
