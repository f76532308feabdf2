// Follows requests, downloads and script errors, and tells an action's requests from the page's own.

/** @typedef {import("./tab.js").Tab} Tab */
/** @typedef {{kind: string} & Record<string, unknown>} NewsItem */
/** @typedef {{url: string, frame: string, tab: Tab, isNavigation: boolean, isAwaited: boolean, bytesToCome?: number}} Request */

const MAX_TRACKED = 500;
const POLL_MEMORY_MS = 10_000;
const ROUND_GAP_MS = 10;
const MAX_ROUNDS_AWAITED = 6;
/** No message on a WebSocket says that it is an answer, or the last of one. */
const [FIRST_FRAME_MS, NEXT_FRAME_MS, EXCHANGE_LIMIT_MS] = [600, 250, 1500];
/** Images, fonts, beacons and event streams do not change what the page says. */
const CAN_CHANGE_PAGE = ["Document", "XHR", "Fetch", "Script", "Stylesheet"];

export class Traffic {
  isActing = false;
  #endedRequests = 0;
  /** @type {Map<string, Request>} */
  #requests = new Map();
  /** @type {Map<string, {count: number, last: number, rounds: number, lastRound: number}>} by path */
  #polls = new Map();
  /** @type {Map<string, {name: string, isAwaited: boolean}>} */
  #downloads = new Map();
  /** @type {{tab: Tab, socket: string, quiet: number, limit: number} | undefined} on a WebSocket */
  #exchange;
  #tell;

  /** @param {(tab: Tab, item: NewsItem) => void} tell */
  constructor(tell) {
    this.#tell = tell;
  }

