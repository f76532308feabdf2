// Roles, after WAI-ARIA and HTML-AAM, and the states that go with them.
import { frameIdOf, listensTo } from "./revealed.js";

/** @param {string} words */
function setOf(words) {
  return new Set(words.split(" "));
}

export const TEXT_ROLES = setOf("textbox searchbox spinbutton combobox");
export const CHECKED_ROLES = setOf("checkbox radio switch menuitemcheckbox menuitemradio");
export const OPTION_ROLES = setOf("option menuitem menuitemcheckbox menuitemradio treeitem");
export const FIELD_ROLES = new Set([...TEXT_ROLES, ...CHECKED_ROLES, "listbox", "slider"]);
export const CONTROL_ROLES = new Set([...FIELD_ROLES, ...OPTION_ROLES, "button", "link", "tab", "clickable"]);
export const CONTAINER_ROLES = setOf(
  "alert alertdialog article banner blockquote complementary contentinfo dialog form grid group heading list listitem main " +
    "menu menubar navigation radiogroup region row search status table tablist tabpanel toolbar tooltip tree treegrid",
);
export const HEADINGS = "h1, h2, h3, h4, h5, h6, [role=heading], legend, caption";
export const DIALOGS = "dialog, [role=dialog], [role=alertdialog]";
export const SLIDERS = "[role=slider], input[type=range]";
/** Inputs for which the browser has a picker of its own. */
export const NATIVE_PICKERS =
  "[type=date], [type=time], [type=datetime-local], [type=month], [type=week], [type=color]";
const OTHER_ROLES = setOf("img progressbar meter cell gridcell columnheader rowheader");

/** @type {Record<string, string | undefined>} */
const TAG_ROLES = {
  article: "article",
  aside: "complementary",
  blockquote: "blockquote",
  button: "button",
  canvas: "canvas",
  dialog: "dialog",
  fieldset: "group",
  form: "form",
  frame: "iframe",
  h1: "heading",
  h2: "heading",
  h3: "heading",
  h4: "heading",
  h5: "heading",
  h6: "heading",
  img: "img",
  li: "listitem",
  main: "main",
  menu: "list",
  meter: "meter",
  nav: "navigation",
  ol: "list",
  option: "option",
  output: "status",
  progress: "progressbar",
  search: "search",
  summary: "button",
  table: "table",
  td: "cell",
  textarea: "textbox",
  th: "columnheader",
  tr: "row",
  ul: "list",
};

/** @type {Record<string, string | undefined>} */
const INPUT_ROLES = {
  button: "button",
  checkbox: "checkbox",
  file: "button",
  image: "button",
  number: "spinbutton",
  radio: "radio",
  range: "slider",
  reset: "button",
  search: "searchbox",
  submit: "button",
};

/** @param {Element} element whether it takes typing through the EditContext API, and draws the text itself */
export function hasEditContext(element) {
  return Boolean(Reflect.get(element, "editContext"));
}

/** @param {Element} element */
export function isEditor(element) {
  if (hasEditContext(element)) return true;
  if (!(element instanceof HTMLElement) || !element.isContentEditable) return false;
  return (
    element === document.body ||
    (element !== document.documentElement && !element.parentElement?.isContentEditable)
  );
}

/**
 * @param {Element} element
 * @returns {string | undefined} the URL of the PDF that it embeds
 */
export function embeddedPdf(element) {
  if (!/^(embed|object|iframe)$/.test(element.localName)) return undefined;
  const source = element.getAttribute(element.localName === "object" ? "data" : "src") ?? "";
  const url = URL.parse(source, document.baseURI);
  const isPdf =
    element.getAttribute("type") === "application/pdf" ||
    /\.pdf$|^application\/pdf/i.test(url?.pathname ?? "");
  return isPdf && url && source !== "about:blank" && !element.hasAttribute("srcdoc") ? url.href : undefined;
}

/** @param {Element} element whether only its class says that it is one */
function isUnmarkedDialog(element) {
  return element.classList.contains("modal") && !element.closest(DIALOGS) && !element.querySelector(DIALOGS);
}

