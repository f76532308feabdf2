// Which tab the user has given to the agent. It outlives a service worker that Chrome stops.

import { Changes } from "./changes.js";
import { siteOf } from "./sites.js";
import { targetOf } from "./tab.js";

const STORAGE_KEY = "glovebox-sharing";

export class Sharing {
  isOn = false;
  /** Why it last ended, as the turn's `done` says it. */
  cause = "";
  #saved = "";
  #wasDismissed = false;
  #parts;
  #page;
  #onEnd;

  /**
   * Make it while the worker starts, so that Chrome's events can wake the worker.
   * @param {import("./parts.js").Parts} parts
   * @param {import("./page.js").Page} page
   * @param {() => void} onEnd
   */
  constructor(parts, page, onEnd) {
    this.#parts = parts;
    this.#page = page;
    this.#onEnd = onEnd;
    this.restored = this.#restore().then(() => parts.changes.listen(() => this.#save()));
    /** @type {(tabId: number, handle: (tab: import("./tab.js").Tab) => unknown) => void} */
    const withTab = (tabId, handle) => {
      const tab = parts.tabs.find(tabId);
      if (!tab) return;
      handle(tab);
      parts.changes.notify();
    };
    chrome.debugger.onEvent.addListener(({ tabId, sessionId }, method, event) =>
      withTab(tabId, (tab) => tab.isAttached && page.takeEvent(tab, sessionId, method, event)),
    );
    chrome.debugger.onDetach.addListener(async ({ tabId }, reason) => {
      withTab(tabId, (tab) => tab.detached());
      if (reason !== "canceled_by_user") return;
      this.#wasDismissed = true;
      await this.restored;
      withTab(tabId, () => this.end("The user dismissed Chrome's debugging bar."));
    });
    chrome.webNavigation.onCreatedNavigationTarget.addListener(({ sourceTabId, tabId }) =>
      withTab(sourceTabId, (opener) => page.tabOpened(opener, tabId)),
    );
    chrome.tabs.onUpdated.addListener((tabId, { status, title }) =>
      withTab(tabId, (tab) => {
        if (title) tab.title = title;
        // A load may have ended while the debugger was attaching, with no event for it.
        if (status === "complete" && tab.arrivals === 0) tab.loading = "done";
        if (this.isOn && !tab.isAttached) page.attach(tab).catch(() => {});
      }),
    );
    chrome.tabs.onRemoved.addListener((tabId) => withTab(tabId, (tab) => this.#tabClosed(tab)));
  }

  /**
   * Gives the agent this tab and the site that it shows. If it is not one of the agent's, it replaces those.
   * @param {number} tabId
   */
  async begin(tabId) {
    const { tabs, consent, changes } = this.#parts;
    await this.restored;
    if (!tabs.find(tabId)) await this.#forget("The user shared another tab.");
    const tab = tabs.find(tabId) ?? tabs.add(tabId);
    try {
      await leaveNewTabPage(tabId);
      await tab.attach();
    } catch (problem) {
      if (!this.isOn) tabs.remove(tab);
      throw problem;
    }
    if (tab.url.startsWith("http")) consent.sites.add(siteOf(tab.url));
    this.isOn = true;
    tabs.select(tab);
    changes.notify();
  }

  /** @param {string} cause The tabs and sites are remembered, in case the user shares one of them again. */
  async end(cause) {
    if (this.isOn) this.cause = cause;
    this.isOn = false;
    this.#onEnd();
    this.#parts.changes.notify();
    await Promise.all(this.#parts.tabs.all.map((tab) => tab.detach()));
  }

  /** @param {string} cause */
  async #forget(cause) {
    const { tabs, consent } = this.#parts;
    const ending = this.end(cause);
    tabs.all = [];
    consent.sites.clear();
    await ending;
  }

  /** @param {import("./tab.js").Tab} tab */
  #tabClosed(tab) {
    if (tab === this.#parts.tabs.all[0]) this.#forget("The user closed the tab.");
    else this.#page.tabClosed(tab);
  }

  #save() {
    const { tabs, consent } = this.#parts;
    const saved = JSON.stringify({ ...tabs.save(), isOn: this.isOn, sites: [...consent.sites] });
    if (saved !== this.#saved) chrome.storage.session.set({ [STORAGE_KEY]: saved });
    this.#saved = saved;
  }

  async #restore() {
    const { tabs, consent } = this.#parts;
    const stored = (await chrome.storage.session.get(STORAGE_KEY))[STORAGE_KEY];
    if (!stored) return;
    const saved = JSON.parse(stored);
    tabs.restore(saved);
    consent.sites = new Set(saved.sites);
    this.isOn = saved.isOn;
    for (const tab of tabs.all) {
      const target = await targetOf(tab.tabId);
      if (!target) this.#tabClosed(tab);
      else if (this.isOn && !this.#wasDismissed) await tab.attach().catch(() => {});
    }
  }
}

/** @param {number} tabId Chrome's own start page cannot be debugged, and holds nothing to lose. */
async function leaveNewTabPage(tabId) {
  const isThere = async () => /^\w+:\/\/new-?tab/.test((await targetOf(tabId))?.url ?? "");
  if (!(await isThere())) return;
  const loaded = new Changes();
  let isLoaded = false;
  /** @type {(id: number, change: {status?: string}) => void} */
  const listener = (id, { status }) => {
    isLoaded ||= id === tabId && status === "complete";
    loaded.notify();
  };
  chrome.tabs.onUpdated.addListener(listener);
  await chrome.tabs.update(tabId, { url: "about:blank" });
  await loaded.until(() => isLoaded, 3000);
  chrome.tabs.onUpdated.removeListener(listener);
}
