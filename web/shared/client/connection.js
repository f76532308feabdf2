// HTTP to the gateway: what is tried again, and how a stream goes on where it broke.
import { GatewayError, refusalIn } from "./errors.js";
import { Retries } from "./retries.js";
import { EventParser } from "./sse.js";

/** @typedef {import("./retries.js").RetryOptions} RetryOptions */
/** @typedef {RetryOptions & {idempotencyKey?: string}} OnceOptions the same key, within a day, joins what it began */
/**
 * @typedef {object} Call
 * @property {string} method
 * @property {string} path
 * @property {Record<string, string | number | boolean | undefined>} [query]
 * @property {Record<string, string>} [headers]
 * @property {object | Blob} [body] a Blob goes as it is, and anything else as JSON
 * @property {boolean} [isSlow] the gateway is silent until it has read the body or done the work
 */

/** For a call that would do harm or be refused a second time, were the first one's answer lost. */
export const NO_RETRY = { giveUpS: 0 };
/** How long to ask the gateway to wait: within the silence that the client and most proxies bear. */
export const WAIT_S = 25;

/** Unlike crypto.randomUUID, this works on pages that are served over plain http. */
export function newIdempotencyKey() {
  return Array.from(crypto.getRandomValues(new Uint32Array(4)), (part) => part.toString(36)).join("-");
}

/**
 * The header with which a repeated request joins the first one.
 * @param {OnceOptions} options
 */
export function once({ idempotencyKey = newIdempotencyKey() }) {
  return { "Idempotency-Key": idempotencyKey };
}

/**
 * @param {string} template the method and the path, with a {} for each value
 * @param {string[]} values
 * @returns {Call}
 */
export function route(template, ...values) {
  const [method, path] = template.split(" ");
  const next = () => {
    const value = values.shift();
    if (!value || /^\.\.?$/.test(value)) throw new TypeError(`${JSON.stringify(value)} is no id or name.`);
    return encodeURIComponent(value);
  };
  return { method, path: path.replaceAll("{}", next) };
}

export class Connection {
  #url;
  #key;
  #silenceS;

  /**
   * @param {string} url
   * @param {string | (() => string | Promise<string>)} key
   * @param {number} silenceS
   */
  constructor(url, key, silenceS) {
    this.#url = url.replace(/\/+$/, "");
    this.#key = key;
    this.#silenceS = silenceS;
  }

  /**
   * @param {Call} call
   * @param {RetryOptions} options
   * @returns {Promise<any>}
   */
  async ask(call, options) {
    return JSON.parse((await (await this.read(call, "application/json", options)).text()) || "null");
  }

  /**
   * @param {Call} call
   * @param {string} type of the body that is expected
   * @param {RetryOptions} options
   */
  async read(call, type, options) {
    const retries = new Retries(options);
    while (true) {
      try {
        const pieces = [];
        for await (const piece of this.exchange(call, type, options.signal)) pieces.push(piece);
        retries.succeeded();
        return new Blob(pieces, { type });
      } catch (problem) {
        await retries.failed(problem);
      }
    }
  }

  /**
   * All of a list, asked for a page at a time.
   * @param {Call} call
   * @param {RetryOptions} options
   * @returns {AsyncGenerator<any, void>}
   */
  async *items(call, options) {
    let cursor;
    do {
      const page = await this.ask({ ...call, query: { ...call.query, limit: 100, cursor } }, options);
      yield* page.items;
      cursor = page.next_cursor;
    } while (cursor);
  }

  /**
   * Each event once, in order.
   * @param {() => Call} nextCall
   * @param {RetryOptions & {after?: number, follow?: boolean}} options unless `follow` is false, the
   *   stream's end is a fault to recover from
   * @returns {AsyncGenerator<any, void>}
   */
  async *follow(nextCall, options) {
    const retries = new Retries(options);
    let lastId = options.after ?? 0;
    while (true) {
      try {
        const parser = new EventParser();
        const call = nextCall();
        const headers = { ...call.headers, "Last-Event-ID": `${lastId}` };
        for await (const piece of this.exchange({ ...call, headers }, "text/event-stream", options.signal)) {
          retries.succeeded();
          for (const event of parser.feed(piece)) {
            options.signal?.throwIfAborted();
            if (event.id <= lastId) continue;
            lastId = event.id;
            yield event;
          }
        }
        if (options.follow === false) return;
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
  async *exchange({ method, path, query = {}, body, headers, isSlow }, type, signal) {
    const key = await this.#currentKey();
    const search = new URLSearchParams();
    for (const [name, value] of Object.entries(query)) if (value !== undefined) search.set(name, `${value}`);
    const connection = new AbortController();
    const request = new Request(this.#url + path + `?${search}`.replace(/^\?$/, ""), {
      method,
      headers: {
        Authorization: `Bearer ${key}`,
        ...(body && { "Content-Type": "application/json" }),
        ...headers,
      },
      body: body instanceof Blob ? body : body && JSON.stringify(body),
      credentials: "omit",
      cache: "no-store",
    });
    const abort = () => connection.abort();
    signal?.throwIfAborted();
    signal?.addEventListener("abort", abort);
    try {
      const answered = fetch(request, { signal: connection.signal });
      const response = await this.#unlessSilent(answered, isSlow ? undefined : connection);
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
      signal?.removeEventListener("abort", abort);
      abort();
    }
  }

  /** @param {string} path */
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
   * @template T
   * @param {Promise<T>} progress
   * @param {AbortController} [connection] to end after a silence
   */
  async #unlessSilent(progress, connection) {
    const timer = setTimeout(() => connection?.abort(), this.#silenceS * 1000);
    try {
      return await progress;
    } catch (cause) {
      throw new GatewayError("unreachable", `The gateway at ${this.#url} does not answer.`, { cause });
    } finally {
      clearTimeout(timer);
    }
  }
}
