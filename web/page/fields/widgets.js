// Fields with a way of their own to be set, checked and put back: code editors, date segments and sliders.
import { Refusal } from "../base/calls.js";
import { holdsSecret } from "../base/secrets.js";
import { capitalized } from "../base/text.js";
import { segmentsOf } from "../dom/date_parts.js";
import { isCodeEditor } from "../dom/editors.js";
import { fillEditor } from "./editor.js";
import { fillSegments } from "./segments.js";
import { setSlider, setThumbs, thumbsOf } from "./slider.js";

/**
 * @param {import("../outline/targets.js").Target} target
 * @param {import("../dom/values.js").Value} value
 * @returns {import("../input/steps.js").Steps | undefined} nothing for any other field
 */
export function widgetSteps(target, value) {
  const { element, role, description } = target;
  const texts = (most = Number.POSITIVE_INFINITY) => {
    const list = typeof value === "boolean" ? [] : [value].flat();
    // Spread over segments or rounded to a stop, it would no longer be recognised and masked.
    if (list.some(holdsSecret) && !isCodeEditor(element))
      throw new Refusal(`${capitalized(description)} cannot be given a secret. Only text fields can.`);
    if (list.length > 0 && list.length <= most) return list;
    throw new Refusal(
      `${capitalized(description)} takes one string, not ${Array.isArray(value) ? "a list" : value}.`,
    );
  };
  if (isCodeEditor(element)) return fillEditor(target, texts(1)[0]);
  if (role === "slider")
    return texts().length === 1 ? setSlider(target, texts()[0]) : setThumbs(target, texts());
  if (!/^(spinbutton|group|clickable)$/.test(role)) return undefined;
  if (segmentsOf(element).length > 0) return fillSegments(target, texts());
  return role !== "spinbutton" && thumbsOf(element).length > 0 ? setThumbs(target, texts()) : undefined;
}
