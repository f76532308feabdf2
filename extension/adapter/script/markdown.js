// The page as text to read.
import { frameIdOf, reveal } from "./revealed.js";
import { isPassword, isTextInput } from "./roles.js";
import { resolveTarget } from "./targets.js";
import { childrenOf, pageRoot } from "./tree.js";
import { readableValue } from "./values.js";
import { enter, isInline, isSeen, scopeOf, textBox } from "./visibility.js";
import { fold, tidy, withoutUnseen } from "./words.js";

/** @typedef {import("./visibility.js").Scope} Scope */

// Private-use characters, which are taken out of the page's own text, keep what tidying must not touch.
const FRAME_MARK = "\ue000";
const KEPT_SPACE = "\ue001";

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

class Reading {
  /**
   * @param {number} limit in characters; the walk stops soon after
   * @param {boolean} plain without Markdown's marks
   */
  constructor(limit, plain) {
    this.room = limit;
    this.plain = plain;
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
    const frame = frameIdOf(element);
    if (frame) return isSeen(scope) ? FRAME_MARK + frame + FRAME_MARK : "";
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
    const marked = this.plain ? undefined : withMarks(scope, text);
    return marked ?? (element.localName === "br" ? "\n" : isInline(scope) ? text : asBlock(text));
  }
}

/**
 * @param {Scope} scope
 * @param {string} text its content
 */
function withMarks(scope, text) {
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
    .split(FRAME_MARK)
    .map((part, index) => (index % 2 ? { frame: part } : part.trim()));
}

/** @param {{target?: string, limit: number}} request */
export async function read({ target, limit }) {
  await reveal();
  const root = target ? (await resolveTarget(target, "any")).element : pageRoot();
  return { parts: readParts(root, new Reading(limit, false)) };
}

/** This frame's own text, and the frames that it shows. */
export async function plainText() {
  await reveal();
  const parts = readParts(pageRoot(), new Reading(Number.POSITIVE_INFINITY, true));
  return {
    text: parts.map((part) => (typeof part === "string" ? tidy(part) : "")).join("\n"),
    frames: parts.flatMap((part) => (typeof part === "string" ? [] : part.frame)),
  };
}

/** @param {{text: string}} request */
export async function showsText({ text: wanted }) {
  const { text, frames } = await plainText();
  return { found: text.normalize("NFKC").toLowerCase().includes(fold(wanted)), frames };
}
