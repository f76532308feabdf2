// All the input that reaches the page. The agent cannot send keys or clicks: it begins an action, and only what
// the extension's own copy of the page script then asks for is sent, under rules that the agent cannot loosen.
import { PageError, pageChanged } from "./errors.js";

/** @typedef {import("./script_call.js").ScriptCall} ScriptCall */
/** @typedef {import("../../web/page/input/events.js").InputEvent} InputEvent */
/** @typedef {{x: number, y: number}} Point */

const RISKY_NAMES = "buy,purchase,pay,checkout,check out,place order,order now,send,transfer,delete,remove";
const INPUT_LIMIT_MS = 6000;
const CHOOSER_LIMIT_MS = 2000;
const MODIFIERS = ["Alt", "Control", "Meta", "Shift"];
const DRAG_EVENTS = ["mouseMoved", "mousePressed", "mouseReleased"];

/** @param {{confirm?: string, riskyNames?: string[]}} [asked] */
export function ownRules(asked) {
  return {
    confirm: asked?.confirm === "all" ? "all" : "risky",
    riskyNames: [...RISKY_NAMES.split(","), ...(asked?.riskyNames ?? [])],
    inUsersTab: true,
  };
}

/** @param {InputEvent} event Whether the next event may follow at once. Chromium delays a lone move by a frame. */
function needsNoReply({ type, button, key }) {
  if (MODIFIERS.includes(key ?? "")) return false; // waited for, to tell its effect from the key's
  return type === "keyDown" || type === "rawKeyDown" || (type === "mouseMoved" && button === "none");
}

/**
 * @param {number} milliseconds
 * @param {AbortSignal} signal ends it early
 */
function pause(milliseconds, signal) {
  const ended = AbortSignal.any([signal, AbortSignal.timeout(milliseconds)]);
  return new Promise((resolve) => ended.addEventListener("abort", resolve));
}

export class Input {
  /** @type {string | undefined} the meaning of the last input of this call, if there was any */
  given;
  /** @type {{frame: string, ask?: string} | undefined} the step that the agent may resume from */
  #waiting;
  /** @type {string | undefined} */
  #approvedAtPress;
  /** @type {string[]} */
  #fileContents = [];
  #parts;

  /** @param {import("./parts.js").Parts & {host: import("./script_host.js").ScriptHost}} parts */
  constructor(parts) {
    this.#parts = parts;
  }

  /**
   * @param {ScriptCall} call
   * @param {string} frame
   * @param {Record<string, any>} action
   */
  async begin(call, frame, { contents = [], ...action }) {
    this.#waiting = undefined;
    this.#fileContents = contents;
    const step = await call.run(frame, "begin", { ...action, rules: ownRules(action.rules) });
    if (step.nextRef && !step.refusal)
      await this.#parts.host.highlight(await this.#parts.host.enter(frame, call.signal));
    return this.#follow(call, frame, step);
  }

  /**
   * @param {ScriptCall} call
   * @param {object} answer
   */
  async resume(call, answer) {
    const waiting = this.#waiting;
    this.#waiting = undefined;
    if (!waiting)
      throw new PageError("refused", "Not done: the action was interrupted. Take a new snapshot.");
    const { frame, ask } = waiting;
    if (ask) await this.#parts.consent.requireAction(ask, call.signal);
    const step = await call.run(frame, "resume", answer);
    // The script has not moved on, and the agent will resume again.
    if (step.wantsSecretsOf) this.#waiting = { frame };
    return this.#follow(call, frame, step);
  }

  /**
   * A drag may cross frames, so the agent leads it. Its press and its release are each judged like a click.
   * @param {ScriptCall} call
   * @param {InputEvent[]} events
   */
  async drag(call, events) {
    for (const { type, x, y, button } of events) {
      if (!DRAG_EVENTS.includes(type))
        throw new PageError("refused", "A drag takes only the left mouse button.");
      const isMove = type === "mouseMoved";
      if (!isMove) await this.#approveDragAt(call, { x, y }, type === "mouseReleased");
      const event = {
        type,
        x,
        y,
        button: isMove && button === "none" ? "none" : "left",
        clickCount: isMove ? 0 : 1,
      };
      await this.#send([event], call.signal);
    }
  }

