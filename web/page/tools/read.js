// browser_read, and the page's plain text for waits and checks.
import { fold, tidy, withoutUnseen } from "../base/text.js";
import { editorFrameOf } from "../dom/editors.js";
import { describeElement } from "../dom/names.js";
import { isPassword } from "../dom/passwords.js";
import { frameIdOf, reveal } from "../dom/revealed.js";
import { isTextInput } from "../dom/roles.js";
import { childrenOf, pageRoot } from "../dom/tree.js";
import { readableValue } from "../dom/values.js";
import { enter, isInline, isSeen, scopeOf, textBox } from "../dom/visibility.js";
import { readEditors } from "../fields/editor_text.js";
import { resolveTarget } from "../outline/targets.js";

/** @typedef {import("../dom/geometry.js").Scope} Scope */

// Placeholders that survive the tidying of whitespace. Private-use characters are stripped from the page's
// text, so it cannot forge them.
const FRAME_DELIMITER = "\ue000";
const KEPT_SPACE = "\ue001";
const KEPT_LINE_BREAK = "\ue00a";

/** @param {string} text */
function asBlock(text) {
  return text.trim() ? `\n\n${text.trim()}\n\n` : "";
}

/** @param {string} text */
function asOneLine(text) {
  return text.replace(/\s+/g, " ").trim();
}

/**
 * @param {string} text
 * @param {(inner: string) => string} wrap
 */
function wrapInline(text, wrap) {
  return text.trim()
    ? (/^\s/.test(text) ? " " : "") + wrap(asOneLine(text)) + (/\s$/.test(text) ? " " : "")
    : text;
}

/** @param {string} code with every space and blank line kept */
function asCodeBlock(code) {
  const kept = code.replace(/[\n\r\u2028\u2029]/g, KEPT_LINE_BREAK).replaceAll(" ", KEPT_SPACE);
  return asBlock(`\`\`\`\n${kept}\n\`\`\``);
}

class Reading {
  /**
   * @param {number} limit in characters; the walk stops soon after
   * @param {boolean} plain with no Markdown syntax
   */
  constructor(limit, plain) {
    this.room = limit;
    this.plain = plain;
    /** @type {Map<Element, string>} the whole texts of code editors, by the box that each is drawn in */
    this.editors = new Map();
  }

  /** @param {Scope} scope */
  content(scope) {
    let text = "";
    for (const child of childrenOf(scope.element)) {
      if (this.room < 0) break;
      if (child instanceof Text) {
        const words = !child.data.trim() || textBox(child, scope) ? withoutUnseen(child.data) : "";
        const keepsLines = !/^(normal|nowrap)$/.test(scope.style.whiteSpace);
        text += keepsLines
          ? words.replace(/[\r\u2028\u2029]/g, "\n").replace(/[^\S\n]/g, KEPT_SPACE)
          : words.replace(/\s+/g, " ");
        this.room -= tidy(words).length;
      } else if (child instanceof Element) {
        const inner = enter(child, scope);
        if (inner) text += this.element(inner);
      }
    }
    return text;
  }

  /**
   * @param {Scope} scope
   * @returns {string}
   */
  element(scope) {
    const { element } = scope;
    const code = this.editors.get(element);
    if (code !== undefined) return code && asCodeBlock(code);
    const frame = frameIdOf(element);
    if (frame) return isSeen(scope) ? FRAME_DELIMITER + frame + FRAME_DELIMITER : "";
    if (
      isTextInput(element) ||
      element.matches("select, [type=submit], [type=button], [type=date], [type=time]")
    ) {
      const value =
        isSeen(scope) && !isPassword(element) && element.localName !== "button"
          ? withoutUnseen(readableValue(element))
          : "";
      if (element.localName !== "button")
        return value ? ` [${value.replace(/[\r\u2028\u2029]/g, "\n")}] ` : " ";
    }
    const text = this.content(scope);
    const marked = this.plain ? undefined : asMarkdown(scope, text);
    return marked ?? (element.localName === "br" ? "\n" : isInline(scope) ? text : asBlock(text));
  }
}

/**
 * @param {Scope} scope
 * @param {string} text its content
 */
