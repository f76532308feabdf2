// Pictures without secrets.
import { reveal } from "./revealed.js";
import { holdsSecret, secretFields } from "./secrets.js";
import { childrenOf } from "./tree.js";
import { nextFrame } from "./waiting.js";

/** @type {Animation[]} */
const covers = [];

/**
 * Covers the innermost elements that show a secret.
 * @param {Element} element
 * @returns {string} its text, without what was covered
 */
function coverWithin(element) {
  let text = "";
  for (const child of childrenOf(element)) {
    if (child instanceof Text) text += child.data;
    else if (child instanceof Element) text += coverWithin(child);
  }
  if (element instanceof HTMLSelectElement) text = element.textContent ?? "";
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement)
    text = `${element.value} ${element.placeholder}`;
  if (!holdsSecret(text) && !(secretFields.has(element) && text.trim())) return text;
  // An animation changes nothing in the DOM, and no content policy stops it.
  covers.push(element.animate({ opacity: [0, 0] }, { duration: 1, fill: "both" }));
  return "";
}

export async function coverSecrets() {
  await reveal();
  coverWithin(document.documentElement);
  if (covers.length > 0) await nextFrame();
  return { covered: covers.length };
}

export function uncoverSecrets() {
  for (const cover of covers.splice(0)) cover.cancel();
}
