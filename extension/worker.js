// The service worker: one SharedBrowser, which the extension's own pages watch and command.
import { SharedBrowser } from "./adapter/shared_browser.js";
import { loadSettings, STATUS_PORT } from "./messages.js";

/** @type {Set<chrome.Port>} */
const watchers = new Set();

const browser = new SharedBrowser((status) => {
  for (const port of watchers) port.postMessage(status);
  const isAsking = status.questions.length > 0;
  chrome.action.setBadgeText({ text: isAsking ? "?" : status.shared ? "on" : "" });
  chrome.action.setBadgeBackgroundColor({ color: isAsking ? "#f5c56b" : "#0f766e" });
});

async function connect() {
  const settings = await loadSettings();
  if (!settings) return;
  const { installationId = crypto.randomUUID() } = await chrome.storage.local.get("installationId");
  await chrome.storage.local.set({ installationId });
  const name = `Chrome on ${(await chrome.runtime.getPlatformInfo()).os}`;
  browser.connect({ url: settings.gatewayUrl, key: settings.key, installationId, name });
}

/** @param {import("./messages.js").Command} command */
async function obey(command) {
  await started;
  if (command.type === "share") await browser.share(command.tabId);
  if (command.type === "stop") await browser.stop();
  if (command.type === "reconnect") browser.reconnect();
  if (command.type === "answer") await browser.answer(command.id, command.yes);
}

let started = connect();

chrome.storage.local.onChanged.addListener(({ settings }) => {
  // What was shared with one gateway is not shared with the next.
  if (settings) started = started.then(() => browser.stop("The extension's settings changed.")).then(connect);
});
// Neither a page nor another extension can reach these two: the manifest allows none.
chrome.runtime.onMessage.addListener((command, _, reply) => {
  obey(command).then(
    () => reply({}),
    ({ code, message }) => reply({ problem: { code, message } }),
  );
  return true;
});
chrome.runtime.onConnect.addListener((port) => {
  if (port.name !== STATUS_PORT) return;
  watchers.add(port);
  port.onDisconnect.addListener(() => watchers.delete(port));
  started.then(() => watchers.has(port) && port.postMessage(browser.status));
});
chrome.runtime.onInstalled.addListener(
  ({ reason }) => reason === "install" && chrome.runtime.openOptionsPage(),
);
// Empty listeners are enough: Chrome starts a stopped worker for these events, and it then connects.
chrome.runtime.onStartup.addListener(() => {});
chrome.alarms.onAlarm.addListener(() => {});
chrome.alarms.create("wake", { periodInMinutes: 0.5 });
chrome.sidePanel.setPanelBehavior({ openPanelOnActionClick: true });
