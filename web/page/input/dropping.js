// Drops files on a place, as a person drags them in from outside the browser.
import { listensTo } from "../dom/revealed.js";
import { elementAt, lineage } from "../dom/tree.js";
import { changeCount, nextFrame, settle, until } from "../dom/waiting.js";
import { reachablePoint } from "./pointer.js";

/** @typedef {import("./steps.js").Step} Step */
/** @typedef {"dragEnter" | "dragOver" | "drop" | "dragCancel"} Stage */

const REACTION_MS = 1500;
const EVENT_TYPES = { dragEnter: "dragenter", dragOver: "dragover", drop: "drop", dragCancel: "dragleave" };

/** @param {Element} element whether it, or something close around it, listens for drops itself */
export function listensForDrops(element) {
  // A framework's root listens for every event on behalf of its content.
  return lineage(element).some(
    (outer) => !outer.matches("body, html") && listensTo(outer, "drop") && !listensTo(outer, "keypress"),
  );
}

/** Tells whether the page takes the drag and the drop, and keeps the browser from opening a file that it does not. */
function watchDrop() {
  const seen = { over: /** @type {Event | undefined} */ (undefined), taken: false };
  const listening = new AbortController();
  const { signal } = listening;
  /** @param {Event} event */
  const afterThePage = (event) => {
    if (!event.cancelBubble && event.currentTarget !== window) return;
    seen.taken = event.defaultPrevented || event.cancelBubble;
    event.preventDefault();
  };
  /** @param {Event} event */
  const follow = (event) => {
    for (const node of event.composedPath()) node.addEventListener("drop", afterThePage, { signal });
  };
  addEventListener("dragover", (event) => (seen.over = event), { capture: true, signal });
  addEventListener("drop", follow, { capture: true, signal });
  return { seen, stop: () => listening.abort() };
}

/**
 * @param {import("../outline/targets.js").Target} target
 * @param {string[] | FileList} files paths for the browser to drag. An extension has only the files themselves,
 *   and its events are not trusted ones.
 * @param {string} meaning
 * @returns {AsyncGenerator<Step, "refused" | "ignored" | "taken">}
 */
export async function* dropOn(target, files, meaning) {
  const point = await reachablePoint(target, { mayBeCovered: (cover) => target.element.contains(cover) });
  const dataTransfer = new DataTransfer();
  for (const file of files instanceof FileList ? files : []) dataTransfer.items.add(file);
  /** @type {(stage: Stage, meaning?: string) => AsyncGenerator<Step, void>} */
  const send = async function* (stage, meaning) {
    yield { input: files instanceof FileList ? {} : { ...point, fileDrag: { stage, files } }, meaning };
    const init = { clientX: point.x, clientY: point.y, bubbles: true, cancelable: true, composed: true };
    if (files instanceof FileList)
      elementAt(point.x, point.y)?.dispatchEvent(
        new DragEvent(EVENT_TYPES[stage], { ...init, dataTransfer }),
      );
    await nextFrame();
  };
  const { seen, stop } = watchDrop();
  try {
    // A page may lay a zone over the place as the files come, and that has to be entered too.
    for (const stage of /** @type {Stage[]} */ (["dragEnter", "dragOver", "dragOver"])) yield* send(stage);
    if (!seen.over?.defaultPrevented && !elementAt(point.x, point.y)?.matches(":read-write")) {
      yield* send("dragCancel");
      return "refused";
    }
    await settle();
    const before = changeCount;
    yield* send("drop", meaning);
    if (!seen.taken) return "refused";
    // Many pages stop every drop, only to keep the browser from opening the file.
    if (listensForDrops(target.element)) return "taken";
    return (await until(REACTION_MS, () => changeCount !== before || undefined)) ? "taken" : "ignored";
  } finally {
    stop();
  }
}
