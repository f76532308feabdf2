// browser_upload: gives files to a file input, which may be hidden behind a button, or drops them on a zone.
import { Refusal } from "../base/calls.js";
import { capitalized, quote, quoteAll } from "../base/text.js";
import { listensTo, reveal, takeChooserInput } from "../dom/revealed.js";
import { isDisabled, isEditor, isFileInput } from "../dom/roles.js";
import { until } from "../dom/waiting.js";
import { describeInRow } from "../guards/risks.js";
import { clickOn } from "../input/clicking.js";
import { dropOn, listensForDrops } from "../input/dropping.js";

/** The media types that pages most often check, by file ending. */
const FILE_TYPES = new Map([
  ["csv", "text/csv"],
  ["gif", "image/gif"],
  ["jpeg", "image/jpeg"],
  ["jpg", "image/jpeg"],
  ["json", "application/json"],
  ["pdf", "application/pdf"],
  ["png", "image/png"],
  ["svg", "image/svg+xml"],
  ["txt", "text/plain"],
  ["webp", "image/webp"],
  ["zip", "application/zip"],
]);

const OPEN_CHOOSER = "the open file chooser";

/** @type {HTMLInputElement | undefined} */
let fileInput;

/** @param {string} path */
function fileName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** The input that waits for files. Only the adapter can give it files from disk. */
export function pickedFileInput() {
  return fileInput;
}

/**
 * For an adapter that has no files on disk. The events are then not trusted ones.
 * @param {string[]} paths
 * @param {string[]} contents in Base64
 */
export function giveFiles(paths, contents) {
  const transfer = new DataTransfer();
  for (const [index, path] of paths.entries()) {
    const name = fileName(path);
    const type = FILE_TYPES.get(name.slice(name.lastIndexOf(".") + 1).toLowerCase());
    const bytes = Uint8Array.from(atob(contents[index]), (byte) => byte.charCodeAt(0));
    transfer.items.add(new File([bytes], name, { type }));
  }
  if (fileInput) fileInput.files = transfer.files;
  for (const type of ["input", "change"])
    fileInput?.dispatchEvent(new Event(type, { bubbles: true, composed: type === "input" }));
}

/**
 * @param {import("../outline/targets.js").Target} target
 * @returns {AsyncGenerator<import("../input/steps.js").Step, HTMLInputElement | undefined>}
 */
async function* inputBehind(target) {
  takeChooserInput();
  yield* clickOn(target, "");
  yield { input: { awaitChooser: true } };
  await reveal();
  return takeChooserInput();
}

/**
 * Only endings are checked: the type of a file is not known here.
 * @param {HTMLInputElement} input
 * @param {string} name
 */
function accepts(input, name) {
  const kinds = input.accept
    .toLowerCase()
    .split(",")
    .map((kind) => kind.trim());
  return kinds.some((kind) => !kind.startsWith(".") || name.toLowerCase().endsWith(kind));
}

/**
 * @param {{description: string}} target
 * @param {HTMLInputElement} input
 * @param {string[]} files paths
 * @returns {import("../input/steps.js").Steps}
 */
async function* attach(target, input, files) {
  const subject = capitalized(target.description);
  const names = files.map(fileName);
  if (isDisabled(input)) throw new Refusal(`${subject} is disabled.`);
  if (names.length > 1 && !input.multiple)
    throw new Refusal(`${subject} takes one file, not ${names.length}.`);
  const unfit = names.find((name) => !accepts(input, name));
  if (unfit) throw new Refusal(`${subject} takes ${quote(input.accept)} files, not ${quote(unfit)}.`);

  // Pages often empty the input as soon as they have its files, so they are counted when the event comes.
  let received = 0;
  const count = () => (received ||= input.files?.length ?? 0);
  input.addEventListener("input", count, { capture: true, once: true });
  const done = `Attached ${quoteAll(names)} to ${target.description}.`;
  fileInput = input;
  yield { input: { files }, meaning: done };
  if (!(await until(1000, () => count() === names.length || undefined)))
    throw new Refusal(`${subject} did not take the files.`);
  return done;
}

