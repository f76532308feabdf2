// Where a task is, in the API and in the console.
import { make } from "../shared.js";
import { link } from "../widgets.js";

/** @typedef {{version?: number | string | null, subject?: string | null}} Which */

/** @param {Which} which */
function queryOf(which) {
  const given = Object.entries(which).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return given.length > 0 ? `?${new URLSearchParams(given)}` : "";
}

/**
 * @param {string} name
 * @param {string} suffix such as /runs
 * @param {Which} which
 */
export function taskPath(name, suffix = "", which = {}) {
  return `/api/tasks/${encodeURIComponent(name)}${suffix}${queryOf(which)}`;
}

/**
 * @param {string} name
 * @param {Which} which
 */
export function taskPlace(name, which = {}) {
  return `#/tasks/${name}${queryOf(which)}`;
}

/**
 * A key also sees its subjects' tasks, and has to name the subject to reach one.
 * @param {import("../context.js").Context} context
 * @param {{subject: string | null}} item a task, a run or a batch
 */
export function otherSubject(context, { subject }) {
  return subject === context.subject ? null : subject;
}

/**
 * The version of its task that a run or a batch began with.
 * @param {import("../context.js").Context} context
 * @param {{task: string, version: number, subject: string | null}} item
 */
export function taskLink(context, item) {
  const subject = otherSubject(context, item);
  const more = `, version ${item.version}${subject ? `, for ${subject}` : ""}`;
  const anchor = link(taskPlace(item.task, { version: item.version, subject }), item.task);
  return make("span", "wrapped", anchor, make("span", "quiet", more));
}
