"""The agent's questions and scripts, in the console."""

import json
from urllib.parse import urlsplit

from playwright.sync_api import expect

from console.driving import PHONE, button, console_at, go_to, look_at, point_on_screen, run
from console.pages import FIELD, MARKUP, serve_code_form
from harness.gateway import DEMO_URL
from harness.model import Reply, call
from harness.waiting import wait_until

SECRET = "Zq73-made-up"
SCRIPT = 'for _ in range(8):\n    browser.press(keys="Tab")'


def ask(question, **arguments):
    return Reply(call("ask_user", question=question, **arguments))


def test_a_choice_free_text_and_a_secret(browser, gateway, model):
    model.script(
        ask(MARKUP, choices=["Small", MARKUP]),
        ask("Which city?"),
        ask("Which street?"),
        ask("Your password?", secret="PASSWORD"),
        "Thank you.",
    )
    with console_at(browser, gateway.url) as page:
        waiting = page.locator(".question.is-waiting")
        run(page, "order a shirt", DEMO_URL)
        expect(waiting.locator(".question-text")).to_have_text(MARKUP)
        look_at(page, "question")
        button(page, "Small").click()
        expect(page.locator(".question-result")).to_contain_text("Small")

        expect(waiting).to_contain_text("Which city?")
        run(page, "Oslo")
        expect(waiting).to_contain_text("Which street?")
        go_to(page, "Approvals")
        expect(page.locator(".count")).to_have_text("1")
        page.get_by_label("Your answer").fill("Storgata")
        page.keyboard.press("Enter")
        expect(waiting).to_contain_text("Your password?")
        page.go_back()

        expect(page.locator(".turn .is-waiting")).to_contain_text("only on demo.glovebox.internal")
        expect(page.get_by_label("Intent")).not_to_be_editable()
        field = page.get_by_label("Your secret answer")
        expect(field).to_have_attribute("type", "password")
        field.fill("x")
        field.press("Enter")
        expect(waiting.get_by_role("alert")).to_contain_text("not taken")
        field.fill(SECRET)
        field.press("Enter")
        expect(page.locator(".reply").last).to_have_text("Thank you.")
        expect(page.locator(".question-heading")).to_have_text(["Answered"] * 4)
        expect(page.locator(".turn")).to_have_count(1)
        assert SECRET not in page.content()
    told = json.dumps(model.requests)
    assert [words in told for words in ("Oslo", "Storgata", SECRET)] == [True, True, False]


def test_a_takeover_link_needs_no_key_and_works_once(browser, gateway, model, site):
    model.script(ask("Please enter the code.", takeover=True), "You are in.")
    turn = gateway.begin("sign in", url=serve_code_form(site), interactive=True)
    (question,) = wait_until(lambda: gateway.items("/api/questions"), "a question waits")
    parts = urlsplit(question["takeover_url"])
    link = f"{gateway.url}{parts.path}#{parts.fragment}"
    with console_at(browser, gateway.url, key=None, **PHONE) as page:
        page.goto(link)
        expect(page.get_by_text("Please enter the code.")).to_be_visible()
        expect(page.get_by_role("status")).to_contain_text("You have the browser")
        page.locator("canvas").tap(position=point_on_screen(page, FIELD))
        page.get_by_label("Text to type").fill("738291")
        button(page, "Type").tap()
        button(page, "Enter").tap()
        expect(page.get_by_label("Address")).to_have_value(f"{site.url}/verify?code=738291")
        look_at(page, "takeover-link")
        button(page, "Hand back").tap()
        expect(page.get_by_text("This is finished")).to_be_visible()
        assert page.evaluate("sessionStorage.length + localStorage.length") == 0
    assert gateway.finish(turn)["text"] == "You are in."

    with console_at(browser, gateway.url) as page:
        stored = page.evaluate("JSON.stringify(sessionStorage)")
        page.goto(link)
        expect(page.get_by_text("This link does not work")).to_be_visible()
        assert page.evaluate("JSON.stringify(sessionStorage)") == stored


def test_a_scripts_actions_are_nested_and_only_the_latest_are_drawn(browser, gateway, model):
    model.script(Reply(call("run_script", script=SCRIPT)), "Done.")
    done = gateway.run("go through the form", "completed", url=DEMO_URL, script=True)
    with console_at(browser, gateway.url) as page:
        page.goto(f"{gateway.url}/#/sessions/{done['session_id']}")
        page.get_by_text("Ran a script").click()
        assert page.locator(".step[open] .step-call").text_content() == SCRIPT
        actions = page.get_by_role("group", name="The script's actions")
        expect(actions).to_contain_text("8 actions")
        expect(actions.locator(".step.is-done")).to_have_count(5)
        button(page, "Show earlier ones").click()
        expect(actions.locator(".step.is-done")).to_have_count(8)
