// Saved tasks, and their runs.
import { NO_RETRY, once, route, WAIT_S } from "./connection.js";
import { APPROVALS, QUESTIONS, settle } from "./people.js";

/** @import {Run, Task} from "#api" */
/** @import {Connection, OnceOptions} from "./connection.js" */
/** @import {Callbacks} from "./people.js" */
/** @import {RetryOptions} from "./retries.js" */

const WAIT_FOR_PEOPLE_S = 2;

export class Tasks {
  #connection;

  /** @param {Connection} connection */
  constructor(connection) {
    this.#connection = connection;
  }

  /**
   * Saves a new version. Only this answer shows a webhook's new secret.
   * @param {string} name
   * @param {Task} task
   * @returns {Promise<Task>}
   */
  put(name, task) {
    return this.#connection.ask({ ...route("PUT /api/tasks/{}", name), body: task }, NO_RETRY);
  }

  /**
   * @param {string} name
   * @param {RetryOptions & {version?: number}} [options]
   * @returns {Promise<Task>}
   */
  get(name, { version, ...options } = {}) {
    return this.#connection.ask({ ...route("GET /api/tasks/{}", name), query: { version } }, options);
  }

  /**
   * @param {RetryOptions} [options]
   * @returns {AsyncGenerator<Task, void>}
   */
  list(options = {}) {
    return this.#connection.items(route("GET /api/tasks"), options);
  }

  /** @param {string} name */
  async delete(name) {
    await this.#connection.ask(route("DELETE /api/tasks/{}", name), NO_RETRY);
  }
}

export class Runs {
  #connection;

  /** @param {Connection} connection */
  constructor(connection) {
    this.#connection = connection;
  }

  /**
   * Starts a run exactly once, and does not wait for it.
   * @param {string} task
   * @param {Record<string, unknown>} [input]
   * @param {OnceOptions} [options]
   * @returns {Promise<Run>}
   */
  start(task, input = {}, options = {}) {
    const call = route("POST /api/tasks/{}/runs", task);
    return this.#connection.ask({ ...call, body: { input }, headers: once(options) }, options);
  }

  /**
   * @param {string} runId
   * @param {RetryOptions} [options]
   * @returns {Promise<Run>}
   */
  get(runId, options = {}) {
    return this.#connection.ask(route("GET /api/runs/{}", runId), options);
  }

  /**
   * Gives the run when it has ended, in whatever way. See its `status`.
   * @template [Output=unknown]
   * @param {string} runId
   * @param {RetryOptions & Callbacks} [options]
   * @returns {Promise<Run<Output>>}
   */
  async wait(runId, options = {}) {
    const kinds = [APPROVALS, QUESTIONS].filter((kind) => options[kind.callback]);
    const query = { wait_s: kinds.length > 0 ? WAIT_FOR_PEOPLE_S : WAIT_S };
    const seen = new Set();
    while (true) {
      const run = await this.#connection.ask({ ...route("GET /api/runs/{}", runId), query }, options);
      if (run.ended_at) return run;
      for (const kind of kinds) {
        for await (const waiting of this.#connection.items(kind.list, options)) {
          const isOurs = waiting.run_id ? waiting.run_id === runId : waiting.session_id === run.session_id;
          if (!isOurs || seen.has(waiting[kind.idName])) continue;
          seen.add(waiting[kind.idName]);
          await settle(this.#connection, kind, waiting, options);
        }
      }
    }
  }

  /**
   * @param {RetryOptions & {task?: string}} [options]
   * @returns {AsyncGenerator<Run, void>}
   */
  list({ task, ...options } = {}) {
    return this.#connection.items({ ...route("GET /api/runs"), query: { task } }, options);
  }

  /**
   * @param {string} runId
   * @param {RetryOptions} [options]
   * @returns {Promise<Run>}
   */
  cancel(runId, options = {}) {
    return this.#connection.ask(route("POST /api/runs/{}/cancel", runId), options);
  }

  /** @param {string} runId */
  async delete(runId) {
    await this.#connection.ask(route("DELETE /api/runs/{}", runId), NO_RETRY);
  }
}
