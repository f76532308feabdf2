import re

import pytest
from playwright.sync_api import expect

from console.driving import (
    DESK,
    PHONE,
    button,
    console_at,
    go_to,
    look_all_ways,
    look_at,
    open_tab,
    point_on_screen,
    run,
    sign_in,
)
from console.pages import BUTTON, FIELD, HOSTILE, MARKUP, serve_code_form
from harness.gateway import DEMO_URL, OWNER_KEY
from harness.model import Failure, Reply, call, click, fill
from harness.waiting import wait_until


def test_its_files_need_no_key_and_come_with_a_strict_policy(gateway):
    anyone = gateway.acting_as(None).http
    policy = anyone.get("/").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "require-trusted-types-for" in policy
    assert not re.search(r"unsafe|\*|https?:|data:", policy)
    assert anyone.get("/static/console/main.js").headers["Content-Type"].startswith("text/javascript")
    assert anyone.get("/static/extension/manifest.json").status_code == 404


def test_a_newcomer_signs_in_runs_the_sample_and_sees_it_live(browser, own_gateway):
    with own_gateway(has_model=False) as gateway, console_at(browser, gateway.url, key=None) as page:
        sign_in(page, "gbx_wrong")
        expect(page.get_by_role("alert")).to_contain_text("The key is not known")
        look_at(page, "sign-in")
        sign_in(page, f' "{OWNER_KEY}" ')
        for name, words in [
            ("Sessions", "No sessions yet"),
            ("Usage", "No model calls"),
            ("Keys", "No keys yet"),
            ("Approvals", "Nothing is waiting"),
            ("Run", "Tell the agent"),
        ]:
            go_to(page, name)
            expect(page.get_by_text(words)).to_be_visible()
            look_at(page, f"empty-{name}")
        button(page, "Run the sample").click()
        expect(page.locator(".usage")).to_have_text(re.compile(r"completed · [\d.]+ m?s · No model used"))
        expect(page.locator(".step-duration")).to_have_text([re.compile(r"\d m?s$")] * 2)
        expect(page.locator(".screenshot img").last).to_have_js_property("naturalWidth", 1280)
        expect(page.get_by_label("Address")).to_have_value(DEMO_URL)
        expect(page.locator("canvas")).to_be_visible()
        run(page, "tell me a joke")
        expect(page.locator(".outcome")).to_contain_text("anthropic_api_key")
        look_at(page, "no-model-key")

        page.reload()
        expect(page.locator(".turn")).to_have_count(2)
        gateway.keep_port()
        gateway.stop()
        expect(page.locator("#health")).to_contain_text("does not answer")
        gateway.start()
        run(page, 'fill Name with "Grace"')
        expect(page.locator(".usage").nth(2)).to_contain_text("completed")
        button(page, "Delete").click()
        button(page, "Delete for good?").click()
        expect(page.get_by_text("No sessions yet")).to_be_visible()
        page.go_back()
        expect(page.get_by_text("This session cannot be shown")).to_be_visible()
        button(page, "Sign out").click()
        assert page.evaluate("sessionStorage.length + localStorage.length") == 0


@pytest.mark.parametrize("device", ["desk", "phone"])
def test_a_person_takes_over_types_a_code_and_hands_back(browser, gateway, model, site, device):
    model.script(
        Reply("Please enter the code.", call("browser_wait", text="Welcome", timeout_s=30)), "You are in."
    )
    with console_at(browser, gateway.url, **(PHONE if device == "phone" else DESK)) as page:
        run(page, "sign in", serve_code_form(site))
        expect(page.get_by_text("Wait for “Welcome”")).to_be_visible()
        button(page, "Take over").click()
        expect(page.get_by_role("status")).to_contain_text("You have the browser")
        if device == "phone":
            page.locator("canvas").tap(position=point_on_screen(page, FIELD))
            page.get_by_label("Text to type").fill("Zq73é291")
            button(page, "Type").tap()
            page.locator("canvas").tap(position=point_on_screen(page, BUTTON))
        else:
            page.locator("canvas").click(position=point_on_screen(page, FIELD))
            page.keyboard.type("wrong")
            page.keyboard.press("Control+a")
            page.keyboard.type("Zq73")
            page.locator("canvas").dispatch_event("keydown", {"key": "é"})
            page.keyboard.type("291\n")
        expect(page.get_by_label("Address")).to_have_value(f"{site.url}/verify?code=Zq73%C3%A9291")
        look_at(page, f"takeover-{device}")
        page.locator("canvas").press("Shift+Escape")
        expect(button(page, "Hand back")).to_be_focused()
        page.keyboard.press("Enter")
        expect(page.locator(".reply").last).to_have_text("You are in.")
        expect(page.locator(".turn-note").last).to_have_text("The browser was handed back")
    assert gateway.files_holding("Zq73") == []


