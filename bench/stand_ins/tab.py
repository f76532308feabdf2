"""Speaks the extension's side of /api/browsers/connect, for one fixed page and with no browser behind it."""

import json
import secrets
import threading
import time
from contextlib import suppress
from typing import Any, Self

from websockets.exceptions import ConnectionClosed

from extension.wire import greet
from harness.gateway import OWNER_KEY, Gateway

HEADING = "Sign up"
TAB = {"id": "t1", "url": "http://tab.invalid/form", "title": HEADING}
STATE = {"tab_id": TAB["id"], "url": TAB["url"], "loading": "done", "frames": [{"id": "main"}]}
LISTING = TAB | {"document": "d1", "lines": [["1", 0, f'heading "{HEADING}"', 1]]}
PING_S = 5


class StandInTab:
    def __init__(self, gateway: Gateway) -> None:
        gateway.credential = OWNER_KEY
        self.socket, welcome = greet(gateway, installation_id=secrets.token_hex(8))
        self.browser_id: str = welcome["browser_id"]
        self.turn_id = ""
        self.send(type="state", state=STATE)
        self.send(type="sharing", tab=TAB)
        threading.Thread(target=self.serve, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.socket.close()

    def send(self, **message: object) -> None:
        self.socket.send(json.dumps(message))

    def serve(self) -> None:
        with suppress(ConnectionClosed):
            while True:
                next_ping = time.monotonic() + PING_S
                with suppress(TimeoutError):
                    while (left_s := next_ping - time.monotonic()) > 0:
                        self.take(json.loads(self.socket.recv(left_s)))
                self.send(type="ping")

    def take(self, message: dict[str, Any]) -> None:
        if message["type"] == "turn":
            self.turn_id = message["turn_id"]
        elif message["type"] == "page" and (call := message["page"])["type"] == "call":
            result = [TAB] if call["method"] == "tabs" else LISTING
            self.send(type="reply", turn_id=self.turn_id, id=call["id"], result=result)
