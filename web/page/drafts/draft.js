// A page's draft is what would go with it: unsent fields, the focus and scroll positions. It travels with the
// replies to other calls, so saving it asks the page nothing. Only the sandbox's own browser asks for drafts.
import { isEditor, isTextInput } from "../dom/roles.js";
import { elementAt, focusedElement, holds, lineage } from "../dom/tree.js";
import { changeCount } from "../dom/waiting.js";
import {
  draftFields,
  dropVanished,
  isCheckable,
  markOfEdited,
  noteEdit,
  stateOf,
  undoForEdit,
} from "./fields.js";
import { allElements, pathOf, placeOfFrame } from "./marks.js";

/** @typedef {import("../input/steps.js").Steps} Steps */
/** @typedef {{heard: number, wasUsedByHand: boolean}} DraftRequest `heard` numbers the last that arrived */

const MAX_SCROLLERS = 20;

export let isWatching = false;
let isFilling = false;
/** @type {string | undefined} */
let latestBatch;
/** @type {Set<Element>} */
const editedSinceLastCall = new Set();
/** @type {Set<Element>} */
const scrollers = new Set();
/** @type {{changeCount: number, url: string, field?: Element} | undefined} the action's first press or key */
let touch;
/** Counts input whose effect only the page knows of, unless it has stored or sent that. */
let changes = 0;
/** Counts options that were clicked. They are part of a form, whatever else the page has stored or sent. */
let choices = 0;
let last = { number: 0, text: "" };

/** @param {Event} event a closed shadow root hides its target, but not its focus */
function targetOf(event) {
  const [target] = event.composedPath();
  if (!(target instanceof Element)) return undefined;
  const focused = focusedElement();
  return focused && !target.contains(focused) && holds(target, focused) ? focused : target;
}

/** @param {Event} event */
function noteInput(event) {
  const target = targetOf(event);
  // The live view sets a person's choice by script.
  if (target instanceof HTMLSelectElement) editedSinceLastCall.add(target);
  if (!event.isTrusted || !target || isFilling) return;
  const field = lineage(target).find(isEditor) ?? target;
  noteEdit(field);
  editedSinceLastCall.add(field);
}

/** @param {Event} event */
function noteTouch(event) {
  const target = targetOf(event);
  if (!event.isTrusted || !target || isFilling) return;
  const around = lineage(target);
  const drawnBox = around.find((element) => isCheckable(element) && !element.matches("input"));
  if (drawnBox) editedSinceLastCall.add(drawnBox);
  if (drawnBox) return void noteEdit(drawnBox);
  if (event.type === "pointerdown" && target.closest("[role=option], [role=slider], canvas")) choices++;
  const field = around.find((element) => isTextInput(element) || isEditor(element));
  if (!field && target.closest("label, select, input:not([type=button], [type=submit], [type=image])"))
    return;
  touch ??= { changeCount, url: location.href, field };
}

/** @param {Event} event */
function noteScroll({ target }) {
  if (target instanceof Element && scrollers.size < MAX_SCROLLERS) scrollers.add(target);
}

/** @param {Element} element */
function differsFromMarkup(element) {
  if (element instanceof HTMLSelectElement)
    return [...element.options].some((one) => one.selected !== one.defaultSelected && one.index > 0);
  if (element instanceof HTMLInputElement && isCheckable(element))
    return element.checked !== element.defaultChecked;
  return isTextInput(element) && element.value !== element.defaultValue;
}

/**
 * @param {string} name of the call
 * @param {DraftRequest} request
 */
export function beforeCall(name, { wasUsedByHand }) {
  if (name !== "resume") isFilling = false;
  if (wasUsedByHand) {
    // A person may have come before this script did.
    const edited = isWatching ? editedSinceLastCall : allElements().filter(differsFromMarkup);
    for (const field of edited) noteEdit(field).isByHand = true;
  }
  editedSinceLastCall.clear();
  if (isWatching) return;
  isWatching = true;
  addEventListener("input", noteInput, { capture: true });
  addEventListener("scroll", noteScroll, { capture: true, passive: true });
  for (const type of ["pointerdown", "keydown", "drop"]) addEventListener(type, noteTouch, { capture: true });
}

/**
 * Runs an action's steps, and notes the value of a fill.
 * @param {import("../tool.js").Action} action
 * @param {import("../outline/targets.js").Target | undefined} target
 * @param {Steps} steps
 * @returns {Steps}
 */
export async function* notingEdits(action, target, steps) {
  if (!isWatching) return yield* steps;
  touch = undefined;
  latestBatch = action.batch;
  // Scroll events do not leave a shadow root.
  const near =
    target?.element ?? (action.kind === "scroll" ? elementAt(innerWidth / 2, innerHeight / 2) : null);
  for (let root = near?.getRootNode(); root instanceof ShadowRoot; root = root.host.getRootNode())
    root.addEventListener("scroll", noteScroll, { capture: true, passive: true });
  if (action.kind !== "fill" || !target) return yield* steps;

  const { element, role } = target;
  const before = stateOf(element);
  const undo = undoForEdit(element);
  const edit = noteEdit(element, role);
  isFilling = true;
  try {
    const done = yield* steps;
    edit.isByHand = false;
    edit.fill = { value: action.value, batch: action.batch, before, after: stateOf(element) };
    return done;
  } catch (problem) {
    if (stateOf(element) === before) undo();
    throw problem;
  } finally {
    isFilling = false;
  }
}

function countChanges() {
  changes += dropVanished();
  if (!touch || touch.changeCount === changeCount) return;
  // Keys that left their field empty went somewhere else: into tags, say, or a code editor.
  if (touch.url === location.href && !(touch.field && stateOf(touch.field))) changes++;
  touch = undefined;
}

function scrollPositions() {
  for (const scroller of scrollers) {
    if (!scroller.isConnected || !(scroller.scrollLeft || scroller.scrollTop)) scrollers.delete(scroller);
  }
  const inner = [...scrollers].map((one) => ({
    path: pathOf(one),
    left: one.scrollLeft,
    top: one.scrollTop,
  }));
  return scrollX || scrollY ? [{ path: [], left: scrollX, top: scrollY }, ...inner] : inner;
}

function focusInField() {
  const field = focusedElement();
  const mark = markOfEdited(field);
  if (!field || !mark) return undefined;
  return { mark, selection: isTextInput(field) ? [field.selectionStart, field.selectionEnd] : undefined };
}

/**
 * Adds the draft to a reply, unless the agent has it already or the action is still under way.
 * @param {object} reply
 * @param {DraftRequest} request
 */
export function withDraft(reply, { heard, wasUsedByHand }) {
  if ("input" in reply && !wasUsedByHand) return reply;
  countChanges();
  const { fields, isOverLimit } = draftFields(latestBatch);
  const scrolls = scrollPositions();
  const isEmpty = fields.length === 0 && scrolls.length === 0;
  const content = isEmpty ? null : { ...placeOfFrame(), fields, isOverLimit, scrolls, focus: focusInField() };
  const text = isEmpty && changes + choices === 0 ? "" : JSON.stringify([content, changes, choices]);
  if (text !== last.text) last = { number: last.number + 1, text };
  if (last.number === heard && !wasUsedByHand) return reply;
  return { ...reply, draft: { number: last.number, content, changes, choices } };
}
