// Watches a drag from the frame of its source, and tells what came of it.
import { showsIn } from "../dom/geometry.js";
import { knownRoots } from "../dom/revealed.js";
import { elementAt, focusedElement, holds, lineage } from "../dom/tree.js";
import { VOLATILE_TEXT } from "../outline/recorded_rows.js";
import { areAlike, columnsBetween } from "./columns.js";

/** @typedef {{node: Node, content: string, looks: string}} Trace */

/** What a page says about a drag is no result of it. */
const REMARKS = "script, style, [aria-live], [role=status], [role=alert], [role=tooltip]";

/** @returns {Trace[]} the page's nodes in order, each with what a drop could change in it */
function tracesOfPage() {
  /** @type {Trace[]} */
  const traces = [];
  /** @param {Node} node */
  const admits = (node) =>
    node instanceof Element && node.matches(REMARKS) ? NodeFilter.FILTER_REJECT : NodeFilter.FILTER_ACCEPT;
  for (const root of knownRoots()) {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT, admits);
    for (let node = walker.nextNode(); node; node = walker.nextNode()) {
      if (node instanceof Element) {
        const content = `${node.localName} ${Reflect.get(node, "value") ?? node.ariaValueNow}`;
        const looks = [...node.attributes].map(({ name, value }) =>
          value && !/^(draggable|tabindex|id|aria-describedby)$/.test(name) ? `${name}=${value}` : "",
        );
        traces.push({ node, content, looks: looks.join("") });
      } else if (node.nodeValue?.trim()) {
        traces.push({ node, content: node.nodeValue.replace(VOLATILE_TEXT, ""), looks: "" });
      }
    }
  }
  return traces;
}

/** @param {Element} element where it is, however the areas around it are scrolled */
function placeOf(element) {
  let { x, y, width, height } = element.getBoundingClientRect();
  for (const outer of lineage(element).slice(1)) [x, y] = [x + outer.scrollLeft, y + outer.scrollTop];
  return [x, y, width, height];
}

/** @param {Element} element or the item that it is the handle or the text of */
function positionInList(element) {
  const isItem = (/** @type {Element} */ one) =>
    one.matches("li, tr, [role=listitem], [role=row]") ||
    [one.previousElementSibling, one.nextElementSibling].some(
      (other) => other && one.classList[0] && areAlike(one, other),
    );
  const item = lineage(element).slice(0, 4).find(isItem) ?? element;
  return { list: item.parentElement, index: [...(item.parentElement?.children ?? [])].indexOf(item) };
}

/** @param {Element | Document} root */
function sizeOf(root) {
  return root.getElementsByTagName("*").length;
}

export class DragWatch {
  /** The press was on the source. */
  grabbed = false;
  /** The browser began a native drag. */
  started = false;
  dropped = false;
  effect = "";
  /** Something followed the mouse. */
  lifted = false;
  /** @type {Element | null} what was last under the mouse */
  goal = null;
  #listening = new AbortController();
  /** @type {Trace[]} */
  #traces = [];
  /** @type {number[]} */
  #place = [];
  /** @type {{list: Element | null, index: number}} */
  #position = { list: null, index: 0 };
  /** @type {Element | undefined} */
  #namedGoal;
  /** @type {ReturnType<typeof columnsBetween>} */
  #columns;
  /** @type {{element: Element, text: string | null, size: number}[]} the goal and what is around it, before the drop */
  #goalArea = [];
  #scrolled = "";
  #elementCount = 0;
  /** @type {string | null} */
  #words = null;
  #mentions = 0;
  #focused = focusedElement();
  #hadSelection = getSelection()?.isCollapsed === false;

