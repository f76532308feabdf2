// Builds a document again from the copy that web/desktop/printing.js took, so that it can be printed. It runs in an
// empty document of the page's origin, whose content policy lets no script, plug-in or frame load.
import { learnSecrets, withoutSecrets } from "../page/base/secrets.js";

/** @typedef {import("../desktop/printing.js").NodeCopy} NodeCopy */
/** @typedef {import("../desktop/printing.js").ElementCopy} ElementCopy */
/** @typedef {import("../desktop/printing.js").RootCopy} RootCopy */
/** @typedef {import("../desktop/printing.js").DocumentCopy} DocumentCopy */

const LOAD_LIMIT_MS = 5000;
/** A `meta` could send the tab elsewhere, and the others would load what is not printed. */
const LEFT_OUT_TAGS = /^(script|meta|base)$/i;
const LEFT_OUT_ATTRIBUTES = /^(srcdoc|srcset|loading|sandbox|autoplay)$/i;
/** A PDF holds these too, drawn or not. */
const WORDED_ATTRIBUTES = /^(href|xlink:href|alt|title|aria-label|placeholder|label|value)$/i;
const XLINK = "http://www.w3.org/1999/xlink";

/**
 * An image's decode() would never end, as this tab is in the background.
 * @param {HTMLElement} element
 */
function loadOf(element) {
  return new Promise((end) => Object.assign(element, { onload: end, onerror: end }));
}

class Builder {
  /** @type {Promise<unknown>[]} */
  loads = [];
  /** All that could show a secret, for the agent to check. */
  text = "";
  attributeText = "";
  isBlanked = false;

  /** @param {boolean} hasSecrets */
  constructor(hasSecrets) {
    this.hasSecrets = hasSecrets;
  }

  /** @param {string} text */
  masked(text) {
    const shown = withoutSecrets(text);
    this.isBlanked ||= shown !== text;
    return shown;
  }

  /**
   * @param {Document} target
   * @param {DocumentCopy} copy
   */
  fillDocument(target, copy) {
    const root = copy.children.find((child) => typeof child !== "string");
    if (!root) return;
    const html = target.documentElement;
    html.replaceChildren(Object.assign(target.createElement("base"), { href: copy.base }));
    if (root.tag === "html") this.setAttributes(html, root);
    this.addChildren(html, root.tag === "html" ? root.children : [root]);
    this.adoptSheets(target, copy);
  }

  /**
   * @param {Document | ShadowRoot} root
   * @param {RootCopy} copy
   */
  adoptSheets(root, copy) {
    const view = (root.ownerDocument ?? root).defaultView ?? window;
    root.adoptedStyleSheets = copy.sheets.map((rules) => {
      const sheet = new view.CSSStyleSheet();
      sheet.replaceSync(rules);
      return sheet;
    });
  }

  /**
   * @param {Element | ShadowRoot} parent
   * @param {NodeCopy[]} children
   */
  addChildren(parent, children) {
    const isStyle = "localName" in parent && parent.localName === "style";
    for (const child of children) {
      if (typeof child !== "string") {
        this.addElement(parent, child);
      } else if (isStyle) {
        parent.append(child);
      } else {
        const text = this.masked(child);
        this.text += text;
        parent.append(text);
      }
    }
  }

  /**
   * @param {Element} element
   * @param {ElementCopy} copy
   */
  setAttributes(element, { tag, attributes, state }) {
    for (const [name, given] of attributes) {
      const isStale = name === "value" && state?.value !== undefined;
      if (isStale || LEFT_OUT_ATTRIBUTES.test(name) || (name === "src" && tag.endsWith("frame"))) continue;
      const isWorded = WORDED_ATTRIBUTES.test(name) && tag !== "link";
      const value = isWorded ? this.masked(given) : given;
      if (isWorded && !value.startsWith("data:")) this.attributeText += `\n${value}`;
      if (name === "xlink:href") element.setAttributeNS(XLINK, name, value);
      else if (/^[a-z_][\w.:-]*$/i.test(name)) element.setAttribute(name, value);
    }
  }

  /**
   * @param {Element | ShadowRoot} parent
   * @param {ElementCopy} copy
   */
  addElement(parent, copy) {
    // A name with a colon, as word processors write them, would be read as a prefix and a tag.
    const tag = /^[a-z][\w.-]*$/i.test(copy.tag) ? copy.tag : "span";
    if (LEFT_OUT_TAGS.test(tag)) return;
    /** @type {any} */
    const element = parent.ownerDocument.createElementNS(copy.namespace, tag);
    this.setAttributes(element, copy);
    if (tag === "link" && !element.relList?.contains("stylesheet")) return;
    if (copy.picture) this.draw(element, copy.picture);
    if ((tag === "link" && element.href && !element.disabled) || (tag === "img" && element.src))
      this.loads.push(loadOf(element));
    parent.append(element);
    if (tag !== "textarea") this.addChildren(element, copy.children);
    if (copy.state) this.setState(element, copy.state);
    if (copy.shadow) {
      const shadow = element.attachShadow({ mode: "open" });
      this.addChildren(shadow, copy.shadow.children);
      this.adoptSheets(shadow, copy.shadow);
    }
    if (copy.content && element.contentDocument) this.fillDocument(element.contentDocument, copy.content);
  }

  /**
   * A field may hold a part of a secret, or a few digits that a person typed, and no search would find those.
   * @param {Element} field
   * @param {Record<string, string | boolean>} state
   */
  setState(field, { value, checked, selected }) {
    if (checked !== undefined) Object.assign(field, { checked });
    if (selected !== undefined) Object.assign(field, { selected });
    if (value && this.hasSecrets) this.isBlanked = true;
    else if (value) Object.assign(field, { value });
  }

  /**
   * @param {any} element a canvas or an image
   * @param {string} picture
   */
  draw(element, picture) {
    const image = Object.assign(element.localName === "img" ? element : new Image(), { src: picture });
    if (image !== element)
      this.loads.push(loadOf(image).then(() => element.getContext("2d").drawImage(image, 0, 0)));
  }
}

/**
 * @param {string} copy a DocumentCopy as JSON
 * @param {import("../page/base/secrets.js").Secret[] | null} secrets of this site; null if the session has none
 */
async function rebuild(copy, secrets) {
  if (secrets) learnSecrets(1, secrets);
  const builder = new Builder(secrets !== null);
  builder.fillDocument(document, JSON.parse(copy));
  const loaded = Promise.allSettled(builder.loads).then(async () => {
    // Fonts are asked for only once the text is laid out.
    document.documentElement.getBoundingClientRect();
    await document.fonts.ready;
    return true;
  });
  const isLoaded = await Promise.race([loaded, new Promise((end) => setTimeout(end, LOAD_LIMIT_MS, false))]);
  if (!isLoaded) stop();
  return {
    isLoaded,
    isBlanked: builder.isBlanked,
    text: secrets ? builder.text + builder.attributeText : "",
  };
}

// The bundle exports nothing: the agent calls this.
Reflect.set(globalThis, "rebuild", rebuild);
