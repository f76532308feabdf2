// The history of runs.
import { Listing } from "../listing.js";
import { formatCost, make } from "../shared.js";
import { emptyState, idLink, link, page, when } from "../widgets.js";
import { taskLink } from "./places.js";
import { statusBadge } from "./status.js";
import { asText } from "./values.js";

/** @typedef {import("../context.js").Context} Context */

/** @param {any} run */
export function inputInWords({ input }) {
  return Object.entries(input ?? {})
    .map(([name, value]) => `${name}: ${asText(value)}`)
    .join(" · ");
}

/** @param {any} run */
export function outcomeInWords({ error, approval, output, text }) {
  return error?.message ?? approval?.summary ?? asText(output ?? text);
}

/**
 * @param {Context} context
 * @param {string} task or "" for all
 * @param {HTMLElement} empty
 */
export function runListing(context, task, empty) {
  return new Listing(context.client, {
    path: () => `/api/runs?task=${encodeURIComponent(task)}`,
    headings: ["Run", "Task", "Status", "Cost", "Started"],
    /** @param {any} run */
    row: (run) => [
      make(
        "div",
        "lead",
        make("p", "clamped", idLink("runs", run.run_id), " ", inputInWords(run)),
        make("p", "quiet clamped", outcomeInWords(run)),
      ),
      taskLink(context, run),
      statusBadge(run.status),
      formatCost(run.usage?.cost_usd ?? 0),
      make(
        "div",
        "",
        when(run.created_at),
        run.trigger === "schedule" ? make("p", "quiet", "On schedule") : "",
      ),
    ],
    empty,
  });
}

/** @param {Context} context */
export function runsView(context) {
  const empty = emptyState(
    "No runs yet",
    link("#/tasks", "Run a task"),
    ". The rows of a batch are on its own page.",
  );
  return page("Runs", [], runListing(context, "", empty).follow(context.signal).element);
}
