// For waits: signs that the page is at work, and text that is only a draft in a field.

import { isCodeEditor } from "./editors.js";
import { showsIn } from "./geometry.js";
import { describeElement } from "./names.js";
import { isEditor, isReadOnly, isTextInput } from "./roles.js";
import { isSeen, isVisible, scopeOf } from "./visibility.js";

const SPINNERS =
  "[role=progressbar], [class*=spin i], [class*=load i], [class*=typing i], [class*=skeleton i], [data-testid*=skeleton i]";

/** @type {WeakMap<EventTarget, string>} what each input held after it was last typed in */
const typedValues = new WeakMap();

/** @type {WeakSet<EventTarget>} */
const edited = new WeakSet();
/** @type {Node | null} */
export let lastEdited = null;

/** @param {Event} event */
function noteTyping(event) {
  const [field] = event.composedPath();
  // Our own keys only move an editor's selection, to copy from it.
  if (!(field instanceof Element) || (event.type === "keydown" && !event.isTrusted)) return;
  lastEdited = field;
  for (const outer of [field, field.closest("[contenteditable=true]") ?? field]) edited.add(outer);
  if (field instanceof HTMLInputElement && event.type === "input") typedValues.set(field, field.value);
}

export function watchTyping() {
  for (const type of ["input", "paste", "keydown"]) addEventListener(type, noteTyping, true);
}

/** @param {Element} field The browser finds such a field invalid if it is required, though it is only ready for more. */
export function wasEmptiedByPage(field) {
  return field instanceof HTMLInputElement && field.value === "" && Boolean(typedValues.get(field));
}

/** @param {Element} editor a code editor, which otherwise shows a file as it was saved */
export function wasEdited(editor) {
  return edited.has(editor);
}

/**
 * A line that the page has filled in by itself, such as a postcode's town, is its answer and no draft.
 * @param {Element} element
 */
export function holdsDraft(element) {
  if (element.hasAttribute("contenteditable")) return isEditor(element) && !isCodeEditor(element);
  if (!isTextInput(element) || isReadOnly(element) || element.disabled) return false;
  return element instanceof HTMLTextAreaElement || typedValues.get(element) === element.value;
}

export function progressValues() {
  const bars = [...document.querySelectorAll("progress, [role=progressbar]")];
  return bars.map((bar) => bar.getAttribute("value") ?? bar.ariaValueNow).join();
}

/** What shows that the page is busy, in words, or "". */
export function busySign() {
  const spinning = document.getAnimations().flatMap(({ effect, playState }) => {
    const isEndless =
      playState === "running" && effect?.getComputedTiming().endTime === Number.POSITIVE_INFINITY;
    const target = isEndless && effect instanceof KeyframeEffect ? effect.target : null;
    const spinner = [target, target?.parentElement, target?.parentElement?.parentElement].find((one) =>
      one?.matches(SPINNERS),
    );
    // One below the screen, at the end of a list, turns until the list is scrolled there.
    const scope = target && spinner && !spinner.ariaValueNow ? scopeOf(target) : undefined;
    return spinner && scope && isSeen(scope) && showsIn(scope.rect, scope.own.view) ? spinner : [];
  });
  const sign =
    [...document.querySelectorAll("[aria-busy=true], progress:indeterminate")].find(isVisible) ??
    spinning.at(0);
  return sign ? describeElement(sign) : "";
}
