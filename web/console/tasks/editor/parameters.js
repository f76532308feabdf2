// The editor's parameters, which are a JSON Schema.
import { make } from "../../shared.js";
import { checkField, input } from "../../widgets.js";
import { typeOf } from "../input_form.js";
import { asText, choiceValue, exactValue, linesValue, parseJson, textValue } from "../values.js";
import { byName, more, otherFields, readAll, repeated } from "./parts.js";

/** @type {[unknown, string][]} */
const KINDS = [
  [{ type: "string" }, "Text"],
  [{ type: "number" }, "Number"],
  [{ type: "integer" }, "Whole number"],
  [{ type: "boolean" }, "Yes or no"],
  [{ type: "string", format: "date" }, "Date"],
  [{ type: "string", format: "date-time" }, "Date and time"],
  [{ type: "string", format: "email" }, "Email address"],
  [{ type: "array" }, "List"],
  [{ type: "object" }, "Object"],
];

/**
 * @param {string} text
 * @param {string} type
 * @param {string} label
 */
function typed(text, type, label) {
  if (type === "string") return text;
  if (type === "boolean" && /^(yes|no)$/i.test(text.trim())) return /yes/i.test(text);
  return parseJson(text, label);
}

/** @param {{name?: string, schema: Record<string, any>, isRequired: boolean}} parameter */
function parameterPart({ name, schema, isRequired } = { schema: { type: "string" }, isRequired: true }) {
  const { type, format, default: fallback, ...folded } = schema;
  const { title, description, enum: choices, ...rest } = folded;
  const named = textValue("Name", name, { required: true });
  const kind = choiceValue("Type", { type, format }, type ? KINDS : [[{ format }, "Not named"], ...KINDS]);
  const usual = exactValue("Default", asText(fallback), { placeholder: "None" });
  const required = input({ type: "checkbox", checked: isRequired });
  const values = { title: textValue("Label", title), description: textValue("Description", description) };
  const choiceLines = Array.isArray(choices) ? choices.map(asText).join("\n") : "";
  const listed = linesValue("Choices, one on each line", choiceLines, { placeholder: "Any value" });
  const others = otherFields(rest, '{"maxLength": 40}');

  const read = () => {
    const own = { ...readAll(values, others), ...kind.read() };
    const [now, hasSameType] = [typeOf(own), typeOf(own) === typeOf({ ...rest, type })];
    /** @type {string[]} */
    const [text = "", lines = ""] = [usual.read(), listed.read()];
    if (hasSameType && text === asText(fallback)) own.default = fallback;
    else if (text) own.default = typed(text, now, "Default");
    if (hasSameType && lines === choiceLines) own.enum = choices;
    else if (lines) own.enum = lines.split(/\s*\n\s*/).map((line) => typed(line, now, "Choices"));
    return { name: named.read() ?? "", schema: own, isRequired: required.checked };
  };
  const element = make(
    "div",
    "stack",
    make("div", "fields", named.element, kind.element, usual.element, checkField("Required", required)),
    more(
      folded,
      make("div", "fields", values.title.element, values.description.element),
      listed.element,
      others.element,
    ),
  );
  return { element, read };
}

/**
 * @param {Record<string, any> | undefined} parameters
 * @returns {import("./parts.js").Part}
 */
export function parametersPart(parameters) {
  const { properties, required, ...rest } = parameters ?? { type: "object" };
  const items = Object.entries(properties ?? {}).map(([name, schema]) => ({
    name,
    schema,
    isRequired: Boolean(required?.includes(name)),
  }));
  const list = repeated("Parameter", items, parameterPart);
  const read = () => {
    /** @type {typeof items} */
    const all = list.read();
    if (all.length === 0 && !rest.additionalProperties) return undefined;
    const needed = all.filter((one) => one.isRequired).map((one) => one.name);
    // The gateway lists the properties by name, so this keeps the order that the task had.
    needed.sort((one, other) => (required?.indexOf(one) ?? 0) - (required?.indexOf(other) ?? 0));
    return {
      ...rest,
      properties: byName(
        "parameters",
        all.map(({ name, schema }) => [name, schema]),
      ),
      required: needed.length > 0 ? needed : undefined,
    };
  };
  return { element: list.element, read };
}
