// One run of a task, as it goes.
import { ApprovalCard, button, formatCost, make } from "../shared.js";
import {
  attempt,
  attemptOnce,
  card,
  confirmingButton,
  facts,
  idLink,
  page,
  problemLine,
  sessionLink,
  when,
} from "../widgets.js";
import { cannotShow, Follower } from "./following.js";
import { taskLink } from "./places.js";
import { statusBadge } from "./status.js";
import { asText } from "./values.js";

/** @param {unknown} output */
const outputBlock = (output) => make("pre", "output", JSON.stringify(output, null, 2));

/** @param {{steps: any[], step: string | null, status: string}} run */
function stepsOf({ steps, step, status }) {
  /** @param {string} name @param {string} state @param {...(Node | string)} more */
  const item = (name, state, ...more) =>
    make(
      "div",
      "run-step",
      make("p", "", make("strong", "", `Step ${name}`), " ", statusBadge(state)),
      ...more,
    );
  /** @param {any} result @param {number} at */
  const answerOf = ({ text, output }, at) => {
    if (output === null) return text && make("p", "", text);
    // The last step's output is the run's, which has a card of its own.
    return status === "completed" && at === steps.length - 1 ? "" : outputBlock(output);
  };
  const items = steps.map((result, at) => item(result.name, "completed", answerOf(result, at)));
  if (step) items.push(item(step, status));
  return items.length > 0 ? card("Steps", ...items) : "";
}

/**
 * @param {import("../context.js").Context} context
 * @param {any} run
 */
function headOf(context, run) {
  return facts([
    ["Status", Object.assign(statusBadge(run.status), { role: "status" })],
    ["Task", taskLink(context, run)],
    ["Batch", run.batch_id && make("span", "", idLink("batches", run.batch_id), `, row ${run.row}`)],
    ["Session", sessionLink(run.session_id)],
    ["Cost", formatCost(run.usage?.cost_usd ?? 0)],
    [run.trigger === "schedule" ? "Started on schedule" : "Started", when(run.created_at)],
    ["Ended", run.ended_at && when(run.ended_at)],
  ]);
}

/** @param {any} run */
function detailsOf(run) {
  const inputs = Object.entries(run.input ?? {});
  const doubt =
    "A step may have taken effect before it stopped. Look at the session or the site before you run it again.";
  return [
    run.error ? make("p", run.status === "failed" ? "problem" : "note", run.error.message) : "",
    run.may_have_acted && ["failed", "cancelled"].includes(run.status) ? make("p", "note", doubt) : "",
    run.output === null ? "" : card("Output", outputBlock(run.output)),
    inputs.length > 0 ? card("Input", facts(inputs.map(([name, value]) => [name, asText(value)]))) : "",
    stepsOf(run),
    run.files.length > 0 ? card("Files in its session", make("p", "wrapped", run.files.join(", "))) : "",
  ];
}

/** @param {import("../context.js").Context} context */
export function runView(context) {
  const { client, id } = context;
  const path = `/api/runs/${encodeURIComponent(id)}`;
  const problem = problemLine();
  const cancel = button(
    "button",
    () => attemptOnce(problem, cancel, () => follower.change("cancel")),
    "Cancel run",
  );
  const erase = confirmingButton("Delete", "Delete for good?", () =>
    attempt(problem, async () => {
      await client.request("DELETE", path);
      location.hash = "#/runs";
    }),
  );
  cancel.hidden = erase.hidden = true;
  const [head, asking, details] = [make("div", ""), make("div", "approvals"), make("div", "stack")];

  /** @param {{approval_id: string, summary: string}} approval */
  const approvalCard = ({ approval_id, summary }) => {
    const shown = new ApprovalCard(summary, async (approve) => {
      await client.answer(approval_id, approve);
      shown.resolve(approve ? "approved" : "denied");
    });
    return shown.element;
  };

  let askedId = "";
  /** @param {any} run */
  const draw = (run) => {
    cancel.hidden = run.ended_at !== null;
    erase.hidden = run.ended_at === null || run.batch_id !== null;
    head.replaceChildren(headOf(context, run));
    details.replaceChildren(...detailsOf(run));
    if (askedId === (run.approval?.approval_id ?? "")) return;
    askedId = run.approval?.approval_id ?? "";
    asking.replaceChildren(run.approval ? approvalCard(run.approval) : "");
  };
  const follower = new Follower(context, path, draw, (refusal) =>
    element.replaceChildren(cannotShow("run", "#/runs", refusal)),
  );
  const tools = make("div", "actions", make("span", "quiet", id), cancel, erase);
  const element = page("Run", [tools], follower.problem, problem, head, asking, details);
  return element;
}
