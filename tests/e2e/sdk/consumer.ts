// A user's program, which must pass tsc with the package's declarations. So must each expected error fail.
import { type Approval, GatewayClient, GatewayError, type Run, TurnError } from "glovebox-client";

const client = new GatewayClient({ url: "http://127.0.0.1:8787", key: async () => "token" });
const onApproval = (approval: Approval) => approval.summary.includes("Submit");

export async function readPrices(): Promise<number[] | string> {
  try {
    return (await client.run<number[]>({ intent: "prices", output_schema: {} }, { onApproval })).output;
  } catch (problem) {
    if (problem instanceof TurnError) return problem.done.session_id;
    if (problem instanceof GatewayError) return problem.code;
    throw problem;
  }
}

export async function* words(): AsyncGenerator<string> {
  for await (const event of client.stream({ intent: "speak" }, { onQuestion: ({ choices }) => choices[0] })) {
    if (event.name === "text") yield event.data.delta;
    // @ts-expect-error: only text has a delta
    if (event.name === "done") yield event.data.delta;
  }
}

export async function failedRows(file: Blob): Promise<AsyncIterable<Run<string>>> {
  await client.tasks.put("sign-up", { steps: [{ intent: "sign up", retries: 1 }] });
  const batch = await client.batches.start("sign-up", file, { concurrency: 2 });
  return client.batches.results<string>(batch.batch_id, { status: "failed" });
}

export async function mistakes() {
  // @ts-expect-error: no such field
  await client.run({ intent: "look", link: "example.com" });
  // @ts-expect-error: no such value
  await client.sessions.create({ confirm: "some" });
  // @ts-expect-error: a task needs steps
  await client.tasks.put("empty", {});
  // @ts-expect-error: an approval's answer is a boolean
  await client.runs.wait("run_1", { onApproval: () => "yes" });
  // @ts-expect-error: no such member
  (await client.batches.get("batch_1")).counts.lost;
}
