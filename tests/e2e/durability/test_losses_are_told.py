"""What a restart cannot keep is told to every kind of caller, before an action relies on it."""

import pytest

from browser.driving import Browser
from computer.mcp_clients import call_tool
from durability.restarting import restart
from harness.gateway import ENGINES, named
from harness.model import Reply, click
from harness.watcher import Watcher

SIGN_IN = """<title>Sign in</title><form method=post action=/submit><label>Name <input name=name></label>
<label>Password <input type=password name=password></label><button>Submit</button></form>"""
LOST = 'textbox "Password" lost its value, as passwords are never kept'


@pytest.fixture
def sign_in(site):
    site.pages["/form"] = SIGN_IN
    return f"{site.url}/form"


def half_signed_in(browser, url):
    browser.navigate(url=url)
    browser.fill(Name="Ada", Password="made-up-4471")
    restart(browser)


def test_the_tools_route_is_told_even_after_more_restarts(browser, site, sign_in):
    half_signed_in(browser, sign_in)
    # Each of these wakes the session and saves it with no word to a caller.
    for how in ("suspend", "agent"):
        with Watcher(browser.gateway.url, browser.session_id) as person:
            person.take_over()
            person.hand_back()
        restart(browser, how)
    assert LOST in browser.refuses.click("Submit")
    assert site.submissions == []
    restart(browser, "agent")
    assert LOST not in browser.fill(Password="made-up-4471"), "it is told once"
    browser.click("Submit")
    assert site.submissions == [{"name": "Ada", "password": "made-up-4471"}]


def test_mcp_is_told(gateway, site, sign_in):
    caller = gateway.new_key()
    call_tool(caller, "browser_navigate", url=sign_in)
    call_tool(caller, "browser_fill", fields=[{"target": "Password", "value": "made-up-4471"}])
    caller.suspend(caller.items("/api/sessions")[0]["session_id"])
    result = call_tool(caller, "browser_click", target="Submit")
    assert (result["isError"], site.submissions) == (True, [])
    assert LOST in result["content"][0]["text"]
    caller.delete_sessions()


@pytest.mark.parametrize("engine", ENGINES)
def test_a_model_is_told_and_its_talk_does_not_tell_a_direct_intent(
    gateway, server, model, site, sign_in, engine
):
    browser = Browser(gateway, server, engine=engine)
    half_signed_in(browser, sign_in)
    model.script("Hello.")
    assert gateway.run("say hello", "completed", session_id=browser.session_id)["text"] == "Hello."
    assert LOST in model.last_user_text()
    assert 'value="Ada"' in model.last_user_text()
    assert LOST in gateway.run("click Submit", "failed", session_id=browser.session_id)["error"]["message"]
    assert site.submissions == []


def test_direct_steps_that_mend_the_loss_go_on(browser, site, sign_in):
    half_signed_in(browser, sign_in)
    done = browser.gateway.run(
        'fill Password with "again" and click Submit', "completed", session_id=browser.session_id
    )
    assert LOST not in done["text"]
    assert site.submissions == [{"name": "Ada", "password": "again"}]


def test_a_replay_stops_and_the_model_is_told(gateway, server, model, site):
    site.pages["/form"] = """<title>Cart</title><button onclick="count.textContent++">Add</button>
        <p id=count>0</p><form method=post action=/submit><button>Order</button></form>"""
    caller = gateway.new_key()
    browser = Browser(caller, server)
    again = {"session_id": browser.session_id, "replay": True}
    browser.navigate(url=f"{site.url}/form")
    model.script(Reply(click("Order")), "Ordered.")
    caller.run("place the order", "completed", **again)
    browser.navigate(url=f"{site.url}/form")
    browser.click("Add")
    restart(browser, "agent")
    model.script("The cart is empty.")
    (replay,) = named(caller.stream("place the order", **again), "replay")
    assert (replay["steps"], len(site.submissions)) == (0, 1)
    assert "what clicks and keys had changed in the page" in model.last_user_text()
    caller.delete_sessions()


def test_secrets_files_and_a_persons_typing_are_not_kept(gateway, server):
    browser = Browser(gateway, server, secrets={"USER": {"value": "ada-4471", "domains": ["127.0.0.1"]}})
    browser.put_file("cv.txt", b"text")
    browser.show("""<input aria-label=Code oninput="this.value = this.value.replace(/./g, '7')" autofocus>
        <input aria-label=User> <input aria-label=City> <input type=file aria-label=Papers>""")
    with Watcher(gateway.url, browser.session_id) as person:
        person.take_over()
        person.click(30, 18)
        person.press(*"12345")
        person.hand_back()
    browser.fill(User="{{USER}}", City="Oslo")
    browser.upload(target="Papers", paths=["cv.txt"])
    restart(browser, "agent")
    page = browser.snapshot()
    assert page.count("value=") == page.count('value="Oslo"') == 1
    assert '"Code" lost its value, as a person set it in a takeover' in page
    assert '"User" lost its value, as it held the secret {{USER}}' in page
    assert '"Papers" lost its value, as chosen files are not kept' in page

    with Watcher(gateway.url, browser.session_id) as person:
        person.take_over()
        browser.server.pages["/typed"] = ""
        person.send("navigate", url=f"{server.url}/typed")
        server.wait_for_visit("/typed")
        restart(browser, "agent")
    assert "A person was using the browser" in browser.refuses.click("City")
