// Sessions, their tools and their files.
import { NO_RETRY, once, route } from "./connection.js";

/** @import {Session, SessionFields, ToolResult, WorkspaceFile} from "#api" */
/** @import {Connection, OnceOptions} from "./connection.js" */
/** @import {RetryOptions} from "./retries.js" */

const BYTES = "application/octet-stream";

export class Sessions {
  #connection;

  /** @param {Connection} connection */
  constructor(connection) {
    this.#connection = connection;
  }

  /**
   * @param {SessionFields} [fields]
   * @returns {Promise<Session>}
   */
  create(fields = {}) {
    return this.#connection.ask({ ...route("POST /api/sessions"), body: fields }, NO_RETRY);
  }

  /**
   * @param {string} sessionId
   * @param {RetryOptions} [options]
   * @returns {Promise<Session>}
   */
  get(sessionId, options = {}) {
    return this.#connection.ask(route("GET /api/sessions/{}", sessionId), options);
  }

  /**
   * @param {RetryOptions} [options]
   * @returns {AsyncGenerator<Session, void>}
   */
  list(options = {}) {
    return this.#connection.items(route("GET /api/sessions"), options);
  }

  /**
   * Saves the browser, and drops the sandbox until the next turn.
   * @param {string} sessionId
   * @param {RetryOptions} [options]
   * @returns {Promise<Session>}
   */
  suspend(sessionId, options = {}) {
    return this.#connection.ask(route("POST /api/sessions/{}/suspend", sessionId), options);
  }

  /**
   * @param {string} sessionId
   * @param {RetryOptions} [options]
   */
  async delete(sessionId, options = NO_RETRY) {
    await this.#connection.ask(route("DELETE /api/sessions/{}", sessionId), options);
  }

  /**
   * Calls a tool exactly once, with no model. A tool that fails gives a result with `isError`.
   * @param {string} sessionId
   * @param {string} name
   * @param {Record<string, unknown>} [input]
   * @param {OnceOptions} [options]
   * @returns {Promise<ToolResult>}
   */
  tool(sessionId, name, input = {}, options = {}) {
    const call = route("POST /api/sessions/{}/tools/{}", sessionId, name);
    return this.#connection.ask({ ...call, body: input, headers: once(options), isSlow: true }, options);
  }

  /**
   * For Playwright's `connectOverCDP` and the like. It needs no key, and soon expires.
   * @param {string} sessionId
   * @param {RetryOptions} [options]
   * @returns {Promise<string>}
   */
  async devtoolsUrl(sessionId, options = {}) {
    return (await this.#connection.ask(route("POST /api/sessions/{}/cdp", sessionId), options)).url;
  }
}

/** A session's workspace. The browser's downloads are in downloads/. */
export class Files {
  #connection;

  /** @param {Connection} connection */
  constructor(connection) {
    this.#connection = connection;
  }

  /**
   * @param {string} sessionId
   * @param {RetryOptions} [options]
   * @returns {AsyncGenerator<WorkspaceFile, void>}
   */
  list(sessionId, options = {}) {
    return this.#connection.items(route("GET /api/sessions/{}/files", sessionId), options);
  }

  /**
   * @param {string} sessionId
   * @param {string} path
   * @param {RetryOptions} [options]
   */
  read(sessionId, path, options = {}) {
    return this.#connection.read(route("GET /api/sessions/{}/files/{}", sessionId, path), BYTES, options);
  }

  /**
   * @param {string} sessionId
   * @param {string} path
   * @param {Blob | Uint8Array<ArrayBuffer> | ArrayBuffer | string} content
   * @param {RetryOptions} [options]
   * @returns {Promise<WorkspaceFile>}
   */
  write(sessionId, path, content, options = {}) {
    const call = route("PUT /api/sessions/{}/files/{}", sessionId, path);
    const body = content instanceof Blob ? content : new Blob([content]);
    return this.#connection.ask({ ...call, body, headers: { "Content-Type": BYTES }, isSlow: true }, options);
  }
}
