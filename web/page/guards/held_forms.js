// Stops a form with a password or payment field that the page's own script submits, until it is approved.
import { whySubmitIsRisky } from "./risks.js";

/** @type {{form: HTMLFormElement, submit: () => void} | undefined} */
export let heldForm;
let holdsForms = false;

/**
 * @param {Event} event
 * @param {unknown} form
 * @param {(form: HTMLFormElement) => void} submit
 */
function holdIfRisky(event, form, submit) {
  if (!holdsForms || !(form instanceof HTMLFormElement) || !whySubmitIsRisky(form)) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  heldForm = { form, submit: () => submit(form) };
}

/** @param {SubmitEvent} event */
function holdSubmitEvent(event) {
  const { submitter } = event;
  holdIfRisky(event, event.target, (form) => HTMLFormElement.prototype.requestSubmit.call(form, submitter));
}

/**
 * A form's submit() sends no submit event, but still navigates.
 * @param {Event} event
 */
function holdNavigation(event) {
  holdIfRisky(event, Reflect.get(event, "sourceElement"), (form) =>
    HTMLFormElement.prototype.submit.call(form),
  );
}

/** @param {boolean} hold it lasts past the action, as a page may submit later */
export function holdForms(hold) {
  holdsForms = hold;
  heldForm = undefined;
  if (!hold) return;
  addEventListener("submit", holdSubmitEvent, { capture: true });
  Reflect.get(window, "navigation")?.addEventListener("navigate", holdNavigation);
}
