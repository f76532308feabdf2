// Standing in for the browser's functions, and telling the agent. src/agent/browser/chromium/desktop.cpp listens.

const BINDING = "gloveboxDesktop";
const binding = Reflect.get(globalThis, BINDING);
const { stringify } = JSON;
Reflect.deleteProperty(globalThis, BINDING);

/** False if this window has run the script already. */
export const isConnected = typeof binding === "function";

/** @param {{kind: string} & Record<string, unknown>} notice */
export function tell(notice) {
  binding(stringify(notice));
}

/**
 * Replaces a method, if there is one. It keeps its name and length, which libraries look at.
 * @param {any} owner
 * @param {string} name
 * @param {(original: (...given: any[]) => any, ...given: any[]) => unknown} replacement
 */
export function replaceMethod(owner, name, replacement) {
  if (typeof owner?.[name] !== "function") return;
  owner[name] = new Proxy(owner[name], {
    apply: (method, self, given) => replacement((...passed) => Reflect.apply(method, self, passed), ...given),
  });
}

/**
 * Waits until the page reads a part of `navigator`, since making them all would slow every page down.
 * @param {string} name
 * @param {(prototype: object) => void} change
 */
export function whenUsed(name, change) {
  const { get } = Object.getOwnPropertyDescriptor(Navigator.prototype, name) ?? {};
  if (!get) return;
  let isChanged = false;
  /** @type {ProxyHandler<() => unknown>} */
  const handler = {
    apply(getter, self) {
      const part = Reflect.apply(getter, self, []);
      if (part && !isChanged) {
        isChanged = true;
        change(Object.getPrototypeOf(part));
      }
      return part;
    },
  };
  Object.defineProperty(Navigator.prototype, name, { get: new Proxy(get, handler) });
}
