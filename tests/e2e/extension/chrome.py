"""The real Chromium with the extension loaded, and the user's hands on it."""

import base64
import itertools
import json
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

import httpx
from websockets.sync.client import connect

from harness.gateway import ROOT
from harness.waiting import wait_until

EXTENSION = ROOT / "extension"
EXTENSION_ID = "ccgppmdglgeihfhakaojkncdcpemnoog"
TAB_GRANTS = ("intent", "tab", "files", "tokens")
ORIGIN = f"chrome-extension://{EXTENSION_ID}"
# Drawing the toolbar, the tabs and the debugger's notice takes half of the processor time of a navigation.
PAGE_ONLY = ("--kiosk", "--screen-info={1280x720}", "--silent-debugger-extension-api")
# nextQuestions() answers once announce() has been called since its last answer, and at once the first time.
QUESTION_WAITER = """{
    let news = Promise.withResolvers();
    globalThis.announce = () => news.resolve();
    globalThis.nextQuestions = async () => {
        await news.promise;
        news = Promise.withResolvers();
        return globalThis.latest?.questions ?? [];
    };
    announce();
}"""


class Target:
    """A DevTools connection to one page, or to the browser. It enables nothing, so it changes nothing."""

    def __init__(self, address, target_id=None):
        self.socket, self.target_id = connect(address, max_size=None, proxy=None, legacy=True), target_id
        self.numbers = itertools.count(1)

    def send(self, method, limit_s=60, **params):
        number = next(self.numbers)
        self.socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (message := json.loads(self.socket.recv(limit_s))).get("id") != number:
            pass
        assert "error" not in message, message
        return message["result"]

    def evaluate(self, expression, limit_s=60):
        options = {"awaitPromise": True, "returnByValue": True, "userGesture": True}
        reply = self.send("Runtime.evaluate", limit_s, expression=expression, **options)
        assert "exceptionDetails" not in reply, reply["exceptionDetails"]["exception"].get("description")
        return reply["result"].get("value")

    def wait_for(self, expression):
        return wait_until(lambda: self.evaluate(expression), expression)

    def screenshot(self):
        return base64.b64decode(self.send("Page.captureScreenshot")["data"])

    def go(self, url):
        self.send("Page.navigate", url=url)
        self.wait_for("location.href !== 'about:blank' && document.readyState === 'complete'")


