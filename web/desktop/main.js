// What a desktop browser does around a page: printing, file pickers, permission prompts and the clipboard.
// In the sandbox this runs before each document's own scripts, and among them. So a page can change all that
// it does, and the agent takes what it tells as the page's word.
import { watchCopying } from "./copying.js";
import { isConnected } from "./hooks.js";
import { watchPermissions } from "./permissions.js";
import { providePickers } from "./pickers.js";
import { providePrinting } from "./printing.js";

if (isConnected) {
  providePrinting();
  providePickers();
  watchCopying();
  watchPermissions();
}
