// Draws a session's events. It knows nothing of extensions, so that any page can use it.
import { ApprovalCard } from "./approval_card.js";
import { make } from "./dom.js";
import { QuestionCard } from "./question_card.js";
import { intentBubble, Turn } from "./turn.js";

/** @typedef {(approvalId: string, approve: boolean) => Promise<unknown>} Answer */
/**
 * @typedef {object} Answerer
 * @property {(questionId: string, answer: string) => Promise<unknown>} answer
 * @property {() => void} [takeOver] where the page has a live view of its own
 */

export class ConversationView {
  /** @type {Map<string, Turn>} the turns that have not ended */
  #turns = new Map();
  /** @type {Map<string, ApprovalCard>} those that wait */
  #approvals = new Map();
  /** @type {QuestionCard | undefined} the latest. A session has one open call, so no other can wait */
  #question;
  #log = make("div", "turns");
  #outbox = make("div", "outbox");
  #answer;
  #timeline;
  #answerer;
  costUsd = 0;

  /**
   * @param {Answer} [answer] without it, an approval shows only once it is settled
   * @param {import("./turn.js").Timeline} [timeline] with it, turns show their timings and screenshots
   * @param {Answerer} [answerer] takes the answers to the agent's questions
   */
  constructor(answer, timeline, answerer) {
    this.#answerer = answerer;
    this.#timeline = timeline;
    this.#answer = answer;
    this.#log.role = "log";
    this.#log.ariaLabel = "Conversation";
    this.element = make("div", "conversation", this.#log, this.#outbox);
  }

  get runningTurnIds() {
    return [...this.#turns.keys()];
  }

  get waitingQuestion() {
    return this.#question?.isWaiting ? this.#question : undefined;
  }

  /**
   * Shows an intent until its turn starts, or the caller removes it.
   * @param {string} intent
   */
  showUnstarted(intent) {
    return this.#outbox.appendChild(intentBubble(intent));
  }

  /** @param {{name: string, data: any}} event */
  show({ name, data }) {
    if (name === "start") this.#start(data);
    const turn = this.#turns.get(data.turn_id);
    if (!turn) return;
    if (name === "text") turn.text(data);
    if (name === "tool_call") turn.call(data);
    if (name === "tool_result") turn.result(data);
    if (name === "queued") turn.queue(data);
    if (name === "retry") turn.retry();
    if (name === "resumed") turn.resume(data);
    if (name === "takeover") turn.lend();
    if (name === "takeover_ended") turn.takeBack(data);
    if (name === "approval") {
      const card = new ApprovalCard(data.summary, async (approve) =>
        this.#answer?.(data.approval_id, approve),
      );
      card.element.hidden = !this.#answer;
      this.#approvals.set(data.approval_id, card);
      turn.add(card.element);
    }
    if (name === "approval_resolved") {
      this.#approvals.get(data.approval_id)?.resolve(data.reason);
      this.#approvals.delete(data.approval_id);
    }
    if (name === "question") this.#ask(turn, data);
    if (name === "question_resolved") this.waitingQuestion?.resolve(data.reason);
    if (name === "tool_result" && !data.is_error && data.call_id === this.#question?.question.call_id)
      this.#question?.showResult(data.text);
    if (name === "done") {
      turn.finish(data);
      this.#turns.delete(data.turn_id);
      this.costUsd += data.usage.cost_usd;
    }
  }

  /**
   * @param {Turn} turn
   * @param {import("./question_card.js").Question} question
   */
  #ask(turn, question) {
    if (question.question_id === this.waitingQuestion?.question.question_id) return;
    this.#question = new QuestionCard(
      question,
      async (answer) => this.#answerer?.answer(question.question_id, answer),
      this.#answerer?.takeOver,
    );
    turn.add(this.#question.element);
  }

  /** @param {{turn_id: string, intent: string}} start */
  #start(start) {
    [...this.#outbox.children].find((bubble) => bubble.textContent === start.intent)?.remove();
    const turn = new Turn(start, this.#timeline);
    this.#turns.set(start.turn_id, turn);
    this.#log.append(turn.element);
  }
}
