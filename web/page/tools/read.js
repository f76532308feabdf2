// browser_read, and the page's plain text for waits and checks.

import { fold, shorten, tidy, tidyLines, withoutUnseen } from "../base/text.js";
import { busySign, holdsDraft, progressValues, wasEdited } from "../dom/activity.js";
import { isUndescribedPicture } from "../dom/drawings.js";
import { drawsOnlyPart } from "../dom/editor_lines.js";
import { codeEditorsIn, editorFrameOf } from "../dom/editors.js";
import { withFadingSections } from "../dom/fading.js";
import { areSetApart } from "../dom/geometry.js";
import { isLigature, valueIconOf } from "../dom/looks.js";
import { describeElement, nameOf } from "../dom/names.js";
import { takeGoneNotices } from "../dom/notices.js";
import { isPassword } from "../dom/passwords.js";
import { frameIdOf, reveal } from "../dom/revealed.js";
import {
  checkedState,
  embeddedPdf,
  isReadOnly,
  isTextInput,
  NATIVE_PICKERS,
  roleOf,
  SLIDERS,
} from "../dom/roles.js";
import { drawnFor } from "../dom/surfaces.js";
import { cellsOf, fallbackTableOf, fallbackText, generatedTextIn, layOut, rowsOf } from "../dom/tables.js";
import { childrenOf, numberInList, pageRoot } from "../dom/tree.js";
import { fieldValue, maximumOfBar, offeredOptions, optionLabel, readableValue } from "../dom/values.js";
import {
  enter,
  isInline,
  isSeen,
  isVisible,
  keepsLineBreaks,
  scopeOf,
  textBox,
  visibleText,
} from "../dom/visibility.js";
import { readEditors } from "../fields/editor_text.js";
import { omissionsUnder } from "../outline/omissions.js";
import { resolvePart } from "../outline/targets.js";

/** @typedef {import("../dom/geometry.js").Scope} Scope */

// Placeholders that survive the tidying of whitespace. Private-use characters are stripped from the page's
// text, so it cannot forge them.
const FRAME_DELIMITER = "\ue000";
const KEPT_SPACE = "\ue001";
const KEPT_LINE_BREAK = "\ue00a";
/** These change by themselves, on a page that is at rest too. */
const CLOCKS = /\b\d\d?:\d\d(:\d\d)?([.,]\d+)?|\b\d+ ?[a-z]+ ago\b/gi;
const BARS = "progress:not(:indeterminate), meter, :is([role=progressbar], [role=meter])[aria-valuenow]";
const FIELDS = `select, [type=submit], [type=button], ${NATIVE_PICKERS}`;
const GRIDS =
  ":is([role=grid], [role=treegrid], [role=table]):not(table, :has(table:not([role=presentation], [role=none])))";

/** @param {string} text */
function asBlock(text) {
  return text.trim() ? `\n\n${text.trim()}\n\n` : "";
}

/** @param {string} text */
function asOneLine(text) {
  return text.replace(/\s+/g, " ").trim();
}

/** @param {string} text */
function asCell(text) {
  return ` ${asOneLine(text.trim().replace(/\s*\n\s*/g, "<br>")).replaceAll("|", "\\|")} |`;
}

