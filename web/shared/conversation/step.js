// One action, as a short line that opens to its arguments and its result.
import { icon, make } from "./dom.js";
import { timeBetween } from "./duration.js";

/** @typedef {{call_id: string, parent_call_id?: string, time?: string}} CallEvent */
/** @typedef {CallEvent & {name: string, input: any}} Call */
/** @typedef {CallEvent & {is_error: boolean, text: string, has_screenshot?: boolean}} Result */

/** @param {unknown} text */
const quoted = (text) => `“${text}”`;

/**
 * A ref such as e7 means nothing to a person.
 * @param {unknown} target
 * @param {string} otherwise
 */
function named(target, otherwise) {
  return typeof target === "string" && !/^\[?e\d+\]?$/.test(target) ? quoted(target) : otherwise;
}

/** @type {Record<string, (input: any) => string>} What a call sets out to do. */
const AIMS = {
  ask_user: () => "Ask a question",
  browser_click: ({ target }) => `Click ${named(target, "on the page")}`,
  browser_dialog: ({ accept, username, password }) =>
    (username || password) && accept !== false ? "Sign in" : `${accept ? "Accept" : "Dismiss"} the dialog`,
  browser_drag: ({ from, to }) => `Drag ${named(from, "an item")} to ${named(to, "its place")}`,
  browser_fill: ({ fields }) =>
    `Fill ${fields?.length > 1 ? `${fields.length} fields` : named(fields?.[0]?.target, "a field")}`,
  browser_find: () => "Search the page",
  browser_hover: ({ target }) => `Hover over ${named(target, "an item")}`,
  browser_navigate: ({ url, go }) => (url ? `Open ${url}` : go === "reload" ? "Reload the page" : `Go ${go}`),
  browser_pdf: () => "Save the page as a PDF",
  browser_press: ({ keys }) => (keys ? `Press ${keys}` : "Type text"),
  browser_read: () => "Read the page",
  browser_rows: () => "Read the rows",
  browser_screenshot: () => "Take a screenshot",
  browser_scroll: ({ direction }) => `Scroll ${direction}`,
  browser_snapshot: ({ find }) => (find ? `Look for ${quoted(find)}` : "Look at the page"),
  browser_tabs: ({ action }) => (action === "list" ? "List the tabs" : `${action} a tab`),
  browser_upload: () => "Upload files",
  browser_wait: ({ text, gone }) =>
    gone ? `Wait for ${quoted(gone)} to go` : `Wait for ${text ? quoted(text) : "the page"}`,
  note: () => "Take a note",
  run_script: () => "Run a script",
  task_failed: () => "Give up",
};

/** @type {Record<string, (input: any) => string>} The other tools' results begin with what was done. */
const DEEDS = {
  ask_user: () => "Asked a question",
  browser_find: () => "Searched the page",
  browser_read: () => "Read the page",
  browser_rows: () => "Read the rows",
  browser_snapshot: ({ find }) => (find ? `Looked for ${quoted(find)}` : "Looked at the page"),
  note: () => "Took a note",
  run_script: () => "Ran a script",
  task_failed: () => "Gave up",
};

/** @param {string} text a tool's sentence, such as: Clicked button "Save" [e7]. */
export function forPeople(text) {
  return text.replace(/"((?:[^"\\]|\\.)*)"| \[e\d+\]/g, (_, inside) =>
    inside === undefined ? "" : quoted(inside.replace(/\\(["\\])/g, "$1")),
  );
}

/**
 * A script and a note have lines, which JSON would hide.
 * @param {string} name
 * @param {any} input
 */
function describeCall(name, input) {
  const lines = name === "run_script" ? input?.script : name === "note" && input?.text;
  return typeof lines === "string" ? lines : `${name} ${JSON.stringify(input)}`;
}

export class Step {
  #name;
  #input;
  #aim;
  #statusIcon = icon("spinner");
  #line;
  #details;
  #began;

  /** @param {{name: string, input: any, time?: string}} call */
  constructor({ name, input, time }) {
    this.#began = time;
    this.#name = name;
    this.#input = input ?? {};
    this.#aim = Object.hasOwn(AIMS, name) ? AIMS[name](this.#input) : `Use ${name}`;
    this.#line = make("span", "step-line", `${this.#aim}…`);
    this.#details = make("div", "step-details", make("pre", "step-call", describeCall(name, input)));
    const summary = make("summary", "", this.#statusIcon, this.#line, icon("chevron"));
    this.element = make("details", "step is-running", summary, this.#details);
  }

  /** @param {{is_error: boolean, text: string}} result */
  finish({ is_error, text }) {
    this.#line.textContent = is_error ? this.#failure(text) : this.#deed(text);
    this.#statusIcon.replaceWith(icon(is_error ? "cross" : "check"));
    this.element.className = `step ${is_error ? "is-failed" : "is-done"}`;
    this.#details.append(make("pre", "step-result", text));
  }

  /** @param {string | undefined} ended */
  showDuration(ended) {
    this.#line.after(make("span", "step-duration", timeBetween(this.#began, ended)));
  }

  /** @param {string} text */
  #deed(text) {
    if (Object.hasOwn(DEEDS, this.#name)) return DEEDS[this.#name](this.#input);
    if (!this.#name.startsWith("browser_")) return this.#aim;
    return forPeople(text.split("\n", 1)[0]).replace(/[.:]$/, "");
  }

  /** @param {string} text */
  #failure(text) {
    const aim = this.#aim[0].toLowerCase() + this.#aim.slice(1);
    if (/outcome is unknown|What came of it is unknown/.test(text))
      return `Tried to ${aim}; the outcome is unknown`;
    return `${text.startsWith("Not done") ? "Did not" : "Could not"} ${aim}`;
  }
}
