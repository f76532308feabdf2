// The session's workspace.
import { Listing } from "../listing.js";
import { button, make, sessionPath } from "../shared.js";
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

  // As plain bytes, so that no file of a page's making is ever opened as a page of this origin.
  /** @param {string} path */
  const save = async (path) => {
    const href = URL.createObjectURL(await client.download(routeOf(path), "application/octet-stream"));
    Object.assign(make("a", ""), { href, download: path.split("/").pop() }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  };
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
