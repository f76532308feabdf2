// One tab under chrome.debugger: its frames and what it is doing, kept up to date from its events.
import { notDebuggable } from "./errors.js";

/**
 * @typedef {object} World The page script's place in one document.
 * @property {number} context
 * @property {string} script object ids
 * @property {string} document in the page's own world
 * @property {Set<string>} known facts that the script has been told
 * @property {string} [refsOf] the session whose refs it holds
 */
/** @typedef {{id: string, parent: string, sessionId?: string, world?: World, chooserInput?: number}} Frame */
/** @typedef {{type: string, message: string, default_text: string}} Dialog */

/** A page that is hung, or shows a dialog, never answers the request for its frames. */
const FRAME_TREE_LIMIT_MS = 1500;

/** @param {number} tabId It needs no permission beyond the debugger's, whatever the tab shows. */
export async function targetOf(tabId) {
  return (await chrome.debugger.getTargets()).find((target) => target.tabId === tabId);
}

export class Tab {
  mainFrame = "";
  url = "";
  title = "";
  /** @type {"done" | "resources" | "document" | "server"} what it waits for */
  loading = "done";
  loadingUrl = "";
  /** @type {Dialog | undefined} */
  dialog;
  crashed = false;
  fromSubmission = false;
  isAttached = false;
  wasRead = false;
  #emulatesFocus = false;
  /** How many navigations it has made, including those within a page. */
  arrivals = 0;
  /** @type {Map<string, Frame>} */
  frames = new Map();
  /** @type {Promise<void> | undefined} */
  #attaching;

  /**
   * @param {string} id as the model knows it
   * @param {number} tabId as Chrome does
   * @param {string} opener
   */
  constructor(id, tabId, opener = "") {
    this.id = id;
    this.tabId = tabId;
    this.opener = opener;
  }

  /**
   * @param {string} method
   * @param {object} [params]
   * @param {string} [sessionId] of a frame in another process
   */
  send(method, params, sessionId) {
    return chrome.debugger.sendCommand({ tabId: this.tabId, sessionId }, method, params);
  }

  /** @param {Parameters<Tab["send"]>} command sent with no wait. A failure shows at the next awaited command */
  tell(...command) {
    this.send(...command).catch(() => {});
  }

  /** @param {string} method @param {object} params */
  tellEveryProcess(method, params) {
    const sessions = new Set([undefined, ...[...this.frames.values()].map((frame) => frame.sessionId)]);
    for (const sessionId of sessions) this.tell(method, params, sessionId);
  }

  /** Does nothing if it is attached. */
  async attach() {
    if (!this.isAttached) this.#attaching ??= this.#attachAnew().finally(() => (this.#attaching = undefined));
    await this.#attaching;
  }

  async detach() {
    await this.#attaching?.catch(() => {});
    this.detached();
    await chrome.debugger.detach({ tabId: this.tabId }).catch(() => {});
  }

  detached() {
    this.isAttached = false;
    this.loading = "done";
    this.dialog = undefined;
    this.frames.clear();
  }

  async #attachAnew() {
    const debuggee = { tabId: this.tabId };
    // A worker that Chrome stopped has left its session behind.
    await chrome.debugger.detach(debuggee).catch(() => {});
    await chrome.debugger.attach(debuggee, "1.3").catch((problem) => {
      throw notDebuggable(problem.message);
    });
    const target = await targetOf(this.tabId);
    if (!target) throw notDebuggable("The tab is gone");
    Object.assign(this, { mainFrame: target.id, url: target.url, title: target.title, crashed: false });
    this.frames = new Map([[this.mainFrame, { id: this.mainFrame, parent: "" }]]);
    this.isAttached = true;
    this.#emulatesFocus = false;
    await Promise.race([this.#prepare(), new Promise((resolve) => setTimeout(resolve, FRAME_TREE_LIMIT_MS))]);
    const { status, pendingUrl } = await chrome.tabs.get(this.tabId);
    // An embedded PDF takes the debugger off for a moment, and leaves the page's own address as pending.
    const isLeaving = pendingUrl !== undefined && pendingUrl !== this.url;
    if (status === "loading" && this.loading === "done") this.loading = isLeaving ? "server" : "resources";
    if (pendingUrl === undefined) this.emulateFocus();
  }

  /**
   * A tab in the background then still draws and takes keys. It must wait for a document: while a new pop-up moves
   * to another site's process, this crashes the page that opened it.
   */
  emulateFocus() {
    if (this.#emulatesFocus || this.loading === "server") return;
    this.#emulatesFocus = true;
    this.tell("Emulation.setFocusEmulationEnabled", { enabled: true });
  }

  /** @param {string} [sessionId] */
  #prepare(sessionId) {
    const buffers = { maxTotalBufferSize: 0, maxResourceBufferSize: 0, maxPostDataSize: 1 };
    const children = {
      autoAttach: true,
      waitForDebuggerOnStart: true,
      flatten: true,
      // Chrome holds a page's workers too, even those that the filter leaves out, which then never start.
      filter: [{ type: "iframe" }, { type: "worker" }, { type: "worklet" }],
    };
    this.tell("Page.enable", {}, sessionId);
    this.tell("Runtime.enable", {}, sessionId);
    this.tell("Inspector.enable", {}, sessionId);
    this.tell("Network.enable", buffers, sessionId);
    if (sessionId) this.tell("Emulation.setFocusEmulationEnabled", { enabled: true }, sessionId);
    this.tell("Target.setAutoAttach", children, sessionId);
    this.tell("Runtime.runIfWaitingForDebugger", {}, sessionId);
    return this.#readFrameTree(sessionId);
  }

  /** @param {string} [sessionId] */
  async #readFrameTree(sessionId) {
    const reply = await this.send("Page.getFrameTree", {}, sessionId).catch(() => undefined);
    const trees = reply ? [reply.frameTree] : [];
    for (const { frame, childFrames = [] } of trees) {
      // A tab that was just opened has no address yet when the debugger comes.
      if (frame.id === this.mainFrame && !this.url.startsWith("http"))
        this.url = frame.unreachableUrl ?? frame.url;
      if (!this.frames.has(frame.id))
        this.frames.set(frame.id, { id: frame.id, parent: frame.parentId, sessionId });
      trees.push(...childFrames);
    }
  }

