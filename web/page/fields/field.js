// A field while it is being filled: the element that it now is, what it held before, and what has appeared since.
import { secretFields } from "../base/secrets.js";
import { capitalized, fold, quoteAll } from "../base/text.js";
import { isFormatted } from "../dom/formats.js";
import { nameOf } from "../dom/names.js";
import { isPassword } from "../dom/passwords.js";
import { listensTo } from "../dom/revealed.js";
import { DIALOGS, isTextInput, roleOf } from "../dom/roles.js";
import { holds, lineage } from "../dom/tree.js";
import { fieldValue, shownValue } from "../dom/values.js";
import { changeCount, pageTimerCount } from "../dom/waiting.js";
import { itemsNearScreen } from "../outline/outline.js";
import { choicesIn, frameOf } from "./chips.js";

export const KEY_EVENTS = ["keydown", "keypress", "keyup"];
/** How far a field may move when it is drawn anew, if it has twins. */
const SAME_PLACE_PIXELS = 10;

/** Whether the field says that it offers options for what is typed. @param {Element} field */
export function suggests(field) {
  // The browser draws a datalist itself, and its field takes any text.
  if (field.hasAttribute("list")) return false;
  const stated =
    "[role=combobox], [aria-autocomplete=list], [aria-autocomplete=both], [aria-haspopup=listbox]";
  return field.matches(`${stated}, [role=combobox] *, [class*=autocomplete i], [class*=typeahead i]`);
}

/** @param {Element} element */
function identityOf(element) {
  // One plain element is much like any other.
  const isPlain = roleOf(element) === "";
  return [
    isPlain ? `${element.classList[0]} ${element.closest("[id]")?.id}` : "",
    element.getAttribute("type"),
    element.getAttribute("name"),
    nameOf(element, roleOf(element)),
  ].join();
}

export class Field {
  #element;
  #around;
  #place;
  #identity;
  #shown;
  /** @type {Set<Element>} the search boxes of its list that this fill typed in */
  filters = new Set();
  /** This fill has opened its list, and `aria-expanded` did not follow. */
  isOpenUnannounced = false;

  /**
   * @param {import("../outline/targets.js").Target} target
   * @param {boolean} [isLast] whether no other field follows in this call
   */
  constructor(target, isLast = true) {
    const { element } = target;
    this.target = target;
    this.isLast = isLast;
    this.description = target.description;
    this.subject = capitalized(target.description);
    this.#element = element;
    this.#around = lineage(element);
    this.#place = element.getBoundingClientRect();
    this.#identity = identityOf(element);
    this.before = fieldValue(element);
    this.shownBefore = shownValue(element);
    this.changesBefore = changeCount;
    this.timersBefore = pageTimerCount();
    /** Whether a script may react to it. Only then is the page worth a look, or a wait. */
    this.isScripted =
      !element.matches("input, textarea, select") ||
      suggests(element) ||
      element.matches("[role=combobox]") ||
      this.hears("input", "change", "blur", "focusout", ...KEY_EVENTS);
    const isDrawn = this.isScripted && !element.matches("select, [type=checkbox], [type=radio]");
    this.#shown = new Map((isDrawn ? itemsNearScreen() : []).map(({ node, name }) => [node, name]));
  }

  /** If the page has drawn the field anew, this is the one that took its place. */
  get element() {
    const old = this.#element;
    if (old.isConnected) return old;
    const outer = this.#around.find((element) => element.isConnected);
    const twins = [...(outer?.querySelectorAll(old.localName) ?? [])].filter(
      (other) => other.checkVisibility() && identityOf(other) === this.#identity,
    );
    const isInPlace = (/** @type {Element} */ other) => {
      const { x, y } = other.getBoundingClientRect();
      return twins.length === 1 || Math.hypot(x - this.#place.x, y - this.#place.y) < SAME_PLACE_PIXELS;
    };
    this.#element = twins.find(isInPlace) ?? old;
    const placeholder = secretFields.get(old);
    if (placeholder) secretFields.set(this.#element, placeholder);
    return this.#element;
  }

  get value() {
    return fieldValue(this.element);
  }

  /** What a drawn select shows around its empty input. */
  get drawnChoices() {
    const { element } = this;
    const isDrawn = !this.value && suggests(element) && frameOf(element) !== element;
    return isDrawn ? choicesIn(element).map(({ name }) => name) : [];
  }

  get isGone() {
    return !this.element.checkVisibility({ visibilityProperty: true });
  }

  /** Whether the page has set a timer since the fill began or `forgetTimers`, so that it may have more to do. */
  get hasSetTimers() {
    return pageTimerCount() !== this.timersBefore;
  }

  forgetTimers() {
    this.timersBefore = pageTimerCount();
  }

  /** Whether a script listens on the field or around it. @param {string[]} events */
  hears(...events) {
    return [...this.#around, document].some((node) => listensTo(node, ...events));
  }

  /** @param {string} text */
  holds(text) {
    const { element, value } = this;
    if (value === text) return true;
    if (!isTextInput(element))
      return value === text.replace(/\s+/g, " ").trim() || fold(value) === fold(text);
    return !isPassword(element) && (text ? isFormatted(value, text) : !/[\p{L}\p{N}]/u.test(value));
  }

  /** What it holds, and what it held if that differs. */
  account() {
    if (this.isGone) return `It held ${this.shownBefore}, and is now gone.`;
    const now = shownValue(this.element);
    const choices = this.drawnChoices;
    if (choices.length > 0) return `It shows ${quoteAll(choices)}.`;
    return this.value === this.before
      ? `It still holds ${now}.`
      : `It held ${this.shownBefore}, and now holds ${now}.`;
  }

  /** What has come on view since the fill began, apart from what was only drawn again. */
  freshItems() {
    if (changeCount === this.changesBefore && !this.isScripted) return [];
    const redrawn = [...this.#shown].flatMap(([node, name]) => (node.isConnected ? [] : name));
    return itemsNearScreen().filter(({ node, name, element }) => {
      if (this.#shown.get(node) === name || (holds(element, this.element) && node === element)) return false;
      const at = redrawn.indexOf(name);
      if (at >= 0) redrawn.splice(at, 1);
      return at < 0;
    });
  }

  /** @param {Node} node whether it was on view before the fill */
  showed(node) {
    return this.#shown.has(node);
  }

  /** Whether the page has put the texts on view, other than in an option or a complaint. @param {string[]} texts */
  isEchoed(texts) {
    if (this.element.ariaInvalid === "true") return false;
    const others = "[role=option], [role=alert], [class*=error i], [class*=invalid i]";
    // A dialog that comes up quotes the text to question or refuse it.
    const isInOtherDialog = (/** @type {Element} */ element) => {
      const dialog = element.closest(DIALOGS);
      return dialog !== null && !this.#around.includes(dialog);
    };
    const fresh = this.freshItems().filter(
      ({ element }) => !element.closest(others) && !isInOtherDialog(element),
    );
    return texts.every((text) => fresh.some(({ name }) => fold(name).includes(fold(text))));
  }
}
