// Ranks this frame's matches for a name, so that the agent can choose between frames.
import { frameIdOf, reveal } from "../dom/revealed.js";
import { pageRoot } from "../dom/tree.js";
import { flatten, outline } from "../outline/outline.js";
import { bestMatches, describeCandidate } from "../outline/targets.js";

/** @typedef {import("../outline/targets.js").Use} Use */

/** @param {{target: string, use: Use, controlsOnly: boolean}} request */
async function search({ target, use, controlsOnly }) {
  await reveal();
  const items = flatten(outline(pageRoot()));
  const { score, matches } = bestMatches(items, target, use, controlsOnly);
  const frames = items.flatMap(({ role, element }) => (role === "iframe" ? (frameIdOf(element) ?? []) : []));
  return { score, matches: matches.map(describeCandidate), frames };
}

/** @type {import("../tool.js").Tool} */
export const tool = {
  queries: {
    search: { answer: search, inUsersTab: true, inEveryFrame: true },
  },
};
