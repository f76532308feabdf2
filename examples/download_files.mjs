// Runs an intent, and saves what the browser downloaded in this folder: download_files.mjs URL INTENT
import { writeFile } from "node:fs/promises";
import { argv, env, stdout } from "node:process";
import { GatewayClient } from "glovebox-client";

const [url, intent] = argv.slice(2);
const client = new GatewayClient({
  url: env.GLOVEBOX_URL ?? "http://127.0.0.1:8787",
  key: env.GLOVEBOX_KEY ?? "",
});

for await (const { name, data } of client.stream({ intent, url })) {
  if (name === "text") stdout.write(data.delta);
  if (name !== "done") continue;
  if (data.error) throw new Error(data.error.message);
  for (const path of data.files) {
    const file = await client.files.read(data.session_id, path);
    // The site chose the name, so it may not replace a file that is here.
    await writeFile(`./${path.split("/").at(-1)}`, file.stream(), { flag: "wx" });
    console.log(`\nSaved ${path}, ${file.size} bytes.`);
  }
}
