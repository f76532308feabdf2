// Walks the page into items: controls, the containers that give them meaning, and runs of text.

import { tidy } from "../base/text.js";
import { isUndescribedPicture } from "../dom/drawings.js";
import { editorFrameOf } from "../dom/editors.js";
import { areSetApart, showsIn } from "../dom/geometry.js";
import { isStruck, valueIconOf } from "../dom/looks.js";
import { nameOf } from "../dom/names.js";
import { frameIdOf, listensTo } from "../dom/revealed.js";
import { CONTAINER_ROLES, CONTROL_ROLES, clickability, FIELD_ROLES, isEditor, roleOf } from "../dom/roles.js";
import { drawnFor } from "../dom/surfaces.js";
import { generatedTextIn, TREE_ROWS } from "../dom/tables.js";
import { childrenOf, labelsOf, lineage, pageRoot } from "../dom/tree.js";
import {
  boxOf,
  enter,
  isInline,
  isSeen,
  isVisible,
  keepsLineBreaks,
  scopeOf,
  textBox,
} from "../dom/visibility.js";
import { withoutDrawnParts } from "./drawn_parts.js";
import { withoutFaces, withoutRepeats } from "./repeats.js";

/** @typedef {import("../dom/geometry.js").Scope} Scope */
/**
 * @typedef {object} Item
 * @property {Node} node where it is in the tree
 * @property {Element} element what to act on
 * @property {string} role "text" for text, "gap" for a part that was not walked
 * @property {string} name or the text
 * @property {Item[]} children
 * @property {boolean} onScreen
 * @property {boolean} onTop
 * @property {Scope} scope
 * @property {Element} [standsFor] the list item that has no line of its own, as this is all that it holds
 * @property {string} [found] the lines of an editor that a search matched
 * @property {string} [lines] a text with the line breaks that the page keeps in it
 * @property {Item[]} [parts] a row's children, with the texts that only repeat a name
 * @property {Element[]} [halves] a row's elements, where its pinned columns have one of their own
 */
/**
 * @typedef {object} Extent
 * @property {number} [limit] about how many characters to gather off screen; the rest is a gap
 * @property {boolean} [asFormerly] with the names of release 0.1, and so with the labels that it took for repeats
 * @property {Node} [from] start here, and count what is on screen too
 * @property {(element: Element) => boolean} [only] the elements that it refuses are left as gaps
 */

/** Up to this many elements, a page is walked from its top wherever it is scrolled to. */
const SMALL_PAGE = 1500;
const TABLE_WITH_MESSAGE = ":is(table, tbody):has(td[colspan]:only-child)";
const [SMALL_PART_PIXELS, SMALL_PART_CHILDREN] = [200, 40];

/** @type {WeakSet<Element>} These keep their line while their content fits, or that would seem to move. */
const listedScrollers = new WeakSet();

/** @type {WeakSet<Element>} These texts stay clickable when a control turns up among them. */
const listedTargets = new WeakSet();

/** Elements that stay on screen while what is around them is far off. */
function floatingLineages() {
  const found = new Set();
  for (const element of document.querySelectorAll(
    "div, dialog, nav, header, footer, aside, section, form, ul, body > *",
  )) {
    if (!(element instanceof HTMLElement) || element.offsetParent || !element.checkVisibility()) continue;
    for (const outer of lineage(element)) found.add(outer);
  }
  return found;
}

/** @param {Scope} scope */
function isSmall({ rect, scrolls, element }) {
  return (
    rect.height > 0 && rect.height < SMALL_PART_PIXELS && !scrolls && !element.children[SMALL_PART_CHILDREN]
  );
}

class Walk {
  /** @param {Extent} extent */
  constructor({ limit = Number.POSITIVE_INFINITY, from, only, asFormerly = false }) {
    this.asFormerly = asFormerly;
    this.only = only;
    this.room = limit;
    this.resumes = from !== undefined;
    /** Until this is reached, only the elements around it are entered. */
    this.awaited = from;
    this.path = new Set(from ? lineage(from) : []);
    this.skipsAbove =
      Number.isFinite(limit) && !from && document.getElementsByTagName("*").length > SMALL_PAGE;
    /** @type {Set<Element> | undefined} */
    this.floating = undefined;
    /** @type {Scope | undefined} */
    this.passedRows = undefined;
    /** @type {Item | undefined} the run of text that is being gathered */
    this.run = undefined;
    /** @type {import("../dom/geometry.js").Box | undefined} that of the last text */
    this.lastBox = undefined;
    this.reachedScreen = this.resumes;
    /** @type {Map<Element, Element>} controls, by what is drawn for them */
    this.surfaces = new Map();
  }

  /**
   * @param {Node} node
   * @param {Scope} scope
   * @param {string} role
   * @param {string} name
   * @returns {Item}
   */
  item(node, scope, role, name) {
    const onScreen = role !== "text" && showsIn(boxOf(scope), scope.own.view);
    if (this.reachedScreen && (this.resumes || !onScreen)) this.room -= name.length + role.length + 8;
    const onTop = scope.onTop;
    return { node, element: scope.element, role, name, children: [], onScreen, onTop, scope };
  }

