// The sandbox's browser, live, with the way to take it over.
import { button, icon, make } from "../shared.js";
import { form, input, problemLine } from "../widgets.js";
import { chooserPrompt, workspacePaths } from "./chooser_prompt.js";
import { LiveLink } from "./live_link.js";
import { followKeys, followPointer, sendText } from "./person_input.js";
import { copiedRow, dialogPrompt, selectPrompt } from "./prompts.js";

/**
 * @typedef {object} Page
 * @property {string} url
 * @property {string} title
 * @property {import("./prompts.js").Dialog | null} dialog
 * @property {import("./prompts.js").Select} [select]
 * @property {import("./chooser_prompt.js").FileChooser} [file_chooser]
 * @property {import("./prompts.js").Notice} [copied]
 * @property {import("./prompts.js").Notice} [problem]
 */
/** @typedef {{browser: string, control: string, page: Page | null}} Status */

/** @type {Record<string, string>} what shows in place of a picture */
const WITHOUT_PICTURE = {
  none: "No browser is running. The next intent brings it back, and so does taking over.",
  starting: "The browser is starting…",
  live: "Waiting for the first picture…",
};
/** @type {Record<string, string>} */
const CONTROL = {
  agent: "Live",
  pending: "Waiting for the agent's action to end…",
  person:
    "You have the browser, and the agent waits. What you type is not logged. Shift+Esc leaves the page.",
};
const COPY_AFTER_PRESS_MS = 5000;
const KEY_CODES = { Tab: 9, Enter: 13, Backspace: 8 };

