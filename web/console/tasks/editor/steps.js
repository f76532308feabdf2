// The editor's steps.
import { make } from "../../shared.js";
import { choiceValue, jsonValue, linesValue, numberValue, textValue } from "../values.js";
import { more, optional, otherFields, readAll, repeated } from "./parts.js";

/** @type {[unknown, string][]} */
const REPLAYS = [
  [undefined, "In batches"],
  [true, "Always"],
  [false, "Never"],
];

/** @param {Record<string, unknown>} step */
function stepPart({ intent, url, approval, ...folded } = {}) {
  const { name, retries, replay, context, output_schema, ...rest } = folded;
  const values = {
    intent: linesValue("Intent", intent, {
      required: true,
      placeholder: `fill Name with \${name} and click Submit`,
    }),
    url: textValue("Page to open first", url, { inputMode: "url", placeholder: "Stay on the same page" }),
    name: textValue("Step's name", name, { placeholder: "Its number" }),
    retries: numberValue("Retries", retries, { min: "0", max: "10", placeholder: "0" }),
    replay: choiceValue("Replay recorded actions", replay, REPLAYS),
    context: linesValue("Text to work from", context),
    output_schema: jsonValue("Output's JSON Schema", output_schema),
  };
  const question = textValue("Question", typeof approval === "string" ? approval : undefined, {
    placeholder: "The intent itself",
  });
  const asking = optional(
    "Wait for a yes before this step",
    Boolean(approval),
    () => question.read() ?? true,
    question.element,
  );
  const others = otherFields(rest, '{"timeout_s": 120}');
  const element = make(
    "div",
    "stack",
    values.intent.element,
    values.url.element,
    asking.element,
    more(
      folded,
      make("div", "fields", values.name.element, values.retries.element, values.replay.element),
      values.context.element,
      values.output_schema.element,
      others.element,
    ),
  );
  const read = () => readAll({ ...values, approval: asking }, others);
  return { element, read };
}

/** @param {Record<string, unknown>[]} steps */
export function stepsPart(steps) {
  return repeated("Step", steps, stepPart, { isOrdered: true });
}
