// Accessible names, after the W3C's name computation, and a nearby label where that gives none.

import { fold, quote, shorten, tidy } from "../base/text.js";
import { withoutCaretPosition } from "./editors.js";
import { formerLabel } from "./former_labels.js";
import { isDrawnSwitch, markedLabel, nearbyLabel } from "./labels.js";
import { isPassword } from "./passwords.js";
import { CHECKED_ROLES, CONTROL_ROLES, FIELD_ROLES, isEditor, isFileInput, roleOf } from "./roles.js";
import { childrenOf, labelsOf, lineage, referencedBy } from "./tree.js";
import { scopeOf, visibleText } from "./visibility.js";

export { nearbyLabel };

/** @typedef {import("./geometry.js").Scope} Scope */
/** @typedef {{subject: Element, visited: Set<Node>, referenced: boolean, withHidden: boolean, asFormerly: boolean}} Naming */

const MAX_NAME = 120;
const MENUS = "[role=menu], [role=listbox], [class*=menu i], [class*=dropdown i]";
/** The first words of such a part would pass for its name. */
const LARGE_PARTS = /^(tabpanel|main|form|region|table|grid|list|navigation|complementary)$/;
/** Classes that set a style, or that a tool made up, and so say nothing of what an element is. */
const STYLE_CLASSES =
  /[:[/]|^-?([mp][trblxyse]?|[wh]|d|gap|size|text|bg|border|rounded|shadow|flex|grid|items|justify|align|font|inline|block|absolute|relative|cursor|transition|opacity|shrink|css|sc|ng|jss)(-|$)/;

/** Classes that end in a hash, or are in no alphabet that an author would use. */
export const GENERATED_CLASS = /^(css|sc|jss)-|^\u037c|(^|-)(?=[a-z\d]{6,8}$)[a-z]*\d+[a-z][a-z\d]*$/i;

/** @param {CSSStyleDeclaration} style */
function isHiddenPseudo(style) {
  const isFlat = style.overflow !== "visible" && [style.height, style.width].includes("0px");
  return (
    isFlat ||
    style.display === "none" ||
    style.visibility !== "visible" ||
    style.opacity === "0" ||
    style.fontSize === "0px"
  );
}

/**
 * @param {Element} element
 * @param {string} pseudo
 * @param {Naming} naming
 */
function generatedText(element, pseudo, { asFormerly }) {
  const style = getComputedStyle(element, pseudo);
  const { content } = style;
  if (content === "none" || (!asFormerly && isHiddenPseudo(style))) return "";
  // What follows a slash is the alternative text.
  const text = /^"([^"]*)"$|\/ "([^"]*)"$/.exec(content);
  return text ? (text[2] ?? text[1]).replace(/\\[0-9a-f]+ ?/g, "") : "";
}

/**
 * @param {Element} element
 * @param {Naming} naming
 */
function contentText(element, naming) {
  let text = generatedText(element, "::before", naming);
  /** @type {[start: number, end: number][]} the parts of the text that stand for pictures */
  const pictures = [];
  for (const child of childrenOf(element)) {
    if (text.length > 4 * MAX_NAME && tidy(text).length > MAX_NAME) break;
    if (child instanceof Text) text += child.data;
    if (!(child instanceof Element) || naming.visited.has(child) || child.matches("script, style, desc"))
      continue;
    const { display, visibility } = getComputedStyle(child);
    const hidden =
      display === "none" || visibility !== "visible" || child.getAttribute("aria-hidden") === "true";
    // A tree item's name does not take in the items under it.
    if ((hidden && !naming.withHidden) || child.matches("[role=group], [role=menu], [role=listbox]"))
      continue;
    if (!naming.asFormerly && isOpenMenu(child, naming.subject)) continue;
    const space = /^(inline|contents)$/.test(display) && !child.matches("br, img") ? "" : " ";
    const start = text.length;
    text += space + textAlternative(child, naming) + space;
    if (!naming.asFormerly && isPicture(child)) pictures.push([start, text.length]);
  }
  return withoutEchoes(text, pictures) + generatedText(element, "::after", naming);
}

/** @param {Element} element or a wrapper of one */
function isPicture(element) {
  const pictures = "img, svg, [role=img]";
  return (
    element.matches(pictures) || (!element.textContent?.trim() && element.querySelector(pictures) !== null)
  );
}

/**
 * Takes out what a picture's text only repeats of the words beside it.
 * @param {string} text
 * @param {[start: number, end: number][]} pictures
 */
function withoutEchoes(text, pictures) {
  return pictures.reduceRight((whole, [start, end]) => {
    const own = tidy(whole.slice(start, end)).toLowerCase();
    const rest = `${whole.slice(0, start)} ${whole.slice(end)}`;
    const isSaid = (/** @type {string} */ words) => ` ${tidy(rest).toLowerCase()} `.includes(` ${words} `);
    return own && (isSaid(own) || isSaid(own.replaceAll("-", " "))) ? rest : whole;
  }, text);
}

/**
 * Several labels as one, without those that another says already.
 * @param {string[]} labels
 * @param {Naming} naming
 */
function joined(labels, { asFormerly }) {
  if (asFormerly) return labels.join(" ");
  const texts = [...new Set(labels.map((label) => tidy(label)))];
  const isSaid = (/** @type {string} */ text) =>
    text.includes(" ") && texts.some((other) => other !== text && other.includes(text));
  return texts.filter((text) => !isSaid(text)).join(" ");
}

/**
 * @param {Element} element
 * @param {Naming} naming
 */
function nativeName(element, naming) {
  const labels = labelsOf(element).filter((label) => !naming.visited.has(label));
  const labelled = joined(
    labels.map((label) => textAlternative(label, naming)),
    naming,
  );
  if (labelled.trim()) return labelled;
  if (element instanceof HTMLInputElement && /^(submit|reset|button|image)$/.test(element.type)) {
    return (
      element.alt ||
      element.value ||
      { submit: "Submit", image: "Submit", reset: "Reset" }[element.type] ||
      ""
    );
  }
  if (element.localName === "img") return element.getAttribute("alt") ?? "";
  if (element instanceof SVGElement) return element.querySelector(":scope > title")?.textContent ?? "";
  const caption = element.matches("fieldset, table")
    ? element.querySelector(":scope > legend, :scope > caption")
    : null;
  return caption ? visibleText(scopeOf(caption)) : "";
}

/**
 * @param {Element} element
 * @param {Naming} naming
 * @returns {string}
 */
function textAlternative(element, naming) {
  const isSubject = element === naming.subject;
  naming.visited.add(element);
  if (!naming.referenced) {
    const names = referencedBy(element, "aria-labelledby").map((label) =>
      textAlternative(label, {
        ...naming,
        referenced: true,
        withHidden: !label.checkVisibility({ visibilityProperty: true }),
      }),
    );
    if (names.join("").trim()) return joined(names, naming);
  }
  const role = roleOf(element);
  if (!isSubject && FIELD_ROLES.has(role) && !CHECKED_ROLES.has(role)) {
    if (element instanceof HTMLSelectElement) return element.selectedOptions[0]?.label ?? "";
    if (element instanceof HTMLInputElement) return isPassword(element) ? "" : element.value;
  }
  // The full date of "5 minutes ago" is a tooltip, which a page may turn into a label at any time.
  const isTime = !isSubject && !naming.asFormerly && element.hasAttribute("datetime");
  const stated = isTime ? "" : element.getAttribute("aria-label")?.trim();
  const given =
    (stated === "[object Object]" && !naming.asFormerly ? "" : stated) || nativeName(element, naming).trim();
  if (given) return given;
  const namedByContent = CONTROL_ROLES.has(role) && (!FIELD_ROLES.has(role) || CHECKED_ROLES.has(role));
  const content = !isSubject || namedByContent ? contentText(element, naming) : "";
  if (tidy(content)) return content;
  return titleOf(element) || placeholderOf(element) || content;
}

/** @param {Element} element Wikis end a title with its access key: "Edit this page [e]". */
export function titleOf(element) {
  const title = tidy(element.getAttribute("title"));
  return element.hasAttribute("accesskey") ? title.replace(/ ?\[[\w+.-]+\]$/, "") : title;
}

/** @param {Element} element */
export function placeholderOf(element) {
  return tidy(element.getAttribute("placeholder") ?? element.getAttribute("aria-placeholder"));
}

/**
 * @param {Element} inner
 * @param {Element} opener whose markup holds it
 */
function isOpenMenu(inner, opener) {
  if (inner === opener || !inner.matches(MENUS)) return false;
  const [own, box] = [inner, opener].map((one) => one.getBoundingClientRect());
  return own.height > box.height && getComputedStyle(inner).position === "absolute";
}

/** @param {Element} button A component that is one button is named from outside. */
function nameOnHost(button) {
  const root = button.parentNode;
  const isWhole = root instanceof ShadowRoot && root.querySelectorAll("button, [role=button]").length === 1;
  return isWhole ? tidy(root.host.ariaLabel) || titleOf(root.host) : "";
}

/**
 * @param {Element} element
 * @param {string} role as it is listed
 * @param {Scope} [scope]
 * @param {boolean} [asFormerly] as release 0.1 named it, for its recordings
 */
export function nameOf(element, role, scope, asFormerly = false) {
  let name = "";
  // Only a control's name may hold text that is not on view.
  if (role === "clickable" || role === "heading")
    name = visibleText(
      scope ?? scopeOf(element),
      MAX_NAME,
      (inner) => !asFormerly && isOpenMenu(inner, element),
    );
  if (name) return shorten(name, MAX_NAME);
  if (role === "heading" || role === "row" || role === "listitem") return "";
  name = tidy(
    textAlternative(element, {
      subject: element,
      visited: new Set(),
      referenced: false,
      withHidden: false,
      asFormerly,
    }),
  );
  if (role === "textbox" && !asFormerly) name = withoutCaretPosition(element, name);
  const isField = FIELD_ROLES.has(role) || isFileInput(element);
  if (isField && !name) name = asFormerly ? formerLabel(element) : nearbyLabel(element);
  else if (
    isField &&
    !asFormerly &&
    name === placeholderOf(element) &&
    !element.ariaLabel &&
    labelsOf(element).length === 0
  )
    name = markedLabel(element) || name;
  if (!name && element === document.body && isEditor(element)) name = tidy(document.title);
  if (!name && role === "clickable") {
    const icon = element.querySelector("img[alt], [aria-label], [title], svg > title");
    const isInMenu =
      icon &&
      !asFormerly &&
      lineage(icon).some((outer) => element.contains(outer) && isOpenMenu(outer, element));
    if (!isInMenu && (icon?.closest("svg")?.checkVisibility() || icon?.checkVisibility())) {
      name = tidy(
        icon.getAttribute("alt") ??
          icon.getAttribute("aria-label") ??
          icon.getAttribute("title") ??
          icon.textContent,
      );
    }
  }
  if (!name && (role === "button" || role === "link"))
    name = visibleText(scope ?? scopeOf(element), MAX_NAME);
  if (!name && !asFormerly && role === "button") name = nameOnHost(element);
  if (!name && !asFormerly && /^(button|clickable)$/.test(role) && isDrawnSwitch(element))
    name = nearbyLabel(element);
  return shorten(name, MAX_NAME);
}

/** @param {Element} field gives its visible label, if ARIA names it or the label */
export function overriddenLabel(field) {
  const [label] = labelsOf(field);
  if (!field.matches("[aria-label], [aria-labelledby]") && !label?.ariaLabel) return "";
  return label ? visibleText(scopeOf(label), 60) : markedLabel(field);
}

/**
 * A field's visible label, where its ARIA name says something else.
 * @param {Element} field
 * @param {string} name
 */
export function labelUnlikeName(field, name) {
  const words = overriddenLabel(field);
  const isSaid = fold(words)
    .split(" ")
    .every((word) => fold(name).includes(word));
  return isSaid ? "" : shorten(words, 60);
}

/**
 * A word from the markup, for a control that shows only an icon.
 * @param {Element} element
 */
export function markupHint(element) {
  // An icon somewhere among its words says nothing of the whole.
  const icon =
    element.textContent?.trim() && !CONTROL_ROLES.has(roleOf(element))
      ? null
      : element.querySelector("img, use, i, span[class], svg[class]");
  const file = icon?.getAttribute("src") ?? icon?.getAttribute("href") ?? element.getAttribute("src") ?? "";
  const words = [
    element.getAttribute("name"),
    element.getAttribute("id"),
    /^data:|\b(dot|spacer|blank|pixel)\.gif$/.test(file) ? "" : /([\w-]+)(\.\w+)?$/.exec(file)?.[1],
    icon && specificClasses(icon),
    specificClasses(element),
    (element.querySelector("[data-icon]") ?? element).getAttribute("data-icon"),
  ];
  return shorten(tidy(words.find((word) => word?.trim())), 50);
}

/** @param {Element} icon */
export function iconHint(icon) {
  const given =
    icon.getAttribute("aria-label") ?? icon.getAttribute("title") ?? icon.querySelector("title")?.textContent;
  const named =
    (icon.querySelector(":scope > [data-icon]") ?? icon).getAttribute("data-icon") ??
    icon.getAttribute("data-testid");
  return shorten(tidy(given || named || specificClasses(icon)), 50) || markupHint(icon);
}

/** @param {Element} element Of "fa fa-trash", the first says nothing that the second does not. */
function specificClasses(element) {
  const names = [...element.classList].filter(
    (name) => !STYLE_CLASSES.test(name) && !GENERATED_CLASS.test(name),
  );
  return names.filter((name) => !names.some((other) => other.startsWith(`${name}-`))).join(" ");
}

/**
 * @param {string} role
 * @param {string} name
 */
export function phrase(role, name) {
  return name ? `${role} ${quote(name, 80)}` : `the unnamed ${role}`;
}

/**
 * Any element, in words: for naming what is in the way.
 * @param {Element} element
 */
export function describeElement(element) {
  const role = roleOf(element);
  if (isEditor(element)) return phrase(role, nameOf(element, role));
  const own = role && nameOf(element, role);
  const name = own || visibleText(scopeOf(element), 80);
  if (role && name)
    return own || !LARGE_PARTS.test(role)
      ? phrase(role, name)
      : `the unnamed ${role}, which begins ${quote(name, 40)}`;
  const hint = markupHint(element);
  return `<${element.localName}>${hint ? ` hint=${quote(hint)}` : ""}${name ? ` with the text ${quote(name, 80)}` : ""}`;
}
