// The gateway's client, for Node and for any page, worker or extension. It needs only fetch.
import { Batches } from "./batches.js";
import { Connection, NO_RETRY, newIdempotencyKey, once, route } from "./connection.js";
import { GatewayError, TurnError } from "./errors.js";
import { APPROVALS, QUESTIONS, settle } from "./people.js";
import { Files, Sessions } from "./sessions.js";
import { Runs, Tasks } from "./tasks.js";

export { GatewayError, newIdempotencyKey, TurnError };

/** @import {Approval, Done, Question} from "#api" */
/** @typedef {import("#api").GatewayEvent} GatewayEvent */
/** @typedef {import("#api").Intent} Intent */
/** @typedef {import("./retries.js").RetryOptions} RetryOptions */
/** @typedef {import("./connection.js").OnceOptions & import("./people.js").Callbacks} TurnOptions */

/** @param {string} sessionId */
export function sessionPath(sessionId) {
  return `/api/sessions/${encodeURIComponent(sessionId)}`;
}

export class GatewayClient {
  #connection;

  /**
   * @param {object} gateway
   * @param {string} gateway.url such as http://127.0.0.1:8787
   * @param {string | (() => string | Promise<string>)} gateway.key a key or a token. A function is asked
   *   before each request, so that it can renew a token
   * @param {number} [gateway.silenceS] a connection that is silent for so long is taken for dead. The
   *   gateway writes to a stream every 15 s, and a wait for a run lasts 25 s
   */
  constructor({ url, key, silenceS = 40 }) {
    this.#connection = new Connection(url, key, silenceS);
    this.sessions = new Sessions(this.#connection);
    this.files = new Files(this.#connection);
    this.tasks = new Tasks(this.#connection);
    this.runs = new Runs(this.#connection);
    this.batches = new Batches(this.#connection);
  }

  /**
   * Runs a turn to its end, and throws a TurnError unless it completes.
   * @template [Output=unknown] what `output_schema` describes
   * @param {Intent} intent
   * @param {TurnOptions} [options]
   * @returns {Promise<Done<Output>>}
   */
  async run(intent, options = {}) {
    /** @type {any} */
    let done;
    for await (const event of this.stream(intent, options)) done = event.data;
    if (done.error) throw new TurnError(done.error.code, done.error.message, done);
    if (intent.output_schema && done.question) {
      throw new TurnError("needs_answer", `The model asks: ${done.question.text}`, done);
    }
    return done;
  }

  /**
   * Runs a turn exactly once, and yields each of its events once, in order, up to its `done`.
   * @param {Intent} intent
   * @param {TurnOptions} [options]
   * @returns {AsyncGenerator<GatewayEvent, void>}
   */
  async *stream(intent, options = {}) {
    const body = options.onQuestion ? { interactive: true, ...intent } : intent;
    // Until the turn's id is known, a retry posts again. The idempotency key keeps that from starting a second turn.
    const post = { ...route("POST /stream"), body, headers: once(options) };
    /** @type {{session_id: string, turn_id: string} | undefined} */
    let turn;
    for await (const event of this.#connection.follow(
      () => (turn ? eventsCall(turn.session_id) : post),
      options,
    )) {
      turn ??= event.data;
      if (!turn || event.data.turn_id !== turn.turn_id) continue;
      yield event;
      if (event.name === "done") return;
      await this.#askCallback(event, turn.session_id, options);
    }
  }

  /**
   * Yields each of a session's events after the id `after` once, in order. Unless `follow` is false, it
   * waits for more for ever.
   * @param {string} sessionId
   * @param {RetryOptions & {after?: number, follow?: boolean}} [options]
   * @returns {AsyncGenerator<GatewayEvent, void>}
   */
  events(sessionId, options = {}) {
    return this.#connection.follow(() => eventsCall(sessionId, options.follow), options);
  }

  /**
   * Starts a turn, exactly once, and does not wait for it.
   * @param {Intent} intent
   * @param {import("./connection.js").OnceOptions} [options]
   * @returns {Promise<{session_id: string, turn_id: string}>}
   */
  begin(intent, options = {}) {
    const call = { ...route("POST /run"), body: { ...intent, wait_s: 0 }, headers: once(options) };
    return this.#connection.ask(call, options);
  }

  /**
   * Cancels one turn by its id, so that a late retry cannot stop the next turn.
   * @param {{session_id: string, turn_id: string}} turn
   * @param {RetryOptions} [options]
   * @returns {Promise<{cancelled: boolean}>}
   */
  cancel({ session_id, turn_id }, options = {}) {
    const call = route("POST /api/sessions/{}/cancel", session_id);
    return this.#connection.ask({ ...call, body: { turn_id } }, options);
  }

  /**
   * The approvals that wait in all of the caller's sessions and runs.
   * @param {RetryOptions} [options]
   * @returns {Promise<Approval[]>}
   */
  approvals(options = {}) {
    return all(this.#connection.items(APPROVALS.list, options));
  }

  /**
   * @param {string} approvalId
   * @param {boolean} approve
   * @param {RetryOptions} [options]
   */
  answer(approvalId, approve, options = {}) {
    return this.#connection.ask(APPROVALS.answer(approvalId, approve), options);
  }

  /**
   * The questions that wait in all of the caller's sessions.
   * @param {RetryOptions} [options]
   * @returns {Promise<Question[]>}
   */
  questions(options = {}) {
    return all(this.#connection.items(QUESTIONS.list, options));
  }

  /**
   * @param {string} questionId
   * @param {string} answer
   * @param {RetryOptions} [options]
   */
  answerQuestion(questionId, answer, options = {}) {
    return this.#connection.ask(QUESTIONS.answer(questionId, answer), options);
  }

  /**
   * The same as `sessions.get`, untyped.
   * @param {string} sessionId
   * @param {RetryOptions} [options]
   * @returns {Promise<any>}
   */
  session(sessionId, options = {}) {
    return this.sessions.get(sessionId, options);
  }

  /**
   * The same as `sessions.delete`, but it tries again.
   * @param {string} sessionId
   * @param {RetryOptions} [options]
   */
  erase(sessionId, options = {}) {
    return this.sessions.delete(sessionId, options);
  }

  /**
   * Any other route that answers with JSON. It is tried once, as it may not be safe to repeat.
   * @param {string} method
   * @param {string} path
   * @param {object | Blob} [body] a Blob goes as it is
   */
  request(method, path, body) {
    return this.#connection.ask({ method, path, body }, NO_RETRY);
  }

  /**
   * Any other route that answers with a file, such as a screenshot's.
   * @param {string} path
   * @param {string} type that it has
   */
  download(path, type) {
    return this.#connection.read({ method: "GET", path }, type, NO_RETRY);
  }

  /**
   * A WebSocket route, which is sent the key as soon as it opens.
   * @param {string} path
   */
  openSocket(path) {
    return this.#connection.openSocket(path);
  }

  /**
   * Looks ahead first, as a stream that joins a turn late also has what was settled long ago.
   * @param {import("./sse.js").GatewayEvent} event
   * @param {string} session_id
   * @param {TurnOptions} options
   */
  async #askCallback({ id, name, data }, session_id, options) {
    const kind = [APPROVALS, QUESTIONS].find((each) => each.event === name && options[each.callback]);
    if (!kind) return;
    /** @type {any[]} */
    const later = await all(this.events(session_id, { ...options, after: id, follow: false }));
    if (later.some((each) => each.data[kind.idName] === data[kind.idName])) return;
    await settle(this.#connection, kind, { ...data, session_id }, options);
  }
}

/**
 * @param {string} sessionId
 * @param {boolean} [follow]
 */
function eventsCall(sessionId, follow) {
  return { ...route("GET /api/sessions/{}/events", sessionId), query: { follow } };
}

/**
 * @template T
 * @param {AsyncIterable<T>} items
 */
async function all(items) {
  const taken = [];
  for await (const item of items) taken.push(item);
  return taken;
}