  /**
   * @param {string | undefined} sessionId
   * @param {string} method
   * @param {any} event
   */
  take(sessionId, method, event) {
    const isMain = event.frameId === this.mainFrame;
    if (method === "Target.attachedToTarget" && event.targetInfo.type !== "iframe") {
      this.tell("Runtime.runIfWaitingForDebugger", {}, event.sessionId);
    } else if (method === "Target.attachedToTarget") {
      const { targetId: id, parentFrameId: parent } = event.targetInfo;
      this.frames.set(id, { id, parent: parent ?? this.frames.get(id)?.parent, sessionId: event.sessionId });
      this.#prepare(event.sessionId);
    } else if (method === "Target.detachedFromTarget") {
      for (const frame of this.frames.values())
        if (frame.sessionId === event.sessionId) this.frames.delete(frame.id);
    } else if (method === "Page.frameAttached") {
      this.frames.set(event.frameId, { id: event.frameId, parent: event.parentFrameId, sessionId });
    } else if (method === "Page.frameDetached" && event.reason !== "swap" && !isMain) {
      this.frames.delete(event.frameId);
    } else if (method === "Page.frameNavigated") {
      this.#navigated(sessionId, event);
    } else if (method === "Page.navigatedWithinDocument" && isMain) {
      this.url = event.url;
      this.arrivals++;
      if (this.loading === "server" && this.loadingUrl === this.url) this.loading = "done";
    } else if (method === "Page.frameStartedNavigating" && isMain) {
      this.loading = "server";
      this.loadingUrl = event.url;
    } else if (method === "Page.domContentEventFired" && !sessionId && this.loading === "document") {
      this.loading = "resources";
    } else if (method === "Page.frameStoppedLoading" && isMain) {
      this.loading = "done";
    } else if (method === "Page.javascriptDialogOpening") {
      const { type, message, defaultPrompt = "" } = event;
      this.dialog = { type, message: message.slice(0, 2000), default_text: defaultPrompt.slice(0, 2000) };
    } else if (method === "Page.javascriptDialogClosed") {
      this.dialog = undefined;
    } else if (method === "Inspector.targetCrashed" && !sessionId) {
      Object.assign(this, { crashed: true, dialog: undefined, loading: "done" });
    }
  }

  /**
   * @param {string | undefined} sessionId
   * @param {any} event
   */
  #navigated(sessionId, { frame, type }) {
    const known = this.frames.get(frame.id);
    if (known) Object.assign(known, { sessionId, world: undefined });
    if (sessionId || frame.parentId) return;
    const isRestored = type === "BackForwardCacheRestore";
    // The frames of other processes come and go with their sessions.
    for (const old of this.frames.values()) if (!old.sessionId) this.frames.delete(old.id);
    this.mainFrame = frame.id;
    this.frames.set(frame.id, { id: frame.id, parent: "" });
    this.url = frame.unreachableUrl ?? frame.url + (frame.urlFragment ?? "");
    this.loading = isRestored ? "done" : "document";
    this.crashed = false;
    this.arrivals++;
    if (isRestored) this.#readFrameTree();
  }
}
