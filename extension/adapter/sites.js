// Which site an address belongs to, and the gateway's host lists.

const LOCAL_HOST =
  /^[^.]*$|\.(localhost|local|internal)$|^(0|10|127|169\.254|192\.168|172\.(1[6-9]|2\d|3[01]))\.[\d.]+$/;

/** @param {string} url */
export function isBlank(url) {
  return url === "" || url.startsWith("about:");
}

/** @param {string} url its host and port, with no "www." */
export function siteOf(url) {
  const address = URL.parse(url.replace(/^blob:/, ""));
  return address?.protocol.startsWith("http")
    ? address.host.replace(/^www\./, "")
    : (address?.protocol ?? "");
}

/**
 * @param {string} host
 * @returns {string | undefined} the address as 32 or 128 binary digits
 */
function bitsOf(host) {
  /** @param {string[]} parts @param {number} radix @param {number} width */
  const joined = (parts, radix, width) =>
    parts.map((part) => Number.parseInt(part, radix).toString(2).padStart(width, "0")).join("");
  if (/^\d+\.\d+\.\d+\.\d+$/.test(host)) return joined(host.split("."), 10, 8);
  const shortest = URL.parse(`http://[${host.replace(/[[\]]/g, "")}]`)?.hostname.slice(1, -1);
  if (!shortest) return undefined;
  const [head, tail = ""] = shortest
    .split("::")
    .map((half) => joined(half.split(":").filter(Boolean), 16, 16));
  return head + tail.padStart(128 - head.length, "0");
}

/**
 * @param {string} entry
 * @param {URL} address
 */
function entryMatches(entry, address) {
  const [, name, prefix, port] =
    /^(\[.*\]|[^:/]+)(?:\/(\d+))?(?::(\d+))?$/.exec(entry) ?? /^([^/]+)(?:\/(\d+))?$/.exec(entry) ?? [];
  if (!name || (port && port !== (address.port || (address.protocol === "https:" ? "443" : "80"))))
    return false;
  const host = address.hostname.replace(/\.$/, "");
  if (name === "*") return !LOCAL_HOST.test(host);
  const [range, bits] = [bitsOf(name), bitsOf(host === "localhost" ? "127.0.0.1" : host)];
  if (range) return bits?.length === range.length && bits.startsWith(range.slice(0, Number(prefix ?? 128)));
  const domain = URL.parse(`http://${name}`)?.hostname.replace(/\.$/, "");
  return host === domain || host.endsWith(`.${domain}`);
}

/**
 * @param {string[][]} lists
 * @param {string} url
 */
export function isInAllLists(lists, url) {
  const address = URL.parse(url.replace(/^blob:/, ""));
  return lists.every((list) => address && list.some((entry) => entryMatches(entry.trim(), address)));
}