function asMarkdown(scope, text) {
  const { element } = scope;
  const tag = element.localName;
  if (element instanceof HTMLImageElement)
    return tidy(element.alt) && isSeen(scope) ? `![${tidy(element.alt).slice(0, 120)}]` : "";
  if (element instanceof HTMLAnchorElement && element.href.startsWith("http")) {
    return wrapInline(text, (inner) => `[${inner}](${element.href.slice(0, 300)})`);
  }
  if (element instanceof HTMLTableCellElement) return ` ${asOneLine(text).replaceAll("|", "\\|")} |`;
  if (element instanceof HTMLTableRowElement) {
    const rule = element.rowIndex === 0 ? `|${" --- |".repeat(element.cells.length)}\n` : "";
    return /[^\s|]/.test(text) ? `| ${asOneLine(text)}\n${rule}` : "";
  }
  if (/^t(head|body|foot)$/.test(tag)) return text;
  if (!text.trim()) return undefined;
  if (/^h[1-6]$/.test(tag)) return asBlock(`${"#".repeat(Number(tag[1]))} ${asOneLine(text)}`);
  if (tag === "pre") return asBlock(`\`\`\`\n${text.trim()}\n\`\`\``);
  if (tag === "code" && !element.closest("pre")) return wrapInline(text, (inner) => `\`${inner}\``);
  if (tag === "strong" || tag === "b") return wrapInline(text, (inner) => `**${inner}**`);
  if (tag === "em") return wrapInline(text, (inner) => `*${inner}*`);
  if (tag === "del" || tag === "s") return wrapInline(text, (inner) => `~~${inner}~~`);
  if (tag !== "li") return undefined;
  const list = element.parentElement;
  const bullet =
    list instanceof HTMLOListElement ? `${list.start + [...list.children].indexOf(element)}.` : "-";
  return `${bullet} ${text.trim().replace(/\s*\n\s*/g, `\n${KEPT_SPACE.repeat(2)}`)}\n`;
}

/**
 * @param {Element | null} root
 * @param {Reading} reading
 * @returns {(string | {frame: string})[]}
 */
function readParts(root, reading) {
  const scope = root && scopeOf(root);
  const text = (scope ? reading.element(scope) : "")
    .replace(/ +/g, " ")
    .replace(/ ?\n ?/g, "\n")
    .replace(/\n{3,}/g, "\n\n");
  return text
    .replaceAll(KEPT_SPACE, " ")
    .replaceAll(KEPT_LINE_BREAK, "\n")
    .split(FRAME_DELIMITER)
    .map((part, index) => (index % 2 ? { frame: part } : part.trim()));
}

/** @param {{target?: string, within?: string, limit: number}} request */
async function read({ target, within, limit }) {
  await reveal();
  const root = target ? (await resolveTarget(target, "any", { within })).element : pageRoot();
  const reading = new Reading(limit, false);
  const remarks = [];
  for (const [editor, { text, isWhole }] of await readEditors(root)) {
    reading.editors.set(editor === root ? root : (editorFrameOf(editor) ?? editor), text);
    if (!isWhole)
      remarks.push(`Only the lines on view of ${describeElement(editor)} could be read. Scroll it for more.`);
  }
  return { parts: readParts(root, reading), remarks };
}

/** This frame's own text, and the frames that it shows. */
async function plainText() {
  await reveal();
  const parts = readParts(pageRoot(), new Reading(Number.POSITIVE_INFINITY, true));
  return {
    text: parts.map((part) => (typeof part === "string" ? tidy(part) : "")).join("\n"),
    frames: parts.flatMap((part) => (typeof part === "string" ? [] : part.frame)),
  };
}

/** @param {{text: string}} request */
async function showsText({ text: wanted }) {
  const { text, frames } = await plainText();
  return { found: text.normalize("NFKC").toLowerCase().includes(fold(wanted)), frames };
}

/** @type {import("../tool.js").Tool} */
export const tool = {
  queries: {
    read: { answer: read, inUsersTab: true },
    plainText: { answer: plainText, inUsersTab: true, inEveryFrame: true },
    showsText: { answer: showsText, inUsersTab: true, inEveryFrame: true },
  },
};
