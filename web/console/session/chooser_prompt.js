// A page's file chooser. The person's own files go straight to the page, and not into the workspace.
import { button, make, sessionPath } from "../shared.js";
import { attempt, field, form, input, problemLine, select } from "../widgets.js";

/** @typedef {import("./person_input.js").Send} Send */
/** @typedef {{multiple: boolean, accept: string}} FileChooser */

/** In Base64, a part stays under the gateway's message limit. */
const PART_BYTES = 45_000;
/** The agent's limits. */
const MOST_BYTES = 20_000_000;
const MOST_FILES = 20;
const MOST_LISTED = 1000;

/**
 * @param {File[]} files
 * @param {Send} send
 */
async function sendFiles(files, send) {
  if (files.length > MOST_FILES) throw new Error(`Choose ${MOST_FILES} files at most.`);
  if (files.reduce((sum, file) => sum + file.size, 0) > MOST_BYTES)
    throw new Error("That is over 20 MB. Add it under Files, and choose it from the workspace.");
  // All are read first, so that one which cannot be leaves no others waiting in the sandbox.
  const contents = await Promise.all(files.map((file) => file.arrayBuffer()));
  for (const [index, { name, size }] of files.entries()) {
    for (let offset = 0; offset === 0 || offset < size; offset += PART_BYTES) {
      const part = new Uint8Array(contents[index].slice(offset, offset + PART_BYTES));
      send({ type: "file", name, size, offset, data: btoa(String.fromCharCode(...part)) });
    }
  }
  send({ type: "files" });
}

/**
 * @param {import("../shared.js").GatewayClient} client
 * @param {string} sessionId
 */
export async function workspacePaths(client, sessionId) {
  /** @type {string[]} */
  const paths = [];
  for (let cursor = ""; paths.length < MOST_LISTED; ) {
    const query = new URLSearchParams({ limit: "100", cursor });
    const page = await client.request("GET", `${sessionPath(sessionId)}/files?${query}`);
    paths.push(...page.items.map((/** @type {{path: string}} */ file) => file.path));
    cursor = page.next_cursor;
    if (!cursor) break;
  }
  return paths;
}

/**
 * @param {FileChooser} chooser
 * @param {Promise<string[]>} listed the workspace's files
 * @param {Send} send
 */
export function chooserPrompt({ multiple, accept }, listed, send) {
  const problem = problemLine();
  const picker = input({ type: "file", multiple, accept, hidden: true });
  picker.addEventListener("change", async () => {
    await attempt(problem, () => sendFiles([...(picker.files ?? [])], send));
    picker.value = "";
  });
  const own = Object.assign(
    button("button is-primary", () => picker.click(), "From this device…"),
    { autofocus: true },
  );
  const fromWorkspace = make("div", "");
  listed.then((paths) => {
    if (paths.length === 0) return;
    const list = Object.assign(select(paths.map((path) => [path, path])), { multiple, required: true });
    const give = () => send({ type: "files", paths: [...list.selectedOptions].map(({ value }) => value) });
    const use = make("button", "button", "Use");
    fromWorkspace.append(form("row browser-choice", give, field("From the workspace", list), use));
  });
  return make(
    "div",
    "browser-dialog when-taken",
    make("p", "", multiple ? "The page asks for files." : "The page asks for a file."),
    make("p", "quiet", accept ? `It takes ${accept}` : "It takes any kind."),
    fromWorkspace,
    problem,
    make(
      "div",
      "row",
      picker,
      button("button", () => send({ type: "files" }), "Cancel"),
      own,
    ),
  );
}