  /**
   * @param {Element} element
   * @param {Scope} outer
   */
  skips(element, outer) {
    if (this.only) return !this.only(element);
    if (this.room > 0 && !this.skipsAbove) return false;
    // Half of a row would pass for another row.
    if (isSmall(outer)) return false;
    if (this.resumes) return true;
    // Rows lie in order, so after one below the screen the rest need not be measured.
    if (outer === this.passedRows) return !this.floating?.has(element);
    const { top, bottom, height } = element.getBoundingClientRect();
    const { view, reach } = outer.flow;
    // A closed menu is often put where no scrolling reaches, and is no part that was left out.
    if (height === 0 || bottom < reach.top) return false;
    const isAbove = bottom < -innerHeight && top + element.scrollHeight < -innerHeight;
    if (!isAbove && (this.room > 0 || top < Math.max(view.bottom, view.top))) return false;
    if (!isAbove && outer.display === "table-row-group") this.passedRows = outer;
    this.floating ??= floatingLineages();
    return !this.floating.has(element);
  }

  /**
   * @param {Scope} scope
   * @param {Item[]} items
   */
  addContent(scope, items) {
    for (const child of childrenOf(scope.element)) {
      if (child === this.awaited) this.awaited = undefined;
      if (this.awaited && !(child instanceof Element && this.path.has(child))) continue;
      if (child instanceof Text) {
        this.addText(child, scope, items);
      } else if (child instanceof Element && this.skips(child, scope)) {
        this.addGap(child, scope, items);
      } else if (child instanceof Element) {
        const inner = enter(child, scope);
        if (inner) this.addElement(inner, items);
      }
    }
  }

  /**
   * @param {Node} node
   * @param {Scope} scope
   * @param {Item[]} items
   */
  addGap(node, scope, items) {
    this.run = undefined;
    if (items.at(-1)?.role === "gap" || (node instanceof Element && !node.checkVisibility())) return;
    items.push({ ...this.item(node, scope, "gap", ""), onScreen: false });
  }

  /**
   * @param {Text} text
   * @param {Scope} scope
   * @param {Item[]} items
   */
  addText(text, scope, items) {
    const box = text.data.trim() ? textBox(text, scope) : undefined;
    if (!box) {
      // Highlighted code has its line breaks between its elements.
      const breaksLine = /^\s*\n\s*$/.test(text.data) && keepsLineBreaks(scope.style);
      if (this.run) this.run.name += breaksLine ? "\n" : " ";
      return;
    }
    if (!this.run) {
      this.run = this.item(text, scope, "text", "");
      items.push(this.run);
    }
    const onScreen = showsIn(box, scope.flow.view);
    this.run.name += !this.asFormerly && areSetApart(this.lastBox, box, scope) ? ` ${text.data}` : text.data;
    this.lastBox = box;
    this.run.onScreen ||= onScreen;
    this.reachedScreen ||= onScreen && !scope.onTop;
    if (this.reachedScreen && (this.resumes || !onScreen)) this.room -= text.data.trim().length;
  }

  /**
   * @param {Scope} scope
   * @param {Item[]} items
   */
  addElement(scope, items) {
    const { element } = scope;
    const icon = valueIconOf(element);
    if (icon && isSeen(scope) && !roleOf(element) && !clickability(scope)) {
      this.run = undefined;
      items.push(this.item(element, scope, "img", icon));
      return;
    }
    if (!this.asFormerly && isUndescribedPicture(scope) && isSeen(scope) && !clickability(scope)) {
      this.run = undefined;
      items.push(this.item(element, scope, "img", ""));
      // A chart's labels follow it.
      return this.addContent(scope, items);
    }
    const standIn = hiddenControlOf(element);
    let role = roleOf(standIn ?? element);
    if (FIELD_ROLES.has(role) && !standIn && this.addDrawnField(scope, role, items)) return;
    const clickable =
      CONTROL_ROLES.has(role) || /^(iframe|document|canvas)$/.test(role) ? "" : clickability(scope);
    const isScroller = scope.scrolls || listedScrollers.has(element);
    const listed =
      clickable || isScroller || (role !== "" && !/^(cell|gridcell|columnheader|rowheader)$/.test(role));
    // Struck words get a line of their own, on which that can be said.
    const endsRun = !isInline(scope) || isStruck(scope.style);
    if (endsRun) this.run = undefined;
    if (!listed || !isSeen(scope) || (role === "iframe" && !frameIdOf(element))) {
      this.addContent(scope, items);
      if (endsRun) this.run = undefined;
      return;
    }
    if (!CONTROL_ROLES.has(role) && !CONTAINER_ROLES.has(role) && isScroller) {
      role = "scroller";
      if (!clickable) listedScrollers.add(element);
    }
    this.run = undefined;
    const item = this.item(
      element,
      scope,
      role,
      role ? nameOf(standIn ?? element, role, scope, this.asFormerly) : "",
    );
    item.element = standIn ?? element;
    if (!isEditor(element)) this.addContent(scope, item.children);
    this.run = undefined;
    if (clickable) makeClickable(item, clickable);
    if (isWorthALine(item)) return void items.push(item);
    if (role === "listitem" && item.children.length === 1) item.children[0].standsFor = element;
    for (const child of item.children) items.push(child);
  }

