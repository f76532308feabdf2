/**
 * Asks the callback, and passes its answer on.
 * @param {Connection} connection
 * @param {typeof APPROVALS | typeof QUESTIONS} kind
 * @param {any} waiting
 * @param {RetryOptions & Callbacks} options
 */
export function settle(connection: Connection, kind: typeof APPROVALS | typeof QUESTIONS, waiting: any, options: RetryOptions & Callbacks): Promise<void>;
export namespace APPROVALS {
    let event: "approval";
    let idName: "approval_id";
    let callback: "onApproval";
    let list: import("./connection.js").Call;
    function answer(id: string, approve: unknown): {
        body: {
            approve: unknown;
        };
        method: string;
        path: string;
        query?: Record<string, string | number | boolean | undefined> | undefined;
        headers?: Record<string, string> | undefined;
        /**
         * the gateway is silent until it has read the body or done the work
         */
        isSlow?: boolean | undefined;
    };
}
export namespace QUESTIONS {
    let event_1: "question";
    export { event_1 as event };
    let idName_1: "question_id";
    export { idName_1 as idName };
    let callback_1: "onQuestion";
    export { callback_1 as callback };
    let list_1: import("./connection.js").Call;
    export { list_1 as list };
    export function answer_1(id: string, answer: unknown): {
        body: {
            answer: unknown;
        };
        method: string;
        path: string;
        query?: Record<string, string | number | boolean | undefined> | undefined;
        headers?: Record<string, string> | undefined;
        /**
         * the gateway is silent until it has read the body or done the work
         */
        isSlow?: boolean | undefined;
    };
    export { answer_1 as answer };
}
/**
 * A callback that gives undefined leaves the answer to someone else, such as a person at the console.
 */
export type Callbacks = {
    onApproval?: ((approval: Approval) => boolean | undefined | Promise<boolean | undefined>) | undefined;
    onQuestion?: ((question: Question) => string | undefined | Promise<string | undefined>) | undefined;
};
import type { Connection } from "./connection.js";
import type { RetryOptions } from "./retries.js";
import type { Approval } from "#api";
import type { Question } from "#api";