/** @param {string[][]} rows */
function asTable(rows) {
  const filled = rows.filter((cells) => cells.some((text) => text.trim()));
  const lines = filled.map((cells) => `|${cells.map(asCell).join("")}`);
  if (lines.length > 0) lines.splice(1, 0, `|${" --- |".repeat(filled[0].length)}`);
  return asBlock(lines.join("\n"));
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

/** @param {HTMLImageElement} picture gives what it stands for, unless the words beside it say that */
function wordsFor(picture) {
  const words = tidy(picture.alt || picture.title);
  return fold(picture.parentElement?.textContent ?? "") === fold(words) ? "" : words;
}

/** @param {Scope} scope gives the mark of the box or radio button that it is, or is drawn for */
function tickOf(scope) {
  const { element } = scope;
  const control = element instanceof HTMLLabelElement ? element.control : element;
  if (!control?.matches("[type=checkbox], [type=radio], [aria-checked]") || !isSeen(scope)) return "";
  if (control !== element && isVisible(control)) return "";
  // A toolbar's switch shows only an icon, and a bare mark would pass for an empty field or a task.
  const name =
    control.localName === "button" && !control.textContent?.trim() ? nameOf(control, "switch") : "";
  return ` [${checkedState(control) ? "x" : " "}] ${name} `;
}

/** @param {Scope} scope gives where a slider stands, or a bar that has no words to say it */
function levelOf(scope) {
  const { element } = scope;
  const stated = () => tidy(element.ariaValueText ?? readableValue(element));
  if (element.matches(SLIDERS)) return isSeen(scope) || drawnFor(element, scope) ? stated() : "";
  if (!element.matches(BARS) || !isSeen(scope) || visibleText(scope)) return "";
  return element.ariaValueText ? stated() : `${stated()} of ${maximumOfBar(element)}`;
}

class Reading {
  /**
   * @param {number} limit in characters; the walk stops soon after
   * @param {"markdown" | "plain" | "cell" | "saved"} form A cell's fields and pictures are just their words.
   *   What is saved is the plain text without what is being written in fields.
   */
  constructor(limit, form) {
    this.room = limit;
    this.form = form;
    /** @type {Set<Element>} */
    this.cellsRead = new Set();
    /** @type {Map<Element, {before: number, after: number}>} empty cells to write around one */
    this.spanGaps = new Map();
    /** @type {Map<Element, string>} the whole texts of code editors, by the box that each is drawn in */
    this.editors = new Map();
    /** @type {import("../dom/geometry.js").Box | undefined} that of the last text */
    this.lastBox = undefined;
  }

  /** @param {Scope} scope */
  content(scope) {
    let text = "";
    for (const child of childrenOf(scope.element)) {
      if (this.room < 0) break;
      if (child instanceof Text) {
        const box = child.data.trim() ? textBox(child, scope) : undefined;
        const seen = box || !child.data.trim() ? withoutUnseen(child.data) : "";
        const words = isLigature(seen, scope.style) ? ` (icon: ${seen.trim()}) ` : seen;
        const keepsLines = keepsLineBreaks(scope.style);
        if (box && !keepsLines && areSetApart(this.lastBox, box, scope)) text += " ";
        this.lastBox = box ?? this.lastBox;
        text += keepsLines
          ? words.replace(/[\r\u2028\u2029]/g, "\n").replace(/[^\S\n]/g, KEPT_SPACE)
          : words.replace(/\s+/g, " ");
        this.room -= tidy(words).length;
      } else if (child instanceof Element && !this.cellsRead.has(child)) {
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
    if (embeddedPdf(element) || (this.form === "saved" && holdsDraft(element))) return " ";
    if (element.localName === "canvas") return isSeen(scope) ? this.canvas(element) : "";
    if (this.form === "cell" && element instanceof HTMLImageElement)
      return isSeen(scope) ? ` ${wordsFor(element)} ` : "";
    if (this.form === "markdown" && isPassword(element) && isSeen(scope) && fieldValue(element))
      return " [hidden] ";
    const icon = this.form === "markdown" && valueIconOf(element);
    if (icon && isSeen(scope)) return ` (icon: ${icon}) `;
    if (frame) return isSeen(scope) ? FRAME_DELIMITER + frame + FRAME_DELIMITER : "";
    if (this.form === "markdown" && element instanceof HTMLSelectElement && roleOf(element) === "listbox")
      return isSeen(scope)
        ? asBlock(
            offeredOptions(element)
              .map((one) => `- [${one.selected ? "x" : " "}] ${optionLabel(one)}`)
              .join("\n"),
          )
        : "";
    if (isTextInput(element) || element.matches(FIELDS)) {
      const value =
        isSeen(scope) && !isPassword(element) && element.localName !== "button"
          ? withoutUnseen(readableValue(element))
          : "";
      const lines = value.replace(/[\r\u2028\u2029]/g, "\n");
      if (element.localName !== "button")
        return value.trim() && this.form !== "cell" ? ` [${lines}] ` : ` ${lines} `;
    }
    const level = (this.form === "markdown" || this.form === "cell") && levelOf(scope);
    if (level) return this.form === "cell" ? ` ${level} ` : ` [${level}] `;
    if (this.form === "markdown" && element.matches(GRIDS)) return this.grid(scope);
    if (element instanceof HTMLTableElement && this.form === "markdown") this.noteSpans(element);
    const gaps = this.spanGaps.get(element);
    if (gaps)
      return " |".repeat(gaps.before) + asMarkdown(scope, this.content(scope)) + " |".repeat(gaps.after);
    if (this.form === "markdown" && isUndescribedPicture(scope) && isSeen(scope))
      return asBlock(`(picture: browser_screenshot shows it) ${this.content(scope)}`);
    const text = (this.form === "markdown" ? tickOf(scope) : "") + this.content(scope);
    const marked = this.form === "markdown" ? asMarkdown(scope, text) : undefined;
    return marked ?? (element.localName === "br" ? "\n" : isInline(scope) ? text : asBlock(text));
  }

  /**
   * Markdown has no spans, so empty cells keep the others under their headers.
   * @param {HTMLTableElement} table
   */
  noteSpans(table) {
    if (!table.querySelector("[colspan], [rowspan]")) return;
    const rows = [...table.rows];
    for (const [at, slots] of layOut(rows.map((row) => [row])).entries()) {
      let end = 0;
      for (const cell of rows[at].cells) {
        const [first, last] = [slots.indexOf(cell), slots.lastIndexOf(cell)];
        if (first < 0) continue;
        if (first > end || last > first)
          this.spanGaps.set(cell, { before: Math.max(0, first - end), after: last - first });
        end = last + 1;
      }
    }
  }

  /** @param {Element} canvas */
  canvas(canvas) {
    const table = fallbackTableOf(canvas);
    const rows = table ? rowsOf(table) : [];
    return asTable(rows.map((halves) => cellsOf(halves).map((cell) => withoutUnseen(fallbackText(cell)))));
  }

  /**
   * Row by row, as pinned columns come before all the others in the tree. What is in no cell follows.
   * @param {Scope} scope
   */
  grid(scope) {
    const rows = [];
    for (const halves of rowsOf(scope.element)) {
      if (this.room < 0) break;
      const texts = [];
      const scopes = new Map(halves.map((half) => [half, scopeOf(half)]));
      for (const cell of cellsOf(halves)) {
        const outer = cell.parentElement && scopes.get(cell.parentElement);
        const inner = outer ? enter(cell, outer) : scopeOf(cell);
        if (inner) texts.push(this.content(inner));
        this.cellsRead.add(cell);
      }
      rows.push(texts);
    }
    return asTable(rows) + asBlock(this.content(scope));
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
    return wrapInline(text, (inner) => `[${inner}](${shorten(element.href, 300)})`);
  }
  if (element instanceof HTMLTableCellElement) return asCell(text.trim() ? text : generatedTextIn(element));
  if (element instanceof HTMLTableRowElement) {
    const columns = () => [...element.cells].reduce((sum, cell) => sum + cell.colSpan, 0);
    const rule = element.rowIndex === 0 ? `|${" --- |".repeat(columns())}\n` : "";
    return /[^\s|]/.test(text) ? `| ${asOneLine(text)}\n${rule}` : "";
  }
  if (/^t(head|body|foot)$/.test(tag)) return text;
  if (tag === "hr" && isSeen(scope)) return asBlock("---");
  if (!text.trim()) return undefined;
  if (/^h[1-6]$/.test(tag)) return asBlock(`${"#".repeat(Number(tag[1]))} ${asOneLine(text)}`);
  if (tag === "blockquote") return asBlock(`> ${text.trim().replace(/\s*\n\s*/g, "\n> ")}`);
  if (tag === "pre") return asBlock(`\`\`\`\n${text.trim()}\n\`\`\``);
  if (tag === "code" && !element.closest("pre")) return wrapInline(text, (inner) => `\`${inner}\``);
  if (tag === "strong" || tag === "b") return wrapInline(text, (inner) => `**${inner}**`);
  if (tag === "em") return wrapInline(text, (inner) => `*${inner}*`);
  if (tag === "del" || tag === "s") return wrapInline(text, (inner) => `~~${inner}~~`);
  if (tag !== "li") return undefined;
  const number = numberInList(element);
  const bullet = number === undefined ? "-" : `${number}.`;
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
  const root = await resolvePart(target, within);
  const editors = new Map();
  const remarks = takeGoneNotices(false);
  for (const [editor, { text, isWhole }] of await readEditors(root)) {
    editors.set(editor === root ? root : (editorFrameOf(editor) ?? editor), text);
    if (!isWhole)
      remarks.push(`Only the lines on view of ${describeElement(editor)} could be read. Scroll it for more.`);
  }
  const parts = await withFadingSections(() =>
    readParts(root, Object.assign(new Reading(limit, "markdown"), { editors })),
  );
  return { parts, remarks: [...remarks, ...omissionsUnder(root)] };
}

/**
 * @param {Scope} scope
 * @param {number} limit
 */
export function cellText(scope, limit) {
  const raw = new Reading(limit, "cell").element(scope);
  const own = raw.split(FRAME_DELIMITER).filter((_, index) => index % 2 === 0);
  // Spaces that the page shows between two words are part of the value.
  const text = own
    .join(" ")
    .split(/(?<=[^\s\ue001])(\ue001{2,})(?=[^\s\ue001])/)
    .map((piece, at) => (at % 2 ? " ".repeat(piece.length) : tidyLines(piece.replaceAll(KEPT_SPACE, " "))))
    .join("");
  const indent = raw.trimStart().search(/[^\ue001]/);
  return indent > 0 && text && scope.element.querySelector("code, pre") ? " ".repeat(indent) + text : text;
}

/**
 * This frame's own text, and the frames that it shows.
 * @param {"plain" | "saved"} form
 */
async function frameText(form) {
  await reveal();
  const reading = new Reading(Number.POSITIVE_INFINITY, form);
  for (const editor of form === "saved" ? codeEditorsIn(pageRoot()) : []) {
    if (!isReadOnly(editor) && wasEdited(editor)) reading.editors.set(editorFrameOf(editor) ?? editor, "");
  }
  const parts = readParts(pageRoot(), reading);
  return {
    text: parts.map((part) => (typeof part === "string" ? tidy(part) : "")).join("\n"),
    frames: parts.flatMap((part) => (typeof part === "string" ? [] : part.frame)),
  };
}

/** @param {{forQuiet?: boolean}} request for comparing with an earlier text, to see whether the page is at rest */
async function plainText({ forQuiet }) {
  const { text, frames } = await frameText("plain");
  return forQuiet
    ? { text: text.replace(CLOCKS, "") + progressValues(), frames, busy: busySign() }
    : { text, frames };
}

/** @param {{text: string, withDrafts?: boolean}} request */
async function showsText({ text: wanted, withDrafts }) {
  const { text, frames } = await frameText(withDrafts ? "plain" : "saved");
  const has = (/** @type {string} */ whole) => whole.normalize("NFKC").toLowerCase().includes(fold(wanted));
  const found = has(text);
  if (found || !withDrafts || !codeEditorsIn(pageRoot()).some(drawsOnlyPart)) return { found, frames };
  const editors = [...(await readEditors(pageRoot())).values()];
  return { found: editors.some((editor) => has(tidy(editor.text))), frames };
}

/** @type {import("../tool.js").Tool} */
export const tool = {
  queries: {
    read: { answer: read, inUsersTab: true },
    plainText: { answer: plainText, inUsersTab: true, inEveryFrame: true },
    showsText: { answer: showsText, inUsersTab: true, inEveryFrame: true },
  },
};
