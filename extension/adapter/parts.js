// The state that all the adapter's classes share.

/**
 * @typedef {object} Parts
 * @property {import("./tabs.js").Tabs} tabs
 * @property {import("./consent.js").Consent} consent
 * @property {import("./changes.js").Changes} changes
 */

export {};
