// An action's steps under the session's rules. Each input is judged just before it is sent, by what it
// would then reach, so every way to set something off is judged alike.
import { Refusal } from "../base/calls.js";
import { hasPlaceholder, secretFields, secretsVersion } from "../base/secrets.js";
import { focusedElement } from "../dom/tree.js";
import { settle } from "../dom/waiting.js";
import { heldForm, holdForms } from "./held_forms.js";
import { effectOf, setRiskyNames, siteName, whyScriptIsRisky, whySubmitIsRisky } from "./risks.js";
import { pastes, refuseLeak, typeSecret } from "./secret_typing.js";

/** @typedef {import("../input/steps.js").Input} Input */
/** @typedef {import("../input/steps.js").Step} Step */
/** @typedef {import("../input/steps.js").Steps} Steps */
/** @typedef {import("../tool.js").Action} Action */
/** @typedef {import("./risks.js").Effect} Effect */
/** @typedef {import("../outline/targets.js").Target} Target */
/** @typedef {import("../tool.js").ActionKind} ActionKind */

/**
 * The input in parts, each of which can set off one thing at most.
 * @param {Input} input
 * @returns {Input[]}
 */
function partsOf(input) {
  const { keys = "", type = "", insert } = input;
  if (!keys && !type) return [input];
  const chords = keys.split(" ").filter(Boolean);
  const runs = type
    .replace(/\r\n?/g, "\n")
    .split(/([\n ])/)
    .filter(Boolean);
  return [
    ...chords.map((chord) => ({ keys: chord })),
    ...runs.map((run) => ({ type: run })),
    ...(insert ? [{ insert }] : []),
  ];
}

/**
 * @param {Effect} effect
 * @param {string} [within]
 */
function summaryOf({ what, why }, within) {
  return `${what}${within ? `, within ${within}` : ""}, on ${siteName()}.${why ? ` ${why}` : ""}`;
}

/**
 * Asks, and then makes sure that the yes is for what would happen now.
 * @param {Effect} effect
 * @param {() => Effect | undefined} judgeAgain
 * @param {string} [within]
 * @returns {AsyncGenerator<Step, void>}
 */
async function* approvalOf(effect, judgeAgain, within) {
  yield { ask: summaryOf(effect, within) };
  const now = judgeAgain();
  if (now?.element !== effect.element || !now.element.isConnected || summaryOf(now) !== summaryOf(effect))
    throw new Refusal("Not done: the page changed while the approval was waiting. Take a new snapshot.");
}

/**
 * The effect of an action that is approved as a whole, before its first step.
 * @param {ActionKind} kind
 * @param {Action} action
 * @param {Target | undefined} target
 * @returns {Effect | undefined}
 */
function wholeEffect(kind, action, target) {
  if (!kind.alwaysRisky && action.rules.confirm !== "all") return undefined;
  const element =
    target?.element ?? (kind.sendsChosenKeys ? focusedElement() : null) ?? document.documentElement;
  const what = kind.describe?.(action, element);
  return what === undefined ? undefined : { element, what, why: kind.alwaysRisky ? "" : undefined };
}

class GuardedAction {
  /**
   * @param {ActionKind} kind
   * @param {Action} action
   * @param {string} [within] where the caller placed the target
   */
  constructor(kind, action, within) {
    this.within = within;
    this.kind = kind;
    this.action = action;
    this.asks = action.rules.confirm !== "none";
    /** What the model wrote in place of the secrets that this action types. */
    this.placeholder = "";
    this.hasTyped = false;
    this.asksAtFirstEffect = false;
    /** @type {Element | undefined} a click that missed may be tried again */
    this.approvedClick = undefined;
  }

  /**
   * @param {Target | undefined} target
   * @returns {AsyncGenerator<Step, Action, {text: string}>} the action with its secrets filled in
   */
  async *prepare(target) {
    const { kind, action } = this;
    const effect = this.asks ? wholeEffect(kind, action, target) : undefined;
    if (effect) yield* approvalOf(effect, () => wholeEffect(kind, action, target), this.within);
    this.asksAtFirstEffect = !effect && action.rules.confirm === "all";
    if (effect && kind.alwaysRisky) this.approvedClick = target?.element;
    const field = kind.secretField ?? "text";
    const given =
      Array.isArray(action[field]) && action[field].length === 1 ? action[field][0] : action[field];
    if (typeof given !== "string" || !hasPlaceholder(given)) return action;
    const { text } = yield { fillIn: given, origin };
    this.placeholder = given.trim();
    return { ...action, [field]: text };
  }

  /**
   * @param {Input} input
   * @returns {AsyncGenerator<Step, void>}
   */
  async *approve(input) {
    const effect = effectOf(input);
    if (!effect || (effect.why === undefined && !this.asksAtFirstEffect)) return;
    if (input.clicks && effect.element === this.approvedClick) return;
    this.asksAtFirstEffect = false;
    yield* approvalOf(effect, () => effectOf(input), this.within);
    if (input.clicks) this.approvedClick = effect.element;
    if (effect.why !== undefined) holdForms(false);
  }

  /**
   * @param {{input: Input, meaning?: string}} step
   * @returns {AsyncGenerator<Step, void>}
   */
  async *send({ input, meaning }) {
    const field = input.pasted && this.placeholder ? focusedElement() : null;
    if (field) secretFields.set(field, this.placeholder);
    const parts = partsOf(input);
    for (const [index, part] of parts.entries()) {
      const isSecret = this.placeholder !== "" && Boolean(part.insert || (part.type && part.type !== "\n"));
      if (this.action.rules.inUsersTab && pastes(part))
        throw new Refusal("Pasting and middle clicks are off in the user's tab, as the clipboard is theirs.");
      refuseLeak(part, this.kind.sendsChosenKeys === true && !(isSecret && this.hasTyped));
      if (this.asks && !isSecret) yield* this.approve(part);
      yield { input: isSecret ? {} : part, meaning: index === parts.length - 1 ? meaning : "" };
      this.hasTyped = true;
      if (isSecret) await typeSecret(part, this.placeholder);
    }
  }

  /**
   * @param {string} done
   * @returns {Steps}
   */
  async *releaseHeldForm(done) {
    if (!heldForm && whyScriptIsRisky()) await settle();
    const held = heldForm;
    if (!held) return done;
    const judge = () => ({
      element: held.form,
      what: "Let the page submit its form",
      why: whySubmitIsRisky(held.form),
    });
    yield* approvalOf(judge(), judge);
    const submitted = `${done}\nThe page then submitted its form.`;
    yield { input: {}, meaning: submitted };
    holdForms(false);
    held.submit();
    return submitted;
  }
}

/**
 * @param {ActionKind} kind
 * @param {Action} action
 * @param {Target | undefined} target
 * @param {(action: Action) => Steps} stepsFor
 * @returns {Steps}
 */
export async function* guardedSteps(kind, action, target, stepsFor) {
  const guard = new GuardedAction(kind, action, target?.within);
  holdForms(guard.asks);
  if (!guard.asks && secretsVersion === 0) return yield* stepsFor(action);
  setRiskyNames(action.rules.riskyNames ?? []);
  const steps = stepsFor(yield* guard.prepare(target));
  try {
    for (;;) {
      const step = await steps.next();
      if (step.done) return guard.asks ? yield* guard.releaseHeldForm(step.value) : step.value;
      if ("input" in step.value) yield* guard.send(step.value);
      else yield step.value;
    }
  } finally {
    await steps.return("");
  }
}
