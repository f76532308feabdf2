// The caller's sessions: what each did last, what it cost, and why it failed.
import { Listing } from "../listing.js";
import { formatCost, make } from "../shared.js";
import { badge, emptyState, link, page, when } from "../widgets.js";

/** @type {Record<string, "good" | "bad" | "busy" | "plain">} */
const TONES = { completed: "good", running: "busy", failed: "bad", limit: "bad" };

/** @param {any} session */
function row({ session_id, last_turn, subject, turns, cost_usd, updated_at }) {
  const title = make("div", "lead", link(`#/sessions/${session_id}`, last_turn?.intent ?? "No turn yet"));
  if (last_turn?.error) title.append(make("p", "quiet clamped", last_turn.error.message));
  if (subject) title.append(make("p", "quiet", `For ${subject}`));
  const status = last_turn?.status ?? "new";
  return [
    title,
    badge(TONES[status] ?? "plain", status),
    String(turns),
    formatCost(cost_usd),
    when(updated_at),
  ];
}

/** @param {import("../context.js").Context} context */
export function sessionsView({ client, signal }) {
  const listing = new Listing(client, {
    path: () => "/api/sessions?summary=true",
    headings: ["Latest intent", "Status", "Turns", "Cost", "Updated"],
    row,
    empty: emptyState(
      "No sessions yet",
      link("#/run", "Run an intent"),
      ". A key sees its own sessions, and those of its tokens.",
    ),
  });
  return page("Sessions", [], listing.follow(signal).element);
}
