// Turns a session's completed intents into a task.
import { make, sessionPath } from "../shared.js";
import { attemptOnce, form, input } from "../widgets.js";

/**
 * @param {import("../shared.js").GatewayClient} client
 * @param {string} sessionId
 * @param {HTMLElement} problem
 */
export function saveAsTaskForm(client, sessionId, problem) {
  const name = input({ ariaLabel: "Task name", placeholder: "Task name (optional)" });
  const save = make("button", "button", "Save as task");
  const submit = () =>
    attemptOnce(problem, save, async () => {
      const task = await client.request("POST", `${sessionPath(sessionId)}/task`, {
        name: name.value.trim() || undefined,
      });
      location.hash = `#/tasks/${task.name}`;
    });
  return form("row save-as-task", submit, name, save);
}
