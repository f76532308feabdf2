// The little Markdown that replies use: paragraphs, lists, headings, bold and code. A link or an image would
// let a page that misled the model send data away, so those stay as they were written.
import { make } from "./dom.js";

/** @param {string} line */
function inline(line) {
  return line.split(/(`[^`]+`|\*\*[^*\s][^*]*\*\*)/).map((part, at) => {
    if (at % 2 === 0) return part;
    return part.startsWith("`") ? make("code", "", part.slice(1, -1)) : make("strong", "", part.slice(2, -2));
  });
}

/** @param {string} text */
export function renderProse(text) {
  /** @type {HTMLElement[]} */
  const blocks = [];
  /** @type {HTMLElement | undefined} the block that the next line may belong to */
  let open;
  /** @param {"p" | "pre" | "ul" | "ol"} tag */
  const begin = (tag) => {
    const block = make(tag, "");
    block.dir = tag === "pre" ? "ltr" : "auto";
    blocks.push(block);
    return block;
  };
  for (const line of text.split("\n")) {
    const item = /^\s*(?:[-*]|(\d{1,6})[.)]) +(.*)/s.exec(line);
    if (line.startsWith("```")) {
      open = open?.localName === "pre" ? undefined : begin("pre");
    } else if (open?.localName === "pre") {
      open.append(`${line}\n`);
    } else if (!line.trim()) {
      open = undefined;
    } else if (item) {
      const tag = item[1] ? "ol" : "ul";
      if (open?.localName !== tag) open = begin(tag);
      const entry = open.appendChild(make("li", "", ...inline(item[2])));
      if (item[1]) entry.value = Number(item[1]);
    } else if (/^#{1,6} /.test(line)) {
      begin("p").append(make("strong", "", ...inline(line.replace(/^#+ /, ""))));
      open = undefined;
    } else {
      if (open?.localName === "p") open.append("\n");
      else open = begin("p");
      open.append(...inline(line));
    }
  }
  return blocks;
}
