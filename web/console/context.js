// What each view of the console is given.

/**
 * @typedef {object} Context
 * @property {import("./shared.js").GatewayClient} client
 * @property {import("./transfers.js").Upload} upload
 * @property {string[]} grants
 * @property {string | null} subject who is signed in, or null for a key
 * @property {AbortSignal} signal fires when the view is left
 * @property {string} id what follows the view's name in the address
 * @property {URLSearchParams} query what follows that, after a question mark
 */

export {};
