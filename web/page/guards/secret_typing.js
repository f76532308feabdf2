// Typing a secret, and keeping the model from getting it out again.
import { Refusal } from "../base/calls.js";
import { holdsSecret, secretFields, secretsVersion } from "../base/secrets.js";
import { frameIdOf } from "../dom/revealed.js";
import { isEditor, isTextInput } from "../dom/roles.js";
import { focusedElement } from "../dom/tree.js";
import { fieldValue } from "../dom/values.js";
import { nextTask } from "../dom/waiting.js";
import { chordOf } from "./risks.js";

/** @typedef {import("../input/steps.js").Input} Input */

/** @param {DragEvent} event */
function keepSelectionHere(event) {
  const fromField = event.composedPath().some((node) => node instanceof Element && secretFields.has(node));
  if (fromField || holdsSecret(String(getSelection()))) event.preventDefault();
}

export function guardSelection() {
  addEventListener("dragstart", keepSelectionHere, { capture: true });
}

/** @param {Input} input one chord, or a click. On Linux the middle button pastes the selection. */
export function pastes(input) {
  const { key, held } = chordOf(input);
  const byKey = (key === "v" && /control|meta/.test(held)) || (key === "insert" && held.includes("shift"));
  return byKey || input.button === "middle";
}

/**
 * A secret that was pasted on another site, or changed by a key, would no longer be masked.
 * @param {Input} input one chord, a run of text, or a click
 * @param {boolean} isFree whether the model chose these keys
 */
export function refuseLeak(input, isFree) {
  if (secretsVersion === 0) return;
  const { key } = chordOf(input);
  if (pastes(input)) throw new Refusal("Pasting and middle clicks are off in a session with secrets.");
  if (!isFree || !(input.keys || input.type)) return;
  const field = focusedElement();
  if (!document.hasFocus() || (field && frameIdOf(field)))
    throw new Refusal("The focus moved into another frame, so the rest of the keys were not sent.");
  if (field && secretFields.has(field) && fieldValue(field) && !/^(enter|tab|escape)$/.test(key))
    throw new Refusal("The field holds a secret, which keys cannot edit. Replace it with browser_fill.");
}

/**
 * The browser sends keys to whichever frame has the focus, and any frame can take that. An editing command
 * stays in this one, and its input events are trusted.
 * @param {Input} input
 * @param {string} placeholder
 */
export async function typeSecret({ type, insert }, placeholder) {
  for (const piece of insert ? [insert] : [...(type ?? "")]) {
    const field = focusedElement();
    if (!field || !(isTextInput(field) || isEditor(field)))
      throw new Refusal("No text field has the focus, so the secret was not typed in full.");
    secretFields.set(field, placeholder);
    const keyInit = { key: piece, bubbles: true, composed: true };
    if (!insert) field.dispatchEvent(new KeyboardEvent("keydown", keyInit));
    document.execCommand("insertText", false, piece);
    if (!insert) field.dispatchEvent(new KeyboardEvent("keyup", keyInit));
    await nextTask();
  }
}
