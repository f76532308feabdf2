// All that passes between the extension's pages and its service worker. The worker owns the connection to
// the gateway, the shared tab and every question to the user, so closing a page loses nothing.

/**
 * @typedef {object} Settings Kept in chrome.storage.local. The worker connects again whenever they change.
 * @property {string} gatewayUrl such as "http://127.0.0.1:8787", with no slash at the end
 * @property {string} key a key or a token with the grants "intent" and "tab"
 */
/** @typedef {import("./adapter/shared_browser.js").Status} Status */
/**
 * @typedef {{type: "share", tabId: number} | {type: "stop"} | {type: "reconnect"}
 *   | {type: "answer", id: string, yes: boolean}} Command
 */

export const STATUS_PORT = "status";

/** @returns {Promise<Settings | undefined>} */
export async function loadSettings() {
  return (await chrome.storage.local.get("settings")).settings;
}

/** @param {Settings} settings */
export async function saveSettings(settings) {
  await chrome.storage.session.remove("openSession");
  await chrome.storage.local.set({ settings });
}

/**
 * Calls the listener now and at each change. It also wakes a worker that Chrome has stopped.
 * @param {(status: Status) => void} listener
 */
export function watchStatus(listener) {
  const port = chrome.runtime.connect({ name: STATUS_PORT });
  port.onMessage.addListener(listener);
  port.onDisconnect.addListener(() => {
    void chrome.runtime.lastError;
    setTimeout(watchStatus, 200, listener);
  });
}

/** @param {Command} command */
async function tellWorker(command) {
  const { problem } = await chrome.runtime.sendMessage(command);
  if (problem) throw Object.assign(new Error(problem.message), { code: problem.code });
}

/**
 * Gives the agent this tab and the site that it shows, in place of any other tab. Sharing the same tab
 * again adds the site that it shows now. Throws, as for a page that Chrome lets nobody debug.
 * @param {number} tabId
 */
export const share = (tabId) => tellWorker({ type: "share", tabId });

/** Ends the turn and the sharing. No more input reaches the page, even if the gateway cannot be reached. */
export const stop = () => tellWorker({ type: "stop" });

/** Tries the gateway again at once. */
export const reconnect = () => tellWorker({ type: "reconnect" });

/**
 * @param {string} id a Question's
 * @param {boolean} yes
 */
export const answer = (id, yes) => tellWorker({ type: "answer", id, yes });
