// What the client's calls do not cover: requests with no key, and whole files up and down.
import { GatewayError, make, refusalIn } from "./shared.js";

/** @typedef {(path: string, file: Blob, headers: Record<string, string>) => Promise<any>} Upload */

/**
 * The gateway's JSON, or else its refusal as an error.
 * @param {string} url
 * @param {RequestInit} [request]
 */
export async function answerTo(url, request = {}) {
  const response = await fetch(url, { ...request, credentials: "omit", cache: "no-store" }).catch((cause) => {
    throw new GatewayError("unreachable", `The gateway at ${new URL(url).origin} does not answer.`, {
      cause,
    });
  });
  if (!response.ok) throw await refusalIn(response);
  return response.json();
}

/**
 * Posts a file's own bytes, for as long as that takes.
 * @param {string} root
 * @param {string} key
 * @returns {Upload}
 */
export function uploader(root, key) {
  return (path, body, headers) =>
    answerTo(root + path.slice(1), {
      method: "POST",
      headers: { ...headers, Authorization: `Bearer ${key}` },
      body,
    });
}

/**
 * As plain bytes, so that no file of a page's making is ever opened as a page of this origin.
 * @param {string} name
 * @param {BlobPart} content
 */
export function saveFile(name, content) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(make("a", ""), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}
