// Brings a draft back into a page that was loaded anew. Values go in by the fill action, which the agent runs.
import { Refusal } from "../base/calls.js";
import { nameOf } from "../dom/names.js";
import { revealIfChanged } from "../dom/revealed.js";
import { isTextInput } from "../dom/roles.js";
import { pageScroller } from "../dom/scrollers.js";
import { focusedElement } from "../dom/tree.js";
import { settle, until } from "../dom/waiting.js";
import { isWatching } from "../drafts/draft.js";
import { formattingOf, noteEdit, stateOf } from "../drafts/fields.js";
import { elementAtPath, elementWith, placeOfFrame } from "../drafts/marks.js";
import { focusOn } from "../input/focus.js";
import { moveFocus, unpark } from "../input/leaving.js";
import { refFor } from "../outline/refs.js";

/** @typedef {import("../drafts/fields.js").DraftField} DraftField */
/** @typedef {import("../drafts/marks.js").Mark} Mark */
/** @typedef {{path: number[], left: number, top: number}} Scroll an empty path is the page itself */

const SCROLL_WAIT_MS = 1500;

/** @type {Map<string, Element>} by mark, as a widget that is set may have another name than its mark */
const found = new Map();

/** @param {Mark} mark */
function elementOf(mark) {
  const known = found.get(JSON.stringify(mark));
  return known?.isConnected ? known : elementWith(mark);
}

/**
 * @param {Element} element
 * @param {DraftField} field
 */
function shows(element, { state, markup }) {
  if (stateOf(element) !== state) return false;
  if (markup === undefined) return true;
  const wanted = new DOMParser().parseFromString(markup, "text/html").body;
  return formattingOf(element) === formattingOf(wanted);
}

/** @param {{field: DraftField, waitMs: number}} request */
async function findField({ field, waitMs }) {
  const { mark } = field;
  const element = await until(waitMs, () => revealIfChanged().then(() => elementWith(mark)));
  if (!element) return {};
  found.set(JSON.stringify(mark), element);
  if (field.hidesValue || !shows(element, field))
    return { ref: refFor({ element, role: mark.role, name: nameOf(element, mark.role) }) };
  // The page brought it back by itself, which it may not do the next time.
  noteEdit(element, mark.role);
  return { isSet: true };
}

/**
 * Typing would lose an editor's formatting. An editing command keeps it, and its input event is a trusted one.
 * @param {import("../outline/targets.js").Target} target
 * @param {string} markup
 * @returns {import("../input/steps.js").Steps}
 */
async function* insertMarkup(target, markup) {
  // Markup can hold a script, which nobody may bring into a user's own tab.
  if (!isWatching) throw new Refusal("Markup is put back only in the sandbox's own browser.");
  yield* focusOn(target);
  getSelection()?.selectAllChildren(target.element);
  yield { input: { keys: "Control+A Backspace" } };
  if (!document.execCommand("insertHTML", false, markup)) throw new Refusal("The editor took no markup.");
  return "Put the editor's content back.";
}

/** @param {{fields: DraftField[]}} request */
async function checkFields({ fields }) {
  await settle();
  return {
    holds: fields.map((field) => {
      const element = elementOf(field.mark);
      return element !== undefined && shows(element, field);
    }),
  };
}

/** @param {Scroll} scroll */
function scrollsTo({ path, left, top }) {
  const scroller = path.length > 0 ? elementAtPath(path) : pageScroller();
  scroller?.scrollTo({ left, top, behavior: "instant" });
  return scroller !== undefined && Math.hypot(scroller.scrollLeft - left, scroller.scrollTop - top) < 2;
}

/** @param {{scrolls: Scroll[], focus?: {mark: Mark, selection?: (number | null)[]}}} request */
async function putViewBack({ scrolls, focus }) {
  await revealIfChanged();
  const field = focus && elementOf(focus.mark);
  if (field instanceof HTMLElement && field !== focusedElement()) {
    unpark();
    moveFocus(() => field.focus({ preventScroll: true }));
  }
  const [start, end] = focus?.selection ?? [];
  if (field && isTextInput(field) && typeof start === "number") field.setSelectionRange(start, end ?? start);
  // Filling may have scrolled a page that was at its top.
  const all = [{ path: [], left: 0, top: 0 }, ...scrolls].slice(scrolls[0]?.path.length === 0 ? 1 : 0);
  // A list that loads as it is scrolled grows with each try.
  const isScrolled = await until(SCROLL_WAIT_MS, () => all.map(scrollsTo).every(Boolean) || undefined);
  await settle();
  return { isScrolled: isScrolled === true };
}

/** @type {import("../tool.js").Tool} */
export const tool = {
  actions: { insertMarkup: { onTarget: (target, { markup }) => insertMarkup(target, markup) } },
  queries: {
    placeOfFrame: { answer: async () => placeOfFrame() },
    findField: { answer: findField },
    checkFields: { answer: checkFields },
    putViewBack: { answer: putViewBack },
  },
};
