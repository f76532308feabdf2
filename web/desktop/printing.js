// print(). A page expects it to return when all is printed, and often changes or closes at once. So it takes a copy
// of the document, which web/printer builds again in a tab of its own for the agent to print.
import { replaceMethod, tell } from "./hooks.js";

/**
 * @typedef {object} ElementCopy
 * @property {string | null} namespace
 * @property {string} tag
 * @property {[name: string, value: string][]} attributes
 * @property {NodeCopy[]} children
 * @property {RootCopy} [shadow]
 * @property {DocumentCopy} [content] of a frame
 * @property {string} [picture] a data URL, for what has no address that lasts
 * @property {Record<string, string | boolean>} [state] of a field
 */
/** @typedef {ElementCopy | string} NodeCopy */
/** @typedef {{children: NodeCopy[], sheets: string[]}} RootCopy */
/** @typedef {RootCopy & {base: string}} DocumentCopy */

/** The agent's limit. */
const MOST_CHARACTERS = 16_000_000;
const NOT_DRAWN = ["script", "noscript", "template", "base", "meta", "source"];

let hasGaps = false;
let isPrinting = false;

/** @param {CSSStyleSheet} sheet */
function rulesOf(sheet) {
  return [...sheet.cssRules].map((rule) => rule.cssText).join("\n");
}

/** @param {HTMLCanvasElement | HTMLImageElement} element */
function pictureOf(element) {
  const { naturalWidth: width = element.width, naturalHeight: height = element.height } = Object(element);
  if (!width || !height) return undefined;
  try {
    const canvas = Object.assign(document.createElement("canvas"), { width, height });
    canvas.getContext("2d")?.drawImage(element, 0, 0);
    return canvas.toDataURL();
  } catch {
    hasGaps = true; // it holds another site's pixels
    return undefined;
  }
}

/**
 * What the markup does not say. Tags are compared, as a frame's elements have classes of their own.
 * @param {any} element
 * @returns {Partial<ElementCopy>}
 */
function presentState(element) {
  const { localName: tag, type, value } = element;
  if (tag === "input" && /^(checkbox|radio)$/.test(type)) return { state: { checked: element.checked } };
  if (tag === "input" && /^(password|hidden|file)$/.test(type)) return { state: { value: "" } };
  if (tag === "input" && /^(button|submit|reset|image)$/.test(type)) return {};
  if (tag === "input" || tag === "textarea") return { state: { value } };
  if (tag === "option") return { state: { selected: element.selected } };
  if (tag === "style" && element.sheet && !element.textContent.trim())
    return { children: [rulesOf(element.sheet)] };
  if (tag === "canvas" || (tag === "img" && element.currentSrc.startsWith("blob:")))
    return { picture: pictureOf(element) };
  const isFrame = tag === "iframe" || tag === "frame";
  if (isFrame && element.contentDocument) return { content: copyDocument(element.contentDocument) };
  const mayBeClosed = tag.includes("-") && !element.shadowRoot && !element.hasChildNodes();
  if (isFrame || mayBeClosed || tag === "embed" || tag === "object")
    hasGaps ||= element.offsetWidth > 1 && element.offsetHeight > 1;
  return {};
}

/**
 * @param {Element} element
 * @returns {ElementCopy}
 */
function copyElement(element) {
  const attributes = new Map([...element.attributes].map(({ name, value }) => [name, value]));
  if ("currentSrc" in element && element.currentSrc) attributes.set("src", String(element.currentSrc));
  return {
    namespace: element.namespaceURI,
    tag: element.localName,
    attributes: [...attributes],
    children: copyChildren(element),
    shadow: element.shadowRoot ? copyRoot(element.shadowRoot) : undefined,
    ...presentState(element),
  };
}

/** @param {Node} parent */
function copyChildren(parent) {
  /** @type {NodeCopy[]} */
  const copies = [];
  for (const node of parent.childNodes) {
    const element = /** @type {Element} */ (node);
    if (node.nodeType === Node.TEXT_NODE) copies.push(node.nodeValue ?? "");
    if (node.nodeType === Node.ELEMENT_NODE && !NOT_DRAWN.includes(element.localName))
      copies.push(copyElement(element));
  }
  return copies;
}

/** @param {Document | ShadowRoot} root */
function copyRoot(root) {
  return { children: copyChildren(root), sheets: root.adoptedStyleSheets.map(rulesOf) };
}

/**
 * @param {Document} source
 * @returns {DocumentCopy}
 */
function copyDocument(source) {
  return { ...copyRoot(source), base: source.baseURI };
}

/** @param {boolean} replaces whether it takes the place of the copy that was sent while the document loaded */
function sendCopy(replaces) {
  hasGaps = false;
  const copy = JSON.stringify(copyDocument(document));
  tell({
    kind: "print",
    copy: copy.length > MOST_CHARACTERS ? "" : copy,
    title: document.title,
    quirks: document.compatMode === "BackCompat",
    hasGaps,
    replaces,
  });
}

function printNow(replaces = false) {
  if (isPrinting) return;
  isPrinting = true;
  try {
    dispatchEvent(new Event("beforeprint"));
    sendCopy(replaces);
    dispatchEvent(new Event("afterprint"));
  } finally {
    isPrinting = false;
  }
}

export function providePrinting() {
  replaceMethod(globalThis, "print", () => {
    if (document.readyState !== "loading") return printNow();
    // A browser prints such a document when it has loaded, but a pop-up may be closed before that.
    sendCopy(false);
    document.addEventListener("DOMContentLoaded", () => printNow(true), { once: true });
  });
}
