// The audit log of security events.
import { Listing } from "../listing.js";
import { make } from "../shared.js";
import { badge, emptyState, field, page, select, sessionLink, when } from "../widgets.js";

const FAILURES = ["sign_in_failed", "refused", "limit_hit", "host_blocked"];
const CHANGES = [
  "key_created",
  "key_rotated",
  "key_revoked",
  "token_issued",
  "approval_requested",
  "approval_resolved",
  "takeover_began",
  "takeover_ended",
  "devtools_attached",
  "session_ended_by_admin",
  "reloaded",
];

/** @param {string} kind */
const inWords = (kind) => kind.replaceAll("_", " ");

/**
 * The entry for a key or a token ends with its terms as JSON.
 * @param {string} kind
 * @param {string} message
 */
function readable(kind, message) {
  const at = message.indexOf("{");
  try {
    if (!/^(key|token)_/.test(kind)) return message;
    const terms = Object.entries(JSON.parse(message.slice(at))).filter(
      ([, value]) => value && value !== "none",
    );
    return (
      message.slice(0, at) +
      terms.map(([name, value]) => `${inWords(name)}: ${[value].flat().join(", ")}`).join("; ")
    );
  } catch {
    return message; // it was cut short
  }
}

/** @param {any} entry */
function row({ time, kind, message, key_id, subject, address, session_id, skipped }) {
  const what = make("div", "lead", readable(kind, message));
  if (skipped > 0) what.append(make("p", "quiet", `${skipped} more of this kind were left out.`));
  const who = [key_id, subject, address].filter(Boolean).join(", ");
  return [
    when(time),
    badge(FAILURES.includes(kind) ? "bad" : "plain", inWords(kind)),
    what,
    who,
    sessionLink(session_id),
  ];
}

/** @param {import("../context.js").Context} context */
export function auditView({ client, signal }) {
  const kind = select([["", "All"]]);
  kind.append(...[...FAILURES, ...CHANGES].map((name) => new Option(inWords(name), name)));
  const listing = new Listing(client, {
    path: () => `/api/audit?kind=${kind.value}`,
    headings: ["Time", "Kind", "What", "Who", "Session"],
    row,
    empty: emptyState(
      "Nothing recorded",
      "Failed sign-ins, refusals, approvals, takeovers and changes of keys show here.",
    ),
  });
  kind.addEventListener("change", () => listing.reload());
  return page("Audit trail", [field("Kind", kind)], listing.follow(signal).element);
}
