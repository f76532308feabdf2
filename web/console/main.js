// Signs in, and shows the view that the address names.
import { sessionView } from "./session/view.js";
import { byId, GatewayClient, GatewayError, make } from "./shared.js";
import { takeoverPage, takeoverToken } from "./takeover_page.js";
import { approvalsView } from "./views/approvals.js";
import { auditView } from "./views/audit.js";
import { keysView } from "./views/keys.js";
import { modelsView } from "./views/models.js";
import { sandboxesView } from "./views/sandboxes.js";
import { sessionsView } from "./views/sessions.js";
import { usageView } from "./views/usage.js";
import { emptyState, link, messageOf, whileVisible } from "./widgets.js";

/** @typedef {import("./context.js").Context} Context */
/** @typedef {(context: Context) => HTMLElement} View */

const ROOT = new URL(".", location.href).href;
const KEY_ITEM = `key ${ROOT}`;

/** @type {{name: string, title: string, view: View, grant?: string}[]} */
const PAGES = [
  { name: "run", title: "Run", view: sessionView, grant: "intent" },
  {
    name: "sessions",
    title: "Sessions",
    view: (context) => (context.id ? sessionView : sessionsView)(context),
  },
  { name: "approvals", title: "Approvals", view: approvalsView },
  { name: "usage", title: "Usage", view: usageView },
  { name: "models", title: "Models", view: modelsView, grant: "admin" },
  { name: "keys", title: "Keys", view: keysView, grant: "admin" },
  { name: "audit", title: "Audit", view: auditView, grant: "admin" },
  { name: "sandboxes", title: "Sandboxes", view: sandboxesView, grant: "admin" },
];

let signedIn = new AbortController();

/** @param {string} problem */
function signOut(problem = "") {
  signedIn.abort();
  sessionStorage.removeItem(KEY_ITEM);
  byId("view", HTMLElement).replaceChildren();
  byId("console", HTMLElement).hidden = true;
  byId("welcome", HTMLElement).hidden = false;
  byId("sign-in-problem", HTMLElement).textContent = problem;
  byId("key", HTMLInputElement).focus();
  document.title = "Sign in · Glovebox";
}

/** @param {string} typed */
async function signIn(typed) {
  const key = typed.replace(/^[\s"'“]*(Bearer\s+)?|[\s"'”]*$/gi, "");
  if (key.startsWith("sk-")) return signOut("That looks like a model's key. Use a Glovebox key.");
  if (!/^[ -~]+$/.test(key)) return signOut("The key has a character that no key has. Copy it again.");
  const client = new GatewayClient({ url: ROOT, key });
  try {
    const caller = await client.request("GET", "/api/me");
    sessionStorage.setItem(KEY_ITEM, key);
    byId("key", HTMLInputElement).value = "";
    byId("caller", HTMLElement).textContent = caller.subject ?? caller.name;
    open(client, caller.grants);
  } catch (problem) {
    signOut(messageOf(problem));
  }
}

/**
 * @param {GatewayClient} client
 * @param {string[]} grants
 */
function open(client, grants) {
  signedIn.abort();
  signedIn = new AbortController();
  const pages = PAGES.filter(({ grant }) => !grant || grants.includes(grant));
  const links = new Map(pages.map(({ name, title }) => [name, link(`#/${name}`, title)]));
  const waiting = make("span", "count");
  links.get("approvals")?.append(waiting);
  byId("pages", HTMLElement).replaceChildren(...links.values());
  byId("welcome", HTMLElement).hidden = true;
  byId("console", HTMLElement).hidden = false;

  let shown = new AbortController();
  const show = () => {
    shown.abort();
    shown = new AbortController();
    const [, name = pages[0].name, id = ""] = location.hash.split("/");
    const page = pages.find((one) => one.name === (name || pages[0].name));
    for (const [linked, anchor] of links) anchor.ariaCurrent = linked === page?.name ? "page" : null;
    document.title = `${page?.title ?? "Not found"} · Glovebox`;
    const view = byId("view", HTMLElement);
    const signal = AbortSignal.any([shown.signal, signedIn.signal]);
    view.replaceChildren(
      page?.view({ client, grants, signal, id }) ??
        emptyState("There is no such page", "Or this key lacks the grant for it. Choose a page above."),
    );
    (view.querySelector("textarea") ?? view).focus({ preventScroll: true });
    scrollTo(0, 0);
  };
  addEventListener("hashchange", show, { signal: signedIn.signal });
  show();
  whileVisible(signedIn.signal, () => checkUp(client, waiting));
}

/**
 * @param {GatewayClient} client
 * @param {HTMLElement} waiting shows how many approvals and questions wait
 */
async function checkUp(client, waiting) {
  const health = byId("health", HTMLElement);
  try {
    const { items } = await client.request("GET", "/api/approvals");
    const count = items.length + (await client.questions({ giveUpS: 0 })).length;
    waiting.textContent = count > 0 ? String(count) : "";
    await client.request("GET", "/readyz");
    health.textContent = "";
  } catch (problem) {
    if (problem instanceof GatewayError && problem.code === "unauthenticated")
      return signOut(problem.message);
    if (health.textContent !== messageOf(problem)) health.textContent = messageOf(problem);
  }
}

byId("sign-in", HTMLFormElement).addEventListener("submit", (event) => {
  event.preventDefault();
  signIn(byId("key", HTMLInputElement).value);
});
byId("sign-out", HTMLElement).addEventListener("click", () => signOut());

// A takeover link's page and the console share no state, so going from one to the other loads afresh.
const token = takeoverToken();
addEventListener("hashchange", () => takeoverToken() !== token && location.reload());
if (token) {
  document.title = "Take over · Glovebox";
  document.body.replaceChildren(takeoverPage(ROOT, token));
} else {
  const kept = sessionStorage.getItem(KEY_ITEM);
  if (kept) signIn(kept);
  else signOut();
}
