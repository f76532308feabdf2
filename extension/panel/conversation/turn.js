// One intent, and all that came of it.
import { formatCost } from "./cost.js";
import { make } from "./dom.js";
import { renderProse } from "./prose.js";
import { forPeople, Step } from "./step.js";

/** @param {string} intent */
export function intentBubble(intent) {
  const bubble = make("p", "intent", intent);
  bubble.dir = "auto";
  return bubble;
}

/** @param {{model_calls: number, cost_usd: number}} usage */
function describeUsage({ model_calls: calls, cost_usd: cost }) {
  return calls ? `${calls} model call${calls === 1 ? "" : "s"} · ${formatCost(cost)}` : "No model used";
}

export class Turn {
  #activity = make("p", "activity", "Working");
  /** @type {Map<string, Step>} */
  #steps = new Map();
  /** @type {{element: HTMLElement, text: string, drawnLength: number} | undefined} the reply that is arriving */
  #reply;
  #hasReplied = false;
  #isResuming = false;
  #lastDeed = "";

  /** @param {{intent: string, tool?: string}} start */
  constructor({ intent, tool }) {
    this.element = make("article", "turn", ...(tool ? [] : [intentBubble(intent)]), this.#activity);
    this.#activity.ariaHidden = "true";
  }

  /** @param {HTMLElement} element */
  add(element) {
    this.#endReply();
    this.#activity.before(element);
  }

  /** @param {{delta: string}} data */
  text({ delta }) {
    // A direct intent's text only repeats its steps.
    if (!this.#reply && this.#lastDeed && delta.trim() === this.#lastDeed) return;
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

  /** @param {{call_id: string, name: string, input: unknown}} data */
  call(data) {
    const step = new Step(data);
    this.#steps.set(data.call_id, step);
    this.add(step.element);
    this.#activity.textContent = "Working";
  }

  /** @param {{call_id: string, is_error: boolean, text: string}} data */
  result(data) {
    this.#steps.get(data.call_id)?.finish(data);
    this.#lastDeed = data.text.split("\n", 1)[0];
  }

  resume() {
    this.#isResuming = true;
    this.#activity.textContent = "Interrupted. Going on";
  }

  retry() {
    this.#reply?.element.remove();
    this.#reply = undefined;
    if (!this.#isResuming) this.#activity.textContent = "The model is slow to answer. Trying again";
  }

  /** @param {{status: string, text: string, error?: {message: string}, files?: string[], usage: any}} done */
  finish({ status, text, error, files, usage }) {
    if (status === "completed" && !this.#hasReplied && this.#steps.size === 0 && text)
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
    this.add(make("p", "usage", describeUsage(usage)));
    this.#activity.remove();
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
