// Says what a listing, a search or a reading could not give, and how to get it.
import { quote } from "../base/text.js";
import { busySign } from "../dom/activity.js";
import { hasPartUnseen } from "../dom/clipped.js";
import { hasRoomForChart, isUndescribedPicture } from "../dom/drawings.js";
import { codeEditorsIn, editorFrameOf } from "../dom/editors.js";
import { hasUntriedSections } from "../dom/fading.js";
import { nameOf, phrase } from "../dom/names.js";
import { shadowOf } from "../dom/revealed.js";
import { embeddedPdf, isEditor, roleOf } from "../dom/roles.js";
import { pageScroller } from "../dom/scrollers.js";
import { fallbackTableOf, isHeaderRow, rowIndexOf, rowsOf } from "../dom/tables.js";
import { holds, pageRoot } from "../dom/tree.js";
import { statedSizeOf, virtualRowsIn } from "../dom/virtual.js";
import { isSeen, scopeOf } from "../dom/visibility.js";
import { isDialogOpening } from "../dom/waiting.js";
import { refFor } from "./refs.js";

/** @typedef {import("../dom/geometry.js").Scope} Scope */

const MAX_REMARKS = 5;
const SIZED_ROLES = /^(table|grid|treegrid|listbox|tree)$/;
const DRAWING = "(it is a drawing: browser_screenshot shows it)";
const GET_ROWS = 'scroll, or browser_read with format="rows"';

/** @param {string} url */
function adviceOnPdf(url) {
  // A browser with a viewer of its own does not download it.
  if (navigator.pdfViewerEnabled || !url.startsWith("http"))
    return `a PDF, whose text is not listed: ${navigator.pdfViewerEnabled ? "browser_screenshot shows it" : "look for a way to download it"}`;
  return "a PDF, whose text is not listed: browser_navigate to its url, and browser_read the download";
}

/** @param {Element} grid Its stated count takes in the header's rows, unless it numbers only the others. */
export function countedHeaderRows(grid) {
  const rows = rowsOf(grid);
  const numbered = rows.filter(([half]) => rowIndexOf(half));
  return (numbered.length > 0 ? numbered : rows).filter(isHeaderRow).length;
}

/** @param {Element} element */
function undrawnOf(element) {
  const { rows, columns } = statedSizeOf(element);
  const counts = [
    rows && `${rows < 0 ? "" : `${rows - countedHeaderRows(element)} `}rows`,
    columns && `${columns} columns`,
  ].filter(Boolean);
  return counts.length > 0 ? `only some of its ${counts.join(" and ")} are drawn` : "";
}

/**
 * What is missing of an element's content, or "".
 * @param {Scope} scope
 * @param {string} role
 */
export function omissionIn(scope, role) {
  const { element, scrolls } = scope;
  if (role === "img") return isUndescribedPicture(scope) ? "(browser_screenshot shows it)" : "";
  if (role === "document") {
    const url = embeddedPdf(element) ?? "";
    return `${url.startsWith("http") ? `url=${quote(url, 500)} ` : ""}(${adviceOnPdf(url)})`;
  }
  const fallback = role === "canvas" && fallbackTableOf(element);
  if (fallback) return undrawnOf(fallback) && `(${undrawnOf(fallback)}: scroll it for the others)`;
  const undrawn = SIZED_ROLES.test(role) ? undrawnOf(element) : "";
  if (undrawn) return `(${undrawn}: ${GET_ROWS})`;
  if (!scrolls || isEditor(element) || element.parentElement?.closest("[aria-rowcount]")) return "";
  const isVirtual = virtualRowsIn(element) !== undefined;
  if (!isVirtual && !hasPartUnseen(element)) return "";
  // A code editor's whole text is read in another way.
  if (codeEditorsIn(pageRoot()).some((editor) => holds(editorFrameOf(editor) ?? editor, element))) return "";
  return isVirtual
    ? `(only the rows near the view are drawn: ${GET_ROWS})`
    : "(it holds more than it shows: scroll it)";
}

/** @param {Scope} scope A snapshot lists a canvas as what it is, and other results would pass over it. */
function drawingIn(scope) {
  const isDrawing = scope.element.localName === "canvas" && hasRoomForChart(scope);
  return isDrawing && !fallbackTableOf(scope.element) ? DRAWING : "";
}

/** @returns {string[]} what is missing of the document as a whole */
export function omissionsInPage() {
  return [
    document.contentType === "application/pdf" ? `(this is ${adviceOnPdf(location.href)})` : "",
    busySign() ? "(the page shows that it is still busy: browser_wait waits for it)" : "",
    isDialogOpening() ? "(a dialog is still opening)" : "",
    hasUntriedSections() ? "(more may fade in on scrolling: browser_read and find look for it)" : "",
    virtualRowsIn(pageScroller()) ? `(the page draws only the rows near the view: ${GET_ROWS})` : "",
  ].filter(Boolean);
}

/**
 * The elements that may leave something out. Cells and the like are passed over, as large pages are made of them.
 * @param {Element} root
 */
function* candidatesIn(root) {
  yield root;
  /** @type {ParentNode[]} */
  const roots = [root, ...[shadowOf(root) ?? []].flat()];
  for (const within of roots) {
    for (const element of within.querySelectorAll(":not(td,tr,th,a,span,li,option,input,button,img,svg *)")) {
      const shadow = shadowOf(element);
      if (shadow) roots.push(shadow);
      const isStated =
        "[aria-rowcount], [aria-colcount], [role=listbox], [role=tree], canvas, embed, object, iframe";
      if (element.matches(isStated) || element.scrollHeight > element.clientHeight + 20 || element.scrollLeft)
        yield element;
    }
  }
}

/**
 * @param {Element} element
 * @param {string} role
 * @param {string} name
 */
export function describePart(element, role, name) {
  return `${name ? phrase(role, name) : role} [${refFor({ element, role, name })}]`;
}

/**
 * A line for each part that a search or a reading of the root has not covered.
 * @param {Element} root
 */
export function omissionsUnder(root) {
  const remarks = holds(root, document.body) ? omissionsInPage() : [];
  for (const element of candidatesIn(root)) {
    if (remarks.length === MAX_REMARKS) return [...remarks, "(and more such parts: a snapshot marks them)"];
    const scope = element === pageScroller() ? undefined : scopeOf(element);
    const role = roleOf(element) || "scroller";
    const omission = scope && isSeen(scope) && (omissionIn(scope, role) || drawingIn(scope));
    if (!omission) continue;
    const name = nameOf(element, role, scope);
    remarks.push(`Not covered in full: ${describePart(element, role, name)} ${omission}`);
  }
  return remarks;
}

/** @param {Element} root gives a line for each large canvas, which may draw a table */
export function drawingsUnder(root) {
  return omissionsUnder(root).filter((line) => line.endsWith(DRAWING));
}
