// browser_wait: lets the agent look again as soon as the page may have changed.
import { changeWithin, nextFrame } from "../dom/waiting.js";

async function nextChange() {
  await changeWithin(250);
  await nextFrame();
  return {};
}

/** @type {import("../tool.js").Tool} */
export const tool = {
  queries: {
    nextChange: { answer: nextChange, inUsersTab: true },
  },
};
