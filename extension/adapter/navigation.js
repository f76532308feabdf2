// Moving between pages and tabs, and answering dialogs.
import { notResponding, PageError } from "./errors.js";
import { ownRules } from "./input.js";
import { siteOf } from "./sites.js";
import { targetOf } from "./tab.js";
import { MAX_TABS } from "./tabs.js";

/** @typedef {import("./tab.js").Tab} Tab */

const LOAD_START_LIMIT_MS = 6000;
const PROBE_LIMIT_MS = 1000;

export class Navigation {
  #parts;

  /** @param {import("./parts.js").Parts} parts */
  constructor(parts) {
    this.#parts = parts;
  }

  /**
   * @param {string} url
   * @param {AbortSignal} signal
   */
  async navigate(url, signal) {
    const { tabs, consent, changes } = this.#parts;
    const address = URL.parse(url);
    if (!address || !/^https?:$/.test(address.protocol))
      throw new PageError("refused", "Only http and https URLs open.");
    await consent.requireSite(address.href, signal);
    const tab = tabs.current;
    if (tab.isAttached) {
      await this.#free(tab, signal);
      return this.#beginLoad(tab, "Page.navigate", { url: address.href }, signal);
    }
    // This works where the debugger does not, and it is attached again as soon as the tab has left.
    await chrome.tabs.update(tab.tabId, { url: address.href });
    if (!(await changes.until(() => tab.isAttached, LOAD_START_LIMIT_MS, signal))) await tab.attach();
    tab.arrivals++;
  }

  /**
   * @param {"back" | "forward" | "reload"} step
   * @param {AbortSignal} signal
   */
  async go(step, signal) {
    const { tabs, consent } = this.#parts;
    const tab = tabs.current;
    await tab.attach();
    const { entries, currentIndex } = await tab.send("Page.getNavigationHistory");
    const entry = entries[currentIndex + { back: -1, forward: 1, reload: 0 }[step]];
    if (!entry || (step !== "reload" && !entry.url.startsWith("http"))) return false;
    await consent.requireSite(entry.url, signal);
    if (step === "reload" && (tab.fromSubmission || entry.transitionType === "form_submit")) {
      const text = `Reload the page, which may send its form again, on ${siteOf(entry.url)}.`;
      await consent.requireAction(text, signal, (summary) => summary.startsWith("Reload the page"));
    }
    const { arrivals } = tab;
    await this.#free(tab, signal);
    if (step === "reload" && tab.arrivals === arrivals) await this.#beginLoad(tab, "Page.reload", {}, signal);
    else await this.#beginLoad(tab, "Page.navigateToHistoryEntry", { entryId: entry.id }, signal);
    return true;
  }

  /**
   * @param {boolean} accept
   * @param {string} promptText
   * @param {AbortSignal} signal
   */
  async answerDialog(accept, promptText, signal) {
    const { tabs, consent } = this.#parts;
    const tab = tabs.withDialog;
    const dialog = tab?.dialog;
    if (!tab || !dialog) return;
    await consent.requireSite(tab.url, signal);
    const isRisky = ownRules().riskyNames.some((name) => dialog.message.toLowerCase().includes(name));
    if (accept && isRisky && dialog.type !== "alert") {
      const what = `Accept the dialog ${JSON.stringify(dialog.message)}`;
      const covers = (/** @type {string} */ summary) => summary.startsWith(what.slice(0, 60));
      await consent.requireAction(`${what}, on ${siteOf(tab.url)}.`, signal, covers);
    }
    if (tab.dialog !== dialog) throw new PageError("refused", "Not done: the user has answered that dialog.");
    await this.#closeDialog(tab, { accept, promptText });
  }

  async listTabs() {
    const { tabs, consent } = this.#parts;
    const described = tabs.all.map(async ({ id, tabId }) => {
      const { url = "", title = "" } = (await targetOf(tabId)) ?? {};
      return consent.allows(url)
        ? { id, url, title }
        : { id, url: "", title: "A site that the user has not allowed" };
    });
    return Promise.all(described);
  }

