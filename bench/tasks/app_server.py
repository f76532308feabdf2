"""Serves one application for one attempt, and keeps the state that its page sends."""

import mimetypes
import secrets
import threading
import time
from pathlib import Path
from urllib.parse import unquote, urlsplit

from harness.loopback import Handler, LoopbackServer

SHOWN_KINDS = ("text/html", "text/css", "image/", "font/")
QUIET_S = 0.3


class AppHandler(Handler):
    server: "AppServer"

    def do_PUT(self) -> None:
        if self.path != "/api/state":
            return self.refuse()
        began = time.monotonic()
        self.server.keep_state(self.read_body(), began)
        self.answer(200, b"{}", "application/json")

    def do_GET(self) -> None:
        path = unquote(urlsplit(self.path).path)
        if path == f"/{self.server.checker_token}/api/state" and self.server.state:
            self.answer(200, self.server.state, "application/json")
        elif path == "/api/events":
            self.hold_event_stream()
        elif path == "/api/state":
            self.refuse()
        else:
            self.send_file((self.server.folder / (path.lstrip("/") or "index.html")).resolve())

    def send_file(self, file: Path) -> None:
        if not file.is_relative_to(self.server.folder) or not file.is_file():
            return self.answer(404, b"Not found", "text/plain")
        kind = mimetypes.guess_type(file)[0] or ""
        # A script goes only to a page that runs it, so a solver cannot open one to read it.
        will_run = file.suffix in (".js", ".mjs") and self.headers["Sec-Fetch-Dest"] == "script"
        if not (will_run or kind.startswith(SHOWN_KINDS)):
            return self.refuse()
        self.answer(200, file.read_bytes(), kind, {"Cache-Control": "no-store"})

    def hold_event_stream(self) -> None:
        """Pages listen here for a reset. None comes, as each attempt has a new server."""
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(b": open\n\n")
        self.server.closing.wait()

    def refuse(self) -> None:
        self.server.refused.append(f"{self.command} {self.path}")
        self.answer(403, b"Use the user interface.", "text/plain", {"Connection": "close"})


class AppServer(LoopbackServer):
    def __init__(self, folder: Path) -> None:
        self.folder, self.checker_token = folder.resolve(), secrets.token_hex(16)
        self.state, self.state_time, self.state_lock = b"", 0.0, threading.Lock()
        self.has_state, self.closing = threading.Event(), threading.Event()
        self.refused: list[str] = []
        super().__init__(AppHandler)
        self.checker_url = f"{self.url}/{self.checker_token}"

    def keep_state(self, state: bytes, began: float) -> None:
        with self.state_lock:
            # Two uploads may overlap. The one that began last counts.
            if began > self.state_time:
                self.state, self.state_time = state, began
        self.has_state.set()

    def wait_for_last_state(self) -> None:
        """Gives an upload that is under way the time to arrive."""
        for _ in range(10):
            before = self.state
            time.sleep(QUIET_S)
            if self.state == before:
                return

    def __exit__(self, *details: object) -> None:
        self.closing.set()
        super().__exit__(*details)
