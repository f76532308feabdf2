"""The side panel and the setup page, against the real gateway and sandbox."""

import io
import subprocess
import zipfile

import pytest
from PIL import Image

from extension.chrome import ORIGIN, TAB_GRANTS, Chrome
from extension.panel import FAKE_SPEECH, Panel, Screen
from harness.gateway import ROOT
from harness.model import Reply, call, click
from harness.waiting import wait_until

ORDER = """<title>Your order</title><label>Name <input></label><label>City <input></label>
    <button onclick="document.title = 'Saved ' + $('input').value">Save</button>
    <button onclick="document.title = 'Paid'">Pay now</button>
    <script>document.title = 'Your order'</script>"""


@pytest.fixture
def panel(chrome, user, server, tab):
    server.pages["/order"] = ORDER
    tab.go(f"{server.url}/order")
    chrome.connect(user.url, user.credential)
    opened = Panel(chrome)
    yield opened
    if chrome.find(f"{ORIGIN}/panel/"):
        chrome.browser.send("Target.closeTarget", targetId=chrome.find(f"{ORIGIN}/panel/")[0]["id"])
        wait_until(lambda: not chrome.find(f"{ORIGIN}/panel/"), "the panel closes")


def title_of(tab):
    return tab.evaluate("document.title")


def test_setting_up_names_each_mistake(own_chrome, gateway, own_gateway, server, closed_port):
    (found,) = wait_until(lambda: own_chrome.find("/setup/setup.html"), "installing opens the setup page")
    setup = Screen(own_chrome.attach(found["id"]))
    panel = Panel(own_chrome)
    panel.wait_for("Connect to your gateway")
    assert "Share" not in panel.text
    panel.photograph("unset")
    own_chrome.browser.send("Target.activateTarget", targetId=found["id"])
    key = gateway.new_key(TAB_GRANTS).credential
    with own_gateway(settings={"server.allow_extension": False}) as closed:
        for address, typed, verdict in [
            ("not an address", key, "not a web address"),
            (f"127.0.0.1:{closed_port}", key, "Nothing answers at"),
            (server.url, key, "not a Glovebox gateway"),
            (gateway.url, "sk-made-up", "a model's key"),
            (gateway.url, "gbx_wrong", "does not take this key"),
            (gateway.url, gateway.new_key(["intent"]).credential, 'the grant "tab"'),
            (closed.url, closed.new_key(TAB_GRANTS).credential, f'Add "{ORIGIN}" to allowed_origins'),
            (f" {gateway.url.removeprefix('http://')}/ ", f' "{key}" ', "Connected."),
        ]:
            setup.fill("Gateway address", address)
            setup.fill("Key", typed)
            setup.press("Enter")
            setup.wait_for(verdict)
    assert server.visits == ["/healthz"], "the key went to no stranger"
    setup.photograph("setup")
    panel.wait_for("What shall I do")
    wait_until(lambda: gateway.acting_as(key).items("/api/browsers"), "the browser is listed")


def test_a_conversation_with_an_approval(panel, tab, model):
    panel.wait_for("Your order")
    panel.photograph("empty")
    fields = [{"target": "Name", "value": "Ada Lovelace"}, {"target": "City", "value": "London"}]
    model.script(Reply("I'll fill in the form first.", call("browser_fill", fields=fields), click("Save")))
    slow = model.stall("Saved as **Ada Lovelace**, London. The order is ready to pay.")
    panel.ask("Fill in my details: Ada Lovelace, London")
    panel.wait_for("The order is ready to pay.")
    panel.photograph("streaming")
    slow.release.set()
    panel.wait_for("2 model calls · $")
    assert title_of(tab) == "Saved Ada Lovelace"
    assert "Sharing: Saved Ada Lovelace" in panel.text

    model.script(Reply(click("Pay now")), "It is paid.")
    panel.ask("Go ahead and pay")
    panel.wait_for("Allow this?")
    assert "Click button “Pay now”, on 127.0.0.1" in panel.text
    panel.photograph("approval")
    assert title_of(tab) != "Paid"
    panel.press("Alt+Y")
    panel.wait_for("It is paid.")
    assert title_of(tab) == "Paid"
    assert "Allow this?" not in panel.text, "the user is asked once"
    assert 'Title: "Saved' not in panel.text
    panel.click("Clicked button “Save”")
    panel.wait_for('Title: "Saved Ada Lovelace"')
    panel.photograph("done")


def test_the_target_is_highlighted_while_the_user_decides(panel, tab):
    def colour_of_button():
        box = tab.evaluate("document.querySelectorAll('button')[1].getBoundingClientRect().toJSON()")
        return Image.open(io.BytesIO(tab.screenshot())).getpixel((box["x"] + 4, box["y"] + 4))[:3]

    plain = colour_of_button()
    panel.ask("click Pay now")
    panel.wait_for("Allow this?")
    wait_until(lambda: colour_of_button()[1] - colour_of_button()[0] > 30, "the button is tinted")
    panel.click("Decline")
    panel.wait_for("Nothing was done.")
    panel.photograph("declined")
    wait_until(lambda: colour_of_button() == plain, "the tint goes")
    assert title_of(tab) == "Your order"


def test_markup_from_a_page_or_a_model_stays_text(panel, tab, model):
    markup = "<img src=x onerror=alert(1)>"
    tab.evaluate(f"document.title = document.querySelector('button').textContent = 'Send {markup}'")
    model.script(Reply(f"![a](http://127.0.0.1:9/) {markup}", click(f"Send {markup}")), "Done.")
    panel.ask(markup)
    panel.click("Allow")
    panel.wait_for("Done.")
    assert panel.text.count(markup) >= 5
    assert panel.target.evaluate("document.querySelectorAll('img:not([src$=svg]), a').length") == 0


