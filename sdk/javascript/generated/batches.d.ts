/** @import {Batch, BatchLimits, BatchRetry, Run, RunStatus} from "#api" */
/** @import {Connection, OnceOptions} from "./connection.js" */
/** @import {RetryOptions} from "./retries.js" */
export class Batches {
    /** @param {Connection} connection */
    constructor(connection: Connection);
    /**
     * Starts a batch exactly once.
     * @param {string} task
     * @param {Record<string, unknown>[] | Blob} rows the inputs, or a CSV file: a page's File, or what
     *   Node's fs.openAsBlob gives
     * @param {OnceOptions & BatchLimits} [options]
     * @returns {Promise<Batch>}
     */
    start(task: string, rows: Record<string, unknown>[] | Blob, { concurrency, max_cost_usd, ...options }?: OnceOptions & BatchLimits): Promise<Batch>;
    /**
     * @param {string} batchId
     * @param {RetryOptions} [options]
     * @returns {Promise<Batch>}
     */
    get(batchId: string, options?: RetryOptions): Promise<Batch>;
    /**
     * Gives the batch when each row has ended, in whatever way. See its `counts`.
     * @param {string} batchId
     * @param {RetryOptions} [options]
     * @returns {Promise<Batch>}
     */
    wait(batchId: string, options?: RetryOptions): Promise<Batch>;
    /**
     * Each row as it is now, in order, with only a page of them in memory.
     * @template [Output=unknown]
     * @param {string} batchId
     * @param {RetryOptions & {status?: RunStatus}} [options]
     * @returns {AsyncGenerator<Run<Output>, void>}
     */
    results<Output = unknown>(batchId: string, { status, ...options }?: RetryOptions & {
        status?: RunStatus;
    }): AsyncGenerator<Run<Output>, void>;
    /**
     * The results as a CSV file, in pieces as they come. It throws if they are cut off.
     * @param {string} batchId
     * @param {{status?: RunStatus, signal?: AbortSignal}} [options]
     */
    csv(batchId: string, { status, signal }?: {
        status?: RunStatus;
        signal?: AbortSignal;
    }): AsyncGenerator<Uint8Array<ArrayBuffer>, void, any>;
    /**
     * @param {RetryOptions & {task?: string}} [options]
     * @returns {AsyncGenerator<Batch, void>}
     */
    list({ task, ...options }?: RetryOptions & {
        task?: string;
    }): AsyncGenerator<Batch, void>;
    /**
     * @param {string} batchId
     * @param {RetryOptions} [options]
     * @returns {Promise<Batch>}
     */
    cancel(batchId: string, options?: RetryOptions): Promise<Batch>;
    /**
     * Queues the failed rows again, or those with `statuses`.
     * @param {string} batchId
     * @param {BatchRetry} [fields]
     * @returns {Promise<Batch>}
     */
    retry(batchId: string, fields?: BatchRetry): Promise<Batch>;
    /** @param {string} batchId */
    delete(batchId: string): Promise<void>;
    #private;
}
import type { OnceOptions } from "./connection.js";
import type { BatchLimits } from "#api";
import type { Batch } from "#api";
import type { RetryOptions } from "./retries.js";
import type { RunStatus } from "#api";
import type { Run } from "#api";
import type { BatchRetry } from "#api";
import type { Connection } from "./connection.js";
