// Which fields hold a password, or ever did.

/** @type {WeakSet<Node>} "Show password" changes a field's type, but not what it holds. */
const passwordFields = new WeakSet();

/** @type {Set<string>} their names, as a URL's query has them */
export const passwordNames = new Set();

/** @param {Node} field */
export function rememberPassword(field) {
  passwordFields.add(field);
  if (field instanceof HTMLInputElement && field.name && passwordNames.size < 20)
    passwordNames.add(String(new URLSearchParams([[field.name.slice(0, 100), ""]])).slice(0, -1));
}

/** @param {Element} element */
export function isPassword(element) {
  const masked =
    element.matches('input[type="password" i], input[autocomplete*="-password" i]') ||
    /disc|circle|square/.test(getComputedStyle(element).getPropertyValue("-webkit-text-security"));
  if (masked) rememberPassword(element);
  return passwordFields.has(element);
}
