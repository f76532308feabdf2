// One intent, and all that came of it.
import { formatCost } from "./cost.js";
import { make } from "./dom.js";
import { timeBetween } from "./duration.js";
import { renderProse } from "./prose.js";
import { ScriptActions } from "./script_actions.js";
import { forPeople, Step } from "./step.js";

/** @typedef {{drawScreenshot: (callId: string) => HTMLElement}} Timeline */

/** @type {Record<string, string>} */
const TAKEOVER_ENDINGS = {
  handed_back: "The browser was handed back",
  expired: "The browser went back to the agent, as it was left alone",
};

/** @param {string} intent */
export function intentBubble(intent) {
  const bubble = make("p", "intent", intent);
  bubble.dir = "auto";
  return bubble;
}

/**
 * @param {{model_calls: number, cost_usd: number}} usage
 * @param {boolean} isPriced
 */
function describeUsage({ model_calls: calls, cost_usd: cost }, isPriced) {
  return calls
    ? `${calls} model call${calls === 1 ? "" : "s"} · ${formatCost(cost, isPriced)}`
    : "No model used";
}

/** @param {Record<string, number>} usage */
function describeTokens(usage) {
  const count = usage.input_tokens + usage.output_tokens + usage.cache_read_tokens + usage.cache_write_tokens;
  return count > 0 ? `${count.toLocaleString()} tokens` : "";
}

export class Turn {
  #activity = make("p", "activity", "Working");
  /** @type {Map<string, Step>} */
  #steps = new Map();
  /** @type {Map<string, ScriptActions>} by the id of the script's call */
  #scripts = new Map();
  /** @type {{element: HTMLElement, text: string, drawnLength: number} | undefined} the reply that is arriving */
  #reply;
  #hasReplied = false;
  #isResuming = false;
  #lastOutcome = "";
  #timeline;
  #began;

