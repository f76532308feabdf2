// When to try again, and when to give up.
import { GatewayError } from "./errors.js";

const FIRST_PAUSE_S = 0.25;
const LONGEST_PAUSE_S = 5;

/**
 * @typedef {object} RetryOptions
 * @property {AbortSignal} [signal] ends the call. A turn goes on without it
 * @property {number} [giveUpS] how long to keep trying while the gateway is unreachable: 60, or Infinity
 * @property {(problem: GatewayError | undefined) => void} [onTrouble] told of each failed try, and with
 *   nothing once the gateway answers again
 */

export class Retries {
  #options;
  #failures = 0;
  #troubledSince = 0;

  /** @param {RetryOptions} options */
  constructor(options) {
    this.#options = options;
  }

  succeeded() {
    if (this.#failures > 0) this.#options.onTrouble?.(undefined);
    this.#failures = 0;
  }

  /**
   * Waits until the next try is due, or throws the problem if there is to be none.
   * @param {unknown} problem
   */
  async failed(problem) {
    const { signal, giveUpS = 60, onTrouble } = this.#options;
    signal?.throwIfAborted();
    if (!(problem instanceof GatewayError && problem.mayPass)) throw problem;
    if (this.#failures === 0) this.#troubledSince = performance.now();
    // Jitter, so that clients do not all reconnect at once after an outage.
    const backOffS =
      Math.min(LONGEST_PAUSE_S, FIRST_PAUSE_S * 2 ** this.#failures++) * (1 - Math.random() / 4);
    const pauseS = Math.max(problem.retryAfterS, backOffS);
    if ((performance.now() - this.#troubledSince) / 1000 + pauseS > giveUpS) throw problem;
    onTrouble?.(problem);
    await new Promise((resolve) => {
      const wake = () => {
        clearTimeout(timer);
        signal?.removeEventListener("abort", wake);
        resolve(undefined);
      };
      const timer = setTimeout(wake, pauseS * 1000);
      signal?.addEventListener("abort", wake);
    });
    signal?.throwIfAborted();
  }
}
