// Keeps what a person typed during a takeover out of all that is read from the page.
import { secretFields } from "../base/secrets.js";
import { isPassword } from "../dom/passwords.js";
import { reveal } from "../dom/revealed.js";
import { isEditor, isTextInput } from "../dom/roles.js";
import { childrenOf } from "../dom/tree.js";
import { fieldValue } from "../dom/values.js";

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

async function filledFields() {
  await reveal();
  lastFilledFields = filledWithin(document.documentElement);
  return { values: lastFilledFields.map((field) => fieldValue(field).trim()) };
}

/** @param {{hide: boolean[]}} request for each of those that `filledFields` gave */
async function hideFields({ hide }) {
  for (const [at, field] of lastFilledFields.splice(0).entries()) {
    if (hide[at]) secretFields.set(field, "{{typed}}");
  }
  return {};
}

/** @type {import("../tool.js").Tool} */
export const tool = {
  queries: {
    filledFields: { answer: filledFields },
    hideFields: { answer: hideFields },
  },
};
