// Controls that each edit one JSON value.
import { make } from "../shared.js";
import { field, input, messageOf, select } from "../widgets.js";

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Control */
/** @typedef {{element: HTMLElement, control: Control, read: () => any}} Value it reads undefined when empty */
/** @typedef {{placeholder?: string, required?: boolean} & Record<string, unknown>} Looks the control's properties */

/** @param {unknown} value */
export function asText(value) {
  if (value === undefined || value === null) return "";
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** @param {unknown} value @returns {value is Record<string, any>} */
export function isObject(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/**
 * @param {string} text
 * @param {string} label of the control that it is from
 */
export function parseJson(text, label) {
  try {
    return JSON.parse(text);
  } catch (problem) {
    throw new Error(`“${label}” is not JSON. ${messageOf(problem)}`);
  }
}

/** @param {Looks} looks */
const textArea = (looks) => Object.assign(make("textarea", ""), { rows: 2, spellcheck: false }, looks);

/**
 * A value that is not edited comes back exactly, even if the control cannot show all of it.
 * @param {string} label
 * @param {Control} control
 * @param {unknown} value
 * @param {string} shown
 * @param {(text: string) => unknown} parse
 * @returns {Value}
 */
function valueIn(label, control, value, shown, parse) {
  control.value = shown;
  const untouched = control.value;
  const read = () => {
    if (control.value === untouched) return value;
    return control.value.trim() ? parse(control.value) : undefined;
  };
  return { element: field(label, control), control, read };
}

/** @param {string} label @param {unknown} value @param {Looks} looks */
export function textValue(label, value, looks = {}) {
  return valueIn(label, input(looks), value, asText(value), (text) => text.trim());
}

/** @param {string} label @param {unknown} value @param {Looks} looks */
export function exactValue(label, value, looks = {}) {
  return valueIn(label, input(looks), value, asText(value), String);
}

/** @param {string} label @param {unknown} value @param {Looks} looks */
export function linesValue(label, value, looks = {}) {
  return valueIn(label, textArea(looks), value, asText(value), (text) => text.trim());
}

/** @param {string} label @param {unknown} value @param {Looks} looks */
export function numberValue(label, value, looks = {}) {
  return valueIn(label, input({ type: "number", ...looks }), value, asText(value), Number);
}

/** @param {string} label @param {unknown} value a list of words @param {Looks} looks */
export function wordsValue(label, value, looks = {}) {
  const shown = [value].flat().map(asText).join(", ");
  return valueIn(label, input(looks), value, shown, (text) => text.split(/[\s,]+/).filter(Boolean));
}

/** @param {string} label @param {unknown} value @param {Looks} looks */
export function jsonValue(label, value, looks = {}) {
  const shown = JSON.stringify(value, null, 2) ?? "";
  const control = textArea({ className: "json", ...looks });
  return valueIn(label, control, value, shown, (text) => parseJson(text, label));
}

/** @param {string} label @param {unknown} value in RFC 3339, edited in the reader's zone @param {Looks} looks */
export function timeValue(label, value, looks = {}) {
  const time = new Date(asText(value));
  const local = new Date(time.getTime() - time.getTimezoneOffset() * 60000).toJSON()?.slice(0, 16) ?? "";
  const control = input({ type: "datetime-local", ...looks });
  return valueIn(label, control, value, local, (text) => new Date(text).toISOString());
}

/**
 * @param {string} label
 * @param {unknown} value it is offered too, if it is none of the choices
 * @param {[value: unknown, label: string][]} choices
 * @param {Looks} looks
 */
export function choiceValue(label, value, choices, looks = {}) {
  /** @param {unknown} one */
  const codeOf = (one) => JSON.stringify(one) ?? "";
  /** @type {[string, string][]} */
  const options = choices.map(([one, words]) => [codeOf(one), words]);
  if (!options.some(([code]) => code === codeOf(value))) options.push([codeOf(value), asText(value)]);
  return valueIn(label, Object.assign(select(options), looks), value, codeOf(value), JSON.parse);
}
