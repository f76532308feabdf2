// Ranks this frame's matches for a name, so that the agent can choose between frames.
import { behindTest } from "../dom/layers.js";
import { frameIdOf, reveal } from "../dom/revealed.js";
import { describeCandidate } from "../outline/matching.js";
import { itemsNearScreen } from "../outline/outline.js";
import { handOverRefs } from "../outline/refs.js";
import { lookUp, refNumber } from "../outline/targets.js";

/** @param {Parameters<typeof lookUp>[0]} request */
async function search(request) {
  await reveal();
  const { score, matches, items, enclosed } = await lookUp(request);
  const isBehind = behindTest([]);
  const hasUsable = matches.some(({ scope }) => !isBehind(scope.element));
  // A ref is known only to its own frame, and a frame cannot see that it lies behind a dialog.
  const listed =
    refNumber(request.within ?? "") !== undefined ? [] : items.length > 0 ? items : itemsNearScreen();
  const others = listed
    .flatMap(({ role, element }) => (role === "iframe" ? element : []))
    .filter((frame) => !enclosed.includes(frame) && !(hasUsable && isBehind(frame)));
  const idsOf = (/** @type {Element[]} */ frames) => frames.flatMap((frame) => frameIdOf(frame) ?? []);
  handOverRefs(matches);
  return {
    score,
    matches: matches.map(describeCandidate),
    frames: idsOf(others),
    enclosedFrames: idsOf(enclosed),
  };
}

/** @type {import("../tool.js").Tool} */
export const tool = {
  queries: {
    search: { answer: search, inUsersTab: true, inEveryFrame: true },
  },
};
