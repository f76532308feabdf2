// A script's browser.find: this frame's controls with a role and a name, as data.
import { Refusal } from "../base/calls.js";
import { withoutSecrets } from "../base/secrets.js";
import { withFadingSections } from "../dom/fading.js";
import { markupHint } from "../dom/names.js";
import { isPassword } from "../dom/passwords.js";
import { frameIdOf, reveal } from "../dom/revealed.js";
import { CHECKED_ROLES, CONTROL_ROLES, checkedState, FIELD_ROLES, isReadOnly } from "../dom/roles.js";
import { pageRoot } from "../dom/tree.js";
import { readableValue } from "../dom/values.js";
import { scopeOf, visibleText } from "../dom/visibility.js";
import { choicesIn, frameOf } from "../fields/chips.js";
import { statesOf, validityOf } from "../outline/item_text.js";
import { allMatches, markupTestFor } from "../outline/matching.js";
import { omissionsUnder } from "../outline/omissions.js";
import { flatten } from "../outline/outline.js";
import { placeOf, ROWS } from "../outline/places.js";
import { handOverRefs, refFor } from "../outline/refs.js";
import { appendPart, siftedOutline } from "../outline/sieve.js";
import { refNumber, resolveAnchors } from "../outline/targets.js";
import { itemsWithin } from "../outline/within.js";

/** @typedef {import("../outline/outline.js").Item} Item */

const MAX_CONTROLS = 5000;
const ROW_LIMIT = 1000;

/**
 * @param {Element} root
 * @param {string} name
 * @param {(items: Item[]) => Item[]} wantedAmong
 */
async function itemsIn(root, name, wantedAmong) {
  /** @type {Item[]} */
  const whole = [];
  let count = 0;
  for await (const { items } of siftedOutline(root, name ? markupTestFor(name) : () => true)) {
    count += wantedAmong(flatten(items)).length;
    if (count > MAX_CONTROLS)
      throw new Refusal('Over 5,000 controls match. Give a role, a name or "within", or use browser.rows.');
    appendPart(whole, items);
  }
  return flatten(whole);
}

/** @param {Item} item A drawn select shows its choices beside its input, which stays empty. */
function drawnChoices({ element, role }) {
  const choices = role === "combobox" && frameOf(element) !== element ? choicesIn(element) : [];
  return choices.map(({ name }) => name).join(", ");
}

/** @param {Item} item */
function asData(item) {
  const { element, role, name } = item;
  const isField = FIELD_ROLES.has(role) && !CHECKED_ROLES.has(role);
  const value = element instanceof HTMLAnchorElement ? withoutSecrets(element.href) : "";
  const checked = checkedState(element);
  const state = statesOf(item);
  if (checked) state.push(checked === "mixed" ? checked : CHECKED_ROLES.has(role) ? "checked" : "pressed");
  if (isField && isReadOnly(element)) state.push("readonly");
  state.push(...validityOf(item));
  const { holder, isRow } = placeOf(element);
  const row =
    element.matches(ROWS) || (role === "clickable" && !isRow)
      ? element
      : isRow
        ? holder
        : element.closest(ROWS);
  return {
    ref: refFor(item),
    role,
    name: name || (CONTROL_ROLES.has(role) ? markupHint(element) : ""),
    value: isField && !isPassword(element) ? readableValue(element) || drawnChoices(item) : value,
    state,
    row: row ? visibleText(scopeOf(row), ROW_LIMIT) : "",
  };
}

/** @param {{role: string, name: string, within?: string}} request */
async function controls({ role, name, within }) {
  await reveal();
  const wantedAmong = (/** @type {Item[]} */ items) =>
    (name ? allMatches(items, name, "any") : items).filter((item) =>
      role ? item.role === role.toLowerCase() : CONTROL_ROLES.has(item.role),
    );
  const anchors = within ? await resolveAnchors(within) : undefined;
  const isInOneFrame = refNumber(within ?? "") !== undefined;
  const all = await withFadingSections(() => itemsIn(pageRoot(), name, anchors ? () => [] : wantedAmong));
  const scoped = anchors && (await itemsWithin(anchors, wantedAmong, () => all, true));
  const chosen = new Set(scoped ? scoped.found : wantedAmong(all));
  const found = all.filter((item) => chosen.has(item));
  handOverRefs(found);
  const enclosed = scoped?.frames ?? [];
  const others = all.flatMap(({ role, element }) =>
    role === "iframe" && !enclosed.includes(element) ? element : [],
  );
  const idsOf = (/** @type {Element[]} */ frames) => frames.flatMap((frame) => frameIdOf(frame) ?? []);
  return {
    controls: found.map(asData),
    isPlaced: !anchors || found.length > 0 || (!anchors.words && anchors.elements.length > 0),
    frames: isInOneFrame ? [] : idsOf(others),
    enclosedFrames: idsOf(enclosed),
    remarks: within ? [] : omissionsUnder(pageRoot()),
  };
}

/** @type {import("../tool.js").Tool} */
export const tool = {
  queries: {
    controls: { answer: controls, inUsersTab: true, inEveryFrame: true },
  },
};
