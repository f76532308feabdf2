// Keeps watch on the fields of the last fill, up to the next action, as a page may undo them at any time.
import { Refusal } from "../base/calls.js";
import { isFormatted } from "../dom/formats.js";
import { isPassword } from "../dom/passwords.js";
import { checkedState } from "../dom/roles.js";
import { fieldValue, shownValue } from "../dom/values.js";

/** @typedef {{field: import("./field.js").Field, state: string}} Watched */

/** @param {Element} element */
function stateOf(element) {
  return element.matches("[type=checkbox], [type=radio], [aria-checked]")
    ? String(checkedState(element))
    : fieldValue(element);
}

/** @param {Watched} watched gives "" unless the page has emptied or changed it */
function undoneLine({ field, state }) {
  const { element } = field;
  const now = field.isGone ? state : stateOf(element);
  if (now === state || (!isPassword(element) && isFormatted(now, state))) return "";
  if (!now && field.isEchoed([state])) return "";
  const holding =
    now === "true" || now === "false"
      ? `is ${now === "true" ? "checked" : "unchecked"}`
      : `holds ${shownValue(element)}`;
  return `${field.subject} was set, but the page then changed it: it ${holding}.\n`;
}

class FillWatch {
  /** The same for the fields of one call. */
  batch = "";
  #hasEnded = false;
  /** @type {Map<Element, Watched>} */
  #fields = new Map();

  /** @param {string} batch */
  begin(batch) {
    [this.batch, this.#hasEnded] = [batch, false];
    this.#fields.clear();
  }

  /** @param {Watched["field"]} field as it is now */
  add(field) {
    this.#fields.set(field.element, { field, state: stateOf(field.element) });
  }

  /** @param {Element} element */
  has(element) {
    return this.#fields.has(element);
  }

  /** @param {Element} element */
  drop(element) {
    this.#fields.delete(element);
  }

  undoneLines() {
    return [...this.#fields.values()].map(undoneLine).join("");
  }

  /** Gives the lines for the fill's own result. */
  endFill() {
    const lines = this.undoneLines();
    this.#hasEnded = true;
    this.noteListing();
    return lines;
  }

  /** What a listing of the page shows as undone is no news any more. */
  noteListing() {
    if (!this.#hasEnded) return;
    for (const [element, watched] of this.#fields) if (undoneLine(watched)) this.drop(element);
  }

  /**
   * Ends the watch.
   * @param {boolean} maySubmit whether the action that begins could send the fields off
   */
  beginAction(maySubmit) {
    const wentBack = [...this.#fields.values()].filter(({ field }) => field.value === field.before);
    const lines = maySubmit && this.#hasEnded ? wentBack.map(undoneLine).join("") : "";
    this.begin("");
    if (lines)
      throw new Refusal(`Nothing was done. ${lines}Fill it again, or repeat this call to go on as it is.`);
  }
}

export const fillWatch = new FillWatch();
