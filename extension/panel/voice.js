// Push to talk, and replies read aloud, with the browser's own speech.

/** A shorter press is a tap, which listens until the speaker pauses or taps again. */
const HOLD_MS = 350;

/** @type {Record<string, string>} by the recognizer's error code */
const PROBLEMS = {
  "not-allowed": "Glovebox may not use the microphone yet.",
  "audio-capture": "No microphone was found. You can still type.",
  network: "The browser's speech service cannot be reached. You can still type.",
  "service-not-allowed": "This browser does not allow speech recognition. You can still type.",
  "language-not-supported": "Speech recognition does not know the browser's language. You can still type.",
  "no-speech": "Nothing was heard. Hold the microphone button while you speak.",
  missing: "This browser has no speech recognition. You can still type.",
};

/** @returns {any} the class, if this browser has it */
export function speechRecognition() {
  const { SpeechRecognition, webkitSpeechRecognition } = /** @type {any} */ (globalThis);
  return SpeechRecognition ?? webkitSpeechRecognition;
}

/**
 * @typedef {object} Hearer
 * @property {(isListening: boolean) => void} listening
 * @property {(words: string) => void} hearing all the words so far, which may yet change
 * @property {(words: string) => void} heard
 * @property {(message: string, needsGrant: boolean) => void} failed
 */

export class Listener {
  #hearer;
  /** @type {any} */
  #recognition;
  #pressedAt = 0;
  #isHeld = false;
  #isAtPause = false;

  /** @param {Hearer} hearer */
  constructor(hearer) {
    this.#hearer = hearer;
  }

  get isListening() {
    return this.#recognition !== undefined;
  }

  press() {
    if (this.#isHeld) return;
    if (this.isListening) return this.#recognition.stop();
    if (!speechRecognition()) return this.#fail("missing");
    this.#isHeld = true;
    this.#isAtPause = false;
    this.#pressedAt = performance.now();
    this.#listen();
  }

  release() {
    if (!this.#isHeld) return;
    this.#isHeld = false;
    if (this.#isAtPause || performance.now() - this.#pressedAt >= HOLD_MS) this.#recognition?.stop();
  }

  /** Stops listening, and drops what was heard. */
  abandon() {
    const recognition = this.#recognition;
    if (!recognition) return;
    this.#end();
    recognition.abort();
  }

  #listen() {
    const recognition = new (speechRecognition())();
    let words = "";
    this.#recognition = Object.assign(recognition, {
      lang: navigator.language,
      continuous: true,
      interimResults: true,
      onresult: (/** @type {{results: SpeechRecognitionResultList}} */ { results }) => {
        const parts = Array.from(results);
        words = parts
          .map((part) => part[0].transcript)
          .join("")
          .trim();
        if (words) this.#hearer.hearing(words);
        this.#isAtPause = parts.at(-1)?.isFinal ?? false;
        if (this.#isAtPause && !this.#isHeld) recognition.stop();
      },
      onerror: (/** @type {{error: string}} */ { error }) => {
        this.#end();
        if (error !== "aborted") this.#fail(error);
      },
      onend: () => {
        this.#end();
        if (words) this.#hearer.heard(words);
        else this.#fail("no-speech");
      },
    });
    this.#hearer.listening(true);
    recognition.start();
  }

  #end() {
    Object.assign(this.#recognition, { onresult: null, onerror: null, onend: null });
    this.#recognition = undefined;
    this.#isHeld = false;
    this.#hearer.listening(false);
  }

  /** @param {string} code */
  #fail(code) {
    const message = PROBLEMS[code] ?? `Speech recognition failed (${code}). You can still type.`;
    this.#hearer.failed(message, code === "not-allowed");
  }
}

export class Speaker {
  #failed;

  /** @param {(message: string) => void} failed */
  constructor(failed) {
    this.#failed = () => failed("This browser cannot read replies aloud, so they are only shown.");
  }

  /** @param {string} sentence */
  say(sentence) {
    if (!globalThis.speechSynthesis) return this.#failed();
    const utterance = new SpeechSynthesisUtterance(sentence);
    utterance.onerror = ({ error }) => {
      if (error !== "canceled" && error !== "interrupted") this.#failed();
    };
    speechSynthesis.speak(utterance);
  }

  hush() {
    globalThis.speechSynthesis?.cancel();
  }
}
