"""The extension's pages, used as a person does: with the mouse and the keyboard."""

import json
import os
from pathlib import Path

from extension.chrome import ORIGIN
from harness.waiting import wait_until

KEY_CODES = {"Enter": 13, "Escape": 27, "Tab": 9, "Space": 32}

# Stands in for the browser's speech, which a machine with no microphone and no network lacks.
FAKE_SPEECH = """
globalThis.SpeechRecognition = class {
  start() { globalThis.recognition = this }
  stop() { queueMicrotask(() => this.onend?.()) }
  abort() {}
};
globalThis.hear = (transcript) =>
  recognition.onresult({results: [Object.assign([{transcript}], {isFinal: true})]});
globalThis.spoken = [];
speechSynthesis.speak = (utterance) => spoken.push(utterance.text);
speechSynthesis.cancel = () => spoken.length && spoken.push("(hushed)");
"""


class Screen:
    def __init__(self, target):
        self.target = target

    @property
    def text(self):
        return self.target.evaluate("document.body?.innerText ?? ''")

    def wait_for(self, words):
        try:
            wait_until(lambda: words in self.text, f"the page shows {words}")
        except AssertionError as problem:
            raise AssertionError(f"{problem}, but it shows: {self.text}") from None

    def point_of(self, name):
        """The middle of the one visible control whose name starts so."""
        return self.target.wait_for(f"""(() => {{
            const named = (one) => one.ariaLabel ?? one.labels?.[0]?.innerText ?? one.innerText;
            const all = [...document.querySelectorAll("button, summary, input, textarea")].filter((one) =>
                one.checkVisibility() && !one.disabled && named(one).startsWith({json.dumps(name)}));
            const control = all.find((one) => named(one) === {json.dumps(name)}) ?? all[0];
            control?.scrollIntoView({{block: "nearest"}});
            const box = control?.getBoundingClientRect();
            return box && {{x: box.x + box.width / 2, y: box.y + box.height / 2}} }})()""")

    def mouse(self, kind, point):
        self.target.send("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **point)

    def click(self, name):
        point = self.point_of(name)
        self.mouse("mousePressed", point)
        self.mouse("mouseReleased", point)

    def key(self, kind, chord):
        key = chord.removeprefix("Alt+")
        event = {"key": key, "code": key if key in KEY_CODES else f"Key{key}", "modifiers": int(key != chord)}
        event |= {"text": "\r"} if key == "Enter" and kind == "keyDown" else {}
        self.target.send(
            "Input.dispatchKeyEvent", type=kind, windowsVirtualKeyCode=KEY_CODES.get(key) or ord(key), **event
        )

    def press(self, chord):
        self.key("keyDown", chord)
        self.key("keyUp", chord)

    def type(self, words):
        self.target.send("Input.insertText", text=words)

    def fill(self, name, words):
        self.click(name)
        self.target.evaluate("document.activeElement.select()")
        self.type(words)

    def photograph(self, name):
        """With SCREENSHOTS set to a folder, leaves a picture there in each colour scheme."""
        for scheme in ("light", "dark") if (folder := os.environ.get("SCREENSHOTS")) else ():
            self.target.send(
                "Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}]
            )
            Path(folder, f"{name}-{scheme}.png").write_bytes(self.target.screenshot())


class Panel(Screen):
    """Chrome's real side panel, beside the tab that is in front."""

    def __init__(self, chrome):
        self.chrome = chrome
        window = chrome.page.evaluate("chrome.windows.getCurrent()")["id"]
        chrome.page.evaluate(f"chrome.sidePanel.open({{windowId: {window}}})")
        (found,) = wait_until(lambda: chrome.find(f"{ORIGIN}/panel/"), "the panel opens")
        super().__init__(chrome.attach(found["id"]))
        self.target.send("Emulation.setFocusEmulationEnabled", enabled=True)
        # With no GPU, a spinner takes most of a core.
        self.target.send(
            "Emulation.setEmulatedMedia", features=[{"name": "prefers-reduced-motion", "value": "reduce"}]
        )
        self.target.wait_for("document.querySelector('.icon-plus') !== null && innerWidth > 300")

    def ask(self, intent):
        self.type(intent)
        self.press("Enter")

    def close(self):
        self.target.evaluate("setTimeout(() => close())")
        wait_until(lambda: not self.chrome.find(f"{ORIGIN}/panel/"), "the panel closes")
