// An action's steps under the session's rules. Each input is judged just before it is sent, by what it
// would then reach, so every way to set something off is judged alike.
import { Refusal } from "./calls.js";
import { heldForm, holdForms } from "./held_forms.js";
import {
  deedOf,
  describeInRow,
  setRiskyNames,
  setsOff,
  siteName,
  whyScriptIsRisky,
  whySubmitIsRisky,
} from "./risks.js";
import { isPassword } from "./roles.js";
import { pastes, refuseLeak, typeSecret } from "./secret_typing.js";
import { hasPlaceholder, secretsVersion } from "./secrets.js";
import { focusedElement } from "./tree.js";
import { settle } from "./waiting.js";
import { quote, quoteAll } from "./words.js";

/** @typedef {import("./actions.js").Input} Input */
/** @typedef {import("./actions.js").Step} Step */
/** @typedef {import("./actions.js").Steps} Steps */
/** @typedef {import("./actions.js").Action & Record<string, any>} Action */
/** @typedef {import("./risks.js").Deed} Deed */
/** @typedef {import("./targets.js").Target} Target */
/** @typedef {{confirm: "none" | "risky" | "all", riskyNames?: string[], inUsersTab?: boolean}} Rules */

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

/** @param {Deed} deed */
function summaryOf({ what, why }) {
  return `${what}, on ${siteName()}.${why ? ` ${why}` : ""}`;
}

/**
 * Asks, and then makes sure that the yes is for what would happen now.
 * @param {Deed} deed
 * @param {() => Deed | undefined} judgeAgain
 * @returns {AsyncGenerator<Step, void>}
 */
async function* approvalOf(deed, judgeAgain) {
  yield { ask: summaryOf(deed) };
  const now = judgeAgain();
  if (now?.element !== deed.element || !now.element.isConnected || summaryOf(now) !== summaryOf(deed))
    throw new Refusal("Not done: the page changed while the approval was waiting. Take a new snapshot.");
}

/**
 * An action that is approved as a whole, before its first step.
 * @param {Action} action
 * @param {Target | undefined} target
 * @returns {Deed | undefined}
 */
function wholeDeed(action, target) {
  const { kind, rules, value, text, keys } = action;
  const element = target?.element ?? (kind === "press" ? focusedElement() : null) ?? document.documentElement;
  if (kind === "upload") {
    const names = action.files.map((/** @type {string} */ path) => path.slice(path.lastIndexOf("/") + 1));
    return { element, what: `Upload ${quoteAll(names)} to ${describeInRow(element)}`, why: "" };
  }
  if (rules.confirm !== "all" || kind === "click") return undefined;
  const shown = (/** @type {unknown} */ given) =>
    isPassword(element) && !hasPlaceholder(String(given)) ? "a password" : quote(String(given));
  const place = describeInRow(element);
  if (kind === "fill") return { element, what: `Fill ${place} with ${shown(value)}` };
  if (kind !== "press")
    return {
      element,
      what: kind === "hover" ? `Hover over ${place}` : `Scroll ${place} ${action.direction}`,
    };
  if (text) return { element, what: `Type ${shown(text)} in ${place}` };
  // Such a key is asked about as it is sent, with the reason if it is risky.
  return setsOff({ keys }) ? undefined : { element, what: `Press ${keys} in ${place}` };
}

class GuardedAction {
  /** @param {Action} action */
  constructor(action) {
    this.action = action;
    this.asks = action.rules.confirm !== "none";
    /** What the model wrote in place of the secrets that this action types. */
    this.placeholder = "";
    this.asksAtFirstDeed = false;
    /** @type {Element | undefined} a click that missed may be tried again */
    this.approvedClick = undefined;
  }

  /**
   * @param {Target | undefined} target
   * @returns {AsyncGenerator<Step, Action, {text: string}>} the action with its secrets filled in
   */
  async *prepare(target) {
    const { action } = this;
    const deed = this.asks ? wholeDeed(action, target) : undefined;
    if (deed) yield* approvalOf(deed, () => wholeDeed(action, target));
    this.asksAtFirstDeed = !deed && action.rules.confirm === "all";
    if (action.kind === "upload") this.approvedClick = target?.element;
    const field = action.kind === "fill" ? "value" : "text";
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
    const deed = deedOf(input);
    if (!deed || (deed.why === undefined && !this.asksAtFirstDeed)) return;
    if (input.clicks && deed.element === this.approvedClick) return;
    this.asksAtFirstDeed = false;
    yield* approvalOf(deed, () => deedOf(input));
    if (input.clicks) this.approvedClick = deed.element;
    if (deed.why !== undefined) holdForms(false);
  }

  /**
   * @param {{input: Input, meaning?: string}} step
   * @returns {AsyncGenerator<Step, void>}
   */
  async *send({ input, meaning }) {
    const parts = partsOf(input);
    for (const [index, part] of parts.entries()) {
      const isSecret = this.placeholder !== "" && Boolean(part.insert || (part.type && part.type !== "\n"));
      if (this.action.rules.inUsersTab && pastes(part))
        throw new Refusal("Pasting and middle clicks are off in the user's tab, as the clipboard is theirs.");
      refuseLeak(part, this.action.kind === "press" && (!isSecret || index === 0));
      if (this.asks && !isSecret) yield* this.approve(part);
      yield { input: isSecret ? {} : part, meaning: index === parts.length - 1 ? meaning : "" };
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
 * @param {Action} action
 * @param {Target | undefined} target
 * @param {(action: Action) => Steps} stepsFor
 * @returns {Steps}
 */
export async function* guardedSteps(action, target, stepsFor) {
  const guard = new GuardedAction(action);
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
