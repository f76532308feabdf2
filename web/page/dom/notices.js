// Toasts and other messages that come and go, so that one which no listing caught is told all the same.
import { quote } from "../base/text.js";
import { lineage } from "./tree.js";
import { scopeOf, visibleText } from "./visibility.js";
import { onChanges } from "./waiting.js";

const LIVE = "[role=alert], [role=status], [aria-live=polite], [aria-live=assertive]";
const NAMED_SO = ["toast", "snack", "flash", "notif", "alert", "message"]
  .map((word) => `[class*=${word} i]`)
  .join();
const NO_NOTICE =
  "input, select, textarea, nav, table, dialog, [role$=dialog], [role=menu], [role=listbox], [role=tooltip], [role=grid]";
const MAX_TEXT = 300;
const MAX_CHANGED = 60;
const MAX_KEPT = 30;
const MAX_TOLD = 5;
const MEMORY_MS = 600_000;
/** A notice is looked at soon after it changed, and again as it may be fading or sliding in. */
const LOOKS_MS = [40, 200, 600];

/** @type {Map<Element, number>} those that changed lately, and how often each has been looked at */
const changed = new Map();
/** @type {{element: Element, text: string, at: number}[]} shown since the last listing */
let notices = [];
/** @type {WeakMap<Element, string>} what each showed when last seen */
const lastTexts = new WeakMap();
let timer = 0;
let laterTimer = 0;

onChanges((records) => {
  // A toast is as a rule the last thing that a redraw adds.
  for (const { target, addedNodes } of records.slice(-MAX_CHANGED)) {
    for (const node of [...addedNodes].slice(-3).concat(target)) {
      const element = node instanceof Element ? node : node.parentElement;
      if (element && element !== document.body) changed.set(element, 0);
      if (changed.size > MAX_CHANGED) changed.delete(changed.keys().next().value ?? document.body);
    }
  }
  timer ||= setTimeout(lookAtChanged, LOOKS_MS[0]);
});

/** @param {Element} element */
function isSmall(element) {
  return element.getElementsByTagName("*").length < 40 && (element.textContent?.length ?? 0) < 10 * MAX_TEXT;
}

/**
 * The notices that a changed element is part of, or holds: live regions, or else a small floating box.
 * @param {Element} element
 * @returns {Element[]}
 */
function noticesAt(element) {
  if (!element.isConnected || !isSmall(element)) return [];
  const inner = [...element.querySelectorAll(LIVE)];
  if (inner.length > 0) return inner;
  const around = lineage(element).slice(0, 5);
  const live = around.find((outer) => outer.matches(LIVE));
  if (live) return [isSmall(live) ? live : element];
  const floats = around.some((outer) => {
    const { position } = getComputedStyle(outer);
    return isSmall(outer) && (position === "fixed" || (position === "absolute" && outer.matches(NAMED_SO)));
  });
  const isNotice = floats || element.matches("[class*=toast i], [class*=flash i], [class*=alert i]");
  return isNotice && !element.closest(NO_NOTICE) && !element.querySelector(NO_NOTICE) ? [element] : [];
}

/** @param {Element} element whether it is part of a floating message, which as a rule goes by itself */
export function isInToast(element) {
  const toast = element.closest(`${LIVE}, [class*=toast i], [id*=toast i], [class*=snack i]`);
  return toast !== null && toast !== document.body && isSmall(toast) && !toast.closest(NO_NOTICE);
}

/** @param {Element} element */
function textOf(element) {
  const isButton = (/** @type {Element} */ inner) => inner.matches("button, [role=button]");
  return element.isConnected ? visibleText(scopeOf(element), MAX_TEXT, isButton) : "";
}

/**
 * Whether a text only carries on an earlier one, as a count or a stream of words does.
 * @param {string} text
 * @param {string} earlier
 */
function carriesOn(text, earlier) {
  return text.includes(earlier) || text.replace(/\d+/g, "") === earlier.replace(/\d+/g, "");
}

/** @param {Element} element */
function note(element) {
  const text = textOf(element);
  const earlier = lastTexts.get(element);
  lastTexts.set(element, text);
  // "Saving…" tells nothing once it is over.
  if (text === earlier || !/\p{L}/u.test(text) || /^.{0,30}(…|\.\.\.)$/.test(text)) return;
  notices = notices.filter((old) => old.element !== element || !carriesOn(text, old.text));
  if (notices.length === MAX_KEPT) notices.shift();
  notices.push({ element, text, at: performance.now() });
}

function lookAtChanged() {
  clearTimeout(timer);
  clearTimeout(laterTimer);
  timer = 0;
  let next = Number.POSITIVE_INFINITY;
  const found = new Set();
  for (const [element, looks] of changed) {
    const own = noticesAt(element);
    for (const notice of own) found.add(notice);
    if (own.length === 0 || looks + 1 === LOOKS_MS.length) {
      changed.delete(element);
    } else {
      changed.set(element, looks + 1);
      next = Math.min(next, LOOKS_MS[looks + 1] - LOOKS_MS[looks]);
    }
  }
  // A container of toasts changes with each that it is given, and says nothing of its own.
  for (const notice of found)
    if (![...found].some((other) => other !== notice && notice.contains(other))) note(notice);
  if (changed.size > 0) laterTimer = setTimeout(lookAtChanged, next);
}

/**
 * Lines on the notices that showed since the last listing and are gone now. Each is told once.
 * @param {boolean} listsPage whether the caller lists those that still show
 */
export function takeGoneNotices(listsPage) {
  if (listsPage) lookAtChanged();
  const isGone = (/** @type {{element: Element, text: string}} */ { element, text }) =>
    !textOf(element).includes(text);
  // One that was only drawn again has not gone.
  const shown = notices.filter((notice) => !isGone(notice)).map(({ text }) => text);
  const gone = notices.filter(({ text, at }) => !shown.includes(text) && performance.now() - at < MEMORY_MS);
  notices = listsPage ? [] : notices.filter((notice) => !isGone(notice));
  const all = [...new Set(gone.map(({ text }) => text))];
  const texts = all.filter((text) => !all.some((other) => other !== text && other.includes(text)));
  const lines = texts
    .slice(-MAX_TOLD)
    .map((text) => `Shown meanwhile, and gone now: ${quote(text, MAX_TEXT)}`);
  return texts.length > MAX_TOLD
    ? [`(${texts.length - MAX_TOLD} earlier notices came and went)`, ...lines]
    : lines;
}
