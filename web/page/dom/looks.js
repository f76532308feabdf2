// State that a person sees, and that only a class, a style or an icon shows.
import { fold, shorten, tidy } from "../base/text.js";
import { knobOf } from "./labels.js";
import { iconHint } from "./names.js";
import { CONTROL_ROLES, roleOf } from "./roles.js";
import { lineage } from "./tree.js";
import { mutationCount } from "./waiting.js";

const CHOSEN = /^(active|selected|current|checked|pressed|chosen|toggled|on)$/;
const STATES =
  /^(active|selected|current|checked|pressed|chosen|toggled|unread|disabled|starred|done|completed|dirty|unsaved|unapproved|running)$/;
/** These are states only alone or after such a word: "is-on", but not "add-on". */
const SWITCHED = /^(on|off|enabled)$/;
const BEFORE_SWITCHED = /^(is|toggle|switch|state|btn|button|knob|track)$/;
const NEGATING = /^(not|no|non|un|in|has|if|when|hide|show|allow|can|enter|leave|exit|appear|ng)$/;
const PARTS = /^(tab|row|item|link|option|page|step|button|btn|day|state|message|mail|email|nav|card)$/;
/** Lists use these both for their choice and for the row that the keys are on. */
const CURSOR = /^(active|selected)$/;
const TICK = /check|tick/i;
const MENU_ICON = /^(nav|menu|sidebar)[-_]((item|link)[-_])?icon$/;
/** A colour that says what a button does, and not that it is chosen. */
const WARNING = "[class*=danger], [class*=destructive]";
const STATED = "input, [aria-checked], [aria-pressed], [aria-selected], [aria-current]";
const CONTROLS = "a[href], button, input, select, textarea, [role=button], [role=checkbox], [role=switch]";
const ICONS = "svg, i, img:not([alt]), img[alt=''], [class*=icon i], [class*=dot i], [class*=indicator i]";
const PHRASING = /^(a|b|button|em|i|span|strong)$/;
const LARGEST_ICON_PIXELS = 48;
const MAX_PEERS = 200;
const MAX_KINDS = 12;

/**
 * "is-active", "tab--active", "activeTab" and "Tab_active__x7f2a" all say active.
 * @param {string} name of a class
 */
