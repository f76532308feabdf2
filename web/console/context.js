// What each view of the console is given.

/**
 * @typedef {object} Context
 * @property {import("./shared.js").GatewayClient} client
 * @property {string[]} grants
 * @property {AbortSignal} signal fires when the view is left
 * @property {string} id what follows the view's name in the address
 */

export {};
