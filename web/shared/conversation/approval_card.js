// An action that waits for the user's yes.
import { button, icon, make } from "./dom.js";
import { forPeople } from "./step.js";

/** @type {Record<string, string>} */
const ENDINGS = {
  approved: "Allowed",
  denied: "Declined",
  expired: "No answer came in time",
};

export class ApprovalCard {
  #heading = make("p", "approval-heading", icon("shield"), "Allow this?");
  #problem = make("p", "approval-problem");
  #choices;
  #send;

  /**
   * @param {string} summary
   * @param {(approve: boolean) => Promise<unknown>} send
   */
  constructor(summary, send) {
    this.#send = send;
    /** @param {boolean} approve @param {string} label @param {string} keys */
    const choice = (approve, label, keys) => {
      const hint = make("kbd", "", keys);
      hint.ariaHidden = "true";
      const element = button(
        approve ? "button is-primary" : "button",
        () => this.answer(approve),
        label,
        hint,
      );
      element.ariaKeyShortcuts = keys;
      return element;
    };
    this.#choices = make(
      "fieldset",
      "approval-choices",
      choice(false, "Decline", "Alt+N"),
      choice(true, "Allow", "Alt+Y"),
    );
    const question = make("p", "approval-summary", forPeople(summary));
    this.element = make(
      "section",
      "approval is-waiting",
      this.#heading,
      question,
      this.#problem,
      this.#choices,
    );
    this.element.ariaLabel = "Approval";
  }

  get isWaiting() {
    return this.element.classList.contains("is-waiting");
  }

  /** @param {boolean} approve */
  async answer(approve) {
    if (this.#choices.disabled) return;
    this.#choices.disabled = true;
    this.#problem.textContent = "";
    try {
      await this.#send(approve);
    } catch (problem) {
      if (!this.isWaiting) return;
      this.#problem.textContent = `Your answer did not arrive. ${/** @type {Error} */ (problem).message}`;
      this.#choices.disabled = false;
    }
  }

  /** @param {string} reason as in an `approval_resolved` event */
  resolve(reason) {
    Object.assign(this.element, { className: "approval", hidden: false });
    this.#heading.replaceChildren(icon("shield"), ENDINGS[reason] ?? "No longer needed");
    this.#problem.remove();
    this.#choices.remove();
  }
}
