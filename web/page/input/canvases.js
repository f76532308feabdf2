// Input on a canvas, whose effect shows in no line of the page, or only late.
import { TABLE_LAG_MS } from "../dom/late_work.js";
import { fallbackTableOf } from "../dom/tables.js";
import { until } from "../dom/waiting.js";

/**
 * The canvas that a point lies on. A blank layer over it may take its input.
 * @param {Element} hit the top element there
 * @param {number} x
 * @param {number} y
 */
export function canvasUnder(hit, x, y) {
  if (hit.localName === "canvas") return hit;
  if (hit.textContent?.trim()) return undefined;
  return document.elementsFromPoint(x, y).find(({ localName }) => localName === "canvas");
}

/** @param {Element} element gives the canvas that it is, or that is all it shows */
export function canvasIn(element) {
  if (element.localName === "canvas") return element;
  return (
    (element !== document.body && !element.textContent?.trim() && element.querySelector("canvas")) ||
    undefined
  );
}

/**
 * @param {Element} canvas that has just got input
 * @returns {Promise<string>} a line for the result
 */
export async function afterCanvasInput(canvas) {
  const before = canvas.innerHTML;
  const hasTold =
    fallbackTableOf(canvas) && (await until(TABLE_LAG_MS, () => canvas.innerHTML !== before || undefined));
  return hasTold ? "" : "\nWhat the canvas draws is not checked: browser_screenshot shows it.";
}
