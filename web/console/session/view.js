// One session, or the start of one: its timeline beside its browser.
import { button, ConversationView, formatCost, make, sessionPath } from "../shared.js";
import { sandboxListing } from "../views/sandboxes.js";
import { attempt, confirmingButton, emptyState, link, page, problemLine } from "../widgets.js";
import { BrowserPane } from "./browser_pane.js";
import { Composer } from "./composer.js";
import { filesPane } from "./files.js";
import { saveAsTaskForm } from "./save_as_task.js";
import { screenshotDrawer } from "./screenshots.js";

/** @typedef {import("../context.js").Context} Context */

const SAMPLE = { intent: 'fill Name with "Ada" and click Submit', url: "http://demo.glovebox.internal/" };

/**
 * @param {HTMLElement[]} timeline
 * @param {HTMLElement} browser
 * @param {HTMLElement[]} more
 */
function layOut(timeline, browser, more = []) {
  const side = make("div", "stack side", browser, ...more);
  return make("div", "workbench", make("section", "timeline", ...timeline), side);
}

/** @param {Context} context */
function newSessionView({ client, grants }) {
  const composer = new Composer(true, async (fields) => {
    const { session_id } = await client.begin(fields, { giveUpS: 0 });
    location.hash = `#/sessions/${session_id}`;
  });
  const start = emptyState(
    "Tell the agent what to do",
    "It works in a sandbox, and you watch its browser. The sample needs no model.",
  );
  start.append(button("button", () => composer.send(SAMPLE), "Run the sample"));
  if (grants.includes("admin"))
    start.append(make("p", "quiet", "Before other intents, ", link("#/models", "check the models"), "."));
  return page(
    "New session",
    [],
    layOut([make("div", "scroller", start), composer.element], new BrowserPane().element),
  );
}

/**
 * @param {Context} context
 * @param {any} session
 * @param {HTMLElement} problem
 */
function workbenchOf({ client, grants, signal, id }, session, problem) {
  const browser = new BrowserPane();
  const conversation = new ConversationView(
    (approvalId, approve) => client.answer(approvalId, approve),
    { drawScreenshot: screenshotDrawer(client, id, signal) },
    {
      answer: (questionId, answer) => client.answerQuestion(questionId, answer),
      takeOver: () => {
        browser.takeOver();
        browser.element.scrollIntoView({ block: "nearest" });
      },
    },
  );
  const scroller = make("div", "scroller", conversation.element);
  const composer = new Composer(false, async (fields) => {
    const bubble = conversation.showUnstarted(fields.intent);
    await client.begin({ ...fields, session_id: id }, { giveUpS: 0 }).catch((refusal) => {
      bubble.remove();
      throw refusal;
    });
  });
  composer.element.hidden = !grants.includes("intent");
  composer.stop.addEventListener("click", () =>
    attempt(problem, () => client.request("POST", `${sessionPath(id)}/cancel`)),
  );
  browser.watch(client, id, signal);
  const files = grants.includes("files") ? filesPane(client, id) : undefined;
  const more = files ? [files.element] : [];
  const sandboxes = grants.includes("admin")
    ? sandboxListing(client, id, make("p", "quiet", "None is kept."))
    : undefined;
  if (sandboxes) more.push(make("section", "card", make("h2", "", "Sandboxes"), sandboxes.element));
  const refresh = () => Promise.all([files?.reload(), sandboxes?.reload()]);
  refresh();

  // The timeline keeps to its end as it grows, unless the reader has scrolled back.
  let isAtEnd = true;
  let lastTop = 0;
  scroller.addEventListener("scroll", () => {
    const reachesEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 40;
    isAtEnd = reachesEnd || (isAtEnd && scroller.scrollTop >= lastTop);
    lastTop = scroller.scrollTop;
  });
  new ResizeObserver(() => isAtEnd && scroller.scrollTo(0, scroller.scrollHeight)).observe(
    conversation.element,
  );

  const cost = make("span", "quiet", formatCost(0));
  const saveAsTask = saveAsTaskForm(client, id, problem);
  saveAsTask.hidden = true;
  let canBeSaved = false;
  attempt(problem, async () => {
    for await (const event of client.events(id, { signal, giveUpS: Number.POSITIVE_INFINITY })) {
      conversation.show(event);
      composer.followQuestion(conversation.waitingQuestion);
      composer.stop.hidden = conversation.runningTurnIds.length === 0;
      canBeSaved ||= event.name === "done" && event.data.status === "completed" && grants.includes("intent");
      saveAsTask.hidden = !canBeSaved || conversation.runningTurnIds.length > 0;
      if (event.name !== "done") continue;
      cost.textContent = formatCost(conversation.costUsd);
      if (event.id > session.last_event_id) refresh();
    }
  });
  return { cost, saveAsTask, element: layOut([scroller, composer.element], browser.element, more) };
}

/** @param {Context} context */
export function sessionView(context) {
  const { client, id, signal } = context;
  if (!id) return newSessionView(context);
  const problem = problemLine();
  const erase = () =>
    attempt(problem, async () => {
      await client.erase(id);
      location.hash = "#/sessions";
    });
  const tools = make("div", "actions");
  const element = page("Session", [tools], problem);
  client.session(id, { signal }).then(
    (session) => {
      const workbench = workbenchOf(context, session, problem);
      const facts = [id, session.model, session.profile && `saved login ${session.profile}`].filter(Boolean);
      tools.append(
        make("span", "quiet", facts.join(" · ")),
        workbench.cost,
        workbench.saveAsTask,
        confirmingButton("Delete", "Delete for good?", erase),
      );
      element.append(workbench.element);
      if (element.parentElement === document.activeElement && matchMedia("(hover)").matches)
        element.querySelector("textarea")?.focus({ preventScroll: true });
    },
    (refusal) => {
      const cause =
        refusal.code === "not_found" ? "It was deleted, or belongs to another key." : refusal.message;
      element.append(
        emptyState("This session cannot be shown", `${cause} `, link("#/sessions", "See the list")),
      );
    },
  );
  return element;
}
