// Keeps what a person typed during a takeover out of all that is read from the page.
import { reveal } from "./revealed.js";
import { isEditor, isPassword, isTextInput } from "./roles.js";
import { secretFields } from "./secrets.js";
import { childrenOf } from "./tree.js";
import { fieldValue } from "./values.js";

/** @type {Element[]} */
let lastFilledFields = [];

/**
 * @param {Element} element
 * @returns {Element[]}
 */
function filledWithin(element) {
  if (isTextInput(element) || isEditor(element))
    return fieldValue(element).trim() && !isPassword(element) ? [element] : [];
  return [...childrenOf(element)].flatMap((child) => (child instanceof Element ? filledWithin(child) : []));
}

export async function filledFields() {
  await reveal();
  lastFilledFields = filledWithin(document.documentElement);
  return { values: lastFilledFields.map((field) => fieldValue(field).trim()) };
}

/** @param {{hide: boolean[]}} request for each of those that `filledFields` gave */
export async function hideFields({ hide }) {
  for (const [at, field] of lastFilledFields.splice(0).entries()) {
    if (hide[at]) secretFields.set(field, "{{typed}}");
  }
  return {};
}
