// The page script as one expression. It comes from the extension's own files, and never from the gateway.
import { PageError } from "./errors.js";

/** @type {string | undefined} */
let source;

export async function pageScript() {
  source ??= await fetch(new URL("page_script.generated.js", import.meta.url)).then(
    (response) => response.text(),
    () => {
      throw new PageError("internal", "The extension has no page script. Run scripts/build-extension.");
    },
  );
  return source;
}
