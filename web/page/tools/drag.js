// browser_drag: the two ends of a drag, which may lie in different frames, and whether anything came of it.
import { Refusal } from "../base/calls.js";
import { capitalized, tidy } from "../base/text.js";
import { frameIdOf, reveal } from "../dom/revealed.js";
import { elementAt, holds } from "../dom/tree.js";
import { settle, until } from "../dom/waiting.js";
import { holdForms } from "../guards/held_forms.js";
import { describeInRow, effectOf, setRiskyNames, siteName, whyPressIsRisky } from "../guards/risks.js";
import { canvasUnder } from "../input/canvases.js";
import { listUnder } from "../input/columns.js";
import { DragWatch } from "../input/drag_watch.js";
import { frameOrigin, reachablePoint } from "../input/pointer.js";
import { resolveTarget } from "../outline/targets.js";

/** @typedef {import("../outline/targets.js").Target} Target */

/** Lists that start a drag only after a press is held mostly ask for a quarter of a second or less. */
const [SHORT_HOLD_MS, LONG_HOLD_MS] = [320, 1300];
const LATE_RESULT_MS = 500;
/** What is drawn on a canvas, or happens in another frame, cannot be seen from here. */
const UNSEEN = "canvas, iframe, frame, embed, object, video";
const UNCHECKED = { remark: "\nWhat came of it is not checked: browser_screenshot shows it." };

/** @type {DragWatch | undefined} */
let watchedDrag;
/** @type {Target[]} the last few */
let aimedAt = [];

/** @param {{element: Element, description: string}} source */
function watchDrag(source) {
  watchedDrag?.stop();
  watchedDrag = new DragWatch(source);
}

/** @param {Element} element */
function followsAtOnce(element) {
  return element.matches(`${UNSEEN}, input, textarea, [role=slider], [role=separator], [role=scrollbar]`);
}

/** @param {Element} element */
function isNativelyDraggable(element) {
  return element.closest("[draggable=true]") !== null;
}

/**
 * Widens a drop target from an item's text to the whole item, as sortable lists compare with the item's middle.
 * A column's title stands for its list.
 * @param {Target} goal
 */
function wholeItemOf(goal) {
  const list = watchedDrag && listUnder(watchedDrag.source.element, goal.element);
  if (list) return { ...goal, element: list, text: undefined };
  const item = goal.element.closest("li, [role=listitem]");
  const isWhole = item && tidy(item.textContent) === tidy(goal.element.textContent);
  return isWhole ? { ...goal, element: item, text: undefined } : goal;
}

/** @param {{target: string, stage: "check" | "grab" | "drop", rules: import("../tool.js").Rules}} request */
async function aim({ target: typed, stage, rules }) {
  const named = await resolveTarget(typed, "drag");
  const target = stage === "grab" ? named : wholeItemOf(named);
  // What is being dragged may follow the mouse, and the goal may be full of other things.
  const point = await reachablePoint(target, {
    mayBeCovered: (cover) => stage === "drop" || holds(target.element, cover),
  });
  if (stage === "grab") watchDrag(target);
  if (stage === "drop") watchedDrag?.headFor(target.element);
  aimedAt = [target, ...aimedAt.slice(0, 3)];
  setRiskyNames(rules.riskyNames ?? []);
  const isRisky =
    rules.confirm !== "none" && whyPressIsRisky(elementAt(point.x, point.y) ?? target.element) !== undefined;
  return { ...point, description: target.description, site: siteName(), isRisky };
}

/** @param {{x: number, y: number}} request a source that was given as a point */
async function grabAt({ x, y }) {
  const element = elementAt(x, y);
  watchedDrag?.stop();
  watchedDrag = undefined;
  if (element && !element.matches(UNSEEN) && !canvasUnder(element, x, y))
    watchDrag({ element, description: `what is at ${x},${y}` });
  return {};
}

/** @param {{long: boolean}} request Waits, with the button down and the mouse still, for the source to come loose. */
async function holdStill({ long }) {
  const element = watchedDrag?.source.element;
  if (element && !followsAtOnce(element))
    await until(
      long ? LONG_HOLD_MS : SHORT_HOLD_MS,
      () => (!long && isNativelyDraggable(element)) || undefined,
    );
  return {};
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

/**
 * Refuses a drag that came to nothing. Called in the source's frame, after the release.
 * @param {{madeRequests?: boolean, mayHoldLonger?: boolean}} request
 */
async function checkDrop({ madeRequests, mayHoldLonger }) {
  const watch = watchedDrag;
  watchedDrag = undefined;
  if (!watch) return UNCHECKED;
  const { element, description } = watch.source;
  try {
    if (watch.started) await until(300, () => watch.dropped || watch.effect || undefined);
    await settle(-1, true);
  } finally {
    watch.stop();
  }
  if (!watch.grabbed) throw new Refusal(`The mouse was pressed, but not on ${description}, which had moved.`);
  const subject = capitalized(description);
  if (watch.fellShort())
    throw new Refusal(
      `${subject} was dragged, but the goal did not take it. On the way it moved in its own list.`,
    );
  if (watch.wentAstray())
    throw new Refusal(`${subject} was dragged, but the goal did not take it. It landed in another column.`);
  if (watch.hasMoved()) return {};
  // Some lists put an item in its new place while it is held, and take no drop.
  if (!watch.dropped && watch.effect === "none" && !(watch.hasChanged() && !element.isConnected))
    throw new Refusal(`${subject} was dragged, but the goal did not take it.`);
  const wentToFrame = watch.effect !== "" && !watch.dropped;
  if (wentToFrame || element.matches("input, textarea")) return {};
  if (element.matches(`${UNSEEN}, :has(canvas)`) || watch.goal?.matches(UNSEEN)) return UNCHECKED;
  const stays = "\nIt is still in its old place";
  if (await until(LATE_RESULT_MS, () => watch.hasMoved() || watch.hasChanged() || undefined)) {
    // A page may show other changes first, and the move only once it has asked its server again.
    if (
      await until(madeRequests ? LATE_RESULT_MS : 0, () => watch.hasLeft() || watch.wasCopied() || undefined)
    )
      return {};
    return {
      remark: watch.goalHasChanged()
        ? "\nThe goal has changed. What was dragged also stays where it was."
        : `${stays}, and something else changed.`,
    };
  }
  if (madeRequests && watch.lifted)
    return { remark: `${stays}. The page sent a request, and shows no change.` };
  watch.undoSelection();
  if (watch.lifted)
    throw new Refusal(`${subject} was dragged, but is still in its old place, and nothing changed.`);
  if (mayHoldLonger && !madeRequests && !followsAtOnce(element)) return { holdLonger: true };
  throw new Refusal(
    `${subject} did not follow the mouse, and nothing changed. It may have a handle to drag.`,
  );
}

/** @type {import("../tool.js").Tool} */
export const tool = {
  queries: {
    aim: { answer: aim, inUsersTab: true },
    grabAt: { answer: grabAt, inUsersTab: true },
    holdStill: { answer: holdStill, inUsersTab: true },
    checkDrop: { answer: checkDrop, inUsersTab: true },
    judgeDragAt: { answer: judgeDragAt },
  },
};
