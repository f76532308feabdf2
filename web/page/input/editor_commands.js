// Moves a code editor's selection, copies and pastes. The events are made here and are not trusted ones, so the
// system's clipboard is never touched, and only the editor's own script acts on them.
import { reveal } from "../dom/revealed.js";
import { nextFrame } from "../dom/waiting.js";
import { eventsOf } from "./events.js";

const IS_MAC = navigator.userAgent.includes("Macintosh");
export const SELECT_ALL = IS_MAC ? "Meta+A" : "Control+A";
export const TO_START = IS_MAC ? "Meta+ArrowUp" : "Control+Home";
export const TO_END = IS_MAC ? "Meta+ArrowDown" : "Control+End";
const MAX_STALLS = 12;
const KEYS_AT_ONCE = 20;
const FEW_LINES = 12;
const LONGEST_SILENCE_MS = 1000;

/**
 * @param {Element} editor
 * @param {string} chord
 * @returns {boolean} whether the editor acted on it
 */
export function tap(editor, chord, times = 1) {
  const events = eventsOf({ keys: chord });
  const { key, code, windowsVirtualKeyCode: keyCode, modifiers } = events[events.length / 2 - 1];
  const [altKey, ctrlKey, metaKey, shiftKey] = [1, 2, 4, 8].map((bit) => (modifiers & bit) !== 0);
  const init = { key, code, keyCode, altKey, ctrlKey, metaKey, shiftKey, bubbles: true, composed: true };
  let handled = false;
  for (let count = 0; count < times; count++)
    handled = !editor.dispatchEvent(new KeyboardEvent("keydown", { ...init, cancelable: true }));
  editor.dispatchEvent(new KeyboardEvent("keyup", init));
  return handled;
}

/**
 * @param {Element} editor
 * @param {string} type
 * @param {DataTransfer} clipboardData
 * @returns {boolean} whether the editor acted on it
 */
function sendClipboardEvent(editor, type, clipboardData) {
  const init = { clipboardData, bubbles: true, cancelable: true, composed: true };
  return !editor.dispatchEvent(new ClipboardEvent(type, init));
}

/**
 * @param {Element} editor
 * @returns {string | undefined} its selection, if it tells. Many editors give the caret's line for an empty one.
 */
export function copy(editor) {
  const data = new DataTransfer();
  let text;
  if (sendClipboardEvent(editor, "copy", data)) text = data.getData("text/plain");
  else if (editor instanceof HTMLTextAreaElement)
    text = editor.value.slice(editor.selectionStart, editor.selectionEnd) || undefined;
  return text?.replace(/\r\n?/g, "\n");
}

/**
 * Editors neither indent nor close brackets in what is pasted.
 * @param {Element} editor
 * @param {string} text
 * @returns {boolean} whether the editor took it on
 */
export function paste(editor, text) {
  const data = new DataTransfer();
  data.setData("text/plain", text);
  return sendClipboardEvent(editor, "paste", data);
}

/** @param {Element} editor by keys that change the text in no editor */
export function selectFromEndToEnd(editor) {
  return tap(editor, TO_START) && tap(editor, `Shift+${TO_END}`);
}

/**
 * Whether keys are commands of another kind there at present, as in Vim. This one only scrolls in it.
 * @param {Element} editor
 */
export function hasOwnCommands(editor) {
  return !tap(editor, TO_START) && tap(editor, "Control+E");
}

/** @param {Element} editor */
export async function selectByShortcut(editor) {
  if (tap(editor, SELECT_ALL)) return;
  if (editor instanceof HTMLTextAreaElement) editor.select();
  else getSelection()?.selectAllChildren(editor);
  // An editor hears of the browser's selection a moment later.
  await nextFrame();
}

/** @param {string} text */
function lineBreaksIn(text) {
  return text.split("\n").length - 1;
}

/**
 * Puts the selection's end at an offset, by pages, lines and then characters, and measures each move by a copy.
 * @param {Element} editor
 * @param {string} text all that it holds
 * @param {{start: number, end: number}} range the caret is at its start
 * @param {number} deadline
 */
async function extendSelection(editor, text, { start, end }, deadline) {
  let reached = start;
  /** Not known until a first page has been passed. */
  let linesInPage = 0;
  for (let stalls = 0; reached !== end && stalls < MAX_STALLS && performance.now() < deadline; ) {
    const between = text.slice(Math.min(reached, end), Math.max(reached, end));
    const lines = lineBreaksIn(between);
    const pages =
      reached < end && lines > FEW_LINES ? (linesInPage ? Math.floor(lines / linesInPage) : 1) : 0;
    const [onward, back] = lines > 0 ? ["ArrowDown", "ArrowUp"] : ["ArrowRight", "ArrowLeft"];
    const keys = Math.min(KEYS_AT_ONCE, pages || lines || [...new Intl.Segmenter().segment(between)].length);
    const moved = tap(editor, `Shift+${pages ? "PageDown" : reached < end ? onward : back}`, keys);
    if (!moved && !pages) break;
    await stayHeard();
    const now = moved ? start + (copy(editor)?.length ?? 0) : reached;
    if (pages) linesInPage = lineBreaksIn(text.slice(reached, now)) / keys || Number.POSITIVE_INFINITY;
    // A folded part is stepped over from either side.
    if (now > end || now <= reached) stalls++;
    reached = now;
  }
  return reached === end;
}

let lastHeard = 0;

/** The adapter takes a call that is silent for long for a page that hangs. */
async function stayHeard() {
  if (performance.now() - lastHeard < LONGEST_SILENCE_MS) return;
  await reveal();
  lastHeard = performance.now();
}

/**
 * @param {Element} editor
 * @param {string} text all that it holds
 * @param {{start: number, end: number}} range
 * @param {number} limit in milliseconds
 * @returns {Promise<boolean>} whether that range is now selected. If not, nothing is.
 */
export async function selectRange(editor, text, { start, end }, limit) {
  const deadline = performance.now() + limit;
  if (!tap(editor, TO_START)) return false;
  const arrived = await extendSelection(editor, text, { start: 0, end: start }, deadline);
  if (start > 0) tap(editor, "ArrowRight");
  if (arrived && (await extendSelection(editor, text, { start, end }, deadline))) return true;
  tap(editor, TO_START);
  return false;
}
