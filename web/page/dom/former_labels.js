// The nearby label as release 0.1 worked it out. Its recordings know fields by it, so this must not change.
import { tidy } from "../base/text.js";
import { CHECKED_ROLES, roleOf } from "./roles.js";
import { parentOf } from "./tree.js";
import { scopeOf, textBox, visibleText } from "./visibility.js";

/**
 * The text just before a field, or just after a checkbox, unless it is a sentence or another control comes first.
 * @param {Element} field
 * @param {boolean} following
 */
function textBeside(field, following) {
  /** @type {Node} */
  let node = field;
  for (let level = 0; level < 3; level++) {
    const parent = parentOf(node);
    if (!parent) break;
    for (let steps = 0; steps < 6; steps++) {
      const next = following ? node.nextSibling : node.previousSibling;
      if (!next) break;
      node = next;
      let text = "";
      if (next instanceof Element) {
        const controls = "input:not([type=hidden]), select, textarea, button, label[for], h1, h2, h3, table";
        const isOwnLabel = next instanceof HTMLLabelElement && !(next.control?.checkVisibility() ?? false);
        if (!isOwnLabel && (next.matches(controls) || next.querySelector(controls)) && next.checkVisibility())
          return "";
        text = visibleText(scopeOf(next));
      } else if (next instanceof Text && next.data.trim()) {
        const scope = scopeOf(parent);
        text = scope && textBox(next, scope) ? tidy(next.data) : "";
      }
      if (/[\p{L}\p{N}]/u.test(text)) return text.length <= 60 && !/( \S+){3}\.$/.test(text) ? text : "";
    }
    if (parent.matches("tr, li, form, body")) break;
    node = parent;
  }
  return "";
}

/** @param {Element} field */
function rowHeader(field) {
  const header = field.closest("tr")?.querySelector(":scope > th:first-child");
  return header ? visibleText(scopeOf(header), 60) : "";
}

/** @param {Element} field */
export function formerLabel(field) {
  const text =
    (CHECKED_ROLES.has(roleOf(field)) && textBeside(field, true)) ||
    textBeside(field, false) ||
    rowHeader(field);
  return text.replace(/\s*:$/, "");
}
