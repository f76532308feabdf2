// How a frame, a field or a scrolled area is known again, once its page has been loaded anew.
import { nameOf } from "../dom/names.js";
import { shadowOf } from "../dom/revealed.js";
import { roleOf } from "../dom/roles.js";
import { contextOf } from "../outline/refs.js";

/**
 * @typedef {object} Mark
 * @property {string} kind its tag, type, role and form name
 * @property {string} role as it is listed
 * @property {string} name
 * @property {string[]} row the texts that tell it from others like it
 * @property {string} id
 * @property {number[]} path
 */

/** Stands in a path for the step from a host into its shadow root. */
const INTO_SHADOW = -1;

/** @param {Element} element */
export function pathOf(element) {
  const path = [];
  for (let /** @type {Node} */ at = element; at.parentNode || at instanceof ShadowRoot; ) {
    path.push(
      at instanceof ShadowRoot ? INTO_SHADOW : Array.prototype.indexOf.call(at.parentNode?.children, at),
    );
    at = at instanceof ShadowRoot ? at.host : /** @type {Node} */ (at.parentNode);
  }
  return path.reverse();
}

/** @param {number[]} path */
export function elementAtPath(path) {
  /** @type {ParentNode | undefined} */
  let at = document;
  for (const step of path)
    at = step === INTO_SHADOW && at instanceof Element ? shadowOf(at) : at?.children[step];
  return at instanceof Element ? at : undefined;
}

/** All the elements of the document and of its shadow roots. */
export function allElements() {
  const elements = [...document.querySelectorAll("*")];
  for (const element of elements) {
    for (const inner of shadowOf(element)?.querySelectorAll("*") ?? []) elements.push(inner);
  }
  return elements;
}

/** @param {Element} element */
function kindOf(element) {
  const isOption = element.matches("input[type=radio], input[type=checkbox]");
  const attributes = ["type", "name", "role", ...(isOption ? ["value"] : [])];
  return [element.localName, ...attributes.map((name) => element.getAttribute(name)?.slice(0, 200))].join(
    "|",
  );
}

/**
 * Take it before the field is changed, as a widget may be named after what it holds.
 * @param {Element} element
 * @returns {Mark}
 */
export function markOf(element, role = roleOf(element) || "textbox") {
  return {
    kind: kindOf(element),
    role,
    name: nameOf(element, role),
    row: contextOf(element),
    id: element.id.slice(0, 200),
    path: pathOf(element),
  };
}

/**
 * The one element of that kind and name, in that row. An id or a place only decides between equals, so a
 * list that comes back in another order does not get one row's value in another.
 * @param {Mark} mark
 */
export function elementWith(mark) {
  const alike = allElements().filter((element) => {
    if (kindOf(element) !== mark.kind || nameOf(element, mark.role) !== mark.name) return false;
    const row = contextOf(element);
    return mark.row.every((text) => row.includes(text));
  });
  const shown = alike.filter((element) => element.checkVisibility());
  const candidates = shown.length > 0 ? shown : alike;
  if (candidates.length === 1) return candidates[0];
  const inPlace = elementAtPath(mark.path);
  return candidates.find(({ id }) => id && id === mark.id) ?? candidates.find((one) => one === inPlace);
}

/** A frame's site and page, and its place among the frames of each page around it. */
export function placeOfFrame() {
  const order = [];
  for (let /** @type {Window} */ at = window; at !== at.parent; at = at.parent) {
    const inner = at;
    order.push(Array.from({ length: at.parent.length }, (_, index) => inner.parent[index]).indexOf(inner));
  }
  return { page: `${origin} ${location.pathname.slice(0, 500)}`, order: order.join(".") };
}
