// Tells the agent which lines of a listing make up a row, so that it can show a change with its row.
import { listedRowOf } from "./places.js";

/** @typedef {import("../tools/snapshot.js").Line} Line */

/** A line that says something, and not of the kind that every row has. */
const TITLE_LINE = /^(?!button|checkbox|radio|switch|img)\S+ .*?"[^"]*[\p{L}\p{N}]{2}/u;
/** The panels of a layout may look like a series, but are no rows. */
const PANEL_LINE = /^(main|complementary|tablist|tabpanel)\b/;

/**
 * @param {Line[]} lines
 * @param {(id: string) => Node | undefined} nodeOf
 * @returns {string[][]} the ids of each row's lines, with the one that names the row first
 */
export function rowsAmong(lines, nodeOf) {
  const rows = Map.groupBy(
    lines.filter(([, , text]) => text),
    ([id]) => {
      const node = nodeOf(id);
      return node && listedRowOf(node);
    },
  );
  rows.delete(undefined);
  return [...rows.values()].flatMap((row) => {
    if (row.some(([, , text]) => PANEL_LINE.test(text))) return [];
    const title = row.find(([, , text]) => TITLE_LINE.test(text)) ?? row[0];
    return [[title, ...row.filter((line) => line !== title)].map(([id]) => id)];
  });
}
