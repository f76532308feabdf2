// The box to type in, and the button to talk with.
import { byId } from "./conversation.generated.js";
import { Listener } from "./voice.js";

/**
 * @typedef {object} ComposerListener
 * @property {(words: string, isSpoken: boolean) => Promise<void>} send
 * @property {() => void} listening the microphone has opened
 * @property {() => void} speaking the first words have been heard
 * @property {(message: string, needsGrant: boolean) => void} cannotListen
 */

export class Composer {
  #box = byId("intent", HTMLTextAreaElement);
  #talk = byId("talk", HTMLButtonElement);
  #placeholder = this.#box.placeholder;
  /** What was typed before the microphone opened. */
  #draft = "";
  #hasHeardWords = false;
  /** @type {import("./conversation.generated.js").QuestionCard | undefined} */
  #question;
  #listener;

  /** @param {ComposerListener} listener */
  constructor(listener) {
    this.#listener = listener;
    this.microphone = new Listener({
      listening: (isOn) => this.#listening(isOn),
      hearing: (words) => {
        if (!this.#hasHeardWords) listener.speaking();
        this.#hasHeardWords = true;
        this.#box.value = words;
      },
      heard: (words) => this.#send(words, true),
      failed: listener.cannotListen,
    });
    const form = byId("composer", HTMLFormElement);
    form.onsubmit = (event) => {
      event.preventDefault();
      const words = this.#box.value.trim();
      if (this.#question?.isSecret) return this.#question.focus();
      if (!words || this.microphone.isListening) return;
      this.write("");
      this.#send(words, false);
    };
    this.#box.oninput = () => this.#enableSend();
    this.#box.onkeydown = (event) => {
      // Enter also confirms a word in an input method.
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      form.requestSubmit();
    };
    this.#holdToTalk();
  }

  /** @param {string} words */
  write(words) {
    this.#box.value = words;
    this.#enableSend();
    this.focus();
  }

  focus() {
    this.#box.focus();
  }

  /**
   * While a question asks for a secret, neither the box nor the microphone takes any words.
   * @param {import("./conversation.generated.js").QuestionCard | undefined} question the one that waits
   */
  followQuestion(question) {
    if (question === this.#question) return;
    this.#question = question;
    const isSecret = question?.isSecret ?? false;
    if (isSecret) this.microphone.abandon();
    this.#box.readOnly = isSecret;
    this.#talk.disabled = isSecret;
    this.#showPlaceholder();
    if (isSecret && document.activeElement === this.#box && !this.#box.value) question?.focus();
  }

  #showPlaceholder() {
    const hint = this.#question?.isSecret ? "Answer in the question's own field" : "Answer the question";
    const whenSilent = this.#question ? hint : this.#placeholder;
    this.#box.placeholder = this.microphone.isListening ? "Listening…" : whenSilent;
  }

  #enableSend() {
    byId("send", HTMLButtonElement).disabled = !this.#box.value.trim();
  }

  /**
   * @param {string} words
   * @param {boolean} isSpoken
   */
  #send(words, isSpoken) {
    // Words that could not be sent come back, so that they are not lost.
    this.#listener.send(words, isSpoken).catch(() => this.write(`${words} ${this.#box.value}`.trim()));
  }

  /** @param {boolean} isOn */
  #listening(isOn) {
    if (isOn) this.#draft = this.#box.value;
    this.#hasHeardWords = false;
    this.#box.value = isOn ? "" : this.#draft;
    this.#showPlaceholder();
    this.#talk.ariaPressed = String(isOn);
    this.#enableSend();
    if (isOn) this.#listener.listening();
  }

  #holdToTalk() {
    const { microphone } = this;
    this.#talk.onpointerdown = ({ pointerId, button }) => {
      if (button !== 0 || this.#talk.disabled) return;
      this.#talk.setPointerCapture(pointerId);
      microphone.press();
    };
    this.#talk.onlostpointercapture = () => microphone.release();
    /** @param {KeyboardEvent} event */
    const isTalkKey = ({ code, altKey, target }) =>
      (altKey && code === "KeyM") || (target === this.#talk && (code === "Space" || code === "Enter"));
    addEventListener("keydown", (event) => {
      if (!isTalkKey(event) || this.#talk.disabled) return;
      event.preventDefault();
      if (!event.repeat) microphone.press();
    });
    addEventListener("keyup", () => microphone.release());
    addEventListener("blur", () => microphone.release());
    // A screen reader clicks with neither a key nor a pointer.
    this.#talk.onclick = ({ detail }) => {
      if (detail !== 0) return;
      microphone.press();
      microphone.release();
    };
  }
}
