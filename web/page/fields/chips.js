// What a drawn select or a tag box shows as chosen: the texts in its frame, and the chips among them.
import { tidy } from "../base/text.js";
import { isEditor, isTextInput } from "../dom/roles.js";
import { childrenOf, holds, lineage } from "../dom/tree.js";
import { enter, isVisible, scopeOf, textBox } from "../dom/visibility.js";

/** @typedef {{name: string, element: Element, remover?: Element}} Choice */

const FIELDS = "input, select, textarea, [role=combobox]";
const NO_CHOICE =
  "label, legend, h1, h2, h3, h4, [role=listbox], [role=menu], [role=status], [role=alert], [class*=placeholder i]";
const CAPTIONS = "label, legend, [class*=placeholder i]";
const CROSS = /^[x×✕✖⨯]$/i;
const REMOVES = /remove|delete|close|dismiss|deselect/i;

/** @param {Element} field */
export function takesText(field) {
  return isTextInput(field) || isEditor(field);
}

/** The elements around an input that hold no other field, nearest first. @param {Element} field */
function wrappersOf(field) {
  const isShared = (/** @type {Element} */ outer) =>
    outer.matches("html, body, form, main, tr, dialog, section") ||
    [...outer.querySelectorAll(FIELDS)].some((other) => !holds(other, field) && isVisible(other));
  const around = lineage(field).slice(1, 6);
  const end = around.findIndex(isShared);
  return end < 0 ? around : around.slice(0, end);
}

/** @param {Element} element */
export function hasBorder(element) {
  const { borderBottomWidth, boxShadow } = getComputedStyle(element);
  return Number.parseFloat(borderBottomWidth) > 0 || boxShadow !== "none";
}

/** @param {Element} element */
function hasBox(element) {
  return getComputedStyle(element).display !== "contents";
}

/** The box that a person takes for the field. @param {Element} field */
export function frameOf(field) {
  if (!takesText(field)) return field;
  const around = wrappersOf(field).slice(0, hasBorder(field) ? 1 : 5);
  return around.find(hasBorder) ?? field;
}

/**
 * The cross in the chip around a text. A row of a list is no chip, whatever buttons it has.
 * @param {Element} text
 * @param {Element} field
 */
function removerOf(text, field) {
  for (const chip of lineage(text).slice(0, 3)) {
    if (holds(chip, field)) break;
    const blanks = [...chip.querySelectorAll("*")].filter((part) => {
      const words = tidy(part.textContent);
      return (!words || CROSS.test(words)) && isVisible(part);
    });
    const remover =
      blanks.find((part) =>
        REMOVES.test(["aria-label", "title", "class"].map((name) => part.getAttribute(name)).join()),
      ) ?? blanks.find((part) => part.matches("button, [role=button]") || tidy(part.textContent));
    if (!remover) continue;
    const { display, float } = getComputedStyle(chip);
    const row = getComputedStyle(lineage(chip).slice(1).find(hasBox) ?? chip);
    const isInLine =
      /inline/.test(display) || float !== "none" || (/flex/.test(row.display) && row.flexDirection === "row");
    return isInLine ? remover : undefined;
  }
  return undefined;
}

/**
 * @param {Element} field
 * @returns {Choice[]}
 */
export function choicesIn(field) {
  const frame = frameOf(field);
  const wrapper = takesText(field) && frame === field ? wrappersOf(field).slice(0, 3).at(-1) : frame;
  const beside = field.previousElementSibling;
  const root = wrapper ?? (beside?.matches(`${FIELDS}, :has(${FIELDS})`) ? null : beside);
  const box = root?.getBoundingClientRect();
  /** @type {Choice[]} */
  const choices = [];
  /** @param {import("../dom/geometry.js").Scope | undefined} scope */
  const add = (scope) => {
    if (!scope || !box || (!holds(scope.element, field) && scope.element.matches(NO_CHOICE))) return;
    const { element, rect } = scope;
    // Within a frame, a choice may have the role of an option.
    if (isEditor(element) || (root !== frame && element.role === "option")) return;
    if (hasBox(element) && (rect.top > box.bottom || rect.bottom < box.top)) return;
    if (element.matches("label")) return;
    const children = childrenOf(element);
    const name = tidy(
      children.map((node) => (node instanceof Text && textBox(node, scope) ? node.data : "")).join(""),
    );
    if (/[\p{L}\p{N}]/u.test(name) && !CROSS.test(name))
      choices.push({ name, element, remover: removerOf(element, field) });
    for (const child of children) if (child instanceof Element) add(enter(child, scope));
  };
  if (root) add(scopeOf(root));
  return choices;
}

/**
 * Every text on view in the field's frame, whether or not it is understood as a choice.
 * @param {Element} field
 * @returns {Choice[]}
 */
export function textsInFrame(field) {
  const frame = frameOf(field);
  const box = frame.getBoundingClientRect();
  const walker = document.createTreeWalker(frame, NodeFilter.SHOW_TEXT);
  const texts = [];
  for (let node = walker.nextNode(); node instanceof Text; node = walker.nextNode()) {
    const [name, element] = [tidy(node.data), node.parentElement];
    if (!element || !/[\p{L}\p{N}]/u.test(name) || CROSS.test(name)) continue;
    const scope = frame.contains(element.closest(CAPTIONS)) ? undefined : scopeOf(element);
    const drawn = scope && textBox(node, scope);
    if (drawn && drawn.top < box.bottom && drawn.bottom > box.top) texts.push({ name, element });
  }
  return texts;
}
