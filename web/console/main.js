// Signs in, and shows the view that the address names.
import { CompanySignIn } from "./company_sign_in.js";
import { pagesFor, placeIn, tabsAround } from "./pages.js";
import { byId, GatewayClient, GatewayError, make } from "./shared.js";
import { takeoverPage, takeoverToken } from "./takeover_page.js";
import { uploader } from "./transfers.js";
import { attempt, emptyState, link, messageOf, whileVisible } from "./widgets.js";

/** @typedef {Omit<import("./context.js").Context, "signal" | "id" | "query">} Account */

const ROOT = new URL(".", location.href).href;
const KEY_ITEM = `key ${ROOT}`;

const company = new CompanySignIn(ROOT);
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
  offerCompany();
}

/** Where there is a company's sign-in, it comes first. A key still works, also while the provider is away. */
async function offerCompany() {
  const line = byId("sign-in-problem", HTMLElement);
  const isOffered = await company.isOffered().catch((problem) => {
    line.textContent ||= messageOf(problem);
    return false;
  });
  const offer = byId("company-sign-in", HTMLElement);
  const key = byId("key", HTMLInputElement);
  offer.hidden = !isOffered;
  byId("key-advice", HTMLElement).hidden = isOffered;
  byId("key-sign-in", HTMLElement).classList.toggle("is-primary", !isOffered);
  if (isOffered && !key.value) offer.focus();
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
    open({ client, upload: uploader(ROOT, key), grants: caller.grants, subject: caller.subject });
  } catch (problem) {
    signOut(messageOf(problem));
  }
}

/** @param {Account} account */
function open(account) {
  signedIn.abort();
  signedIn = new AbortController();
  const pages = pagesFor(account.grants);
  const links = new Map(
    pages.filter(({ under }) => !under).map(({ name, title }) => [name, link(`#/${name}`, title)]),
  );
  const waiting = make("span", "count");
  links.get("approvals")?.append(waiting);
  byId("pages", HTMLElement).replaceChildren(...links.values());
  byId("welcome", HTMLElement).hidden = true;
  byId("console", HTMLElement).hidden = false;

  let shown = new AbortController();
  const show = () => {
    shown.abort();
    shown = new AbortController();
    const { name, id, query } = placeIn(location.hash);
    const page = pages.find((one) => one.name === (name || pages[0].name));
    for (const [linked, anchor] of links)
      anchor.ariaCurrent = linked === (page?.under ?? page?.name) ? "page" : null;
    document.title = `${page?.title ?? "Not found"} · Glovebox`;
    const view = byId("view", HTMLElement);
    const signal = AbortSignal.any([shown.signal, signedIn.signal]);
    view.replaceChildren(
      page && !id ? tabsAround(page, pages) : "",
      page?.view({ ...account, signal, id, query }) ??
        emptyState("There is no such page", "Or this key lacks the grant for it. Choose a page above."),
    );
    (view.querySelector(".composer")?.querySelector("textarea") ?? view).focus({ preventScroll: true });
    scrollTo(0, 0);
  };
  addEventListener("hashchange", show, { signal: signedIn.signal });
  show();
  whileVisible(signedIn.signal, () => checkUp(account.client, waiting));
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
byId("company-sign-in", HTMLElement).addEventListener("click", () =>
  attempt(byId("sign-in-problem", HTMLElement), () => company.begin()),
);
byId("sign-out", HTMLElement).addEventListener("click", () => signOut());

// A takeover link's page and the console share no state, so going from one to the other loads afresh.
const token = takeoverToken();
addEventListener("hashchange", () => takeoverToken() !== token && location.reload());
if (token) {
  document.title = "Take over · Glovebox";
  document.body.replaceChildren(takeoverPage(ROOT, token));
} else if (company.hasAnswered) {
  company.finish().then(signIn, (problem) => signOut(messageOf(problem)));
} else {
  const kept = sessionStorage.getItem(KEY_ITEM);
  if (kept) signIn(kept);
  else signOut();
}
