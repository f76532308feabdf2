// The sandbox's browser, live, with the way to take it over.
import { button, icon, make } from "../shared.js";
import { form, input, problemLine } from "../widgets.js";
import { LiveLink } from "./live_link.js";
import { followKeys, followPointer, sendText } from "./person_input.js";

/** @typedef {{type: string, message: string}} Dialog */
/** @typedef {{browser: string, control: string, page: {url: string, title: string, dialog: Dialog | null} | null}} Status */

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
  #dialog = make("div", "browser-dialog");
  #problem = problemLine();
  #control = "agent";
  #isLive = false;
  #hasAsked = false;
  #dialogText = "null";
  #inputListeners = new AbortController();
  /** @type {LiveLink | undefined} */
  #link;

  constructor() {
    /** @param {"back" | "reload"} go @param {string} label */
    const mover = (go, label) =>
      Object.assign(
        button("tool when-taken", () => this.#send({ type: "navigate", go }), icon(go)),
        { ariaLabel: label },
      );
    const go = () => this.#control === "person" && this.#send({ type: "navigate", url: this.#address.value });
    this.#switch.disabled = true;
    this.#dialog.hidden = true;
    this.element = make(
      "section",
      "browser",
      form("browser-bar", go, mover("back", "Back"), mover("reload", "Reload"), this.#address, this.#switch),
      make("div", "browser-screen", this.#canvas, this.#blank, this.#dialog),
      this.#problem,
      this.#typingRow(),
      make("p", "browser-foot", this.#state, this.#title),
    );
    this.element.ariaLabel = "Browser";
  }

  /**
   * @param {import("../shared.js").GatewayClient} client
   * @param {string} sessionId
   * @param {AbortSignal} signal
   */
  watch(client, sessionId, signal) {
    // Hand back before the socket closes, so that leaving the view does not keep the agent waiting.
    signal.addEventListener("abort", () => {
      if (this.#hasAsked) this.#send({ type: "hand_back" });
      this.#inputListeners.abort();
    });
    this.#showBlank("Connecting…");
    this.#link = new LiveLink(client, sessionId, signal, (message) => {
      if (message.type === "frame") this.#draw(message.jpeg);
      if (message.type === "status") this.#show(message);
      if (message.type === "error") this.#problem.textContent = message.message;
      if (message.type !== "refused" && message.type !== "closed") return;
      this.#show({ browser: "none", control: "agent", page: null });
      this.#switch.disabled = true;
      this.#showBlank(message.message ?? "Connecting again… A proxy in front must pass on WebSockets.");
    });
  }

  /** @param {Record<string, unknown>} message */
  #send(message) {
    if (message.type === "take_over" || message.type === "hand_back")
      this.#hasAsked = message.type === "take_over";
    if (message.type !== "mouse" && message.type !== "next_frame") this.#problem.textContent = "";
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
    this.#showDialog(page?.dialog ?? null);
    if (control !== this.#control) this.#giveControlTo(control);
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

  /**
   * Shows the page's alert, confirm or prompt, as the live picture leaves it out.
   * @param {Dialog | null} dialog
   */
  #showDialog(dialog) {
    if (JSON.stringify(dialog) === this.#dialogText) return;
    this.#dialogText = JSON.stringify(dialog);
    this.#dialog.hidden = !dialog;
    if (!dialog) return;
    const text = input({ ariaLabel: "Answer", hidden: dialog.type !== "prompt" });
    /** @param {boolean} accept */
    const answer = (accept) => this.#send({ type: "dialog", accept, text: text.value });
    const cancel = button("button", () => answer(false), "Cancel");
    this.#dialog.replaceChildren(
      make("p", "quiet", "The page says"),
      make("p", "", dialog.message || "Leave this page?"),
      form("row when-taken", () => answer(true), text, cancel, make("button", "button is-primary", "OK")),
    );
  }
}
