"""The guide, as it is written."""

import json
import subprocess

from playwright.sync_api import expect

from console.driving import console_at
from harness.gateway import OWNER_KEY
from harness.manual import examples
from harness.model import Reply, call


def test_from_a_sign_in_by_hand_to_a_batch(browser, own_gateway, model, tmp_path):
    with own_gateway() as gateway:
        with console_at(browser, gateway.url) as page:
            page.get_by_text("Options").click()
            page.get_by_label("Saved login").fill("shop")
            page.get_by_label("Intent").fill("go to demo.glovebox.internal/shop")
            page.get_by_role("button", name="Run", exact=True).click()
            expect(page.locator(".browser-title")).to_have_text("Glovebox sample shop")
            page.get_by_role("button", name="Take over").click()
            expect(page.get_by_role("status")).to_contain_text("You have the browser")
            page.locator("canvas").click(position={"x": 5, "y": 5})
            for key in ("Tab", "a", "Tab", "b", "Enter"):
                page.keyboard.press(key)
            page.get_by_role("button", name="Hand back").click()
            expect(page.get_by_role("button", name="Take over")).to_be_visible()

        model.script(Reply(reading := call("browser_read")), '{"item": "Lamp", "price": 24.5}')
        environment = {"PATH": "/usr/bin", "URL": gateway.url, "KEY": OWNER_KEY}
        script = 'curl() { command curl -s "$@" | tr -d "\\n"; echo; }\n' + "".join(
            examples("getting-started.md", "sh")
        )
        printed = subprocess.check_output(["bash", "-ec", script], cwd=tmp_path, env=environment, text=True)
    intent, data, task, run, batch, key = map(json.loads, printed.splitlines())
    assert [one["status"] for one in (intent, data, run, batch)] == ["completed"] * 4
    assert "24.50" in model.result_text(reading)
    assert (data["output"]["item"], task["version"], batch["counts"]["completed"]) == ("Lamp", 1, 3)
    assert key["allowed_domains"] == ["example.com"]
