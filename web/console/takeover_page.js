// What a takeover link opens: one question and one live view. Its token is all that it has, and is not kept.
import { BrowserPane } from "./session/browser_pane.js";
import { GatewayClient, make } from "./shared.js";
import { emptyState } from "./widgets.js";

const PREFIX = "#takeover=";

/** The token in the page's address, or "". */
export function takeoverToken() {
  return location.hash.startsWith(PREFIX) ? location.hash.slice(PREFIX.length) : "";
}

/**
 * @param {string} url the gateway's
 * @param {string} token
 */
export function takeoverPage(url, token) {
  const question = Object.assign(make("p", "takeover-question"), { dir: "auto" });
  const browser = new BrowserPane();
  const element = make(
    "main",
    "page",
    make("h1", "", "The agent needs your help"),
    question,
    make("p", "quiet", "Do it in the browser below, and then press Hand back."),
    browser.element,
  );
  const over = new AbortController();
  let hasWorked = false;
  let isConnected = false;

  /** @param {string} title @param {string} advice */
  const end = (title, advice) => {
    over.abort();
    element.replaceChildren(Object.assign(emptyState(title, advice), { role: "alert" }));
  };
  /** @param {any} message */
  const hear = (message) => {
    if (message.type === "status") {
      if (message.question && message.question !== question.textContent)
        question.textContent = message.question;
      if (!isConnected && message.control === "agent") browser.takeOver();
      hasWorked = isConnected = true;
    }
    if (message.type !== "closed" && message.type !== "refused") return;
    isConnected = false;
    // A socket also closes when the network drops. Then the next one's refusal tells that it is over.
    if (!message.isFinal && !browser.hasHandedBack) return;
    if (hasWorked) end("This is finished", "You can close this page.");
    else end("This link does not work", message.message);
  };
  const client = new GatewayClient({ url, key: token });
  browser.watch(client, token.split(".", 1)[0], over.signal, { hear, hasWorkspace: false });
  return element;
}
