// A task, run for each of many rows.
import { NO_RETRY, once, route, WAIT_S } from "./connection.js";

/** @import {Batch, BatchLimits, BatchRetry, Run, RunStatus} from "#api" */
/** @import {Connection, OnceOptions} from "./connection.js" */
/** @import {RetryOptions} from "./retries.js" */

export class Batches {
  #connection;

  /** @param {Connection} connection */
  constructor(connection) {
    this.#connection = connection;
  }

  /**
   * Starts a batch exactly once.
   * @param {string} task
   * @param {Record<string, unknown>[] | Blob} rows the inputs, or a CSV file: a page's File, or what
   *   Node's fs.openAsBlob gives
   * @param {OnceOptions & BatchLimits} [options]
   * @returns {Promise<Batch>}
   */
  start(task, rows, { concurrency, max_cost_usd, ...options } = {}) {
    const isCsv = rows instanceof Blob;
    const call = {
      ...route("POST /api/tasks/{}/batches", task),
      query: { concurrency, max_cost_usd },
      headers: { ...once(options), ...(isCsv && { "Content-Type": "text/csv" }) },
      body: isCsv ? rows : { inputs: rows },
      isSlow: true,
    };
    return this.#connection.ask(call, options);
  }

  /**
   * @param {string} batchId
   * @param {RetryOptions} [options]
   * @returns {Promise<Batch>}
   */
  get(batchId, options = {}) {
    return this.#connection.ask(route("GET /api/batches/{}", batchId), options);
  }

  /**
   * Gives the batch when each row has ended, in whatever way. See its `counts`.
   * @param {string} batchId
   * @param {RetryOptions} [options]
   * @returns {Promise<Batch>}
   */
  async wait(batchId, options = {}) {
    const call = { ...route("GET /api/batches/{}", batchId), query: { wait_s: WAIT_S } };
    while (true) {
      const batch = await this.#connection.ask(call, options);
      if (batch.status !== "running") return batch;
    }
  }

  /**
   * Each row as it is now, in order, with only a page of them in memory.
   * @template [Output=unknown]
   * @param {string} batchId
   * @param {RetryOptions & {status?: RunStatus}} [options]
   * @returns {AsyncGenerator<Run<Output>, void>}
   */
  results(batchId, { status, ...options } = {}) {
    const call = route("GET /api/batches/{}/results", batchId);
    return this.#connection.items({ ...call, query: { status } }, options);
  }

  /**
   * The results as a CSV file, in pieces as they come. It throws if they are cut off.
   * @param {string} batchId
   * @param {{status?: RunStatus, signal?: AbortSignal}} [options]
   */
  csv(batchId, { status, signal } = {}) {
    const call = route("GET /api/batches/{}/results", batchId);
    return this.#connection.exchange({ ...call, query: { format: "csv", status } }, "text/csv", signal);
  }

  /**
   * @param {RetryOptions & {task?: string}} [options]
   * @returns {AsyncGenerator<Batch, void>}
   */
  list({ task, ...options } = {}) {
    return this.#connection.items({ ...route("GET /api/batches"), query: { task } }, options);
  }

  /**
   * @param {string} batchId
   * @param {RetryOptions} [options]
   * @returns {Promise<Batch>}
   */
  cancel(batchId, options = {}) {
    return this.#connection.ask(route("POST /api/batches/{}/cancel", batchId), options);
  }

  /**
   * Queues the failed rows again, or those with `statuses`.
   * @param {string} batchId
   * @param {BatchRetry} [fields]
   * @returns {Promise<Batch>}
   */
  retry(batchId, fields = {}) {
    return this.#connection.ask({ ...route("POST /api/batches/{}/retry", batchId), body: fields }, NO_RETRY);
  }

  /** @param {string} batchId */
  async delete(batchId) {
    await this.#connection.ask(route("DELETE /api/batches/{}", batchId), NO_RETRY);
  }
}
