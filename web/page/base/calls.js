// The adapter is what drives this script: the agent's Chromium driver, or the extension. It makes one call at a
// time. If it gives up on a call and makes another, the first one ends at its next wait.

/** A failure that the model can act on. Its message is the tool's result. */
export class Refusal extends Error {}

/** @typedef {{resolve: (answer: object) => void, reject: (problem: unknown) => void, wake?: () => void}} Call */

/** @type {Call | undefined} */
let currentCall;

/** @param {() => Promise<object>} work */
export function startCall(work) {
  return new Promise((resolve, reject) => {
    /** @type {Call} */
    const call = { resolve, reject };
    currentCall = call;
    work().then(
      (value) => call.resolve({ value }),
      (problem) => call.reject(problem),
    );
  });
}

/** Pauses the call until the adapter has reported what only DevTools sees, and has called `proceed`. */
export function askAdapter() {
  return waitFor((wake) => {
    if (!currentCall) return;
    currentCall.wake = wake;
    currentCall.resolve({ reveal: true });
  });
}

export function proceed() {
  return new Promise((resolve, reject) => {
    if (currentCall) Object.assign(currentCall, { resolve, reject }).wake?.();
  });
}

/** @param {(wake: () => void) => void} arrange */
export async function waitFor(arrange) {
  const call = currentCall;
  await new Promise((resolve) => arrange(() => resolve(undefined)));
  if (call !== currentCall) throw new Refusal("The call was given up.");
}
