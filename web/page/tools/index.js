// The page side of every tool, one line each. ../tool.js says what a module declares.
export { tool as click } from "./click.js";
export { tool as drag } from "./drag.js";
export { tool as fill } from "./fill.js";
export { tool as frames } from "./frames.js";
export { tool as openSelect } from "./open_select.js";
export { tool as pageSummary } from "./page_summary.js";
export { tool as press } from "./press.js";
export { tool as putBack } from "./put_back.js";
export { tool as read } from "./read.js";
export { tool as rows } from "./rows.js";
export { tool as screenshot } from "./screenshot.js";
export { tool as scroll } from "./scroll.js";
export { tool as search } from "./search.js";
export { tool as snapshot } from "./snapshot.js";
export { tool as typedByHand } from "./typed_by_hand.js";
export { tool as upload } from "./upload.js";
export { tool as wait } from "./wait.js";
