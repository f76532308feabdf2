// The label that a person would take for a field's, where the markup ties none to it.
import { fold, tidy } from "../base/text.js";
import { editorFrameOf } from "./editors.js";
import { CHECKED_ROLES, CONTROL_ROLES, clickability, HEADINGS, roleOf } from "./roles.js";
import { cellAround, headerAbove } from "./tables.js";
import { labelsOf, lineage, parentOf } from "./tree.js";
import { isInline, scopeOf, textBox, visibleText } from "./visibility.js";

/** @typedef {import("./geometry.js").Box} Box */
/** @typedef {{text: string, box: Box, isLabel: boolean, explains?: boolean, label?: Element}} Caption the last three by its markup */
/** @typedef {{field: Element, box: Box, isTick: boolean}} Search */

const FIELDS =
  "input:not([type=hidden]), select, textarea, [contenteditable], [role=combobox], [role=textbox], [role=checkbox], [role=switch], [role=radio], [role=slider]";
const BARRIERS = `${FIELDS}, button, [aria-haspopup], label[for], h1, h2, h3, table`;
const DRAWN_LISTS =
  "[class*=dropdown i], [class*=select i]:not([class*=selected i], [class*=select-none], [class*=label i])";
const LABELS = "label, legend, [class*=label i]";
const BLOCK_TITLES = `${HEADINGS}, tr > th:first-child, [class$=-header], [class$=-title]`;
const EXPLANATIONS = "[class*=description i], [class*=help i], [class*=hint i]";
const ROW_ENDS = "tr, li, form, body, dialog, [role=row], [role=listitem], [role=dialog]";
/** Up to here any text may be the label. Component libraries wrap a field more deeply, but mark its label. */
const NEAR_LEVELS = 3;
const MAX_LEVELS = 12;
/** Pixels: a little more than the margins of two paragraphs. */
const MAX_GAP_ABOVE = 40;
/** A full stop after a short word may only end an abbreviation, as in "Order no." */
const SENTENCE_END = /\p{L}{5}\.(\s|$)|[!。！]$/u;

/**
 * @param {Element} element
 * @returns {"on" | "off" | undefined} if it is drawn as a track with a knob at one end
 */
export function knobOf(element) {
  if (element.childElementCount === 0 || element.textContent?.trim() || element.querySelector("svg, img"))
    return undefined;
  const track = element.getBoundingClientRect();
  if (
    track.height < 10 ||
    track.height > 40 ||
    track.width < track.height * 1.5 ||
    track.width > track.height * 3
  )
    return undefined;
  const knob = [...element.querySelectorAll("*")]
    .map((part) => part.getBoundingClientRect())
    .find(({ width, height }) => Math.abs(width - height) < 3 && height > track.height * 0.55);
  const offset = knob ? knob.x + knob.width / 2 - (track.x + track.width / 2) : 0;
  if (Math.abs(offset) < track.width / 8) return undefined;
  return offset > 0 === (getComputedStyle(element).direction === "ltr") ? "on" : "off";
}

/** @param {Element} element a clickable one, which then shows its choice and not its label */
export function isDrawnDropdown(element) {
  return element.matches(DRAWN_LISTS) && !element.matches("[class*=item i], [class*=option i]");
}

/** @param {Element} element */
export function isDrawnSwitch(element) {
  const classes = element.getAttribute("class") ?? "";
  return (
    (/toggle|switch|check/i.test(classes) && !/nav|menu|drop|side|checkout/i.test(classes)) ||
    knobOf(element) !== undefined
  );
}

/**
 * @param {Element} label
 * @param {Search} search
 */
function isFreeLabel(label, { field, isTick }) {
  if (!(label instanceof HTMLLabelElement) || !label.checkVisibility()) return false;
  const { control } = label;
  // Where a page repeats an id, the browser gives all its labels to the first field.
  if (field.id && label.htmlFor === field.id) return true;
  // A drawn field often stands for a hidden one, whose label is then its own.
  return (
    !control ||
    (!control.checkVisibility() && !label.contains(control) && isTick === CHECKED_ROLES.has(roleOf(control)))
  );
}

