/** Unlike crypto.randomUUID, this works on pages that are served over plain http. */
export function newIdempotencyKey(): string;
/**
 * The header with which a repeated request joins the first one.
 * @param {OnceOptions} options
 */
export function once({ idempotencyKey }: OnceOptions): {
    "Idempotency-Key": string;
};
/**
 * @param {string} template the method and the path, with a {} for each value
 * @param {string[]} values
 * @returns {Call}
 */
export function route(template: string, ...values: string[]): Call;
export namespace NO_RETRY {
    let giveUpS: number;
}
/** How long to ask the gateway to wait: within the silence that the client and most proxies bear. */
export const WAIT_S: 25;
export class Connection {
    /**
     * @param {string} url
     * @param {string | (() => string | Promise<string>)} key
     * @param {number} silenceS
     */
    constructor(url: string, key: string | (() => string | Promise<string>), silenceS: number);
    /**
     * @param {Call} call
     * @param {RetryOptions} options
     * @returns {Promise<any>}
     */
    ask(call: Call, options: RetryOptions): Promise<any>;
    /**
     * @param {Call} call
     * @param {string} type of the body that is expected
     * @param {RetryOptions} options
     */
    read(call: Call, type: string, options: RetryOptions): Promise<Blob>;
    /**
     * All of a list, asked for a page at a time.
     * @param {Call} call
     * @param {RetryOptions} options
     * @returns {AsyncGenerator<any, void>}
     */
    items(call: Call, options: RetryOptions): AsyncGenerator<any, void>;
    /**
     * Each event once, in order.
     * @param {() => Call} nextCall
     * @param {RetryOptions & {after?: number, follow?: boolean}} options unless `follow` is false, the
     *   stream's end is a fault to recover from
     * @returns {AsyncGenerator<any, void>}
     */
    follow(nextCall: () => Call, options: RetryOptions & {
        after?: number;
        follow?: boolean;
    }): AsyncGenerator<any, void>;
    /**
     * Yields an empty piece as soon as the gateway has accepted the call, and then the body.
     * @param {Call} call
     * @param {string} type of the body that is expected
     * @param {AbortSignal} [signal]
     * @returns {AsyncGenerator<Uint8Array<ArrayBuffer>, void>}
     */
    exchange({ method, path, query, body, headers, isSlow }: Call, type: string, signal?: AbortSignal): AsyncGenerator<Uint8Array<ArrayBuffer>, void>;
    /** @param {string} path */
    openSocket(path: string): WebSocket;
    #private;
}
export type RetryOptions = import("./retries.js").RetryOptions;
/**
 * the same key, within a day, joins what it began
 */
export type OnceOptions = RetryOptions & {
    idempotencyKey?: string;
};
export type Call = {
    method: string;
    path: string;
    query?: Record<string, string | number | boolean | undefined> | undefined;
    headers?: Record<string, string> | undefined;
    /**
     * a Blob goes as it is, and anything else as JSON
     */
    body?: object | Blob | undefined;
    /**
     * the gateway is silent until it has read the body or done the work
     */
    isSlow?: boolean | undefined;
};
