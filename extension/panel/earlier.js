// The list of earlier conversations. Only their ids and titles are kept here; the gateway has the rest.
import { button, formatCost, icon, make } from "./conversation.generated.js";

/** @typedef {{sessionId: string, title: string, costUsd: number, at: number}} Entry */

const MAX_ENTRIES = 200;

export class Earlier {
  #storageKey;

  /** @param {string} browserId it differs for each gateway and key, as do the sessions */
  constructor(browserId) {
    this.#storageKey = `conversations ${browserId}`;
  }

  /** @returns {Promise<Entry[]>} newest first */
  async list() {
    return (await chrome.storage.local.get(this.#storageKey))[this.#storageKey] ?? [];
  }

  /** @param {Entry} entry */
  remember(entry) {
    return this.#replace(entry.sessionId, [{ ...entry, title: entry.title.slice(0, 200) }]);
  }

  /** @param {string} sessionId */
  forget(sessionId) {
    return this.#replace(sessionId, []);
  }

  /**
   * @param {string} sessionId
   * @param {Entry[]} entries
   */
  #replace(sessionId, entries) {
    // Each window has a panel of its own.
    return navigator.locks.request(this.#storageKey, async () => {
      const others = (await this.list()).filter((entry) => entry.sessionId !== sessionId);
      await chrome.storage.local.set({ [this.#storageKey]: [...entries, ...others].slice(0, MAX_ENTRIES) });
    });
  }
}

/**
 * @param {Entry[]} entries
 * @param {{current?: string, open: (sessionId: string) => void, erase: (sessionId: string) => void}} actions
 */
export function drawEarlier(entries, { current, open, erase }) {
  if (entries.length === 0) return make("p", "", "No conversations yet.");
  const items = entries.map(({ sessionId, title, costUsd, at }) => {
    const when = new Date(at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
    const details = make("small", "", costUsd > 0 ? `${when} · ${formatCost(costUsd)}` : when);
    const opener = button(
      "earlier-open",
      () => open(sessionId),
      make("span", "earlier-title", title),
      details,
    );
    opener.ariaCurrent = String(sessionId === current);
    // A side panel can show no dialog, so the button itself asks again.
    const askAgain = () => {
      const sure = button("link is-danger", () => erase(sessionId), "Delete for good");
      eraser.replaceWith(sure);
      sure.focus();
    };
    const eraser = button("tool", askAgain, icon("trash"));
    eraser.ariaLabel = `Delete ${title}`;
    return make("li", "", opener, eraser);
  });
  return make("ul", "", ...items);
}
