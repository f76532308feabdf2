// The cards of what waits for the user's yes. Their text comes from the worker, which enforces the answer.
import { answer } from "../messages.js";
import { ApprovalCard, byId } from "./conversation.generated.js";

export class Questions {
  #element = byId("questions", HTMLElement);
  /** @type {Map<string, ApprovalCard>} by the question's id and text */
  #cards = new Map();

  get oldest() {
    return this.#cards.values().next().value;
  }

  /** @param {import("../adapter/consent.js").Question[]} questions */
  show(questions) {
    const wanted = new Map(questions.map((question) => [question.id + question.text, question]));
    for (const [key, card] of this.#cards) {
      if (wanted.has(key)) continue;
      if (card.element.contains(document.activeElement)) byId("intent", HTMLElement).focus();
      card.element.remove();
      this.#cards.delete(key);
    }
    for (const [key, { id, text }] of wanted) {
      if (this.#cards.has(key)) continue;
      const card = new ApprovalCard(text, (yes) => answer(id, yes));
      this.#cards.set(key, card);
      this.#element.append(card.element);
    }
  }
}
