// All the text of a code editor, which is got as a person would get it: by selecting it all, and copying.
import { secretFields } from "../base/secrets.js";
import { withoutUnseen } from "../base/text.js";
import { drawnText, drawsOnlyPart } from "../dom/editor_lines.js";
import { codeEditorsIn, editorFrameOf } from "../dom/editors.js";
import { isPassword } from "../dom/passwords.js";
import { isDisabled } from "../dom/roles.js";
import { focusedElement, lineage } from "../dom/tree.js";
import { readableValue } from "../dom/values.js";
import { nextFrame } from "../dom/waiting.js";
import {
  copy,
  hasOwnCommands,
  selectByShortcut,
  selectFromEndToEnd,
  selectRange,
  TO_START,
  tap,
} from "../input/editor_commands.js";

/** @typedef {{text: string, isWhole: boolean}} EditorText */

const CARET_LIMIT_MS = 5000;
const MAX_EDITORS_COPIED = 8;

/**
 * A page can put anything on the clipboard, so a copy counts only if it has what is drawn.
 * @param {string} copied
 * @param {string} drawn
 */
function agrees(copied, drawn) {
  const words = drawn.match(/[\p{L}\p{N}]+/gu)?.slice(0, 200) ?? [];
  if (words.length === 0) return !/[\p{L}\p{N}]/u.test(copied);
  return words.filter((word) => copied.includes(word)).length > words.length / 2;
}

/**
 * Leaves it all selected.
 * @param {Element} editor with the focus
 * @returns {Promise<string | undefined>} nothing if the editor does not tell
 */
export async function copyAll(editor) {
  const drawn = drawnText(editor);
  let copied = selectFromEndToEnd(editor) ? copy(editor) : undefined;
  if (copied === undefined && drawn === "" && tap(editor, TO_START)) return "";
  if (copied === undefined || !agrees(copied, drawn)) {
    // To Vim, the shortcut means: add one to this number.
    if (hasOwnCommands(editor)) return undefined;
    await selectByShortcut(editor);
    copied = copy(editor);
  }
  if (copied === undefined || !agrees(copied, drawn)) return undefined;
  // With nothing to select, editors copy the empty line.
  return copied === "\n" ? "" : copied;
}

/**
 * @param {Element} editor with the focus
 * @returns {number | undefined} the offset at which its selection begins, if keys move that
 */
function caretOffset(editor) {
  if (!tap(editor, `Shift+${TO_START}`)) return undefined;
  const head = copy(editor) ?? "";
  // At the very start nothing is selected, and the copy is of a line. A real selection can be made shorter.
  tap(editor, "Shift+ArrowRight");
  const shorter = copy(editor) ?? "";
  return shorter.length >= head.length - 2 && head.endsWith(shorter) ? head.length : 0;
}

/**
 * Runs `move`, and keeps the element from hearing that the focus came or went: a field would commit, a menu close.
 * @param {Element | null} element
 * @param {() => void} move
 */
function unnoticedBy(element, move) {
  const listening = new AbortController();
  /** @param {Event} event */
  const withhold = (event) => event.composedPath()[0] === element && event.stopImmediatePropagation();
  for (const type of ["blur", "focusout", "focus", "focusin"])
    addEventListener(type, withhold, { capture: true, signal: listening.signal });
  move();
  listening.abort();
}

/**
 * @param {Element} editor
 * @returns {() => Promise<void>} puts the focus, the page's selection and the scroll positions back
 */
function borrowFocus(editor) {
  const focused = focusedElement();
  const { anchorNode, anchorOffset = 0, focusNode, focusOffset = 0 } = getSelection() ?? {};
  const frame = editorFrameOf(editor) ?? editor;
  const scrolled = [...lineage(frame), ...frame.children].map((element) => ({
    element,
    top: element.scrollTop,
    left: element.scrollLeft,
  }));
  if (focused !== editor && editor instanceof HTMLElement)
    unnoticedBy(focused, () => editor.focus({ preventScroll: true }));
  return async () => {
    if (focused !== editor) {
      if (editor instanceof HTMLElement) editor.blur();
      if (anchorNode?.isConnected && focusNode?.isConnected && !focused?.matches("input, textarea"))
        getSelection()?.setBaseAndExtent(anchorNode, anchorOffset, focusNode, focusOffset);
      else if (!focused?.matches("input, textarea")) getSelection()?.removeAllRanges();
      if (focusedElement() === editor && editor instanceof HTMLElement) editor.blur();
      if (focused instanceof HTMLElement) unnoticedBy(focused, () => focused.focus({ preventScroll: true }));
    }
    // An editor scrolls to its caret in the next frame.
    await nextFrame();
    for (const { element, top, left } of scrolled) element.scrollTo({ top, left, behavior: "instant" });
    await nextFrame();
  };
}

/** @param {Element} editor whose text is all selected, which the next key would replace */
export function deselect(editor) {
  if (tap(editor, "ArrowRight")) return;
  if (editor instanceof HTMLTextAreaElement) editor.selectionStart = editor.selectionEnd;
  else if (getSelection()?.rangeCount) getSelection()?.collapseToEnd();
}

/**
 * Copies the text, and puts the caret and the focus back.
 * @param {Element} editor
 */
export async function wholeText(editor) {
  if (isDisabled(editor)) return undefined;
  const giveBack = borrowFocus(editor);
  await nextFrame();
  const caret = caretOffset(editor);
  const text = await copyAll(editor);
  if (caret === undefined || text === undefined) deselect(editor);
  else await selectRange(editor, text, { start: caret, end: caret }, CARET_LIMIT_MS);
  await giveBack();
  return text;
}

/**
 * What a model may read of each code editor in an element. One that is asked for by itself is always copied, as
 * folds, tabs and wrapped lines are not drawn as they are.
 * @param {Element} root
 * @returns {Promise<Map<Element, EditorText>>}
 */
export async function readEditors(root) {
  const texts = new Map();
  let copies = 0;
  for (const editor of codeEditorsIn(root)) {
    if (isPassword(editor)) continue;
    const isPart = !secretFields.has(editor) && drawsOnlyPart(editor);
    // A terminal is built alike, says that it has one line, and would pass the keys on.
    const mayCopy = !secretFields.has(editor) && editor.ariaMultiLine !== "false";
    const isCopied = mayCopy && (isPart || editor === root) && copies++ < MAX_EDITORS_COPIED;
    const copied = isCopied ? await wholeText(editor) : undefined;
    const text = withoutUnseen(copied ?? readableValue(editor));
    texts.set(editor, { text, isWhole: copied !== undefined || !isPart });
  }
  return texts;
}
