// The side panel: it connects the worker's status, the conversation and the user's input.
import { Changes } from "../adapter/changes.js";
import { GatewayClient } from "../client/client.js";
import { loadSettings, reconnect, share, stop, watchStatus } from "../messages.js";
import { Chat } from "./chat.js";
import { Composer } from "./composer.js";
import { byId, drawIcons, formatCost } from "./conversation.generated.js";
import { drawEarlier, Earlier } from "./earlier.js";
import { Notice } from "./notice.js";
import { Questions } from "./questions.js";
import { TabChip } from "./tab_chip.js";
import { Speaker } from "./voice.js";

const STATUS_LIMIT_MS = 60_000;

/** @param {string} id */
const part = (id) => byId(id, HTMLElement);
const openSettings = () => chrome.runtime.openOptionsPage();

const settings = await loadSettings();
const client = new GatewayClient({ url: settings?.gatewayUrl ?? "", key: settings?.key ?? "" });
const notice = new Notice();
const questions = new Questions();
const tabChip = new TabChip(showProblem);
const speaker = new Speaker((text) => (notice.temporary = { text }));
const composer = new Composer({
  send,
  listening: () => {
    notice.temporary = undefined;
    speaker.hush();
  },
  speaking: () => chat.view.waitingQuestion || chat.cancel(),
  cannotListen: (text, needsGrant) => {
    // Chrome shows its question about the microphone in a tab only.
    notice.temporary = { text, action: needsGrant ? ["Allow it", openSettings] : undefined };
  },
});
/** @type {import("../messages.js").Status | undefined} */
let status;
const statusChanges = new Changes();
let followsEnd = true;
let showsEarlier = false;
let chat = startChat((await chrome.storage.session.get("openSession")).openSession);

/** @param {Error} problem */
function showProblem({ message }) {
  notice.temporary = { text: message, isProblem: true };
}

function earlier() {
  return new Earlier(status?.browserId ?? "");
}

/** @param {string | undefined} sessionId */
function startChat(sessionId) {
  const started = new Chat(client, sessionId, {
    changed: draw,
    turnEnded: () => remember(started),
    answered: () => composer.focus(),
    say: (sentence) => composer.microphone.isListening || speaker.say(sentence),
    failed: (problem) => {
      if (problem.code !== "not_found") return showProblem(problem);
      if (started.sessionId) earlier().forget(started.sessionId);
      openChat(undefined);
      notice.temporary = { text: "That conversation is no longer on the gateway." };
    },
  });
  part("stage").replaceChildren(started.view.element);
  return started;
}

/** @param {string | undefined} sessionId */
function openChat(sessionId) {
  chat.close();
  speaker.hush();
  chat = startChat(sessionId);
  chrome.storage.session.set({ openSession: sessionId ?? "" });
  notice.temporary = undefined;
  followsEnd = true;
  showsEarlier = false;
  draw();
  composer.focus();
}

/** @param {Chat} one */
function remember({ sessionId, title, view }) {
  if (sessionId && title) earlier().remember({ sessionId, title, costUsd: view.costUsd, at: Date.now() });
}

/** A panel that has just opened has no status yet, and a worker that it woke is still connecting. */
function statusIsSettled() {
  return status && status.connection !== "connecting";
}

/**
 * @param {string} intent
 * @param {boolean} voice
 */
async function send(intent, voice) {
  const target = chat;
  const isFollowUp = isRunning() && status?.turn?.sessionId === target.sessionId;
  const prepare = async () => {
    // A turn keeps its tab while the user looks at another.
    const tab = isFollowUp ? undefined : await tabChip.activeTab();
    await statusChanges.until(statusIsSettled, STATUS_LIMIT_MS);
    const browserId = status?.connection === "connected" && status.browserId;
    if (!browserId) throw new Error("Not sent: there is no connection to the gateway.");
    if (tab) await share(tab.id);
    return browserId;
  };
  notice.temporary = undefined;
  followsEnd = true;
  showsEarlier = false;
  speaker.hush();
  const question = target.view.waitingQuestion;
  if (question) {
    draw();
    if (question.isSecret || !(await question.answer(intent))) throw new Error("The answer was not taken.");
    return;
  }
  try {
    await target.send({ intent, voice, interrupt: voice }, prepare);
  } catch (problem) {
    showProblem(/** @type {Error} */ (problem));
    throw problem;
  }
  if (target === chat) chrome.storage.session.set({ openSession: target.sessionId });
  remember(target);
}

