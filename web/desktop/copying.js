// Tells of each copy. The clipboard itself is Chromium's, and so the session's own.
import { replaceMethod, tell, whenUsed } from "./hooks.js";

/** Just over the agent's limit, so that it can tell a text that is too long. */
const MOST_CHARACTERS = 100_001;

/** @param {unknown} text empty if what was copied is no text */
function tellCopied(text) {
  tell({ kind: "copy", text: String(text).slice(0, MOST_CHARACTERS) });
}

/**
 * The page's listeners may put in data of their own, which can be read only until the event ends.
 * @param {ClipboardEvent} event
 */
function followCopy(event) {
  if (!event.isTrusted) return;
  const selection = getSelection();
  const selected = String(selection);
  const hasSelection = selected !== "" || selection?.isCollapsed === false;
  const ended = new AbortController();
  const finish = () => {
    if (ended.signal.aborted) return;
    ended.abort();
    if (event.defaultPrevented ? event.clipboardData?.types.length : hasSelection)
      tellCopied(event.defaultPrevented ? event.clipboardData?.getData("text/plain") : selected);
  };
  // Each of these runs after the page's own listeners on the same node.
  for (const node of event.composedPath())
    node.addEventListener(event.type, () => (event.cancelBubble || node === window) && finish(), ended);
  setTimeout(finish);
}

/** @param {ClipboardItem[]} items */
async function textOf(items) {
  const item = items.find(({ types }) => types.includes("text/plain"));
  return item ? (await item.getType("text/plain")).text() : "";
}

export function watchCopying() {
  addEventListener("copy", followCopy, true);
  addEventListener("cut", followCopy, true);
  whenUsed("clipboard", (clipboard) => {
    replaceMethod(clipboard, "writeText", async (write, ...given) => {
      await write(...given);
      tellCopied(given[0]);
    });
    replaceMethod(clipboard, "write", async (write, ...given) => {
      await write(...given);
      tellCopied(await textOf([...given[0]]).catch(() => ""));
    });
  });
}
