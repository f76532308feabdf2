// Tells a value that a page has only formatted from one that it has changed.
import { tidy } from "../base/text.js";

const SEPARATORS = /[\s()/.:+_–-]+/;
const CLOCK = /[ ,t]*(?<!\d)(\d{1,2}):(\d\d)(?::(\d\d))? ?(?:([ap])\.?m\.?)?$/;

/**
 * @param {string} text
 * @returns {number[]} what it could mean, with a point or a comma before the decimals
 */
function readingsAsNumber(text) {
  const plain = text.replace(/[\s\p{Sc}%'’]/gu, "").replace("−", "-");
  const readings = [];
  if (/^[-+]?(\d{1,3}(,\d{2,3})*,\d{3}|\d*)(\.\d*)?$/.test(plain))
    readings.push(Number(plain.replaceAll(",", "")));
  if (/^[-+]?(\d{1,3}(\.\d{3})+|\d*)(,\d*)?$/.test(plain))
    readings.push(Number(plain.replaceAll(".", "").replace(",", ".")));
  // Digits after a leading zero are a code, such as a postal one.
  return /\d/.test(plain) && plain.length < 16 && !/^0\d{3}/.test(plain) ? readings : [];
}

/** @param {string} word */
function monthNamed(word) {
  const languages = [/^[a-z]{2}\b/.exec(document.documentElement.lang)?.[0] ?? "en", "en"];
  const isCalled = (/** @type {number} */ month) =>
    languages.some((language) =>
      new Date(2000, month - 1).toLocaleString(language, { month: "long" }).toLowerCase().startsWith(word),
    );
  return word.length < 3 ? undefined : [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12].find(isCalled);
}

/**
 * @param {string} text
 * @returns {{days: string[], isOpen: boolean}} the days that it could mean, and whether their order is a guess
 */
function readingsAsDay(text) {
  const words = text.length > 40 ? [] : (text.match(/\p{L}+/gu) ?? []);
  const numbers = text.length > 40 ? [] : (text.match(/\d+/g) ?? []);
  const named = numbers.length === 2 ? words.map(monthNamed).findLast(Boolean) : undefined;
  const [first, second, third] = numbers.map(Number);
  const yearLeads = numbers[0]?.length === 4;
  /** @type {number[][]} year, month and day */
  let orders = [];
  if (named) orders = [yearLeads ? [first, named, second] : [second, named, first]];
  else if (numbers.length === 3 && yearLeads) orders = [[first, second, third]];
  else if (numbers.length === 3 && numbers[2].length % 2 === 0)
    orders = [first, second].map((month, at) => [third, month, at ? first : second]);
  const days = orders
    .filter(([, month, day]) => month >= 1 && month <= 12 && day >= 1 && day <= 31)
    .map(([year, ...rest]) => [year < 100 ? year + (year < 69 ? 2000 : 1900) : year, ...rest].join());
  return { days, isOpen: days.length > 1 };
}

/** @param {string} text */
function secondsOfDay(text) {
  const [, hour = 0, minute = 0, second = 0, half] = CLOCK.exec(text) ?? [];
  const hours = half ? (Number(hour) % 12) + (half === "p" ? 12 : 0) : Number(hour);
  return (hours * 60 + Number(minute)) * 60 + Number(second);
}

/**
 * @param {string} have
 * @param {string} want
 * @returns {boolean | undefined} nothing unless both are dates or times
 */
function isSameMoment(have, want) {
  const rests = [have, want].map((text) => text.replace(CLOCK, ""));
  const sameTime = secondsOfDay(have) === secondsOfDay(want);
  if (have && want && !rests.join("")) return sameTime;
  const [held, wanted] = rests.map(readingsAsDay);
  if (held.days.length === 0 || wanted.days.length === 0) return undefined;
  // 03/04 is not 04/03, whichever comes first on this page.
  const sameDay =
    held.isOpen && wanted.isOpen
      ? held.days[0] === wanted.days[0]
      : held.days.some((day) => wanted.days.includes(day));
  return sameDay && sameTime;
}

/**
 * Whether one telephone number is the other with a country's code in front.
 * @param {string} long
 * @param {string} short
 */
function addsCountryCode(long, short) {
  if (!/^\+[\d\s().-]+$/.test(long) || !/^[\d\s().-]+$/.test(short)) return false;
  const [whole, local] = [long, short].map((text) => text.replace(/\D/g, "").replace(/^0/, ""));
  return local.length >= 7 && whole.endsWith(local) && whole.length - local.length <= 3;
}

/**
 * Whether the two differ only in separators that keep the meaning: 2031-11-20 is not 20/31/1120.
 * @param {string} have
 * @param {string} want
 */
function isRegrouped(have, want) {
  const [held, wanted] = [have, want].map((text) => text.split(SEPARATORS).filter(Boolean));
  if (held.join("") !== wanted.join("") || have.startsWith("-") !== want.startsWith("-")) return false;
  if (/^\d{9,}$/.test(wanted.join("")) && !/\./.test(have)) return true;
  const [heldCuts, wantedCuts] = [held, wanted].map((groups) => {
    let length = 0;
    return groups.map((group) => (length += group.length));
  });
  const dropsCuts =
    /\d/.test(want) && !/[.@]/.test(want) && heldCuts.every((cut) => wantedCuts.includes(cut));
  return dropsCuts || wantedCuts.every((cut) => heldCuts.includes(cut));
}

/**
 * Whether `held` is `wanted` as a mask or a formatter would write it: 1234.5 as 1,234.50, but not as 123.45.
 * @param {string} held
 * @param {string} wanted
 */
export function isFormatted(held, wanted) {
  const [have, want] = [held, wanted].map((text) => tidy(text).toLowerCase());
  if (have === want || have.replace(/^(https?:\/\/|[@#])/, "").replace(/(?<=\w)\/$/, "") === want)
    return true;
  if (addsCountryCode(have, want) || addsCountryCode(want, have)) return true;
  const wantNumbers = readingsAsNumber(want);
  const haveNumbers = readingsAsNumber(have.replace(/^\p{L}{1,4}\.? | \p{L}[\p{L}/²³.]*$|°[cf]?$/gu, ""));
  if (haveNumbers.length > 0 && wantNumbers.length > 0) return haveNumbers.includes(wantNumbers[0]);
  return isSameMoment(have, want) ?? isRegrouped(have, want);
}
