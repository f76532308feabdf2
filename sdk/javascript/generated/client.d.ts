/** @import {Approval, Done, Question} from "#api" */
/** @typedef {import("#api").GatewayEvent} GatewayEvent */
/** @typedef {import("#api").Intent} Intent */
/** @typedef {import("./retries.js").RetryOptions} RetryOptions */
/** @typedef {import("./connection.js").OnceOptions & import("./people.js").Callbacks} TurnOptions */
/** @param {string} sessionId */
export function sessionPath(sessionId: string): string;
export class GatewayClient {
    /**
     * @param {object} gateway
     * @param {string} gateway.url such as http://127.0.0.1:8787
     * @param {string | (() => string | Promise<string>)} gateway.key a key or a token. A function is asked
     *   before each request, so that it can renew a token
     * @param {number} [gateway.silenceS] a connection that is silent for so long is taken for dead. The
     *   gateway writes to a stream every 15 s, and a wait for a run lasts 25 s
     */
    constructor({ url, key, silenceS }: {
        url: string;
        key: string | (() => string | Promise<string>);
        silenceS?: number | undefined;
    });
    sessions: Sessions;
    files: Files;
    tasks: Tasks;
    runs: Runs;
    batches: Batches;
    /**
     * Runs a turn to its end, and throws a TurnError unless it completes.
     * @template [Output=unknown] what `output_schema` describes
     * @param {Intent} intent
     * @param {TurnOptions} [options]
     * @returns {Promise<Done<Output>>}
     */
    run<Output = unknown>(intent: Intent, options?: TurnOptions): Promise<Done<Output>>;
    /**
     * Runs a turn exactly once, and yields each of its events once, in order, up to its `done`.
     * @param {Intent} intent
     * @param {TurnOptions} [options]
     * @returns {AsyncGenerator<GatewayEvent, void>}
     */
    stream(intent: Intent, options?: TurnOptions): AsyncGenerator<GatewayEvent, void>;
    /**
     * Yields each of a session's events after the id `after` once, in order. Unless `follow` is false, it
     * waits for more for ever.
     * @param {string} sessionId
     * @param {RetryOptions & {after?: number, follow?: boolean}} [options]
     * @returns {AsyncGenerator<GatewayEvent, void>}
     */
    events(sessionId: string, options?: RetryOptions & {
        after?: number;
        follow?: boolean;
    }): AsyncGenerator<GatewayEvent, void>;
    /**
     * Starts a turn, exactly once, and does not wait for it.
     * @param {Intent} intent
     * @param {import("./connection.js").OnceOptions} [options]
     * @returns {Promise<{session_id: string, turn_id: string}>}
     */
    begin(intent: Intent, options?: import("./connection.js").OnceOptions): Promise<{
        session_id: string;
        turn_id: string;
    }>;
    /**
     * Cancels one turn by its id, so that a late retry cannot stop the next turn.
     * @param {{session_id: string, turn_id: string}} turn
     * @param {RetryOptions} [options]
     * @returns {Promise<{cancelled: boolean}>}
     */
    cancel({ session_id, turn_id }: {
        session_id: string;
        turn_id: string;
    }, options?: RetryOptions): Promise<{
        cancelled: boolean;
    }>;
    /**
     * The approvals that wait in all of the caller's sessions and runs.
     * @param {RetryOptions} [options]
     * @returns {Promise<Approval[]>}
     */
    approvals(options?: RetryOptions): Promise<Approval[]>;
    /**
     * @param {string} approvalId
     * @param {boolean} approve
     * @param {RetryOptions} [options]
     */
    answer(approvalId: string, approve: boolean, options?: RetryOptions): Promise<any>;
    /**
     * The questions that wait in all of the caller's sessions.
     * @param {RetryOptions} [options]
     * @returns {Promise<Question[]>}
     */
    questions(options?: RetryOptions): Promise<Question[]>;
    /**
     * @param {string} questionId
     * @param {string} answer
     * @param {RetryOptions} [options]
     */
    answerQuestion(questionId: string, answer: string, options?: RetryOptions): Promise<any>;
    /**
     * The same as `sessions.get`, untyped.
     * @param {string} sessionId
     * @param {RetryOptions} [options]
     * @returns {Promise<any>}
     */
    session(sessionId: string, options?: RetryOptions): Promise<any>;
    /**
     * The same as `sessions.delete`, but it tries again.
     * @param {string} sessionId
     * @param {RetryOptions} [options]
     */
    erase(sessionId: string, options?: RetryOptions): Promise<void>;
    /**
     * Any other route that answers with JSON. It is tried once, as it may not be safe to repeat.
     * @param {string} method
     * @param {string} path
     * @param {object | Blob} [body] a Blob goes as it is
     */
    request(method: string, path: string, body?: object | Blob): Promise<any>;
    /**
     * Any other route that answers with a file, such as a screenshot's.
     * @param {string} path
     * @param {string} type that it has
     */
    download(path: string, type: string): Promise<Blob>;
    /**
     * A WebSocket route, which is sent the key as soon as it opens.
     * @param {string} path
     */
    openSocket(path: string): WebSocket;
    #private;
}
export type GatewayEvent = import("#api").GatewayEvent;
export type Intent = import("#api").Intent;
export type RetryOptions = import("./retries.js").RetryOptions;
export type TurnOptions = import("./connection.js").OnceOptions & import("./people.js").Callbacks;
import { GatewayError } from "./errors.js";
import { newIdempotencyKey } from "./connection.js";
import { TurnError } from "./errors.js";
import { Sessions } from "./sessions.js";
import { Files } from "./sessions.js";
import { Tasks } from "./tasks.js";
import { Runs } from "./tasks.js";
import { Batches } from "./batches.js";
import type { Done } from "#api";
import type { Approval } from "#api";
import type { Question } from "#api";
export { GatewayError, newIdempotencyKey, TurnError };
