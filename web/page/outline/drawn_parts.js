// Takes out of an outline what a page only draws for a control: an editor's lines and gutter, a code's boxes.
import { editorFrameOf, isGutter, isLineStyle } from "../dom/editors.js";
import { isTextInput } from "../dom/roles.js";
import { lineage } from "../dom/tree.js";

/** @typedef {import("./outline.js").Item} Item */

const POP_UP_PARTS = "[role=alert], [role=tooltip], [role=option], label, button";

/**
 * @param {Item} item one inside the surface
 * @param {Element} control
 * @param {Element} surface
 */
function isDrawnPart({ role, name, element, scope }, control, surface) {
  if (element === control) return false;
  if (editorFrameOf(control) !== surface) {
    if (control.role === "combobox") return false;
    if (role !== "text") return role === "clickable";
    const shown = name.replace(/\s/g, "");
    return isTextInput(control) && (shown.length <= 1 || control.value.includes(shown));
  }
  const around = lineage(element);
  const inside = around.slice(0, around.indexOf(surface));
  if (inside.some(isGutter) || element.matches("textarea[aria-hidden=true]")) return true;
  if (inside.some((outer) => outer.matches(POP_UP_PARTS))) return false;
  return role === "text" ? isLineStyle(scope.style) : /^(clickable|scroller|canvas|gap)$/.test(role);
}

/**
 * @param {Item[]} items
 * @param {Map<Element, Element>} controls by their surfaces
 * @returns {Item[]}
 */
export function withoutDrawnParts(items, controls) {
  if (controls.size === 0) return items;
  return items.flatMap((item) => {
    item.children = withoutDrawnParts(item.children, controls);
    const surface = lineage(item.element).find((outer) => controls.has(outer));
    const control = surface && controls.get(surface);
    return control && isDrawnPart(item, control, surface) ? item.children : item;
  });
}
