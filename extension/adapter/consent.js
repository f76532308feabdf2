// What the user has said yes to. Only answer() gives a yes, so nothing that the gateway sends can.
import { PageError } from "./errors.js";
import { isBlank, isInAllLists, siteOf } from "./sites.js";

/** @typedef {{id: string, kind: "action" | "site", text: string}} Question Show its text as text. */
/** @typedef {(summary: string) => boolean} Covers whether the approval with that summary covers the action at hand */

const ANSWER_LIMIT_MS = 300_000;

export class Consent {
  /** @type {Set<string>} the agent may use these until the sharing ends */
  sites = new Set();
  /** @type {string[][]} the turn's `allowed_domains` */
  hostLists = [];
  /** @type {Map<string, Question & {isGateways: boolean, yes?: boolean}>} */
  #questions = new Map();
  /** @type {string[]} the gateway's approvals that the user gave in this action, and that are not yet used */
  #approved = [];
  #changes;

  /** @param {import("./changes.js").Changes} changes */
  constructor(changes) {
    this.#changes = changes;
  }

  /** @returns {Question[]} */
  get questions() {
    return [...this.#questions.values()].flatMap(({ id, kind, text, yes }) =>
      yes === undefined ? { id, kind, text } : [],
    );
  }

  get isAsking() {
    return [...this.#questions.values()].some(({ isGateways }) => !isGateways);
  }

  /**
   * Shows one of the gateway's approvals, so that one answer serves both it and the check here.
   * @param {string} id
   * @param {string} text
   */
  offer(id, text) {
    this.withdrawOffers();
    if (!this.#questions.has(id)) this.#questions.set(id, { id, kind: "action", text, isGateways: true });
    this.#changes.notify();
  }

  withdrawOffers() {
    for (const { id, isGateways } of this.#questions.values()) if (isGateways) this.#questions.delete(id);
    this.#changes.notify();
  }

  forgetApprovals() {
    this.#approved = [];
  }

  /**
   * @param {string} id
   * @param {boolean} yes
   * @returns {boolean} whether the gateway waits for this answer too
   */
  answer(id, yes) {
    const question = this.#questions.get(id);
    if (!question || question.yes !== undefined) return false;
    question.yes = yes;
    if (question.isGateways && yes) this.#approved.push(question.text);
    this.#changes.notify();
    return question.isGateways;
  }

  /** @param {string} id of an approval whose answer did not reach the gateway */
  askAgain(id) {
    const question = this.#questions.get(id);
    if (question) question.yes = undefined;
    this.forgetApprovals();
    this.#changes.notify();
  }

  /** @param {string} url */
  allows(url) {
    return isBlank(url) || (this.sites.has(siteOf(url)) && isInAllLists(this.hostLists, url));
  }

  /**
   * @param {string} url
   * @param {AbortSignal} signal
   */
  async requireSite(url, signal) {
    if (this.allows(url)) return;
    if (!isInAllLists(this.hostLists, url))
      throw new PageError(
        "refused",
        "Not done: that site is not among the allowed_domains of the session and its key.",
      );
    const site = siteOf(url);
    const covers = (/** @type {string} */ summary) => {
      const opened = /^Open (?:a tab at )?"([^"]*)"/.exec(summary);
      return opened !== null && siteOf(opened[1]) === site;
    };
    if (
      !this.#useApproval(covers) &&
      !(await this.#ask("site", `Let the agent use ${site}, where you may be signed in.`, signal))
    )
      throw new PageError(
        "refused",
        "Not done: the user did not allow that site. Do not try another way to reach it.",
      );
    this.sites.add(site);
    this.#changes.notify();
  }

  /**
   * @param {string} text
   * @param {AbortSignal} signal
   * @param {Covers} covers
   */
  async requireAction(text, signal, covers = (summary) => summary === text) {
    if (this.#useApproval(covers) || (await this.#ask("action", text, signal))) return;
    throw new PageError(
      "refused",
      `Not done: the user did not allow it in their browser.\nThe request was: ${text}\nDo not try another way to do the same.`,
    );
  }

  /** @param {Covers} covers */
  isApproved(covers) {
    return this.#approved.some(covers);
  }

  /** @param {Covers} covers */
  #useApproval(covers) {
    const at = this.#approved.findIndex(covers);
    if (at >= 0) this.#approved.splice(at, 1);
    return at >= 0;
  }

  /**
   * @param {Question["kind"]} kind
   * @param {string} text
   * @param {AbortSignal} signal
   */
  async #ask(kind, text, signal) {
    const id = crypto.randomUUID();
    this.#questions.set(id, { id, kind, text, isGateways: false });
    this.#changes.notify();
    try {
      await this.#changes.until(() => this.#questions.get(id)?.yes !== undefined, ANSWER_LIMIT_MS, signal);
      return this.#questions.get(id)?.yes === true;
    } finally {
      this.#questions.delete(id);
      this.#changes.notify();
    }
  }
}
