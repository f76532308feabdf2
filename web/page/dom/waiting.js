// Waits for the page to change or settle. Each wait ends as soon as that is seen, and has a time limit.
import { waitFor } from "../base/calls.js";
import { rememberPassword } from "./passwords.js";

const FIRST_CHANGE_MS = 120;
const QUIET_MS = 50;
const SETTLE_LIMIT_MS = 800;
/** A node that has changed without a pause for this long is a ticker or a spinner, and is not waited for. */
const TICKER_MS = 600;
const PAUSE_MS = 150;
/** The page gets a network response about this long before the agent is told of it. */
const NEWS_LAG_MS = 5;

/** How many times the page has changed, tickers aside. */
export let changeCount = 0;
/** The same, tickers included. */
export let mutationCount = 0;
let lastChange = Number.NEGATIVE_INFINITY;
let ownTimers = 0;
let settledAtCount = -1;
let lastRestyle = Number.NEGATIVE_INFINITY;
/** @type {WeakMap<Node, {since: number, last: number}>} */
const changeStreaks = new WeakMap();
/** @type {WeakSet<Node>} */
const watchedRoots = new WeakSet();
/** @type {Set<() => void>} */
const changeWaiters = new Set();
/** @typedef {(records: MutationRecord[], isTicker: (node: Node) => boolean) => void} ChangeListener */
/** @type {ChangeListener[]} */
const changeListeners = [];

/** @param {ChangeListener} listener */
export function onChanges(listener) {
  changeListeners.push(listener);
}

/** @param {Node} node */
function isTicker(node) {
  const streak = changeStreaks.get(node);
  return streak !== undefined && streak.last - streak.since > TICKER_MS;
}

const changeObserver = new MutationObserver((records) => {
  const now = performance.now();
  mutationCount++;
  for (const { target, attributeName, oldValue } of records) {
    if (attributeName === "type" && oldValue === "password") rememberPassword(target);
    const earlier = changeStreaks.get(target);
    const since = earlier && now - earlier.last < PAUSE_MS ? earlier.since : now;
    changeStreaks.set(target, { since, last: now });
    if (now - since > TICKER_MS) continue;
    changeCount++;
    lastChange = now;
    if (attributeName === "style") lastRestyle = now;
  }
  for (const listener of changeListeners) listener(records, isTicker);
  for (const wake of changeWaiters) wake();
});

/** @param {Node} root */
export function watchRoot(root) {
  if (watchedRoots.has(root)) return;
  watchedRoots.add(root);
  changeObserver.observe(root, {
    subtree: true,
    childList: true,
    characterData: true,
    attributeOldValue: true,
  });
}

export function watchChanges() {
  watchRoot(document);
}

/** @param {Node} node */
export function changedJustNow(node) {
  return performance.now() - (changeStreaks.get(node)?.last ?? Number.NEGATIVE_INFINITY) < QUIET_MS;
}

/**
 * A frame that may run no scripts has no timers, but its tasks still run.
 * @param {number} delay in milliseconds
 * @param {() => void} wake
 */
function wakeAfter(delay, wake) {
  ownTimers++;
  setTimeout(wake, delay);
  const { scheduler } = /** @type {any} */ (globalThis);
  scheduler.postTask(wake, { delay: delay + 10, priority: "background" });
}

/** @param {number} limit in milliseconds */
export async function changeWithin(limit) {
  let waiter = () => {};
  try {
    await waitFor((wake) => {
      waiter = wake;
      changeWaiters.add(wake);
      wakeAfter(Math.max(0, limit), wake);
    });
  } finally {
    changeWaiters.delete(waiter);
  }
}

/** How many timers the page has set. Its world and ours take their timers' ids from one counter. */
export function pageTimerCount() {
  const id = setTimeout(() => {});
  clearTimeout(id);
  return Number(id) - ++ownTimers;
}

/** Lets the timers that the page has just set to zero run. */
export function nextTask() {
  return waitFor((wake) => wakeAfter(0, wake));
}

/** A frame that is out of sight draws nothing, hence the timer. */
export function nextFrame() {
  return waitFor((wake) => {
    requestAnimationFrame(wake);
    wakeAfter(QUIET_MS, wake);
  });
}

/**
 * Tries again whenever the page changes, until there is a result or the time is up.
 * @template T
 * @param {number} limit in milliseconds
 * @param {() => T | undefined | Promise<T | undefined>} attempt
 */
export async function until(limit, attempt) {
  const deadline = performance.now() + limit;
  while (true) {
    const result = await attempt();
    if (result !== undefined || performance.now() > deadline) return result;
    await changeWithin(QUIET_MS);
    await nextFrame();
  }
}

/** Running animations that will end, and that move something or make it show. */
export function movingAnimations() {
  const moves =
    /^(opacity|transform|translate|scale|rotate|top|left|right|bottom|visibility|clipPath|fontSize|margin.*|.*[hH]eight|.*[wW]idth|grid.*)$/;
  return document.getAnimations().filter(({ playState, effect }) => {
    if (playState !== "running" || !(effect instanceof KeyframeEffect)) return false;
    const { endTime, localTime } = effect.getComputedTiming();
    return (
      Number(endTime) - Number(localTime) < 1500 &&
      effect.getKeyframes().some((frame) => Object.keys(frame).some((key) => moves.test(key)))
    );
  });
}

/**
 * @param {number} count
 * @param {number} limit in milliseconds
 */
async function changesFrom(count, limit) {
  const deadline = performance.now() + limit;
  while (changeCount === count && performance.now() < deadline)
    await changeWithin(deadline - performance.now());
  return changeCount !== count;
}

/** Libraries keep a new dialog clear for some frames before its animation starts, and mark it by a class. */
export function isDialogOpening() {
  return [...document.querySelectorAll("[role$=dialog]:is([class*=-appear], [class*=-enter])")].some(
    (dialog) => dialog.checkVisibility() && !dialog.checkVisibility({ opacityProperty: true }),
  );
}

/**
 * Waits until the page has stopped changing after an action.
 * @param {number} [before] the change count before the action
 * @param {boolean} [patient] whether an action with no effect so far may yet have one
 */
export async function settle(before = -1, patient = false) {
  const deadline = performance.now() + SETTLE_LIMIT_MS;
  await nextTask();
  if (await changesFrom(before, patient ? FIRST_CHANGE_MS : 0)) {
    const seen = changeCount;
    await nextFrame();
    // A second change, or a changed style, may be a step of an animation that a script runs.
    let busy = changeCount !== seen || performance.now() - lastRestyle < QUIET_MS;
    while (busy && performance.now() < deadline) busy = await changesFrom(changeCount, QUIET_MS);
  }
  while ((movingAnimations().length > 0 || isDialogOpening()) && performance.now() < deadline)
    await nextFrame();
  settledAtCount = changeCount;
}

/**
 * Whether the page has both shown the server's answer and come to rest, so that it needs no further frame.
 * @param {number} [answeredMsAgo]
 */
export function hasSettledSince(answeredMsAgo = Number.NEGATIVE_INFINITY) {
  return settledAtCount === changeCount && performance.now() - lastChange < answeredMsAgo + NEWS_LAG_MS;
}