function stateInClass(name) {
  // A utility such as "disabled:opacity-50" is there in every state.
  if (/[:[/]/.test(name)) return [];
  const words = name
    .replace(/__?(?=[\w-]*(\d|[a-z][A-Z]))[\w-]{5}(_\d+)?$/, "")
    .split(/[-_]+|(?<=[a-z])(?=[A-Z])/)
    .map((word) => word.toLowerCase());
  const [last, before = ""] = words.toReversed();
  if (STATES.test(last) && !NEGATING.test(before)) return [last];
  if (SWITCHED.test(last) && (!before || BEFORE_SWITCHED.test(before) || name.includes("--"))) return [last];
  return words.length === 2 && STATES.test(before) && PARTS.test(last) ? [before] : [];
}

/** @param {Element} element */
export function statesInMarkup(element) {
  if (!element.hasAttributes()) return [];
  // An editor's button for a ticked box has both words in its class, and is not ticked itself.
  const purpose = (element.ariaLabel ?? element.getAttribute("title") ?? "").toLowerCase().split(/\W+/);
  const isPurpose = (/** @type {string} */ name) =>
    name.split("-").filter((word) => purpose.includes(word)).length > 1;
  const states = [...element.classList].flatMap((name) =>
    purpose.length > 1 && isPurpose(name) ? [] : stateInClass(name),
  );
  for (const { name, value } of element.attributes) {
    const word = /^data-(state|status)$/.test(name) ? value : /^data-(is-)?(.*)/.exec(name)?.[2];
    const holds = word === value || value === "" || value === "true";
    if (word && holds && (STATES.test(word) || /^(on|off)$/.test(word))) states.push(word);
  }
  return states;
}

/** @param {CSSStyleDeclaration} style */
export function isStruck(style) {
  return style.textDecorationLine.includes("line-through");
}

/**
 * The state of a step, a card or a message that is no control, told with its first words.
 * @param {Node} text
 * @param {Element | undefined} listed the nearest element around it that has a line of its own
 */
export function statesAroundText(text, listed) {
  const states = [];
  const words = text.textContent?.trim() ?? "";
  for (
    let at = text.parentElement, level = 0;
    at && at !== listed && level < 3;
    at = at.parentElement, level++
  ) {
    if (isStruck(getComputedStyle(at))) states.push("struck");
    // A dialog is active for as long as it is open.
    const own = at.matches(".modal, dialog, [role=dialog]") ? [] : statesInMarkup(at);
    const all = own.length > 0 && at.childElementCount < 20 ? (at.textContent?.trim() ?? "") : "";
    // A tab's panel is active too, but then it has no peer on view.
    const hasPeer = () =>
      [at?.previousElementSibling, at?.nextElementSibling].some((peer) => peer?.checkVisibility());
    if (all.startsWith(words) && all.length < 300 && (all.length < 60 || hasPeer())) states.push(...own);
  }
  return [...new Set(states)];
}

/** @param {Element} element gives it and the wrappers that are there for it alone, innermost first */
function withWrappers(element) {
  const chain = [element];
  for (let inner = element, outer = inner.parentElement; outer && chain.length < 3; ) {
    const wraps =
      outer.childElementCount === 1 ||
      (outer.localName === "li" && !inner.previousElementSibling && inner.localName === "a");
    if (!wraps || outer.matches("body, tr, tbody, ul, ol, form, [role=row], [role=tabpanel]")) break;
    if ([...outer.childNodes].some((node) => node instanceof Text && node.data.trim())) break;
    chain.push(outer);
    [inner, outer] = [outer, outer.parentElement];
  }
  return chain;
}

/** @param {Element} unit gives it and the elements on the way to its first words */
function pathToText(unit) {
  const walker = document.createTreeWalker(unit, NodeFilter.SHOW_TEXT);
  while (walker.nextNode() && !/[\p{L}\p{N}]/u.test(walker.currentNode.nodeValue ?? ""));
  const path = [];
  for (
    let at = walker.currentNode.parentElement;
    at && at !== unit && unit.contains(at);
    at = at.parentElement
  )
    path.push(at);
  return [unit, ...path.reverse()];
}

/** @param {Element} unit gives what in its markup may make it look unlike its peers, stripes aside */
function marksOf(unit) {
  return pathToText(unit)
    .flatMap(({ classList, attributes }) => [
      ...[...classList].filter(
        (name) =>
          !/odd|even|stripe|\balt|hover|focus|first|last|[-_]\d+$/i.test(name) ||
          /^(bg|text|border|font|css)-/.test(name),
      ),
      ...(attributes
        .getNamedItem("style")
        ?.value.match(/(background|color|border|font-weight|shadow|opacity|text-dec)[^;]*/g) ?? []),
    ])
    .join(" ");
}

/** @param {Element} unit */
function lookOf(unit) {
  const path = pathToText(unit);
  const styles = path.map((element) => getComputedStyle(element));
  const text = styles[styles.length - 1];
  const isClear = (/** @type {string} */ color) => /^rgba\(.*, 0\)$/.test(color);
  const paints = styles.flatMap((style) => [
    style.backgroundColor,
    ...[style.borderBottom, style.borderLeft].flatMap((border) => /^[1-9].*?(rgb.*)/.exec(border)?.[1] ?? []),
  ]);
  const fills = paints.filter((color) => !isClear(color));
  return {
    paint: `${fills} ${text.color}`,
    fills: String(fills),
    make: String(path.map(({ localName }) => localName).filter((name) => !PHRASING.test(name))),
    // Of two, the one with more colour stands out.
    weight: fills
      .filter((color) => color !== "rgb(255, 255, 255)")
      .reduce(
        (sum, color) =>
          sum +
          1 +
          Number(new Set(color.match(/\d+/g)?.map((part) => Math.round(Number(part) / 48))).size > 1),
        0,
      ),
    bold: Number(text.fontWeight) >= 600,
    struck: styles.some(isStruck),
    // What is clear, or on its way from clear, is not dimmed.
    dimmed: styles.some(
      ({ opacity }, at) =>
        Number(opacity) > 0 && Number(opacity) < 0.7 && path[at].getAnimations().length === 0,
    ),
  };
}

/** @type {WeakMap<Element, {marks: string, look: ReturnType<typeof lookOf>}>} */
const restingLooks = new WeakMap();

/**
 * Its look when the mouse was last off it, as the mouse's shade is no state.
 * @param {Element} unit
 * @param {string} marks
 */
function restingLookOf(unit, marks) {
  const known = restingLooks.get(unit);
  if (known?.marks === marks && unit.matches(":hover")) return known.look;
  const look = lookOf(unit);
  restingLooks.set(unit, { marks, look });
  return look;
}

/** @param {Element} unit gives the hints of its visible icons, apart from those of the controls in it */
export function iconsOf(unit) {
  /** @type {Element[]} */
  const icons = [];
  for (const icon of [...unit.querySelectorAll(ICONS)].slice(0, 20)) {
    const control = icon.closest(CONTROLS);
    const isOfControl =
      control !== null && unit.contains(control) && control.textContent !== unit.textContent;
    if (isOfControl || icons.at(-1)?.contains(icon) || (icon.localName !== "svg" && tidy(icon.textContent)))
      continue;
    const drawn = icon.querySelector("svg") ?? icon;
    if (
      drawn.checkVisibility({ visibilityProperty: true, opacityProperty: true }) &&
      drawn.getBoundingClientRect().width > 2
    )
      icons.push(icon);
  }
  return icons;
}

/** @param {Element} element gives a word for the icons in it, or "" */
export function iconsHint(element) {
  return element.firstElementChild ? shorten(iconsOf(element).map(iconHint).join(" ").trim(), 60) : "";
}

/** @typedef {{count: number, look: ReturnType<typeof lookOf>}} Kind of peers with the same marks */
/** @typedef {{at: number, count: number, kinds: Map<string, Kind>, sample: Element[], commonIcons: Map<string, string[] | undefined>}} Peers */

/** @type {WeakMap<Node, Map<string, Peers>>} by parent, and then by make */
const peerGroups = new WeakMap();

/** @param {Element} unit */
function beginsWithControl(unit) {
  return pathToText(unit).some((part) => part.matches("a, button"));
}

/** @param {Element} unit A link or a button is compared with others, as it looks unlike any plain text. */
function peersOf(unit) {
  const isControl = beginsWithControl(unit);
  const key = `${unit.localName} ${isControl}`;
  const parent = unit.parentNode ?? unit;
  const groups = peerGroups.get(parent) ?? new Map();
  peerGroups.set(parent, groups);
  if (groups.get(key)?.at !== mutationCount) {
    const peers = [];
    for (
      let peer = parent.firstElementChild;
      peer && peers.length < MAX_PEERS;
      peer = peer.nextElementSibling
    ) {
      const isLike =
        peer.localName === unit.localName &&
        (!isControl || beginsWithControl(peer)) &&
        peer.ariaDisabled !== "true" &&
        !peer.querySelector("th, [role=columnheader], h1, h2, input[type=text]");
      if (isLike && peer.textContent?.trim() && peer.checkVisibility()) peers.push(peer);
    }
    const kinds = new Map();
    const byMarks = Map.groupBy(peers, marksOf);
    for (const [marks, alike] of byMarks.size > 1 && byMarks.size <= MAX_KINDS ? byMarks : [])
      kinds.set(marks, {
        count: alike.length,
        look: restingLookOf(alike.find((peer) => !peer.matches(":hover")) ?? alike[0], marks),
      });
    const sample = peers.slice(0, 30);
    groups.set(key, {
      at: mutationCount,
      count: peers.length,
      kinds,
      sample,
      commonIcons: new Map(),
    });
  }
  return /** @type {Peers} */ (groups.get(key));
}

const CONTRASTS = /** @type {const} */ (["bold", "struck", "dimmed"]);
/** @type {WeakMap<Node, (typeof CONTRASTS)[number][]>} by list. Such a look is still a state once all its items have it. */
const contrastsTold = new WeakMap();

/**
 * @param {Element} unit
 * @returns {string[]} how it looks unlike its peers
 */
function contrastOf(unit) {
  const { kinds, count, sample } = peersOf(unit);
  const own = kinds.size > 0 ? kinds.get(marksOf(unit))?.look : undefined;
  const all = [...kinds.values()];
  const told = contrastsTold.get(unit.parentNode ?? unit) ?? [];
  const words = CONTRASTS.filter((word) =>
    own
      ? own[word] && all.some(({ look }) => !look[word])
      : told.includes(word) && count > 1 && lookOf(unit)[word],
  );
  if (words.length > 0) contrastsTold.set(unit.parentNode ?? unit, [...new Set([...told, ...words])]);
  if (!own) return words;
  const sharing = (/** @type {string} */ paint) =>
    all.reduce((sum, kind) => sum + (kind.look.paint === paint ? kind.count : 0), 0);
  const [commonest] = all
    .filter(({ look }) => look.paint !== own.paint && look.make === own.make)
    .sort((one, other) => sharing(other.look.paint) - sharing(one.look.paint) || other.count - one.count);
  const usual = commonest?.look;
  if (!usual || words.includes("struck") || words.includes("dimmed") || unit.closest("code, pre"))
    return words;
  // Among actions that each have a class of their own, the colour of a text says what it does.
  if (own.fills === usual.fills && count > 2 && commonest.count === 1) return words;
  // Where the page marks its choice, any other colour means something else.
  const isMarked = (/** @type {Element} */ part) => statesInMarkup(part).some((state) => CHOSEN.test(state));
  if (
    sample.some((peer) => pathToText(peer).some(isMarked)) ||
    unit.querySelector(":scope > button[aria-expanded], :scope > [aria-expanded=false]")
  )
    return words;
  const isRare = count > 2 && sharing(own.paint) * 3 <= count && sharing(usual.paint) * 2 >= count;
  const standsOut = count === 2 ? own.weight > usual.weight : isRare && own.weight >= usual.weight;
  return standsOut ? [...words, "highlighted"] : words;
}

/** @param {import("./geometry.js").Scope} scope */
function looksDisabled(scope) {
  const { element, style } = scope;
  // An input is often transparent over what is drawn for it.
  const drawn = element.localName === "input" ? (scope.outer ?? scope) : scope;
  const isDead =
    drawn.style.pointerEvents === "none" && style.pointerEvents === "none" && drawn.opacity < 0.8;
  return isDead || (style.cursor === "not-allowed" && !element.matches("[readonly]"));
}

/**
 * A link that draws no tick and has no unticked peer, such as a copy of a chosen option, only carries the class.
 * @param {Element} element
 * @param {Element} unit its outermost wrapper
 */
function isUnmarkedLink(element, unit) {
  if (
    !element.matches("a[href]:not([role])") ||
    iconsOf(element)
      .map(iconHint)
      .some((hint) => !hint || TICK.test(hint))
  )
    return false;
  if (element.closest("[role=combobox], [role=listbox], [role=menu]")) return false;
  const isDrawn =
    getComputedStyle(element).backgroundImage !== "none" ||
    ["::before", "::after"]
      .map((pseudo) => getComputedStyle(element, pseudo))
      .some(({ content, visibility }) => content !== "none" && visibility === "visible");
  return !isDrawn && peersOf(unit).kinds.size === 0;
}

/** @param {Element} option whether its list marks the choice in another way, on other options */
function isPassedOver(option) {
  const chosen = option
    .closest("[role=listbox], [role=menu]")
    ?.querySelectorAll(".checked, [aria-checked=true], [aria-selected=true]");
  return (
    chosen !== undefined &&
    chosen.length > 0 &&
    ![...chosen].some((one) => option.contains(one) || one.contains(option))
  );
}

/** @param {Element} cell whether it differs from its row only as the cells above and below it do */
function hasColumnsLook(cell) {
  if (!(cell instanceof HTMLTableCellElement)) return false;
  const row = cell.parentElement;
  const others = [row?.previousElementSibling, row?.nextElementSibling].flatMap(
    (one) => one?.children[cell.cellIndex] ?? [],
  );
  return others.length > 0 && others.every((other) => marksOf(other) === marksOf(cell));
}

/**
 * The words for a control's or a row's state that its role and ARIA attributes do not give.
 * @param {import("./geometry.js").Scope} scope of what is drawn for it
 * @param {"field" | "control" | "row"} kind
 */
export function statesByLook(scope, kind) {
  const { element } = scope;
  const chain = kind === "row" ? [element] : withWrappers(element);
  // A native input has attributes for its state, so its own classes say something else.
  let states = chain.filter(({ localName }) => localName !== "input").flatMap(statesInMarkup);
  if (looksDisabled(scope)) states.push("disabled");
  if (kind === "field") return states.includes("disabled") ? ["disabled"] : [];
  const parts = kind === "control" && element.firstElementChild ? [...element.querySelectorAll("*")] : [];
  if (parts.length <= 8 && !parts.some((part) => part.matches(CONTROLS))) {
    const shown = parts.filter((part) =>
      part.checkVisibility({ visibilityProperty: true, opacityProperty: true }),
    );
    const isWhole = (/** @type {Element} */ part) =>
      tidy(part.textContent) === (tidy(element.textContent) || null);
    for (const part of shown)
      states.push(...statesInMarkup(part).filter((state) => state !== "disabled" || isWhole(part)));
  }
  if (states.includes("checked") && isUnmarkedLink(element, chain[chain.length - 1]))
    states = states.filter((state) => state !== "checked");
  else if (
    states.some((state) => CURSOR.test(state)) &&
    !states.includes("checked") &&
    !element.matches(STATED) &&
    isPassedOver(element)
  )
    states = states.map((state) => (CURSOR.test(state) ? "highlighted" : state));
  const isStated = element.matches(STATED);
  if (isStated) states = states.filter((state) => !CHOSEN.test(state) && state !== "off");
  const knob = states.length === 0 && !isStated ? knobOf(element) : undefined;
  if (knob) return [knob];
  const isPlain =
    states.length === 0 &&
    !isStated &&
    !element.matches(WARNING) &&
    !(kind === "row" && element.querySelector("code")) &&
    !(element.localName === "button" && element.nextElementSibling?.matches(WARNING)) &&
    !hasColumnsLook(chain[chain.length - 1]) &&
    !element.matches(
      ":disabled, [type=submit], [class*=primary]:is([aria-expanded], form *, dialog *, [role=dialog] *)",
    );
  return isPlain ? contrastOf(chain[chain.length - 1]) : [...new Set(states)];
}

/**
 * The icons of the plainest of its peers. None if it has no peers, or if most have an ornament of their own.
 * @param {Element} element
 */
function commonIconsOf(element) {
  const unit = withWrappers(element).at(-1) ?? element;
  const { sample, commonIcons } = peersOf(unit);
  const tag = unit !== element && element.matches("a, button") ? element.localName : "";
  if (!commonIcons.has(tag)) {
    const icons = sample.map((peer) => iconsOf((tag && peer.querySelector(tag)) || peer).map(iconHint));
    const kinds = new Set(icons.filter((hints) => hints.length > 0).map(String)).size;
    const areOrnaments = kinds > 3 && kinds > icons.length * 0.7 && icons.every((hints) => hints.length < 2);
    const plainest = icons.sort((one, other) => one.length - other.length).at(0);
    commonIcons.set(tag, icons.length > 1 && !areOrnaments ? plainest : undefined);
  }
  return commonIcons.get(tag);
}

/**
 * The icons that a row or an option has and its peers lack, such as a paper clip or a tick.
 * @param {Element} element
 * @param {(icon: Element) => boolean} isTold whether a cell says it already
 */
export function tellingIcons(element, isTold) {
  const icons = element.firstElementChild ? iconsOf(element) : [];
  if (icons.length === 0) return "";
  const commonIcons = commonIconsOf(element);
  // A tick that stands with only some of the words, as in "3 closed", says nothing of the whole.
  const isOwnTick = (/** @type {Element} */ icon) =>
    TICK.test(iconHint(icon)) &&
    tidy(
      lineage(icon)
        .slice(1)
        .find((outer) => outer.textContent?.trim())?.textContent,
    ) === tidy(element.textContent);
  const isExtra = commonIcons !== undefined && icons.length > commonIcons.length;
  const telling = icons
    .filter(
      (icon) => !isTold(icon) && (isOwnTick(icon) || (isExtra && !commonIcons.includes(iconHint(icon)))),
    )
    .map(iconHint)
    .filter((hint) => !MENU_ICON.test(hint) && (!hint || fold(hint) !== fold(element.textContent ?? "")));
  return shorten([...new Set(telling.map((hint) => hint || "unnamed"))].join(" "), 60);
}

/** @param {Element} element gives its title, if it is an icon that no control or table row speaks for */
function loneIconTitle(element) {
  const title = element.localName === "svg" ? element.querySelector(":scope > title")?.textContent : null;
  const given = title ?? element.getAttribute("title");
  if (!given || !element.matches("svg, i, span, div") || (!title && element.textContent?.trim())) return "";
  const { width, height } = element.getBoundingClientRect();
  if (Math.max(width, height) > LARGEST_ICON_PIXELS || element.querySelector(`${CONTROLS}, img`)) return "";
  const isDrawn = element.matches("svg, i") || element.querySelector("svg, i") !== null;
  const isSpokenFor =
    getComputedStyle(element).cursor === "pointer" ||
    lineage(element).some(
      (outer) => CONTROL_ROLES.has(roleOf(outer)) || outer.matches("label, tr, [role=row]"),
    );
  return isDrawn && !isSpokenFor ? shorten(tidy(given), 120) : "";
}

/** @param {Element} element gives words for an icon that has a title, or is a tick or a cross after a colon */
export function valueIconOf(element) {
  const title = loneIconTitle(element);
  if (title) return title;
  if (element.localName !== "svg" && (element.localName !== "i" || element.firstChild)) return "";
  const blank = !element.previousSibling?.textContent?.trim();
  const before = blank ? element.previousElementSibling : element.previousSibling;
  const hint = before?.textContent?.trimEnd().endsWith(":") ? iconHint(element) : "";
  return /check|tick|cross|times|\bx(mark)?\b/i.test(hint) ? hint : "";
}

/**
 * Whether a text is the name of a picture, which an icon font draws in its place.
 * @param {string} text
 * @param {CSSStyleDeclaration} style
 */
export function isLigature(text, style) {
  return /^\s*[a-z\d_]{2,}\s*$/.test(text) && /^[^,]*(icons|symbols)/i.test(style.fontFamily);
}
