// A user's program that takes each route of the JavaScript client, in Node or in a page.
import { GatewayClient, GatewayError, TurnError } from "glovebox-client";

const DEMO_URL = "http://demo.glovebox.internal/";

function same(got, wanted) {
  const [one, other] = [JSON.stringify(got), JSON.stringify(wanted)];
  if (one !== other) throw new Error(`${one} is not ${other}`);
}

async function all(items, pick = (item) => item) {
  const taken = [];
  for await (const item of items) taken.push(pick(item));
  return taken;
}

async function useFiles(client, id) {
  const path = "in/å 100%?#.bin";
  same((await client.files.write(id, path, new Uint8Array([0, 255, 13]))).size, 3);
  same([...new Uint8Array(await (await client.files.read(id, path)).arrayBuffer())], [0, 255, 13]);
  same(await all(client.files.list(id), (file) => file.path), [path]);
}

async function useASession(client) {
  const { session_id } = await client.sessions.create({ locale: "nb-NO" });
  same((await all(client.sessions.list(), (each) => each.session_id)).includes(session_id), true);
  await useFiles(client, session_id);
  same((await client.sessions.tool(session_id, "browser_navigate", { url: DEMO_URL })).isError, false);
  same((await client.sessions.devtoolsUrl(session_id)).includes(`/${session_id}/cdp?token=`), true);

  const done = await client.run(
    { intent: "choose", session_id, confirm: "all", output_schema: { type: "object" } },
    {
      onApproval: async ({ approval_id }) =>
        (await client.approvals()).some((each) => each.approval_id === approval_id),
      onQuestion: ({ choices }) => choices.at(-1),
    },
  );
  same(done.output.colour, "Green");
  const history = await all(client.events(session_id, { follow: false }));
  same(
    history.filter(({ name }) => name.endsWith("_resolved")).map(({ data }) => data.reason),
    ["answered", "approved"],
  );
  same(await client.questions(), []);
  same((await client.cancel(done)).cancelled, false);

  const intent = { intent: "go to http://nowhere.invalid/", session_id, confirm: "none" };
  const turn = await client.begin(intent, { idempotencyKey: session_id });
  const failure = await client.run(intent, { idempotencyKey: session_id }).catch((problem) => problem);
  same(
    [failure instanceof TurnError, failure.code, failure.done.turn_id],
    [true, "step_failed", turn.turn_id],
  );
  same((await client.sessions.suspend(session_id)).has_sandbox, false);
  await client.sessions.delete(session_id);
  const refusal = await client.sessions.get(session_id).catch((problem) => problem);
  same([refusal instanceof GatewayError, refusal.code, refusal.status], [true, "not_found", 404]);
}

async function useRuns(client) {
  const { run_id } = await client.runs.start("tour", { name: "Ada" });
  const run = await client.runs.wait(run_id, { onApproval: ({ summary }) => summary.startsWith("Sign up") });
  same([run.status, run.input], ["completed", { name: "Ada" }]);
  const unwanted = await client.runs.start("tour", { name: "Bob" });
  await client.runs.cancel(unwanted.run_id);
  await client.runs.wait(unwanted.run_id);
  same((await client.runs.get(unwanted.run_id)).status, "cancelled");
  for (const each of await all(client.runs.list({ task: "tour" }))) await client.runs.delete(each.run_id);
  same(await all(client.runs.list({ task: "tour" })), []);
}

async function useBatches(client) {
  const rows = new Blob(["Name,Age\nAda,36\nBjørn,41\n"]);
  const { batch_id } = await client.batches.start("tour", rows, { concurrency: 1, max_cost_usd: 1 });
  same((await client.batches.wait(batch_id)).counts.completed, 2);
  same(await all(client.batches.results(batch_id, { status: "completed" }), (row) => row.input.name), [
    "Ada",
    "Bjørn",
  ]);
  same(
    (await new Blob(await all(client.batches.csv(batch_id))).text()).split("\n")[2].includes("Bjørn"),
    true,
  );
  same((await client.batches.retry(batch_id, { statuses: ["cancelled"] })).retried, 0);

  const many = Array.from({ length: 250 }, (_, index) => ({ name: `${index}` }));
  const unwanted = await client.batches.start("tour", many);
  same((await client.batches.cancel(unwanted.batch_id)).status, "cancelled");
  same((await client.batches.get(unwanted.batch_id)).counts.total, 250);
  same(await all(client.batches.results(unwanted.batch_id), (row) => row.input), many);
  for (const each of await all(client.batches.list({ task: "tour" })))
    await client.batches.delete(each.batch_id);
  same(await all(client.batches.list({ task: "tour" })), []);
}

async function useTasks(client) {
  const { version } = await client.tasks.put("tour", {
    parameters: { type: "object", properties: { name: { type: "string" } } },
    steps: [{ intent: `fill Name with \${name}`, url: DEMO_URL, approval: "Sign up?" }],
    rows_per_session: 10,
  });
  await useRuns(client);
  const task = await client.tasks.get("tour", { version });
  task.steps[0].approval = false;
  same((await client.tasks.put("tour", task)).version, version + 1);
  await useBatches(client);
  await client.tasks.delete("tour");
  same((await all(client.tasks.list(), (each) => each.name)).includes("tour"), false);
}

export async function tour(url, key) {
  const client = new GatewayClient({ url, key: async () => key });
  await useASession(client);
  await useTasks(client);
  return (await client.request("GET", "/api/me")).name;
}

if (globalThis.process) console.log(await tour(process.env.GLOVEBOX_URL, process.env.GLOVEBOX_KEY));
