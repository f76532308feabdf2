// The secrets of this frame's site, and how they are kept out of all that is read from it.

/** @typedef {{name: string, value: string}} Secret */

/** 0 in a session with no secrets. */
export let secretsVersion = 0;
/** @type {Secret[]} longest first */
let knownSecrets = [];
/** @type {RegExp | undefined} group N matches the Nth secret, or its placeholder */
let secretPattern;
/** @type {WeakMap<Element, string>} fields that were given a secret, and the text that stood for it */
export const secretFields = new WeakMap();

/** @param {string} text */
export function escapedForPattern(text) {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/**
 * @param {number} version
 * @param {Secret[]} secrets
 */
export function learnSecrets(version, secrets) {
  secretsVersion = version;
  knownSecrets = secrets;
  // Pages add spaces and dashes to numbers, and take them out.
  const spellings = secrets.map(({ name, value }) => {
    const characters = [...(value.replace(/[\s-]/g, "") || value)];
    return `(\\{\\{${name}\\}\\}|${characters.map(escapedForPattern).join("[\\s-]*")})`;
  });
  secretPattern = spellings.length > 0 ? new RegExp(spellings.join("|"), "giu") : undefined;
}

/**
 * This comes before any search or cut, so that neither can give a secret away piece by piece.
 * @param {string} text
 */
export function withoutSecrets(text) {
  if (!secretPattern) return text;
  return text.replace(secretPattern, (_, ...groups) => `{{${knownSecrets[groups.findIndex(Boolean)].name}}}`);
}

/** @param {string} text */
export function holdsSecret(text) {
  return withoutSecrets(text) !== text;
}

/** @param {string} text */
export function hasPlaceholder(text) {
  return secretsVersion > 0 && /\{\{[\w-]+\}\}/.test(text);
}
