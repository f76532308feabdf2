/** A condition variable: whoever changes the browser's state notifies, and waiters look again. */
export class Changes {
  /** @type {Set<() => void>} */
  #listeners = new Set();

  /** @param {() => void} listener */
  listen(listener) {
    this.#listeners.add(listener);
  }

  notify() {
    for (const listener of [...this.#listeners]) listener();
  }

  /**
   * @param {() => unknown} condition it may throw
   * @param {number} limitMs
   * @param {AbortSignal} [signal]
   * @returns {Promise<boolean>} false if the time ran out
   */
  until(condition, limitMs, signal) {
    /** @type {() => void} */
    let look;
    let timer = 0;
    return new Promise((resolve, reject) => {
      look = () => {
        try {
          signal?.throwIfAborted();
          if (condition()) resolve(true);
        } catch (problem) {
          reject(problem);
        }
      };
      timer = setTimeout(resolve, limitMs, false);
      this.#listeners.add(look);
      signal?.addEventListener("abort", look);
      look();
    }).finally(() => {
      clearTimeout(timer);
      this.#listeners.delete(look);
      signal?.removeEventListener("abort", look);
    });
  }
}