class Chrome:
    """It can reach loopback only. `page` is one of the extension's own, with messages.js as `worker`."""

    def __init__(self, folder, extensions=(EXTENSION,), arguments=()):
        self.folder, self.targets = Path(folder), []
        self.downloads = self.folder / "Downloads"
        self.downloads.mkdir(parents=True)
        command = [
            "/usr/lib/chromium/chromium",
            "--headless",
            "--no-sandbox",  # its own sandbox refuses root
            "--no-first-run",
            "--disable-gpu",
            "--disable-background-networking",
            "--disable-component-update",
            "--animation-duration-scale=0",  # of its own window, and not of pages
            "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup",  # unused pages that never rest
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
            "--remote-debugging-port=0",
            "--window-size=1280,860",
            f"--user-data-dir={self.folder / 'profile'}",
            f"--load-extension={','.join(map(str, extensions))}",
            *arguments,
            "about:blank",
        ]
        with open(self.folder / "log", "w") as log:
            # Linux shares the cores out by session, and each sandbox has one. In the tests' own session it
            # would starve beside them. Ctrl-C then misses it, so it is made to end with this process.
            self.process = subprocess.Popen(
                ["setpriv", "--pdeathsig=TERM", *command],
                env={"HOME": str(self.folder)},
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def __enter__(self):
        try:
            file = self.folder / "profile/DevToolsActivePort"
            port, path = wait_until(
                lambda: file.exists() and len(words := file.read_text().split()) == 2 and words,
                "Chromium listens",
            )
            self.address = f"127.0.0.1:{port}"
            self.browser = Target(f"ws://{self.address}{path}")
            self.targets.append(self.browser)
            wait_until(lambda: self.find("/worker.js"), "the service worker runs")
            # It takes over a blank tab, which must not be one that a test has just opened.
            wait_until(lambda: self.find("/setup/setup.html"), "installing opens the setup page")
            self.page = self.open(f"{ORIGIN}/manifest.json")
            self.page.evaluate("""import("/messages.js").then((module) => {
                globalThis.worker = module;
                module.watchStatus((status) => {
                    globalThis.latest = status;
                    globalThis.announce?.();
                });
            })""")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for target in self.targets:
            target.socket.close()
        self.process.terminate()
        try:
            self.process.wait(30)
        finally:
            self.process.kill()

    def find(self, url_part):
        """The pages, panels and workers whose address has this in it."""
        listed = httpx.get(f"http://{self.address}/json", trust_env=False, verify=False, timeout=30).json()
        return [target for target in listed if url_part in target["url"]]

    def attach(self, target_id):
        self.targets.append(Target(f"ws://{self.address}/devtools/page/{target_id}", target_id))
        return self.targets[-1]

    def open(self, url, **options):
        """A new tab. With newWindow=True, the tab that was in front stays so."""
        tab = self.attach(self.browser.send("Target.createTarget", url="about:blank", **options)["targetId"])
        tab.go(url)
        return tab

    def close(self, tab):
        self.browser.send("Target.closeTarget", targetId=tab.target_id)

    def close_web_pages(self):
        for target in self.find(""):
            if target["type"] == "page" and not target["url"].startswith(ORIGIN):
                self.browser.send("Target.closeTarget", targetId=target["id"])

    def worker(self):
        (found,) = wait_until(lambda: self.find("/worker.js"), "the service worker runs")
        return self.attach(found["id"])

    def stop_worker(self):
        self.browser.send("Target.closeTarget", targetId=self.find("/worker.js")[0]["id"])

    def tab_id(self, tab):
        targets = self.page.evaluate("chrome.debugger.getTargets()")
        return next(target["tabId"] for target in targets if target["id"] == tab.target_id)

    def tell(self, function, *arguments):
        """Calls a function of messages.js."""
        return self.page.evaluate(f"worker.{function}(...{json.dumps(arguments)})")

    @property
    def status(self):
        return self.page.wait_for("globalThis.latest")

    def wait_for(self, field, value=None):
        """A field of the status, once it has this value, or any."""
        wait_until(
            lambda: self.status[field] == value if value else self.status[field],
            f"{field} is {value or 'set'}",
        )
        return self.status[field]

    def connect(self, url, key):
        """Sets the extension up with a key that it has not had, and returns its browser_id."""
        before = self.status["browserId"]
        self.tell("saveSettings", {"gatewayUrl": url, "key": key})
        return wait_until(
            lambda: (
                self.status["connection"] == "connected"
                and self.status["browserId"] != before
                and self.status["browserId"]
            ),
            "the extension is connected",
        )

    def share(self, tab):
        self.tell("share", self.tab_id(tab))

    def answer(self, yes):
        """Waits for a question, answers it, and returns it."""
        question = self.wait_for("questions")[0]
        self.tell("answer", question["id"], yes)
        wait_until(lambda: question not in self.status["questions"], "the question is gone")
        return question

    @contextmanager
    def saying_yes(self):
        """A user who allows all that is asked. Gives the questions."""
        asked, leaving = [], threading.Event()
        page = self.attach(self.page.target_id)
        page.evaluate(QUESTION_WAITER)

        def answer_all():
            while not leaving.is_set():
                for question in page.evaluate("nextQuestions()", limit_s=None):
                    if question not in asked:
                        asked.append(question)
                        page.evaluate(f"worker.answer({json.dumps(question['id'])}, true)")

        user = threading.Thread(target=answer_all)
        user.start()
        try:
            yield asked
        finally:
            leaving.set()
            self.page.evaluate("announce()")
            user.join()
