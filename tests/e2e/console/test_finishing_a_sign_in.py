"""What the live picture leaves out: a select's list, the file chooser, copies and HTTP authentication."""

import base64
import json

import pytest
from playwright.sync_api import expect

from browser.driving import PageServer
from console.driving import DESK, PHONE, chromium, console_at, look_at, point_on_screen
from harness.guarded import PASSWORD, behind_basic
from harness.watcher import Watcher

COUNTRY, PROOF, COPY, FRAMED = (100, 20), (100, 80), (100, 140), (400, 220)
OPTIONS = """<option>Choose<option hidden>Hidden<option disabled>Atlantis
    <optgroup label=North><option>Norway<option>Sweden</optgroup><option>Peru"""
FORM = f"""<style>body > * {{position: absolute; left: 0; top: 0;
      width: 200px; height: 40px; border: 0}}</style>
    <select onchange="document.title = [value, event.isTrusted]">{OPTIONS}</select>
    <input type=file multiple accept=.txt style="top: 60px" oncancel="document.title = 'cancelled'"
      onchange="Promise.all([...files].map(
          async (file) => [file.name, file.size, await file.slice(-3).text()]))
        .then((all) => document.title = all.join(' '))">
    <button style="top: 120px" onclick="navigator.clipboard.writeText('K7\\nQ2')">Copy</button>
    <iframe style="left: 300px; top: 200px"></iframe>
    <script>$('iframe').src = otherSite + '/framed';
      onmessage = ({{data}}) => document.title = data</script>"""
FRAME = f"""<body style="margin: 0"><select style="width: 200px; height: 35px"
    onchange="top.postMessage('framed ' + value, '*')">{OPTIONS}</select>"""
LOST_PART = "The page got no files, as a part of one did not arrive. Choose them again."


@pytest.fixture
def server():
    with PageServer() as server:
        server.pages |= {"/form": FORM, "/framed": FRAME, "/staff": behind_basic(FORM)}
        yield server


@pytest.fixture
def session_id(gateway, server):
    session_id = gateway.new_session()
    gateway.tool_text(session_id, "browser_navigate", url=f"{server.url}/form")
    gateway.http.put(f"/api/sessions/{session_id}/files/in/kept.txt", content=b"kept").raise_for_status()
    return session_id


def part(offset, data, size=6):
    return {"name": "own.txt", "size": size, "offset": offset, "data": base64.b64encode(data).decode()}


def test_at_the_socket(gateway, server, session_id):
    with Watcher(gateway.url, session_id) as person:
        person.take_over()
        person.click(*COUNTRY)
        select = person.wait_for_part("select")
        assert [tuple(option.values()) for option in select["options"]] == [
            (False, "", "Choose"),
            (True, "", "Atlantis"),
            (False, "North", "Norway"),
            (False, "North", "Sweden"),
            (False, "", "Peru"),
        ]
        person.send("select", index=1)
        assert "cannot be chosen" in person.wait_for_part("problem")["text"]
        person.send("select", index=3)
        person.wait_for(title="Sweden,true")
        assert "select" not in person.status["page"]
        person.click(*FRAMED)
        assert person.wait_for_part("select").items() >= {"x": 300, "y": 200, "width": 200}.items()
        person.send("select", index=4)
        person.wait_for(title="framed Peru")

        person.click(*PROOF)
        assert person.wait_for_part("file_chooser") == {"multiple": True, "accept": ".txt"}
        person.send("file", **part(0, b"abc"))
        person.send("files")
        person.wait_for(problem={"number": 2, "text": LOST_PART})
        for wrong in ({"type": "file", "name": "../x", "size": 0}, {"type": "files", "paths": ["../x"]}):
            person.socket.send(json.dumps(wrong))
            assert person.receive("error")["code"] == "invalid_request"
        person.send("file", **part(0, b"abc"))
        person.send("file", **part(3, b"xyz"))
        person.send("files", paths=["in/kept.txt"])
        person.wait_for(title="own.txt,6,xyz kept.txt,4,ept")
        person.click(*PROOF)
        person.wait_for_part("file_chooser")
        person.send("files")
        person.wait_for(title="cancelled")

        person.click(*COPY)
        assert person.wait_for_part("copied")["text"] == "K7\nQ2"

        person.send("navigate", url=f"{server.url}/staff")
        assert person.wait_for_part("dialog")["type"] == "sign_in"
        person.send("dialog", accept=True, username="ada", password=PASSWORD)
        person.wait_for(title="pending", dialog=None)
        person.hand_back()
    assert "clipboard" not in gateway.tool_text(session_id, "browser_snapshot")
    assert [file["path"] for file in gateway.items(f"/api/sessions/{session_id}/files")] == ["in/kept.txt"]
    assert gateway.files_holding(PASSWORD) == []
    assert PASSWORD not in gateway.log


@pytest.mark.parametrize("device", ["desk", pytest.param("phone", marks=pytest.mark.extended)])
def test_in_the_console(gateway, server, session_id, tmp_path, device):
    (tmp_path / "own.txt").write_bytes(b"." * 100_000 + b"end")
    options = (PHONE if device == "phone" else DESK) | {"permissions": ["clipboard-read", "clipboard-write"]}
    with chromium(tmp_path) as browser, console_at(browser, gateway.url, **options) as page:
        page.goto(f"{gateway.url}/#/sessions/{session_id}")
        title = page.locator(".browser-title")

        def click(point):
            page.locator("canvas").click(position=point_on_screen(page, point))

        page.get_by_role("button", name="Take over").click()
        expect(page.get_by_role("status")).to_contain_text("You have the browser")
        page.get_by_label("Address").fill(f"{server.url}/staff")
        page.keyboard.press("Enter")
        page.get_by_label("User name").fill("ada")
        page.get_by_label("Password").fill("guess")
        page.keyboard.press("Enter")
        expect(page.get_by_text("The last ones were refused")).to_be_visible()
        page.get_by_label("User name").fill("ada")
        page.get_by_label("Password").fill(PASSWORD)
        look_at(page, f"sign-in-{device}")
        page.keyboard.press("Enter")
        expect(title).to_have_text("pending")

        click(COUNTRY)
        expect(page.get_by_label("Options")).to_be_focused()
        look_at(page, f"select-{device}")
        if device == "phone":
            page.get_by_label("Options").select_option(label="Norway")
        else:
            page.get_by_role("option", name="Norway").click()
        expect(title).to_have_text("Norway,true")
        expect(page.locator("canvas")).to_be_focused()

        click(PROOF)
        expect(page.get_by_label("From the workspace")).to_be_visible()
        look_at(page, f"chooser-{device}")
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="From this device").click()
        chooser.value.set_files(tmp_path / "own.txt")
        expect(title).to_have_text("own.txt,100003,end")
        click(PROOF)
        page.get_by_label("From the workspace").select_option("in/kept.txt")
        page.get_by_role("button", name="Use").click()
        expect(title).to_have_text("kept.txt,4,ept")

        click(COPY)
        page.get_by_role("button", name="Copy", exact=True).click()
        expect(page.get_by_text("In your clipboard")).to_be_visible()
        look_at(page, f"copied-{device}")
        assert page.evaluate("navigator.clipboard.readText()") == "K7\nQ2"
