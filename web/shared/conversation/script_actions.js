// The actions of one script. There may be thousands, so only the latest are drawn until more are asked for.
import { button, make } from "./dom.js";

/** @typedef {{call: import("./step.js").Call, result?: import("./step.js").Result}} Action */

const SHOWN_AT_FIRST = 5;
const SHOWN_PER_PRESS = 100;

export class ScriptActions {
  /** @type {Action[]} */
  #actions = [];
  /** @type {Map<string, number>} by the call's id */
  #positions = new Map();
  #mostShown = SHOWN_AT_FIRST;
  #hiddenCount = 0;
  #failedCount = 0;
  #count = make("span", "");
  #earlier = button("script-earlier", () => this.#showEarlier(), "Show earlier ones");
  #list = make("div", "");
  #draw;

  /** @param {(action: Action) => HTMLElement[]} draw */
  constructor(draw) {
    this.#draw = draw;
    const head = make("p", "script-count", this.#count, this.#earlier);
    this.element = make("div", "script-actions", head, this.#list);
    // A screen reader would otherwise read out every one.
    Object.assign(this.element, { role: "group", ariaLabel: "The script's actions", ariaLive: "off" });
  }

  /** @param {import("./step.js").Call} call */
  call(call) {
    this.#positions.set(call.call_id, this.#actions.length);
    this.#actions.push({ call });
    this.#list.append(this.#row({ call }));
    if (this.#actions.length - this.#hiddenCount > this.#mostShown) {
      this.#list.firstElementChild?.remove();
      this.#hiddenCount++;
    }
    this.#showCount();
  }

  /** @param {import("./step.js").Result} result */
  result(result) {
    const position = this.#positions.get(result.call_id);
    if (position === undefined) return;
    const action = Object.assign(this.#actions[position], { result });
    this.#list.children[position - this.#hiddenCount]?.replaceWith(this.#row(action));
    if (result.is_error) this.#failedCount++;
    this.#showCount();
  }

  /** @param {Action} action */
  #row(action) {
    return make("div", "", ...this.#draw(action));
  }

  #showEarlier() {
    const earlier = this.#actions.slice(Math.max(0, this.#hiddenCount - SHOWN_PER_PRESS), this.#hiddenCount);
    this.#list.prepend(...earlier.map((action) => this.#row(action)));
    this.#hiddenCount -= earlier.length;
    this.#mostShown += SHOWN_PER_PRESS;
    if (this.#hiddenCount === 0) this.#list.querySelector("summary")?.focus();
    this.#showCount();
  }

  #showCount() {
    const { length } = this.#actions;
    const failures = this.#failedCount > 0 ? `, ${this.#failedCount.toLocaleString()} failed` : "";
    this.#count.textContent = `${length.toLocaleString()} action${length === 1 ? "" : "s"}${failures}`;
    this.#earlier.hidden = this.#hiddenCount === 0;
  }
}
