// The page script as one expression. It comes from the extension's own files, and never from the gateway.

const IMPORT = /^import [^;]*? from "(.+?)";$/gms;

/** @type {Promise<string> | undefined} */
let joined;

/** The script's modules share no names, so without their imports and exports they form one scope. */
async function joinModules() {
  const names = new Set(["./main.js"]);
  const bodies = [];
  for (const name of names) {
    const text = await (await fetch(new URL(`script/${name}`, import.meta.url))).text();
    for (const [, imported] of text.matchAll(IMPORT)) names.add(imported);
    bodies.push(text.replace(IMPORT, "").replace(/^export /gm, ""));
  }
  return `globalThis[Symbol.for('glovebox')] ||= (() => {'use strict';\n${bodies.join("\n")}\nreturn entryPoints;})()`;
}

export function pageScript() {
  joined ??= joinModules();
  return joined;
}
