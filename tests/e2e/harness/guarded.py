"""Pages for a PageServer that are behind HTTP authentication. The user is "ada"."""

import base64
import hashlib
from urllib.request import parse_http_list, parse_keqv_list

PASSWORD = "lové 7731"


def _behind(page, challenge, is_right, refusal):
    def serve(request):
        if not is_right(request.headers.get("Authorization", "")):
            return 401, refusal, "text/html", {"WWW-Authenticate": challenge}
        return page(request) if callable(page) else page

    return serve


def behind_basic(page, refusal=b"Keep out"):
    expected = "Basic " + base64.b64encode(f"ada:{PASSWORD}".encode()).decode()
    return _behind(page, 'Basic realm="Staff"', lambda given: given == expected, refusal)


def _hashed(*parts):
    return hashlib.sha256(":".join(parts).encode()).hexdigest()


def _is_right_digest(given):
    if not given.startswith("Digest "):
        return False
    told = parse_keqv_list(parse_http_list(given.removeprefix("Digest ")))
    proof = [told[name] for name in ("nonce", "nc", "cnonce", "qop")]
    return told["response"] == _hashed(_hashed("ada", "Staff", PASSWORD), *proof, _hashed("GET", told["uri"]))


def behind_digest(page):
    challenge = 'Digest nonce="n1", realm="Staff", qop="auth", algorithm=SHA-256'
    return _behind(page, challenge, _is_right_digest, b"Keep out")
