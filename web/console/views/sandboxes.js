// Sandboxes, running and lately ended, and what each printed.
import { Listing } from "../listing.js";
import { make } from "../shared.js";
import {
  attempt,
  badge,
  emptyState,
  link,
  page,
  problemLine,
  sessionLink,
  when,
  whileVisible,
} from "../widgets.js";

/** @param {{ended_at: string | null, fault: string | null, session_id: string | null}} sandbox */
function stateOf({ ended_at, fault, session_id }) {
  if (fault) return make("span", "", badge("bad", "failed"), ` ${fault}`);
  if (ended_at) return badge("plain", "ended");
  return session_id ? badge("busy", "in use") : badge("good", "warm");
}

/**
 * @param {import("../shared.js").GatewayClient} client
 * @param {string} sessionId or "" for all
 * @param {HTMLElement} empty
 */
export function sandboxListing(client, sessionId, empty) {
  return new Listing(client, {
    path: () => `/api/sandboxes?session_id=${encodeURIComponent(sessionId)}`,
    headings: ["Output of", "Kind", "State", "Started", ...(sessionId ? [] : ["Session"])],
    /** @param {any} sandbox */
    row: (sandbox) => [
      link(`#/sandboxes/${sandbox.sandbox_id}`, `${sandbox.sandbox_id.slice(0, 10)}…`),
      sandbox.kind,
      stateOf(sandbox),
      when(sandbox.started_at),
      ...(sessionId ? [] : [sessionLink(sandbox.session_id)]),
    ],
    empty,
  });
}

/** @param {import("../context.js").Context} context */
function outputView({ client, signal, id }) {
  const problem = problemLine();
  const facts = make("p", "actions");
  const body = make("div", "");
  let drawn = "";
  whileVisible(signal, () =>
    attempt(problem, async () => {
      const sandbox = await client.request("GET", `/api/sandboxes/${encodeURIComponent(id)}`);
      if (JSON.stringify(sandbox) === drawn) return;
      drawn = JSON.stringify(sandbox);
      facts.replaceChildren(stateOf(sandbox), make("span", "quiet", id), sessionLink(sandbox.session_id));
      body.replaceChildren(
        sandbox.output
          ? make("pre", "output", sandbox.output)
          : emptyState(
              "It has printed nothing",
              "Only the agent's warnings and Chromium's errors come here.",
            ),
      );
    }),
  );
  return page("Sandbox output", [], problem, facts, body);
}

/** @param {import("../context.js").Context} context */
export function sandboxesView(context) {
  if (context.id) return outputView(context);
  const empty = emptyState("No sandboxes yet", "One starts with the first intent.");
  return page("Sandboxes", [], sandboxListing(context.client, "", empty).follow(context.signal).element);
}
