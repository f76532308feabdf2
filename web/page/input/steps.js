// An action is a generator: it yields the input that it needs, and returns a sentence on what it saw happen.

/**
 * @typedef {object} Input One of: mouse input at a point; keys, typing and inserted text, in that order; files.
 * @property {number} [x]
 * @property {number} [y]
 * @property {string} [button]
 * @property {number} [clicks]
 * @property {number} [modifiers]
 * @property {number} [holdMs] how long the button stays down
 * @property {{x: number, y: number}} [dragBy] how far the mouse moves while the button is down
 * @property {{stage: string, files: string[]}} [fileDrag] a stage of a drag from outside the browser
 * @property {{x: number, y: number}} [wheel]
 * @property {string} [keys]
 * @property {string} [type]
 * @property {string} [insert]
 * @property {boolean} [pasted] the script itself is about to put the action's text in what has the focus
 * @property {boolean} [awaitChooser]
 * @property {string[]} [files]
 */
/**
 * `meaning` is what can be said if the input makes the page leave, or brings up a dialog.
 * `inFrame` hands the action over to a child frame.
 * `ask` waits for a person's yes, and `fillIn` is answered with the text that its placeholders stand for.
 * @typedef {{input: Input, meaning?: string} | {inFrame: string, action: object} | {ask: string}
 *   | {fillIn: string, origin: string}} Step
 */
/** @typedef {AsyncGenerator<Step, string>} Steps */

export {};
