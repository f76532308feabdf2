"""[oidc], against a real OpenID provider."""

import asyncio
import base64
import copy
import hmac
import time
from urllib.parse import parse_qsl, urlsplit

import httpx
import httpx2
import jwt
import mcp
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client

from harness.gateway import DEMO_URL, Gateway
from harness.identity_provider import AUDIENCE, IdentityProvider
from harness.waiting import wait_until

pytestmark = pytest.mark.filterwarnings("ignore::authlib.deprecate.AuthlibDeprecationWarning")


@pytest.fixture(scope="module")
def provider():
    with IdentityProvider() as started:
        yield started


@pytest.fixture(scope="module")
def company(provider, tmp_path_factory):
    """A gateway that takes the provider's users, with their key as `users_key`."""
    with Gateway(tmp_path_factory.mktemp("company"), settings={"sandbox.warm": 0}) as gateway:
        gateway.users_key = provider.connect(gateway, grants=["intent", "sandbox", "tokens", "admin"])
        yield gateway


def refusal_of(gateway, token):
    return gateway.acting_as(token).refusal("GET", "/api/me")


def test_users_are_subjects_of_the_key_and_see_only_their_own(provider, company):
    token = provider.token_for("ada")
    assert jwt.get_unverified_header(token)["alg"] == "RS256"
    ada, grace = company.acting_as(token), company.acting_as(provider.token_for("grace"))
    me = ada.http.get("/api/me").json()
    assert (me["key_id"], me["subject"]) == (company.users_key.key_id, "ada")
    assert sorted(me["grants"]) == ["intent", "sandbox"]
    assert ada.refusal("GET", "/api/keys").startswith("403")

    hers, others = ada.new_session(), grace.new_session()
    assert [session["session_id"] for session in grace.items("/api/sessions")] == [others]
    assert grace.refusal("GET", f"/api/sessions/{hers}").startswith("404")
    assert grace.refusal("DELETE", f"/api/sessions/{hers}").startswith("404")
    assert ada.refusal("GET", f"/api/sessions/{hers}/files").startswith("403")
    assert company.acting_as(provider.token_for("ada")).session(hers)["subject"] == "ada"
    assert {hers, others} <= {session["session_id"] for session in company.users_key.items("/api/sessions")}


def signed_with_the_public_key(provider):
    """HS256 with the provider's public key for a secret, which PyJWT itself refuses to make."""
    public_key = provider.private_key.public_key().public_bytes(
        serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    )
    signed = provider.made_up_token("x" * 32, "HS256").rpartition(".")[0]
    signature = base64.urlsafe_b64encode(hmac.digest(public_key, signed.encode(), "sha256"))
    return f"{signed}.{signature.decode().rstrip('=')}"


def test_other_tokens_are_refused_with_the_cause(provider, company):
    made_up, now = provider.made_up_token, int(time.time())
    assert company.acting_as(made_up()).http.get("/api/me").status_code == 200
    for token, cause in [
        (provider.token_for("ada", audience=None), f'[oidc] audience is "{AUDIENCE}"'),
        (made_up(aud=None), "[oidc] audience"),
        (made_up(iss=f"{provider.url}/other"), "its issuer is not [oidc] issuer"),
        (made_up(exp=now - 1), "it has expired"),
        (made_up(exp=None), "has no expiry"),
        (made_up(nbf=now + 300), "not valid yet"),
        (made_up(sub=None), "names no user"),
        (made_up(algorithm="none"), "no key of the provider has signed it"),
        (signed_with_the_public_key(provider), "no key of the provider has signed it"),
        (made_up(rsa.generate_private_key(65537, 2048)), "no key of the provider has signed it"),
    ]:
        refusal = refusal_of(company, token)
        assert refusal.startswith("401 unauthenticated")
        assert cause in refusal
        assert token not in refusal + company.log


def test_the_gateway_redeems_a_code_once_and_only_with_its_verifier(provider, company):
    anyone = company.acting_as(None)
    offer = anyone.http.get("/api/sign-in").json()["oidc"]
    assert offer["authorization_endpoint"] == f"{provider.url}/oauth/authorize"
    code = provider.code_for("grace", offer["client_id"], f"{company.url}/")
    assert "invalid_grant" in anyone.refusal("POST", "/api/sign-in", json=code | {"code_verifier": "x" * 43})
    token = anyone.http.post("/api/sign-in", json=code).json()["access_token"]
    assert company.acting_as(token).http.get("/api/me").json()["subject"] == "grace"
    assert "did not take the code" in anyone.refusal("POST", "/api/sign-in", json=code)


