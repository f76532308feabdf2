// Whether an input could spend, send or destroy something, and how to say so to a person.
import { escapedForPattern, hasPlaceholder } from "../base/secrets.js";
import { fold, quote } from "../base/text.js";
import { describeElement, nameOf } from "../dom/names.js";
import { isPassword } from "../dom/passwords.js";
import { frameIdOf, listensTo, shadowOf } from "../dom/revealed.js";
import { CONTROL_ROLES, FIELD_ROLES, isEditor, isTextInput, roleOf } from "../dom/roles.js";
import { elementAt, focusedElement, lineage } from "../dom/tree.js";
import { placeInWords, placeOf } from "../outline/places.js";

/** @typedef {import("../input/steps.js").Input} Input */
/** @typedef {{element: Element, what: string, why?: string}} Effect What an input sets off. `why` is set if it is risky */

const PAYMENT_WORDS =
  /(^|[^a-z])(cc-|cc.?num|card.?(number|num|no\b)|credit.?card|cv[cv]|csc|iban|security.?code)/i;
const BUTTONS = "button, [type=submit], [type=image], [type=button], [role=button]";
/** @type {Record<string, string | undefined>} */
const KEY_ALIASES = {
  return: "enter",
  spacebar: "space",
  del: "delete",
  esc: "escape",
  "\n": "enter",
  " ": "space",
};
/** Longer text is prose and not a label, so risky words in it do not count. */
const LONGEST_LABEL = 80;

/** @type {RegExp | undefined} */
let riskyNamePattern;

/** @param {string[]} names */
export function setRiskyNames(names) {
  // Chinese, Japanese and Thai put no spaces between words.
  const whole = (/** @type {string} */ name) =>
    /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u.test(name)
      ? name
      : `(?<!\\p{L})${name}(?!\\p{L})`;
  const words = names.map(fold).filter(Boolean).map(escapedForPattern);
  riskyNamePattern = words.length > 0 ? new RegExp(words.map(whole).join("|"), "u") : undefined;
}

/** @param {Input} input one chord, or a run of text */
export function chordOf({ keys, type }) {
  const chord = (keys ?? "")
    .toLowerCase()
    .replaceAll("ctrl", "control")
    .replaceAll("cmd", "meta")
    .replaceAll("option", "alt");
  const held = chord.slice(0, chord.slice(0, -1).lastIndexOf("+") + 1);
  const key = chord.slice(held.length) || (type === "\n" || type === " " ? type : "");
  return { key: KEY_ALIASES[key] ?? key, held };
}

/** @param {Input} input whether it is a single Enter, Space or Delete, which can activate something */
export function setsOff(input) {
  return !input.keys?.includes(" ") && /^(enter|space|delete)$/.test(chordOf(input).key);
}

/** @param {Element} control */
function hasRiskyName(control) {
  const role = roleOf(control);
  if (FIELD_ROLES.has(role)) return false;
  const text = control instanceof HTMLElement ? control.innerText : (control.textContent ?? "");
  const names = [
    CONTROL_ROLES.has(role) ? nameOf(control, role) : "",
    text.length <= LONGEST_LABEL ? text : "",
  ];
  names.push(...["aria-label", "title", "alt"].map((attribute) => control.getAttribute(attribute) ?? ""));
  return names.some((name) => riskyNamePattern?.test(fold(name)));
}

/** @param {Element} field */
function sensitiveKind(field) {
  if (field instanceof HTMLIFrameElement)
    return /card|payment/i.test(`${field.title} ${field.name}`) ? "payment" : "";
  if (!isTextInput(field)) return "";
  if (isPassword(field)) return "password";
  const names = [field.autocomplete, field.name, field.id, nameOf(field, roleOf(field))];
  return names.some((name) => PAYMENT_WORDS.test(name)) ? "payment" : "";
}

/**
 * @param {ParentNode} root
 * @returns {Element[]}
 */
function fieldsWithin(root) {
  return [...root.querySelectorAll("*")].flatMap((element) => {
    const shadow = shadowOf(element);
    return shadow ? fieldsWithin(shadow) : element.matches("input, iframe") ? element : [];
  });
}

/** @param {HTMLFormElement} form */
export function whySubmitIsRisky(form) {
  // A field that is called "elements" or "action" hides the form's own property.
  const listed = /** @type {Element[]} */ ([...Reflect.get(HTMLFormElement.prototype, "elements", form)]);
  const kind = [...listed, ...fieldsWithin(form)].map(sensitiveKind).find(Boolean);
  const goal = URL.parse(Reflect.get(HTMLFormElement.prototype, "action", form))?.host;
  const elsewhere = goal && goal !== location.host ? ` to ${goal}` : "";
  return kind ? `This submits a form with a ${kind} field${elsewhere}.` : undefined;
}

/** A script can send a field from anywhere on the page, so any that is filled counts. */
export function whyScriptIsRisky() {
  const filled = fieldsWithin(document).filter((field) => isTextInput(field) && field.value);
  const kind = filled.map(sensitiveKind).find(Boolean);
  return kind ? `This may submit the ${kind} field that is filled in.` : undefined;
}

/**
 * What a click on the element sets off.
 * @param {Element} hit
 */
