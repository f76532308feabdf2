// Server-Sent Events over fetch, since EventSource can send neither a key nor a body.

/** @typedef {{id: number, name: string, data: any}} GatewayEvent */

/** Turns pieces of an event stream into whole events. One that is cut off never comes out. */
export class EventParser {
  #decoder = new TextDecoder();
  #unfinishedLine = "";
  #id = 0;
  #name = "";
  /** @type {string[]} */
  #data = [];

  /**
   * @param {Uint8Array} bytes
   * @returns {GatewayEvent[]}
   */
  feed(bytes) {
    // A carriage return at the very end may be half of a line end.
    const lines = (this.#unfinishedLine + this.#decoder.decode(bytes, { stream: true })).split(
      /\r?\n|\r(?!$)/,
    );
    this.#unfinishedLine = lines.pop() ?? "";
    return lines.flatMap((line) => (line ? this.#takeField(line) : this.#finishEvent()));
  }

  /** @param {string} line */
  #takeField(line) {
    const [, field, value] = /^([^:]*):? ?(.*)$/s.exec(line) ?? [];
    if (field === "id") this.#id = Number(value);
    if (field === "event") this.#name = value;
    if (field === "data") this.#data.push(value);
    return [];
  }

  #finishEvent() {
    const [name, data] = [this.#name || "message", this.#data];
    this.#name = "";
    this.#data = [];
    return data.length > 0 ? [{ id: this.#id, name, data: JSON.parse(data.join("\n")) }] : [];
  }
}
