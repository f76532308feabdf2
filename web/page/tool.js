// What a module in tools/ declares. The names of its queries and actions are part of the protocol between the
// agent and released extensions, so they never change.

/** @typedef {import("./input/steps.js").Steps} Steps */
/** @typedef {import("./outline/targets.js").Target} Target */

/** @typedef {{confirm: "none" | "risky" | "all", riskyNames?: string[], inUsersTab?: boolean}} Rules */
/**
 * @typedef {{kind: string, use: import("./outline/matching.js").Use, rules: Rules, target?: string,
 *   within?: string, settle?: boolean} & Record<string, any>} Action What the agent asks for. Each kind has further fields of its own.
 */
/**
 * @typedef {object} Query A function that the agent calls by name. It sends no input to the page.
 * @property {(request: any) => Promise<object>} answer
 * @property {boolean} [inUsersTab] The extension lets a gateway call it, with no approval. It refuses the others.
 * @property {boolean} [inEveryFrame] The agent also asks the `frames` of its reply, so the extension does that ahead.
 */
/**
 * @typedef {object} ActionKind Something that sends input. Each input is judged by the session's rules first.
 * @property {(target: Target, action: Action) => Steps} onTarget
 * @property {(action: Action) => Steps} [withoutTarget] If this is absent, the action needs a target.
 * @property {(action: Action, element: Element) => string | undefined} [describe] The whole action, for an approval
 *   under `confirm: all`. With no text, the first input that sets something off is asked about instead.
 * @property {boolean} [alwaysRisky] The whole action needs approval under `confirm: risky` too.
 * @property {boolean} [sendsChosenKeys] The model chooses keys, which go to whatever has the focus.
 * @property {string} [secretField] The field of the action that may hold a secret's placeholder, if not "text".
 * @property {boolean} [isOneClick] so it may start again if its target is redrawn before the press
 * @property {boolean} [showsAtOnce] If the page has not changed by the action's end, no change is waited for.
 */
/** @typedef {{queries?: Record<string, Query>, actions?: Record<string, ActionKind>}} Tool */

export {};