def test_frames_stop_with_the_watching_and_leaving_hands_back(browser, gateway):
    with console_at(browser, gateway.url) as page:
        sockets = []
        page.on("websocket", lambda socket: sockets.append(socket))
        button(page, "Run the sample").click()
        expect(page.locator("canvas")).to_be_visible()
        button(page, "Take over").click()
        expect(page.get_by_role("status")).to_contain_text("You have the browser")
        session_id = page.url.split("/")[-1]
        with sockets[-1].expect_event("close"):
            go_to(page, "Usage")
        gateway.run("press Tab", "completed", session_id=session_id)


def test_hostile_text_stays_text_in_every_view(browser, own_gateway, model, site):
    site.pages["/hostile"] = HOSTILE
    model.script(Reply(MARKUP, call("browser_snapshot")), Reply(call("task_failed", reason=MARKUP)))
    with own_gateway() as gateway, console_at(browser, gateway.url) as page:
        gateway.new_key(name=MARKUP)
        done = gateway.run(MARKUP, "failed", url=f"{site.url}/hostile", confirm="all")
        gateway.http.put(
            f"/api/sessions/{done['session_id']}/files/{MARKUP}", content=MARKUP
        ).raise_for_status()
        model.script(Reply(click(f"Pay {MARKUP}")), "It asks.")
        gateway.begin(MARKUP, session_id=done["session_id"])

        def shows_it(selector):
            expect(page.locator(selector).first).to_contain_text(MARKUP)
            assert page.locator("#view").locator("script, img:not([src^='blob:'])").count() == 0

        for name, selector in [
            ("Approvals", ".approval"),
            ("Keys", "td"),
            ("Audit", "table"),
            ("Sessions", "table"),
        ]:
            go_to(page, name)
            shows_it(selector)
        page.locator("td a").click()
        for selector in (
            ".intent",
            ".reply",
            ".step-result",
            ".outcome",
            ".approval",
            ".browser-title",
            "td .link",
        ):
            shows_it(selector)
        page.get_by_role("button", name="Allow").click()
        shows_it(".browser-dialog")
        button(page, "Take over").click()
        expect(button(page, "OK")).to_be_visible()
        look_at(page, "hostile")
        button(page, "OK").click()
        expect(page.locator(".browser-dialog")).to_be_hidden()
        button(page, "Hand back").click()
        assert "Agreed" in gateway.tool_text(done["session_id"], "browser_snapshot")


def test_keys_are_made_rotated_and_revoked_and_a_narrow_key_sees_less(browser, own_gateway):
    with own_gateway() as gateway, console_at(browser, gateway.url) as page:
        go_to(page, "Keys")
        page.get_by_label("Name").fill("Support bot")
        page.get_by_label("Allowed domains").fill("not a/host")
        button(page, "Make key").click()
        expect(page.locator("form .problem:visible")).to_contain_text("allowed_domains")
        page.get_by_label("Allowed domains").fill("example.com, example.org")
        page.get_by_label("cdp").check()
        button(page, "Make key").click()
        secret = page.get_by_label("shown only this once")
        first = secret.input_value()
        expect(page.locator("tbody")).to_contain_text("Only on example.com, example.org")
        assert "cdp" in gateway.items("/api/keys")[0]["grants"]
        look_at(page, "new-key")
        button(page, "Rotate").click()
        button(page, "Rotate now?").click()
        expect(secret).not_to_have_value(first)
        with console_at(browser, gateway.url, secret.input_value()) as narrow:
            expect(narrow.get_by_role("navigation").get_by_role("link")).to_have_text(
                ["Run", "Sessions", "Tasks", "Approvals", "Usage"]
            )
            button(page, "Revoke").click()
            button(page, "Revoke for good?").click()
            expect(narrow.locator("#sign-in-problem")).to_contain_text("revoked")


