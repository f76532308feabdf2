// Finds a bot check by the markup that its maker puts in a page. Words never count, so an article about them is
// none, and neither is a script that only watches or an invisible widget's badge.
import { lineage } from "./tree.js";
import { isVisible } from "./visibility.js";

/** @typedef {{maker: string, isWholePage: boolean}} BotCheck */

/** @type {[maker: string, script: RegExp][]} the address or the start of a script that only a check's own page has */
const CHALLENGE_SCRIPTS = [
  ["Cloudflare", /^https?:\S+\/cdn-cgi\/challenge-platform\/\S*orchestrate\//],
  ["Cloudflare", /^\s*(\(function\s*\(\)\s*\{\s*)?window\._cf_chl_opt\s*=/],
  ["DataDome", /^https?:\/\/ct\.captcha-delivery\.com\//],
  ["AWS WAF", /^\s*(window\.awsWafCookieDomainList\s*=[^;]*;\s*)?window\.gokuProps\s*=/],
  ["DDoS-Guard", /^https?:\S+\/\.well-known\/ddos-guard\/js-challenge\//],
];

/** @type {[maker: string, id: string][]} */
const CHALLENGE_IDS = [
  ["Cloudflare", "cf-challenge-running"],
  ["HUMAN", "px-captcha"],
  ["Akamai", "sec-if-cpt-container"],
  ["Akamai", "sec-cpt-if"],
  ["Anubis", "anubis_challenge"],
];

/** @type {[maker: string, address: RegExp, isWholePage?: boolean][]} */
const CHALLENGE_FRAMES = [
  ["DataDome", /^https?:\/\/[^/]*\bcaptcha-delivery\.com\//, true],
  ["Imperva", /^https?:\/\/[^/]+\/_Incapsula_Resource\?/, true],
  ["reCAPTCHA", /^https?:\/\/[^/]+\/recaptcha\/(api2|enterprise)\/(anchor|bframe)\b/],
  ["hCaptcha", /^https?:\/\/[^/]*\bhcaptcha\.com\/captcha\//],
  ["Cloudflare Turnstile", /^https?:\/\/challenges\.cloudflare\.com\//],
  ["Arkose", /^https?:\/\/[^/]*\b(arkoselabs|funcaptcha)\.com\//],
];
const INVISIBLE_FRAME = /[?&#](size=invisible|frame=checkbox-invisible)\b/;
const PUZZLE_FRAME = /\/bframe\b|[&#]frame=challenge\b/;

/** @type {[maker: string, className: string][]} where a script draws its widget, if the allowlist lets it load */
const WIDGET_HOLDERS = [
  ["reCAPTCHA", "g-recaptcha"],
  ["hCaptcha", "h-captcha"],
  ["Cloudflare Turnstile", "cf-turnstile"],
];
const INVISIBLE_HOLDER =
  "button, input, a, [data-size=invisible], [data-appearance=interaction-only], [data-execution=execute]";
const TOKEN_FIELDS = "[name=g-recaptcha-response], [name=h-captcha-response], [name=cf-turnstile-response]";
const WIDGET_DEPTH = 4;
const SHORTEST_WIDGET = 20;

/** @param {Element} element */
function showsWidget(element) {
  return element.getBoundingClientRect().height >= SHORTEST_WIDGET && isVisible(element);
}

/** @param {Element} widget one that was passed has left its token in a field beside it */
function isPassed(widget) {
  for (const outer of lineage(widget).slice(0, WIDGET_DEPTH)) {
    const field = outer.querySelector(TOKEN_FIELDS);
    if (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) return field.value !== "";
  }
  return false;
}

function makerOfPage() {
  for (const script of document.scripts) {
    const start = script.src || script.text.slice(0, 300);
    const found = CHALLENGE_SCRIPTS.find(([, pattern]) => pattern.test(start));
    if (found) return found[0];
  }
  return CHALLENGE_IDS.find(([, id]) => {
    const element = document.getElementById(id);
    // An article's heading may have such an id too.
    return (
      element instanceof HTMLScriptElement || (element?.matches("div, iframe") && element.checkVisibility())
    );
  })?.[0];
}

/** @returns {BotCheck | undefined} */
function checkInFrames() {
  for (const frame of document.getElementsByTagName("iframe")) {
    const [maker, , isWholePage = false] =
      CHALLENGE_FRAMES.find(([, address]) => address.test(frame.src)) ?? [];
    if (!maker || !showsWidget(frame)) continue;
    if (PUZZLE_FRAME.test(frame.src) || !(INVISIBLE_FRAME.test(frame.src) || isPassed(frame)))
      return { maker, isWholePage };
  }
  return undefined;
}

function makerOfWidget() {
  for (const holder of document.querySelectorAll("[data-sitekey]")) {
    const maker = WIDGET_HOLDERS.find(([, name]) => holder.classList.contains(name))?.[0];
    if (!maker || holder.matches(INVISIBLE_HOLDER) || isPassed(holder)) continue;
    if (holder.firstElementChild ? showsWidget(holder) : holder.checkVisibility()) return maker;
  }
  // Turnstile keeps its frame in a closed shadow root, and a script may draw it in any element.
  const isWaiting = (/** @type {Element} */ { parentElement: holder }) =>
    holder &&
    showsWidget(holder) &&
    !isPassed(holder) &&
    holder.matches("div") &&
    !holder.textContent?.trim();
  return [...document.getElementsByName("cf-turnstile-response")].some(isWaiting)
    ? "Cloudflare Turnstile"
    : undefined;
}

/** @param {HTMLFormElement} form a site's own kind: letters in a picture, and a field for them */
function hasPictureToCopy(form) {
  const field = form.querySelector(
    "input:is([name*=captcha i], [id*=captcha i]):is([type=text], :not([type]))",
  );
  if (!(field instanceof HTMLInputElement) || field.value || !isVisible(field)) return false;
  return [...form.querySelectorAll("img:is([src*=captcha i], [id*=captcha i], [alt*=captcha i])")].some(
    showsWidget,
  );
}

/** @returns {BotCheck | undefined} */
export function findBotCheck() {
  const isFrame = window !== top;
  // A widget's own frame looks the same once it is passed, so the page around it judges.
  if (isFrame && CHALLENGE_FRAMES.some(([, address]) => address.test(location.href))) return undefined;
  const ofPage = makerOfPage();
  const framed = ofPage ? { maker: ofPage, isWholePage: true } : checkInFrames();
  if (framed) return { maker: framed.maker, isWholePage: framed.isWholePage && !isFrame };
  const maker =
    makerOfWidget() ?? ([...document.forms].some(hasPictureToCopy) ? "a picture CAPTCHA" : undefined);
  return maker ? { maker, isWholePage: false } : undefined;
}
