// Where a frame is: its place in its parent, and its site.
import { Refusal } from "../base/calls.js";
import { showsIn, viewport } from "../dom/geometry.js";
import { ownerOfFrame, reveal } from "../dom/revealed.js";
import { elementAt } from "../dom/tree.js";
import { isVisible } from "../dom/visibility.js";
import { until } from "../dom/waiting.js";
import { siteName } from "../guards/risks.js";
import { bringIntoView, describeCover, drawn, frameOrigin, READY_WAIT_MS } from "../input/pointer.js";

/** @typedef {import("../input/pointer.js").Point} Point */

/** @param {Point & {frame: string}} request a point in a child frame */
async function pointInFrame({ frame, x, y }) {
  if (!ownerOfFrame(frame)) await reveal();
  const owner = ownerOfFrame(frame);
  if (!owner || !isVisible(owner))
    throw new Refusal("The target's frame is not visible. Take a new snapshot.");
  const locate = () => {
    const origin = frameOrigin(owner);
    return { x: origin.x + x * origin.scale, y: origin.y + y * origin.scale };
  };
  const point = await until(READY_WAIT_MS, async () => {
    const before = locate();
    await drawn();
    const at = locate();
    if (elementAt(at.x, at.y) === owner) return at.x === before.x && at.y === before.y ? at : undefined;
    if (!showsIn(owner.getBoundingClientRect(), viewport())) await bringIntoView(owner, "center");
    scrollBy({ top: locate().y - innerHeight / 2, behavior: "instant" });
    return undefined;
  });
  if (point) return point;
  const cover = elementAt(locate().x, locate().y);
  if (!cover || cover === owner)
    throw new Refusal("The target's frame keeps moving, or cannot be scrolled into view.");
  throw new Refusal(`The target's frame is covered by ${describeCover(cover, owner)}. Deal with that first.`);
}

/** @type {import("../tool.js").Tool} */
export const tool = {
  queries: {
    pointInFrame: { answer: pointInFrame, inUsersTab: true },
    whereabouts: { answer: async () => ({ site: siteName() }), inUsersTab: true },
  },
};
