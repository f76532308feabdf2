// The pickers of the File System Access API. Chromium's own cannot be answered through DevTools, so the one that
// opens is a file input's chooser, and the one that saves is a download.
import { fileHandle } from "./file_handle.js";
import { replaceMethod, tell } from "./hooks.js";

/** @typedef {{accept?: Record<string, string | string[]>}} FileType */
/** @typedef {{types?: FileType[], excludeAcceptAllOption?: boolean, multiple?: boolean, suggestedName?: string}} Options */

/** @type {HTMLInputElement | undefined} */
let waitingInput;

function requireGesture() {
  if (!navigator.userActivation.isActive)
    throw new DOMException("Must be handling a user gesture to show a file picker.", "SecurityError");
}

function cancelled() {
  return new DOMException("The user aborted a request.", "AbortError");
}

/** @param {Options} options */
function endingsOf({ types = [] }) {
  return types.flatMap(({ accept = {} }) => Object.values(accept).flat());
}

/** @param {Options} options */
async function pickToOpen(options) {
  requireGesture();
  waitingInput?.dispatchEvent(new Event("cancel"));
  const input = Object.assign(document.createElement("input"), {
    type: "file",
    multiple: Boolean(options.multiple),
    accept: options.excludeAcceptAllOption ? endingsOf(options).join(",") : "",
  });
  waitingInput = input;
  await new Promise((resolve, reject) => {
    input.addEventListener("change", resolve);
    input.addEventListener("cancel", () => reject(cancelled()));
    input.click();
  });
  return [...(input.files ?? [])].map(fileHandle);
}

/** @param {Options} options */
async function pickToSave(options) {
  requireGesture();
  const name = String(options.suggestedName || "Untitled");
  const file = new File([], name.includes(".") ? name : name + (endingsOf(options)[0] ?? ""));
  tell({ kind: "save", name: file.name });
  return fileHandle(file);
}

export function providePickers() {
  replaceMethod(globalThis, "showOpenFilePicker", (_, options) => pickToOpen(options ?? {}));
  replaceMethod(globalThis, "showSaveFilePicker", (_, options) => pickToSave(options ?? {}));
  replaceMethod(globalThis, "showDirectoryPicker", async () => {
    requireGesture();
    tell({ kind: "permission", name: "folder" });
    throw cancelled();
  });
}
