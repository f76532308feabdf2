// The gateway's client, for any page, worker or extension. It needs only fetch.
import { GatewayError, refusalIn } from "./errors.js";
import { Retries } from "./retries.js";
import { EventParser } from "./sse.js";

export { GatewayError };

/** @typedef {import("./sse.js").GatewayEvent} GatewayEvent */
/** @typedef {import("./retries.js").RetryOptions} RetryOptions */
/** @typedef {RetryOptions & {idempotencyKey?: string}} TurnOptions */
/** @typedef {{intent: string} & Record<string, unknown>} Intent the body of /run */
/** @typedef {{method: string, path: string, body?: object | Blob, headers?: Record<string, string>}} Call */

/** Unlike crypto.randomUUID, this works on pages that are served over plain http. */
export function newIdempotencyKey() {
  return Array.from(crypto.getRandomValues(new Uint32Array(4)), (part) => part.toString(36)).join("-");
}

/** @param {string} sessionId */
export function sessionPath(sessionId) {
  return `/api/sessions/${encodeURIComponent(sessionId)}`;
}

export class GatewayClient {
  #url;
  #key;
  #silenceS;

  /**
   * @param {object} gateway
   * @param {string} gateway.url such as http://127.0.0.1:8787
   * @param {string | (() => string | Promise<string>)} gateway.key a key or a token. A function is asked
   *   before each request, so that it can renew a token
   * @param {number} [gateway.silenceS] a connection that is silent for so long is taken for dead. The
   *   gateway writes to a stream every 15 s
   */
  constructor({ url, key, silenceS = 40 }) {
    this.#url = url.replace(/\/+$/, "");
    this.#key = key;
    this.#silenceS = silenceS;
  }

  /**
   * Runs a turn, and yields each of its events once, in order, up to its `done`.
   * @param {Intent} intent
   * @param {TurnOptions} [options]
   * @returns {AsyncGenerator<GatewayEvent, void>}
   */
  async *stream(intent, options = {}) {
    const headers = { "Idempotency-Key": options.idempotencyKey ?? newIdempotencyKey() };
    /** @type {{session_id: string, turn_id: string} | undefined} */
    let turn;
    // Until the turn's id is known, a retry posts again. The idempotency key keeps that from starting a second turn.
    /** @param {number} lastId @returns {Call} */
    const call = (lastId) =>
      turn ? eventsCall(turn.session_id, lastId) : { method: "POST", path: "/stream", body: intent, headers };
    for await (const event of this.#follow(call, 0, options)) {
      turn ??= event.data;
      if (event.data.turn_id !== turn?.turn_id) continue;
      yield event;
      if (event.name === "done") return;
    }
  }

  /**
   * Yields each of a session's events after the id `after` once, in order, and waits for more for ever.
   * @param {string} sessionId
   * @param {RetryOptions & {after?: number}} [options]
   */
  events(sessionId, options = {}) {
    return this.#follow((lastId) => eventsCall(sessionId, lastId), options.after ?? 0, options);
  }

  /**
   * Starts a turn, exactly once, and does not wait for it.
   * @param {Intent} intent
   * @param {TurnOptions} [options]
   * @returns {Promise<{session_id: string, turn_id: string}>}
   */
  begin(intent, options = {}) {
    const headers = { "Idempotency-Key": options.idempotencyKey ?? newIdempotencyKey() };
    return this.#ask({ method: "POST", path: "/run", body: { ...intent, wait_s: 0 }, headers }, options);
  }