  /** @param {{element: Element, description: string}} source */
  constructor(source) {
    this.source = source;
    const options = { capture: true, signal: this.#listening.signal };
    addEventListener("pointerdown", (event) => this.#notePress(event), options);
    addEventListener("pointerup", (event) => this.#noteRelease(event), options);
    addEventListener("drag", () => (this.started = this.lifted = true), options);
    addEventListener("dragover", (event) => (this.goal = elementAt(event.clientX, event.clientY)), options);
    addEventListener("drop", () => (this.dropped = true), options);
    addEventListener("dragend", (event) => (this.effect = event.dataTransfer?.dropEffect ?? ""), options);
  }

  /** @param {MouseEvent} event */
  #notePress({ clientX, clientY }) {
    this.grabbed = holds(this.source.element, elementAt(clientX, clientY));
    this.#traces = tracesOfPage();
    this.#place = placeOf(this.source.element);
    this.#position = positionInList(this.source.element);
    this.#elementCount = sizeOf(document);
    this.#words = this.source.element.textContent;
    this.#mentions = this.#countMentions();
    this.#scrolled = this.#scrollPositions();
  }

  #countMentions() {
    const words = this.source.element.textContent?.trim();
    return words ? (document.body.textContent ?? "").split(words).length : 0;
  }

  /** Whether the source's words are now in one more place, as after a drag from a palette. */
  wasCopied() {
    return this.#countMentions() > this.#mentions;
  }

  /** @param {MouseEvent} event */
  #noteRelease({ clientX, clientY }) {
    this.goal = elementAt(clientX, clientY);
    this.lifted ||= this.hasMoved() || sizeOf(document) !== this.#elementCount;
  }

  #scrollPositions() {
    return String(lineage(this.source.element).map(({ scrollLeft, scrollTop }) => [scrollLeft, scrollTop]));
  }

  /** @param {Element} goal Any scrolling up to now was ours, to reach it. */
  headFor(goal) {
    this.#namedGoal = goal;
    this.#goalArea = lineage(goal)
      .filter((outer) => !holds(outer, this.source.element))
      .map((element) => ({ element, text: element.textContent, size: sizeOf(element) }));
    this.#columns = columnsBetween(this.source.element, goal);
    this.#scrolled = this.#scrollPositions();
  }

  /** Whether the goal's part of the page, which does not hold the source, has other words or more in it now. */
  goalHasChanged() {
    return this.#goalArea.some(
      ({ element, text, size }) =>
        !element.isConnected || element.textContent !== text || sizeOf(element) > size,
    );
  }

  /** Whether the source has another place or size. One that the page drew anew shows in `hasChanged`. */
  hasMoved() {
    const { element } = this.source;
    return element.isConnected && placeOf(element).some((size, at) => Math.abs(size - this.#place[at]) > 0.5);
  }

  /** Whether it has moved or is gone. A list may give its element to another item. */
  hasLeft() {
    const { element } = this.source;
    return this.hasMoved() || !element.isConnected || element.textContent !== this.#words;
  }

  /** Whether it only changed places in its own list, on the way to a goal outside of that. */
  fellShort() {
    const goal = this.#namedGoal;
    const { list, index } = positionInList(this.source.element);
    if (!goal || !list || list !== this.#position.list || index === this.#position.index) return false;
    const [box, own] = [goal, this.source.element].map((one) => one.getBoundingClientRect());
    return goal.isConnected && !holds(list, goal) && !holds(goal, list) && !showsIn(own, box);
  }

  /** Whether it stayed in a column that it passed on the way to its goal. */
  wentAstray() {
    const { from, to } = this.#columns ?? {};
    const now = lineage(this.source.element).find((outer) => outer.parentElement === to?.parentElement);
    return !!to?.isConnected && !!now && now !== from && now !== to && areAlike(now, to);
  }

  /** Whether the page differs from before the press, in more than the marks that the mouse and the focus leave. */
  hasChanged() {
    const touched = [this.source.element, this.goal, this.#focused].flatMap((one) =>
      one ? lineage(one) : [],
    );
    const marked = new Set(/** @type {Node[]} */ (touched));
    const traces = tracesOfPage();
    const differs = (/** @type {Trace} */ { node, content, looks }, /** @type {number} */ at) =>
      content !== this.#traces[at].content || (looks !== this.#traces[at].looks && !marked.has(node));
    if (traces.length !== this.#traces.length || traces.some(differs)) return true;
    return !this.started && this.source.element.isConnected && this.#scrolled !== this.#scrollPositions();
  }

  /** A drag that nothing takes selects the text on its way. */
  undoSelection() {
    if (!this.#hadSelection) getSelection()?.removeAllRanges();
  }

  stop() {
    this.#listening.abort();
  }
}
