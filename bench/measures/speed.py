"""Glovebox beside Playwright: the same Chromium and pages, turn about in one run.

Glovebox is timed from outside, through the gateway's tools route, its log and the sandbox's door.
"""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from unittest.mock import patch
from urllib.parse import parse_qsl

from playwright.sync_api import Page, sync_playwright
from rig import CHROMIUM, glovebox_browser, timed
from sampling import turn_about, wait_until_quiet
from sizes import Sizes
from table import Row, medians_row

from browser.driving import Browser, PageServer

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


class Glovebox:
    def __init__(self, browser: Browser) -> None:
        self.browser = browser

    def open(self, url: str) -> None:
        self.browser.navigate(url=url)

    def submit(self) -> str:
        self.browser.fill(VALUES)
        return self.browser.click("Submit")

    def open_unseen(self, url: str) -> None:
        """browser_navigate would take the first snapshot itself, so the page is sent there by a script."""
        self.browser.navigate(url=url.replace("/table", "/leave"))
        self.browser.server.cue()

    def snapshot(self) -> str:
        return self.browser.snapshot()


class Playwright:
    def __init__(self, page: Page) -> None:
        self.page = page

    def open(self, url: str) -> None:
        self.page.goto(url)

    open_unseen = open

    def submit(self) -> str:
        for name, value in VALUES.items():
            self.page.get_by_label(name).fill(value)
        self.page.get_by_role("button", name="Submit").click()
        return self.page.get_by_role("heading", name="Thanks").inner_text()

    def snapshot(self) -> str:
        return self.page.locator("body").aria_snapshot()


Driver = Glovebox | Playwright


def time_form(driver: Driver, server: PageServer, html: str) -> float:
    received = []
    server.pages["/form"] = html
    server.pages["/thanks"] = lambda request: received.append(request.body.decode()) or "<h1>Thanks</h1>"
    driver.open(f"{server.url}/form")
    wait_until_quiet()
    milliseconds, result = timed(driver.submit)
    assert [dict(parse_qsl(body)) for body in received] == [VALUES]
    assert "Thanks" in result
    return milliseconds


def time_table(driver: Driver, server: PageServer) -> float:
    server.reset()
    server.pages["/leave"] = "<script>onCue(() => (location = '/table'))</script>"
    server.pages["/table"] = f"""{TABLE}<script>onload = () =>
        requestAnimationFrame(() => requestAnimationFrame(() => navigator.sendBeacon('/drawn')))</script>"""
    driver.open_unseen(f"{server.url}/table")
    server.wait_for_visit("/drawn")
    wait_until_quiet()
    milliseconds, snapshot = timed(driver.snapshot)
    assert "Item 10" in snapshot
    return milliseconds


# Each with the most that Glovebox may take of Playwright's time.
CASES: dict[str, tuple[Callable[[Driver, PageServer], float], float]] = {
    "Five fields, submit, next page": (partial(time_form, html=FORM), 0.5),
    "Five fields, submit by fetch": (partial(time_form, html=SCRIPTED_FORM), 0.5),
    "First snapshot of 2,000 rows": (time_table, 0.1),
}


@contextmanager
def playwright_page() -> Iterator[Page]:
    with tempfile.TemporaryDirectory() as home:
        # Playwright hands this process's environment to its driver.
        with patch.dict(os.environ, {"HOME": home, "LANG": "C.UTF-8"}, clear=True):
            playwright = sync_playwright().start()
        try:
            yield playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        finally:
            playwright.stop()


def measure(sizes: Sizes) -> list[Row]:
    rows = []
    with PageServer() as server, glovebox_browser(server) as browser, playwright_page() as page:
        drivers = Glovebox(browser), Playwright(page)
        for name, (take, target) in CASES.items():
            ours, theirs = turn_about(sizes, *(partial(take, driver, server) for driver in drivers))
            rows.append(medians_row(name, ours, "Playwright", theirs, target))
    return rows
