// How runs, batches and webhooks are doing, at a glance.
import { make } from "../shared.js";
import { badge } from "../widgets.js";

/** @type {Record<string, "good" | "bad" | "busy">} */
const TONES = {
  completed: "good",
  delivered: "good",
  running: "busy",
  waiting: "busy",
  pending: "busy",
  failed: "bad",
  needs_person: "bad",
};

/** In the order of a batch's bar. */
export const ROW_STATUSES = [
  "completed",
  "failed",
  "needs_person",
  "cancelled",
  "running",
  "waiting",
  "queued",
];

/** @param {string} status */
export const statusInWords = (status) => (status === "needs_person" ? "needs a person" : status);

/** @param {string} status */
export function statusBadge(status) {
  return badge(TONES[status] ?? "plain", statusInWords(status));
}

/** @param {Record<string, number>} counts a batch's */
const countEnded = ({ total, queued, running, waiting }) => total - queued - running - waiting;

/** @param {Record<string, number>} counts a batch's */
export function progressInWords(counts) {
  return `${countEnded(counts).toLocaleString()} of ${counts.total.toLocaleString()} rows ended`;
}

/** @param {Record<string, number>} counts a batch's */
export function countsInWords(counts) {
  return ROW_STATUSES.filter((status) => counts[status] > 0)
    .map((status) => `${counts[status].toLocaleString()} ${statusInWords(status)}`)
    .join(", ");
}

/** @param {Record<string, number>} counts a batch's */
export function progressBar(counts) {
  const parts = ROW_STATUSES.filter((status) => counts[status] > 0).map((status) => {
    const part = make("span", `is-${TONES[status] ?? status}`);
    part.style.flexGrow = String(counts[status]);
    return part;
  });
  return Object.assign(make("div", "progress", ...parts), {
    role: "progressbar",
    ariaLabel: "Rows that have ended",
    ariaValueMax: String(counts.total),
    ariaValueNow: String(countEnded(counts)),
  });
}
