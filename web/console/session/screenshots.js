// A step's screenshot, fetched when it comes into view. A click enlarges it.
import { button, make, sessionPath } from "../shared.js";
import { messageOf } from "../widgets.js";

/** @param {HTMLImageElement} picture */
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
}

/**
 * @param {import("../shared.js").GatewayClient} client
 * @param {string} sessionId
 * @param {AbortSignal} signal frees the pictures
 */
export function screenshotDrawer(client, sessionId, signal) {
  /** @param {string} callId @param {HTMLElement} frame @param {HTMLImageElement} picture */
  const load = async (callId, frame, picture) => {
    try {
      const path = `${sessionPath(sessionId)}/screenshots/${encodeURIComponent(callId)}`;
      const jpeg = await client.download(path, "image/jpeg");
      if (signal.aborted) return;
      picture.src = URL.createObjectURL(jpeg);
      signal.addEventListener("abort", () => URL.revokeObjectURL(picture.src));
      frame.append(picture);
    } catch (problem) {
      frame.replaceWith(make("p", "turn-note", `The screenshot did not load. ${messageOf(problem)}`));
    }
  };
  return (/** @type {string} */ callId) => {
    const picture = Object.assign(new Image(), { alt: "The page after this step" });
    const frame = button("screenshot", () => enlarge(picture));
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
