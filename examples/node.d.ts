// What the examples use of Node, so that tsc checks them with no package installed.
declare module "node:process" {
  export const argv: string[];
  export const env: Record<string, string | undefined>;
  export const stdout: { write(text: string): boolean };
}

declare module "node:fs/promises" {
  export function writeFile(path: string, content: ReadableStream, options: { flag: string }): Promise<void>;
}
