// Tries an address and a key, and says in plain words what is wrong with them.

const ANSWER_LIMIT_MS = 6000;

/** @param {string} typed */
function addressIn(typed) {
  const text = typed.trim();
  const isLocal = /^(localhost|[\d.]+|\[.*\]|[^./]+)(:\d+)?(\/|$)/.test(text);
  const address = URL.parse(/^\w+:\/\//.test(text) ? text : `${isLocal ? "http" : "https"}://${text}`);
  if (!address || !/^https?:$/.test(address.protocol) || address.hostname.includes("%"))
    throw new Error("That is not a web address. Write it like http://127.0.0.1:8787.");
  return address.origin + address.pathname.replace(/\/+$/, "");
}

/** @param {string} typed */
function keyIn(typed) {
  const key = typed
    .trim()
    .replace(/^Bearer\s+/i, "")
    .replace(/^["'](.*)["']$/, "$1");
  if (key.startsWith("sk-"))
    throw new Error("That looks like a model's key, which belongs in the gateway alone. Use a Glovebox key.");
  if (!/^[ -~]+$/.test(key)) throw new Error("The key has a character that no key has. Copy it again.");
  return key;
}

/**
 * @param {string} url
 * @param {RequestInit} [options]
 */
async function ask(url, options) {
  try {
    const signal = AbortSignal.timeout(ANSWER_LIMIT_MS);
    const response = await fetch(url, { ...options, credentials: "omit", cache: "no-store", signal });
    return { response, body: await response.json().catch(() => undefined) };
  } catch {
    throw new Error(
      `Nothing answers at ${new URL(url).origin}. Check the address, and that the gateway is running.`,
    );
  }
}

/**
 * @param {string} url
 * @returns {Promise<boolean>}
 */
function takesWebSockets(url) {
  const socket = new WebSocket(`${url.replace(/^http/, "ws")}/api/browsers/connect`);
  return new Promise((resolve) => {
    socket.onopen = () => resolve(true);
    socket.onerror = () => resolve(false);
    setTimeout(resolve, ANSWER_LIMIT_MS, false);
  }).finally(() => socket.close());
}

/**
 * @param {string} typedAddress
 * @param {string} typedKey
 * @returns {Promise<import("../messages.js").Settings>}
 */
export async function checkSettings(typedAddress, typedKey) {
  const [gatewayUrl, key] = [addressIn(typedAddress), keyIn(typedKey)];
  // The key is sent only to what has shown itself to be a gateway.
  const { body: health } = await ask(`${gatewayUrl}/healthz`);
  if (health?.status !== "ok" || !health.version)
    throw new Error(
      `Something answers at ${gatewayUrl}, but it is not a Glovebox gateway. Check the address.`,
    );
  const { response, body } = await ask(`${gatewayUrl}/api/browsers`, {
    headers: { Authorization: `Bearer ${key}` },
  });
  if (response.status === 401)
    throw new Error("The gateway does not take this key. It is wrong, expired or revoked.");
  if (!response.ok)
    throw new Error(body?.error?.message ?? `The gateway answered with HTTP status ${response.status}.`);
  if (await takesWebSockets(gatewayUrl)) return { gatewayUrl, key };
  // Chrome names an extension's origin only on a request that is no GET.
  const { headers } = (await ask(`${gatewayUrl}/healthz`, { method: "POST" })).response;
  throw new Error(
    headers.has("Access-Control-Allow-Origin")
      ? "The gateway answers, but a WebSocket does not get through. A proxy in front of it must pass on the Upgrade header."
      : `The gateway refuses this extension. Add "${location.origin}" to allowed_origins in its [server] settings.`,
  );
}
