// The one line above the composer. A passing message hides the standing one until it is cleared.
import { button, byId, make } from "./conversation/dom.js";

/** @typedef {{text: string, isProblem?: boolean, action?: [label: string, act: () => void]}} Message */

export class Notice {
  #element = byId("notice", HTMLElement);
  /** @type {Message | undefined} */
  #passing;
  /** @type {Message | undefined} */
  #standing;
  #drawn = "";

  /** @param {Message | undefined} message */
  set passing(message) {
    this.#passing = message;
    this.#draw();
  }

  /** @param {Message | undefined} message */
  set standing(message) {
    this.#standing = message;
    this.#draw();
  }

  #draw() {
    const { text = "", isProblem = false, action } = this.#passing ?? this.#standing ?? {};
    // Drawing it again would take the focus from its button.
    if (text === this.#drawn) return;
    this.#drawn = text;
    this.#element.classList.toggle("is-problem", isProblem);
    this.#element.replaceChildren(...(text ? [make("span", "", text)] : []));
    if (action) this.#element.append(button("link", action[1], action[0]));
  }
}
