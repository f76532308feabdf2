// Tells of each request for which a desktop browser would ask its user.
import { replaceMethod, tell, whenUsed } from "./hooks.js";

/** Editors also try the clipboard when they are handed a paste, and do without it. */
const PASTE_MS = 2000;
/**
 * For these Chromium would open a window of its own, which nobody could answer.
 * Each is a part of `navigator`, its method, and the agent's name for it.
 */
const CHOOSERS = [
  ["mediaDevices", "getDisplayMedia", "screen"],
  ["bluetooth", "requestDevice", "device"],
  ["hid", "requestDevice", "device"],
  ["serial", "requestPort", "device"],
  ["usb", "requestDevice", "device"],
];

/** @param {string} name */
function tellAsked(name) {
  tell({ kind: "permission", name });
}

/**
 * @param {unknown} owner
 * @param {string} method
 * @param {string} name
 */
function watch(owner, method, name) {
  replaceMethod(owner, method, (ask, ...given) => {
    tellAsked(name);
    return ask(...given);
  });
}

/** @param {string} name */
function refuse(name) {
  tellAsked(name);
  return Promise.reject(new DOMException("Permission denied", "NotAllowedError"));
}

/** @type {Parameters<typeof replaceMethod>[2]} */
function askForMedia(ask, ...given) {
  if (given[0]?.video) tellAsked("camera");
  if (given[0]?.audio) tellAsked("microphone");
  return ask(...given);
}

/**
 * A session with a position refuses it too, on a page that is not secure or in a frame that may not have it.
 * @type {Parameters<typeof replaceMethod>[2]}
 */
function askForPosition(ask, onPosition, onError, options) {
  tellAsked("position");
  /** @param {GeolocationPositionError} error */
  const failed = (error) => {
    if (error.code === error.PERMISSION_DENIED) tellAsked("position_here");
    onError?.(error);
  };
  return ask(onPosition, failed, options);
}

/**
 * Sign-in pages offer passkeys among a field's suggestions, which asks nothing of anyone.
 * @type {Parameters<typeof replaceMethod>[2]}
 */
function askForCredential(ask, ...given) {
  return given[0]?.publicKey && given[0].mediation !== "conditional" ? refuse("passkey") : ask(...given);
}

/** Chromium refuses these by itself. */
function watchClipboardReads() {
  let pastedAt = Number.NEGATIVE_INFINITY;
  addEventListener("paste", () => (pastedAt = performance.now()), true);
  whenUsed("clipboard", (owner) => {
    for (const method of ["read", "readText"])
      replaceMethod(owner, method, (ask, ...given) => {
        if (performance.now() - pastedAt > PASTE_MS) tellAsked("clipboard");
        return ask(...given);
      });
  });
}

export function watchPermissions() {
  watchClipboardReads();
  for (const [part, method, name] of CHOOSERS)
    whenUsed(part, (owner) => replaceMethod(owner, method, () => refuse(name)));
  whenUsed("geolocation", (owner) => {
    for (const method of ["getCurrentPosition", "watchPosition"])
      replaceMethod(owner, method, askForPosition);
  });
  whenUsed("credentials", (owner) => {
    for (const method of ["create", "get"]) replaceMethod(owner, method, askForCredential);
  });
  whenUsed("mediaDevices", (owner) => replaceMethod(owner, "getUserMedia", askForMedia));
  whenUsed("serviceWorker", () => watch(globalThis.PushManager?.prototype, "subscribe", "notifications"));
  for (const method of ["getUserMedia", "webkitGetUserMedia"])
    replaceMethod(Navigator.prototype, method, askForMedia);
  watch(Navigator.prototype, "requestMIDIAccess", "device");
  watch(globalThis.Notification, "requestPermission", "notifications");
  watch(globalThis, "queryLocalFonts", "fonts");
  watch(globalThis, "getScreenDetails", "screens");
}
