// All of a task's definition as controls. A field that has no control of its own is kept as it is.
import { make } from "../../shared.js";
import { card, suggest } from "../../widgets.js";
import { choiceValue, exactValue, numberValue, textValue, wordsValue } from "../values.js";
import { parametersPart } from "./parameters.js";
import { more, optional, otherFields, readAll } from "./parts.js";
import { schedulePart } from "./schedule.js";
import { secretsPart } from "./secrets.js";
import { stepsPart } from "./steps.js";

/** @type {[unknown, string][]} */
const CONFIRMS = [
  [undefined, "As the key is set"],
  ["none", "Never"],
  ["risky", "Risky actions"],
  ["all", "Every action"],
];

/** @param {string} text */
const hint = (text) => make("p", "quiet hint", text);

/**
 * @param {Record<string, unknown> | undefined} webhook
 * @param {boolean} isStored
 */
function webhookPart(webhook, isStored) {
  const { url, secret, ...rest } = webhook ?? {};
  const values = {
    url: textValue("Webhook's address", url, { required: true, placeholder: "https://example.com/hook" }),
    secret: exactValue("Signing secret", secret, {
      type: "password",
      autocomplete: "new-password",
      placeholder: webhook && isStored ? "Stored. Type to replace it" : "Leave empty to get a new one",
    }),
  };
  return optional(
    "Tell a server when it ends or needs a person",
    Boolean(webhook),
    () => readAll(values, { read: () => rest }),
    make("div", "fields is-wide", values.url.element, values.secret.element),
  );
}

/**
 * @param {Record<string, any>} definition
 * @param {object} known
 * @param {HTMLElement} known.name the control for the task's name
 * @param {boolean} known.isStored whether the gateway has this task, and so its secrets
 * @param {string[]} known.missing the secrets that it lacks all the same
 * @param {Promise<string[]>} known.profiles the names of the saved logins
 * @returns {import("./parts.js").Part}
 */
export function taskForm(definition, { name, isStored, missing, profiles }) {
  const { description, steps, parameters, secrets, profile, schedule, webhook, ...settings } = definition;
  const { model, allowed_domains, confirm, rows_per_session, ...rest } = settings;
  const typed = parametersPart(parameters ?? undefined);
  const parts = {
    description: textValue("Description", description, { placeholder: "What it does, also for MCP clients" }),
    steps: stepsPart(steps),
    parameters: typed,
    profile: textValue("Saved login", profile, { placeholder: "None" }),
    secrets: secretsPart(secrets ?? {}, (secret) => isStored && !missing.includes(secret)),
    schedule: schedulePart(schedule ?? undefined, typed),
    webhook: webhookPart(webhook ?? undefined, isStored),
    model: textValue("Model", model, { placeholder: "The gateway's default" }),
    allowed_domains: wordsValue("Allowed domains", allowed_domains, {
      placeholder: "Any that the key allows",
    }),
    confirm: choiceValue("Ask first", confirm, CONFIRMS),
    rows_per_session: numberValue("Rows in one session", rows_per_session, { min: "1", placeholder: "1" }),
  };
  const others = otherFields(rest, '{"locale": "nb-NO"}');
  profiles.then((names) =>
    parts.profile.element.after(
      suggest(
        parts.profile.control,
        "profiles",
        names.map((one) => [one, ""]),
      ),
    ),
  );
  const element = make(
    "div",
    "stack",
    make("div", "fields is-wide", name, parts.description.element),
    card(
      "Steps",
      hint(
        `They run in order, in one session. \${NAME} stands for a parameter, and \${STEP.text} for an earlier answer.`,
      ),
      parts.steps.element,
    ),
    card(
      "Parameters",
      hint("The values that differ between runs, or between the rows of a file."),
      typed.element,
    ),
    card(
      "Signing in",
      hint(
        "A saved login keeps cookies between runs. Write a secret as {{NAME}} in a step: the model never sees it.",
      ),
      parts.profile.element,
      parts.secrets.element,
    ),
    card("Schedule", parts.schedule.element),
    card("Webhook", parts.webhook.element),
    card(
      "Session",
      make(
        "div",
        "fields",
        ...[parts.model, parts.allowed_domains, parts.confirm, parts.rows_per_session].map(
          (one) => one.element,
        ),
      ),
      more(rest, others.element),
    ),
  );
  return { element, read: () => readAll(parts, others) };
}