/**
 * @param {import("../outline/targets.js").Target} target
 * @param {string[]} paths
 * @param {boolean} inUsersTab
 * @returns {AsyncGenerator<import("../input/steps.js").Step, string | undefined>} nothing if the page took no drop
 */
async function* drop(target, paths, inUsersTab) {
  const carrier = Object.assign(document.createElement("input"), { type: "file", multiple: true });
  if (inUsersTab) {
    fileInput = carrier;
    yield { input: { files: paths } };
  }
  const done = `Dropped ${quoteAll(paths.map(fileName))} on ${target.description}.`;
  const outcome = yield* dropOn(target, inUsersTab && carrier.files ? carrier.files : paths, done);
  if (outcome === "ignored")
    throw new Refusal(`${done.slice(0, -1)}, but the page showed no sign of taking it.`);
  return outcome === "taken" ? done : undefined;
}

/** @param {Element} element gives the one file input in the block of a label that the markup ties to nothing */
function inputUnderLabel(element) {
  const label = element.closest("label");
  const [input, another] =
    (label?.control ? undefined : label?.parentElement?.querySelectorAll("input")) ?? [];
  return input && !another && isFileInput(input) ? input : undefined;
}

/** @param {import("../outline/targets.js").Target} target */
function mayOpenChooser({ element, role }) {
  return (
    /^(button|link|menuitem)$/.test(role) ||
    element.matches("label, label *, :has([type=file])") ||
    getComputedStyle(element).cursor === "pointer" ||
    listensTo(element, "click")
  );
}

/**
 * @param {import("../outline/targets.js").Target} target
 * @param {string[]} files paths
 * @param {boolean} inUsersTab
 * @returns {import("../input/steps.js").Steps}
 */
async function* upload(target, files, inUsersTab) {
  const { element, description } = target;
  if (isFileInput(element)) return yield* attach(target, element, files);
  const labelled = inputUnderLabel(element);
  if (labelled) return yield* attach(target, labelled, files);
  await reveal();
  const dropsFirst = !mayOpenChooser(target) && (listensForDrops(element) || isEditor(element));
  let done = dropsFirst ? yield* drop(target, files, inUsersTab) : undefined;
  if (done) return done;
  const input = yield* inputBehind(target);
  if (input) return yield* attach(target, input, files);
  // A button that did something else is no zone, though the page around it may take drops.
  const mayBeZone = !element.matches("a, button, [role=menuitem]") || listensTo(element, "drop");
  if (!dropsFirst && mayBeZone && element.isConnected) done = yield* drop(target, files, inUsersTab);
  if (done) return done;
  const noDrop = dropsFirst || mayBeZone ? ", and takes no dropped files" : "";
  throw new Refusal(`${capitalized(description)} was clicked, but opened no file chooser${noDrop}.`);
}

/**
 * Answers the chooser that an earlier action opened.
 * @param {{description: string}} opener
 * @param {string[]} files paths
 * @returns {import("../input/steps.js").Steps}
 */
async function* answerChooser(opener, files) {
  await reveal();
  const input = takeChooserInput();
  if (!input)
    throw new Refusal("The file chooser is no longer open. Give the button that opens it as the target.");
  return yield* attach(opener, input, files);
}

/** @type {import("../tool.js").Tool} */
export const tool = {
  actions: {
    upload: {
      onTarget: (target, { files, rules, answersOpenChooser }) =>
        answersOpenChooser ? answerChooser(target, files) : upload(target, files, rules.inUsersTab === true),
      withoutTarget: ({ files }) => answerChooser({ description: OPEN_CHOOSER }, files),
      describe: ({ files, target }, element) =>
        `Upload ${quoteAll(files.map(fileName))} to ${target ? describeInRow(element) : OPEN_CHOOSER}`,
      alwaysRisky: true,
    },
  },
};
