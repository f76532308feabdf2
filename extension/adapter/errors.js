/** A failure that the agent is told of. docs/extension.md lists the codes. */
export class PageError extends Error {
  /**
   * @param {string} code
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

export const pageChanged = () =>
  new PageError("page_changed", "The page changed meanwhile. Take a new snapshot.");
export const crashed = () =>
  new PageError("page_crashed", "The page has crashed. Use browser_navigate to reload it or go on.");
export const stopped = () => new PageError("cancelled", "The call was stopped.");
export const notResponding = () =>
  new PageError(
    "page_hung",
    "The page is not responding. It may only be busy: use browser_wait. If it stays so, use browser_navigate to reload it or go on.",
  );

/** @param {string} chromesWords */
export function notDebuggable(chromesWords) {
  let message = `Chrome lets no extension work on this page (${chromesWords.replace(/\.$/, "")}). Go to an ordinary web page.`;
  if (/different extension/.test(chromesWords))
    message =
      "Chrome keeps Glovebox out while another extension's frame, such as a password manager's menu, is on the page. Close that, and try again.";
  if (/^Detached|not attached/.test(chromesWords))
    message =
      "Chrome took Glovebox off the tab. It does that when another extension's frame, such as a password manager's menu, appears, or the tab leaves the web.";
  return new PageError("not_debuggable", message);
}
