// One conversation: a session of the gateway, followed from its first event.
import { ConversationView } from "./conversation.generated.js";

/**
 * @typedef {object} ChatListener
 * @property {() => void} changed
 * @property {() => void} turnEnded
 * @property {() => void} answered the gateway took the user's answer to a question
 * @property {(sentence: string) => void} say
 * @property {(problem: Error & {code?: string}) => void} failed
 */

export class Chat {
  view = new ConversationView(undefined, undefined, {
    answer: (questionId, answer) =>
      this.#client.answerQuestion(questionId, answer, { giveUpS: 20 }).then(this.#listener.answered),
  });
  title = "";
  #closed = new AbortController();
  /** What was said before this was opened is not spoken again. */
  #lastOldEvent = Number.POSITIVE_INFINITY;
  /** Intents are sent in the order in which they were given. */
  #sending = Promise.resolve();
  #client;
  #listener;

  /**
   * @param {import("../client/client.js").GatewayClient} client
   * @param {string | undefined} sessionId none for a new conversation
   * @param {ChatListener} listener
   */
  constructor(client, sessionId, listener) {
    this.#client = client;
    this.#listener = listener;
    this.sessionId = sessionId;
    if (sessionId) this.#follow(sessionId, true);
  }

  close() {
    this.#closed.abort();
  }

  /**
   * @param {import("../client/client.js").Intent} intent
   * @param {() => Promise<string>} prepare shares the tab, and gives the browser's id
   */
  send(intent, prepare) {
    const bubble = this.view.showUnstarted(intent.intent);
    this.title ||= intent.intent;
    const sent = this.#sending.then(async () => {
      const browser = await prepare();
      if (!this.sessionId) {
        const { session_id: id } = await this.#client.request("POST", "/api/sessions", { browser });
        this.sessionId = id;
        this.#follow(id, false);
      }
      await this.#begin({ ...intent, session_id: this.sessionId });
    });
    this.#sending = sent.catch(() => bubble.remove()).then(this.#listener.changed);
    this.#listener.changed();
    return sent;
  }

  /** Cancels the turns that have begun. Those that wait find the tab no longer shared. */
  cancel() {
    for (const turn_id of this.view.runningTurnIds) {
      this.#client.cancel({ session_id: this.sessionId ?? "", turn_id }).catch(() => {});
    }
  }

  /** @param {import("../client/client.js").Intent} intent */
  async #begin(intent) {
    const options = { giveUpS: 20 };
    try {
      await this.#client.begin({ ...intent, interactive: true }, options);
    } catch (problem) {
      // An older gateway has no questions, and has started nothing.
      if (!(/** @type {Error} */ (problem).message.startsWith('"interactive" is an unknown field')))
        throw problem;
      await this.#client.begin(intent, options);
    }
  }

  /**
   * @param {string} sessionId
   * @param {boolean} hasPast
   */
  async #follow(sessionId, hasPast) {
    const options = { signal: this.#closed.signal, giveUpS: Number.POSITIVE_INFINITY };
    try {
      this.#lastOldEvent = hasPast ? (await this.#client.session(sessionId, options)).last_event_id : 0;
      for await (const event of this.#client.events(sessionId, options)) {
        this.view.show(event);
        if (event.name === "start") this.title ||= event.data.intent;
        if (event.name === "say" && event.id > this.#lastOldEvent) this.#listener.say(event.data.text);
        if (event.name === "done" && event.id > this.#lastOldEvent) this.#listener.turnEnded();
        this.#listener.changed();
      }
    } catch (problem) {
      if (!this.#closed.signal.aborted) this.#listener.failed(/** @type {Error} */ (problem));
    }
  }
}
