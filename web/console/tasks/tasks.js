// The caller's saved tasks.
import { Listing } from "../listing.js";
import { button, make } from "../shared.js";
import { attempt, badge, emptyState, input, link, page, problemLine, when } from "../widgets.js";
import { editor } from "./editor/view.js";
import { otherSubject, taskPlace } from "./places.js";
import { readTask } from "./task_file.js";

/** @param {import("../context.js").Context} context */
export function tasksView(context) {
  /** @param {any} task */
  const row = (task) => {
    const subject = otherSubject(context, task);
    const title = make("div", "lead", link(taskPlace(task.name, { subject }), task.name));
    if (task.missing_secrets) title.append(" ", badge("bad", "lacks a secret"));
    title.append(make("p", "quiet clamped", task.description ?? task.steps?.[0].intent ?? ""));
    if (subject) title.append(make("p", "quiet", `For ${subject}`));
    return [
      title,
      String(task.version),
      task.next_run_at ? when(task.next_run_at) : "",
      when(task.updated_at),
    ];
  };
  const listing = new Listing(context.client, {
    path: () => "/api/tasks",
    headings: ["Task", "Version", "Next run", "Changed"],
    row,
    empty: emptyState(
      "No tasks yet",
      "A task is a job that you save once and run again: with other values, for each row of a file, or on a schedule. Write one, or open a finished session and press Save as task.",
    ),
  });

  const problem = problemLine();
  const picker = input({ type: "file", accept: ".json", hidden: true });
  picker.addEventListener("change", async () => {
    const [file] = picker.files ?? [];
    await attempt(problem, async () => {
      const shown = editor(context, await readTask(file), "import");
      element.replaceWith(shown);
      shown.querySelector("input")?.focus();
    });
    picker.value = "";
  });
  const tools = make(
    "div",
    "actions",
    button("button", () => picker.click(), "Import"),
    picker,
    Object.assign(link("#/edit-task", "New task"), { className: "button is-primary" }),
  );
  tools.hidden = !context.grants.includes("intent");
  const element = page("Tasks", [tools], problem, listing.follow(context.signal).element);
  return element;
}
