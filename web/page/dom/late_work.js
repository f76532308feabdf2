// Work that an action sets off and no request shows, as its answer comes over a socket or after a timer.
import { hasGoneToWork } from "./restyling.js";
import { settle, until } from "./waiting.js";

const WORK_LIMIT_MS = 2000;
/** Grids on a canvas put off the work on their table for screen readers. */
export const TABLE_LAG_MS = 600;

/** @type {WeakSet<Element>} */
const awaitedCanvases = new WeakSet();

/** One that takes the focus may be a grid. Each is waited for once. */
async function awaitNewCanvases() {
  const fresh = [...document.getElementsByTagName("canvas")].filter(
    (canvas) => canvas.tabIndex >= 0 && !awaitedCanvases.has(canvas) && canvas.checkVisibility(),
  );
  for (const canvas of fresh) awaitedCanvases.add(canvas);
  await until(TABLE_LAG_MS, () => fresh.every((canvas) => canvas.firstElementChild) || undefined);
}

export async function awaitLateWork() {
  if (hasGoneToWork() && (await until(WORK_LIMIT_MS, () => !hasGoneToWork() || undefined))) await settle();
  await awaitNewCanvases();
}
