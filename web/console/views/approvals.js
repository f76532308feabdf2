// The actions that wait for a yes, in all of the caller's sessions.
import { ApprovalCard, make } from "../shared.js";
import { attempt, emptyState, page, problemLine, sessionLink, when, whileVisible } from "../widgets.js";

/** @param {import("../context.js").Context} context */
export function approvalsView({ client, signal }) {
  const problem = problemLine();
  const list = make("div", "approvals");
  const empty = emptyState(
    "Nothing is waiting",
    "An action waits here when its session is set to ask first, as for a click on Pay or Delete.",
  );
  empty.hidden = true;
  /** @type {Map<string, HTMLElement>} */
  const shown = new Map();

  /** @param {any} approval */
  const draw = ({ approval_id, summary, session_id, expires_at }) => {
    const card = new ApprovalCard(summary, async (approve) => {
      await client.answer(approval_id, approve);
      card.resolve(approve ? "approved" : "denied");
    });
    const source = make("p", "quiet", "In ", sessionLink(session_id), ", until ", when(expires_at));
    shown.set(approval_id, list.appendChild(make("div", "", card.element, source)));
  };

  whileVisible(signal, () =>
    attempt(problem, async () => {
      /** @type {{items: any[]}} */
      const { items } = await client.request("GET", "/api/approvals?limit=1000");
      for (const [id, element] of shown) {
        if (items.some(({ approval_id }) => approval_id === id)) continue;
        element.remove();
        shown.delete(id);
      }
      for (const approval of items) if (!shown.has(approval.approval_id)) draw(approval);
      empty.hidden = shown.size > 0;
    }),
  );
  return page("Approvals", [], problem, list, empty);
}