def test_an_admin_cancels_and_deletes_another_keys_session(browser, gateway, model):
    other = gateway.new_key(name=MARKUP)
    model.stall()
    turn = other.begin("a private intent")
    model.wait_for_requests(1)
    with console_at(browser, gateway.url) as page:
        go_to(page, "Sessions")
        open_tab(page, "All keys")
        row = page.get_by_role("row", name=turn["session_id"])
        expect(row).to_contain_text(MARKUP)
        expect(row).to_contain_text("running")
        expect(row).not_to_contain_text("a private intent")
        look_all_ways(page, "all-sessions")
        button(row, "Cancel").click()
        expect(row).to_contain_text("idle")
        assert other.finish(turn)["status"] == "cancelled"
        gateway.http.delete(f"/api/keys/{other.key_id}").raise_for_status()
        page.reload()
        expect(row).to_contain_text("A revoked key")
        button(row, "Delete").click()
        button(row, "Delete for good?").click()
        expect(row).to_have_count(0)


def test_files_go_up_and_down_by_keyboard(browser, gateway, tmp_path):
    session_id = gateway.new_session()
    (tmp_path / "a #1.html").write_bytes(b"<b>\xff")
    with console_at(browser, gateway.url) as page:
        page.goto(f"{gateway.url}/#/sessions/{session_id}")
        with page.expect_file_chooser() as chooser:
            button(page, "Add files").press("Enter")
        chooser.value.set_files(tmp_path / "a #1.html")
        expect(button(page, "a #1.html")).to_be_visible()
        page.keyboard.press("Tab")
        with page.expect_download() as download:
            page.keyboard.press("Enter")
        assert download.value.path().read_bytes() == b"<b>\xff"


def test_every_view_shows_a_days_work_on_a_desk_and_a_phone_in_light_and_dark(
    browser, own_gateway, model, site
):
    model.script(
        Reply("I'll fill in the form.", fill("Name", "Ada Lovelace"), click("Submit")),
        "I signed up **Ada Lovelace**, and the page confirmed it.",
        Reply(call("task_failed", reason="The site has no order with that number.")),
    )
    with own_gateway() as gateway:
        gateway.new_key(name="Support bot")
        done = gateway.run("Sign up Ada Lovelace", "completed", url=DEMO_URL, screenshots=True)
        gateway.run("Find order 4417", "failed")
        turn = gateway.begin("click Submit", url=f"{site.url}/form", confirm="all")
        wait_until(lambda: gateway.items("/api/approvals"), "an approval waits")
        cost = gateway.http.get("/api/usage").json()["total"]["cost_usd"]
        views = {
            "sessions": "The site has no order with that number.",
            f"sessions/{done['session_id']}": "the page confirmed it",
            "approvals": "Click button “Submit”",
            "usage": f"${cost:.3f}",
            "keys": "Support bot",
            "audit": "key created",
            "sandboxes": "in use",
            f"sandboxes/{gateway.items('/api/sandboxes')[0]['sandbox_id']}": "sbx_",
        }
        backgrounds = set()
        for name, options in {"desk": DESK, "dark": DESK | {"color_scheme": "dark"}, "phone": PHONE}.items():
            with console_at(browser, gateway.url, **options) as page:
                for number, (place, words) in enumerate(views.items()):
                    page.goto(f"{gateway.url}/#/{place}")
                    expect(page.locator("#view")).to_contain_text(words)
                    if place.startswith("sessions/"):
                        expect(page.locator("canvas")).to_be_visible()
                    look_at(page, f"{name}-{number}")
                backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert len(backgrounds) == 2

        with console_at(browser, gateway.url) as page:
            go_to(page, "Usage")
            expect(page.locator(".bars").first.get_by_role("img", name=f"${cost:.3f}")).to_have_count(1)
            expect(page.locator(".count")).to_have_text("1")
            go_to(page, "Approvals")
            page.get_by_role("button", name="Allow").press("Enter")
            expect(page.get_by_text("Nothing is waiting")).to_be_visible()
            assert gateway.finish(turn)["status"] == "completed"


def test_the_models_are_checked_and_a_missing_price_shows(browser, own_gateway, model):
    settings = {"model.fallback": ["claude-opus-5-6"]}
    with own_gateway(settings=settings) as gateway, console_at(browser, gateway.url) as page:
        model.script(Reply(call("read_sign")), "Welcome", Failure(401, "authentication_error", MARKUP))
        page.get_by_role("link", name="check the models").click()
        button(page, "Check the models").click()
        expect(page.get_by_role("row").nth(1)).to_contain_text("works")
        expect(page.get_by_role("row").nth(2)).to_contain_text("The key is refused")
        look_at(page, "models")
        gateway.edit_database("UPDATE usage SET model = 'local/small', cost_usd = 0")
        go_to(page, "Usage")
        expect(page.get_by_role("row", name="local/small")).to_contain_text("no price set")