def test_a_401_leads_to_the_provider_only_where_there_is_one(provider, company, gateway):
    anyone = company.acting_as(None).http
    for asked, resource in [("/api/me", ""), ("/mcp", "/mcp")]:
        link = f"{company.url}/.well-known/oauth-protected-resource{resource}"
        refused = anyone.request("POST" if resource else "GET", asked)
        assert refused.headers["WWW-Authenticate"] == f'Bearer resource_metadata="{link}"'
        metadata = anyone.get(link).json()
        assert metadata["resource"] == company.url + resource
        assert metadata["authorization_servers"] == [provider.url]
        assert metadata["scopes_supported"] == ["openid"]

    without = gateway.acting_as(None)
    assert without.http.get("/api/me").headers["WWW-Authenticate"] == "Bearer"
    assert "no [oidc]" in without.refusal("GET", "/.well-known/oauth-protected-resource")
    assert without.http.get("/api/sign-in").json() == {"oidc": None}
    assert "not known" in refusal_of(gateway, provider.made_up_token())


def test_the_official_mcp_client_finds_the_provider_signs_in_and_calls_a_tool(provider, company):
    def be_the_browser(start):
        with httpx.Client(trust_env=False) as http:
            address = http.get(start).headers["Location"]
            provider.admit(dict(parse_qsl(urlsplit(address).query))["client_id"])
            http.get(provider.sign_in("grace", address))

    async def open_the_demo():
        visits = []

        async def open_url(start):
            visits.append(asyncio.create_task(asyncio.to_thread(be_the_browser, start)))

        auth = BrowserAuth(
            "Test client", open_url=open_url, http_client_factory=lambda: httpx2.AsyncClient(trust_env=False)
        )
        try:
            async with (
                asyncio.timeout(60),
                httpx2.AsyncClient(auth=auth, timeout=60, trust_env=False) as http,
                mcp.Client(streamable_http_client(f"{company.url}/mcp", http_client=http)) as client,
            ):
                return await client.call_tool("browser_navigate", {"url": DEMO_URL})
        finally:
            await asyncio.gather(*visits)

    result = asyncio.run(open_the_demo())
    assert not result.is_error, result
    assert "Submit" in result.content[0].text
    latest = company.users_key.items("/api/sessions")[0]
    assert (latest["subject"], latest["has_sandbox"]) == ("grace", True)


def test_a_new_signing_key_is_taken_and_the_withdrawn_one_is_not(provider, company):
    earlier = provider.token_for("ada")
    assert company.acting_as(earlier).http.get("/api/me").status_code == 200
    provider.rotate_key()
    later = company.acting_as(provider.token_for("ada"))
    # The gateway asks the provider at most every few seconds.
    wait_until(lambda: later.http.get("/api/me").status_code == 200, "the new key is fetched")
    assert "no key of the provider has signed it" in refusal_of(company, earlier)


def test_revoking_the_key_locks_its_users_out(provider, own_gateway):
    with own_gateway() as gateway:
        key, token = provider.connect(gateway), provider.token_for("ada")
        assert gateway.acting_as(token).http.get("/api/me").status_code == 200
        gateway.http.delete(f"/api/keys/{key.key_id}").raise_for_status()
        assert "[oidc] key_id does not exist, or was revoked" in refusal_of(gateway, token)
        gateway.restart()
        assert "[oidc] key_id names no key" in gateway.log


def test_the_doctor_tries_the_provider(provider, company, closed_port):
    def finding(issuer):
        changed = copy.copy(company)
        # With no browser to try, the rest of its checks end at once.
        changed.settings = company.settings | {"oidc.issuer": issuer, "sandbox.chromium": "/nowhere"}
        report = changed.command("doctor").stdout
        return next(" ".join(line.split()) for line in report.splitlines() if line.split()[1:2] == ["oidc"])

    assert finding(provider.url).startswith("ok oidc The provider answers")
    assert f'The provider calls itself "{provider.url}"' in finding(f"{provider.url}/")
    assert "gave no usable answer" in finding(f"http://127.0.0.1:{closed_port}")
