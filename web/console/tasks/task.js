// One task: what it does, the forms that start it, and its history.
import { Listing } from "../listing.js";
import { button, make } from "../shared.js";
import { attempt, card, confirmingButton, facts, link, page, problemLine, when } from "../widgets.js";
import { batchListing } from "./batches.js";
import { cannotShow } from "./following.js";
import { taskPath, taskPlace } from "./places.js";
import { runListing } from "./runs.js";
import { batchForm, runForm } from "./starting.js";
import { exportTask } from "./task_file.js";

/** @typedef {import("../context.js").Context} Context */

/** @param {any} step */
function stepItem({ name, intent, url, approval, retries }) {
  const notes = [
    name && `named ${name}`,
    url && `opens ${url}`,
    approval && "waits for a yes",
    retries && `up to ${retries + 1} tries`,
  ];
  return make("li", "", make("p", "", intent), make("p", "quiet", notes.filter(Boolean).join(" · ")));
}

/** @param {any} task */
function summaryOf({ steps = [], schedule, next_run_at, webhook, profile, secrets }) {
  return card(
    "Steps",
    make("ol", "task-steps", ...steps.map(stepItem)),
    facts([
      ["Schedule", schedule && `${schedule.cron} (${schedule.time_zone ?? "UTC"})`],
      ["Next run", next_run_at && when(next_run_at)],
      ["Webhook", webhook?.url],
      ["Saved login", profile],
      ["Secrets", Object.keys(secrets ?? {}).join(", ")],
    ]),
  );
}

/**
 * @param {Context} context
 * @param {string | null} subject
 */
function versionListing({ client, id }, subject) {
  const listing = new Listing(client, {
    path: () => taskPath(id, "/versions", { subject }),
    headings: ["Version", "Saved"],
    /** @param {any} task */
    row: ({ version, updated_at }) => [
      make("div", "lead", link(taskPlace(id, { version, subject }), `Version ${version}`)),
      when(updated_at),
    ],
    empty: make("p", "quiet", "None is kept."),
  });
  listing.reload();
  return listing;
}

/**
 * @param {Context} context
 * @param {any} task the version that is shown
 * @param {number} latest
 */
function taskPage(context, task, latest) {
  const { client, grants, signal, id, query } = context;
  const subject = query.get("subject");
  const isLatest = task.version === latest;
  const mayChange = grants.includes("intent") && !subject;
  const problem = problemLine();
  const erase = () =>
    attempt(problem, async () => {
      await client.request("DELETE", taskPath(id, "", { subject }));
      location.hash = "#/tasks";
    });
  const edit = isLatest
    ? link(`#/edit-task/${id}`, "Edit")
    : link(`#/edit-task/${id}?version=${task.version}`, "Edit from this version");
  const tools = make(
    "div",
    "actions",
    make("span", "quiet", `Version ${task.version}`),
    mayChange ? edit : "",
    button("link", () => exportTask(task), "Export"),
    isLatest ? confirmingButton("Delete", "Delete for good?", erase) : "",
  );
  const element = page(task.name, [tools], problem);
  if (task.description) element.append(make("p", "wrapped", task.description));
  if (subject)
    element.append(make("p", "note", `This task belongs to ${subject}, who alone can edit and run it.`));
  if (!isLatest) {
    const current = link(taskPlace(id, { subject }), `version ${latest}`);
    element.append(make("p", "note", "This is an earlier version. New runs use ", current, "."));
  } else if (task.missing_secrets) {
    const lack = `It cannot run until these secrets have a value: ${task.missing_secrets.join(", ")}. `;
    element.append(make("p", "note", lack, mayChange ? link(`#/edit-task/${id}`, "Give them") : ""));
  } else if (mayChange) {
    element.append(make("div", "pair", runForm(context, task), batchForm(context, task)));
  }
  const none = () => make("p", "quiet", "None yet.");
  element.append(
    summaryOf(isLatest ? task : { ...task, next_run_at: null }),
    card("Runs", runListing(context, id, none()).follow(signal).element),
    card("Batches", batchListing(context, id, none()).follow(signal).element),
    card("Versions", versionListing(context, subject).element),
  );
  return element;
}

/** @param {Context} context */
export function taskView(context) {
  const { client, id, query } = context;
  const [version, subject] = [query.get("version"), query.get("subject")];
  const holder = make("div", "");
  Promise.all([
    client.request("GET", taskPath(id, "", { subject })),
    version && client.request("GET", taskPath(id, "", { version, subject })),
  ]).then(
    ([latest, asked]) => holder.append(taskPage(context, asked || latest, latest.version)),
    (refusal) => holder.append(page("Task", [], cannotShow("task", "#/tasks", refusal))),
  );
  return holder;
}
