// The pieces that the views are made of. Strings only ever become text nodes.
import { button, make } from "./shared.js";

/** @typedef {Node | string} Content */

const REFRESH_MS = 4000;

/** @param {unknown} problem */
export function messageOf(problem) {
  return problem instanceof Error ? problem.message : String(problem);
}

/**
 * @param {string} hash a place in the console
 * @param {...Content} content
 */
export function link(hash, ...content) {
  return Object.assign(make("a", "", ...content), { href: hash });
}

/** @param {string | null} sessionId */
export function sessionLink(sessionId) {
  return sessionId ? link(`#/sessions/${sessionId}`, `${sessionId.slice(0, 10)}…`) : "";
}

/**
 * @param {string} title
 * @param {Content[]} tools beside the title
 * @param {...Content} content
 */
export function page(title, tools, ...content) {
  return make("div", "page", make("div", "page-head", make("h1", "", title), ...tools), ...content);
}

/**
 * @param {string} title
 * @param {...Content} advice
 */
export function emptyState(title, ...advice) {
  return make("div", "empty", make("h2", "", title), make("p", "quiet", ...advice));
}

export function problemLine() {
  return Object.assign(make("p", "problem"), { role: "alert" });
}

/**
 * Runs the work, and shows its failure on the line.
 * @param {HTMLElement} line
 * @param {() => Promise<unknown>} work
 */
export async function attempt(line, work) {
  try {
    await work();
    line.textContent = "";
  } catch (problem) {
    line.textContent = messageOf(problem);
  }
}

/**
 * @param {string} label
 * @param {HTMLElement} control
 */
export function field(label, control) {
  return make("label", "field", label, control);
}

/**
 * @param {Partial<HTMLInputElement>} properties
 * @returns {HTMLInputElement}
 */
export function input(properties = {}) {
  return Object.assign(make("input", ""), { autocomplete: "off", spellcheck: false }, properties);
}

/** @param {[value: string, label: string][]} choices */
export function select(choices) {
  return make("select", "", ...choices.map(([value, label]) => new Option(label, value)));
}

/**
 * @param {string} className
 * @param {() => void} onSubmit
 * @param {...Content} content
 */
export function form(className, onSubmit, ...content) {
  const element = make("form", className, ...content);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    onSubmit();
  });
  return element;
}

/**
 * A button that asks again, for what cannot be undone.
 * @param {string} label
 * @param {string} question
 * @param {() => void} act
 */
export function confirmingButton(label, question, act) {
  const element = button(
    "link is-danger",
    () => {
      if (element.textContent === question) act();
      else element.textContent = question;
    },
    label,
  );
  element.addEventListener("blur", () => element.replaceChildren(label));
  return element;
}

/**
 * @param {"good" | "bad" | "busy" | "plain"} tone
 * @param {string} text
 */
export function badge(tone, text) {
  return make("span", `badge is-${tone}`, text);
}

/** @param {string} time */
export function when(time) {
  const text = new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  return Object.assign(make("time", "", text), { dateTime: time, title: time });
}

/**
 * On a narrow screen each row becomes a card, whose cells carry their headings.
 * @param {string[]} headings
 * @param {Content[][]} rows
 */
export function table(headings, rows) {
  /** @param {Content} content @param {number} at */
  const cell = (content, at) => {
    const element = make("td", "", content);
    if (content !== "") element.dataset.heading = headings[at];
    return element;
  };
  const head = make("thead", "", make("tr", "", ...headings.map((heading) => make("th", "", heading))));
  return make("table", "", head, make("tbody", "", ...rows.map((row) => make("tr", "", ...row.map(cell)))));
}

/**
 * Runs the work now, and again every few seconds while the tab is in front.
 * @param {AbortSignal} signal
 * @param {() => Promise<unknown>} work
 */
export async function whileVisible(signal, work) {
  for (let isFirst = true; !signal.aborted; isFirst = false) {
    if (isFirst || !document.hidden) await work();
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
  }
}