  async openTab() {
    const { tabs } = this.#parts;
    if (tabs.all.length >= MAX_TABS)
      throw new PageError("refused", `${MAX_TABS} tabs are open. Close one first.`);
    const { windowId, index, active } = await chrome.tabs.get(tabs.current.tabId);
    const opened = await chrome.tabs.create({ url: "about:blank", windowId, index: index + 1, active });
    const tab = tabs.add(opened.id, tabs.current.id);
    await tab.attach();
    tabs.select(tab);
  }

  /** @param {string} id It comes to the front only if the user was watching. */
  async selectTab(id) {
    const tab = this.#tabCalled(id);
    const { active } = await chrome.tabs.get(this.#parts.tabs.current.tabId);
    if (active) await chrome.tabs.update(tab.tabId, { active });
    this.#parts.tabs.select(tab);
  }

  /** @param {string} id */
  async closeTab(id) {
    const { tabs } = this.#parts;
    const tab = this.#tabCalled(id);
    if (tab === tabs.all[0])
      throw new PageError("refused", "That is the user's own tab, which only they can close.");
    tabs.remove(tab);
    // Unlike chrome.tabs.remove, this does not wait for a page that asks before it is left.
    await tab
      .send("Target.closeTarget", { targetId: tab.mainFrame })
      .catch(() => chrome.tabs.remove(tab.tabId));
  }

  /** @param {string} id */
  #tabCalled(id) {
    const tab = this.#parts.tabs.all.find((one) => one.id === id);
    if (!tab) throw new PageError("refused", "That tab is gone. List the tabs again.");
    return tab;
  }

  /**
   * @param {Tab} tab
   * @param {object} answer
   */
  async #closeDialog(tab, answer) {
    const { dialog } = tab;
    await tab.send("Page.handleJavaScriptDialog", answer);
    if (tab.dialog === dialog) tab.dialog = undefined;
  }

  /**
   * Gets the tab ready to leave its page.
   * @param {Tab} tab
   * @param {AbortSignal} signal
   */
  async #free(tab, signal) {
    const { tabs, changes } = this.#parts;
    if (tabs.withDialog) await this.#closeDialog(tabs.withDialog, { accept: false });
    if (tab.loading === "server") {
      await tab.send("Page.stopLoading");
      tab.loading = "done";
    }
    const probe = tab.crashed ? Promise.resolve() : tab.send("Runtime.evaluate", { expression: "0" });
    const problem = await tabs.wait(probe, PROBE_LIMIT_MS, signal).then(
      () => undefined,
      (thrown) => thrown,
    );
    signal.throwIfAborted();
    if (problem?.code !== "page_hung" && problem?.code !== "dialog_open") return;
    // A page of the same site would reuse the hung process, so go through a blank page, which gets a new one.
    const { arrivals } = tab;
    tab.tell("Page.navigate", { url: "about:blank" });
    const hasLeft = () => tab.arrivals !== arrivals && tab.loading === "done";
    if (!(await changes.until(hasLeft, LOAD_START_LIMIT_MS, signal))) throw notResponding();
    tab.dialog = undefined;
  }

  /**
   * Waits only until the load shows in the tab's state.
   * @param {Tab} tab
   * @param {string} method
   * @param {object} params
   * @param {AbortSignal} signal
   */
  async #beginLoad(tab, method, params, signal) {
    const { changes } = this.#parts;
    const { arrivals } = tab;
    /** @type {{failure?: Error} | undefined} */
    let answer;
    tab
      .send(method, params)
      .then(
        () => ({}),
        (failure) => ({ failure }),
      )
      .then((given) => {
        answer = given;
        changes.notify();
      });
    const hasBegun = () => answer || tab.loading === "server" || tab.dialog || tab.arrivals !== arrivals;
    if (!(await changes.until(hasBegun, LOAD_START_LIMIT_MS, signal))) throw notResponding();
    if (answer?.failure)
      throw new PageError("refused", `The browser refused to go there: ${answer.failure.message}`);
  }
}
