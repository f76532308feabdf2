// Approvals and questions: where a turn or a run waits for a person.
import { route } from "./connection.js";
import { GatewayError } from "./errors.js";

/** @import {Approval, Question} from "#api" */
/** @import {Connection} from "./connection.js" */
/** @import {RetryOptions} from "./retries.js" */

/**
 * A callback that gives undefined leaves the answer to someone else, such as a person at the console.
 * @typedef {object} Callbacks
 * @property {(approval: Approval) => boolean | undefined | Promise<boolean | undefined>} [onApproval]
 * @property {(question: Question) => string | undefined | Promise<string | undefined>} [onQuestion]
 */

export const APPROVALS = /** @type {const} */ ({
  event: "approval",
  idName: "approval_id",
  callback: "onApproval",
  list: route("GET /api/approvals"),
  /** @param {string} id @param {unknown} approve */
  answer: (id, approve) => ({ ...route("POST /api/approvals/{}", id), body: { approve } }),
});

export const QUESTIONS = /** @type {const} */ ({
  event: "question",
  idName: "question_id",
  callback: "onQuestion",
  list: route("GET /api/questions"),
  /** @param {string} id @param {unknown} answer */
  answer: (id, answer) => ({ ...route("POST /api/questions/{}", id), body: { answer } }),
});

/**
 * Asks the callback, and passes its answer on.
 * @param {Connection} connection
 * @param {typeof APPROVALS | typeof QUESTIONS} kind
 * @param {any} waiting
 * @param {RetryOptions & Callbacks} options
 */
export async function settle(connection, kind, waiting, options) {
  const answer = await options[kind.callback]?.(waiting);
  if (answer === undefined) return;
  try {
    await connection.ask(kind.answer(waiting[kind.idName], answer), options);
  } catch (problem) {
    // It has expired or was answered meanwhile, and the work goes on either way.
    if (!(problem instanceof GatewayError && problem.code === "conflict")) throw problem;
  }
}
