export class Tasks {
    /** @param {Connection} connection */
    constructor(connection: Connection);
    /**
     * Saves a new version. Only this answer shows a webhook's new secret.
     * @param {string} name
     * @param {Task} task
     * @returns {Promise<Task>}
     */
    put(name: string, task: Task): Promise<Task>;
    /**
     * @param {string} name
     * @param {RetryOptions & {version?: number}} [options]
     * @returns {Promise<Task>}
     */
    get(name: string, { version, ...options }?: RetryOptions & {
        version?: number;
    }): Promise<Task>;
    /**
     * @param {RetryOptions} [options]
     * @returns {AsyncGenerator<Task, void>}
     */
    list(options?: RetryOptions): AsyncGenerator<Task, void>;
    /** @param {string} name */
    delete(name: string): Promise<void>;
    #private;
}
export class Runs {
    /** @param {Connection} connection */
    constructor(connection: Connection);
    /**
     * Starts a run exactly once, and does not wait for it.
     * @param {string} task
     * @param {Record<string, unknown>} [input]
     * @param {OnceOptions} [options]
     * @returns {Promise<Run>}
     */
    start(task: string, input?: Record<string, unknown>, options?: OnceOptions): Promise<Run>;
    /**
     * @param {string} runId
     * @param {RetryOptions} [options]
     * @returns {Promise<Run>}
     */
    get(runId: string, options?: RetryOptions): Promise<Run>;
    /**
     * Gives the run when it has ended, in whatever way. See its `status`.
     * @template [Output=unknown]
     * @param {string} runId
     * @param {RetryOptions & Callbacks} [options]
     * @returns {Promise<Run<Output>>}
     */
    wait<Output = unknown>(runId: string, options?: RetryOptions & Callbacks): Promise<Run<Output>>;
    /**
     * @param {RetryOptions & {task?: string}} [options]
     * @returns {AsyncGenerator<Run, void>}
     */
    list({ task, ...options }?: RetryOptions & {
        task?: string;
    }): AsyncGenerator<Run, void>;
    /**
     * @param {string} runId
     * @param {RetryOptions} [options]
     * @returns {Promise<Run>}
     */
    cancel(runId: string, options?: RetryOptions): Promise<Run>;
    /** @param {string} runId */
    delete(runId: string): Promise<void>;
    #private;
}
import type { Task } from "#api";
import type { RetryOptions } from "./retries.js";
import type { Connection } from "./connection.js";
import type { OnceOptions } from "./connection.js";
import type { Run } from "#api";
import type { Callbacks } from "./people.js";
