"""Chromium with nothing around it but a DevTools pipe."""

import itertools
import json
import os
import select
import shutil
import subprocess
import tempfile
import time
from collections import deque
from collections.abc import Callable
from typing import Any, Self

from rig import CHROMIUM
from sampling import elapsed_ms

from harness.gateway import Gateway
from harness.sandboxes import Sandbox, command_line

Message = dict[str, Any]

NOBODY = 65534
# The shell is forked beforehand and waits for a line, so that forking Python is not counted against Chromium.
LAUNCHER = 'read -r go && exec "$@" 3<&0 4>&1 </dev/null >/dev/null'
LOOPBACK_ONLY = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


def flags_of_sandbox(gateway: Gateway) -> list[str]:
    """Read from a live sandbox, so that the two cannot drift apart."""
    session_id = gateway.new_session()
    gateway.tool_text(session_id, "browser_snapshot")
    words = command_line(Sandbox(gateway, session_id).chromium).split()
    gateway.delete_sessions()
    assert "--remote-debugging-pipe" in words, words
    return [
        word for word in words if word.startswith("--") and not word.startswith(("--proxy", "--user-data"))
    ]


class BareChromium:
    def __init__(self, flags: list[str], first_url: str = "about:blank") -> None:
        # As in a sandbox, the profile is in memory, and Chromium's own sandbox is on, so it is not root.
        self.home = tempfile.TemporaryDirectory(dir="/dev/shm")
        user = NOBODY if os.getuid() == 0 else None
        if user:
            shutil.chown(self.home.name, user)
        arguments = [*flags, *LOOPBACK_ONLY, f"--user-data-dir={self.home.name}/profile", first_url]
        self.process = subprocess.Popen(
            ["/bin/sh", "-c", LAUNCHER, "sh", CHROMIUM, *arguments],
            env={"HOME": self.home.name, "TMPDIR": self.home.name, "LANG": "C.UTF-8"},
            cwd=self.home.name,
            user=user,
            group=user,
            extra_groups=[] if user else None,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
        )
        self.ids = itertools.count(1)
        self.tab: Message = {}
        self.partial = b""
        self.unread: deque[Message] = deque()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()  # Chromium ends when its pipe closes
        self.home.cleanup()

    def start_ms(self, title: str = "") -> float:
        """From exec to the load event of the first page, which must have this title."""
        began_ns = time.monotonic_ns()
        self.process.stdin.write(b"\n")
        self._send("Target.setAutoAttach", autoAttach=True, flatten=True, waitForDebuggerOnStart=False)
        attached = self._take(lambda message: message.get("method") == "Target.attachedToTarget")
        self.tab = {"sessionId": attached["params"]["sessionId"]}
        self._send("Page.enable")
        self._send("Page.setLifecycleEventsEnabled", enabled=True)  # which also repeats those already past
        return elapsed_ms(began_ns, self._loaded_ns(title))

    def load_ms(self, url: str, title: str) -> float:
        self.unread.clear()
        began_ns = time.monotonic_ns()
        self._send("Page.navigate", url=url)
        loader = self._take(lambda message: "loaderId" in message.get("result", {}))["result"]["loaderId"]
        return elapsed_ms(began_ns, self._loaded_ns(title, loader))

    def _loaded_ns(self, title: str, loader: str | None = None) -> int:
        while True:
            load = self._take(lambda message: message.get("params", {}).get("name") == "load")
            if loader in (None, load["params"]["loaderId"]) and self._title() == title:
                return load["read_ns"]

    def _title(self) -> str | None:
        asked = self._send("Runtime.evaluate", expression="document.title")
        reply = self._take(lambda message: message.get("id") == asked)
        return reply.get("result", {}).get("result", {}).get("value")

    def _send(self, method: str, **params: object) -> int:
        message = {"id": next(self.ids), "method": method, "params": params} | self.tab
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        return message["id"]

    def _take(self, is_wanted: Callable[[Message], bool]) -> Message:
        while not (wanted := next(filter(is_wanted, self.unread), None)):
            assert select.select([self.process.stdout], [], [], 30)[0], "Chromium did not load the page"
            piece = self.process.stdout.read(1 << 16)
            read_ns = time.monotonic_ns()
            assert piece, "Chromium ended"
            *whole, self.partial = (self.partial + piece).split(b"\0")
            self.unread += [json.loads(text) | {"read_ns": read_ns} for text in whole]
        self.unread.remove(wanted)
        return wanted
