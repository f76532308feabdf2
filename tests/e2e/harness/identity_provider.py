"""A company's OpenID provider: the real Canaille, in this process, with its data in memory."""

import base64
import hashlib
import html
import re
import secrets
import threading
import time
import warnings
from contextlib import contextmanager
from urllib.parse import parse_qsl, urlsplit

import httpx
import jwt
from canaille import create_app
from canaille.app import models
from cryptography.hazmat.primitives.asymmetric import rsa
from flask import current_app
from werkzeug.serving import WSGIRequestHandler, make_server

AUDIENCE = "glovebox"
PASSWORD = "made-up password"
USERS = ("ada", "grace")


def _token_life_s(*_):
    return current_app.config["TOKEN_LIFE_S"]


class _QuietHandler(WSGIRequestHandler):
    def log(self, *_):
        pass


class IdentityProvider:
    """Its users are USERS. Canaille keeps state in its modules, so a process runs one at a time.

    Its memory store confuses a client's codes and consents, so give a client one user and one open code.
    """

    def __init__(self):
        self._server = make_server(
            "127.0.0.1", 0, lambda *call: self._app(*call), threaded=True, request_handler=_QuietHandler
        )
        self.url = f"http://127.0.0.1:{self._server.port}"
        config = {
            "SECRET_KEY": secrets.token_hex(),
            "SERVER_NAME": urlsplit(self.url).netloc,
            "PREFERRED_URL_SCHEME": "http",
            "OAUTH2_TOKEN_EXPIRES_IN": f"{__name__}._token_life_s",
            "TOKEN_LIFE_S": 3600,
            "CANAILLE": {"DATABASE": "memory", "FORCE_HTTPS": False, "LANGUAGE": "en"},
            "CANAILLE_OIDC": {
                "ACTIVE_JWKS": [self._new_key()],
                "DYNAMIC_CLIENT_REGISTRATION_OPEN": True,
                "REQUIRE_NONCE": False,
                "TRUSTED_DOMAINS": [],
            },
        }
        # Authlib warns of how Canaille uses it, and overrides any filter to do so.
        with warnings.catch_warnings(record=True):
            self._app = create_app(config)
        with self._records() as records:
            records.save(models.Client(client_id=AUDIENCE, client_name="Glovebox's API"))
            for name in USERS:
                records.save(models.User(user_name=name, formatted_name=name.title(), password=PASSWORD))
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    @contextmanager
    def _records(self):
        with self._app.app_context():
            yield self._app.backend

    def _new_key(self):
        self.private_key, self.key_id = rsa.generate_private_key(65537, 2048), secrets.token_hex(8)
        published = jwt.algorithms.RSAAlgorithm.to_jwk(self.private_key, as_dict=True)
        published.pop("key_ops")
        return published | {"kid": self.key_id, "alg": "RS256", "use": "sig"}

    def rotate_key(self):
        """It signs with a new key from now on, and publishes only that."""
        self._app.config["CANAILLE_OIDC"]["ACTIVE_JWKS"] = [self._new_key()]

    def issue_tokens_for(self, seconds):
        self._app.config["TOKEN_LIFE_S"] = seconds

    def add_client(self, redirect_uri, audience=AUDIENCE):
        """Registers a public client, and returns its id. With no audience, its tokens are only for itself."""
        metadata = {
            "client_name": "Glovebox",
            "redirect_uris": [redirect_uri],
            "token_endpoint_auth_method": "none",
            "grant_types": ["authorization_code"],
            "response_types": ["code"],
            "scope": "openid",
        }
        with httpx.Client(trust_env=False) as http:
            answer = http.post(f"{self.url}/oauth/register", json=metadata)
        assert answer.status_code == 201, answer.text
        if audience:
            self.admit(answer.json()["client_id"])
        return answer.json()["client_id"]

    def admit(self, client_id):
        """As the provider's administrator would: that client's tokens are for the gateway too."""
        with self._records() as records:
            client = records.get(models.Client, client_id=client_id)
            client.audience = [client, records.get(models.Client, client_id=AUDIENCE)]
            records.save(client)

    def connect(self, gateway, **terms):
        """Makes a key for its users, and starts the gateway again with [oidc]. Returns that key's view."""
        gateway.keep_port()
        key = gateway.new_key(**terms)
        gateway.settings |= {
            "oidc.issuer": self.url,
            "oidc.audience": AUDIENCE,
            "oidc.key_id": key.key_id,
            "oidc.client_id": self.add_client(f"{gateway.url}/"),
        }
        gateway.restart()
        return key

    def sign_in(self, user, address):
        """Fills in its pages as that user would, from an authorization address. Returns where they lead."""
        answers = {"login": user, "password": PASSWORD, "answer": "accept"}
        with httpx.Client(trust_env=False) as http:
            page = http.get(address)
            for _ in range(20):
                if page.is_redirect and not str(page.next_request.url).startswith(f"{self.url}/"):
                    return str(page.next_request.url)
                if page.is_redirect:
                    page = http.send(page.next_request)
                    continue
                assert page.status_code == 200, page.text
                token = re.search(r'name="csrf_token"[^>]*value="([^"]+)"', page.text)[1]
                page = http.post(page.url, data=answers | {"csrf_token": html.unescape(token)})
        raise AssertionError(f"the sign-in did not end: {page.text}")

    def code_for(self, user, client_id, redirect_uri):
        """What a client has after the user signed in: the fields with which it redeems the code."""
        verifier = secrets.token_urlsafe(32)
        challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).rstrip(b"=")
        request = {
            "response_type": "code",
            "client_id": client_id,
            "redirect_uri": redirect_uri,
            "scope": "openid",
            "code_challenge": challenge.decode(),
            "code_challenge_method": "S256",
        }
        back = self.sign_in(user, httpx.URL(f"{self.url}/oauth/authorize", params=request))
        assert "code=" in back, back
        code = dict(parse_qsl(urlsplit(back).query))["code"]
        return {"code": code, "code_verifier": verifier, "redirect_uri": redirect_uri}

    def token_for(self, user, audience=AUDIENCE):
        """An access token, by the whole flow of a new client."""
        redirect_uri = "http://localhost/callback"  # it is read, and never opened
        client_id = self.add_client(redirect_uri, audience)
        request = {"grant_type": "authorization_code", "client_id": client_id}
        with httpx.Client(trust_env=False) as http:
            answer = http.post(
                f"{self.url}/oauth/token", data=request | self.code_for(user, client_id, redirect_uri)
            )
        assert answer.status_code == 200, answer.text
        return answer.json()["access_token"]

    def made_up_token(self, key=None, algorithm="RS256", **changes):
        """One that it would not issue, by default with its signature. A claim of None is left out."""
        claims = {"iss": self.url, "aud": AUDIENCE, "sub": "ada", "exp": int(time.time()) + 600} | changes
        claims = {name: value for name, value in claims.items() if value is not None}
        key = None if algorithm == "none" else key or self.private_key
        return jwt.encode(claims, key, algorithm, headers={"kid": self.key_id})
