"""Glovebox beside Playwright: the same Chromium and pages, turn about in one run.

Glovebox is timed from outside, through the gateway's tools route, its log and the sandbox's door.
"""

import argparse
import os
import statistics
import sys
from importlib.metadata import version
from urllib.parse import parse_qsl

from playwright.sync_api import sync_playwright
from rig import CHROMIUM, describe_machine, glovebox_browser, spread, timed

from browser.driving import PageServer

VALUES = {
    "Name": "Ada Lovelace",
    "Email": "ada@example.com",
    "Phone": "4155550123",
    "Street": "12 St James's Square",
    "City": "London",
}
FIELDS = "".join(f"<p><label>{name} <input name={name}></label>" for name in VALUES)
FORM = f"<h1>Sign up</h1><form method=post action=/thanks>{FIELDS}<p><button>Submit</button></form>"
# The same form as a single-page application has it: no new document follows.
SCRIPTED_FORM = f"""{FORM}<script>onsubmit = async (event) => {{
  event.preventDefault();
  await fetch('/thanks', {{method: 'POST', body: new URLSearchParams(new FormData(event.target))}});
  document.body.innerHTML = '<h1>Thanks</h1>' }}</script>"""
ROWS = "".join(
    f"<tr><td>{row}<td><a href=/item/{row}>Item {row}</a><td>{row * 7}<td><button>Edit</button>"
    for row in range(2000)
)
TABLE = f"<h1>Stock</h1><table><tr><th>No.<th>Item<th>Count<th>Action{ROWS}</table>"
WARM_UP_ROUNDS = 2


class Glovebox:
    def __init__(self, browser):
        self.browser = browser

    def open(self, url):
        self.browser.navigate(url=url)

    def submit(self):
        self.browser.fill(VALUES)
        return self.browser.click("Submit")

    def open_unseen(self, url):
        """browser_navigate would take the first snapshot itself, so the page is sent there by a script."""
        self.browser.navigate(url=url.replace("/table", "/leave"))
        self.browser.server.cue()

    def snapshot(self):
        return self.browser.snapshot()


class Playwright:
    def __init__(self, page):
        self.page = page

    def open(self, url):
        self.page.goto(url)

    open_unseen = open

    def submit(self):
        for name, value in VALUES.items():
            self.page.get_by_label(name).fill(value)
        self.page.get_by_role("button", name="Submit").click()
        return self.page.get_by_role("heading", name="Thanks").inner_text()

    def snapshot(self):
        return self.page.locator("body").aria_snapshot()


def time_form(driver, server, html):
    received = []
    server.pages["/form"] = html
    server.pages["/thanks"] = lambda request: received.append(request.body.decode()) or "<h1>Thanks</h1>"
    driver.open(f"{server.url}/form")
    milliseconds, result = timed(driver.submit)
    assert [dict(parse_qsl(body)) for body in received] == [VALUES]
    assert "Thanks" in result
    return milliseconds


def time_table(driver, server):
    server.reset()
    server.pages["/leave"] = "<script>onCue(() => (location = '/table'))</script>"
    server.pages["/table"] = f"""{TABLE}<script>onload = () =>
        requestAnimationFrame(() => requestAnimationFrame(() => navigator.sendBeacon('/drawn')))</script>"""
    driver.open_unseen(f"{server.url}/table")
    server.wait_for_visit("/drawn")
    milliseconds, snapshot = timed(driver.snapshot)
    assert "Item 10" in snapshot
    return milliseconds


# Each with the most that Glovebox may take of Playwright's time.
CASES = {
    "five fields, submit, next page": (lambda *both: time_form(*both, FORM), 0.5),
    "five fields, submit by fetch": (lambda *both: time_form(*both, SCRIPTED_FORM), 0.5),
    "first snapshot of 2,000 rows": (time_table, 0.1),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=20)
    rounds = parser.parse_args().rounds
    missed = False
    with PageServer() as server, glovebox_browser(server) as browser, sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=CHROMIUM, env={"LANG": "C.UTF-8"})
        drivers = Glovebox(browser), Playwright(chromium.new_page())
        print("median (quartiles): Glovebox | Playwright | ratio | target | load")
        for name, (measure, target) in CASES.items():
            pairs = [[measure(driver, server) for driver in drivers] for _ in range(WARM_UP_ROUNDS + rounds)]
            ours, theirs = zip(*pairs[WARM_UP_ROUNDS:], strict=True)
            ratio = statistics.median(ours) / statistics.median(theirs)
            missed |= ratio > target
            load = os.getloadavg()[0]
            print(f"{name}: {spread(ours)} | {spread(theirs)} | {ratio:.3f} | {target} | {load:.1f}")
    print(f"{describe_machine()}, Playwright {version('playwright')}, {rounds} rounds")
    return missed


if __name__ == "__main__":
    sys.exit(main())
