// Screenshots and PDFs: measures the area to capture, and hides secrets meanwhile.
import { holdsSecret, secretFields } from "../base/secrets.js";
import { reveal } from "../dom/revealed.js";
import { childrenOf } from "../dom/tree.js";
import { nextFrame } from "../dom/waiting.js";
import { reachablePoint, surfaceOf } from "../input/pointer.js";
import { resolveTarget } from "../outline/targets.js";

/** @type {{cancel: () => void}[]} */
const covers = [];

/**
 * Covers the innermost elements that show a secret.
 * @param {Element} element
 * @param {PropertyIndexedKeyframes} cover
 * @returns {string} its text, without what was covered
 */
function coverWithin(element, cover) {
  let text = "";
  for (const child of childrenOf(element)) {
    if (child instanceof Text) text += child.data;
    else if (child instanceof Element) text += coverWithin(child, cover);
  }
  if (element instanceof HTMLSelectElement) text = element.textContent ?? "";
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement)
    text = `${element.value} ${element.placeholder}`;
  // A password field shows only dots. Covering it on a match would let a gateway test guesses at the password.
  if (element.matches("input[type=password]") && !secretFields.has(element)) return "";
  if (!holdsSecret(text) && !(secretFields.has(element) && text.trim())) return text;
  // An animation changes nothing in the DOM, and no content policy stops it.
  covers.push(element.animate(cover, { duration: 1, fill: "both" }));
  return "";
}

/**
 * A PDF also holds what is not drawn: the title, the addresses of links, and texts for screen readers.
 * @param {Element} element
 */
function blankUndrawnWithin(element) {
  /** @param {Node | null} node @param {string} text */
  const blank = (node, text = node?.nodeValue ?? "") => {
    if (!node || !holdsSecret(text)) return;
    const was = node.nodeValue;
    node.nodeValue = "about:blank";
    covers.push({ cancel: () => Object.assign(node, { nodeValue: was }) });
  };
  if (element instanceof HTMLAnchorElement) {
    const address = `${element.href} ${[...new URLSearchParams(element.href.replaceAll("&", "%26"))].flat().join("=")}`;
    blank(element.getAttributeNode("href"), address);
  }
  if (element instanceof HTMLTitleElement) blank(element.firstChild);
  for (const name of ["alt", "aria-label", "title"]) blank(element.getAttributeNode(name));
  for (const child of childrenOf(element)) if (child instanceof Element) blankUndrawnWithin(child);
}

/** @param {{forPrint: boolean}} request */
async function coverSecrets({ forPrint }) {
  await reveal();
  if (forPrint) {
    blankUndrawnWithin(document.documentElement);
    // A page with no title is named by its address.
    if (!document.title) {
      document.title = "about:blank";
      covers.push({ cancel: () => Object.assign(document, { title: "" }) });
    }
  }
  const undrawn = covers.length;
  // A PDF keeps the text of what is only transparent. On screen, a field that is hidden would lose the focus.
  coverWithin(document.documentElement, {
    opacity: [0, 0],
    ...(forPrint && { visibility: ["hidden", "hidden"] }),
  });
  if (covers.length > 0) await nextFrame();
  return { covered: covers.length - undrawn };
}

export function uncoverSecrets() {
  for (const cover of covers.splice(0)) cover.cancel();
}

/** @param {{target?: string}} request the box to photograph: a target's, or else the whole page's */
async function measure({ target: typed }) {
  if (!typed) {
    const { scrollWidth, scrollHeight } = document.scrollingElement ?? document.documentElement;
    return {
      x: 0,
      y: 0,
      width: scrollWidth,
      height: scrollHeight,
      scrollX,
      scrollY,
      description: "the whole page",
    };
  }
  const target = await resolveTarget(typed, "any");
  const anchor = await reachablePoint(target, { mayBeDisabled: true, mayBeCovered: () => true });
  const surface = surfaceOf(target.element) ?? target.element;
  const { x, y, width, height } = surface.getBoundingClientRect();
  return {
    x,
    y,
    width: width || 1,
    height: height || 1,
    anchorX: anchor.x,
    anchorY: anchor.y,
    description: target.description,
  };
}

/** @type {import("../tool.js").Tool} */
export const tool = {
  queries: {
    coverSecrets: { answer: coverSecrets, inUsersTab: true },
    measure: { answer: measure, inUsersTab: true },
  },
};