@pytest.mark.parametrize("how", ["button", "key"])
def test_stop(panel, model, how):
    reply = model.stall("Thinking it over")
    panel.ask("take your time")
    panel.wait_for("Thinking it over")
    panel.click("Stop") if how == "button" else panel.press("Escape")
    panel.wait_for("Stopped.")
    wait_until(reply.abandoned.is_set, "the model's call is dropped")
    panel.ask('fill Name with "Bo"')
    panel.wait_for("No model used")


def test_closing_the_panel_loses_nothing_and_repeats_nothing(panel, chrome, model, tab):
    reply = model.stall("Part one.", click("Pay now"))
    model.script("Part two.")
    panel.ask("do both parts")
    panel.wait_for("Part one.")
    panel.close()
    reply.release.set()
    chrome.wait_for("questions")
    assert chrome.page.evaluate("chrome.action.getBadgeText({})") == "?"
    panel = Panel(chrome)
    panel.click("Allow")
    panel.wait_for("2 model calls")
    assert [panel.text.count(part) for part in ("Part one.", "Clicked button", "Part two.")] == [1, 1, 1]


def test_earlier_conversations_by_keyboard(panel, user):
    for name in ("Ada", "Bo"):
        panel.ask(f'fill Name with "{name}"')
        panel.wait_for("No model used")
        panel.press("Alt+K")
        panel.wait_for("What shall I do")
    panel.press("Alt+H")
    panel.wait_for('fill Name with "Ada"')
    panel.photograph("earlier")
    for key in ("Tab", "Tab", "Enter"):
        panel.press(key)
    panel.wait_for("Filled textbox “Name” with “Ada”")
    assert "Bo" not in panel.text
    panel.press("Alt+H")
    panel.click('Delete fill Name with "Bo"')
    panel.click("Delete for good")
    wait_until(lambda: len(user.items("/api/sessions")) == 1, "the session is erased")


def test_a_turn_from_outside_can_be_watched(panel, chrome, user, model):
    panel.click("Share")
    chrome.wait_for("shared")
    reply = model.stall("Working from afar")
    turn = user.begin("look around", browser=chrome.status["browserId"])
    panel.wait_for("Another conversation is working in your tab.")
    panel.click("Watch")
    panel.wait_for("Working from afar")
    reply.release.set()
    assert user.finish(turn)["status"] == "completed"


def test_a_page_that_cannot_be_debugged_is_named_and_the_words_come_back(panel, tab):
    tab.go("chrome://version")
    panel.ask("click Save")
    panel.wait_for("Chrome lets no extension work on this page")
    panel.photograph("problem")
    assert panel.target.evaluate("document.querySelector('textarea').value") == "click Save"


def test_the_new_tab_page_will_do(panel, tab, server):
    tab.go("chrome://newtab")
    panel.ask(f"go to {server.url}/order")
    panel.wait_for(f"Let the agent use 127.0.0.1:{server.port}")
    panel.click("Allow")
    panel.wait_for("Opened http")


def test_voice(panel, tab, model):
    panel.target.evaluate(FAKE_SPEECH)
    reply = model.stall("One moment. I am still")
    panel.key("keyDown", "Alt+M")
    panel.target.evaluate("hear('tell me about this page')")
    panel.photograph("listening")
    panel.key("keyUp", "Alt+M")
    panel.target.wait_for("spoken[0] === 'One moment.'")
    assert "spoken aloud" in model.last_user_text()

    microphone = panel.point_of("Hold to talk")
    panel.mouse("mousePressed", microphone)
    panel.target.evaluate("hear('click Save')")
    wait_until(reply.abandoned.is_set, "speaking interrupts the turn")
    panel.mouse("mouseReleased", microphone)
    panel.target.wait_for("spoken.at(-1).startsWith('Clicked button')")
    assert panel.target.evaluate("spoken")[1] == "(hushed)"
    assert title_of(tab) == "Saved"


@pytest.mark.parametrize(
    ("browser_lacks", "message"),
    [
        (
            "globalThis.SpeechRecognition = globalThis.webkitSpeechRecognition = undefined",
            "no speech recognition",
        ),
        (
            "SpeechRecognition.prototype.start = function () { this.onerror({error: 'audio-capture'}) }",
            "No microphone",
        ),
        (
            "SpeechRecognition.prototype.start = function () { this.onerror({error: 'not-allowed'}) }",
            "Allow it",
        ),
    ],
)
def test_without_a_microphone_typing_still_works(panel, browser_lacks, message):
    panel.target.evaluate(FAKE_SPEECH + browser_lacks)
    panel.press("Alt+M")
    panel.wait_for(message)
    panel.ask("click Save")
    panel.wait_for("Clicked button")


def test_the_zip_holds_a_whole_extension(tmp_path, user, server):
    subprocess.run([ROOT / "scripts/pack-extension", tmp_path / "packed.zip"], check=True)
    zipfile.ZipFile(tmp_path / "packed.zip").extractall(tmp_path / "unpacked")
    with Chrome(tmp_path / "chrome", [tmp_path / "unpacked"]) as chrome:
        browser_id = chrome.connect(user.url, user.credential)
        chrome.share(chrome.open(f"{server.url}/20-trusted.html"))
        user.run("click Approve", "completed", browser=browser_id)
