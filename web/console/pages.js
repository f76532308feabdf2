// The console's pages, and how an address names one.
import { sessionView } from "./session/view.js";
import { make } from "./shared.js";
import { batchView } from "./tasks/batch.js";
import { batchesView } from "./tasks/batches.js";
import { deliveriesView } from "./tasks/deliveries.js";
import { editorView } from "./tasks/editor/view.js";
import { runView } from "./tasks/run.js";
import { runsView } from "./tasks/runs.js";
import { taskView } from "./tasks/task.js";
import { tasksView } from "./tasks/tasks.js";
import { allSessionsView } from "./views/all_sessions.js";
import { approvalsView } from "./views/approvals.js";
import { auditView } from "./views/audit.js";
import { keysView } from "./views/keys.js";
import { modelsView } from "./views/models.js";
import { sandboxesView } from "./views/sandboxes.js";
import { sessionsView } from "./views/sessions.js";
import { usageView } from "./views/usage.js";
import { link } from "./widgets.js";

/** @typedef {(context: import("./context.js").Context) => HTMLElement} View */

/**
 * @typedef {object} Page
 * @property {string} name
 * @property {string} title
 * @property {View} view
 * @property {string} [grant] that it needs
 * @property {string} [under] the page that stands for it in the top bar
 * @property {string} [tab] its label among the pages that share a place in the top bar
 */

/**
 * @param {View} list
 * @param {View} one
 * @returns {View}
 */
const listOrOne = (list, one) => (context) => (context.id ? one : list)(context);

/** @type {Page[]} */
const PAGES = [
  { name: "run", title: "Run", view: sessionView, grant: "intent" },
  { name: "sessions", title: "Sessions", view: listOrOne(sessionsView, sessionView), tab: "This key" },
  {
    name: "all-sessions",
    title: "Sessions of all keys",
    view: allSessionsView,
    grant: "admin",
    under: "sessions",
    tab: "All keys",
  },
  { name: "tasks", title: "Tasks", view: listOrOne(tasksView, taskView), tab: "Saved tasks" },
  { name: "edit-task", title: "Edit a task", view: editorView, grant: "intent", under: "tasks" },
  { name: "runs", title: "Runs", view: listOrOne(runsView, runView), under: "tasks", tab: "Runs" },
  {
    name: "batches",
    title: "Batches",
    view: listOrOne(batchesView, batchView),
    under: "tasks",
    tab: "Batches",
  },
  { name: "webhooks", title: "Webhooks", view: deliveriesView, under: "tasks", tab: "Webhooks" },
  { name: "approvals", title: "Approvals", view: approvalsView },
  { name: "usage", title: "Usage", view: usageView },
  { name: "models", title: "Models", view: modelsView, grant: "admin" },
  { name: "keys", title: "Keys", view: keysView, grant: "admin" },
  { name: "audit", title: "Audit", view: auditView, grant: "admin" },
  { name: "sandboxes", title: "Sandboxes", view: sandboxesView, grant: "admin" },
];

/** @param {string[]} grants */
export function pagesFor(grants) {
  return PAGES.filter(({ grant }) => !grant || grants.includes(grant));
}

/** @param {string} hash such as #/tasks/sign-up?version=2 */
export function placeIn(hash) {
  const [path, query] = hash.split("?");
  const [, name = "", id = ""] = path.split("/");
  return { name, id, query: new URLSearchParams(query) };
}

/**
 * Links to the pages that share this one's place in the top bar, if there are any.
 * @param {Page} page
 * @param {Page[]} pages
 */
export function tabsAround(page, pages) {
  const group = pages.filter(({ name, under, tab }) => tab && (under ?? name) === (page.under ?? page.name));
  if (!page.tab || group.length < 2) return "";
  const links = group.map((one) =>
    Object.assign(link(`#/${one.name}`, one.tab ?? ""), { ariaCurrent: one === page ? "page" : null }),
  );
  return make("div", "tabs", ...links);
}
