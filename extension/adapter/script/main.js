// The page script. It runs in an isolated world of each frame: the page shares its DOM and nothing else.
import { begin, elementActedOn, resume } from "./actions.js";
import { proceed, Refusal, startCall } from "./calls.js";
import { watchMouse } from "./clicking.js";
import { coverSecrets, uncoverSecrets } from "./covering.js";
import { aim, checkDrop, judgeDragAt } from "./dragging.js";
import { undoneFields } from "./fill.js";
import { list } from "./listing.js";
import { plainText, read, showsText } from "./markdown.js";
import { measure, pointInFrame } from "./pointer.js";
import { nextRef, syncRefs } from "./refs.js";
import { learn, possibleHosts } from "./revealed.js";
import { siteName } from "./risks.js";
import { passwordNames } from "./roles.js";
import { guardSelection } from "./secret_typing.js";
import { learnSecrets, secretsVersion } from "./secrets.js";
import { findAlike, identify, surveyPage } from "./survey.js";
import { search } from "./targets.js";
import { filledFields, hideFields } from "./typed_by_hand.js";
import { giveFiles, pickedFileInput } from "./upload.js";
import { nextChange, watchChanges } from "./waiting.js";

/** @type {Record<string, (request: any) => Promise<object>>} */
const functions = {
  aim,
  begin,
  checkDrop,
  coverSecrets,
  filledFields,
  findAlike,
  hideFields,
  identify,
  judgeDragAt,
  list,
  measure,
  nextChange,
  plainText,
  pointInFrame,
  read,
  resume,
  search,
  showsText,
  surveyPage,
  undoneFields,
  whereabouts: async () => ({ site: siteName() }),
};

/**
 * @param {string} name
 * @param {object} request
 * @param {{next: number, unheard: number}} [request.refs]
 * @param {number} [request.secretsVersion]
 * @param {{origin: string, known: import("./secrets.js").Secret[]}} [request.secrets]
 */
function run(name, request) {
  uncoverSecrets();
  if (request.secretsVersion && request.secretsVersion !== secretsVersion) {
    if (request.secrets?.origin !== origin) return startCall(async () => ({ wantsSecretsOf: origin }));
    learnSecrets(request.secretsVersion, request.secrets.known);
    guardSelection();
  }
  watchChanges();
  watchMouse();
  if (request.refs) syncRefs(request.refs);
  return startCall(async () => {
    try {
      return { ...(await functions[name](request)), nextRef, passwordNames: [...passwordNames] };
    } catch (problem) {
      if (problem instanceof Refusal) return { refusal: problem.message, nextRef };
      throw problem;
    }
  });
}

/** All that an adapter calls. After an answer of `{reveal: true}` it calls `learn`, then `proceed`. */
export const entryPoints = { run, proceed, learn, possibleHosts, pickedFileInput, giveFiles, elementActedOn };
