// Elements are built here, and strings only ever become text nodes.

/** Outlines on a grid of 20 by 20. */
const ICONS = {
  back: "M16 10H4m5-5l-5 5 5 5",
  check: "M4.5 10.5l3.5 3.5 7.5-8",
  chevron: "M8 5.5l4.5 4.5L8 14.5",
  cross: "M5.5 5.5l9 9m0-9l-9 9",
  history: "M17 10a7 7 0 1 1-14 0 7 7 0 0 1 14 0zm-7-4v4l2.5 2",
  microphone: "M7.5 5a2.5 2.5 0 0 1 5 0v4.5a2.5 2.5 0 0 1-5 0zM4.5 9.5a5.5 5.5 0 0 0 11 0M10 15v2.5",
  plus: "M10 4v12M4 10h12",
  question: "M17 10a7 7 0 1 1-14 0 7 7 0 0 1 14 0zM8 8.2a2 2 0 1 1 3 1.7c-.6.4-1 .7-1 1.4m0 2.2v.1",
  reload: "M16 10a6 6 0 1 1-2-4.5M14.5 2.5v3.5H11",
  send: "M10 16V4M5 9l5-5 5 5",
  settings: "M3 6h7m4 0h3M3 14h3m4 0h7M14 6a2 2 0 1 1-4 0 2 2 0 0 1 4 0zm-4 8a2 2 0 1 1-4 0 2 2 0 0 1 4 0z",
  shield: "M10 2.5l6 2.3v4.7c0 3.6-2.4 6.4-6 8-3.6-1.6-6-4.4-6-8V4.8zM10 6.5v4m0 2.5v.1",
  spinner: "M10 4a6 6 0 1 1-6 6",
  stop: "M6 6h8v8H6z",
  tab: "M3 6a2 2 0 0 1 2-2h10a2 2 0 0 1 2 2v8a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2zm0 2h14",
  trash: "M4 6h12M8 6V3.5h4V6M5.5 6l.7 10.5h7.6L14.5 6",
};

/** @typedef {keyof typeof ICONS} IconName */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

/** @param {IconName} name */
export function icon(name) {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  svg.setAttribute("viewBox", "0 0 20 20");
  svg.classList.add("icon", `icon-${name}`);
  svg.ariaHidden = "true";
  svg.appendChild(document.createElementNS(svg.namespaceURI, "path")).setAttribute("d", ICONS[name]);
  return svg;
}

/**
 * @param {string} className
 * @param {() => void} onClick
 * @param {...(Node | string)} children
 */
export function button(className, onClick, ...children) {
  const element = make("button", className, ...children);
  element.type = "button";
  element.addEventListener("click", onClick);
  return element;
}

/**
 * @template {Element} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 */
export function byId(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new TypeError(`The page has no ${kind.name} with the id ${id}.`);
  return element;
}

/** Draws the icons that the page's markup names with `data-icon`. */
export function drawIcons() {
  for (const holder of document.querySelectorAll("[data-icon]")) {
    holder.prepend(icon(/** @type {IconName} */ (holder.getAttribute("data-icon"))));
  }
}
