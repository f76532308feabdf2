// What was spent on models, by day, model and key.
import { barChart } from "../chart.js";
import { formatCost, make } from "../shared.js";
import { attempt, emptyState, field, page, problemLine, select, table } from "../widgets.js";

/** @typedef {{day: string, key_id: string, subject: string | null, model: string} & Record<string, any>} Line */

const DAY_MS = 86400000;
const TOKEN_KINDS = {
  input_tokens: "Input",
  output_tokens: "Output",
  cache_read_tokens: "Cache read",
  cache_write_tokens: "Cache write",
};
const MOST_MODELS_CHARTED = 5;

/** @param {number} count */
const compact = (count) => count.toLocaleString(undefined, { notation: "compact", maximumFractionDigits: 1 });

/** @param {Line[]} lines @param {string} amount */
const sum = (lines, amount) => lines.reduce((total, line) => total + line[amount], 0);

/** @param {Line[]} lines */
const tokensOf = (lines) => Object.keys(TOKEN_KINDS).reduce((total, kind) => total + sum(lines, kind), 0);

/** @param {Line[]} lines */
const costOf = (lines) =>
  formatCost(
    sum(lines, "cost_usd"),
    lines.every((line) => line.has_price),
  );

/**
 * Sorted by cost, highest first.
 * @param {Line[]} lines
 * @param {(line: Line) => string} nameOf
 */
function grouped(lines, nameOf) {
  return [...Map.groupBy(lines, nameOf)].sort(([, a], [, b]) => sum(b, "cost_usd") - sum(a, "cost_usd"));
}

/**
 * @param {import("../shared.js").GatewayClient} client
 * @param {string} path
 */
async function everyItem(client, path) {
  const items = [];
  for (let cursor = ""; cursor !== null; ) {
    const page = await client.request("GET", `${path}limit=1000&cursor=${cursor}`);
    items.push(...page.items);
    cursor = page.next_cursor;
  }
  return items;
}

/**
 * @param {Line[]} lines
 * @param {string[]} days
 * @param {Map<string, string>} keyNames
 */
function report(lines, days, keyNames) {
  /** @param {Line[]} some @param {string} amount */
  const daily = (some, amount) => {
    const byDay = Map.groupBy(some, (line) => line.day);
    return days.map((day) => sum(byDay.get(day) ?? [], amount));
  };
  const byModel = grouped(lines, (line) => line.model);
  const charted = byModel.slice(0, MOST_MODELS_CHARTED).map(([model]) => model);
  const costs = grouped(lines, ({ model }) => (charted.includes(model) ? model : "Others")).map(
    ([name, some]) => ({
      name,
      values: daily(some, "cost_usd"),
    }),
  );
  const tokens = Object.entries(TOKEN_KINDS).map(([kind, name]) => ({ name, values: daily(lines, kind) }));
  /** @param {string} heading @param {[string, Line[]][]} groups */
  const breakdown = (heading, groups) =>
    table(
      [heading, "Calls", "Tokens", "Cost"],
      groups.map(([name, some]) => [
        name,
        sum(some, "model_calls").toLocaleString(),
        compact(tokensOf(some)),
        costOf(some),
      ]),
    );
  /** @param {string} label @param {string} value */
  const figure = (label, value) =>
    make("p", "card figure", make("span", "quiet", label), make("strong", "", value));
  const unconfirmed = sum(lines, "unconfirmed_usd");
  return [
    make(
      "div",
      "fields",
      figure("Cost", costOf(lines)),
      figure("Model calls", sum(lines, "model_calls").toLocaleString()),
      figure("Tokens", compact(tokensOf(lines))),
      unconfirmed > 0 ? figure("At most, for calls cut off", formatCost(unconfirmed)) : "",
    ),
    make(
      "div",
      "pair",
      barChart("Cost by day", days, costs, (usd) => formatCost(usd)),
      barChart("Tokens by day", days, tokens, compact),
      make("div", "card", breakdown("Model", byModel)),
      make(
        "div",
        "card",
        breakdown(
          "Key",
          grouped(lines, (line) => keyNames.get(line.key_id) ?? line.key_id),
        ),
      ),
    ),
  ];
}

/** @param {import("../context.js").Context} context */
export function usageView({ client, grants }) {
  const period = select([
    ["14", "14 days"],
    ["30", "30 days"],
    ["90", "90 days"],
  ]);
  const problem = problemLine();
  const body = make("div", "stack");
  const load = () =>
    attempt(problem, async () => {
      const length = Number(period.value);
      const days = Array.from({ length }, (_, at) =>
        new Date(Date.now() - (length - 1 - at) * DAY_MS).toISOString().slice(0, 10),
      );
      const lines = await everyItem(client, `/api/usage?from=${days[0]}&`);
      const keys = grants.includes("admin") ? await everyItem(client, "/api/keys?") : [];
      if (length !== Number(period.value)) return;
      const names = new Map(keys.map(({ key_id, name }) => [key_id, `${name} (${key_id.slice(0, 10)}…)`]));
      const empty = emptyState(
        "No model calls in this period",
        "Direct intents and tool calls use no model, and cost nothing.",
      );
      body.replaceChildren(...(lines.length > 0 ? report(lines, days, names) : [empty]));
    });
  period.addEventListener("change", load);
  load();
  return page("Usage", [field("Period, in UTC", period)], problem, body);
}