  /**
   * @param {{intent: string, tool?: string, url?: string, time?: string}} start
   * @param {Timeline} [timeline]
   */
  constructor({ intent, tool, url, time }, timeline) {
    this.#timeline = timeline;
    this.#began = time;
    this.element = make("article", "turn", ...(tool ? [] : [intentBubble(intent)]), this.#activity);
    if (timeline && time) {
      const when = new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
      this.element.prepend(make("p", "turn-time", when));
    }
    if (timeline && url) this.#note(`Starts at ${url}`);
    this.#activity.ariaHidden = "true";
  }

  /** @param {HTMLElement} element */
  add(element) {
    this.#endReply();
    this.#activity.before(element);
  }

  /** @param {{delta: string}} data */
  text({ delta }) {
    // A direct intent's closing text repeats its steps, so it is not shown.
    if (!this.#reply && this.#lastOutcome && delta.trim() === this.#lastOutcome) return;
    if (!this.#reply) {
      const element = make("div", "reply");
      element.ariaBusy = "true";
      this.add(element);
      this.#reply = { element, text: "", drawnLength: 0 };
    }
    const reply = this.#reply;
    // Pieces that arrive together are drawn once.
    if (reply.text.length === reply.drawnLength) setTimeout(() => this.#drawReply());
    reply.text += delta;
    this.#hasReplied = true;
    this.#isResuming = false;
    this.#activity.textContent = "Working";
  }

  /** @param {import("./step.js").Call} data */
  call(data) {
    if (data.parent_call_id) return this.#actionsOf(data.parent_call_id).call(data);
    const step = new Step(data);
    this.#steps.set(data.call_id, step);
    this.add(step.element);
    this.#activity.textContent = "Working";
  }

  /** @param {import("./step.js").Result} data */
  result(data) {
    if (data.parent_call_id) return this.#actionsOf(data.parent_call_id).result(data);
    const step = this.#steps.get(data.call_id);
    if (step) (this.#scripts.get(data.call_id) ?? step).element.after(...this.#finishStep(step, data));
    this.#lastOutcome = data.text.split("\n", 1)[0];
  }

  /** @param {{position: number}} data */
  queue({ position }) {
    this.#activity.textContent = `Waiting for a sandbox, as number ${position} in the queue`;
  }

  lend() {
    this.#note("A person took over the browser");
    this.#activity.textContent = "Waiting for the browser to be handed back";
  }

  /** @param {{reason: string}} data */
  takeBack({ reason }) {
    this.#note(TAKEOVER_ENDINGS[reason] ?? "The takeover ended, as the browser went");
    this.#activity.textContent = "Working";
  }

  /** @param {{reason: string}} data */
  resume({ reason }) {
    if (this.#timeline) this.#note(`${reason} The turn goes on in a new sandbox`);
    this.#isResuming = true;
    this.#activity.textContent = "Interrupted. Going on";
  }

  retry() {
    this.#reply?.element.remove();
    this.#reply = undefined;
    if (!this.#isResuming) this.#activity.textContent = "The model is slow to answer. Trying again";
  }

  /** @param {{status: string, text: string, error?: {code: string, message: string}, files?: string[], usage: any, time?: string, output?: unknown, question?: {text: string, choices: string[]}, unpriced_models?: string[]}} done */
  finish({ status, text, error, files, usage, time, output, question, unpriced_models }) {
    if (question) this.#endWithQuestion(question);
    else if (status === "completed" && !this.#hasReplied && this.#steps.size === 0 && text)
      this.text({ delta: text });
    const message = error?.message ?? "";
    if (status === "cancelled") {
      this.add(
        make(
          "p",
          "outcome",
          /^The (turn was cancelled|user stopped it)/.test(message) ? "Stopped." : `Stopped. ${message}`,
        ),
      );
    } else if (message.startsWith("Not done: the user")) {
      this.add(make("p", "outcome", "Nothing was done."));
    } else if (status !== "completed") {
      this.add(make("p", "outcome is-failed", forPeople(message)));
    }
    if (files?.length) this.add(make("p", "outcome", `Saved in the workspace: ${files.join(", ")}`));
    const facts = [describeUsage(usage, !unpriced_models)];
    if (this.#timeline) {
      if (output != null) this.add(make("div", "reply", make("pre", "", JSON.stringify(output, null, 2))));
      facts.unshift(error?.code ?? status, timeBetween(this.#began, time));
      facts.push(describeTokens(usage));
    }
    this.add(make("p", "usage", facts.filter(Boolean).join(" · ")));
    this.#activity.remove();
  }

  /**
   * @param {Step} step
   * @param {import("./step.js").Result} result
   * @returns {HTMLElement[]} what goes below the step
   */
  #finishStep(step, result) {
    step.finish(result);
    if (!this.#timeline) return [];
    step.showDuration(result.time);
    return result.has_screenshot ? [this.#timeline.drawScreenshot(result.call_id)] : [];
  }

  /** @param {string} scriptCallId */
  #actionsOf(scriptCallId) {
    const known = this.#scripts.get(scriptCallId);
    if (known) return known;
    const actions = new ScriptActions(({ call, result }) => {
      const step = new Step(call);
      return [step.element, ...(result ? this.#finishStep(step, result) : [])];
    });
    this.#scripts.set(scriptCallId, actions);
    this.add(actions.element);
    return actions;
  }

  /** @param {{text: string, choices: string[]}} question of a turn that could not wait for the answer */
  #endWithQuestion({ text, choices }) {
    if (!this.#reply?.text.includes(text)) this.add(make("p", "reply", text));
    if (choices.length > 0) this.add(make("p", "outcome", `Choices: ${choices.join(" · ")}`));
  }

  /** @param {string} text */
  #note(text) {
    this.add(make("p", "turn-note", text));
  }

  #drawReply() {
    const reply = this.#reply;
    if (!reply || reply.drawnLength === reply.text.length) return;
    reply.element.replaceChildren(...renderProse(reply.text));
    reply.drawnLength = reply.text.length;
  }

  #endReply() {
    this.#drawReply();
    if (this.#reply) this.#reply.element.ariaBusy = null;
    this.#reply = undefined;
  }
}
