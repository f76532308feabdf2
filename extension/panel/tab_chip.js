// Which tab the agent has, or would get.
import { share, stop } from "../messages.js";
import { byId } from "./conversation.generated.js";

export class TabChip {
  /** @type {chrome.Tab | undefined} the one beside this panel */
  #active;
  /** @type {import("../messages.js").Status["shared"]} */
  #shared = null;
  #isBusy = false;

  /** @param {(problem: Error) => void} failed */
  constructor(failed) {
    byId("share", HTMLElement).onclick = () =>
      (this.#showsShared() ? stop() : this.#shareActiveTab()).catch(failed);
    chrome.tabs.onActivated.addListener(() => this.#look());
    chrome.tabs.onUpdated.addListener((tabId) => tabId === this.#active?.id && this.#look());
    this.#look();
  }

  async activeTab() {
    await this.#look();
    return this.#active;
  }

  async #shareActiveTab() {
    const tab = await this.activeTab();
    if (tab) await share(tab.id);
  }

  /** @param {import("../messages.js").Status} status */
  show({ shared, turn }) {
    this.#shared = shared;
    this.#isBusy = turn !== null;
    this.#draw();
  }

  async #look() {
    [this.#active] = await chrome.tabs.query({ active: true, currentWindow: true });
    this.#draw();
  }

  #showsShared() {
    return this.#shared !== null && (this.#isBusy || this.#shared.tabIds.includes(this.#active?.id ?? 0));
  }

  #draw() {
    const isShared = this.#showsShared();
    const { title, url } = (isShared ? this.#shared : this.#active) ?? {};
    byId("tab", HTMLElement).classList.toggle("is-shared", isShared);
    byId("tab-title", HTMLElement).textContent =
      `${isShared ? "Sharing: " : ""}${title || url || "This tab"}`;
    byId("share", HTMLElement).textContent = isShared ? "Stop sharing" : "Share";
  }
}
