// The list of batches.
import { Listing } from "../listing.js";
import { formatCost, make } from "../shared.js";
import { emptyState, idLink, link, page, when } from "../widgets.js";
import { taskLink } from "./places.js";
import { countsInWords, progressBar, progressInWords, statusBadge } from "./status.js";

/** @typedef {import("../context.js").Context} Context */

/**
 * @param {Context} context
 * @param {string} task or "" for all
 * @param {HTMLElement} empty
 */
export function batchListing(context, task, empty) {
  return new Listing(context.client, {
    path: () => `/api/batches?task=${encodeURIComponent(task)}`,
    headings: ["Batch", "Task", "Status", "Cost", "Started"],
    /** @param {any} batch */
    row: (batch) => [
      make(
        "div",
        "lead",
        make("p", "", idLink("batches", batch.batch_id), " ", progressInWords(batch.counts)),
        make("p", "quiet", countsInWords(batch.counts)),
        progressBar(batch.counts),
      ),
      taskLink(context, batch),
      statusBadge(batch.status),
      formatCost(batch.cost_usd),
      when(batch.created_at),
    ],
    empty,
  });
}

/** @param {Context} context */
export function batchesView(context) {
  const empty = emptyState(
    "No batches yet",
    link("#/tasks", "Open a task"),
    " and give it a CSV or JSON file. It runs once for each row.",
  );
  return page("Batches", [], batchListing(context, "", empty).follow(context.signal).element);
}
