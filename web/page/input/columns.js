// The columns of a board, or any other blocks side by side that each have a title and a list.
import { holds, lineage } from "../dom/tree.js";

/**
 * @param {Element} one
 * @param {Element} other
 */
export function areAlike(one, other) {
  return one.localName === other.localName && one.classList[0] === other.classList[0];
}

/**
 * The like siblings of which one holds the source of a drag, and the other its goal.
 * @param {Element} source
 * @param {Element} goal
 */
export function columnsBetween(source, goal) {
  const from = lineage(source).findLast((outer) => !holds(outer, goal));
  const to = lineage(goal).findLast((outer) => !holds(outer, source));
  return from && to && from !== source && areAlike(from, to) ? { from, to } : undefined;
}

/**
 * The list under a column's title. The title itself takes no drop.
 * @param {Element} source
 * @param {Element} goal
 */
export function listUnder(source, goal) {
  const { from, to } = columnsBetween(source, goal) ?? {};
  const own = lineage(source).find((outer) => outer.parentElement === from);
  if (!from || !to || !own || own === source) return undefined;
  const isBeside = Math.abs(from.getBoundingClientRect().top - to.getBoundingClientRect().top) < 2;
  const [list, another] = [...to.children].filter((child) => areAlike(child, own) && !holds(child, goal));
  const box = isBeside && list && !another ? list.getBoundingClientRect() : undefined;
  return box && box.height > 0 && box.top >= goal.getBoundingClientRect().bottom - 1 ? list : undefined;
}
