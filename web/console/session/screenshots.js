// A step's screenshot, fetched when it comes into view. A click enlarges it, with any further tiles.
import { button, make, sessionPath } from "../shared.js";
import { messageOf } from "../widgets.js";

/**
 * @param {HTMLImageElement} picture
 * @returns {HTMLElement} the dialog
 */
function enlarge(picture) {
  const dialog = make(
    "dialog",
    "enlarged",
    button("button", () => dialog.close(), "Close"),
    picture.cloneNode(),
  );
  dialog.ariaLabel = "Screenshot";
  dialog.addEventListener("click", () => dialog.close());
  dialog.addEventListener("close", () => dialog.remove());
  picture.closest(".page")?.appendChild(dialog).showModal();
  return dialog;
}

/**
 * @param {import("../shared.js").GatewayClient} client
 * @param {string} sessionId
 * @param {AbortSignal} signal frees the pictures
 */
export function screenshotDrawer(client, sessionId, signal) {
  /** @param {string} callId @param {number} index gives an address for the picture, or "" past the last */
  const fetchPicture = async (callId, index) => {
    const path = `${sessionPath(sessionId)}/screenshots/${encodeURIComponent(callId)}?index=${index}`;
    const jpeg = await client.download(path, "image/jpeg");
    if (signal.aborted || jpeg.size === 0) return "";
    const address = URL.createObjectURL(jpeg);
    signal.addEventListener("abort", () => URL.revokeObjectURL(address));
    return address;
  };
  /** @param {string} callId @param {HTMLElement} dialog */
  const addTiles = async (callId, dialog) => {
    try {
      for (let index = 1; dialog.isConnected; index++) {
        const src = await fetchPicture(callId, index);
        if (!src) return;
        dialog.append(Object.assign(new Image(), { src, alt: `Part ${index + 1} of the page` }));
      }
    } catch (problem) {
      dialog.append(make("p", "turn-note", `The rest did not load. ${messageOf(problem)}`));
    }
  };
  /** @param {string} callId @param {HTMLElement} frame @param {HTMLImageElement} picture */
  const load = async (callId, frame, picture) => {
    try {
      picture.src = await fetchPicture(callId, 0);
      frame.append(picture);
    } catch (problem) {
      frame.replaceWith(make("p", "turn-note", `The screenshot did not load. ${messageOf(problem)}`));
    }
  };
  return (/** @type {string} */ callId) => {
    const picture = Object.assign(new Image(), { alt: "The page after this step" });
    const frame = button("screenshot", () => addTiles(callId, enlarge(picture)));
    frame.ariaLabel = "Enlarge the screenshot";
    const watcher = new IntersectionObserver((entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      watcher.disconnect();
      load(callId, frame, picture);
    });
    watcher.observe(frame);
    return frame;
  };
}
