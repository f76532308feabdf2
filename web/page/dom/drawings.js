// Pictures and charts, which have no outline.
import { showsIn, viewport } from "./geometry.js";
import { until } from "./waiting.js";

const [STILL_MS, DRAWING_LIMIT_MS] = [80, 1200];
const [SMALLEST_PIXELS, SAMPLE_PIXELS, MAX_CANVASES] = [100, 64, 8];

/** @param {import("./geometry.js").Scope} scope */
export function hasRoomForChart({ rect }) {
  return rect.width >= 200 && rect.height >= 100;
}

/** @param {import("./geometry.js").Scope} scope whether it is a large picture with no words, and no ornament or link */
export function isUndescribedPicture(scope) {
  const { element, style } = scope;
  return (
    (element.localName === "img" || element.localName === "svg") &&
    hasRoomForChart(scope) &&
    element.matches(
      ":not([alt], [title], [aria-label], [aria-labelledby], [role=none], [role=presentation])",
    ) &&
    style.cursor !== "pointer" &&
    style.pointerEvents !== "none" &&
    !element.closest("[aria-hidden=true], svg svg, button")
  );
}

/** @param {HTMLCanvasElement} canvas gives a small copy of its pixels, or "" if another origin's are among them */
function sampleOf(canvas) {
  const copy = new OffscreenCanvas(SAMPLE_PIXELS, SAMPLE_PIXELS).getContext("2d");
  try {
    copy?.drawImage(canvas, 0, 0, SAMPLE_PIXELS, SAMPLE_PIXELS);
    return String(copy?.getImageData(0, 0, SAMPLE_PIXELS, SAMPLE_PIXELS).data);
  } catch {
    return "";
  }
}

/** A chart on a canvas grows into place, and no change in the page shows when it is done. */
export async function awaitStillDrawings() {
  const canvases = [...document.getElementsByTagName("canvas")]
    .filter(
      (canvas) =>
        canvas.clientHeight >= SMALLEST_PIXELS && showsIn(canvas.getBoundingClientRect(), viewport()),
    )
    .slice(0, MAX_CANVASES);
  if (canvases.length === 0) return;
  let last = { pixels: "", since: performance.now() };
  await until(DRAWING_LIMIT_MS, () => {
    const pixels = canvases.map(sampleOf).join();
    if (pixels !== last.pixels) last = { pixels, since: performance.now() };
    return performance.now() - last.since >= STILL_MS || undefined;
  });
}
