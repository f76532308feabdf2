from contextlib import closing
from dataclasses import dataclass
from email.message import Message
from http.client import HTTPConnection

from harness.loopback import Handler, LoopbackServer


@dataclass
class Request:
    method: str
    target: str
    headers: Message
    body: bytes


class _RelayHandler(Handler):
    def do_GET(self):
        request = Request(self.command, self.path, self.headers, self.read_body())
        self.server.requests.append(request)
        self.close_connection = True
        with closing(HTTPConnection(self.server.gateway.url.removeprefix("http://"))) as upstream:
            upstream.request(self.command, self.path, request.body or None, dict(self.headers))
            response = upstream.getresponse()
            left = self.server.bytes_to_pass(request)
            if left == 0:
                return
            self.send_response_only(response.status)
            for name in "Content-Type", "Retry-After":
                self.send_header(name, response.getheader(name, ""))
            self.send_header("Connection", "close")
            if response.status == 204:
                return self.end_headers()
            self.send_header("Transfer-Encoding", "chunked")
            self.end_headers()
            while piece := response.read1(min(left, 1 << 16)):
                self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
                if (left := left - len(piece)) == 0:
                    return
            self.wfile.write(b"0\r\n\r\n")

    do_POST = do_PUT = do_DELETE = do_GET


class Relay(LoopbackServer):
    """Stands between a client and a gateway, keeps each request, and can lose answers or cut them short."""

    def __init__(self, gateway):
        self.gateway, self.requests = gateway, []
        self.cuts = {}  # by the end of a path: how many bytes to pass of each of its next answers
        super().__init__(_RelayHandler)

    def bytes_to_pass(self, request):
        for ending, sizes in self.cuts.items():
            if request.target.partition("?")[0].endswith(ending) and sizes:
                return sizes.pop(0)
        return 1 << 40
