// For the live view: the list of a select that a person has opened. The browser draws it outside the picture.
import { frameIdOf, revealIfChanged } from "../dom/revealed.js";
import { focusedElement } from "../dom/tree.js";
import { frameOrigin } from "../input/pointer.js";

/** The agent's limit. */
const MOST_OPTIONS = 2000;

/** @param {HTMLSelectElement} select */
function listedOptions(select) {
  const isShown = (/** @type {Element | null} */ node) => !node || getComputedStyle(node).display !== "none";
  return [...select.options].filter((option) => isShown(option) && isShown(option.closest("optgroup")));
}

/** Gives the frame that has the focus instead, with its place in this one. */
async function openSelect() {
  // The focus may be in a frame or a closed shadow root.
  if (!focusedElement()?.matches("select, input, textarea, button, a, body")) await revealIfChanged();
  const focused = focusedElement();
  const frame = focused && frameIdOf(focused);
  if (frame) return { frame, ...frameOrigin(focused) };
  if (!(focused instanceof HTMLSelectElement) || !focused.matches(":open")) return {};
  // Such a list is part of the page, and so of the picture.
  if (getComputedStyle(focused, "::picker(select)").appearance === "base-select") return {};
  const listed = listedOptions(focused);
  const { x, y, width, height } = focused.getBoundingClientRect();
  const options = listed.slice(0, MOST_OPTIONS).map((option) => ({
    label: option.label,
    group: option.closest("optgroup")?.label ?? "",
    disabled: option.matches(":disabled"),
  }));
  const selected = listed.findIndex((option) => option.selected);
  return { options, selected, leftOut: listed.length - options.length, x, y, width, height };
}

/** @type {import("../tool.js").Tool} */
export const tool = {
  queries: { openSelect: { answer: openSelect } },
};
