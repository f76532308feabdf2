// Writes a new task, or the next version of one.
import { button, make } from "../../shared.js";
import { attemptOnce, field, form, input, link, page, problemLine, showOnce } from "../../widgets.js";
import { cannotShow } from "../following.js";
import { taskPath, taskPlace } from "../places.js";
import { definitionOf } from "../task_file.js";
import { taskForm } from "./task_form.js";

/** @typedef {import("../../context.js").Context} Context */

const TITLES = { new: "New task", import: "Import a task", edit: "Edit a task" };

/**
 * @param {Context} context
 * @param {string} name
 */
function isTaken({ client }, name) {
  return client.request("GET", taskPath(name)).then(Boolean, (refusal) => {
    if (refusal.code !== "not_found") throw refusal;
    return false;
  });
}

/**
 * @param {Context} context
 * @param {any} task
 * @param {keyof typeof TITLES} purpose
 */
export function editor(context, task, purpose) {
  const { client } = context;
  const isStored = purpose === "edit";
  const name = input({
    value: task.name,
    required: true,
    readOnly: isStored,
    pattern: "[\\w\\-]{1,58}",
    title: "Up to 58 letters, digits, _ and -",
    placeholder: "sign-up",
  });
  const fields = taskForm(definitionOf(task), {
    name: field("Task's name", name),
    isStored,
    missing: task.missing_secrets ?? [],
    // They are only suggestions, so the form does without them.
    profiles: client.request("GET", "/api/profiles?limit=1000").then(
      ({ items }) => items.map((/** @type {{name: string}} */ one) => one.name),
      () => [],
    ),
  });
  const problem = problemLine();
  const save = make("button", "button is-primary", "Save");
  let agreedName = isStored ? task.name : "";

  /** @param {any} saved */
  const finish = (saved) => {
    const leave = () => location.assign(taskPlace(saved.name));
    if (!saved.webhook?.secret || saved.webhook.secret === fields.read().webhook.secret) return leave();
    const holder = make("div", "");
    element.replaceWith(page(`${saved.name} is saved`, [], holder));
    const label =
      "The webhook's signing secret is shown only this once. Your server checks messages with it.";
    showOnce(holder, label, saved.webhook.secret, leave);
  };
  const submit = () =>
    attemptOnce(problem, save, async () => {
      const definition = fields.read();
      if (name.value !== agreedName && (await isTaken(context, name.value))) {
        agreedName = name.value;
        throw new Error(
          `There is a task ${name.value} already. Save again to make this its next version, or change the name.`,
        );
      }
      finish(await client.request("PUT", taskPath(name.value), definition));
    });
  // An import is shown at the list's own address, so a link to that would change nothing.
  const back =
    purpose === "import"
      ? button("link", () => dispatchEvent(new HashChangeEvent("hashchange")), "Cancel")
      : link(isStored ? taskPlace(task.name) : "#/tasks", "Cancel");
  const foot = make("div", "editor-foot", problem, make("div", "actions", save, back));
  const element = page(TITLES[purpose], [], form("stack", submit, fields.element, foot));
  element.classList.add("editor");
  return element;
}

/** @param {Context} context */
export function editorView(context) {
  const { client, id, query } = context;
  if (!id) return editor(context, { name: "", steps: [{}] }, "new");
  const holder = make("div", "");
  client.request("GET", taskPath(id, "", { version: query.get("version") })).then(
    (task) => holder.append(editor(context, task, "edit")),
    (refusal) => holder.append(page(TITLES.edit, [], cannotShow("task", "#/tasks", refusal))),
  );
  return holder;
}
