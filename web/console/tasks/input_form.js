// A control for each of a task's parameters, of the kind that its type calls for.
import { make } from "../shared.js";
import { asText, choiceValue, exactValue, jsonValue, numberValue, timeValue } from "./values.js";

/**
 * The type that the gateway takes a parameter for.
 * @param {any} schema
 * @returns {string}
 */
export function typeOf(schema) {
  const named = [schema?.type].flat().find((type) => type && type !== "null");
  const other = schema?.anyOf?.find((/** @type {any} */ one) => one?.type !== "null");
  return named ?? (other ? typeOf(other) : typeof schema?.enum?.[0] === "number" ? "number" : "string");
}

/**
 * @param {string} label
 * @param {any} schema
 * @param {unknown} value
 * @param {boolean} required
 */
function valueFor(label, schema, value, required) {
  const type = typeOf(schema);
  const looks = { required, placeholder: asText(schema.default) };
  if (Array.isArray(schema.enum) || type === "boolean") {
    /** @type {unknown[]} */
    const choices = schema.enum ?? [true, false];
    /** @param {unknown} one */
    const words = (one) => (typeof one === "boolean" ? (one ? "Yes" : "No") : asText(one));
    const none = schema.default === undefined ? "" : `The default: ${words(schema.default)}`;
    /** @type {[unknown, string][]} */
    const options = choices.map((one) => [one, words(one)]);
    return choiceValue(label, value, [[undefined, none], ...options], { required });
  }
  if (type === "number" || type === "integer")
    return numberValue(label, value, { ...looks, step: type === "integer" ? "1" : "any" });
  if (type !== "string")
    return jsonValue(label, value, { required, placeholder: looks.placeholder || `A JSON ${type}` });
  if (schema.format === "date-time") return timeValue(label, value, looks);
  if (schema.format === "date") return exactValue(label, value, { ...looks, type: "date" });
  return exactValue(label, value, { ...looks, inputMode: schema.format === "email" ? "email" : "text" });
}

/**
 * @param {any} parameters a task's
 * @param {Record<string, unknown>} given the values to begin with
 * @returns {{element: HTMLElement, read: () => Record<string, unknown>}}
 */
export function inputForm(parameters, given) {
  const known = new Map(Object.entries(given));
  const values = Object.entries(parameters?.properties ?? {}).map(([name, schema]) => {
    const required = Boolean(parameters.required?.includes(name)) && schema.default === undefined;
    const value = valueFor(schema.title || name, schema, known.get(name), required);
    const element = make("div", "", value.element);
    if (schema.description) {
      value.control.ariaDescription = schema.description;
      element.append(make("p", "quiet hint", schema.description));
    }
    return { name, element, read: value.read };
  });
  const element = make("div", "fields is-wide", ...values.map((value) => value.element));
  const others = parameters?.additionalProperties ? given : {};
  return {
    element,
    read: () => ({ ...others, ...Object.fromEntries(values.map(({ name, read }) => [name, read()])) }),
  };
}
