// Makes, rotates and revokes keys.
import { Listing } from "../listing.js";
import { make } from "../shared.js";
import {
  attempt,
  confirmingButton,
  emptyState,
  field,
  form,
  input,
  page,
  problemLine,
  showOnce,
  when,
} from "../widgets.js";

const USUAL_GRANTS = ["intent", "sandbox"];
const CDP_NOTE =
  "With cdp, Playwright and other DevTools clients can attach to the browsers of its sessions.";
const OVERLAP_S = 3600;

/**
 * @param {string[]} grants those that the maker has
 * @param {(terms: object) => Promise<unknown>} create
 */
function newKeyForm(grants, create) {
  const name = input({ required: true, placeholder: "Support bot" });
  const domains = input({ placeholder: "Any that the gateway allows" });
  const days = input({ type: "number", min: "1", placeholder: "No end" });
  const boxes = grants.map((value) =>
    input({ type: "checkbox", value, defaultChecked: USUAL_GRANTS.includes(value) }),
  );
  const problem = problemLine();
  const submit = () =>
    attempt(problem, async () => {
      const hosts = domains.value.split(/[\s,]+/).filter(Boolean);
      await create({
        name: name.value.trim(),
        grants: boxes.filter((box) => box.checked).map((box) => box.value),
        allowed_domains: hosts.length > 0 ? hosts : null,
        ttl_s: days.value ? days.valueAsNumber * 86400 : null,
      });
      element.reset();
    });
  const element = form(
    "card",
    submit,
    make("h2", "", "New key"),
    make(
      "div",
      "fields",
      field("Name", name),
      field("Allowed domains", domains),
      field("Days until it expires", days),
    ),
    make(
      "fieldset",
      "choices",
      make("legend", "", "Grants"),
      ...boxes.map((box) => make("label", "", box, box.value)),
    ),
    grants.includes("cdp") ? make("p", "quiet", CDP_NOTE) : "",
    problem,
    make("p", "", make("button", "button is-primary", "Make key")),
  );
  return element;
}

/** @param {import("../context.js").Context} context */
export function keysView({ client, grants }) {
  const problem = problemLine();
  const issued = make("div", "");

  /** @param {{name: string, key: string}} key @param {string} remark */
  const showKey = ({ name, key }, remark = "") => {
    showOnce(issued, `The key “${name}” is shown only this once. ${remark}`, key);
    return listing.reload();
  };

  /** @param {any} key */
  const row = ({ key_id, name, grants, allowed_domains, expires_at, created_at }) => {
    const path = `/api/keys/${key_id}`;
    const rotate = async () =>
      showKey(
        await client.request("POST", `${path}/rotate`, { overlap_s: OVERLAP_S }),
        "The old one works for another hour.",
      );
    const revoke = () => client.request("DELETE", path).then(() => listing.reload());
    const reach = make("div", "", grants.join(", "));
    if (allowed_domains)
      reach.append(make("p", "quiet", `Only on ${allowed_domains.join(", ") || "no site"}`));
    return [
      make("div", "lead", name, make("p", "quiet", key_id)),
      reach,
      when(created_at),
      expires_at ? when(expires_at) : "Never",
      make(
        "div",
        "actions",
        confirmingButton("Rotate", "Rotate now?", () => attempt(problem, rotate)),
        confirmingButton("Revoke", "Revoke for good?", () => attempt(problem, revoke)),
      ),
    ];
  };

  /** @type {Listing<any>} */
  const listing = new Listing(client, {
    path: () => "/api/keys",
    headings: ["Name", "Grants", "Made", "Expires", "Actions"],
    row,
    empty: emptyState("No keys yet", "Make one for each program, so that the owner key can stay put away."),
  });
  listing.reload();
  const maker = newKeyForm(grants, async (terms) =>
    showKey(await client.request("POST", "/api/keys", terms)),
  );
  return page("Keys", [], issued, problem, listing.element, maker);
}
