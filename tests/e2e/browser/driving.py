"""The tools as a model has them, and a server for the pages that they are tried on."""

import json
import mimetypes
import re
import threading
from pathlib import Path
from urllib.parse import urlsplit

from harness.gateway import ROOT
from harness.loopback import Handler, LoopbackServer
from harness.waiting import wait_until

BUDGET = 12_000
FOLDERS = {
    "/javascript/": Path("/usr/share/javascript"),
    "/nodejs/": Path("/usr/share/nodejs"),
    "/pypi/": ROOT / "build/widgets",
}


class _PageHandler(Handler):
    def do_GET(self):
        path = urlsplit(self.path).path
        self.body = self.read_body()
        self.server.visits.append(path)
        page = self.server.pages.get(path)
        if callable(page):
            page = page(self)
        if isinstance(page, str):
            head = (
                '<!doctype html><meta charset="utf-8"><title>pending</title><script src="/case.js"></script>'
            )
            page = 200, (head + page).encode(), "text/html", {}
        self.answer(*(page or self.server.read_file(path)))

    do_POST = do_GET


class PageServer(LoopbackServer):
    """Serves `pages`, then the files of `folder`, and the JavaScript libraries from Debian and PyPI.

    A page is HTML, (status, body, type, headers), or a function of the request for either.
    """

    def __init__(self, folder=ROOT / "tests/pages"):
        self.folders = FOLDERS | {"/": folder}
        self.released = threading.Event()
        self.reset()
        super().__init__(_PageHandler)

    def reset(self):
        self.released.set()
        self.released = threading.Event()
        self.visits = []
        self.pages = {"/cue": self.held("cue"), "/cue-taken": "", "/never": self.held("At last")}

    def held(self, page):
        """A page that is not answered until `released` is set."""
        released = self.released
        return lambda _: released.wait(120) and page

    def cue(self):
        """Has the page run what it gave to onCue."""
        self.released.set()
        self.wait_for_visit("/cue-taken")

    def wait_for_visit(self, path):
        wait_until(lambda: path in self.visits, f"the page asks for {path}")

    def read_file(self, path):
        prefix = next(prefix for prefix in self.folders if path.startswith(prefix))
        file = self.folders[prefix] / path.removeprefix(prefix)
        if not file.is_file():
            return 404, b"<h1>No such page</h1>", "text/html"
        return 200, file.read_bytes(), mimetypes.guess_type(file)[0] or "application/octet-stream"

    def __exit__(self, *details):
        self.released.set()
        super().__exit__(*details)


class Tools:
    """`tools.click(target="Save")` calls browser_click, checks that it fails or not, and returns its text."""

    def __init__(self, gateway, session_id, fails=False):
        self.gateway, self.session_id, self.fails = gateway, session_id, fails

    @property
    def refuses(self):
        return Tools(self.gateway, self.session_id, fails=True)

    def result(self, name, **arguments):
        return self.gateway.tool(self.session_id, f"browser_{name}", **arguments)

    def call(self, name, /, **arguments):
        result = self.result(name, **arguments)
        text = result["content"][0]["text"]
        assert result["isError"] == self.fails, text
        assert len(text) <= BUDGET
        assert "page script failed" not in text
        return text

    def __getattr__(self, name):
        return lambda **arguments: self.call(name, **arguments)

    def click(self, target=None, **arguments):
        return self.call("click", target=target, **arguments)

    def fill(self, values=None, **more):
        fields = [{"target": target, "value": value} for target, value in ((values or {}) | more).items()]
        return self.call("fill", fields=fields)

    def rows(self, **arguments):
        """All the rows that browser_read gives, by following its cursors, with the header once."""
        rows = []
        while True:
            result = self.result("read", format="rows", **arguments)
            assert not result["isError"], result
            assert len(result["content"][0]["text"]) <= BUDGET
            part = result["structuredContent"]
            rows += part["rows"][1:] if rows and part["has_header"] else part["rows"]
            if not part["next_cursor"]:
                return rows
            assert part["next_cursor"] != arguments.get("cursor"), result
            arguments["cursor"] = part["next_cursor"]

    def drag(self, source, goal):
        return self.call("drag", **{"from": source, "to": goal})

    @property
    def title(self):
        """The page's own verdict. A snapshot with `find` leaves alone what changes are measured from."""
        return json.loads(self.snapshot(find="no such text").splitlines()[1].removeprefix("Title: "))

    def put_file(self, path, content):
        self.gateway.http.put(
            f"/api/sessions/{self.session_id}/files/{path}", content=content
        ).raise_for_status()

    def get_file(self, path):
        return (
            self.gateway.http.get(f"/api/sessions/{self.session_id}/files/{path}").raise_for_status().content
        )


class Browser(Tools):
    def __init__(self, gateway, server, **session_fields):
        super().__init__(gateway, gateway.new_session(**session_fields))
        self.server = server

    def open(self, name):
        return self.navigate(url=f"{self.server.url}/{name}")

    def show(self, html):
        self.server.pages["/page"] = html
        return self.open("page")


def ref(text, line, after=""):
    """The ref on the first line that has `line`, somewhere after the text `after`."""
    found = re.search(rf"{re.escape(line)}.*?\[(e\d+)\]", text[text.index(after) :])
    assert found, text
    return found[1]


def cursors(text):
    return re.findall(r'^\(more.*cursor="([^"]+)"', text, re.MULTILINE)


def without_refs(text):
    """The lines of a result, with no refs and no indents."""
    return [line.strip() for line in re.sub(r" \[e\d+\]", "", text).splitlines()]
