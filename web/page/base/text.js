// Cleans, shortens and quotes the page's text before it goes to the model.
import { withoutSecrets } from "./secrets.js";

// What shows nothing, or reorders what does: controls, zero widths, bidi marks, private icons and tags.
const UNSEEN_CHARACTERS =
  /[^\P{Cc}\s]|[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff\p{Co}\u{e0000}-\u{e007f}]/gu;

/** @param {string} text */
export function withoutUnseen(text) {
  return withoutSecrets(text.replace(UNSEEN_CHARACTERS, ""));
}

/** @param {string | null | undefined} text */
export function tidy(text) {
  return text ? withoutUnseen(text).replace(/\s+/g, " ").trim() : "";
}

/** @param {string} text */
export function tidyLines(text) {
  return withoutUnseen(text)
    .replace(/\s+/g, (space) => (space.includes("\n") ? "\n" : " "))
    .trim();
}

/**
 * @param {string} text
 * @param {number} limit
 */
export function shorten(text, limit) {
  return text.length > limit ? `${text.slice(0, limit).toWellFormed()}…` : text;
}

/**
 * The page's words always go out as a JSON string, so they cannot pass for anything else.
 * @param {string} text
 */
export function quote(text, limit = 200) {
  return JSON.stringify(shorten(withoutUnseen(text).replace(/[\u2028\u2029]/g, "\n"), limit));
}

/** @param {string[]} texts */
export function quoteAll(texts, limit = 25) {
  const shown = texts.slice(0, limit).map((text) => quote(text, 60));
  return shown.join(", ") + (texts.length > limit ? ` and ${texts.length - limit} more` : "");
}

/**
 * For comparing names: no case, and no colon, asterisk or full stop at a label's end.
 * @param {string} text
 */
export function fold(text) {
  const plain = tidy(text).normalize("NFKC").toLowerCase().replace(/[‘’]/g, "'");
  return plain.replace(/^[*\s]+|[\s:*.]+$/g, "") || plain;
}

/** @param {string} text */
export function capitalized(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
