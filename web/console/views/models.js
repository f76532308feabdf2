// Tries the configured models, so that a wrong key, header or API shows before the first intent does.
import { button, make } from "../shared.js";
import { attempt, badge, emptyState, page, problemLine, table } from "../widgets.js";

/** @type {Record<string, "good" | "bad" | "plain">} */
const TONES = { works: "good", fails: "bad", untried: "plain" };

/** @param {{model: string, status: string, message: string}} finding */
const row = ({ model, status, message }) => [model, badge(TONES[status], status), message];

/** @param {import("../context.js").Context} context */
export function modelsView({ client }) {
  const problem = problemLine();
  const advice = emptyState(
    "Do the models work?",
    "The check makes two small calls to the default model and to each fallback, and says what they cost.",
  );
  const body = make("div", "", advice);
  const run = async () => {
    check.disabled = true;
    body.replaceChildren(emptyState("Checking…", "A model that thinks may take a minute."));
    let shown = advice;
    await attempt(problem, async () => {
      const { items } = await client.request("POST", "/api/models/check");
      shown = make("div", "card", table(["Model", "Status", "Finding"], items.map(row)));
    });
    body.replaceChildren(shown);
    check.disabled = false;
  };
  const check = button("button is-primary", run, "Check the models");
  return page("Models", [check], problem, body);
}
