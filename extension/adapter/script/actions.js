// An action is a generator: it yields the input that it needs, and returns a sentence on what it saw happen.
import { Refusal } from "./calls.js";
import { click, clickPoint, hover } from "./clicking.js";
import { eventsOf, modifierBit } from "./events.js";
import { fill } from "./fill.js";
import { guardedSteps } from "./guarded_steps.js";
import { followFocus, press } from "./keys.js";
import { list } from "./listing.js";
import { scroll } from "./scrolling.js";
import { resolveTarget } from "./targets.js";
import { upload } from "./upload.js";
import { changeCount, settle } from "./waiting.js";

/**
 * @typedef {object} Input One of: mouse input at a point; keys, typing and inserted text, in that order; files.
 * @property {number} [x]
 * @property {number} [y]
 * @property {string} [button]
 * @property {number} [clicks]
 * @property {number} [modifiers]
 * @property {{x: number, y: number}} [wheel]
 * @property {string} [keys]
 * @property {string} [type]
 * @property {string} [insert]
 * @property {boolean} [awaitChooser]
 * @property {string[]} [files]
 */
/**
 * `meaning` is what can be said if the input makes the page leave, or brings up a dialog.
 * `inFrame` hands the action over to a child frame.
 * `ask` waits for a person's yes, and `fillIn` is answered with the text that its placeholders stand for.
 * @typedef {{input: Input, meaning?: string} | {inFrame: string, action: object} | {ask: string}
 *   | {fillIn: string, origin: string}} Step
 */
/** @typedef {AsyncGenerator<Step, string>} Steps */
/**
 * @typedef {object} Action
 * @property {"click" | "hover" | "fill" | "press" | "scroll" | "upload"} kind
 * @property {import("./targets.js").Use} use
 * @property {import("./guarded_steps.js").Rules} rules
 * @property {string} [target]
 * @property {boolean} [settle]
 */

/** @type {{steps: Steps, action: Action, changesBefore: number} | undefined} */
let running;
/** @type {Element | undefined} */
let actedOn;

/** For an adapter that shows a person where the action is. */
export function elementActedOn() {
  return actedOn;
}

/**
 * @param {Action & Record<string, any>} action
 * @returns {Steps}
 */
async function* stepsOf(action) {
  // An unknown key is refused before anything is done.
  eventsOf({ keys: action.keys });
  action.modifiers = 0;
  for (const name of action.held ?? []) action.modifiers |= modifierBit(name);
  const target = action.target ? await resolveTarget(action.target, action.use, action.batch) : undefined;
  actedOn = target?.element;
  if (action.kind === "press" && !target) yield* followFocus();
  return yield* guardedSteps(action, target, (ready) => stepsOn(target, ready));
}

/**
 * @param {import("./targets.js").Target | undefined} target
 * @param {Action & Record<string, any>} action
 * @returns {Steps}
 */
async function* stepsOn(target, action) {
  if (action.kind === "press") return yield* press(target, action.keys, action.text);
  if (action.kind === "scroll") return yield* scroll(target, action.direction);
  if (!target) return yield* clickPoint({ ...action, x: action.x, y: action.y });
  if (action.kind === "fill") return yield* fill(target, action.value, action.batch);
  if (action.kind === "upload") return yield* upload(target, action.files);
  return yield* action.kind === "hover" ? hover(target) : click(target, { ...action, clicks: action.clicks });
}

/** @param {Action} action */
export async function begin(action) {
  // One that was cut short still has its listeners on the page.
  running?.steps.return("").catch(() => {});
  actedOn = undefined;
  running = { steps: stepsOf(action), action, changesBefore: changeCount };
  return resume();
}

/** @param {object} [answer] to the last step */
export async function resume(answer) {
  if (!running) throw new Refusal("The page changed during the action, so its outcome is unknown.");
  const { steps, action, changesBefore } = running;
  const step = await steps.next(answer);
  if (!step.done) {
    if (!("input" in step.value)) return step.value;
    return { ...step.value, input: { ...step.value.input, events: eventsOf(step.value.input) } };
  }
  if (!action.settle) return { done: step.value };
  await settle(changesBefore, action.kind !== "fill" && action.kind !== "scroll");
  // Sent along to save a round trip.
  return {
    done: step.value,
    listing: window === top ? await list({ afterFill: action.kind === "fill" }) : undefined,
  };
}
