// Screenshots of the size that the agent asks for. Chrome makes them in the pixels of the user's screen.

/** @typedef {{x: number, y: number, width: number, height: number}} Area of the document, in CSS pixels */
/** @typedef {{width: number, height: number}} Size */

const QUALITY = 80;
const LONGEST_SIDE = 8000;

/**
 * @param {(method: string, params: object) => Promise<any>} send a DevTools command
 * @param {{area?: Area, size?: Size, isOnScreen?: boolean}} request with no area, of the screen
 * @returns {Promise<string>} a JPEG in Base64
 */
export async function takeScreenshot(send, { area, size, isOnScreen }) {
  const part = area && { captureBeyondViewport: !isOnScreen, clip: await clipFor(send, area, size) };
  const { data } = await send("Page.captureScreenshot", { format: "jpeg", quality: QUALITY, ...part });
  return size ? resized(data, size) : data;
}

/**
 * A clip is measured before the browser's zoom, and not in CSS pixels.
 * @param {(method: string, params: object) => Promise<any>} send
 * @param {Area} area
 * @param {Size} [size]
 */
async function clipFor(send, { x, y, width, height }, size) {
  const { zoom = 1 } = (await send("Page.getLayoutMetrics", {})).cssVisualViewport;
  const scale = (size?.width ?? width) / (width * zoom);
  return { x: x * zoom, y: y * zoom, width: width * zoom, height: height * zoom, scale };
}

/**
 * @param {string} jpeg in Base64
 * @param {Size} size
 */
async function resized(jpeg, size) {
  const [width, height] = [size.width, size.height].map((side) => Math.min(LONGEST_SIDE, Math.max(1, side)));
  const picture = await createImageBitmap(
    new Blob([Uint8Array.from(atob(jpeg), (byte) => byte.charCodeAt(0))]),
  );
  try {
    if (picture.width === width && picture.height === height) return jpeg;
    const canvas = new OffscreenCanvas(width, height);
    const context = /** @type {OffscreenCanvasRenderingContext2D} */ (canvas.getContext("2d"));
    context.imageSmoothingQuality = "high";
    context.drawImage(picture, 0, 0, width, height);
    const blob = await canvas.convertToBlob({ type: "image/jpeg", quality: QUALITY / 100 });
    return btoa(
      Array.from(new Uint8Array(await blob.arrayBuffer()), (byte) => String.fromCharCode(byte)).join(""),
    );
  } finally {
    picture.close();
  }
}
