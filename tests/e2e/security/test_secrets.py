"""Secrets that the model never sees, and saved logins."""

import base64
import html
import io
import json
import re
import signal
from urllib.parse import parse_qsl, quote

import pyotp
import pytest
from PIL import Image

from harness.gateway import OWNER_KEY
from harness.inside import bytes_in_sandbox
from harness.model import Reply, call, click, fill
from harness.sandboxes import Sandbox
from harness.site import Site

MARK = "plum7731"
VALUE = f'{MARK} "p&ss\\é%41'
SEED = "JBSWY3DPEHPK3PXPMARKEDSEED234567"
FORM = """<title>Sign in</title><form action=/echo><label>User <input name=user></label>
<label>Password <input type=password name=word></label><button>Sign in</button></form>"""


def echo(visit):
    shown = html.escape(dict(parse_qsl(visit.path.partition("?")[2])).get("user", ""))
    return f"""<title>{shown}</title><h1>Hello {shown}</h1><p><b>{shown[:3]}</b>{shown[3:]}</p>
        <a href="/x?u={quote(html.unescape(shown))}">{shown.upper()}</a>
        <a href=/form download="{shown}.txt">Save</a><script>throw Error(document.title)</script>"""


@pytest.fixture
def secrets(site):
    site.pages |= {"/login": FORM, "/echo": echo}
    domains = [f"127.0.0.1:{site.port}"]
    return {"WORD": {"value": VALUE, "domains": domains}, "CODE": {"totp": SEED, "domains": domains}}


@pytest.fixture
def session_id(gateway, site, secrets):
    return gateway.run("scroll down", url=f"{site.url}/login", secrets=secrets)["session_id"]


def typed(site):
    return dict(parse_qsl(site.visits_to("/echo")[-1].path.partition("?")[2]))


def fill_in(gateway, session_id, target, value):
    return gateway.tool(session_id, "browser_fill", fields=[{"target": target, "value": value}])


def test_marked_secrets_are_in_no_log_table_event_error_or_sandbox(
    needs_root, own_gateway, model, site, secrets
):
    site.pages["/cookie"] = (200, "Welcome", {"Set-Cookie": "login=cookie5520"})
    with own_gateway(settings={"server.log_level": "debug"}) as gateway:
        key = gateway.new_key()
        user = key.new_token("ada")
        looks = [
            call("browser_read"),
            call("browser_tabs", action="list"),
            click("Save"),
            call("browser_pdf"),
        ]
        looks += [call("browser_read", path="page.pdf"), call("browser_navigate", url=f"{site.url}/cookie")]
        model.script(
            Reply(fill("User", "{{WORD}}"), fill("Password", "{{WORD}}"), click("Sign in"), *looks), "Done."
        )
        fields = {
            "url": f"{site.url}/login",
            "secrets": secrets,
            "profile": "work",
            "context": f"It is {VALUE}",
        }
        events = user.stream(f"sign in with {VALUE}", {"Idempotency-Key": "once"}, **fields)
        session_id = events[0].data["session_id"]
        assert not any(result.get("is_error") for result in model.tool_results().values())
        assert typed(site) == {"user": VALUE, "word": VALUE}
        assert "{{WORD}}: for 127.0.0.1" in model.last_user_text(0)
        assert "Hello {{WORD}}" in model.last_user_text()
        assert "WORD" not in model.result_text(looks[4]), "the PDF itself has no secret for the mask to find"

        answers = [user.run("go back", session_id=session_id)]
        answers += [user.tool(session_id, "browser_navigate", url=f"http://127.0.0.2/{quote(VALUE)}")]
        answers += [
            user.http.post("/run", json={"intent": "hi", "secrets": {"A": bad}}).text
            for bad in (VALUE, {"value": VALUE}, {"totp": VALUE, "domains": ["a.com"]}, {"value": [VALUE]})
        ]
        answers += [user.http.post("/run", content=f'{{"secrets": {{"A": {{"value": "{MARK}').text]
        answers += [gateway.http.delete(f"/api/keys/{key.credential}").text]
        answers += [gateway.acting_as(f"gbx_{MARK}").http.get("/api/keys").text]
        answers += [gateway.items(path) for path in ("/api/audit", "/api/keys", "/api/usage")]
        answers += [
            user.items(path)
            for path in ("/api/sessions", "/api/profiles", f"/api/sessions/{session_id}/files")
        ]

        never_inside = [SEED, model.key, OWNER_KEY, key.credential, user.credential]
        never_inside += [
            (gateway.data_dir / name).read_text().strip() for name in ("jwt_secret", "storage_key")
        ]
        assert bytes_in_sandbox(Sandbox(gateway, session_id), *(one.encode() for one in never_inside)) == []
        assert bytes_in_sandbox(Sandbox(gateway, gateway.run("press Tab")["session_id"]), MARK.encode()) == []
        outside = (
            json.dumps([answers, model.requests, [event.data for event in user.events(session_id)]])
            + gateway.log
        )
        gateway.stop(signal.SIGKILL)  # so that the write-ahead log is searched too
        assert gateway.files_holding("Hello {{WORD}}"), "the search finds what is there"
        for needle in (MARK, MARK.upper(), MARK[3:], "cookie5520", *never_inside):
            assert re.findall(f".{{0,120}}{re.escape(needle)}", outside) == []
            assert [
                f.name for f in gateway.files_holding(needle) if f.name not in ("jwt_secret", "storage_key")
            ] == []


