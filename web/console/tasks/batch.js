// One batch: its progress and its rows.
import { Listing } from "../listing.js";
import { button, formatCost, make } from "../shared.js";
import { saveFile } from "../transfers.js";
import {
  attempt,
  attemptOnce,
  checkField,
  confirmingButton,
  facts,
  field,
  form,
  input,
  link,
  page,
  problemLine,
  select,
  when,
} from "../widgets.js";
import { cannotShow, Follower } from "./following.js";
import { limitFields } from "./limits.js";
import { taskLink } from "./places.js";
import { inputInWords, outcomeInWords } from "./runs.js";
import {
  countsInWords,
  progressBar,
  progressInWords,
  ROW_STATUSES,
  statusBadge,
  statusInWords,
} from "./status.js";

/** @typedef {import("../context.js").Context} Context */

const RETRIED = {
  failed: "Failed rows",
  cancelled: "Cancelled rows",
  needs_person: "Rows that need a person, and may have taken effect",
};

/**
 * @param {Context} context
 * @param {any} batch
 */
function summaryOf(context, batch) {
  const { counts, cost_usd, max_cost_usd } = batch;
  return [
    facts([
      ["Status", Object.assign(statusBadge(batch.status), { role: "status" })],
      ["Task", taskLink(context, batch)],
      ["Cost", formatCost(cost_usd) + (max_cost_usd === null ? "" : ` of ${formatCost(max_cost_usd)}`)],
      ["Rows at a time", String(batch.concurrency)],
      ["Started", when(batch.created_at)],
      ["Ended", batch.ended_at && when(batch.ended_at)],
      ["Columns that were ignored", batch.ignored_columns?.join(", ")],
    ]),
    make(
      "div",
      "",
      make("p", "", `${progressInWords(counts)}: ${countsInWords(counts)}`),
      progressBar(counts),
    ),
    batch.error ? make("p", "note", batch.error.message) : "",
  ];
}

/**
 * Empty if no row can be retried.
 * @param {any} batch
 * @param {(terms: object) => Promise<unknown>} retry
 */
function retryForm(batch, retry) {
  const kinds = Object.entries(RETRIED).filter(([status]) => batch.counts[status] > 0);
  if (kinds.length === 0) return "";
  const boxes = kinds.map(([value]) => input({ type: "checkbox", value, checked: value === "failed" }));
  const limits = limitFields(batch);
  const problem = problemLine();
  const start = make("button", "button is-primary", "Retry rows");
  const submit = () =>
    attemptOnce(problem, start, async () => {
      const statuses = boxes.filter((box) => box.checked).map((box) => box.value);
      if (statuses.length === 0) throw new Error("Choose the rows to retry.");
      await retry({ statuses, ...limits.read() });
    });
  const choices = kinds.map(([status, label], at) =>
    checkField(`${label} (${batch.counts[status]})`, boxes[at]),
  );
  limits.element.append(make("p", "", start));
  return form(
    "card retry",
    submit,
    make(
      "fieldset",
      "choices",
      make("legend", "", "Run again, each from the step where it stopped"),
      ...choices,
    ),
    limits.element,
    problem,
  );
}

/** @param {any} run */
function row(run) {
  return [
    Object.assign(link(`#/runs/${run.run_id}`, String(run.row)), { ariaLabel: `Row ${run.row}` }),
    statusBadge(run.status),
    make("div", "lead clamped", inputInWords(run)),
    outcomeInWords(run) && make("div", "quiet wrapped clamped", outcomeInWords(run)),
  ];
}

/** @param {Context} context */
export function batchView(context) {
  const { client, grants, id } = context;
  const path = `/api/batches/${encodeURIComponent(id)}`;
  const problem = problemLine();
  const status = select([["", "All"]]);
  status.append(...ROW_STATUSES.map((name) => new Option(statusInWords(name), name)));
  const rows = new Listing(client, {
    path: () => `${path}/results${status.value && `?status=${status.value}`}`,
    headings: ["Row", "Status", "Input", "Outcome"],
    row,
    empty: make("p", "quiet", "No row has this status."),
  });
  status.addEventListener("change", () => rows.reload());

  let fileName = "";
  const save = async () =>
    saveFile(fileName, await client.download(`${path}/results?format=csv`, "text/csv"));
  const download = button("button", () => attemptOnce(problem, download, save), "Download results");
  const stop = () => follower.change("cancel").then(() => rows.reload());
  const cancel = button("button", () => attemptOnce(problem, cancel, stop), "Cancel batch");
  const erase = confirmingButton("Delete", "Delete for good?", () =>
    attempt(problem, async () => {
      await client.request("DELETE", path);
      location.hash = "#/batches";
    }),
  );
  const fetching = make("span", "quiet while-busy", "Fetching the rows…");
  const tools = make("div", "actions", make("span", "quiet", id), download, fetching, cancel, erase);
  const [summary, retrying] = [make("div", "stack"), make("div", "")];
  const head = make("div", "page-head", make("h2", "", "Rows"), field("Status", status));
  const table = make("section", "card batch-rows", head, rows.element);
  tools.hidden = table.hidden = true;

  /** @param {object} terms */
  const retry = (terms) => follower.change("retry", terms).then(() => rows.reload());
  /** @param {any} batch */
  const draw = (batch) => {
    const hasEnded = batch.ended_at !== null;
    fileName = `${batch.task}-results.csv`;
    tools.hidden = table.hidden = false;
    cancel.hidden = hasEnded;
    erase.hidden = !hasEnded;
    summary.replaceChildren(...summaryOf(context, batch));
    retrying.replaceChildren(hasEnded && grants.includes("intent") ? retryForm(batch, retry) : "");
    if (hasEnded) rows.reload();
    else rows.refresh();
  };
  const follower = new Follower(context, path, draw, (refusal) =>
    element.replaceChildren(cannotShow("batch", "#/batches", refusal)),
  );
  const element = page("Batch", [tools], follower.problem, problem, summary, retrying, table);
  return element;
}
