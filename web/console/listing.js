// One of the API's lists as a table, with its loading, empty and error states, and its further pages.
import { button, make } from "./shared.js";
import { attempt, problemLine, table, whileVisible } from "./widgets.js";

const PAGE_SIZE = 50;

/** @template Item */
export class Listing {
  #body = make("div", "", make("p", "quiet", "Loading…"));
  #problem = problemLine();
  #more = button("button", () => this.#load(this.#cursor), "Show more");
  /** @type {Item[]} */
  #items = [];
  #cursor = "";
  #drawn = "";
  #requests = 0;
  #client;
  #shape;

  /**
   * @param {import("./shared.js").GatewayClient} client
   * @param {object} shape
   * @param {() => string} shape.path with any query
   * @param {string[]} shape.headings
   * @param {(item: Item) => import("./widgets.js").Content[]} shape.row
   * @param {HTMLElement} shape.empty
   */
  constructor(client, shape) {
    this.#client = client;
    this.#shape = shape;
    this.#more.hidden = true;
    this.element = make("div", "listing", this.#problem, this.#body, this.#more);
  }

  reload() {
    return this.#load("");
  }

  /** Loads the first page again, but never takes the focus or further pages from the reader. */
  async refresh() {
    if (this.#items.length <= PAGE_SIZE && !this.element.contains(document.activeElement))
      await this.reload();
  }

  /** @param {AbortSignal} signal */
  follow(signal) {
    whileVisible(signal, () => this.refresh());
    return this;
  }

  /** @param {string} cursor */
  #load(cursor) {
    const number = ++this.#requests;
    const path = this.#shape.path();
    const query = new URLSearchParams({ limit: String(PAGE_SIZE), cursor });
    return attempt(this.#problem, async () => {
      const page = await this.#client
        .request("GET", `${path}${path.includes("?") ? "&" : "?"}${query}`)
        .finally(() => {
          if (!this.#drawn) this.#body.replaceChildren();
        });
      if (number !== this.#requests) return;
      this.#items = [...(cursor ? this.#items : []), ...page.items];
      this.#cursor = page.next_cursor;
      this.#more.hidden = !page.next_cursor;
      this.#draw();
    });
  }

  #draw() {
    const state = JSON.stringify(this.#items);
    if (state === this.#drawn) return;
    this.#drawn = state;
    const { headings, row, empty } = this.#shape;
    this.#body.replaceChildren(this.#items.length > 0 ? table(headings, this.#items.map(row)) : empty);
  }
}
