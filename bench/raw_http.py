"""An HTTP client that does nothing between its clock and its socket."""

import json
import socket
import time
from dataclasses import dataclass
from http.client import HTTPResponse
from typing import Any, Self
from urllib.parse import urlsplit

from harness.gateway import OWNER_KEY


@dataclass
class Exchange:
    sent_ns: int
    answered_ns: int
    body: Any


class Connection:
    def __init__(self, url: str) -> None:
        address = urlsplit(url)
        self.socket = socket.create_connection((address.hostname, address.port), timeout=120)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.socket.close()

    def send(self, method: str, path: str, body: object = None) -> int:
        """Returns the time at which the request left."""
        content = "" if body is None else json.dumps(body)
        request = (
            f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {OWNER_KEY}\r\n"
            f"Content-Length: {len(content)}\r\n\r\n{content}"
        ).encode()
        sent_ns = time.monotonic_ns()
        self.socket.sendall(request)
        return sent_ns

    def exchange(self, method: str, path: str, body: object = None) -> Exchange:
        """A request that must be answered with 200 and JSON. The answer's time is that of its first byte."""
        sent_ns = self.send(method, path, body)
        self.socket.recv(1, socket.MSG_PEEK)
        answered_ns = time.monotonic_ns()
        with HTTPResponse(self.socket) as response:
            response.begin()
            content = response.read()
        assert response.status == 200, content
        return Exchange(sent_ns, answered_ns, json.loads(content))

    def receive(self) -> tuple[int, bytes]:
        """The next bytes, and when they were read."""
        piece = self.socket.recv(1 << 16)
        read_ns = time.monotonic_ns()
        if not piece:
            raise ConnectionError("the server closed the connection")
        return read_ns, piece

    def read_stream(self) -> list[tuple[int, bytes]]:
        """The pieces of a whole chunked response, each with the time at which it was read."""
        pieces = [self.receive()]
        assert pieces[0][1].startswith(b"HTTP/1.1 200"), pieces
        while not b"".join(piece for _, piece in pieces[-5:]).endswith(b"\n0\r\n\r\n"):
            pieces.append(self.receive())
        return pieces

    def read_until(self, words: bytes) -> bytes:
        """All up to the end of the piece that completes these words."""
        received = bytearray()
        while True:
            _, piece = self.receive()
            received += piece
            if words in received[-len(piece) - len(words) :]:
                return bytes(received)


def first_seen_ns(pieces: list[tuple[int, bytes]], words: bytes) -> int:
    received = b""
    for read_ns, piece in pieces:
        received += piece
        if words in received:
            return read_ns
    raise AssertionError(f"the stream had no {words}: {received}")


def kept_alive(gateway_url: str) -> Connection:
    """A connection that has served a request already, so that no sample pays for its start."""
    connection = Connection(gateway_url)
    connection.exchange("GET", "/healthz")
    return connection
