// Where an intent is written.
import { button, icon, make } from "../shared.js";
import { attempt, field, form, input, problemLine, select } from "../widgets.js";

const USUAL_PLACEHOLDER = "What should the agent do?";

export class Composer {
  #intent = Object.assign(make("textarea", ""), {
    rows: 2,
    required: true,
    ariaLabel: "Intent",
    placeholder: USUAL_PLACEHOLDER,
  });
  #url = input({
    ariaLabel: "Page to open first",
    placeholder: "Page to open first (optional)",
    inputMode: "url",
  });
  #confirm = select([
    ["", "As the session is set"],
    ["none", "Never"],
    ["risky", "Risky actions"],
    ["all", "Every action"],
  ]);
  #model = input({ placeholder: "The gateway's default" });
  #profile = input({ placeholder: "None" });
  #run = make("button", "button is-primary", "Run");
  #problem = problemLine();
  #begin;
  /** @type {import("../shared.js").QuestionCard | undefined} */
  #question;
  stop = button("button", () => {}, icon("stop"), "Stop");

  /**
   * @param {boolean} isNew whether the session's fixed fields can still be set
   * @param {(fields: {intent: string} & Record<string, unknown>) => Promise<unknown>} begin
   */
  constructor(isNew, begin) {
    this.#begin = begin;
    this.stop.hidden = true;
    const options = [field("Ask first", this.#confirm), field("Model", this.#model)];
    if (isNew) options.push(field("Saved login", this.#profile));
    this.element = form(
      "composer",
      () => this.send({ intent: this.#intent.value, url: this.#url.value }),
      this.#problem,
      this.#intent,
      make("div", "row", this.#url, this.stop, this.#run),
      make("details", "", make("summary", "quiet", "Options"), make("div", "fields", ...options)),
    );
    this.#intent.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      this.element.requestSubmit();
    });
  }

  /**
   * While a question waits, what is written answers it. A secret goes only in the question's own field.
   * @param {import("../shared.js").QuestionCard | undefined} question
   */
  followQuestion(question) {
    if (question === this.#question) return;
    this.#question = question;
    const isSecret = question?.isSecret ?? false;
    const hint = isSecret ? "Answer in the question's own field" : "Answer the question";
    Object.assign(this.#intent, { readOnly: isSecret, placeholder: question ? hint : USUAL_PLACEHOLDER });
    this.#run.textContent = question ? "Send" : "Run";
    if (isSecret && document.activeElement === this.#intent && !this.#intent.value) question?.focus();
  }

  /**
   * What was written stays if the gateway refuses it.
   * @param {{intent: string, url: string}} words
   */
  async send({ intent, url }) {
    if (this.#run.disabled) return;
    const question = this.#question;
    if (question?.isSecret) return question.focus();
    this.#run.disabled = true;
    await attempt(this.#problem, async () => {
      if (question) {
        if ((await question.answer(intent.trim())) && this.#intent.value === intent) this.#intent.value = "";
        return;
      }
      const [confirm, model, profile] = [this.#confirm, this.#model, this.#profile].map(
        ({ value }) => value.trim() || null,
      );
      await this.#begin({
        intent: intent.trim(),
        url,
        confirm,
        model,
        profile,
        screenshots: true,
        interactive: true,
      });
      if (this.#intent.value === intent) this.#intent.value = "";
      if (this.#url.value === url) this.#url.value = "";
    });
    this.#run.disabled = false;
  }
}
