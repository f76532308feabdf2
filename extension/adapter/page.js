// The Page adapter: all that an agent can ask of the shared tabs, and all that it is told of them.
import { PageError, stopped } from "./errors.js";
import { Input, ownRules } from "./input.js";
import { Navigation } from "./navigation.js";
import { takeScreenshot } from "./screenshot.js";
import { ScriptCall } from "./script_call.js";
import { ScriptHost } from "./script_host.js";
import { MAX_TABS } from "./tabs.js";
import { Traffic } from "./traffic.js";

/** @typedef {import("./tab.js").Tab} Tab */
/** @typedef {import("./traffic.js").NewsItem} NewsItem */
/** @typedef {import("./parts.js").Parts} Parts */

/** Raised when the adapter or the page script takes an argument that the last release would ignore. */
const EDITION = 2;
const RENDER_LIMIT_MS = 20_000;
const HIGHLIGHT_LINGER_MS = 800;
const MAX_NEWS = 60;
/** A message to the gateway may be 32 MiB. */
const MAX_PICTURE_CHARACTERS = 30_000_000;

/** @param {string} name of a function of the page script. Only these two can lead to input. */
function isAction(name) {
  return name === "begin" || name === "resume";
}

export class Page {
  /** @type {NewsItem[]} */
  #news = [];
  #action = {
    id: "",
    arrivalsBefore: 0,
    tabExpected: false,
    fileChooser: false,
    ended: new AbortController(),
  };
  #highlightTimer = 0;
  #traffic = new Traffic((tab, item) => this.#tellIfAllowed(tab, item));
  #parts;
  #host;
  #input;
  #navigation;

  /** @param {Parts} parts */
  constructor(parts) {
    this.#parts = parts;
    this.#host = new ScriptHost(parts.tabs, parts.consent);
    this.#input = new Input({ ...parts, host: this.#host });
    this.#navigation = new Navigation(parts);
  }

  /** Nothing in it comes from a site that the user has not allowed. */
  get state() {
    const { tabs, consent } = this.#parts;
    const tab = tabs.current;
    const shown = (/** @type {string} */ url) => (consent.allows(url) ? url.slice(0, 2000) : "");
    const asking = tabs.withDialog;
    const children = [...tab.frames.values()].filter(({ parent }) => parent).slice(0, 500);
    return {
      edition: EDITION,
      tab_id: tab.id,
      url: shown(tab.url),
      loading: tab.loading,
      loading_url: shown(tab.loadingUrl),
      from_submission: tab.fromSubmission,
      dialog: asking && (consent.allows(asking.url) ? asking.dialog : { type: asking.dialog?.type }),
      frames: [{ id: tab.mainFrame }, ...children.map(({ id, parent }) => ({ id, parent }))],
      user_is_asked: consent.isAsking,
      action: {
        id: this.#action.id,
        arrived: this.#arrivals() !== this.#action.arrivalsBefore,
        tab_expected: this.#action.tabExpected,
        file_chooser: this.#action.fileChooser,
        ...this.#traffic.describe(tab),
        ...(!consent.allows(tab.url) && { open_requests: [] }),
      },
    };
  }

  takeNews() {
    return this.#news.splice(0);
  }

  takeGivenInput() {
    const { given } = this.#input;
    this.#input.given = undefined;
    return given;
  }

  /** @param {string} id Until the action ends, new tabs, file choosers and other sites are the agent's doing. */
  beginAction(id) {
    this.endAction();
    clearTimeout(this.#highlightTimer);
    const ended = new AbortController();
    this.#action = { id, arrivalsBefore: this.#arrivals(), tabExpected: false, fileChooser: false, ended };
    this.#traffic.beginAction();
    this.#intercept(true);
  }

  endAction() {
    this.#parts.consent.forgetApprovals();
    if (!this.#traffic.isActing) return;
    this.#traffic.isActing = false;
    this.#action.tabExpected = false;
    this.#action.ended.abort(stopped());
    this.#intercept(false);
    this.#highlightTimer = setTimeout(() => this.#host.clearHighlight(), HIGHLIGHT_LINGER_MS);
  }

  /**
   * @param {string} method
   * @param {any} params
   * @param {string} sessionId
   * @param {AbortSignal} signal
   */
  async call(method, params, sessionId, signal) {
    const { tabs, consent } = this.#parts;
    const onlyReads =
      ["tabs", "screenshot", "pdf"].includes(method) || (method === "script" && !isAction(params.function));
    if (!onlyReads && !this.#traffic.isActing) throw new PageError("refused", "No action has begun.");
    if (method === "tabs") return this.#navigation.listTabs();
    if (method === "select_tab") return this.#navigation.selectTab(params.id);
    if (method === "close_tab") return this.#navigation.closeTab(params.id);
    if (method === "open_tab") return this.#navigation.openTab().then(() => this.#intercept(true));
    if (method === "go") return this.#navigation.go(params.step, signal);
    if (method === "answer_dialog") return this.#navigation.answerDialog(params.accept, params.text, signal);
    if (method === "navigate") {
      this.#news = this.#news.filter(({ kind }) => kind !== "navigation_failed");
      await this.attach(tabs.current).catch(() => {});
      return this.#navigation.navigate(params.url, signal);
    }
    await this.attach(tabs.current);
    await consent.requireSite(tabs.current.url, signal);
    const call = new ScriptCall(this.#host, sessionId, params.argument?.refs, signal);
    if (method === "script") return this.#callScript(call, params.frame, params.function, params.argument);
    if (method === "drag") return this.#input.drag(call, params.events);
    if (method === "pdf")
      return this.#picture(
        async (send) => (await send("Page.printToPDF", { printBackground: true })).data,
        signal,
      );
    if (method !== "screenshot")
      throw new PageError("refused", "The extension does not know this call. Update it.");
    return this.#picture((send) => takeScreenshot(send, params), signal);
  }

  /** @param {Tab} tab */
  async attach(tab) {
    const wasAttached = tab.isAttached;
    await tab.attach();
    if (!wasAttached && this.#traffic.isActing) this.#intercept(true);
    this.#parts.changes.notify();
  }

  /**
   * @param {Tab} tab
   * @param {string | undefined} sessionId
   * @param {string} method
   * @param {any} event
   */
  takeEvent(tab, sessionId, method, event) {
    const { isActing } = this.#traffic;
    tab.take(sessionId, method, event);
    this.#traffic.take(tab, method, event);
    const leavesTab =
      method === "Page.frameRequestedNavigation" && !/currentTab|download/.test(event.disposition);
    if (leavesTab || method === "Page.windowOpen") this.#action.tabExpected = isActing;
    if (method === "Target.attachedToTarget" && isActing)
      tab.tell("Page.setInterceptFileChooserDialog", { enabled: true }, event.sessionId);
    if (method === "Fetch.requestPaused") this.#admitDocument(tab, event);
    const chooserFrame = method === "Page.fileChooserOpened" && tab.frames.get(event.frameId);
    // A picker of the File System Access API has no input to give files to, and Chrome has cancelled it.
    if (chooserFrame && !event.backendNodeId) {
      this.#tellIfAllowed(tab, { kind: "picker_cancelled" });
    } else if (chooserFrame) {
      chooserFrame.chooserInput = event.backendNodeId;
      this.#action.fileChooser = true;
    }
  }

  /**
   * A tab that the user opens from a shared one, between actions, stays theirs.
   * @param {Tab} opener
   * @param {number} tabId
   */
  async tabOpened(opener, tabId) {
    const { tabs, changes } = this.#parts;
    if (!this.#traffic.isActing || tabs.all.length >= MAX_TABS) return;
    const action = this.#action;
    const tab = tabs.add(tabId, opener.id);
    await this.attach(tab).catch(() => {});
    if (tabs.all.includes(tab)) {
      this.#tell({ kind: "tab_opened", text: tab.id });
      tabs.select(tab);
    }
    action.tabExpected = false;
    changes.notify();
  }

  /** @param {Tab} tab */
  tabClosed(tab) {
    this.#parts.tabs.remove(tab);
    this.#tell({
      kind: tab.wasRead || tab.arrivals > 0 ? "tab_closed" : "empty_tab_closed",
      text: tab.id,
    });
  }

  /**
   * @param {ScriptCall} call
   * @param {string} frame
   * @param {string} name
   * @param {Record<string, any>} request
   */
  async #callScript(call, frame, name, request) {
    const query = isAction(name) ? undefined : await this.#host.queryCalled(name, frame, call.signal);
    let reply;
    if (name === "begin") reply = await this.#input.begin(call, frame, request);
    else if (name === "resume") reply = await this.#input.resume(call, request);
    else if (!query) throw new PageError("refused", "The page script has no such function.");
    else reply = await call.run(frame, name, { ...request, rules: ownRules(request?.rules) });
    return call.withInnerFrames(name, request, reply, query?.inEveryFrame);
  }

  /**
   * @param {(send: (method: string, params: object) => Promise<any>) => Promise<string>} make
   * @param {AbortSignal} signal
   */
  async #picture(make, signal) {
    const { tabs, consent } = this.#parts;
    const tab = tabs.current;
    this.#host.clearHighlight();
    // A tab in the background hands over no frame unless something is recording it.
    tab.tell("Page.startScreencast", { format: "jpeg", maxWidth: 16, maxHeight: 16 });
    const data = await make((method, params) => tabs.wait(tab.send(method, params), RENDER_LIMIT_MS, signal))
      .catch((problem) => {
        throw problem.cause
          ? new PageError("refused", `Chrome made no picture: ${problem.cause.message}`)
          : problem;
      })
      .finally(() => tab.tell("Page.stopScreencast"));
    await consent.requireSite(tab.url, signal);
    if (data.length > MAX_PICTURE_CHARACTERS)
      throw new PageError("too_large", "The picture is over 22 MB. Take a part of the page.");
    return data;
  }

  /** @param {boolean} enabled Off between actions, so that the user's own clicks work normally. */
  #intercept(enabled) {
    for (const tab of this.#parts.tabs.all.filter(({ isAttached }) => isAttached)) {
      tab.tellEveryProcess("Page.setInterceptFileChooserDialog", { enabled });
      if (enabled) tab.tell("Fetch.enable", { patterns: [{ resourceType: "Document" }] });
      else tab.tell("Fetch.disable");
    }
  }

  /**
   * Holds a request for a page of another site until the user has said yes.
   * @param {Tab} tab
   * @param {{requestId: string, frameId: string, request: {url: string}}} event
   */
  async #admitDocument(tab, { requestId, frameId, request: { url } }) {
    const { signal } = this.#action.ended;
    // On abort the request must fail first, as ending the action releases every request that is still held.
    const fail = () => tab.tell("Fetch.failRequest", { requestId, errorReason: "Aborted" });
    signal.addEventListener("abort", fail);
    try {
      if (frameId === tab.mainFrame) await this.#parts.consent.requireSite(url, signal);
      tab.tell("Fetch.continueRequest", { requestId });
    } catch (problem) {
      if (signal.aborted) return;
      this.#tell({
        kind: "navigation_failed",
        url: new URL(url).origin,
        refusal: /** @type {Error} */ (problem).message,
      });
      fail();
    } finally {
      signal.removeEventListener("abort", fail);
    }
  }

  #arrivals() {
    return this.#parts.tabs.all.reduce((sum, tab) => sum + tab.arrivals, 0);
  }

  /**
   * @param {Tab} tab
   * @param {NewsItem} item
   */
  #tellIfAllowed(tab, item) {
    const { tabs, consent } = this.#parts;
    const source = item.kind === "navigation_failed" ? String(item.url) : tab.url;
    // Events from before the first action come from the user's own browsing, and are not reported.
    if (
      this.#action.id &&
      (tab === tabs.current || item.kind.startsWith("download")) &&
      consent.allows(source)
    )
      this.#tell(item);
  }

  /** @param {NewsItem} item */
  #tell(item) {
    this.#news = [...this.#news.slice(1 - MAX_NEWS), item];
    this.#parts.changes.notify();
  }
}
