"""A client of a session's live view."""

import base64
import io
import json
import time

from PIL import Image
from websockets.sync.client import connect

from .gateway import OWNER_KEY


class Watcher:
    def __init__(self, url, session_id, key=OWNER_KEY, **options):
        address = f"ws{url.removeprefix('http')}/api/sessions/{session_id}/live"
        self.socket = connect(address, proxy=None, max_size=None, legacy=True, **options)
        self.status, self.frames = {}, []
        self.send("hello", key=key)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def send(self, kind, **fields):
        self.deadline = time.monotonic() + 30
        self.socket.send(json.dumps({"type": kind, **fields}))

    def receive(self, *kinds):
        """The next message of one of these kinds."""
        while True:
            assert time.monotonic() < self.deadline, f"gave up at {self.status}"
            message = json.loads(self.socket.recv(30))
            if message["type"] == "status":
                self.status = message
            if message["type"] == "frame":
                self.frames.append(Image.open(io.BytesIO(base64.b64decode(message["jpeg"]))))
            if message["type"] in kinds:
                return message
            assert message["type"] not in ("error", "refused"), message

    def wait_for(self, **wanted):
        """Reads until the status, or its page, has these values."""
        while not wanted.items() <= (self.status | (self.status.get("page") or {})).items():
            self.receive("status")

    def wait_for_part(self, name):
        """Reads until the status's page has this part, and gives it."""
        while not (part := (self.status.get("page") or {}).get(name)):
            self.receive("status")
        return part

    def wait_for_colour(self, colour):
        while (
            not self.frames
            or max(abs(a - b) for a, b in zip(self.frames[-1].getpixel((900, 600)), colour, strict=True)) > 8
        ):
            self.send("next_frame")
            self.receive("frame")

    def take_over(self):
        self.send("take_over")
        self.wait_for(control="person")

    def hand_back(self):
        self.send("hand_back")
        self.wait_for(control="agent")

    def click(self, x, y):
        for action in ("down", "up"):
            self.send("mouse", action=action, x=x, y=y)

    def press(self, *keys):
        for key in keys:
            for action in ("down", "up"):
                self.send(
                    "key",
                    action=action,
                    key=key,
                    key_code={"Enter": 13, "Tab": 9, "Backspace": 8}.get(key, 0),
                )
