// browser_drag: the two ends of a drag, which may lie in different frames, and whether anything came of it.
import { Refusal } from "../base/calls.js";
import { capitalized, tidy } from "../base/text.js";
import { frameIdOf, reveal } from "../dom/revealed.js";
import { elementAt, holds } from "../dom/tree.js";
import { changeCount, settle, until } from "../dom/waiting.js";
import { holdForms } from "../guards/held_forms.js";
import { describeInRow, effectOf, setRiskyNames, siteName, whyPressIsRisky } from "../guards/risks.js";
import { frameOrigin, reachablePoint } from "../input/pointer.js";
import { resolveTarget } from "../outline/targets.js";

/** @typedef {import("../outline/targets.js").Target} Target */

/** @type {ReturnType<typeof watchDrag> | undefined} */
let watchedDrag;
/** @type {Target[]} the last few */
let aimedAt = [];

/** @param {Target} source */
function watchDrag(source) {
  const seen = { grabbed: false, started: false, dropped: false, effect: "" };
  const listening = new AbortController();
  const options = { capture: true, signal: listening.signal };
  /** @param {MouseEvent} event */
  const grab = (event) => (seen.grabbed = holds(source.element, elementAt(event.clientX, event.clientY)));
  addEventListener("pointerdown", grab, options);
  addEventListener("drag", () => (seen.started = true), options);
  addEventListener("drop", () => (seen.dropped = true), options);
  addEventListener("dragend", (event) => (seen.effect = event.dataTransfer?.dropEffect ?? ""), options);
  return { source, seen, listening, changesBefore: changeCount, box: source.element.getBoundingClientRect() };
}

/**
 * Widens a drop target from an item's text to the whole item, as sortable lists compare with the item's middle.
 * @param {Target} goal
 */
function wholeItemOf(goal) {
  const item = goal.element.closest("li, [role=listitem]");
  const isWhole = item && tidy(item.textContent) === tidy(goal.element.textContent);
  return isWhole ? { ...goal, element: item, text: undefined } : goal;
}

/** @param {{target: string, stage: "check" | "grab" | "drop", rules: import("../tool.js").Rules}} request */
async function aim({ target: typed, stage, rules }) {
  const named = await resolveTarget(typed, "any");
  const target = stage === "grab" ? named : wholeItemOf(named);
  // What is being dragged may follow the mouse, and the goal may be full of other things.
  const point = await reachablePoint(target, {
    mayBeCovered: (cover) => stage === "drop" || holds(target.element, cover),
  });
  if (stage === "grab") {
    watchedDrag?.listening.abort();
    watchedDrag = watchDrag(target);
  }
  aimedAt = [target, ...aimedAt.slice(0, 3)];
  setRiskyNames(rules.riskyNames ?? []);
  const isRisky =
    rules.confirm !== "none" && whyPressIsRisky(elementAt(point.x, point.y) ?? target.element) !== undefined;
  return { ...point, description: target.description, site: siteName(), isRisky };
}

/**
 * What a press or a release at the point could set off. The extension asks this, as it does not trust the agent.
 * @param {{x: number, y: number, rules: import("../tool.js").Rules}} request
 */
async function judgeDragAt({ x, y, rules }) {
  await reveal();
  const hit = elementAt(x, y);
  const inFrame = hit && frameIdOf(hit);
  if (hit && inFrame) {
    const origin = frameOrigin(hit);
    return { inFrame, x: (x - origin.x) / origin.scale, y: (y - origin.y) / origin.scale };
  }
  setRiskyNames(rules.riskyNames ?? []);
  holdForms(true);
  const effect = effectOf({ x, y, clicks: 1 });
  if (effect?.why === undefined) return {};
  return {
    ask: `Drag the mouse from or to ${describeInRow(effect.element)}, on ${siteName()}. ${effect.why}`.trim(),
    names: aimedAt.filter(({ element }) => holds(element, hit)).map(({ description }) => description),
  };
}

/** Refuses a drag that is known to have come to nothing. Called in the source's frame, after the release. */
async function checkDrop() {
  if (!watchedDrag) return {};
  const { source, seen, listening, changesBefore, box } = watchedDrag;
  const { element, description } = source;
  watchedDrag = undefined;
  try {
    if (seen.started) await until(300, () => seen.dropped || seen.effect || undefined);
    await settle(changesBefore, true);
  } finally {
    listening.abort();
  }
  if (!seen.grabbed) throw new Refusal(`The mouse was pressed, but not on ${description}, which had moved.`);
  const { x, y } = element.getBoundingClientRect();
  const stayed = element.isConnected && x === box.x && y === box.y;
  // Some lists put an item in its new place while it is held, and take no drop.
  if (!seen.dropped && seen.effect === "none" && stayed)
    throw new Refusal(`${capitalized(description)} was dragged, but the goal did not take it.`);
  // What is drawn on a canvas cannot be seen from here.
  const isUnseen = element.matches("canvas, input, textarea, :has(canvas)") || seen.effect || seen.dropped;
  if (changeCount === changesBefore && stayed && !isUnseen)
    throw new Refusal(`${capitalized(description)} did not follow the mouse. It may have a handle to drag.`);
  return { remark: stayed && !isUnseen ? "\nIt is still in its old place." : "" };
}

/** @type {import("../tool.js").Tool} */
export const tool = {
  queries: {
    aim: { answer: aim, inUsersTab: true },
    checkDrop: { answer: checkDrop, inUsersTab: true },
    judgeDragAt: { answer: judgeDragAt },
  },
};