export class BrowserPane {
  #canvas = Object.assign(make("canvas", ""), { role: "img", ariaLabel: "The page", hidden: true });
  #blank = make("p", "quiet", "The agent's browser will show here.");
  #title = make("span", "browser-title");
  #address = input({ ariaLabel: "Address", readOnly: true, placeholder: "No page", inputMode: "url" });
  #switch = button(
    "button",
    () => this.#send({ type: this.#control === "agent" ? "take_over" : "hand_back" }),
    "Take over",
  );
  #state = Object.assign(make("span", "browser-state"), { role: "status" });
  #prompt = make("div", "browser-prompt");
  #copied = make("div", "when-taken");
  #problem = problemLine();
  #control = "agent";
  #isLive = false;
  #hasAsked = false;
  #promptText = "";
  #noticeNumbers = { copied: 0, problem: 0 };
  #lastPressAt = Number.NEGATIVE_INFINITY;
  #listWorkspace = async () => /** @type {string[]} */ ([]);
  #inputListeners = new AbortController();
  /** @type {LiveLink | undefined} */
  #link;
  hasHandedBack = false;

  constructor() {
    /** @param {"back" | "reload"} go @param {string} label */
    const mover = (go, label) =>
      Object.assign(
        button("tool when-taken", () => this.#send({ type: "navigate", go }), icon(go)),
        { ariaLabel: label },
      );
    const go = () => this.#control === "person" && this.#send({ type: "navigate", url: this.#address.value });
    this.#switch.disabled = true;
    this.element = make(
      "section",
      "browser",
      form("browser-bar", go, mover("back", "Back"), mover("reload", "Reload"), this.#address, this.#switch),
      make("div", "browser-screen", this.#canvas, this.#blank, this.#prompt),
      this.#problem,
      this.#copied,
      this.#typingRow(),
      make("p", "browser-foot", this.#state, this.#title),
    );
    this.element.ariaLabel = "Browser";
  }

  /**
   * @param {import("../shared.js").GatewayClient} client
   * @param {string} sessionId
   * @param {AbortSignal} signal
   * @param {object} [options]
   * @param {(message: any) => void} [options.hear] gets the link's messages too
   * @param {boolean} [options.hasWorkspace] false if the client's key opens only the live view
   */
  watch(client, sessionId, signal, { hear, hasWorkspace = true } = {}) {
    // Hand back before the socket closes, so that leaving the view does not keep the agent waiting.
    signal.addEventListener("abort", () => {
      if (this.#hasAsked) this.#send({ type: "hand_back" });
      this.#inputListeners.abort();
    });
    // Without the grant for files, a person can still give their own.
    if (hasWorkspace) this.#listWorkspace = () => workspacePaths(client, sessionId).catch(() => []);
    this.#showBlank("Connecting…");
    this.#link = new LiveLink(client, sessionId, signal, (message) => {
      if (message.type === "frame") this.#draw(message.jpeg);
      if (message.type === "status") this.#show(message);
      if (message.type === "error") this.#problem.textContent = message.message;
      hear?.(message);
      if (message.type !== "refused" && message.type !== "closed") return;
      this.#show({ browser: "none", control: "agent", page: null });
      this.#switch.disabled = true;
      this.#showBlank(message.message ?? "Connecting again… A proxy in front must pass on WebSockets.");
    });
  }

  takeOver() {
    if (this.#control === "agent") this.#send({ type: "take_over" });
  }

  /** @param {Record<string, unknown>} message */
  #send(message) {
    if (message.type === "take_over" || message.type === "hand_back") {
      this.#hasAsked = message.type === "take_over";
      this.hasHandedBack = !this.#hasAsked;
    }
    if (message.type !== "mouse" && message.type !== "next_frame") this.#problem.textContent = "";
    if (message.action === "down") this.#lastPressAt = performance.now();
    this.#link?.send(message);
  }

  /** A phone shows its keyboard only for a field, and input methods need one too. */
  #typingRow() {
    const text = input({
      ariaLabel: "Text to type",
      placeholder: "Text to type into the page",
      autocapitalize: "off",
    });
    const type = () => {
      sendText(text.value, (message) => this.#send(message));
      text.value = "";
    };
    const keys = Object.entries(KEY_CODES).map(([key, key_code]) =>
      button(
        "button",
        () => {
          for (const action of ["down", "up"]) this.#send({ type: "key", action, key, code: key, key_code });
        },
        key,
      ),
    );
    return form("row browser-typing when-taken", type, text, make("button", "button", "Type"), ...keys);
  }

  /** @param {string} jpeg in base64 */
  async #draw(jpeg) {
    try {
      const bytes = Uint8Array.from(atob(jpeg), (character) => character.charCodeAt(0));
      const picture = await createImageBitmap(new Blob([bytes], { type: "image/jpeg" }));
      Object.assign(this.#canvas, { width: picture.width, height: picture.height, hidden: !this.#isLive });
      this.#canvas.getContext("2d")?.drawImage(picture, 0, 0);
      picture.close();
      this.#blank.hidden = this.#isLive;
    } catch {
      this.#showBlank("The sandbox sent a picture that cannot be shown.");
    }
    this.#send({ type: "next_frame" });
  }

  /** @param {string} words */
  #showBlank(words) {
    this.#canvas.hidden = true;
    Object.assign(this.#blank, { hidden: false, textContent: words });
  }

  /** @param {Status} status */
  #show({ browser, control, page }) {
    this.#isLive = browser === "live";
    if (!this.#isLive || this.#canvas.hidden) this.#showBlank(WITHOUT_PICTURE[browser]);
    if (document.activeElement !== this.#address || control !== "person")
      this.#address.value = page?.url ?? "";
    this.#title.textContent = page?.title ?? "";
    const state = this.#isLive ? CONTROL[control] : "";
    if (this.#state.textContent !== state) this.#state.textContent = state;
    this.#switch.disabled = false;
    if (control !== this.#control) this.#giveControlTo(control);
    this.#showPrompt(page);
    this.#showNotices(page);
  }

  /** @param {string} control */
  #giveControlTo(control) {
    this.#control = control;
    const isMine = control === "person";
    this.element.classList.toggle("is-taken", isMine);
    this.#switch.textContent = control === "agent" ? "Take over" : "Hand back";
    this.#switch.classList.toggle("is-primary", control !== "agent");
    this.#address.readOnly = !isMine;
    this.#inputListeners.abort();
    if (document.activeElement === this.#canvas) this.#switch.focus();
    this.#canvas.role = isMine ? "application" : "img";
    this.#canvas.tabIndex = isMine ? 0 : -1;
    if (!isMine) return;
    this.#inputListeners = new AbortController();
    const send = this.#send.bind(this);
    followPointer(this.#canvas, send, this.#inputListeners.signal);
    followKeys(this.#canvas, send, this.#inputListeners.signal, () => this.#switch.focus());
    if (this.#hasAsked) this.#canvas.focus({ preventScroll: true });
  }

  /** @param {Page | null} page */
  #showPrompt(page) {
    const { dialog, select, file_chooser } = page ?? {};
    const text = JSON.stringify(dialog ?? select ?? file_chooser ?? "");
    if (text === this.#promptText) return;
    this.#promptText = text;
    const hadFocus = [this.#canvas, this.#prompt].some((part) => part.contains(document.activeElement));
    const send = this.#send.bind(this);
    if (dialog) this.#prompt.replaceChildren(dialogPrompt(dialog, send));
    else if (select) this.#prompt.replaceChildren(selectPrompt(select, this.#canvas, send));
    else if (file_chooser)
      this.#prompt.replaceChildren(chooserPrompt(file_chooser, this.#listWorkspace(), send));
    else this.#prompt.replaceChildren();
    const next = this.#prompt.querySelector("[autofocus]") ?? this.#canvas;
    if (hadFocus && next instanceof HTMLElement) next.focus({ preventScroll: true });
  }

  /** @param {Page | null} page */
  #showNotices(page) {
    const { copied, problem } = page ?? {};
    const shown = this.#noticeNumbers;
    this.#noticeNumbers = { copied: copied?.number ?? 0, problem: problem?.number ?? 0 };
    if (problem && problem.number !== shown.problem) this.#problem.textContent = problem.text;
    if (this.#noticeNumbers.copied === shown.copied) return;
    const isAsked = performance.now() - this.#lastPressAt < COPY_AFTER_PRESS_MS;
    this.#copied.replaceChildren(copied ? copiedRow(copied.text, isAsked) : "");
  }
}