function isRunning() {
  return Boolean(status?.turn) || chat.view.runningTurnIds.length > 0;
}

async function stopTurn() {
  speaker.hush();
  await stop().catch(showProblem);
  chat.cancel();
  composer.focus();
}

async function listEarlier() {
  /** @param {string} sessionId */
  const erase = async (sessionId) => {
    if (sessionId === chat.sessionId) openChat(undefined);
    try {
      await client.erase(sessionId, { giveUpS: 5 });
    } catch (problem) {
      if (/** @type {any} */ (problem).code !== "not_found")
        return showProblem(/** @type {Error} */ (problem));
    }
    await earlier().forget(sessionId);
    await listEarlier();
  };
  part("earlier").replaceChildren(
    drawEarlier(await earlier().list(), { current: chat.sessionId, open: openChat, erase }),
  );
  showsEarlier = true;
  draw();
  (part("earlier").querySelector("button") ?? part("history")).focus();
}

function toggleEarlier() {
  if (!showsEarlier) return listEarlier();
  showsEarlier = false;
  draw();
  composer.focus();
}

/** @returns {import("./notice.js").Message | undefined} */
function persistentMessage() {
  const { connection, problem, turn } = status ?? {};
  if (connection === "offline")
    return { text: `${problem?.message} Trying again…`, isProblem: true, action: ["Try now", reconnect] };
  if (connection === "refused")
    return { text: problem?.message ?? "", isProblem: true, action: ["Settings", openSettings] };
  if (!turn || turn.sessionId === chat.sessionId) return undefined;
  return {
    text: "Another conversation is working in your tab.",
    action: ["Watch", () => openChat(status?.turn?.sessionId)],
  };
}

function draw() {
  const isEmpty = !chat.sessionId && !chat.view.element.querySelector(".intent");
  part("unset").hidden = Boolean(settings);
  part("composer").hidden = !settings;
  part("empty").hidden = !settings || showsEarlier || !isEmpty;
  part("earlier").hidden = !showsEarlier;
  part("stage").hidden = showsEarlier;
  part("history").ariaPressed = String(showsEarlier);
  part("title").textContent = showsEarlier
    ? "Earlier conversations"
    : (!isEmpty && chat.title) || "New conversation";
  part("cost").textContent = chat.view.costUsd > 0 && !showsEarlier ? formatCost(chat.view.costUsd) : "";
  part("stop").hidden = !isRunning();
  notice.persistent = persistentMessage();
  composer.followQuestion(chat.view.waitingQuestion);
}

/** @param {KeyboardEvent} event */
function takeShortcut(event) {
  /** @type {Record<string, (() => unknown) | undefined>} */
  const withAlt = {
    KeyH: toggleEarlier,
    KeyK: () => openChat(undefined),
    KeyN: () => questions.oldest?.answer(false),
    KeyY: () => questions.oldest?.answer(true),
  };
  const onEscape = () => {
    if (composer.microphone.isListening) return composer.microphone.abandon();
    if (showsEarlier) return toggleEarlier();
    return isRunning() ? stopTurn() : speaker.hush();
  };
  const act = event.key === "Escape" ? onEscape : event.altKey && !event.ctrlKey && withAlt[event.code];
  if (!act || event.repeat || event.isComposing) return;
  event.preventDefault();
  act();
}

const scroller = part("scroller");
scroller.onscroll = () =>
  (followsEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 40);
const growth = new ResizeObserver(
  () => followsEnd && !showsEarlier && scroller.scrollTo(0, scroller.scrollHeight),
);
for (const element of [scroller, part("stage")]) growth.observe(element);
addEventListener("keydown", takeShortcut);
part("new").onclick = () => openChat(undefined);
part("history").onclick = toggleEarlier;
part("settings").onclick = openSettings;
part("set-up").onclick = openSettings;
part("stop").onclick = stopTurn;
for (const example of part("examples").querySelectorAll("button")) {
  example.onclick = () => composer.write(example.textContent ?? "");
}
chrome.storage.local.onChanged.addListener((changes) => changes.settings && location.reload());
watchStatus((latest) => {
  if (latest.connection !== status?.connection) notice.temporary = undefined;
  status = latest;
  questions.show(latest.questions);
  tabChip.show(latest);
  statusChanges.notify();
  draw();
});
drawIcons();
draw();
composer.focus();