/**
 * The scope of the first words in an element.
 * @param {Element} element
 */
function firstWordsIn(element) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  for (let text = walker.nextNode(); text instanceof Text; text = walker.nextNode()) {
    const scope =
      /[\p{L}\p{N}]/u.test(text.data) && text.parentElement ? scopeOf(text.parentElement) : undefined;
    if (scope && textBox(text, scope)) return scope;
  }
  return undefined;
}

/**
 * Whether the element is, or lies in, what the markup calls a label, and that has no other field.
 * @param {Element} element
 * @param {Element} field
 */
function isInLabelOf(element, field) {
  const label = element.closest(LABELS);
  return label !== null && [...label.querySelectorAll(FIELDS)].every((other) => other === field);
}

/**
 * Whether an element's words are those of a control that the page draws, such as a dropdown's choice.
 * @param {Element} element
 * @param {Search} search
 */
function isControlsText(element, { field, isTick }) {
  for (let scope = firstWordsIn(element); scope && element.contains(scope.element); scope = scope.outer) {
    const role = roleOf(scope.element);
    // Pages give a box's label a button's role, as it takes clicks.
    if (isTick && role === "button" && isInLabelOf(scope.element, field)) continue;
    // A link may label the box beside it, but one that has a cell to itself is that column's.
    const isControl =
      role === "link"
        ? element.matches("td, th, [role=cell], [role=gridcell]") &&
          tidy(scope.element.textContent) === tidy(element.textContent)
        : CONTROL_ROLES.has(role);
    if (isControl || scope.element.matches(DRAWN_LISTS)) return true;
    // A box's label takes clicks for it.
    if (!isTick && clickability(scope) && !scope.element.matches(LABELS)) return true;
  }
  return false;
}

/** @param {Element} element whether it is one of a field's choices, with its cross */
function isChip(element) {
  return (
    element.childElementCount <= 4 &&
    element.lastElementChild?.matches("i, svg, span:empty") === true &&
    /\b(delete|remove|close)\b/i.test(element.lastElementChild.getAttribute("class") ?? "")
  );
}

/** @param {{text: string, explains?: boolean}} words */
function isCaption({ text, explains }) {
  return !explains && text.length <= 60 && !/( \S+){3}\.$|^\[\d+\]:?$/.test(text);
}

/**
 * @param {Element} element a neighbour
 * @param {Search} search
 * @returns {Caption | undefined | null} null if it belongs to another control
 */
function captionIn(element, search) {
  if (!element.checkVisibility() || isChip(element)) return undefined;
  // A group's label is not that of its first box.
  if (
    search.isTick &&
    element.id &&
    search.field.parentElement?.closest(`[aria-labelledby~="${CSS.escape(element.id)}"]`)
  )
    return null;
  const box = element.getBoundingClientRect();
  const hasShown = (/** @type {string} */ selector) =>
    element.matches(selector) ||
    [...element.querySelectorAll(selector)].slice(0, 20).some((inner) => inner.checkVisibility());
  const label = element.localName === "label" ? element : element.querySelector("label");
  if (label && isFreeLabel(label, search) && !hasShown(FIELDS)) {
    const text = visibleText(scopeOf(label), 120);
    const isOfAnother =
      label.nextElementSibling?.contains(search.field) === false &&
      isControlsText(label.nextElementSibling, { ...search, isTick: false });
    return isOfAnother ? null : text ? { text, box, isLabel: true, label } : undefined;
  }
  if (
    hasShown(BARRIERS) ||
    (label instanceof HTMLLabelElement && label.control) ||
    isControlsText(element, search)
  )
    return null;
  let text = visibleText(scopeOf(element));
  if (!/[\p{L}\p{N}]/u.test(text)) return undefined;
  if (!isCaption({ text })) {
    // A setting's title has a line of explanation under it.
    let title = firstWordsIn(element);
    while (title && title.element !== element && isInline(title) && title.outer?.element !== element)
      title = title.outer;
    const isBeside = onOneLine(box, search.box);
    if (title && isBeside) text = visibleText(title);
  }
  const isLabel = element.matches(LABELS);
  return { text, box, isLabel, explains: element.matches(EXPLANATIONS) && !onOneLine(box, search.box) };
}

