// Turns a person's mouse, touch and keys on the picture into input for the page.

/** @typedef {(message: Record<string, unknown>) => void} Send */

const BUTTONS = ["left", "middle", "right"];
const SWIPE_PIXELS = 8;
// Text is sent in pieces that stay under the gateway's message limit, even with JSON's escapes.
const TEXT_PIECE = /[\s\S]{1,8000}/gu;

/**
 * The page runs on Linux, where Control does what Command does on a Mac.
 * @param {MouseEvent | KeyboardEvent} event
 */
function modifiersOf(event) {
  return (event.altKey ? 1 : 0) | (event.ctrlKey || event.metaKey ? 2 : 0) | (event.shiftKey ? 8 : 0);
}

/**
 * @param {string} text
 * @param {Send} send
 */
export function sendText(text, send) {
  for (const piece of text.match(TEXT_PIECE) ?? []) send({ type: "text", text: piece });
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Send} send
 * @param {AbortSignal} signal
 */
export function followPointer(canvas, send, signal) {
  const scale = () => canvas.width / canvas.getBoundingClientRect().width;
  /** @param {string} action @param {MouseEvent} event @param {object} more */
  const mouse = (action, event, more = {}) => {
    const box = canvas.getBoundingClientRect();
    const [x, y] = [(event.clientX - box.left) * scale(), (event.clientY - box.top) * scale()];
    send({ type: "mouse", action, x, y, modifiers: modifiersOf(event), ...more });
  };
  /** @param {MouseEvent} event */
  const press = (event) => ({
    button: BUTTONS[event.button] ?? "left",
    count: Math.min(event.detail || 1, 3),
  });
  /** @type {{x: number, y: number, isSwipe: boolean} | undefined} */
  let finger;
  const options = { signal, passive: false };

  // A tap arrives as mouse events too. A release counts wherever it happens.
  canvas.addEventListener(
    "mousedown",
    (event) => {
      canvas.focus({ preventScroll: true });
      event.preventDefault();
      mouse("down", event, press(event));
      addEventListener("mouseup", (release) => mouse("up", release, press(event)), { signal, once: true });
    },
    options,
  );
  canvas.addEventListener(
    "pointerdown",
    (event) => {
      finger =
        event.pointerType === "touch" ? { x: event.clientX, y: event.clientY, isSwipe: false } : undefined;
    },
    options,
  );
  canvas.addEventListener(
    "pointermove",
    (event) => {
      if (event.pointerType !== "touch")
        return mouse("move", event, { button: event.buttons & 1 ? "left" : null });
      if (!finger || !event.isPrimary) return;
      const [across, down] = [finger.x - event.clientX, finger.y - event.clientY];
      if (!finger.isSwipe && Math.hypot(across, down) < SWIPE_PIXELS) return;
      finger = { x: event.clientX, y: event.clientY, isSwipe: true };
      mouse("wheel", event, { delta_x: across * scale(), delta_y: down * scale() });
    },
    options,
  );
  canvas.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 40;
      mouse("wheel", event, { delta_x: event.deltaX * pixels, delta_y: event.deltaY * pixels });
    },
    options,
  );
  canvas.addEventListener("contextmenu", (event) => event.preventDefault(), options);
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Send} send
 * @param {AbortSignal} signal
 * @param {() => void} leave for Shift+Escape, as Tab belongs to the page
 */
export function followKeys(canvas, send, signal, leave) {
  /** @param {KeyboardEvent} event */
  const forward = (event) => {
    if (event.key === "Escape" && event.shiftKey) return leave();
    // The person's own clipboard comes as a paste.
    if ((event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "v") return;
    event.preventDefault();
    // AltGr and a Mac's Option make characters, and are no shortcuts.
    const isComposed = event.getModifierState("AltGraph") || (event.altKey && /^[^\w]$/u.test(event.key));
    const { key, code, keyCode } = event;
    const action = event.type === "keydown" ? "down" : "up";
    send({
      type: "key",
      action,
      key,
      code,
      key_code: keyCode & 255,
      modifiers: isComposed ? 0 : modifiersOf(event),
    });
  };
  canvas.addEventListener("keydown", forward, { signal });
  canvas.addEventListener("keyup", forward, { signal });
  document.addEventListener(
    "paste",
    (event) => {
      if (document.activeElement === canvas) sendText(event.clipboardData?.getData("text/plain") ?? "", send);
    },
    { signal },
  );
}
