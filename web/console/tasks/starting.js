// The forms that start a task: once, or for each row of a file.
import { make, newIdempotencyKey } from "../shared.js";
import { attemptOnce, field, form, input, problemLine, select } from "../widgets.js";
import { inputForm } from "./input_form.js";
import { limitFields } from "./limits.js";
import { taskPath } from "./places.js";

/** @typedef {import("../context.js").Context} Context */

/** @type {[string, string][]} */
const ENCODINGS = [
  ["", "Unicode"],
  ["windows-1252", "Western (Windows)"],
  ["windows-1250", "Central European (Windows)"],
  ["windows-1251", "Cyrillic (Windows)"],
  ["shift_jis", "Japanese (Shift JIS)"],
  ["gb18030", "Chinese (GB 18030)"],
];

/**
 * As the steps use them, since the gateway keeps them by name.
 * @param {any} task
 * @returns {[name: string, schema: any][]}
 */
function parametersInOrder({ parameters, steps }) {
  const text = JSON.stringify(steps);
  /** @param {string} name */
  const placeOf = (name) => text.split(`\${${name}}`)[0].length;
  return Object.entries(parameters?.properties ?? {}).sort(([one], [other]) => placeOf(one) - placeOf(other));
}

/**
 * @param {Context} context
 * @param {any} task
 */
export function runForm({ client }, task) {
  const schemas = parametersInOrder(task);
  const defaults = Object.fromEntries(schemas.map(([name, schema]) => [name, schema.default]));
  const values = inputForm({ ...task.parameters, properties: Object.fromEntries(schemas) }, defaults);
  const problem = problemLine();
  const start = make("button", "button is-primary", "Run");
  const submit = () =>
    attemptOnce(problem, start, async () => {
      const { run_id } = await client.request("POST", taskPath(task.name, "/runs"), { input: values.read() });
      location.hash = `#/runs/${run_id}`;
    });
  const fields = schemas.length > 0 ? values.element : make("p", "quiet", "This task takes no values.");
  return form("card", submit, make("h2", "", "Run it once"), fields, problem, make("p", "", start));
}

/**
 * @param {Context} context
 * @param {any} task
 */
export function batchForm({ upload }, task) {
  const picker = input({ type: "file", required: true, accept: ".csv,.tsv,.txt,.json" });
  const encoding = select(ENCODINGS);
  const limits = limitFields({});
  limits.element.append(field("The file's encoding", encoding));
  const problem = problemLine();
  const start = make("button", "button", "Start batch");
  // If an answer is lost, the same form sent again starts no second batch.
  let idempotencyKey = newIdempotencyKey();

  const submit = () =>
    attemptOnce(problem, start, async () => {
      const [file] = picker.files ?? [];
      // A browser will not read a file that was saved again after it was chosen, as after mending a row.
      const bytes = await file.arrayBuffer().catch(() => {
        picker.value = "";
        throw new Error(`${file.name} has changed, or cannot be read. Choose it again.`);
      });
      const given = Object.entries(limits.read()).filter(([, value]) => value !== undefined);
      const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
      const type = /\.json$/i.test(file.name) ? "application/json" : "text/csv";
      const { batch_id } = await upload(`${taskPath(task.name, "/batches")}?${query}`, new Blob([bytes]), {
        "Content-Type": encoding.value ? `${type}; charset=${encoding.value}` : type,
        "Idempotency-Key": idempotencyKey,
      });
      location.hash = `#/batches/${batch_id}`;
    });
  const names = parametersInOrder(task).map(([name]) => name);
  const columns = names.length > 0 ? `It needs a column for each parameter: ${names.join(", ")}. ` : "";
  const element = form(
    "card",
    submit,
    make("h2", "", "Run it for each row of a file"),
    field("CSV or JSON file", picker),
    make("p", "quiet hint", `${columns}All rows are checked before any runs.`),
    limits.element,
    problem,
    make("p", "actions", start, make("span", "quiet while-busy", "Checking the rows…")),
  );
  element.addEventListener("change", () => {
    idempotencyKey = newIdempotencyKey();
  });
  return element;
}