  /**
   * Cancels one turn by its id, so that a late retry cannot stop the next turn.
   * @param {{session_id: string, turn_id: string}} turn
   * @param {RetryOptions} [options]
   */
  cancel({ session_id, turn_id }, options = {}) {
    return this.#ask(
      { method: "POST", path: `${sessionPath(session_id)}/cancel`, body: { turn_id } },
      options,
    );
  }

  /**
   * @param {string} approvalId
   * @param {boolean} approve
   * @param {RetryOptions} [options]
   */
  answer(approvalId, approve, options = {}) {
    const path = `/api/approvals/${encodeURIComponent(approvalId)}`;
    return this.#ask({ method: "POST", path, body: { approve } }, options);
  }

  /**
   * The questions that wait in all of the caller's sessions, each with its `session_id` and `turn_id`.
   * @param {RetryOptions} [options]
   * @returns {Promise<any[]>}
   */
  async questions(options = {}) {
    const items = [];
    let cursor = "";
    do {
      const path = `/api/questions?${new URLSearchParams({ limit: "1000", cursor })}`;
      const page = await this.#ask({ method: "GET", path }, options);
      items.push(...page.items);
      cursor = page.next_cursor;
    } while (cursor);
    return items;
  }

  /**
   * @param {string} questionId
   * @param {string} answer
   * @param {RetryOptions} [options]
   */
  answerQuestion(questionId, answer, options = {}) {
    const path = `/api/questions/${encodeURIComponent(questionId)}`;
    return this.#ask({ method: "POST", path, body: { answer } }, options);
  }

  /**
   * @param {string} sessionId
   * @param {RetryOptions} [options]
   */
  session(sessionId, options = {}) {
    return this.#ask({ method: "GET", path: sessionPath(sessionId) }, options);
  }

  /**
   * @param {string} sessionId
   * @param {RetryOptions} [options]
   */
  erase(sessionId, options = {}) {
    return this.#ask({ method: "DELETE", path: sessionPath(sessionId) }, options);
  }

  /**
   * Any other route that answers with JSON. It is tried once, as it may not be safe to repeat.
   * @param {string} method
   * @param {string} path
   * @param {object | Blob} [body] a Blob goes as it is
   */
  request(method, path, body) {
    return this.#ask({ method, path, body }, { giveUpS: 0 });
  }

  /**
   * A file or a screenshot.
   * @param {string} path
   * @param {string} type that it has
   */
  async download(path, type) {
    const pieces = [];
    for await (const piece of this.#exchange({ method: "GET", path }, type)) pieces.push(piece);
    return new Blob(pieces, { type });
  }

  /**
   * A WebSocket route, which is sent the key as soon as it opens.
   * @param {string} path
   */
  openSocket(path) {
    const socket = new WebSocket(this.#url.replace(/^http/, "ws") + path);
    socket.addEventListener("open", async () => {
      socket.send(JSON.stringify({ type: "hello", key: await this.#currentKey() }));
    });
    return socket;
  }

  #currentKey() {
    return typeof this.#key === "function" ? this.#key() : this.#key;
  }

  /**
   * @param {Call} call
   * @param {RetryOptions} options
   * @returns {Promise<any>}
   */
  async #ask(call, options) {
    const retries = new Retries(options);
    while (true) {
      try {
        const pieces = [];
        for await (const piece of this.#exchange(call, "application/json", options.signal))
          pieces.push(piece);
        retries.succeeded();
        return JSON.parse((await new Blob(pieces).text()) || "null");
      } catch (problem) {
        await retries.failed(problem);
      }
    }
  }

  /**
   * @param {(lastId: number) => Call} callAfter
   * @param {number} after
   * @param {RetryOptions} options
   * @returns {AsyncGenerator<GatewayEvent, void>}
   */
  async *#follow(callAfter, after, options) {
    const retries = new Retries(options);
    let lastId = after;
    while (true) {
      try {
        const parser = new EventParser();
        for await (const piece of this.#exchange(callAfter(lastId), "text/event-stream", options.signal)) {
          retries.succeeded();
          for (const event of parser.feed(piece)) {
            options.signal?.throwIfAborted();
            if (event.id <= lastId) continue;
            lastId = event.id;
            yield event;
          }
        }
        throw new GatewayError("unreachable", "The gateway closed the stream.");
      } catch (problem) {
        await retries.failed(problem);
      }
    }
  }

  /**
   * Yields an empty piece as soon as the gateway has accepted the call, and then the body.
   * @param {Call} call
   * @param {string} type of the body that is expected
   * @param {AbortSignal} [signal]
   * @returns {AsyncGenerator<Uint8Array<ArrayBuffer>, void>}
   */
  async *#exchange({ method, path, body, headers }, type, signal) {
    const key = await this.#currentKey();
    const connection = new AbortController();
    const request = new Request(this.#url + path, {
      method,
      headers: {
        Authorization: `Bearer ${key}`,
        ...(body && { "Content-Type": "application/json" }),
        ...headers,
      },
      body: body instanceof Blob ? body : body && JSON.stringify(body),
      credentials: "omit",
      cache: "no-store",
      signal: AbortSignal.any(signal ? [signal, connection.signal] : [connection.signal]),
    });
    try {
      const response = await this.#unlessSilent(fetch(request), connection);
      // 422 is the answer to a turn that has already ended badly, which its events tell.
      const isAccepted = response.ok || response.status === 422;
      if (
        !isAccepted ||
        !(response.status === 204 || response.headers.get("Content-Type")?.startsWith(type))
      ) {
        throw await this.#unlessSilent(refusalIn(response), connection);
      }
      yield new Uint8Array();
      const reader = response.body?.getReader();
      while (reader) {
        const { done, value } = await this.#unlessSilent(reader.read(), connection);
        if (done) return;
        yield value;
      }
    } finally {
      connection.abort();
    }
  }

  /**
   * @template T
   * @param {Promise<T>} progress
   * @param {AbortController} connection
   */
  async #unlessSilent(progress, connection) {
    const timer = setTimeout(() => connection.abort(), this.#silenceS * 1000);
    try {
      return await progress;
    } catch (cause) {
      throw new GatewayError("unreachable", `The gateway at ${this.#url} does not answer.`, { cause });
    } finally {
      clearTimeout(timer);
    }
  }
}

/**
 * @param {string} sessionId
 * @param {number} lastId
 * @returns {Call}
 */
function eventsCall(sessionId, lastId) {
  return {
    method: "GET",
    path: `${sessionPath(sessionId)}/events`,
    headers: { "Last-Event-ID": `${lastId}` },
  };
}
