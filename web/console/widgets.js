// The pieces that the views are made of. Strings only ever become text nodes.
import { button, make } from "./shared.js";

/** @typedef {Node | string} Content */

const REFRESH_MS = 4000;
const BUSY_REFRESH_MS = 1000;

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

/**
 * @param {"sessions" | "runs" | "batches"} view
 * @param {string | null | undefined} id
 */
export function idLink(view, id) {
  return id ? link(`#/${view}/${id}`, `${id.slice(0, 10)}…`) : "";
}

/** @param {string | null} sessionId */
export function sessionLink(sessionId) {
  return idLink("sessions", sessionId);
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

/**
 * @param {string} title
 * @param {...Content} content
 */
export function card(title, ...content) {
  return Object.assign(make("section", "card", make("h2", "", title), ...content), { ariaLabel: title });
}

/** @param {[name: string, value: Content | null][]} entries those with no value are left out */
export function facts(entries) {
  const known = entries.flatMap(([name, value]) =>
    value ? [make("div", "", make("dt", "", name), make("dd", "", value))] : [],
  );
  return make("dl", "facts", ...known);
}

/**
 * Shows a secret that the gateway gives only once, ready to be copied.
 * @param {HTMLElement} holder
 * @param {string} label
 * @param {string} value
 * @param {() => void} onCopied
 */
export function showOnce(holder, label, value, onCopied = () => holder.replaceChildren()) {
  const secret = input({ readOnly: true, value });
  const done = button("button", onCopied, "I have copied it");
  holder.replaceChildren(make("div", "card is-notice", field(label, secret), make("p", "", done)));
  secret.focus();
  secret.select();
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
 * The same, for work that a second press must not start again.
 * @param {HTMLElement} line
 * @param {HTMLElement} pressed it keeps the focus, which a disabled button would lose
 * @param {() => Promise<unknown>} work
 */
export async function attemptOnce(line, pressed, work) {
  if (pressed.ariaDisabled) return;
  pressed.ariaDisabled = "true";
  await attempt(line, work);
  pressed.ariaDisabled = null;
}

/**
 * @param {string} label
 * @param {HTMLInputElement} box
 */
export function checkField(label, box) {
  return make("label", "check", box, label);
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
 * The list that a field suggests from, which must be put in the page too.
 * @param {HTMLElement} control
 * @param {string} id
 * @param {[value: string, label: string][]} choices
 */
export function suggest(control, id, choices) {
  control.setAttribute("list", id);
  return Object.assign(make("datalist", "", ...choices.map(([value, label]) => new Option(label, value))), {
    id,
  });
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
 * @param {() => boolean} isBusy whether news is expected soon, so that it runs each second
 */
export async function whileVisible(signal, work, isBusy = () => false) {
  for (let isFirst = true; !signal.aborted; isFirst = false) {
    if (isFirst || !document.hidden) await work();
    await new Promise((resolve) => setTimeout(resolve, isBusy() ? BUSY_REFRESH_MS : REFRESH_MS));
  }
}
