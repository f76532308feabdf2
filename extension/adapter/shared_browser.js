// This browser as a gateway's agents may use it. An extension's service worker makes one, and shows its status.
import { GatewayClient } from "../client/client.js";
import { Changes } from "./changes.js";
import { Connection } from "./connection.js";
import { Consent } from "./consent.js";
import { stopped } from "./errors.js";
import { Page } from "./page.js";
import { Sharing } from "./sharing.js";
import { Tabs } from "./tabs.js";

/**
 * @typedef {object} Status
 * @property {Connection["status"]} connection It keeps trying while "offline". "refused" needs another key.
 * @property {import("./connection.js").Problem | null} problem why it is offline or refused
 * @property {string | null} browserId the `browser` of a new session, once the gateway has given it
 * @property {{tabId: number, tabIds: number[], title: string, url: string, sites: string[]} | null} shared
 * @property {{sessionId: string, turnId: string} | null} turn the one that has the browser, whoever began it
 * @property {import("./consent.js").Question[]} questions Show these, and not the `approval` events.
 */

export class SharedBrowser {
  #changes = new Changes();
  #tabs = new Tabs(this.#changes);
  #consent = new Consent(this.#changes);
  #parts = { tabs: this.#tabs, consent: this.#consent, changes: this.#changes };
  #page = new Page(this.#parts);
  #sharing = new Sharing(this.#parts, this.#page, () => this.#endTurn());
  #connection = new Connection({
    heard: (message) => this.#take(message),
    changed: () => this.#connectionChanged(),
  });
  /** @type {GatewayClient | undefined} */
  #client;
  /** @type {Status["turn"]} */
  #turn = null;
  /** The gateway does not buffer `news`, so it is held here until the turn's agent has sent a message. */
  #agentListens = false;
  #running = { abort: new AbortController(), ended: Promise.resolve() };
  /** @type {Record<string, string | undefined>} the latest of each, so that only changes are told */
  #told = {};
  #onStatus;

  /** @param {(status: Status) => void} onStatus called at each change */
  constructor(onStatus) {
    this.#onStatus = onStatus;
    let isDue = false;
    this.#changes.listen(() => {
      if (isDue) return;
      isDue = true;
      queueMicrotask(() => {
        isDue = false;
        this.#publish();
      });
    });
  }

  /** @returns {Status} */
  get status() {
    const { status: connection, problem, browserId } = this.#connection;
    const { questions, sites } = this.#consent;
    let shared = null;
    if (this.#sharing.isOn) {
      const { tabId, title, url } = this.#tabs.current;
      shared = { tabId, tabIds: this.#tabs.all.map((tab) => tab.tabId), title, url, sites: [...sites] };
    }
    return { connection, problem, browserId, shared, turn: this.#turn, questions };
  }

  /**
   * It goes on trying, whatever comes of the first try.
   * @param {import("./connection.js").Gateway} gateway its key or token needs the grant "tab"
   * @returns {Promise<string | null>} the browser's id, if the first try worked
   */
  async connect(gateway) {
    await this.#sharing.restored;
    this.#client = new GatewayClient(gateway);
    this.#connection.open(gateway);
    await this.#changes.until(() => this.#connection.status !== "connecting", 60_000);
    return this.#connection.browserId;
  }

  /** Tries the gateway again at once. */
  reconnect() {
    if (this.#connection.status !== "connected") this.#connection.open();
  }

  /** @param {number} tabId Ends when the gateway knows. Throws for a page that cannot be debugged. */
  async share(tabId) {
    await this.#sharing.begin(tabId);
    this.#publish();
    await this.#connection.flush();
  }

  /** Ends the turn and the sharing. No more input reaches the page, even if the gateway cannot be reached. */
  async stop(cause = "The user stopped it.") {
    await this.#sharing.restored;
    await this.#sharing.end(cause);
  }

  /**
   * @param {string} id a question's
   * @param {boolean} yes
   */
  async answer(id, yes) {
    if (!this.#consent.answer(id, yes)) return;
    await this.#client?.answer(id, yes, { giveUpS: 10 }).catch((problem) => {
      if (problem.code === "conflict") return;
      this.#consent.askAgain(id);
      throw problem;
    });
  }

  #connectionChanged() {
    this.#told = { status: this.#told.status };
    this.#endTurn();
  }

  /** @param {any} message */
  #take(message) {
    if (message.type === "turn" && this.#sharing.isOn) {
      this.#endTurn();
      this.#turn = { sessionId: String(message.session_id), turnId: String(message.turn_id) };
      this.#consent.hostLists = message.allowed_domains;
      this.#connection.setBusy(true);
    } else if (message.type === "turn_end") {
      this.#endTurn();
    } else if (this.#turn && message.type === "approval") {
      this.#consent.offer(String(message.approval_id), String(message.summary));
    } else if (message.type === "approval_resolved") {
      this.#consent.withdrawOffers();
    } else if (this.#turn && message.type === "page") {
      this.#takeFromAgent(message.page, this.#turn);
    }
    this.#changes.notify();
  }

  /**
   * @param {any} message
   * @param {NonNullable<Status["turn"]>} turn
   */
  #takeFromAgent(message, turn) {
    this.#agentListens = true;
    // One thing at a time: whatever comes ends the call before it.
    const { abort, ended } = this.#running;
    abort.abort(stopped());
    if (message.type === "begin_action") this.#page.beginAction(String(message.id));
    if (message.type === "end_action") this.#page.endAction();
    if (message.type !== "call") return;
    const next = new AbortController();
    this.#running = { abort: next, ended: ended.then(() => this.#serve(message, turn, next.signal)) };
  }

  /**
   * @param {{id: number, method: string, params: object}} call
   * @param {NonNullable<Status["turn"]>} turn
   * @param {AbortSignal} signal
   */
  async #serve({ id, method, params }, { sessionId, turnId }, signal) {
    let outcome;
    try {
      signal.throwIfAborted();
      outcome = { result: await this.#page.call(method, params, sessionId, signal) };
    } catch (problem) {
      const { code, message } = /** @type {any} */ (signal.aborted ? signal.reason : problem);
      outcome = { error: { code: typeof code === "string" ? code : "internal", message } };
    }
    this.#publish();
    this.#connection.send({
      type: "reply",
      turn_id: turnId,
      id,
      ...outcome,
      given_input: this.#page.takeGivenInput(),
    });
  }

  #endTurn() {
    this.#running.abort.abort(stopped());
    this.#page.endAction();
    this.#turn = null;
    this.#agentListens = false;
    this.#consent.hostLists = [];
    this.#consent.withdrawOffers();
    this.#connection.setBusy(false);
  }

  #publish() {
    /** @type {(name: string, value: unknown) => boolean} */
    const isNew = (name, value) => {
      const [before, now] = [this.#told[name], JSON.stringify(value)];
      this.#told[name] = now;
      return now !== before;
    };
    const { status } = this;
    if (isNew("status", status)) this.#onStatus(status);
    if (status.connection !== "connected") return;
    const { shared } = status;
    if (shared) {
      const { state } = this.#page;
      const news = this.#agentListens ? this.#page.takeNews() : [];
      if (isNew("state", state) || news.length > 0) this.#connection.send({ type: "state", state, news });
    }
    const tab = shared && (this.#consent.allows(shared.url) ? { url: shared.url, title: shared.title } : {});
    if (isNew("sharing", tab)) this.#connection.send({ type: "sharing", tab, cause: this.#sharing.cause });
  }
}
