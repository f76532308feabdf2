// One call of the agent's to the page script, which may take several here, in several frames.

/** @typedef {{next: number, unheardIn: Record<string, number>}} Refs the agent numbers refs across all frames */

const MAX_FRAMES_AHEAD = 30;

export class ScriptCall {
  #host;
  #sessionId;
  #refs;

  /**
   * @param {import("./script_host.js").ScriptHost} host
   * @param {string} sessionId
   * @param {Refs | undefined} refs
   * @param {AbortSignal} signal
   */
  constructor(host, sessionId, refs, signal) {
    this.#host = host;
    this.#sessionId = sessionId;
    this.#refs = refs;
    this.signal = signal;
  }

  /**
   * @param {string} frame
   * @param {string} name
   * @param {object} request
   */
  async run(frame, name, request) {
    const place = await this.#host.enter(frame, this.signal);
    const refs = this.#refs;
    if (!refs) return this.#host.run(place, name, { ...request, refs });
    // Refs belong to one session, so those that another session made in this frame are dropped.
    const unheard = place.world.refsOf === this.#sessionId ? (refs.unheardIn[frame] ?? 0) : 0;
    const reply = await this.#host.run(place, name, { ...request, refs: { next: refs.next, unheard } });
    if (reply.nextRef) place.world.refsOf = this.#sessionId;
    if (reply.nextRef > refs.next) refs.next = refs.unheardIn[frame] = reply.nextRef;
    return reply;
  }

  /**
   * Adds the replies of the child frames that the agent would ask next, which saves it a round trip for each.
   * @param {string} name
   * @param {Record<string, any>} request
   * @param {Record<string, any>} reply
   */
  async withInnerFrames(name, { secretsVersion, find, from, ...rest }, reply, inEveryFrame = false) {
    const lists = reply.listing || (name === "list" && !from);
    if (!lists && !inEveryFrame) return reply;
    /** @type {(outer: any) => string[]} */
    const framesIn = (outer) =>
      lists
        ? (outer.lines ?? []).flatMap((/** @type {string[]} */ line) => line[4] ?? [])
        : (outer.frames ?? []);
    const request = lists ? { secretsVersion, find } : { ...rest, secretsVersion, secrets: undefined };
    const frames = [...framesIn(reply.listing ?? reply)];
    const inner = [];
    for (const frame of frames) {
      if (inner.length === MAX_FRAMES_AHEAD) break;
      try {
        const one = await this.run(frame, lists ? "list" : name, request);
        if (!one.nextRef || one.refusal) continue;
        inner.push({ frame, reply: one });
        frames.push(...framesIn(one));
      } catch (problem) {
        if (/** @type {any} */ (problem).code !== "page_hung") break;
        inner.push({ frame, reply: null });
      }
    }
    return { ...reply, inner };
  }
}