/** @param {Element} element */
function implicitRole(element) {
  const tag = element.localName;
  if (tag === "embed" || tag === "object" || tag === "iframe")
    return embeddedPdf(element) ? "document" : tag === "iframe" || frameIdOf(element) ? "iframe" : "";
  if (element instanceof HTMLInputElement)
    return element.list ? "combobox" : (INPUT_ROLES[element.type] ?? "textbox");
  if (element instanceof HTMLSelectElement)
    return element.multiple || element.size > 1 ? "listbox" : "combobox";
  if (tag === "a") return element.hasAttribute("href") || element.hasAttribute("xlink:href") ? "link" : "";
  if ((tag === "body" || element.hasAttribute("contenteditable")) && isEditor(element)) return "textbox";
  if (hasEditContext(element)) return "textbox";
  if (tag === "section") return element.matches("[aria-label], [aria-labelledby]") ? "region" : "";
  if (tag === "header" || tag === "footer") {
    if (element.closest("article, aside, main, nav, section")) return "";
    return tag === "header" ? "banner" : "contentinfo";
  }
  if (tag === "div" && isUnmarkedDialog(element)) return "dialog";
  return TAG_ROLES[tag] ?? "";
}

/** @param {Element} element */
export function roleOf(element) {
  const implicit = implicitRole(element);
  const given = element.getAttribute("role");
  if (!given || implicit === "iframe" || implicit === "document") return implicit;
  for (const role of given.toLowerCase().split(/\s+/)) {
    if (CONTROL_ROLES.has(role)) return role;
    // A native control keeps its role if the attribute names one that is not a control's.
    if (CONTROL_ROLES.has(implicit)) continue;
    if (role === "none" || role === "presentation") return "";
    if (CONTAINER_ROLES.has(role) || OTHER_ROLES.has(role)) return role;
  }
  return implicit;
}

/**
 * @param {import("./geometry.js").Scope} scope with a pointer for its cursor
 * @returns {Element} the one from which it has that
 */
function pointerArea({ element, outer }) {
  return outer?.style.cursor === "pointer" ? pointerArea(outer) : element;
}

/** @param {Element} element whether it is the titled cross of a tab or an item, whose list hears its clicks */
function isCross(element) {
  return (
    element.hasAttribute("title") &&
    /close|remove|delete|dismiss/i.test(element.getAttribute("class") ?? "") &&
    element.parentElement?.closest("a, button, li, [role]")?.matches("li, [role=tab], [role$=item]") === true
  );
}

/**
 * Why an element with no control's role may still take a click: it looks as if it does, or it listens.
 * @param {import("./geometry.js").Scope} scope
 */
export function clickability({ element, style, outer }) {
  if (element === document.body || !outer) return "";
  if (element instanceof HTMLLabelElement && element.control) return "";
  const cursor = style.cursor;
  if (/^(pointer|grab|move|not-allowed|[nsew]+-resize)$/.test(cursor) && outer.style.cursor !== cursor)
    return "looks";
  // In a row that takes clicks all has its pointer, so only the markup tells a link from the rest.
  const isLinkInRow = cursor === "pointer" && element.matches("a, [data-action], [data-href]");
  if (isLinkInRow && pointerArea(outer).textContent?.trim() !== element.textContent?.trim()) return "looks";
  if (element.getAttribute("draggable") === "true" && element.localName !== "img") return "looks";
  if (isCross(element)) return "looks";
  // A framework's root listens for every event on behalf of its content, so it is not clickable itself.
  if (listensTo(element, "drop") && listensTo(element, "keypress")) return "";
  const events = [
    "click",
    "dblclick",
    "mousedown",
    "mouseup",
    "pointerdown",
    "pointerup",
    "contextmenu",
    "drop",
  ];
  const isTabStop =
    element.getAttribute("tabindex") === "0" &&
    (element.role !== "presentation" || element.textContent !== "");
  return listensTo(element, ...events) || isTabStop ? "listens" : "";
}

/** @param {Element} element */
export function isDisabled(element) {
  return element.matches(":disabled") || element.closest('[aria-disabled="true"], [inert]') !== null;
}

/** @param {Element} element */
export function isReadOnly(element) {
  return element.matches('input[readonly], textarea[readonly], [aria-readonly="true"]');
}

/**
 * @param {Element} element
 * @returns {boolean | "mixed"}
 */
export function checkedState(element) {
  if (element instanceof HTMLInputElement && /checkbox|radio/.test(element.type)) {
    return element.indeterminate ? "mixed" : element.checked;
  }
  const state = element.getAttribute("aria-checked") ?? element.getAttribute("aria-pressed");
  return state === "mixed" ? state : state === "true";
}

/**
 * @param {Element} element
 * @returns {element is HTMLInputElement | HTMLTextAreaElement}
 */
export function isTextInput(element) {
  if (element instanceof HTMLTextAreaElement) return true;
  return (
    element instanceof HTMLInputElement && /^(text|search|email|url|tel|password|number)$/.test(element.type)
  );
}

/**
 * @param {Element} element
 * @returns {element is HTMLInputElement}
 */
export function isFileInput(element) {
  return element instanceof HTMLInputElement && element.type === "file";
}
