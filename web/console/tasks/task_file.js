// A task as a file, to keep in git or take to another gateway.
import { saveFile } from "../transfers.js";
import { isObject, parseJson } from "./values.js";

/**
 * Without what the gateway adds, which would differ between gateways and between days.
 * @param {any} task
 * @returns {Record<string, any>}
 */
export function definitionOf(task) {
  const { name, version, subject, created_at, updated_at, next_run_at, missing_secrets, ...definition } =
    task;
  return definition;
}

/** @param {any} task */
export function exportTask(task) {
  saveFile(`${task.name}.json`, `${JSON.stringify({ name: task.name, ...definitionOf(task) }, null, 2)}\n`);
}

/** @param {File} file */
async function utf8Text(file) {
  const bytes = await file.arrayBuffer();
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${file.name} is not UTF-8. Save it as UTF-8, and import it again.`);
  }
}

/**
 * Checks only the shape that the editor needs. The gateway checks the rest when the task is saved.
 * @param {File} file
 */
export async function readTask(file) {
  const task = parseJson(await utf8Text(file), file.name);
  if (!Array.isArray(task?.steps) || !task.steps.every(isObject))
    throw new Error(`${file.name} is no task: it needs "steps", a list like [{"intent": "…"}].`);
  const { parameters, secrets, schedule, webhook } = task;
  for (const [name, part] of Object.entries({ parameters, secrets, schedule, webhook })) {
    if (!isObject(part ?? {})) throw new Error(`In ${file.name}, "${name}" must be an object.`);
  }
  if (![parameters?.properties, secrets].flatMap((part) => Object.values(part ?? {})).every(isObject))
    throw new Error(`In ${file.name}, each parameter and each secret must be an object.`);
  return { ...task, name: typeof task.name === "string" ? task.name : file.name.replace(/\.json$/i, "") };
}
