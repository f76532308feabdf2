// The session's workspace.
import { Listing } from "../listing.js";
import { button, make, sessionPath } from "../shared.js";
import { saveFile } from "../transfers.js";
import { attempt, input, problemLine, when } from "../widgets.js";

/** @param {number} bytes */
function formatSize(bytes) {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 2 ** 20 ? `${(bytes / 1024).toFixed(1)} KiB` : `${(bytes / 2 ** 20).toFixed(1)} MiB`;
}

/**
 * @param {import("../shared.js").GatewayClient} client
 * @param {string} sessionId
 */
export function filesPane(client, sessionId) {
  const problem = problemLine();
  /** @param {string} path */
  const routeOf = (path) =>
    `${sessionPath(sessionId)}/files/${path.split("/").map(encodeURIComponent).join("/")}`;

  /** @param {string} path */
  const save = async (path) =>
    saveFile(path.split("/").pop() ?? path, await client.download(routeOf(path), "application/octet-stream"));
  const listing = new Listing(client, {
    path: () => `${sessionPath(sessionId)}/files`,
    headings: ["Name", "Size", "Changed"],
    /** @param {{path: string, size: number, modified_at: string}} file */
    row: ({ path, size, modified_at }) => [
      button("link lead", () => attempt(problem, () => save(path)), path),
      formatSize(size),
      when(modified_at),
    ],
    empty: make("p", "quiet", "Downloads and PDFs land here. Add a file for the agent to upload."),
  });

  const picker = input({ type: "file", multiple: true, hidden: true });
  picker.addEventListener("change", async () => {
    await attempt(problem, async () => {
      for (const file of [...(picker.files ?? [])]) await client.request("PUT", routeOf(file.name), file);
    });
    picker.value = "";
    listing.reload();
  });
  const head = make(
    "div",
    "page-head",
    make("h2", "", "Files"),
    button("link", () => picker.click(), "Add files"),
    picker,
  );
  return { element: make("section", "card", head, problem, listing.element), reload: () => listing.reload() };
}
