// Prints each event of a turn as JSON, and reads its answers: follow_turn.js BODY [IDEMPOTENCY_KEY]
import { createInterface } from "node:readline";
import { GatewayClient } from "glovebox-client";

const client = new GatewayClient({ url: process.env.GLOVEBOX_URL, key: process.env.GLOVEBOX_KEY });
const input = createInterface({ input: process.stdin });
const lines = input[Symbol.asyncIterator]();
const onQuestion = async () => {
  console.log(JSON.stringify({ name: "asked" }));
  return (await lines.next()).value;
};

for await (const event of client.stream(JSON.parse(process.argv[2]), {
  onQuestion,
  idempotencyKey: process.argv[3],
})) {
  console.log(JSON.stringify(event));
}
input.close();