function controlAt(hit) {
  const around = lineage(hit);
  const isControl = (/** @type {Element} */ outer) =>
    CONTROL_ROLES.has(roleOf(outer)) || outer.matches("label, a, button");
  const control =
    around.find(isControl) ??
    around.find((outer) => listensTo(outer, "click") && outer !== document.body) ??
    hit;
  return (control instanceof HTMLLabelElement && control.control) || control;
}

/**
 * @param {Element} hit
 * @returns {string | undefined} nothing if it is safe, and "" if the control's name is the only reason
 */
export function whyPressIsRisky(hit) {
  if (hit.matches("iframe, frame, object, embed")) return "The click goes to another frame.";
  const control = controlAt(hit);
  const isButton = control instanceof HTMLButtonElement || control instanceof HTMLInputElement;
  const submitted = isButton && /^(submit|image)$/.test(control.type) && control.form;
  const why = submitted ? whySubmitIsRisky(submitted) : undefined;
  if (why) return why;
  if (hasRiskyName(control)) return "";
  const isPlainLink =
    control.matches("a[href]:not([href^='#'], [href^='javascript:' i], [href=''])") &&
    !listensTo(control, "click");
  if (submitted || isPlainLink || FIELD_ROLES.has(roleOf(control)) || control.matches("html, body"))
    return undefined;
  return whyScriptIsRisky();
}

/** @param {Element} field */
function whyEnterIsRisky(field) {
  const owner = Reflect.get(field, "form");
  const form = owner instanceof HTMLFormElement ? owner : null;
  const why = (form && whySubmitIsRisky(form)) ?? whyScriptIsRisky();
  if (why) return why;
  // In a chat box, Enter does what the button beside it does.
  const nearest =
    form ??
    lineage(field)
      .slice(1, 5)
      .find((outer) => outer.querySelector(BUTTONS));
  const buttons = nearest ? [...Element.prototype.querySelectorAll.call(nearest, BUTTONS)] : [];
  const outside = form
    ? [...document.querySelectorAll("[form]")].filter((other) => Reflect.get(other, "form") === form)
    : [];
  const risky = [...buttons, ...outside].find(hasRiskyName);
  return risky && `This may do what ${describeElement(risky)} does.`;
}

/**
 * The element in words, with the text of its row, which tells it from others like it.
 * @param {Element} element
 */
export function describeInRow(element) {
  if (element.matches("html, body")) return "the page";
  const name = nameOf(element, roleOf(element));
  const row = placeOf(element).isRow ? placeInWords(element, 120) : "";
  return describeElement(element) + (row && row !== name ? ` in ${quote(row, 121)}` : "");
}

/**
 * @param {Input} input
 * @returns {Effect | undefined}
 */
function keyEffect(input) {
  const { key, held } = chordOf(input);
  const element = focusedElement() ?? document.documentElement;
  const what = `Press ${input.keys || key} in ${describeInRow(element)}`;
  const takesText = isTextInput(element) || isEditor(element);
  if (held.includes("alt")) {
    const shortcut = [...document.querySelectorAll("[accesskey]")].find(
      (other) => other.getAttribute("accesskey")?.toLowerCase() === key,
    );
    if (shortcut)
      return { element: shortcut, what: `Press ${describeInRow(shortcut)}`, why: whyPressIsRisky(shortcut) };
  }
  if (!setsOff(input)) return undefined;
  if (!document.hasFocus() || frameIdOf(element))
    return { element, what, why: "The key goes to another frame." };
  if (key === "delete")
    return { element, what, why: !takesText && riskyNamePattern?.test(key) ? "" : undefined };
  if (key === "space") return { element, what, why: takesText ? undefined : whyPressIsRisky(element) };
  const isField = takesText || FIELD_ROLES.has(roleOf(element));
  return { element, what, why: isField ? whyEnterIsRisky(element) : whyPressIsRisky(element) };
}

/** @param {Input} input */
function pressVerb({ button, clicks, holdMs, dragBy }) {
  if (holdMs) return `Hold the ${button} mouse button down for ${holdMs / 1000} s on`;
  if (dragBy) return "Drag";
  if (button === "right") return "Right-click";
  return clicks === 1 ? "Click" : `Click ${clicks} times on`;
}

/**
 * What the input would set off if it were sent now.
 * @param {Input} input one chord, a run of text, or mouse input
 * @returns {Effect | undefined}
 */
export function effectOf(input) {
  if (input.keys || input.type) return keyEffect(input);
  const hit = input.clicks ? elementAt(input.x ?? 0, input.y ?? 0) : null;
  if (!hit) return undefined;
  const element = controlAt(hit);
  return { element, what: `${pressVerb(input)} ${describeInRow(element)}`, why: whyPressIsRisky(hit) };
}

export function siteName() {
  return (
    URL.parse(origin)?.host ??
    `a frame of no site in ${URL.parse(location.ancestorOrigins[0] ?? "")?.host ?? "a blank page"}`
  );
}

/**
 * Text that is about to be typed in the field, as an approval may show it.
 * @param {unknown} text
 * @param {Element} field
 */
export function describeTyped(text, field) {
  return isPassword(field) && !hasPlaceholder(String(text)) ? "a password" : quote(String(text));
}
