// What the editor's sections are made of.
import { button, make } from "../../shared.js";
import { checkField, input } from "../../widgets.js";
import { isObject, jsonValue } from "../values.js";

/** @typedef {{element: HTMLElement, read: () => any}} Part */

/**
 * The fields of an object that have no control of their own, so that they are kept and can be edited.
 * @param {Record<string, unknown>} fields
 * @param {string} placeholder
 * @returns {Part}
 */
export function otherFields(fields, placeholder) {
  const label = "Other fields, as JSON";
  const value = jsonValue(label, Object.keys(fields).length > 0 ? fields : undefined, { placeholder });
  const read = () => {
    const given = value.read() ?? {};
    if (!isObject(given)) throw new Error(`“${label}” must be an object, like ${placeholder}.`);
    return given;
  };
  return { element: value.element, read };
}

/**
 * Folds away what is seldom needed, and says which fields in there have a value.
 * @param {Record<string, unknown>} fields
 * @param {...HTMLElement} content
 */
export function more(fields, ...content) {
  const names = Object.keys(fields).filter((name) => fields[name] !== undefined);
  const summary = make("summary", "quiet", names.length > 0 ? `More: ${names.join(", ")}` : "More");
  const element = make("details", "", summary, make("div", "stack", ...content));
  // A browser cannot point at a mistake that is folded away.
  element.addEventListener("invalid", () => element.toggleAttribute("open", true), { capture: true });
  return element;
}

/**
 * Controls that count only while a box is ticked.
 * @param {string} label
 * @param {boolean} checked
 * @param {() => unknown} read
 * @param {...HTMLElement} content
 * @returns {Part}
 */
export function optional(label, checked, read, ...content) {
  const box = input({ type: "checkbox", checked });
  const group = make("fieldset", "stack bare", ...content);
  const follow = () => Object.assign(group, { hidden: !box.checked, disabled: !box.checked });
  box.addEventListener("change", follow);
  follow();
  return {
    element: make("div", "stack", checkField(label, box), group),
    read: () => (box.checked ? read() : undefined),
  };
}

/**
 * A list whose items are added, removed and perhaps moved. Each of those is a `change` event.
 * @template Item
 * @param {string} noun such as "Step"
 * @param {Item[]} items
 * @param {(item?: Item) => Part} partFor with no item, an empty one
 * @param {{isOrdered?: boolean}} options
 * @returns {Part}
 */
export function repeated(noun, items, partFor, { isOrdered = false } = {}) {
  const list = make("div", "stack");
  /** @type {WeakMap<Element, Part>} */
  const parts = new WeakMap();
  const renumber = () => {
    for (const [at, legend] of list.querySelectorAll(".item > legend").entries())
      legend.textContent = `${noun} ${at + 1}`;
    list.dispatchEvent(new Event("change", { bubbles: true }));
  };

  /** @param {Item} [item] */
  const append = (item) => {
    const part = partFor(item);
    const moveUp = () => {
      group.after(group.previousElementSibling ?? "");
      renumber();
      if (!group.previousElementSibling) group.querySelector("textarea")?.focus();
    };
    const remove = () => {
      group.remove();
      renumber();
      add.focus();
    };
    const tools = make(
      "div",
      "actions",
      isOrdered ? button("link move-up", moveUp, "Move up") : "",
      button("link is-danger", remove, "Remove"),
    );
    const group = make("fieldset", "item", make("legend", ""), part.element, tools);
    parts.set(group, part);
    list.append(group);
    renumber();
    return group;
  };
  const addOne = () => /** @type {HTMLElement | null} */ (append().querySelector("input, textarea"))?.focus();
  const add = button("button", addOne, `Add a ${noun.toLowerCase()}`);
  for (const item of items) append(item);

  const read = () =>
    [...list.children].map((group, at) => {
      try {
        return parts.get(group)?.read();
      } catch (problem) {
        throw new Error(`${noun} ${at + 1}: ${/** @type {Error} */ (problem).message}`);
      }
    });
  return { element: make("div", "stack", list, make("p", "", add)), read };
}

/**
 * @param {string} plural
 * @param {[name: string, value: unknown][]} entries
 */
export function byName(plural, entries) {
  const repeat = entries.find(([name], at) => entries.findIndex(([other]) => other === name) < at);
  if (repeat) throw new Error(`Two ${plural} are named ${repeat[0]}. Rename or remove one.`);
  return Object.fromEntries(entries);
}

/**
 * The object that these parts describe. A control that has a value wins over the other fields.
 * @param {Record<string, Pick<Part, "read">>} parts by the name of their field
 * @param {Pick<Part, "read">} others
 * @returns {Record<string, any>}
 */
export function readAll(parts, others) {
  const given = Object.entries(parts).map(([name, part]) => [name, part.read()]);
  return { ...others.read(), ...Object.fromEntries(given.filter(([, value]) => value !== undefined)) };
}
