// The limits that a batch is begun or retried with.
import { make } from "../shared.js";
import { numberValue } from "./values.js";

/** @param {{concurrency?: number, max_cost_usd?: number | null}} batch */
export function limitFields({ concurrency, max_cost_usd }) {
  const rows = numberValue("Rows at a time", concurrency, { min: "1", placeholder: "4" });
  const budget = numberValue("Budget in dollars", max_cost_usd ?? undefined, {
    min: "0",
    step: "any",
    placeholder: "No limit",
  });
  return {
    element: make("div", "fields", rows.element, budget.element),
    /** @returns {Record<string, number | undefined>} */
    read: () => ({ concurrency: rows.read(), max_cost_usd: budget.read() }),
  };
}
