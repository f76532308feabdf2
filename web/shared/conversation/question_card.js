// What the agent asks the user, with the ways to answer.
import { button, icon, make } from "./dom.js";
import { forPeople } from "./step.js";

/**
 * @typedef {object} Question as in the event
 * @property {string} question_id
 * @property {string} call_id
 * @property {string} text
 * @property {string[]} choices
 * @property {string} [secret]
 * @property {string} [site]
 * @property {boolean} [takeover]
 * @property {string} [takeover_url]
 */

/** @type {Record<string, string>} */
const ENDINGS = {
  answered: "Answered",
  expired: "No answer came in time",
};

/** @param {Question} question */
function secretNote({ secret, site }) {
  const reach = site ? ` It can be typed only on ${site}.` : "";
  return make("p", "question-note", `The model never sees your answer, only the name ${secret}.${reach}`);
}

/** @param {string} address */
function liveViewLink(address) {
  const link = make("a", "button", "Open the live view");
  return Object.assign(link, { href: address, target: "_blank", rel: "noreferrer" });
}

export class QuestionCard {
  #heading = make("p", "question-heading", icon("question"), "The agent asks");
  #text = make("p", "question-text");
  #field = make("input", "");
  #problem = make("p", "question-problem");
  #form = make("form", "");
  #controls = make("fieldset", "question-controls");
  #send;

  /**
   * @param {Question} question
   * @param {(answer: string) => Promise<unknown>} send
   * @param {() => void} [takeOver] where the page has a live view of its own
   */
  constructor(question, send, takeOver) {
    this.question = question;
    this.isSecret = Boolean(question.secret);
    this.#send = send;
    Object.assign(this.#text, { textContent: question.text, dir: "auto" });
    this.#problem.role = "alert";
    this.#controls.ariaLabel = question.text;
    this.#controls.append(
      this.isSecret ? secretNote(question) : this.#choicesRow(takeOver),
      this.#fieldRow(),
    );
    this.#form.append(this.#problem, this.#controls);
    this.#form.addEventListener("submit", (event) => {
      event.preventDefault();
      const { value } = this.#field;
      // Spaces may be part of a password.
      if (value.trim()) this.answer(this.isSecret ? value : value.trim());
    });
    this.element = make("section", "question is-waiting", this.#heading, this.#text, this.#form);
    Object.assign(this.element, { ariaLabel: "Question", tabIndex: -1 });
  }

  get isWaiting() {
    return this.element.classList.contains("is-waiting");
  }

  focus() {
    this.#field.focus();
  }

  /**
   * @param {string} answer
   * @returns {Promise<boolean>} whether the gateway took it. If not, the card says why
   */
  async answer(answer) {
    if (this.#controls.disabled) return false;
    const hadFocus = this.#keepFocus();
    this.#controls.disabled = true;
    this.#problem.textContent = "";
    try {
      await this.#send(answer);
      return true;
    } catch (problem) {
      if (!this.isWaiting) return false;
      this.#problem.textContent = `Your answer was not taken. ${/** @type {Error} */ (problem).message}`;
      this.#controls.disabled = false;
      if (hadFocus) this.focus();
      return false;
    }
  }

  /** @param {string} reason as in a `question_resolved` event */
  resolve(reason) {
    this.#keepFocus();
    this.element.className = "question";
    this.#heading.replaceChildren(icon("question"), ENDINGS[reason] ?? "No longer needed");
    this.#field.value = "";
    this.#form.remove();
  }

  /** @param {string} result of the call that asked. It never holds a secret */
  showResult(result) {
    this.element.append(make("p", "question-result", forPeople(result.split("\n", 1)[0])));
  }

  /** A control that is disabled or removed would drop the focus. Tells whether one had it. */
  #keepFocus() {
    const hasFocus = this.#form.contains(document.activeElement);
    if (hasFocus) this.element.focus({ preventScroll: true });
    return hasFocus;
  }

  /** @param {(() => void) | undefined} takeOver */
  #choicesRow(takeOver) {
    const { choices, takeover, takeover_url: address = "" } = this.question;
    const row = make("div", "question-choices");
    if (takeover && takeOver) row.append(button("button is-primary", takeOver, "Take over the browser"));
    else if (/^https?:\/\//.test(address)) row.append(liveViewLink(address));
    for (const choice of takeover && choices.length === 0 ? ["Done"] : choices)
      row.append(button("button", () => this.answer(choice), choice));
    return row;
  }

  #fieldRow() {
    const label = this.isSecret ? "Your secret answer" : "Your answer";
    Object.assign(this.#field, { ariaLabel: label, placeholder: label, required: true, dir: "auto" });
    // With "off", a browser would still fill in a password that it has saved for this page.
    if (this.isSecret) Object.assign(this.#field, { type: "password", autocomplete: "one-time-code" });
    else this.#field.autocomplete = "off";
    return make("div", "question-field", this.#field, make("button", "button is-primary", "Answer"));
  }
}
