// The actions that wait for a yes and the questions that wait for an answer, in all of the caller's sessions.
import { ApprovalCard, make, QuestionCard } from "../shared.js";
import {
  attempt,
  emptyState,
  idLink,
  page,
  problemLine,
  sessionLink,
  when,
  whileVisible,
} from "../widgets.js";

/**
 * A run's step may wait before the run has a session, and waits with no end.
 * @param {any} item an approval or a question
 */
function sourceOf({ run_id, task, session_id, expires_at }) {
  const place = run_id ? ["the run ", idLink("runs", run_id), ` of ${task}`] : [sessionLink(session_id)];
  return make("p", "quiet", "In ", ...place, ...(expires_at ? [", until ", when(expires_at)] : []));
}

/** @param {import("../context.js").Context} context */
export function approvalsView({ client, signal }) {
  const problem = problemLine();
  const list = make("div", "approvals");
  const empty = emptyState(
    "Nothing is waiting",
    "An action waits here when its session is set to ask first, as for a click on Pay or Delete. So do a task's step that needs a yes, and a question from the agent.",
  );
  empty.hidden = true;
  /** @type {Map<string, HTMLElement>} */
  const shown = new Map();

  /** @param {any} approval */
  const approvalCard = ({ approval_id, summary }) => {
    const card = new ApprovalCard(summary, async (approve) => {
      await client.answer(approval_id, approve);
      card.resolve(approve ? "approved" : "denied");
    });
    return card;
  };

  /** @param {any} question */
  const questionCard = (question) => {
    const card = new QuestionCard(question, async (answer) => {
      await client.answerQuestion(question.question_id, answer);
      card.resolve("answered");
    });
    return card;
  };

  /** @param {any} item an approval or a question */
  const draw = (item) => {
    const card = item.question_id ? questionCard(item) : approvalCard(item);
    return list.appendChild(make("div", "", card.element, sourceOf(item)));
  };

  whileVisible(signal, () =>
    attempt(problem, async () => {
      /** @type {{items: any[]}} */
      const { items } = await client.request("GET", "/api/approvals?limit=1000");
      items.push(...(await client.questions({ giveUpS: 0 })));
      const waiting = new Map(items.map((item) => [item.question_id ?? item.approval_id, item]));
      for (const [id, element] of shown) {
        if (waiting.has(id)) continue;
        element.remove();
        shown.delete(id);
      }
      for (const [id, item] of waiting) if (!shown.has(id)) shown.set(id, draw(item));
      empty.hidden = shown.size > 0;
    }),
  );
  return page("Approvals", [], problem, list, empty);
}
