import threading
from dataclasses import dataclass
from email.message import Message
from urllib.parse import parse_qsl, urlsplit

from .loopback import Handler, LoopbackServer

FORM = """<title>Sign up</title><h1>Sign up</h1>
<form method="post" action="/submit">
<label>Name <input name="name"></label>
<label>Colour <select name="colour"><option>Red</option><option>Green</option></select></label>
<label><input type="checkbox" name="terms"> Terms and conditions</label>
<button>Submit</button></form>"""


@dataclass
class Visit:
    method: str
    path: str
    headers: Message
    body: bytes


class _SiteHandler(Handler):
    def do_GET(self):
        visit = Visit(self.command, self.path, self.headers, self.read_body())
        self.server.visits.append(visit)
        if script := self.server.scripts.get(urlsplit(self.path).path):
            return self.answer(200, script.encode(), "text/javascript")
        page = self.server.pages.get(urlsplit(self.path).path)
        if callable(page):
            page = page(visit)
        status, html, headers = page if isinstance(page, tuple) else (200 if page else 404, page or "", {})
        self.answer(status, f"<!doctype html>{html}".encode(), "text/html; charset=utf-8", headers)

    do_POST = do_GET


class Site(LoopbackServer):
    """Serves `pages` and `scripts`, and keeps each visit.

    A page is HTML, (status, HTML, headers) or a function for one.
    """

    def __init__(self, host="127.0.0.1", tls=None):
        self.visits = []
        self.accepting = threading.Event()  # clear it to leave submissions unanswered
        self.accepting.set()
        self.pages = {"/form": FORM, "/submit": self._thank}
        self.scripts = {}
        super().__init__(_SiteHandler, host, tls=tls)

    def _thank(self, _):
        self.accepting.wait(60)
        return "<title>Thanks</title><h1>Thanks for signing up</h1>"

    def visits_to(self, path):
        return [visit for visit in self.visits if urlsplit(visit.path).path == path]

    @property
    def submissions(self):
        return [dict(parse_qsl(visit.body.decode())) for visit in self.visits_to("/submit")]

    def __exit__(self, *details):
        self.accepting.set()
        super().__exit__(*details)