def test_a_secret_is_typed_only_in_a_frame_on_its_domains(gateway, site, session_id):
    with Site() as other:
        other.pages["/outer"] = f'<label>Here <input></label><iframe src="{site.url}/login"></iframe>'
        other.pages["/inner"] = "<label>There <input></label>"
        site.pages["/outer"] = f'<iframe src="{other.url}/inner"></iframe>'
        gateway.tool_text(session_id, "browser_navigate", url=f"{site.url}/outer")
        assert "is only for" in fill_in(gateway, session_id, "There", "{{WORD}}")["content"][0]["text"]
        gateway.tool_text(session_id, "browser_click", target="There")
        assert gateway.tool(session_id, "browser_press", text="{{WORD}}")["isError"]
        assert "value=" not in gateway.tool_text(session_id, "browser_snapshot")

        gateway.tool_text(session_id, "browser_navigate", url=f"{other.url}/outer")
        assert fill_in(gateway, session_id, "Here", "a {{WORD}}")["isError"]
        assert "no secret" in fill_in(gateway, session_id, "User", "{{WROD}}")["content"][0]["text"]
        gateway.tool_text(session_id, "browser_click", target="User")
        gateway.tool_text(session_id, "browser_press", text="<{{WORD}}>\n")
        assert typed(site)["user"] == f"<{VALUE}>"


def test_a_one_time_code_is_made_when_it_is_typed(gateway, site, session_id):
    done = gateway.run('fill User with "{{CODE}}" and click Sign in', "completed", session_id=session_id)
    code = typed(site)["user"]
    assert pyotp.TOTP(SEED).verify(code, valid_window=1)
    assert code not in done["text"] + gateway.tool_text(session_id, "browser_read")


def test_a_code_goes_into_one_box_a_digit(gateway, site, session_id):
    boxes = "".join(
        f'<input aria-label="Digit {n}" name=d{n} maxlength=1 oninput="this.nextSibling.focus()">'
        for n in range(6)
    )
    site.pages["/boxes"] = f"<form action=/echo>{boxes}<button>Check</button></form>"
    gateway.tool_text(session_id, "browser_navigate", url=f"{site.url}/boxes")
    assert (
        gateway.tool_text(session_id, "browser_press", target="Digit 0", text="{{CODE}}").count(
            'value="{{CODE}}"'
        )
        == 6
    )
    gateway.tool_text(session_id, "browser_click", target="Check")
    assert pyotp.TOTP(SEED).verify("".join(typed(site).values()), valid_window=1)


def test_rows_hold_no_secret(gateway, site, session_id):
    site.pages["/table"] = """<input aria-label=Word oninput="cell.textContent = value">
        <table><tr><th>Word<tr><td id=cell></table>"""
    gateway.tool_text(session_id, "browser_navigate", url=f"{site.url}/table")
    fill_in(gateway, session_id, "Word", "{{WORD}}")
    result = gateway.tool(session_id, "browser_read", format="rows")
    assert result["structuredContent"]["rows"] == [["Word"], ["{{WORD}}"]]
    assert MARK not in str(result)


