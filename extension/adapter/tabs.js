// The tab that the user gave, and those that the agent opened from it. No other tab can be named.
import { crashed, notDebuggable, notResponding, PageError, pageChanged } from "./errors.js";
import { Tab } from "./tab.js";

/** @typedef {{tabs: {id: string, tabId: number, opener: string}[], current: string, lastNumber: number}} SavedTabs */

export const MAX_TABS = 20;

export class Tabs {
  /** @type {Tab[]} the user's own comes first */
  all = [];
  #currentId = "";
  #lastNumber = 0;
  #changes;

  /** @param {import("./changes.js").Changes} changes */
  constructor(changes) {
    this.#changes = changes;
  }

  get current() {
    const tab = this.all.find(({ id }) => id === this.#currentId);
    if (!tab) throw pageChanged();
    return tab;
  }

  /** Tabs can share a process, so a dialog in any of them may hold up the current one. */
  get withDialog() {
    return [this.current, ...this.all].find((tab) => tab.dialog);
  }

  /** @param {number} tabId */
  find(tabId) {
    return this.all.find((tab) => tab.tabId === tabId);
  }

  /**
   * @param {number} tabId
   * @param {string} [opener]
   */
  add(tabId, opener) {
    const tab = new Tab(`t${++this.#lastNumber}`, tabId, opener);
    this.all.push(tab);
    return tab;
  }

  /** @param {Tab} tab */
  select(tab) {
    this.#currentId = tab.id;
    this.#changes.notify();
  }

  /** @param {Tab} tab */
  remove(tab) {
    this.all = this.all.filter((other) => other !== tab);
    const next = this.all.find(({ id }) => id === tab.opener) ?? this.all.at(-1);
    if (tab.id === this.#currentId && next) this.select(next);
  }

  /** @returns {SavedTabs} */
  save() {
    const tabs = this.all.map(({ id, tabId, opener }) => ({ id, tabId, opener }));
    return { tabs, current: this.#currentId, lastNumber: this.#lastNumber };
  }

  /** @param {SavedTabs} saved */
  restore({ tabs, current, lastNumber }) {
    this.all = tabs.map(({ id, tabId, opener }) => new Tab(id, tabId, opener));
    this.#currentId = current;
    this.#lastNumber = lastNumber;
  }

  /**
   * Waits for a reply that needs the current tab's renderer. A refusal of Chrome's counts as a changed page.
   * @param {Promise<any>} reply
   * @param {number} limitMs
   * @param {AbortSignal} signal
   */
  async wait(reply, limitMs, signal) {
    let isReady = false;
    reply
      .catch(() => {})
      .then(() => {
        isReady = true;
        this.#changes.notify();
      });
    const asked = this.current;
    const isOver = () => {
      if (isReady) return true;
      if (this.withDialog) throw new PageError("dialog_open", "A dialog is open.");
      if (this.current.crashed) throw crashed();
      // Chromium holds back commands while a tab waits for its next document.
      if (this.current !== asked || asked.loading === "server") throw pageChanged();
      return false;
    };
    if (!(await this.#changes.until(isOver, limitMs, signal))) throw notResponding();
    try {
      return await reply;
    } catch (problem) {
      const { message } = /** @type {Error} */ (problem);
      // DevTools' own refusals are JSON, and the extension API's are sentences.
      const tabIsThere = !message.startsWith("{") && (await chrome.tabs.get(asked.tabId).catch(() => false));
      if (asked.crashed) throw crashed();
      if (tabIsThere && !/^Session with|target navigated/i.test(message)) throw notDebuggable(message);
      throw Object.assign(pageChanged(), { cause: problem });
    }
  }
}
