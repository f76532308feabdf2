// The tree as it is drawn: through shadow roots, closed ones too, and slots.
import { shadowOf } from "./revealed.js";
import { mutationCount, watchRoot } from "./waiting.js";

const OPAQUE_TAGS = new Set(
  "audio canvas embed frame head iframe img input meter noscript object progress script select style template textarea video".split(
    " ",
  ),
);

/**
 * @param {Element} element
 * @returns {Node[]}
 */
export function childrenOf(element) {
  if (OPAQUE_TAGS.has(element.localName)) return [];
  if (element instanceof HTMLSlotElement) {
    const assigned = element.assignedNodes();
    if (assigned.length > 0) return assigned;
  }
  if (element instanceof HTMLDetailsElement && !element.open) {
    return [...element.querySelectorAll(":scope > summary:first-of-type")];
  }
  const children = [];
  for (let child = (shadowOf(element) ?? element).firstChild; child; child = child.nextSibling)
    children.push(child);
  return children;
}

/**
 * @param {Node} node
 * @returns {Element | null}
 */
export function parentOf(node) {
  const parent = node.parentNode;
  if (parent instanceof ShadowRoot) return parent.host;
  if (!(parent instanceof Element)) return null;
  const slots = shadowOf(parent)?.querySelectorAll("slot");
  return (slots && [...slots].find((slot) => slot.assignedNodes().includes(node))) ?? parent;
}

/**
 * The node if it is an element, and then its ancestors, nearest first.
 * @param {Node} node
 */
export function lineage(node) {
  const elements = [];
  for (let at = node instanceof Element ? node : parentOf(node); at; at = parentOf(at)) elements.push(at);
  return elements;
}

/**
 * @param {Element} outer
 * @param {Node | null} node
 */
export function holds(outer, node) {
  return node !== null && (outer.contains(node) || lineage(node).includes(outer));
}

/**
 * @param {number} x
 * @param {number} y
 */
export function elementAt(x, y) {
  let element = document.elementFromPoint(x, y);
  while (element) {
    const inner = shadowOf(element)?.elementFromPoint(x, y);
    if (!inner || inner === element || holds(inner, element)) break;
    element = inner;
  }
  return element;
}

export function focusedElement() {
  let element = document.activeElement;
  for (let inner = element; inner; inner = shadowOf(inner)?.activeElement ?? null) element = inner;
  return element;
}

/**
 * The elements that an attribute such as aria-labelledby names.
 * @param {Element} element
 * @param {string} attribute
 */
export function referencedBy(element, attribute) {
  const root = element.getRootNode();
  const ids = element.getAttribute(attribute)?.split(/\s+/) ?? [];
  if (!(root instanceof Document || root instanceof ShadowRoot)) return [];
  return ids.flatMap((id) => root.getElementById(id) ?? []);
}

/**
 * Has `workOut` run once for a node, and again only after the page has changed.
 * @template {Node} N
 * @template T
 * @param {(node: N) => T} workOut
 * @returns {(node: N) => T}
 */
function keptUntilChange(workOut) {
  /** @type {WeakMap<N, {at: number, value: T}>} */
  const kept = new WeakMap();
  return (node) => {
    let known = kept.get(node);
    if (known?.at !== mutationCount) {
      watchRoot(node.getRootNode());
      known = { at: mutationCount, value: workOut(node) };
      kept.set(node, known);
    }
    return known.value;
  };
}

const labelsByControl = keptUntilChange((/** @type {Document | ShadowRoot} */ root) =>
  Map.groupBy(root.querySelectorAll("label"), (label) => label.control),
);

/**
 * `element.labels` would search the whole page once for each control.
 * @param {Element} element
 * @returns {Element[]}
 */
export function labelsOf(element) {
  const root = element.getRootNode();
  if (!(root instanceof Document || root instanceof ShadowRoot)) return [];
  return labelsByControl(root).get(/** @type {HTMLElement} */ (element)) ?? [];
}

/** The open modal dialog if there is one, as nothing outside it can be used. Otherwise the whole document. */
export function pageRoot() {
  const modals = [...document.querySelectorAll("dialog:modal")];
  return (
    modals.findLast((modal) => holds(modal, focusedElement())) ?? modals.at(-1) ?? document.documentElement
  );
}

const numbersByItem = keptUntilChange(numberItems);

/** @param {Element} item gives the number that it is drawn with, if its list is ordered */
export function numberInList(item) {
  const list = item.parentElement;
  return list instanceof HTMLOListElement ? numbersByItem(list).get(item) : undefined;
}

/** @param {HTMLOListElement} list */
function numberItems(list) {
  const items = [...list.children].filter((child) => getComputedStyle(child).display.includes("list-item"));
  let next = list.reversed && !list.hasAttribute("start") ? items.length : list.start;
  return new Map(
    items.map((item) => {
      const given = Number.parseInt(item.getAttribute("value") ?? "", 10);
      const number = Number.isNaN(given) ? next : given;
      next = number + (list.reversed ? -1 : 1);
      return [item, number];
    }),
  );
}