def test_the_model_cannot_get_a_secret_out_piece_by_piece(gateway, session_id):
    assert 'with "{{WORD}}"' in fill_in(gateway, session_id, "User", "{{WORD}}")["content"][0]["text"]
    for keys in ("Backspace", "Home x", "Control+A Control+C", "Tab ctrl+v", "Tab Shift+Tab Left Delete"):
        assert gateway.tool(session_id, "browser_press", target="User", keys=keys)["isError"], keys
    assert gateway.tool(session_id, "browser_press", target="User", text="{{WORD}}")["isError"]
    for page in ("the form", "the echo"):
        assert "(no match)" in gateway.tool_text(session_id, "browser_snapshot", find=MARK[:5]), page
        assert gateway.tool(session_id, "browser_wait", text=MARK[:5], timeout_s=0)["isError"], page
        assert not any(
            MARK[5:] in gateway.tool_text(session_id, "browser_read", cursor=str(at))
            for at in range(0, 80, 3)
        )
        gateway.tool(session_id, "browser_click", target="Sign in")
    gateway.run("scroll down", session_id=session_id, secrets={})
    gateway.suspend(session_id)
    assert "secrets" in gateway.refusal(
        "POST", f"/api/sessions/{session_id}/tools/browser_evaluate", json={"script": "1"}
    )


def test_a_screenshot_blanks_what_shows_a_secret(gateway, site, session_id):
    site.pages[
        "/red"
    ] = """<input aria-label=User style="color:red;font-size:60px;outline:0" oninput="p.textContent = value">
        <p id=p style="color:red;font-size:60px"></p><p style="color:blue;font-size:60px">Other words</p>"""

    def colours():
        picture = gateway.tool(session_id, "browser_screenshot")["content"][1]["data"]
        pixels = Image.open(io.BytesIO(base64.b64decode(picture))).convert("RGB").getcolors(2**24)
        return {
            name
            for _, (r, g, b) in pixels
            for name, gap in (("red", r - b), ("blue", b - r))
            if gap > 150 > g
        }

    gateway.tool_text(session_id, "browser_navigate", url=f"{site.url}/red")
    fill_in(gateway, session_id, "User", "{{WORD}}")
    assert colours() == {"blue"}
    fill_in(gateway, session_id, "User", "plain words")
    assert colours() == {"red", "blue"}

    with Site() as other:
        other.pages["/leak"] = html.escape(VALUE)
        assert "{{WORD}}" in gateway.tool_text(session_id, "browser_navigate", url=f"{other.url}/leak")
        assert gateway.tool(session_id, "browser_screenshot")["isError"]


def test_secrets_are_kept_across_a_crash(own_gateway, site, secrets):
    with own_gateway() as gateway:
        session_id = gateway.new_session(secrets=secrets)
        gateway.restart(signal.SIGKILL)
        assert gateway.session(session_id)["secrets"] == ["CODE", "WORD"]
        gateway.run(
            'fill Password with "{{WORD}}", press Enter',
            "completed",
            session_id=session_id,
            url=f"{site.url}/login",
        )
        assert typed(site)["word"] == VALUE


def test_a_profile_carries_logins_to_its_callers_later_sessions_until_it_is_deleted(gateway, site):
    site.pages["/in"] = (200, "<script>localStorage.seen = 'Stored'</script>", {"Set-Cookie": "login=ada"})
    site.pages["/who"] = lambda visit: (
        f"<p>{visit.headers['Cookie']} <script>document.write(localStorage.seen)</script>"
    )
    key = gateway.new_key()
    ada = key.new_token("ada", grants=["intent", "sandbox", "private_network"])

    def who(caller, **fields):
        return caller.tool_text(caller.new_session(**fields), "browser_navigate", url=f"{site.url}/who")

    first = ada.run(f"go to {site.url}/in", "completed", profile="my work")["session_id"]
    assert "login=ada Stored" in who(ada, profile="my work")
    assert len(site.visits_to("/in")) == 1, "pages are no part of a profile"
    assert "None undefined" in who(ada)
    assert "None undefined" in who(key, profile="my work")
    assert ada.refusal("POST", "/run", json={"intent": "hi", "session_id": first, "profile": "b"}).startswith(
        "409"
    )

    assert [(one["name"], one["subject"]) for one in key.items("/api/profiles")] == [
        ("my work", None),
        ("my work", "ada"),
    ]
    assert key.http.delete("/api/profiles/my work", params={"subject": "ada"}).status_code == 204
    ada.run(f"go to {site.url}/who", "completed", session_id=first)
    assert ada.items("/api/profiles") == []
    assert "None undefined" in who(ada, profile="my work")
    gateway.http.delete(f"/api/keys/{key.key_id}")
