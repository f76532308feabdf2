/** @param {Response} response one that is not what was asked for */
export function refusalIn(response: Response): Promise<GatewayError>;
/** `code` is one of the API's, or else `unreachable` or `not_a_gateway`. */
export class GatewayError extends Error {
    /**
     * @param {string} code
     * @param {string} message
     * @param {{status?: number, retryAfterS?: number, requestId?: string, cause?: unknown}} [details]
     */
    constructor(code: string, message: string, { status, retryAfterS, requestId, cause }?: {
        status?: number;
        retryAfterS?: number;
        requestId?: string;
        cause?: unknown;
    });
    code: string;
    status: number;
    retryAfterS: number;
    requestId: string;
    get mayPass(): boolean;
}
/** A turn ended without what was asked for. `done` has its session, its text and its cost. */
export class TurnError extends GatewayError {
    /**
     * @param {string} code
     * @param {string} message
     * @param {import("#api").Done} done
     */
    constructor(code: string, message: string, done: import("#api").Done);
    done: import("#api").Done<unknown>;
}
