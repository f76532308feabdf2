// The webhooks that were sent or are still to be, each with its attempts.
import { Listing } from "../listing.js";
import { button, make } from "../shared.js";
import { attempt, emptyState, idLink, page, problemLine, sessionLink, when } from "../widgets.js";
import { statusBadge } from "./status.js";

/** @param {{time: string, status: number | null, error: string | null}} one */
const attemptLine = ({ time, status, error }) => make("p", "", when(time), `: ${error ?? `HTTP ${status}`}`);

/** @param {any} delivery */
function attemptsOf({ attempts, next_attempt_at }) {
  const [last, ...earlier] = attempts.toReversed().map(attemptLine);
  const element = make("div", "wrapped", last ?? "None yet");
  if (next_attempt_at) element.append(make("p", "quiet", "Next at ", when(next_attempt_at)));
  if (earlier.length > 0)
    element.append(make("details", "quiet", make("summary", "", `${earlier.length} earlier`), ...earlier));
  return element;
}

/** @param {import("../context.js").Context} context */
export function deliveriesView({ client, grants, signal }) {
  const problem = problemLine();

  /** @param {any} delivery */
  const row = (delivery) => {
    const { delivery_id, type, url, data, status } = delivery;
    const retry = () =>
      attempt(problem, async () => {
        await client.request("POST", `/api/webhooks/deliveries/${delivery_id}/retry`);
        await listing.reload();
      });
    const about =
      idLink("runs", data?.run_id) || idLink("batches", data?.batch_id) || sessionLink(data?.session_id);
    return [
      make("div", "lead", type, " ", about, make("p", "quiet", url)),
      statusBadge(status),
      attemptsOf(delivery),
      grants.includes("intent")
        ? make("div", "actions", button("link", retry, status === "pending" ? "Send now" : "Send again"))
        : "",
    ];
  };

  /** @type {Listing<any>} */
  const listing = new Listing(client, {
    path: () => "/api/webhooks/deliveries",
    headings: ["Message", "Status", "Attempts", "Actions"],
    row,
    empty: emptyState(
      "No webhook was sent",
      "Give a task a webhook, and your server is told when a run or a batch ends or needs a person. The last 30 days show here.",
    ),
  });
  return page("Webhooks", [], problem, listing.follow(signal).element);
}
