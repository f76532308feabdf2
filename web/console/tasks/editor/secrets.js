// The editor's secrets. The gateway never gives their values back.
import { make } from "../../shared.js";
import { choiceValue, exactValue, textValue, wordsValue } from "../values.js";
import { byName, repeated } from "./parts.js";

/** @type {[unknown, string][]} */
const KINDS = [
  ["value", "A password or text"],
  ["totp", "A TOTP seed"],
];

/** @param {{name?: string, secret: Record<string, unknown>, isStored: boolean}} item */
function secretPart({ name, secret, isStored } = { secret: {}, isStored: false }) {
  const { domains, value, totp, ...rest } = secret;
  const named = textValue("Name", name, { required: true, placeholder: "PASSWORD" });
  const sites = wordsValue("Domains", domains, { required: true, placeholder: "login.example.com" });
  const given = exactValue("Value", totp ?? value, { type: "password", autocomplete: "new-password" });
  const kind = choiceValue("The value is", totp ? "totp" : "value", KINDS);
  const element = make("div", "fields", named.element, sites.element, given.element, kind.element);

  // The gateway keeps a stored value only under the same name, and for the same domains.
  const askForValue = () => {
    const isSame = named.read() === name && JSON.stringify(sites.read()) === JSON.stringify(domains);
    const placeholder = isStored ? (isSame ? "Stored. Type to replace it" : "Give it again") : "Missing";
    Object.assign(given.control, {
      required: !name || (isStored && !isSame),
      placeholder: name ? placeholder : "",
    });
  };
  element.addEventListener("input", askForValue);
  askForValue();
  return {
    element,
    read: () => [named.read(), { ...rest, domains: sites.read(), [kind.read()]: given.read() }],
  };
}

/**
 * @param {Record<string, Record<string, unknown>>} secrets
 * @param {(name: string) => boolean} isStored
 * @returns {import("./parts.js").Part}
 */
export function secretsPart(secrets, isStored) {
  const items = Object.entries(secrets).map(([name, secret]) => ({ name, secret, isStored: isStored(name) }));
  const list = repeated("Secret", items, secretPart);
  const read = () => {
    const entries = list.read();
    return entries.length > 0 ? byName("secrets", entries) : undefined;
  };
  return { element: list.element, read };
}
