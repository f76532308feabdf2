// Runs the page script in an isolated world of each frame, and shows it what only DevTools sees.
import { PageError, pageChanged } from "./errors.js";
import { pageScript } from "./script_source.js";

/** @typedef {import("./tab.js").World} World */
/** @typedef {{tab: import("./tab.js").Tab, frame: import("./tab.js").Frame, world: World, signal: AbortSignal}} Place */
/** @typedef {{node: number, kind: string, detail: string}} Fact */

/** The script's own waits are shorter than these. */
const [MAIN_FRAME_LIMIT_MS, CHILD_FRAME_LIMIT_MS] = [6000, 4000];
const MAX_FACTS_AT_ONCE = 3000;
const TEMPORARY_OBJECTS = { objectGroup: "glovebox-passing" };
const INTERACTION_EVENTS =
  /^(click|dblclick|mouse(down|up|over|enter)|pointer(down|up)|contextmenu|drop|key(down|up|press)|change|input|blur|focusout|wheel)$/;
const HIGHLIGHT = {
  contentColor: { r: 20, g: 184, b: 166, a: 0.3 },
  paddingColor: { r: 20, g: 184, b: 166, a: 0.3 },
  borderColor: { r: 15, g: 118, b: 110, a: 1 },
};

export class ScriptHost {
  #tabs;
  #consent;
  /** @type {Map<string, {inEveryFrame: boolean}> | undefined} the same in every frame, so it is asked for once */
  #queries;

  /**
   * @param {import("./tabs.js").Tabs} tabs
   * @param {import("./consent.js").Consent} consent
   */
  constructor(tabs, consent) {
    this.#tabs = tabs;
    this.#consent = consent;
  }

  /**
   * @param {string} frameId
   * @param {AbortSignal} signal
   * @returns {Promise<Place>}
   */
  async enter(frameId, signal) {
    const tab = this.#tabs.current;
    const frame = tab.frames.get(frameId);
    if (!frame || !this.#consent.allows(tab.url)) throw pageChanged();
    tab.emulateFocus();
    if (frame.world) return { tab, frame, world: frame.world, signal };

    const world = { context: 0, script: "", document: "", known: new Set() };
    const place = { tab, frame, world, signal };
    const source = await pageScript();
    const created = await this.#ask(place, "Page.createIsolatedWorld", {
      frameId,
      worldName: `glovebox-${frameId}`,
    });
    world.context = created.executionContextId;
    /** @type {(expression: string, options?: object) => Promise<any>} */
    const evaluate = (expression, options) =>
      this.#ask(place, "Runtime.evaluate", { expression, contextId: world.context, ...options });
    const [script, document, topSite] = await Promise.all([
      evaluate(source),
      evaluate("document", { serializationOptions: { serialization: "deep", maxDepth: 0 } }),
      evaluate("[...location.ancestorOrigins].at(-1) ?? location.href"),
    ]);
    // The tab may have navigated to another site whose event has not arrived yet.
    if (topSite.result.value.startsWith("http") && !this.#consent.allows(topSite.result.value))
      throw pageChanged();
    // Asked for listeners through an isolated world's object, Chromium mixes the worlds' wrappers and crashes.
    const { backendNodeId } = document.result.deepSerializedValue.value;
    const { object } = await this.#ask(place, "DOM.resolveNode", { backendNodeId });
    tab.wasRead = true;
    frame.world = Object.assign(world, { script: script.result.objectId, document: object.objectId });
    return place;
  }

  /**
   * The query's traits, or nothing if the extension's own page script does not let a gateway call it.
   * @param {string} name
   * @param {string} frameId
   * @param {AbortSignal} signal
   */
  async queryCalled(name, frameId, signal) {
    this.#queries ??= new Map(await this.call(await this.enter(frameId, signal), "queriesInUsersTab"));
    return this.#queries.get(name);
  }

  /**
   * @param {Place} place
   * @param {string} name of one of the script's functions
   * @param {object} request
   */
  async run(place, name, request) {
    let answer = await this.call(place, "run", name, request);
    while (answer.reveal) {
      await this.#reveal(place);
      answer = await this.call(place, "proceed");
    }
    return answer.value;
  }

