// The socket to a session's browser. It is open only while this tab is in front, and comes back by itself.
import { sessionPath } from "../shared.js";

const RETRY_MS = 1500;
const TRANSIENT_REFUSALS = ["rate_limited", "quota_exceeded", "storage_failed", "session_moved"];

export class LiveLink {
  /** @type {WebSocket | undefined} */
  #socket;
  #isRefused = false;
  #open;

  /**
   * @param {import("../shared.js").GatewayClient} client
   * @param {string} sessionId
   * @param {AbortSignal} signal
   * @param {(message: any) => void} hear also gets `{type: "closed"}`. A refusal has `isFinal` if no try follows
   */
  constructor(client, sessionId, signal, hear) {
    this.#open = () => {
      if (this.#socket || this.#isRefused || signal.aborted || document.hidden) return;
      const socket = client.openSocket(`${sessionPath(sessionId)}/live`);
      this.#socket = socket;
      let wasRefused = false;
      socket.addEventListener("message", ({ data }) => {
        const message = JSON.parse(data);
        wasRefused = message.type === "refused";
        this.#isRefused = wasRefused && !TRANSIENT_REFUSALS.includes(message.code);
        hear(wasRefused ? { ...message, isFinal: this.#isRefused } : message);
      });
      socket.addEventListener("close", () => {
        this.#socket = undefined;
        if (!wasRefused) hear({ type: "closed" });
        setTimeout(this.#open, RETRY_MS);
      });
    };
    document.addEventListener(
      "visibilitychange",
      () => (document.hidden ? this.#socket?.close() : this.#open()),
      { signal },
    );
    signal.addEventListener("abort", () => this.#socket?.close());
    this.#open();
  }

  /** @param {object} message dropped while there is no connection */
  send(message) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(message));
  }
}
