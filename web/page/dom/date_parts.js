// Date and time fields that are made of a segment for each part: which part each is, and what it holds.
import { fold, tidy } from "../base/text.js";
import { nameOf } from "./names.js";
import { isTextInput, roleOf } from "./roles.js";
import { lineage } from "./tree.js";

/** @typedef {"year" | "month" | "day" | "hour" | "minute" | "second" | "dayPeriod"} Part */
/** @typedef {{element: Element, part: Part | undefined}} Segment */

/** @type {Part[]} in the order to set them in: the days that there are depend on the year and the month */
export const PARTS = ["year", "month", "day", "hour", "minute", "second", "dayPeriod"];
const DRAWN_SEGMENTS = "[role=spinbutton]:not(input)";
const SEGMENTS = "[role=spinbutton], input[type=number], input[type=text], input:not([type])";

/** @param {Element} element */
export function languagesAround(element) {
  const stated = [element.closest("[lang]")?.getAttribute("lang") ?? "", navigator.language, "en"];
  return [...new Set(stated)].filter((tag) => /^[a-z]{2,3}(-[a-z]{4})?(-[a-z]{2})?$/i.test(tag));
}

/** @type {Map<string, Map<string, Part>>} by language */
const partNames = new Map();

/** @param {string} language */
function partsByName(language) {
  let parts = partNames.get(language);
  if (!parts) {
    const names = new Intl.DisplayNames(language, { type: "dateTimeField" });
    parts = new Map(PARTS.map((part) => [fold(names.of(part) ?? part), part]));
    partNames.set(language, parts);
  }
  return parts;
}

/**
 * @param {Element} element
 * @returns {Part | undefined}
 */
function partOf(element) {
  const own = ["data-type", "data-segment", "aria-label", "name"].map((name) => element.getAttribute(name));
  // The field's own label may follow, as in "month, Pay day".
  const words = [...own, nameOf(element, roleOf(element))].map((text) => fold(text ?? "").split(",")[0]);
  const languages = languagesAround(element);
  for (const word of words.filter(Boolean)) {
    if (/^(meridiem|dayperiod)$/.test(word)) return "dayPeriod";
    for (const parts of languages.map(partsByName)) {
      const part = parts.get(word) ?? parts.get(word.replace(/s$/, ""));
      if (part) return part;
    }
  }
  return undefined;
}

/**
 * The segments of the field that the element is, or is a drawn segment of.
 * @param {Element} element
 * @returns {Segment[]} none if it is no such field
 */
export function segmentsOf(element) {
  const isSegment = element.matches(DRAWN_SEGMENTS);
  const field = isSegment
    ? lineage(element)
        .slice(1, 5)
        .find((outer) => outer.querySelectorAll(DRAWN_SEGMENTS).length > 1)
    : element;
  const drawn = [...(field?.querySelectorAll(DRAWN_SEGMENTS) ?? [])];
  const elements = drawn.length > 1 ? drawn : [...(field?.querySelectorAll(SEGMENTS) ?? [])];
  if (elements.length < 2 || elements.length > 16) return [];
  const segments = elements.map((one) => ({ element: one, part: partOf(one) }));
  const known = segments.filter(({ part }) => part).length;
  const isTyped = isSegment && element instanceof HTMLElement && element.isContentEditable;
  return isTyped || known >= Math.max(2, segments.length - 1) ? segments : [];
}

/** @param {Segment} segment what to add to its position to get the number: some count months and days from 0 */
export function offsetOf({ element, part }) {
  return (part === "month" || part === "day") && element.ariaValueMin === "0" ? 1 : 0;
}

/**
 * @param {Segment} segment
 * @returns {string} a number with no leading zero, "am" or "pm", or "" if it is empty
 */
export function heldBy(segment) {
  const { element, part } = segment;
  const text = tidy(isTextInput(element) ? element.value : element.textContent);
  if (element.matches("[data-placeholder]:not([data-placeholder=false]), [aria-valuetext=Empty i]"))
    return "";
  if (/^\d+$/.test(text)) return String(Number(text));
  if (/^(.?)\1*$/u.test(text)) return "";
  if (part === "dayPeriod" && /^[ap]/i.test(text)) return `${text[0].toLowerCase()}m`;
  if (part === "dayPeriod") return Number(element.ariaValueNow) > 0 ? "pm" : "am";
  return element.ariaValueNow === null ? "" : String(Number(element.ariaValueNow) + offsetOf(segment));
}