  /**
   * @param {Place} place
   * @param {string} entryPoint
   * @param {unknown[]} values
   */
  async call(place, entryPoint, ...values) {
    const all = values.map((value) => ({ value }));
    return (await this.#invoke(place, entryPoint, all, { returnByValue: true })).value;
  }

  /** @param {Place} place DevTools draws it, so the page can neither see nor change it. */
  async highlight(place) {
    const { objectId } = await this.#invoke(place, "elementActedOn", [], {});
    if (!objectId) return;
    const { tab, frame } = place;
    tab.tell("DOM.enable", {}, frame.sessionId);
    tab.tell("Overlay.enable", {}, frame.sessionId);
    tab.tell("Overlay.highlightNode", { objectId, highlightConfig: HIGHLIGHT }, frame.sessionId);
    tab.tell("Runtime.releaseObject", { objectId }, frame.sessionId);
  }

  clearHighlight() {
    for (const tab of this.#tabs.all) if (tab.isAttached) tab.tellEveryProcess("Overlay.disable", {});
  }

  /**
   * @param {Place} place
   * @param {string} entryPoint
   * @param {object[]} all
   * @param {object} options
   */
  async #invoke(place, entryPoint, all, options) {
    const functionDeclaration = `function(...all){return this.${entryPoint}(...all)}`;
    const params = {
      ...options,
      objectId: place.world.script,
      functionDeclaration,
      arguments: all,
      awaitPromise: true,
    };
    return (await this.#ask(place, "Runtime.callFunctionOn", params)).result;
  }

  /**
   * @param {Place} place
   * @param {string} method
   * @param {object} params
   */
  async #ask({ tab, frame, signal }, method, params) {
    signal.throwIfAborted();
    const limitMs = frame.parent ? CHILD_FRAME_LIMIT_MS : MAIN_FRAME_LIMIT_MS;
    const reply = await this.#tabs
      .wait(tab.send(method, params, frame.sessionId), limitMs, signal)
      .catch((problem) => {
        if (problem.cause) frame.world = undefined;
        throw problem;
      });
    const cause = reply.exceptionDetails?.exception?.description;
    if (cause)
      throw new PageError(
        "internal",
        `Glovebox's page script failed: ${JSON.stringify(cause.slice(0, 400))}`,
      );
    return reply;
  }

  /** @param {Place} place */
  async #reveal(place) {
    const { tab, frame, world } = place;
    const additionalParameters = { includeShadowTree: "all", maxNodeDepth: 0 };
    const serializationOptions = { serialization: "deep", maxDepth: 1, additionalParameters };
    const children = [...tab.frames.values()].filter(
      ({ id, parent }) => parent === frame.id && !world.known.has(id),
    );
    const [hosts, { listeners }, ...owners] = await Promise.all([
      this.#invoke(place, "possibleHosts", [], { ...TEMPORARY_OBJECTS, serializationOptions }),
      this.#ask(place, "DOMDebugger.getEventListeners", {
        objectId: world.document,
        depth: -1,
        pierce: true,
      }),
      ...children.map(({ id }) =>
        tab.send("DOM.getFrameOwner", { frameId: id }, frame.sessionId).catch(() => {}),
      ),
    ]);
    /** @type {Fact[]} */
    const facts = children.flatMap(({ id }, at) =>
      owners[at] ? { node: owners[at].backendNodeId, kind: "frame", detail: id } : [],
    );
    if (frame.chooserInput) facts.push({ node: frame.chooserInput, kind: "chooser", detail: "" });
    frame.chooserInput = undefined;
    for (const { value } of hosts.deepSerializedValue.value) {
      if (value?.shadowRoot)
        facts.push({ node: value.shadowRoot.value.backendNodeId, kind: "root", detail: "" });
    }
    for (const { backendNodeId: node, type } of listeners) {
      if (facts.length >= MAX_FACTS_AT_ONCE || !INTERACTION_EVENTS.test(type) || world.known.has(node + type))
        continue;
      world.known.add(node + type);
      facts.push({ node, kind: "listener", detail: type });
    }
    if (facts.length > 0) await this.#tell(place, facts);
    tab.tell("Runtime.releaseObjectGroup", TEMPORARY_OBJECTS, frame.sessionId);
  }

  /**
   * @param {Place} place
   * @param {Fact[]} facts
   */
  async #tell(place, facts) {
    const { tab, frame, world, signal } = place;
    /** @type {Map<number, string>} A node that has gone meanwhile is left out. */
    const objects = new Map();
    const resolving = [...new Set(facts.map(({ node }) => node))].map(async (node) => {
      const params = { ...TEMPORARY_OBJECTS, backendNodeId: node, executionContextId: world.context };
      const objectId = (await tab.send("DOM.resolveNode", params, frame.sessionId)).object.objectId;
      if (objectId) objects.set(node, objectId);
    });
    await this.#tabs.wait(Promise.allSettled(resolving), MAIN_FRAME_LIMIT_MS, signal);
    const told = facts.filter(({ node }) => objects.has(node));
    const labels = { value: told.map(({ kind, detail }) => [kind, detail]) };
    await this.#invoke(
      place,
      "learn",
      [labels, ...told.map(({ node }) => ({ objectId: objects.get(node) }))],
      TEMPORARY_OBJECTS,
    );
    for (const { kind, detail } of told) if (kind === "frame") world.known.add(detail);
  }
}
