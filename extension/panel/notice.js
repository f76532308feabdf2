// The one line above the composer. A temporary message hides the persistent one until it is cleared.
import { button, byId, make } from "./conversation.generated.js";

/** @typedef {{text: string, isProblem?: boolean, action?: [label: string, act: () => void]}} Message */

export class Notice {
  #element = byId("notice", HTMLElement);
  /** @type {Message | undefined} */
  #temporary;
  /** @type {Message | undefined} */
  #persistent;
  #drawn = "";

  /** @param {Message | undefined} message */
  set temporary(message) {
    this.#temporary = message;
    this.#draw();
  }

  /** @param {Message | undefined} message */
  set persistent(message) {
    this.#persistent = message;
    this.#draw();
  }

  #draw() {
    const { text = "", isProblem = false, action } = this.#temporary ?? this.#persistent ?? {};
    // Drawing it again would take the focus from its button.
    if (text === this.#drawn) return;
    this.#drawn = text;
    this.#element.classList.toggle("is-problem", isProblem);
    this.#element.replaceChildren(...(text ? [make("span", "", text)] : []));
    if (action) this.#element.append(button("link", action[1], action[0]));
  }
}
