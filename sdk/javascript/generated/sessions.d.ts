export class Sessions {
    /** @param {Connection} connection */
    constructor(connection: Connection);
    /**
     * @param {SessionFields} [fields]
     * @returns {Promise<Session>}
     */
    create(fields?: SessionFields): Promise<Session>;
    /**
     * @param {string} sessionId
     * @param {RetryOptions} [options]
     * @returns {Promise<Session>}
     */
    get(sessionId: string, options?: RetryOptions): Promise<Session>;
    /**
     * @param {RetryOptions} [options]
     * @returns {AsyncGenerator<Session, void>}
     */
    list(options?: RetryOptions): AsyncGenerator<Session, void>;
    /**
     * Saves the browser, and drops the sandbox until the next turn.
     * @param {string} sessionId
     * @param {RetryOptions} [options]
     * @returns {Promise<Session>}
     */
    suspend(sessionId: string, options?: RetryOptions): Promise<Session>;
    /**
     * @param {string} sessionId
     * @param {RetryOptions} [options]
     */
    delete(sessionId: string, options?: RetryOptions): Promise<void>;
    /**
     * Calls a tool exactly once, with no model. A tool that fails gives a result with `isError`.
     * @param {string} sessionId
     * @param {string} name
     * @param {Record<string, unknown>} [input]
     * @param {OnceOptions} [options]
     * @returns {Promise<ToolResult>}
     */
    tool(sessionId: string, name: string, input?: Record<string, unknown>, options?: OnceOptions): Promise<ToolResult>;
    /**
     * For Playwright's `connectOverCDP` and the like. It needs no key, and soon expires.
     * @param {string} sessionId
     * @param {RetryOptions} [options]
     * @returns {Promise<string>}
     */
    devtoolsUrl(sessionId: string, options?: RetryOptions): Promise<string>;
    #private;
}
/** A session's workspace. The browser's downloads are in downloads/. */
export class Files {
    /** @param {Connection} connection */
    constructor(connection: Connection);
    /**
     * @param {string} sessionId
     * @param {RetryOptions} [options]
     * @returns {AsyncGenerator<WorkspaceFile, void>}
     */
    list(sessionId: string, options?: RetryOptions): AsyncGenerator<WorkspaceFile, void>;
    /**
     * @param {string} sessionId
     * @param {string} path
     * @param {RetryOptions} [options]
     */
    read(sessionId: string, path: string, options?: RetryOptions): Promise<Blob>;
    /**
     * @param {string} sessionId
     * @param {string} path
     * @param {Blob | Uint8Array<ArrayBuffer> | ArrayBuffer | string} content
     * @param {RetryOptions} [options]
     * @returns {Promise<WorkspaceFile>}
     */
    write(sessionId: string, path: string, content: Blob | Uint8Array<ArrayBuffer> | ArrayBuffer | string, options?: RetryOptions): Promise<WorkspaceFile>;
    #private;
}
import type { SessionFields } from "#api";
import type { Session } from "#api";
import type { RetryOptions } from "./retries.js";
import type { OnceOptions } from "./connection.js";
import type { ToolResult } from "#api";
import type { Connection } from "./connection.js";
import type { WorkspaceFile } from "#api";