  /**
   * Lists a code editor, or a hidden input that the page draws something for, as one field.
   * @param {Scope} scope
   * @param {string} role
   * @param {Item[]} items
   */
  addDrawnField(scope, role, items) {
    const { element } = scope;
    const drawn = drawnFor(element, scope);
    const surface = drawn ?? (role === "textbox" ? editorFrameOf(element) : undefined);
    const shown = drawn ? scopeOf(drawn) : scope;
    if (!surface || !shown || !isSeen(shown)) return false;
    this.run = undefined;
    this.surfaces.set(surface, element);
    const seenAs = drawn ? { ...shown, scrolls: false } : scope;
    items.push({ ...this.item(element, seenAs, role, nameOf(element, role, scope)), element });
    return true;
  }
}

/**
 * Pages hide a checkbox or a file input and draw its label instead.
 * @param {Element} label
 */
function hiddenControlOf(label) {
  const control = label instanceof HTMLLabelElement ? label.control : null;
  if (!control?.matches("[type=checkbox], [type=radio], [type=file]") || isVisible(control)) return undefined;
  return labelsOf(control).find(isVisible) === label ? control : undefined;
}

/**
 * @param {Item[]} items
 * @returns {Item[]}
 */
export function flatten(items) {
  return items.flatMap((item) => (item.children.length > 0 ? [item, ...flatten(item.children)] : item));
}

/**
 * The element below `limit` that is named by this run of text: by all of it, and by nothing more.
 * @param {Item} text
 * @param {Element} limit
 */
function scopeOfWhole(text, limit) {
  /** @type {Scope | undefined} */
  let scope = text.scope;
  for (; scope && scope.element !== limit; scope = scope.outer) {
    if (nameOf(scope.element, "clickable", scope) === tidy(text.name)) return scope;
    if (!isInline(scope)) break;
  }
  return undefined;
}

/**
 * @param {Item} item
 * @param {string} evidence
 */
function makeClickable(item, evidence) {
  const inner = flatten(item.children);
  const texts = inner.filter(({ role }) => role === "text");
  const controls = inner.filter(({ role }) => CONTROL_ROLES.has(role) || role === "iframe" || role === "gap");
  // A table that listens for its rows' clicks may have only a message, such as "No posts found".
  if (evidence === "listens" && texts.length === 1 && item.element.matches(TABLE_WITH_MESSAGE)) return;
  if (evidence === "listens" && (controls.length > 0 || item.scope.scrolls || texts.length > 1)) {
    // The listener is a delegate: the click targets are the controls inside, or else each of the texts.
    const delegates =
      controls.length === 0 && item.element.getAttribute("tabindex") !== "0" && item.role !== "row";
    for (const text of texts.filter(({ element }) => delegates || listedTargets.has(element))) {
      const scope = scopeOfWhole(text, item.element);
      if (!scope) continue;
      listedTargets.add(text.element);
      const { element } = scope;
      Object.assign(text, { role: "clickable", node: element, element, scope, name: tidy(text.name) });
    }
    if (item.role !== "row" || controls.length > 0) return;
  }
  if (evidence === "listens" && /^(tabpanel|dialog|region|main)$/.test(item.role)) return;
  // A wrapper that looks like the one control in it adds nothing.
  if (controls.length === 1 && inner.length === flatten(controls).length) return;
  const isMenu = controls.length > 1 && item.children.every((child) => controls.includes(child));
  if (isMenu && !listensTo(item.element, "click")) return;
  item.role = "clickable";
  item.name = nameOf(item.element, "clickable", item.scope);
}

/** @param {Item} item */
function isWorthALine({ role, name, children, scope, element }) {
  if (CONTROL_ROLES.has(role) || scope.scrolls || /^(iframe|document|canvas|progressbar|meter)$/.test(role))
    return true;
  if (role === "img") return name !== "";
  if (role === "scroller") return children.length > 0;
  if (role === "row" && children.length === 0) return [...element.children].some(generatedTextIn);
  if (!CONTAINER_ROLES.has(role) || children.length === 0 || role === "list") return false;
  if (role === "row" && element.matches(TREE_ROWS)) return true;
  return (role !== "listitem" && role !== "row") || children.length > 1 || children[0].role === "text";
}

/**
 * @param {Element | null} root
 * @param {Extent} [extent]
 */
export function outline(root, extent = {}) {
  const scope = root && scopeOf(root);
  if (!scope) return [];
  const walk = new Walk(extent);
  /** @type {Item[]} */
  const items = [];
  if (walk.awaited === root) walk.awaited = undefined;
  walk.addElement(scope, items);
  const own = withoutDrawnParts(items, walk.surfaces);
  return withoutRepeats(extent.asFormerly ? own : withoutFaces(own));
}

export function itemsNearScreen() {
  return flatten(outline(pageRoot(), { limit: 20_000 }));
}
