/**
 * @typedef {object} RetryOptions
 * @property {AbortSignal} [signal] ends the call. A turn goes on without it
 * @property {number} [giveUpS] how long to keep trying while the gateway is unreachable: 60, or Infinity
 * @property {(problem: GatewayError | undefined) => void} [onTrouble] told of each failed try, and with
 *   nothing once the gateway answers again
 */
export class Retries {
    /** @param {RetryOptions} options */
    constructor(options: RetryOptions);
    succeeded(): void;
    /**
     * Waits until the next try is due, or throws the problem if there is to be none.
     * @param {unknown} problem
     */
    failed(problem: unknown): Promise<void>;
    #private;
}
export type RetryOptions = {
    /**
     * ends the call. A turn goes on without it
     */
    signal?: AbortSignal | undefined;
    /**
     * how long to keep trying while the gateway is unreachable: 60, or Infinity
     */
    giveUpS?: number | undefined;
    /**
     * told of each failed try, and with
     * nothing once the gateway answers again
     */
    onTrouble?: ((problem: GatewayError | undefined) => void) | undefined;
};
import { GatewayError } from "./errors.js";
