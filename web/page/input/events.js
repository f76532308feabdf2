// An input as the events that make it, in the form that DevTools takes. The keyboard is a US one.
import { Refusal } from "../base/calls.js";
import { quote } from "../base/text.js";

/** @typedef {{type: string} & Record<string, any>} InputEvent */
/** @typedef {{key: string, code: string, windowsVirtualKeyCode: number, text: string, modifiers: number}} Key */

const SHIFT_BIT = 8;
const COPY_BIT = 1;
/** @type {Record<string, number | undefined>} */
const MODIFIER_BITS = { Alt: 1, Control: 2, Meta: 4, Shift: SHIFT_BIT };
/** @type {[name: string, keyCode: number, alias?: string][]} */
const NAMED_KEYS = [
  ["Enter", 13, "Return"],
  ["Tab", 9],
  ["Escape", 27, "Esc"],
  ["Backspace", 8],
  ["Delete", 46, "Del"],
  ["Insert", 45],
  ["Space", 32, "Spacebar"],
  ["ArrowLeft", 37, "Left"],
  ["ArrowUp", 38, "Up"],
  ["ArrowRight", 39, "Right"],
  ["ArrowDown", 40, "Down"],
  ["Home", 36],
  ["End", 35],
  ["PageUp", 33],
  ["PageDown", 34],
  ["ContextMenu", 93],
  ["Shift", 16],
  ["Control", 17, "Ctrl"],
  ["Alt", 18, "Option"],
  ["Meta", 91, "Cmd"],
];
/** @type {[plainAndShifted: string, code: string, keyCode: number][]} */
const SYMBOL_KEYS = [
  ["  ", "Space", 32],
  [";:", "Semicolon", 186],
  ["=+", "Equal", 187],
  [",<", "Comma", 188],
  ["-_", "Minus", 189],
  [".>", "Period", 190],
  ["/?", "Slash", 191],
  ["`~", "Backquote", 192],
  ["[{", "BracketLeft", 219],
  ["\\|", "Backslash", 220],
  ["]}", "BracketRight", 221],
  ["'\"", "Quote", 222],
];
for (const [digit, shifted] of [...")!@#$%^&*("].entries())
  SYMBOL_KEYS.push([digit + shifted, `Digit${digit}`, 48 + digit]);
for (const letter of "ABCDEFGHIJKLMNOPQRSTUVWXYZ")
  SYMBOL_KEYS.push([letter.toLowerCase() + letter, `Key${letter}`, letter.charCodeAt(0)]);
for (let number = 1; number <= 12; number++) NAMED_KEYS.push([`F${number}`, 111 + number]);

/** @param {string} typed */
function namedKey(typed) {
  return NAMED_KEYS.find(([name, , alias]) =>
    [name, alias].some((one) => one?.toLowerCase() === typed.toLowerCase()),
  );
}

/** @param {string} name */
export function modifierBit(name) {
  const bit = MODIFIER_BITS[namedKey(name)?.[0] ?? ""];
  if (!bit) throw new Refusal(`There is no modifier ${quote(name, 40)}. Use Control, Shift, Alt or Meta.`);
  return bit;
}

/**
 * @param {string} character
 * @returns {Key | undefined}
 */
function characterKey(character, withShift = false) {
  const [pair, code, keyCode] = SYMBOL_KEYS.find(([both]) => both.includes(character)) ?? [];
  if (!pair || !code || !keyCode) return undefined;
  const text = withShift ? pair[1] : character;
  return {
    key: text,
    code,
    windowsVirtualKeyCode: keyCode,
    text,
    modifiers: text === pair[0] ? 0 : SHIFT_BIT,
  };
}

/**
 * @param {string} typed
 * @param {number} held
 * @returns {Key}
 */
function keyCalled(typed, held) {
  const [name, keyCode] = namedKey(typed) ?? [];
  if (name && keyCode && name !== "Space") {
    const code = MODIFIER_BITS[name] ? `${name}Left` : name;
    return {
      key: name,
      code,
      windowsVirtualKeyCode: keyCode,
      text: name === "Enter" ? "\r" : "",
      modifiers: 0,
    };
  }
  // "Control+A" means the key that is marked A, without Shift.
  const character = name ? " " : held ? typed.toLowerCase() : typed;
  const key = character.length === 1 && characterKey(character, (held & SHIFT_BIT) !== 0);
  if (key) return key;
  throw new Refusal(
    `"keys" has the unknown key ${quote(typed, 40)}. Use names such as Enter, Tab, Escape, ArrowDown or Control+A; to type, use "text".`,
  );
}