/**
 * @param {Box} one
 * @param {Box} other
 */
function onOneLine(one, other) {
  return one.top < other.bottom && other.top < one.bottom;
}

/**
 * The nearest words among a node's siblings on one side. Sentences are passed over on the way to a marked label.
 * @param {Node} start
 * @param {boolean} following
 * @param {Search} search
 * @returns {Caption | undefined | null} null if another control or a sentence comes first
 */
function captionBeside(start, following, search) {
  /** @type {Caption | undefined} */
  let nearest;
  let node = following ? start.nextSibling : start.previousSibling;
  for (
    let steps = 0;
    node && steps < 6;
    steps++, node = following ? node.nextSibling : node.previousSibling
  ) {
    /** @type {Caption | undefined | null} */
    let caption;
    if (node instanceof Element) {
      caption = captionIn(node, search);
    } else if (node instanceof Text && /[\p{L}\p{N}]/u.test(node.data)) {
      const parent = parentOf(node);
      const scope = parent ? scopeOf(parent) : undefined;
      const box = scope && textBox(node, scope);
      caption = box && { text: tidy(node.data), box, isLabel: false };
    }
    if (caption === null) return nearest && isCaption(nearest) ? nearest : null;
    if (caption?.isLabel && (!nearest || !isCaption(nearest))) return caption;
    if (caption && nearest) break;
    nearest ??= caption;
  }
  return nearest && (isCaption(nearest) ? nearest : null);
}

/**
 * Whether the boxes in a line come after their words, as in "Tea [ ] Milk [ ]".
 * @param {Node} node
 * @param {Search} search
 */
function wordsLead(node, search) {
  const ticks = [...(node.parentNode?.children ?? [])].filter((other) =>
    other.matches("[type=checkbox], [type=radio]"),
  );
  const last = ticks.at(-1);
  return (
    ticks.length > 1 &&
    last !== undefined &&
    !captionBeside(last, true, search) &&
    Boolean(captionBeside(ticks[0], false, search))
  );
}

/**
 * Whether words that nothing marks as a label are a paragraph of their own: a sentence above, or set apart.
 * @param {Caption} caption
 * @param {Element} node the field, or a wrapper of it
 */
function standsApart({ text, box }, node) {
  const gap = node.getBoundingClientRect().top - box.bottom;
  return gap > MAX_GAP_ABOVE || (gap >= -1 && text.includes(" ") && SENTENCE_END.test(text));
}

/**
 * Looks outwards level by level, so that words in the field's own row come before any in the next.
 * @param {Search} search
 * @param {Element | null} limit
 */
function captionAround(search, limit) {
  const { field, isTick, box } = search;
  const open = { after: true, before: true };
  /** @type {Element} */
  let node = editorFrameOf(field) ?? field;
  for (let level = 0; level < MAX_LEVELS && node !== limit && (open.after || open.before); level++) {
    const parent = parentOf(node);
    if (!parent) break;
    const after = open.after ? captionBeside(node, true, search) : null;
    if (isTick && after && onOneLine(after.box, box) && !wordsLead(node, search)) return after;
    const before = open.before ? captionBeside(node, false, search) : null;
    const isNear = before && level < NEAR_LEVELS && !standsApart(before, node);
    // Words above a box are as a rule another row, unless the two have a block to themselves.
    const isPair = level === 0 && parent.childElementCount <= 2;
    const fits = before && (before.isLabel || (isNear && (!isTick || isPair || onOneLine(before.box, box))));
    if (fits) return before;
    // A label that floats over its field comes after it.
    if (
      after?.isLabel &&
      !isTick &&
      parent.querySelectorAll(FIELDS).length === 1 &&
      after.box.top < box.bottom
    )
      return after;
    Object.assign(open, { after: after === undefined, before: before === undefined });
    if (parent.matches(ROW_ENDS)) break;
    node = parent;
  }
  return undefined;
}

