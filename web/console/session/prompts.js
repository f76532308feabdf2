// What the browser shows around a page, and the live picture leaves out: dialogs, the list of a select, and copies.
import { button, make } from "../shared.js";
import { field, form, input } from "../widgets.js";

/** @typedef {import("./person_input.js").Send} Send */
/** @typedef {{type: string, message: string}} Dialog */
/**
 * @typedef {{options: {label: string, group: string, disabled: boolean}[], selected: number, left_out: number,
 *   x: number, y: number, width: number, height: number}} Select
 */
/** @typedef {{number: number, text: string}} Notice */

const MOST_ROWS = 10;

/**
 * @param {Dialog} dialog
 * @param {Send} send
 */
function signInPrompt({ message }, send) {
  const username = input({ autocapitalize: "off", autofocus: true });
  const password = input({ type: "password" });
  const submit = () => {
    send({ type: "dialog", accept: true, username: username.value, password: password.value });
    password.value = "";
  };
  const cancel = button("button", () => send({ type: "dialog", accept: false }), "Cancel");
  const buttons = make("div", "row", cancel, make("button", "button is-primary", "Sign in"));
  return make(
    "div",
    "browser-dialog",
    make("p", "quiet", "Sign in"),
    make("p", "", message),
    form(
      "browser-fields when-taken",
      submit,
      field("User name", username),
      field("Password", password),
      buttons,
    ),
  );
}

/**
 * @param {Dialog} dialog
 * @param {Send} send
 */
export function dialogPrompt(dialog, send) {
  if (dialog.type === "sign_in") return signInPrompt(dialog, send);
  const text = input({ ariaLabel: "Answer", hidden: dialog.type !== "prompt" });
  /** @param {boolean} accept */
  const answer = (accept) => send({ type: "dialog", accept, text: text.value });
  const cancel = button("button", () => answer(false), "Cancel");
  return make(
    "div",
    "browser-dialog",
    make("p", "quiet", "The page says"),
    make("p", "", dialog.message || "Leave this page?"),
    form("row when-taken", () => answer(true), text, cancel, make("button", "button is-primary", "OK")),
  );
}

/** @param {Select} select */
function listOf({ options, selected, left_out }) {
  const list = Object.assign(make("select", "browser-list"), { ariaLabel: "Options", autofocus: true });
  /** @type {HTMLOptGroupElement | undefined} */
  let group;
  for (const [index, option] of options.entries()) {
    if (option.group !== (group?.label ?? ""))
      group = option.group
        ? list.appendChild(Object.assign(make("optgroup", ""), { label: option.group }))
        : undefined;
    (group ?? list).append(
      Object.assign(new Option(option.label, String(index)), { disabled: option.disabled }),
    );
  }
  if (left_out > 0)
    list.append(
      Object.assign(new Option(`${left_out} more: close this, and type a name`), { disabled: true }),
    );
  list.size = Math.min(Math.max(list.querySelectorAll("*").length, 2), MOST_ROWS);
  list.selectedIndex = selected;
  return list;
}

/**
 * The list lies under its select, or over it where there is more room.
 * @param {Select} select
 * @param {{width: number, height: number}} picture
 * @param {Send} send
 */
export function selectPrompt(select, picture, send) {
  const list = listOf(select);
  /** @param {number} pixels @param {number} whole */
  const share = (pixels, whole) => `${Math.min(Math.max(pixels / whole, 0), 1) * 100}%`;
  const [over, under] = [select.y, picture.height - select.y - select.height];
  const [left, right] = [select.x, picture.width - select.x - select.width];
  Object.assign(list.style, {
    [under >= over ? "top" : "bottom"]: share(Math.min(over, under) + select.height, picture.height),
    [right >= left ? "left" : "right"]: share(Math.min(left, right), picture.width),
    minWidth: share(select.width, picture.width),
    maxHeight: share(Math.max(over, under), picture.height),
  });
  const choose = () => list.value && send({ type: "select", index: Number(list.value) });
  // A phone shows a picker of its own, which ends with a change and no click on an option.
  if (matchMedia("(hover: none)").matches) list.addEventListener("change", choose);
  else
    list.addEventListener(
      "click",
      ({ target }) => target instanceof HTMLOptionElement && !target.disabled && choose(),
    );
  list.addEventListener("keydown", (event) => {
    if (event.key === "Enter") choose();
    if (event.key === "Escape") send({ type: "select" });
  });
  return list;
}

/**
 * @param {string} text what the page copied
 * @param {boolean} isAsked whether the person's own input led to it. Else a page could fill their clipboard at will
 */
export function copiedRow(text, isAsked) {
  const label = make("span", "quiet", "The page copied");
  const shown = input({ ariaLabel: "Copied text", readOnly: true, value: text.replace(/\s+/g, " ") });
  const copy = async () => {
    await navigator.clipboard.writeText(text);
    label.textContent = "In your clipboard";
  };
  // A console that is served over plain HTTP has no navigator.clipboard.
  const copyByCommand = () => {
    shown.select();
    if (document.execCommand("copy")) label.textContent = "In your clipboard";
  };
  shown.addEventListener("copy", (event) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  });
  if (isAsked) copy().catch(() => {});
  return make(
    "div",
    "row browser-copied",
    label,
    shown,
    button("button", () => copy().catch(copyByCommand), "Copy"),
  );
}