  /**
   * @param {ScriptCall} call
   * @param {Point} point
   * @param {boolean} isLast
   */
  async #approveDragAt(call, point, isLast) {
    const { tabs, consent } = this.#parts;
    const judge = async () => {
      /** @type {any} */
      let found = { ...point, inFrame: tabs.current.mainFrame };
      while (found.inFrame)
        found = await call.run(found.inFrame, "judgeDragAt", { ...found, rules: ownRules() });
      return found;
    };
    const { ask, names } = await judge();
    const approvedAtPress = this.#approvedAtPress;
    this.#approvedAtPress = undefined;
    if (!ask || (isLast && ask === approvedAtPress)) return;
    const covers = (/** @type {string} */ summary) =>
      summary.startsWith("Drag ") &&
      [...names, `the point ${point.x},${point.y}`].some((name) => summary.includes(name));
    if (!isLast && consent.isApproved(covers)) return;
    await consent.requireAction(ask, call.signal, covers);
    if (!isLast) this.#approvedAtPress = ask;
    if ((await judge()).ask !== ask)
      throw new PageError(
        "refused",
        "Not done: the page changed while the approval was waiting. Take a new snapshot.",
      );
  }

  /**
   * Goes on up to a step that needs the agent.
   * @param {ScriptCall} call
   * @param {string} frame
   * @param {any} first
   */
  async #follow(call, frame, first) {
    let step = first;
    while (step.input) {
      await this.#give(call, frame, step.input, step.meaning ?? "");
      step = await call.run(frame, "resume", {});
    }
    if (step.ask || step.fillIn) this.#waiting = { frame, ask: step.ask };
    return step;
  }

  /**
   * @param {ScriptCall} call
   * @param {string} frame
   * @param {import("../../web/page/input/steps.js").Input & {events: InputEvent[]}} input
   * @param {string} meaning
   */
  async #give(call, frame, input, meaning) {
    const { tabs, host, changes } = this.#parts;
    if (input.awaitChooser) {
      await changes.until(() => tabs.current.frames.get(frame)?.chooserInput, CHOOSER_LIMIT_MS, call.signal);
      return;
    }
    const inner = { x: input.x ?? 0, y: input.y ?? 0 };
    const at = input.x === undefined ? inner : await this.#inViewport(call, frame, inner);
    if (tabs.withDialog) throw new PageError("dialog_open", "A dialog is open.");
    const place = await host.enter(frame, call.signal);
    call.signal.throwIfAborted();
    this.given = meaning;
    if (input.files) await host.call(place, "giveFiles", input.files, this.#fileContents);
    const events = input.events.map((event) =>
      "x" in event ? { ...event, x: at.x + event.x - inner.x, y: at.y + event.y - inner.y } : event,
    );
    try {
      await this.#send(events, call.signal);
    } catch (problem) {
      // Partial input is not reported as done, unless the mouse press itself led to another page.
      const leftOnPress = input.x !== undefined && /** @type {any} */ (problem).code === "page_changed";
      const hasMoreThanReleases = events.some((event) => event.type !== "keyUp");
      if (hasMoreThanReleases && !leftOnPress) this.given = "";
      throw problem;
    }
  }

  /**
   * @param {ScriptCall} call
   * @param {string} frame
   * @param {Point} point
   * @returns {Promise<Point>}
   */
  async #inViewport(call, frame, { x, y }) {
    const parent = this.#parts.tabs.current.frames.get(frame)?.parent;
    if (parent === "") return { x, y };
    const outer = parent ? await call.run(parent, "pointInFrame", { frame, x, y }) : undefined;
    if (parent && !outer.refusal) return this.#inViewport(call, parent, outer);
    throw new PageError("refused", outer?.refusal ?? "The target's frame is gone. Take a new snapshot.");
  }

  /**
   * @param {InputEvent[]} events each is taken off the list as it is sent
   * @param {AbortSignal} signal
   */
  async #send(events, signal) {
    const { tabs } = this.#parts;
    const tab = tabs.current;
    const document = tab.frames.get(tab.mainFrame);
    for (let event = events[0]; event; event = events[0]) {
      signal.throwIfAborted();
      // What was judged for one page must not reach the next.
      if (tab.frames.get(tab.mainFrame) !== document) throw pageChanged();
      events.shift();
      if (event.type === "pause") {
        await pause(event.ms, signal);
        // A press that is cut short ends off the page, so that it does not become a click.
        if (signal.aborted) tab.tell("Input.dispatchMouseEvent", { ...events[0], x: -1, y: -1 });
        continue;
      }
      const kind = event.type.startsWith("mouse") ? "dispatchMouseEvent" : "dispatchKeyEvent";
      const method = `Input.${event.type === "insertText" ? "insertText" : kind}`;
      if (needsNoReply(event) && events.length > 0) tab.tell(method, event);
      else await tabs.wait(tab.send(method, event), INPUT_LIMIT_MS, signal);
    }
  }
}