/** @param {Element} field */
function searchFor(field) {
  const drawn = [editorFrameOf(field) ?? field, ...labelsOf(field)].map((one) => one.getBoundingClientRect());
  const box = drawn.find(({ height }) => height > 1) ?? drawn[0];
  return {
    field,
    box,
    isTick: CHECKED_ROLES.has(roleOf(field)) || (!field.matches(FIELDS) && isDrawnSwitch(field)),
  };
}

/** @param {string | undefined} text */
function withoutColon(text) {
  return text?.replace(/\s*:$/, "") ?? "";
}

/**
 * A label whose markup says that it is one. It tells more than a placeholder does.
 * @param {Element} field
 */
export function markedLabel(field) {
  const caption = captionAround(searchFor(field), cellAround(field));
  return caption?.isLabel ? withoutColon(caption.text) : "";
}

/** @param {Element} field whether its label shows an asterisk, as a text or from a style sheet */
export function hasAsterisk(field) {
  const [tied] = labelsOf(field);
  const caption = tied ? undefined : captionAround(searchFor(field), cellAround(field));
  const label = tied ?? caption?.label;
  const text =
    tied && field.ariaLabel ? visibleText(scopeOf(tied), 120) : caption?.isLabel ? caption.text : "";
  const isDrawn = (/** @type {string} */ pseudo) => {
    const style = label && getComputedStyle(label, pseudo);
    return style && /^" ?\* ?"$/.test(style.content) && style.display !== "none";
  };
  return /^\*|\*:?$/.test(text) || isDrawn("::before") || isDrawn("::after");
}

/**
 * The words beside a field, in its own cell or in the cells next to it.
 * @param {Element} field
 */
function labelInRow(field) {
  const header = field.closest("tr")?.querySelector(":scope > th:first-child");
  const caption = captionAround(searchFor(field), null)?.text;
  return withoutColon(caption ?? (header && !header.contains(field) ? visibleText(scopeOf(header), 60) : ""));
}

/** @param {Element} field */
export function nearbyLabel(field) {
  // `for` can name a drawn field, although the browser ties it only to a native one.
  const root = /** @type {ParentNode} */ (field.getRootNode());
  const tied =
    field.id && !("labels" in field) ? root.querySelector(`label[for="${CSS.escape(field.id)}"]`) : null;
  if (tied) return withoutColon(visibleText(scopeOf(tied), 120));
  const cell = cellAround(field);
  const header = cell && headerAbove(cell);
  if (!header) return labelInRow(field);
  const own = captionAround(searchFor(field), cell)?.text;
  return withoutColon(own ?? visibleText(scopeOf(header), 60)) || labelInRow(field);
}

/**
 * A field that has its column's name is also known by the words beside it, as the others in that column are not.
 * @param {Element} field
 * @param {string} name
 */
export function otherLabelInRow(field, name) {
  const cell = cellAround(field);
  const header = cell && headerAbove(cell);
  return header && fold(header.textContent ?? "").includes(fold(name)) ? labelInRow(field) : "";
}

/**
 * The heading of a block or row with no other field. It is no name, but a person would ask for the field by it.
 * @param {Element} field or a group of them
 */
export function headingOfSoleField(field) {
  for (const block of lineage(field).slice(1, 5)) {
    if (block.matches("body, main, form")) break;
    const fields = [...block.querySelectorAll(`${FIELDS}, ${DRAWN_LISTS}`)];
    const isApart = (/** @type {Element} */ other) => !other.contains(field) && !field.contains(other);
    if (fields.some((other) => isApart(other) && other.checkVisibility())) break;
    const heading = [...block.querySelectorAll(BLOCK_TITLES)].find(isApart);
    if (heading) return withoutColon(visibleText(scopeOf(heading), 60));
  }
  return "";
}
