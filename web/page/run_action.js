// Runs one action at a time, step by step: the adapter sends each step's input, and then calls `resume`.
import { Refusal } from "./base/calls.js";
import { awaitLateWork } from "./dom/late_work.js";
import { forgetRestyling } from "./dom/restyling.js";
import { changeCount, settle } from "./dom/waiting.js";
import { notingEdits } from "./drafts/draft.js";
import { fillWatch } from "./fields/fill_watch.js";
import { guardedSteps } from "./guards/guarded_steps.js";
import { GoneUnpressed } from "./input/clicking.js";
import { eventsOf, modifierBit } from "./input/events.js";
import { followFocus } from "./input/focus.js";
import { reachablePoint } from "./input/pointer.js";
import { couldSucceed } from "./outline/sightings.js";
import { HiddenInRow, resolveTarget } from "./outline/targets.js";
import * as tools from "./tools/index.js";
import { list } from "./tools/snapshot.js";

/** @typedef {import("./tool.js").Action} Action */
/** @typedef {import("./tool.js").ActionKind} ActionKind */
/** @typedef {import("./input/steps.js").Steps} Steps */
/** @typedef {import("./outline/targets.js").Target} Target */

/** @type {Map<string, ActionKind>} */
const ACTION_KINDS = new Map(Object.values(tools).flatMap((tool) => Object.entries(tool.actions ?? {})));

/** @type {{steps: Steps, kind: ActionKind, action: Action, changesBefore: number} | undefined} */
let running;
/** @type {Element | undefined} */
let actedOn;

/** For an adapter that shows a person where the action is. */
export function elementActedOn() {
  return actedOn;
}

/** @param {Action} action */
function targetOf(action) {
  return resolveTarget(action.target ?? "", action.use, action);
}

/**
 * Rows often show their buttons only under the mouse. Where every action needs a yes, so does that move.
 * @param {Action} action
 * @returns {AsyncGenerator<import("./input/steps.js").Step, Target>}
 */
async function* findTarget(action) {
  try {
    return await targetOf(action);
  } catch (problem) {
    if (!(problem instanceof HiddenInRow) || action.rules.confirm === "all") throw problem;
    const row = { element: problem.anchor, role: "text", description: "its row", difference: () => "" };
    const changes = changeCount;
    yield { input: await reachablePoint(row, { mayBeDisabled: true }) };
    await settle(changes, true);
    return await targetOf(action);
  }
}

/**
 * @param {ActionKind} kind
 * @param {Action} action
 * @returns {Steps}
 */
async function* stepsOf(kind, action) {
  if (action.kind !== "fill") fillWatch.beginAction(/^(click|press)$/.test(action.kind));
  // An unknown key is refused before anything is done.
  eventsOf({ keys: action.keys });
  action.modifiers = 0;
  for (const name of action.held ?? []) action.modifiers |= modifierBit(name);
  const target = action.target ? yield* findTarget(action) : undefined;
  try {
    return yield* stepsOn(target, kind, action);
  } catch (problem) {
    if (!(problem instanceof GoneUnpressed) || !kind.isOneClick || !target?.sighting) throw problem;
    const again = await targetOf(action).catch(() => undefined);
    if (!again?.sighting || !couldSucceed(target.sighting, again.sighting)) throw problem;
    return yield* stepsOn(again, kind, action);
  }
}

/**
 * @param {Target | undefined} target
 * @param {ActionKind} kind
 * @param {Action} action
 * @returns {Steps}
 */
async function* stepsOn(target, kind, action) {
  actedOn = target?.element;
  if (kind.sendsChosenKeys && !target) yield* followFocus();
  const steps = guardedSteps(kind, action, target, (ready) => {
    if (target) return kind.onTarget(target, ready);
    if (kind.withoutTarget) return kind.withoutTarget(ready);
    throw new Refusal("This action needs a target.");
  });
  return yield* notingEdits(action, target, steps);
}

/** @param {Action} action */
export async function begin(action) {
  const kind = ACTION_KINDS.get(action.kind);
  if (!kind) throw new Refusal("The page script has no such action.");
  // An action that was cut short still has listeners on the page. Ending its generator removes them.
  running?.steps.return("").catch(() => {});
  actedOn = undefined;
  forgetRestyling();
  running = { steps: stepsOf(kind, action), kind, action, changesBefore: changeCount };
  return resume();
}

/** @param {object} [answer] to the last step */
export async function resume(answer) {
  if (!running) throw new Refusal("The page changed during the action, so its outcome is unknown.");
  const { steps, kind, action, changesBefore } = running;
  const step = await steps.next(answer);
  if (!step.done) {
    if (!("input" in step.value)) return step.value;
    return { ...step.value, input: { ...step.value.input, events: eventsOf(step.value.input) } };
  }
  if (!action.settle) return { done: step.value };
  await settle(changesBefore, !kind.showsAtOnce);
  await awaitLateWork();
  // Sent along to save a round trip.
  return {
    done: step.value,
    listing: window === top ? await list({ afterFill: action.kind === "fill" }) : undefined,
  };
}
