// Closed shadow roots, event listeners and frame ids. Only DevTools sees them, so the adapter reports them.
import { askAdapter } from "../base/calls.js";
import { mutationCount, watchRoot } from "./waiting.js";

/** @type {WeakMap<Element, ShadowRoot>} */
const closedRoots = new WeakMap();
/** @type {WeakMap<Node, Set<string>>} */
const listenedEvents = new WeakMap();
/** @type {WeakMap<Element, string>} */
const frameIds = new WeakMap();
/** @type {Map<string, WeakRef<Element>>} */
const frameOwners = new Map();
/** @type {WeakMap<Element, number>} how tall a host was when the adapter last looked into it */
const examinedHosts = new WeakMap();
/** @type {HTMLInputElement | undefined} */
let chooserInput;
let rootsLearned = 0;
let revealedAt = -1;
/** @type {(Document | ShadowRoot)[]} */
let roots = [document];

const MAY_HOST = /^(div|span|section|article|aside|header|footer|main|nav|p|h[1-6]|blockquote|body)$|-/;
const MAX_HOSTS_EXAMINED = 400;

/**
 * @param {[kind: string, detail: string][]} facts
 * @param {Node[]} nodes one for each fact
 */
export function learn(facts, ...nodes) {
  facts.forEach(([kind, detail], index) => {
    const node = nodes[index];
    if ((node.ownerDocument ?? node) !== document) return;
    learnRootsAround(node);
    if (kind === "listener") listenedEvents.set(node, (listenedEvents.get(node) ?? new Set()).add(detail));
    if (kind === "chooser" && node instanceof HTMLInputElement) chooserInput = node;
    if (kind === "frame" && node instanceof Element) {
      frameIds.set(node, detail);
      frameOwners.set(detail, new WeakRef(node));
    }
  });
}

/** @param {Node} node */
function learnRootsAround(node) {
  for (let root = node.getRootNode(); root instanceof ShadowRoot; root = root.host.getRootNode()) {
    // The browser's own roots, inside an input or a video, have hosts that a page could not use.
    if (!MAY_HOST.test(root.host.localName) || shadowOf(root.host)) continue;
    closedRoots.set(root.host, root);
    rootsLearned++;
  }
}

/** Elements that may have a closed shadow root: on a large page, only custom and seemingly empty ones. */
export function possibleHosts() {
  /** @type {[Element, number][]} */
  const likely = [];
  /** @type {[Element, number][]} */
  const others = [];
  roots = [document];
  for (const root of roots) {
    for (const element of root.querySelectorAll(":not(td,tr,th,a,li,option,input,button,img,svg *)")) {
      const shadow = shadowOf(element);
      if (shadow) {
        roots.push(shadow);
        watchRoot(shadow);
      } else if (element instanceof HTMLElement && MAY_HOST.test(element.localName)) {
        const suspect =
          element.localName.includes("-") || !(element.firstElementChild || element.textContent?.trim());
        const height = suspect ? element.offsetHeight : -1;
        if (height !== 0 && examinedHosts.get(element) !== height)
          (suspect ? likely : others).push([element, height]);
      }
    }
  }
  const chosen = [...likely, ...(others.length > MAX_HOSTS_EXAMINED ? [] : others)].slice(
    0,
    MAX_HOSTS_EXAMINED,
  );
  for (const [element, height] of chosen) examinedHosts.set(element, height);
  return chosen.map(([element]) => element);
}

/** The document and its shadow roots, as of the last `reveal`. */
export function knownRoots() {
  return roots;
}

/** Has the adapter report afresh. A newly found shadow root may hold others, so it can take several rounds. */
export async function reveal() {
  for (let depth = 0, known = -1; depth < 5 && known !== rootsLearned; depth++) {
    known = rootsLearned;
    const asked = mutationCount;
    await askAdapter();
    revealedAt = asked;
  }
}

/** Saves two round trips. It misses a listener or a root that came with no change to the tree. */
export async function revealIfChanged() {
  if (revealedAt !== mutationCount) await reveal();
}

/** @param {Element} element */
export function shadowOf(element) {
  return element.shadowRoot ?? closedRoots.get(element);
}

/**
 * @param {Node} node
 * @param {string[]} events
 */
export function listensTo(node, ...events) {
  const known = listenedEvents.get(node);
  return known !== undefined && events.some((event) => known.has(event));
}

/** @param {Element} element */
export function frameIdOf(element) {
  return frameIds.get(element);
}

/** @param {string} frame */
export function ownerOfFrame(frame) {
  return frameOwners.get(frame)?.deref();
}

export function takeChooserInput() {
  const input = chooserInput;
  chooserInput = undefined;
  return input;
}
