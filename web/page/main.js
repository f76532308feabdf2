// The page script. It runs in an isolated world of each frame: the page shares its DOM and nothing else.
import { proceed, Refusal, startCall } from "./base/calls.js";
import { learnSecrets, secretsVersion } from "./base/secrets.js";
import { watchTyping } from "./dom/activity.js";
import { passwordNames } from "./dom/passwords.js";
import { learn, possibleHosts } from "./dom/revealed.js";
import { watchChanges } from "./dom/waiting.js";
import { beforeCall, withDraft } from "./drafts/draft.js";
import { guardSelection } from "./guards/secret_typing.js";
import { watchMouse } from "./input/clicking.js";
import { watchFocus } from "./input/leaving.js";
import { nextRef, syncRefs } from "./outline/refs.js";
import { begin, elementActedOn, resume } from "./run_action.js";
import * as tools from "./tools/index.js";
import { uncoverSecrets } from "./tools/screenshot.js";
import { giveFiles, pickedFileInput } from "./tools/upload.js";

/** @type {Record<string, import("./tool.js").Query>} */
const QUERIES = Object.assign(
  { begin: { answer: begin }, resume: { answer: resume } },
  ...Object.values(tools).map((tool) => tool.queries),
);

/** Tells the extension which queries a gateway may call, and which of those it asks in every frame. */
function queriesInUsersTab() {
  return Object.entries(QUERIES)
    .filter(([, query]) => query.inUsersTab)
    .map(([name, query]) => [name, { inEveryFrame: query.inEveryFrame ?? false }]);
}

/**
 * @param {string} name
 * @param {object} request
 * @param {{next: number, unheard: number}} [request.refs]
 * @param {number} [request.secretsVersion]
 * @param {{origin: string, known: import("./base/secrets.js").Secret[]}} [request.secrets]
 * @param {import("./drafts/draft.js").DraftRequest} [ofDraft] only the sandbox's own browser gives it
 */
function run(name, request, ofDraft) {
  uncoverSecrets();
  if (request.secretsVersion && request.secretsVersion !== secretsVersion) {
    if (request.secrets?.origin !== origin) return startCall(async () => ({ wantsSecretsOf: origin }));
    learnSecrets(request.secretsVersion, request.secrets.known);
    guardSelection();
  }
  watchChanges();
  watchMouse();
  watchTyping();
  watchFocus();
  if (request.refs) syncRefs(request.refs);
  if (!ofDraft) return startCall(() => answer(name, request));
  beforeCall(name, ofDraft);
  return startCall(async () => withDraft(await answer(name, request), ofDraft));
}

/**
 * @param {string} name
 * @param {object} request
 */
async function answer(name, request) {
  try {
    return { ...(await QUERIES[name].answer(request)), nextRef, passwordNames: [...passwordNames] };
  } catch (problem) {
    if (problem instanceof Refusal) return { refusal: problem.message, nextRef };
    throw problem;
  }
}

/** All that an adapter calls. After an answer of `{reveal: true}` it calls `learn`, then `proceed`. */
const entryPoints = {
  run,
  proceed,
  learn,
  possibleHosts,
  pickedFileInput,
  giveFiles,
  elementActedOn,
  queriesInUsersTab,
};

// The bundle exports nothing: the wrapper that scripts/bundle puts around it reads this.
Reflect.set(globalThis, Symbol.for("glovebox"), entryPoints);
