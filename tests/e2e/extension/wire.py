"""The network between an extension and its gateway, which a test can slow down, cut and listen to."""

import contextlib
import json
import queue
import socket
import threading
import time
from urllib.parse import urlsplit

from websockets.sync.client import connect


def greet(gateway, origin=None, **changes):
    """Connects as an extension does, and gives the socket and the answer."""
    socket = connect(
        gateway.url.replace("http", "ws") + "/api/browsers/connect", origin=origin, proxy=None, legacy=True
    )
    hello = {"type": "hello", "protocol": 1, "key": gateway.credential, "installation_id": "one"}
    socket.send(json.dumps(hello | changes))
    return socket, json.loads(socket.recv(30))


class Wire:
    def __init__(self, gateway_url, latency_s=0):
        self.port, self.latency_s = urlsplit(gateway_url).port, latency_s
        self.is_down, self.sockets = False, []
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self.listener.getsockname()[1]}"
        self.to_browser = b""  # the gateway's frames are not masked, so they can be read
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()
        self.cut()

    @property
    def round_trips(self):
        """Only a call waits for an answer."""
        return self.to_browser.count(b'"type":"call"')

    def cut(self):
        while self.sockets:
            with contextlib.suppress(OSError), self.sockets.pop() as end:
                end.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                browser, _ = self.listener.accept()
                gateway = socket.socket()
                if self.is_down or gateway.connect_ex(("127.0.0.1", self.port)) != 0:
                    browser.close()
                    gateway.close()
                    continue
                self.sockets += [browser, gateway]
                for source, goal in ((browser, gateway), (gateway, browser)):
                    goal.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    under_way = queue.Queue()
                    threading.Thread(
                        target=self._read, args=(source, under_way, goal is browser), daemon=True
                    ).start()
                    threading.Thread(target=self._deliver, args=(goal, under_way), daemon=True).start()

    def _read(self, source, under_way, is_to_browser):
        with contextlib.suppress(OSError):
            while piece := source.recv(1 << 16):
                self.to_browser += piece if is_to_browser else b""
                under_way.put((time.monotonic() + self.latency_s / 2, piece))
        under_way.put((0, b""))

    def _deliver(self, goal, under_way):
        with contextlib.suppress(OSError):
            for due, piece in iter(under_way.get, (0, b"")):
                time.sleep(max(0, due - time.monotonic()))
                goal.sendall(piece)
            goal.shutdown(socket.SHUT_RDWR)