  beginAction() {
    this.isActing = true;
    this.#endedRequests = 0;
    this.#exchange = undefined;
    for (const poll of this.#polls.values()) poll.rounds = 0;
    for (const open of [...this.#requests.values(), ...this.#downloads.values()]) open.isAwaited = false;
  }

  /** @param {Tab} tab */
  describe(tab) {
    const open = [...this.#requests.values()].filter((request) => request.isAwaited && request.tab === tab);
    const busyUntil = this.#exchange?.tab === tab ? Math.min(this.#exchange.quiet, this.#exchange.limit) : 0;
    return {
      wrote_to_socket: this.#exchange?.tab === tab,
      socket_busy_ms: Math.max(0, Math.round(busyUntil - performance.now())),
      open_requests: open.slice(0, 5).map(({ url }) => url),
      ended_requests: this.#endedRequests,
      downloads: [...this.#downloads.values()].filter(({ isAwaited }) => isAwaited).length,
    };
  }

  /**
   * @param {Tab} tab
   * @param {string} method
   * @param {any} event
   */
  take(tab, method, event) {
    if (method === "Network.requestWillBeSent") return this.#began(tab, event);
    if (method.startsWith("Page.download")) return this.#downloading(tab, event);
    if (method.startsWith("Network.webSocketFrame")) return this.#talking(tab, method, event.requestId);
    if (method === "Runtime.exceptionThrown") {
      const { exception, text } = event.exceptionDetails;
      this.#tell(tab, {
        kind: "script_error",
        text: (exception?.description ?? text).split("\n")[0].slice(0, 200),
      });
    }
    const request = method.startsWith("Network.") && this.#requests.get(event.requestId);
    if (!request || !this.#hasEnded(request, method, event)) return;
    this.#requests.delete(event.requestId);
    if (request.isAwaited) this.#endedRequests++;
  }

  /**
   * @param {Tab} tab
   * @param {any} event
   */
  #began(tab, { requestId, frameId: frame, loaderId, type, request: { url, method } }) {
    if (!CAN_CHANGE_PAGE.includes(type) || !url.startsWith("http")) return;
    // A worker's script has no loader, and its end is told to the worker, not to the page.
    if (type === "Script" && !loaderId) return;
    const isNavigation = type === "Document" && frame === tab.mainFrame;
    const isAwaited = !this.#isPolling(url, method === "GET") && this.isActing && !isNavigation;
    // Chromium sends no final event for the requests of a document that is unloaded.
    for (const [id, other] of type === "Document" ? this.#requests : []) {
      if (isNavigation ? other.tab === tab : other.frame === frame) this.#requests.delete(id);
    }
    if (isNavigation) {
      this.#polls.clear();
      tab.fromSubmission = method !== "GET";
      this.#tell(tab, { kind: "navigation_began" });
    }
    if (this.#requests.size >= MAX_TRACKED) this.#requests.delete(this.#requests.keys().next().value ?? "");
    this.#requests.set(requestId, { url: url.slice(0, 2000), frame, tab, isNavigation, isAwaited });
  }

  /**
   * @param {Tab} tab
   * @param {string} method
   * @param {string} socket
   */
  #talking(tab, method, socket) {
    const now = performance.now();
    const limit = this.#exchange?.limit ?? now + EXCHANGE_LIMIT_MS;
    if (method.endsWith("Sent") && this.isActing)
      this.#exchange = { tab, socket, quiet: now + FIRST_FRAME_MS, limit };
    else if (this.#exchange?.socket === socket) this.#exchange.quiet = now + NEXT_FRAME_MS;
  }

  /**
   * Chromium reports the end of a body that the page does not read late, or never.
   * @param {Request} request
   * @param {string} method
   * @param {any} event
   */
  #hasEnded(request, method, event) {
    const kind = request.isNavigation ? "navigation_failed" : "request_failed";
    const { tab, url } = request;
    // A style sheet's failure, such as a web font's, tells the model nothing.
    const isTold = event.type !== "Stylesheet";
    if (method === "Network.responseReceived") {
      const { status, headers, mimeType } = event.response;
      if (status >= 400 && isTold) this.#tell(tab, { kind, url, status });
      const length = Object.entries(headers).find(([name]) => name.toLowerCase() === "content-length");
      if (event.type === "Fetch" && length) request.bytesToCome = Number(length[1]);
      return status >= 400 || status === 204 || mimeType === "text/event-stream" || request.bytesToCome === 0;
    }
    if (method === "Network.dataReceived" && request.bytesToCome !== undefined) {
      request.bytesToCome -= event.encodedDataLength;
      return request.bytesToCome <= 0;
    }
    if (method === "Network.loadingFailed" && !event.canceled && isTold)
      this.#tell(tab, { kind, url, network_error: event.errorText });
    return method === "Network.loadingFailed" || method === "Network.loadingFinished";
  }

  /**
   * A page polls an address if it keeps asking for it when nobody acts, asks again before the answer,
   * or asks round after round in one action.
   * @param {string} url
   * @param {boolean} onlyReads
   */
  #isPolling(url, onlyReads) {
    const now = performance.now();
    const path = url.split("?")[0];
    if (this.#polls.size >= MAX_TRACKED) this.#polls.clear();
    const poll = this.#polls.get(path) ?? { count: 0, last: 0, rounds: 0, lastRound: 0 };
    this.#polls.set(path, poll);
    if (now - poll.last > POLL_MEMORY_MS) poll.count = 0;
    if (!this.isActing) Object.assign(poll, { count: poll.count + 1, last: now });
    if (now - poll.lastRound > ROUND_GAP_MS) poll.rounds++;
    poll.lastRound = now;
    const isLeftOpen = [...this.#requests.values()].some((other) => !other.isAwaited && other.url === url);
    return (onlyReads && (isLeftOpen || poll.count >= 2)) || poll.rounds > MAX_ROUNDS_AWAITED;
  }

  /**
   * @param {Tab} tab
   * @param {any} event
   */
  #downloading(tab, { guid, suggestedFilename: name, state }) {
    if (name !== undefined && this.isActing) {
      this.#downloads.set(guid, { name, isAwaited: true });
      this.#tell(tab, { kind: "download_began", text: name });
    }
    const download = this.#downloads.get(guid);
    if (!download || !state || state === "inProgress") return;
    this.#downloads.delete(guid);
    this.#tell(tab, {
      kind: state === "completed" ? "download_ended" : "download_failed",
      text: download.name,
    });
  }
}
