// The two ends of a drag, which may lie in different frames, and whether anything came of it.
import { Refusal } from "./calls.js";
import { holdForms } from "./held_forms.js";
import { frameOrigin, reachablePoint } from "./pointer.js";
import { frameIdOf, reveal } from "./revealed.js";
import { deedOf, describeInRow, setRiskyNames, siteName, whyPressIsRisky } from "./risks.js";
import { resolveTarget } from "./targets.js";
import { elementAt, holds } from "./tree.js";
import { changeCount, settle, until } from "./waiting.js";
import { capitalized, tidy } from "./words.js";

/** @typedef {import("./targets.js").Target} Target */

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
 * A list goes by the middle of its item, which the words that name the item may be far from.
 * @param {Target} goal
 */
function wholeItemOf(goal) {
  const item = goal.element.closest("li, [role=listitem]");
  const isWhole = item && tidy(item.textContent) === tidy(goal.element.textContent);
  return isWhole ? { ...goal, element: item, text: undefined } : goal;
}

/** @param {{target: string, stage: "check" | "grab" | "drop", rules: import("./guarded_steps.js").Rules}} request */
export async function aim({ target: typed, stage, rules }) {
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
 * For an adapter that does not take the agent's word: what a press or a release there could set off.
 * @param {{x: number, y: number, rules: import("./guarded_steps.js").Rules}} request
 */
export async function judgeDragAt({ x, y, rules }) {
  await reveal();
  const hit = elementAt(x, y);
  const inFrame = hit && frameIdOf(hit);
  if (hit && inFrame) {
    const origin = frameOrigin(hit);
    return { inFrame, x: (x - origin.x) / origin.scale, y: (y - origin.y) / origin.scale };
  }
  setRiskyNames(rules.riskyNames ?? []);
  holdForms(true);
  const deed = deedOf({ x, y, clicks: 1 });
  if (deed?.why === undefined) return {};
  return {
    ask: `Drag the mouse from or to ${describeInRow(deed.element)}, on ${siteName()}. ${deed.why}`.trim(),
    names: aimedAt.filter(({ element }) => holds(element, hit)).map(({ description }) => description),
  };
}

/** Refuses a drag that is known to have come to nothing. Called in the source's frame, after the release. */
export async function checkDrop() {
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
