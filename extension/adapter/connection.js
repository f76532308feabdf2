// The WebSocket to the gateway. It connects again by itself, and never sends a message twice.

/** @typedef {{url: string, key: string | (() => string | Promise<string>), installationId: string, name?: string}} Gateway */
/** @typedef {{code: string, message: string}} Problem */

const PROTOCOL = 1;
/** The pings also keep Chrome from stopping the service worker. */
const [PING_AT_REST_MS, PING_IN_TURN_MS] = [20_000, 3000];
const ANSWER_LIMIT_MS = 15_000;
const [FIRST_PAUSE_MS, LONGEST_PAUSE_MS, PAUSE_AFTER_REFUSAL_MS] = [200, 4000, 60_000];
const LASTING_REFUSALS = ["unauthenticated", "not_granted", "invalid_request"];

/** @type {(key: string, value: unknown) => unknown} A page's text may hold half of a character. */
const wellFormed = (_, value) => (typeof value === "string" ? value.toWellFormed() : value);

export class Connection {
  /** @type {"unset" | "connecting" | "connected" | "offline" | "refused"} */
  status = "unset";
  /** @type {Problem | null} */
  problem = null;
  /** @type {string | null} */
  browserId = null;
  /** @type {Gateway | undefined} */
  #gateway;
  /** @type {WebSocket | undefined} */
  #socket;
  #pingMs = PING_AT_REST_MS;
  #failures = 0;
  #timer = 0;
  #silence = 0;
  /** @type {(() => void)[]} */
  #pings = [];
  #listener;

  /** @param {{heard: (message: any) => void, changed: () => void}} listener */
  constructor(listener) {
    this.#listener = listener;
  }

  /** @param {Gateway | undefined} gateway */
  open(gateway = this.#gateway) {
    if (gateway !== this.#gateway) this.browserId = null;
    this.#gateway = gateway;
    this.#failures = 0;
    this.#drop(gateway ? "connecting" : "unset", null);
    this.#connect();
  }

  /** @param {object} message it is lost if there is no connection */
  send(message) {
    if (this.status === "connected") this.#socket?.send(JSON.stringify(message, wellFormed));
  }

  /** Ends when the gateway has all that was sent so far, or the connection is lost. */
  flush() {
    if (this.status !== "connected") return Promise.resolve();
    this.send({ type: "ping" });
    this.#silence ||= setTimeout(() => this.#lost(), ANSWER_LIMIT_MS);
    return new Promise((resolve) => this.#pings.push(() => resolve(undefined)));
  }

  /** @param {boolean} isInTurn a dead connection must then be noticed sooner */
  setBusy(isInTurn) {
    this.#pingMs = isInTurn ? PING_IN_TURN_MS : PING_AT_REST_MS;
    if (this.status === "connected") this.#keepPinging();
  }

  #keepPinging() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.flush();
      this.#keepPinging();
    }, this.#pingMs);
  }

  #connect() {
    if (!this.#gateway) return;
    const { url, key, installationId, name } = this.#gateway;
    const socket = new WebSocket(`${url.replace(/^http/, "ws").replace(/\/+$/, "")}/api/browsers/connect`);
    this.#socket = socket;
    this.#silence = setTimeout(() => this.#lost(), ANSWER_LIMIT_MS);
    socket.onopen = async () => {
      const credential = typeof key === "function" ? await key() : key;
      socket.send(
        JSON.stringify({
          type: "hello",
          protocol: PROTOCOL,
          key: credential,
          installation_id: installationId,
          name,
        }),
      );
    };
    socket.onmessage = ({ data }) => this.#take(JSON.parse(data));
    socket.onclose = () => this.#lost();
  }

  /** @param {any} message */
  #take(message) {
    clearTimeout(this.#silence);
    this.#silence = 0;
    if (message.type === "refused") return this.#lost({ code: message.code, message: message.message });
    if (message.type === "pong") return this.#pings.shift()?.();
    if (message.type !== "welcome") return this.#listener.heard(message);
    Object.assign(this, { status: "connected", problem: null, browserId: message.browser_id });
    this.#failures = 0;
    this.#keepPinging();
    this.#listener.changed();
  }

  /** @param {Problem} [refusal] */
  #lost(refusal) {
    const lasts = LASTING_REFUSALS.includes(refusal?.code ?? "");
    const unreachable = {
      code: "unreachable",
      message: `The gateway at ${this.#gateway?.url} does not answer.`,
    };
    this.#drop(lasts ? "refused" : "offline", refusal ?? unreachable);
    // Jitter, so that browsers do not all reconnect at once after an outage.
    const pauseMs =
      Math.min(LONGEST_PAUSE_MS, FIRST_PAUSE_MS * 2 ** this.#failures++) * (1 - Math.random() / 4);
    this.#timer = setTimeout(
      () => this.#connect(),
      refusal && this.#failures > 1 ? PAUSE_AFTER_REFUSAL_MS : pauseMs,
    );
  }

  /**
   * @param {Connection["status"]} status
   * @param {Problem | null} problem
   */
  #drop(status, problem) {
    for (const timer of [this.#timer, this.#silence]) clearTimeout(timer);
    this.#silence = 0;
    if (this.#socket) Object.assign(this.#socket, { onopen: null, onmessage: null, onclose: null }).close();
    for (const resolve of this.#pings.splice(0)) resolve();
    Object.assign(this, { status, problem });
    this.#listener.changed();
  }
}
