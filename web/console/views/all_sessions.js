// Every key's sessions, for an admin: their status and cost, and nothing of what they hold.
import { Listing } from "../listing.js";
import { button, formatCost, make } from "../shared.js";
import { attempt, badge, confirmingButton, emptyState, page, problemLine, when } from "../widgets.js";

/** @param {import("../context.js").Context} context */
export function allSessionsView({ client, signal }) {
  const problem = problemLine();

  /** @param {any} session */
  const row = ({ session_id, key_id, key_name, subject, status, turns, cost_usd, updated_at }) => {
    /** @param {string} method @param {string} suffix */
    const act = (method, suffix) =>
      attempt(problem, async () => {
        await client.request(method, `/api/admin/sessions/${session_id}${suffix}`);
        await listing.reload();
      });
    const isRunning = status === "running";
    const owner = make("div", "", key_name ?? "A revoked key", make("p", "quiet", key_id));
    if (subject) owner.append(make("p", "quiet wrapped", `For ${subject}`));
    return [
      make("div", "lead", session_id),
      owner,
      badge(isRunning ? "busy" : "plain", status),
      String(turns),
      formatCost(cost_usd),
      when(updated_at),
      make(
        "div",
        "actions",
        isRunning ? button("link", () => act("POST", "/cancel"), "Cancel") : "",
        confirmingButton("Delete", "Delete for good?", () => act("DELETE", "")),
      ),
    ];
  };

  /** @type {Listing<any>} */
  const listing = new Listing(client, {
    path: () => "/api/admin/sessions",
    headings: ["Session", "Key", "Status", "Turns", "Cost", "Updated", "Actions"],
    row,
    empty: emptyState("No key has a session", "Each would show here with its status and cost."),
  });
  const note = make("p", "quiet", "You can end any session. Only its own key can see what it holds.");
  return page("Sessions of all keys", [], note, problem, listing.follow(signal).element);
}