/** @param {Key} key */
function keyDownOf(key) {
  // Chromium matches an access key by the unmodified text of a keyDown. With no text, nothing is typed.
  if (key.modifiers & 1 && key.key.length === 1) return { ...key, type: "keyDown", unmodifiedText: key.key };
  // On a Mac this shortcut belongs to a menu, which no key from DevTools reaches.
  const selectsAll = key.code === "KeyA" && (key.modifiers === 2 || key.modifiers === 4);
  return {
    ...key,
    type: key.text ? "keyDown" : "rawKeyDown",
    ...(selectsAll && { commands: ["selectAll"] }),
  };
}

/** @param {Key} key */
function keyUpOf(key) {
  return { ...key, type: "keyUp", text: "" };
}

/** @param {string} chord */
function chordEvents(chord) {
  // A plus sign can itself be the key.
  const names = chord.split(/(?<=[^+])\+/);
  const last = names.pop() ?? "";
  /** @type {InputEvent[]} */
  const presses = [];
  /** @type {InputEvent[]} */
  const releases = [];
  let held = 0;
  for (const name of names) {
    const before = held;
    held |= modifierBit(name);
    presses.push(keyDownOf({ ...keyCalled(name, 0), modifiers: held }));
    releases.unshift(keyUpOf({ ...keyCalled(name, 0), modifiers: before }));
  }
  const key = keyCalled(last, held);
  key.modifiers |= held;
  if (held & ~SHIFT_BIT) key.text = "";
  return [...presses, keyDownOf(key), keyUpOf(key), ...releases];
}

/** @param {string} text one key a character. What the keyboard lacks arrives as from an input method. */
function typingEvents(text) {
  /** @type {InputEvent[]} */
  const events = [];
  for (const character of text.replace(/\r\n?/g, "\n")) {
    const key = character === "\n" ? keyCalled("Enter", 0) : characterKey(character);
    const last = events.at(-1);
    if (key) events.push(keyDownOf(key), keyUpOf(key));
    else if (last?.type === "insertText") last.text += character;
    else events.push({ type: "insertText", text: character });
  }
  return events;
}

/**
 * @param {import("./steps.js").Input & {x: number, y: number}} input
 * @returns {InputEvent[]} one press and release. A `pause` is for the adapter, and is not sent on.
 */
function pressEvents({ x, y, button = "left", modifiers = 0, holdMs, dragBy }, clickCount = 1) {
  const at = (/** @type {number} */ part) => ({
    x: x + (dragBy?.x ?? 0) * part,
    y: y + (dragBy?.y ?? 0) * part,
  });
  return [
    { type: "mousePressed", x, y, button, clickCount, modifiers },
    ...(holdMs ? [{ type: "pause", ms: holdMs }] : []),
    ...(dragBy ? [0.5, 1, 1] : []).map((part) => ({ type: "mouseMoved", ...at(part), button, modifiers })),
    { type: "mouseReleased", ...at(1), button, clickCount, modifiers },
  ];
}

/**
 * @param {import("./steps.js").Input} input
 * @returns {InputEvent[]} with points in this frame
 */
export function eventsOf(input) {
  const { x, y = 0, clicks = 0, modifiers = 0, wheel, fileDrag, keys, type, insert } = input;
  if (x === undefined) {
    return [
      ...(keys ?? "").split(" ").filter(Boolean).flatMap(chordEvents),
      ...typingEvents(type ?? ""),
      ...(insert === undefined ? [] : [{ type: "insertText", text: insert }]),
    ];
  }
  if (fileDrag)
    return [
      {
        type: fileDrag.stage,
        x,
        y,
        data: { items: [], files: fileDrag.files, dragOperationsMask: COPY_BIT },
      },
    ];
  /** @type {InputEvent[]} */
  const events = [{ type: "mouseMoved", x, y, button: "none", modifiers }];
  for (let clickCount = 1; clickCount <= Math.min(clicks, 3); clickCount++)
    events.push(...pressEvents({ ...input, x, y }, clickCount));
  if (wheel) events.push({ type: "mouseWheel", x, y, deltaX: wheel.x, deltaY: wheel.y });
  return events;
}
