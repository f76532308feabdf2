"""Clients that keep ordering through any fault, and keep every event that they see."""

import http.client
import itertools
import json
import socket
import threading
import time
from contextlib import suppress

from harness.gateway import OWNER_KEY, Event

TURNS_IN_SESSION = 3
PATIENCE_S = 240
UNAVAILABLE = (502, 503)  # the first is a balancer's, whose gateway died


class Client(threading.Thread):
    """Every other session streams its turns one by one. The rest queue them all, and follow the session."""

    def __init__(self, name, address, shop):
        super().__init__(name=name, daemon=True)
        self.address, self.shop = address, shop
        self.seen = {}  # by session
        self.session_id = self.connection = self.failure = None
        self.is_stopping = threading.Event()

    def cut_connection(self):
        """Gives whether there was one."""
        with suppress(OSError, AttributeError):
            self.connection.shutdown(socket.SHUT_RDWR)
            return True
        return False

    def run(self):
        try:
            for round_number in itertools.count():
                if self.is_stopping.is_set():
                    return
                self.session_id = self._ask("/api/sessions", {})["session_id"]
                self.seen[self.session_id] = []
                numbers = [f"{self.name}x{round_number}x{turn}" for turn in range(TURNS_IN_SESSION)]
                (self._queue_and_follow if round_number % 2 else self._stream_each)(numbers)
                self._ask(f"/api/sessions/{self.session_id}/suspend", {})
        except Exception as failure:
            self.failure = failure

    def _order(self, number):
        url = f"{self.shop.url}/order?number={number}"
        return {"intent": f"order number {number}", "url": url, "session_id": self.session_id}

    def _stream_each(self, numbers):
        for count, number in enumerate(numbers, 1):
            self._follow(count, "POST", "/stream", self._order(number), number)

    def _queue_and_follow(self, numbers):
        for number in numbers:
            self._ask("/run", self._order(number) | {"wait_s": 0}, number)
        self._follow(len(numbers), "GET", f"/api/sessions/{self.session_id}/events")

    def _ask(self, path, body, idempotency_key=None):
        for response in self._tries("POST", path, body, idempotency_key):
            with suppress(OSError, http.client.HTTPException):
                return json.loads(response.read())
        return None

    def _follow(self, turns_done, *request):
        seen = self.seen[self.session_id]
        for response in self._tries(*request):
            with suppress(OSError, http.client.HTTPException):
                for event in _whole_events(response):
                    seen.append(event)
                    if sum(one.name == "done" for one in seen) == turns_done:
                        return

    def _tries(self, method, path, body=None, idempotency_key=None):
        """Yields an accepted response for as long as the caller asks for another."""
        deadline = time.monotonic() + PATIENCE_S
        while time.monotonic() < deadline:
            headers = {"Authorization": f"Bearer {OWNER_KEY}"}
            if idempotency_key:
                headers["Idempotency-Key"] = idempotency_key
            if seen := self.seen.get(self.session_id):
                headers["Last-Event-ID"] = str(seen[-1].id)
            connection = http.client.HTTPConnection(self.address, timeout=PATIENCE_S)
            try:
                connection.request(method, path, body is not None and json.dumps(body) or None, headers)
                self.connection = connection.sock
                response = connection.getresponse()
                assert response.status in (200, 201, 202, 422, *UNAVAILABLE), (path, response.read())
                if response.status not in UNAVAILABLE:
                    yield response
            except (OSError, http.client.HTTPException):
                pass
            finally:
                connection.close()
            time.sleep(0.05)
        raise TimeoutError(f"{path} did not come to its end")


def _whole_events(response):
    fields = {}
    while (line := response.readline().decode()).endswith("\n"):
        if line == "\n" and fields:
            yield Event(int(fields["id"]), fields["event"], json.loads(fields["data"]))
            fields = {}
        elif not line.startswith((":", "\n")):
            name, value = line.rstrip("\n").split(": ", 1)
            fields[name] = value
