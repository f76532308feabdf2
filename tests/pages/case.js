// What the page cases share. A page sets its title to PASS only when its task was really done.
const $ = (selector) => document.querySelector(selector);
const verdict = (ok, why) => {
  document.title = ok ? "PASS" : `FAIL ${why}`;
};
// The same server, under a name that makes it another site.
const otherSite = `http://${location.hostname === "localhost" ? "127.0.0.1" : "localhost"}:${location.port}`;
// Runs when the test says so, between two tool calls. The tools do not wait for images.
const onCue = (change) => {
  const cue = new Image();
  cue.onerror = () => {
    navigator.sendBeacon("/cue-taken");
    change();
  };
  addEventListener("load", () => setTimeout(() => (cue.src = `/cue?${Math.random()}`)));
};
