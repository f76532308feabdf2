// Keeps the page of one run or batch up to date.
import { GatewayError } from "../shared.js";
import { attempt, emptyState, link, messageOf, problemLine, whileVisible } from "../widgets.js";

/**
 * @param {string} what
 * @param {string} list the place that lists them
 * @param {unknown} refusal
 */
export function cannotShow(what, list, refusal) {
  const isGone = refusal instanceof GatewayError && refusal.code === "not_found";
  const cause = isGone ? "It was deleted, or belongs to another key." : messageOf(refusal);
  return emptyState(`This ${what} cannot be shown`, `${cause} `, link(list, "See the list"));
}

export class Follower {
  /** Says why the latest news could not be had. */
  problem = problemLine();
  #drawn = "";
  #hasEnded = false;
  #changes = 0;
  #client;
  #path;
  #draw;

  /**
   * @param {import("../context.js").Context} context
   * @param {string} path
   * @param {(item: any) => void} draw is called only when it has changed
   * @param {(refusal: GatewayError) => void} onGone
   */
  constructor({ client, signal }, path, draw, onGone) {
    this.#client = client;
    this.#path = path;
    this.#draw = draw;
    const gone = new AbortController();
    const look = () =>
      this.refresh().catch((refusal) => {
        if (refusal.code !== "not_found") throw refusal;
        gone.abort();
        onGone(refusal);
      });
    whileVisible(
      AbortSignal.any([signal, gone.signal]),
      () => attempt(this.problem, look),
      () => !this.#hasEnded,
    );
  }

  async refresh() {
    const changes = this.#changes;
    const item = await this.#client.request("GET", this.#path);
    if (changes === this.#changes) this.#show(item);
  }

  /**
   * Posts to one of its routes, which answers with how it is now.
   * @param {string} action
   * @param {object} [body]
   */
  async change(action, body) {
    const item = await this.#client.request("POST", `${this.#path}/${action}`, body);
    this.#changes++;
    this.#show(item);
  }

  /** @param {{ended_at: string | null}} item */
  #show(item) {
    const state = JSON.stringify(item);
    if (state === this.#drawn) return;
    this.#drawn = state;
    this.#hasEnded = item.ended_at !== null;
    this.#draw(item);
  }
}
