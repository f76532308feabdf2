// Selects words in a field, an editor or any text.
import { Refusal } from "../base/calls.js";
import { escapedForPattern, holdsSecret, secretFields } from "../base/secrets.js";
import { capitalized, quote } from "../base/text.js";
import { drawsOnlyPart } from "../dom/editor_lines.js";
import { frameOfHiddenField } from "../dom/editors.js";
import { isPassword } from "../dom/passwords.js";
import { isTextInput } from "../dom/roles.js";
import { childrenOf } from "../dom/tree.js";
import { enter, isInline, scopeOf, textBox } from "../dom/visibility.js";
import { nextFrame } from "../dom/waiting.js";
import { wholeText } from "../fields/editor_text.js";
import { selectRange } from "./editor_commands.js";

const EDITOR_LIMIT_MS = 20_000;

/**
 * The one place where the words stand: as whole words and in their own case, if they do so anywhere.
 * @param {string} text
 * @param {string} words
 * @param {string} subject
 */
function placeOf(text, words, subject) {
  // What is found or not found would spell a secret out.
  if (holdsSecret(text)) throw new Refusal(`${subject} shows a secret, so nothing in it can be selected.`);
  const loose = words.split(/\s+/).map(escapedForPattern).join("\\s+");
  const whole = `(?<![\\p{L}\\p{N}_])${loose}(?![\\p{L}\\p{N}_])`;
  for (const [source, flags] of [
    [whole, "gu"],
    [loose, "gu"],
    [whole, "giu"],
    [loose, "giu"],
  ]) {
    const found = [...text.matchAll(new RegExp(source, flags))];
    if (found.length === 1) return { start: found[0].index, end: found[0].index + found[0][0].length };
    if (found.length > 1)
      throw new Refusal(`${subject} has ${quote(words, 60)} ${found.length} times. Give more of the words.`);
  }
  throw new Refusal(`${subject} does not have the words ${quote(words, 60)}. Read it to see what it has.`);
}

/**
 * The text that can be seen in an element, and where each of its nodes starts in that.
 * @param {Element} element
 */
function textNodesIn(element) {
  /** @type {{node: Text, start: number}[]} */
  const nodes = [];
  let text = "";
  /** @param {import("../dom/geometry.js").Scope | undefined} scope */
  const add = (scope) => {
    if (!scope || secretFields.has(scope.element) || isPassword(scope.element)) return;
    if (!isInline(scope)) text += "\n";
    for (const child of childrenOf(scope.element)) {
      if (child instanceof Element) add(enter(child, scope));
      if (!(child instanceof Text) || (child.data.trim() && !textBox(child, scope))) continue;
      nodes.push({ node: child, start: text.length });
      text += child.data;
    }
    if (!isInline(scope)) text += "\n";
  };
  add(scopeOf(element));
  return { text, nodes };
}

/**
 * @param {Element} element
 * @param {string} words
 * @param {string} subject
 */
async function selectInTree(element, words, subject) {
  const { text, nodes } = textNodesIn(element);
  const { start, end } = placeOf(text, words, subject);
  const first = nodes.find((one) => one.start + one.node.length > start);
  const last = nodes.findLast((one) => one.start < end);
  if (!first || !last) return false;
  const [from, to] = [Math.max(0, start - first.start), Math.min(last.node.length, end - last.start)];
  getSelection()?.setBaseAndExtent(first.node, from, last.node, to);
  // An editor hears of it a moment later, and may put its own selection back.
  await nextFrame();
  const squeezed = (/** @type {string} */ some) => some.replace(/\s/g, "").toLowerCase();
  return squeezed(String(getSelection())) === squeezed(words);
}

/**
 * @param {HTMLInputElement | HTMLTextAreaElement} field
 * @param {{start: number, end: number}} range
 */
function selectInField(field, { start, end }) {
  if (field.selectionStart !== null) {
    field.setSelectionRange(start, end);
    return field.selectionStart === start && field.selectionEnd === end;
  }
  // An e-mail or number field has no selection range to set.
  const selection = getSelection();
  selection?.modify("move", "backward", "documentboundary");
  for (let at = 0; at < end; at++) selection?.modify(at < start ? "move" : "extend", "forward", "character");
  return String(selection) === field.value.slice(start, end);
}

/**
 * @param {Element} element with the focus, if it takes that
 * @param {string} description
 * @param {string} words
 */
export async function selectWords(element, description, words) {
  const subject = capitalized(description);
  if (isPassword(element) || secretFields.has(element))
    throw new Refusal(`${subject} holds a password or a secret, so nothing in it can be selected.`);
  let isSelected = false;
  if (frameOfHiddenField(element) || drawsOnlyPart(element)) {
    const text = await wholeText(element);
    if (text !== undefined)
      isSelected = await selectRange(element, text, placeOf(text, words, subject), EDITOR_LIMIT_MS);
    if (!isSelected && !frameOfHiddenField(element)) isSelected = await selectInTree(element, words, subject);
  } else if (isTextInput(element)) {
    isSelected = selectInField(element, placeOf(element.value, words, subject));
  } else {
    isSelected = await selectInTree(element, words, subject);
  }
  if (!isSelected)
    throw new Refusal(`${subject} did not let ${quote(words, 60)} be selected. No key was sent.`);
}
