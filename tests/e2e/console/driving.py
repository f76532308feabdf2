"""The console in real Chromium."""

import os
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from harness.gateway import OWNER_KEY

DESK = {"viewport": {"width": 1360, "height": 800}}
PHONE = {"viewport": {"width": 375, "height": 740}, "has_touch": True, "is_mobile": True}


@contextmanager
def chromium(home):
    expect.set_options(timeout=30000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path="/usr/lib/chromium/chromium-headless-shell", env={"HOME": str(home)}
        )


@contextmanager
def console_at(browser, url, key=OWNER_KEY, may_visit=(), **options):
    """A page that is signed in. It must throw nothing, break no policy, and ask no other server.

    `may_visit` names servers that it may go to, whose pages keep their own policies.
    """
    faults = []
    # With no GPU, a spinner takes most of a core.
    with browser.new_context(**DESK | options, reduced_motion="reduce") as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))

        def check_line(line):
            if "Policy" in line.text and not line.location["url"].startswith(tuple(may_visit)):
                faults.append(line.text)

        page.on("console", check_line)
        page.on(
            "request",
            lambda asked: asked.url.startswith((url, "blob:", *may_visit)) or faults.append(asked.url),
        )
        page.goto(url)
        if key:
            sign_in(page, key)
            expect(page.get_by_role("navigation")).to_be_visible()
        yield page
        assert page.locator("[data-pwned]").count() == 0
    assert faults == [], faults


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def sign_in(page, key):
    page.get_by_label("Key", exact=True).fill(key)
    page.keyboard.press("Enter")


def go_to(page, name):
    page.get_by_role("navigation").get_by_role("link", name=name).click()


def open_tab(page, name):
    page.locator(".tabs").get_by_role("link", name=name).click()


def choose_file(page, label, name, content):
    page.get_by_label(label).set_input_files({"name": name, "mimeType": "text/plain", "buffer": content})


def download(page, name):
    """The name and bytes of the file that this button gives."""
    with page.expect_download() as started:
        button(page, name).click()
    return started.value.suggested_filename, started.value.path().read_bytes()


def run(page, intent, url=""):
    page.get_by_label("Page to open first").fill(url)
    page.get_by_label("Intent").fill(intent)
    page.get_by_label("Intent").press("Enter")


def look_all_ways(page, name):
    """The same view on a phone, in the dark, and then as it was."""
    page.set_viewport_size(PHONE["viewport"])
    page.emulate_media(color_scheme="dark")
    look_at(page, f"{name}-phone")
    page.set_viewport_size(DESK["viewport"])
    page.emulate_media(color_scheme="light")
    look_at(page, name)


def point_on_screen(page, point):
    """Where a point of the sandbox's page is in the console's picture of it."""
    canvas = page.locator("canvas")
    expect(canvas).to_be_visible()
    scale = canvas.bounding_box()["width"] / int(canvas.get_attribute("width"))
    return {"x": point[0] * scale, "y": point[1] * scale}


def look_at(page, name):
    """Checks that the view fits the screen's width. TEST_PICTURES may name a folder for its picture."""
    if folder := os.environ.get("TEST_PICTURES"):
        page.screenshot(path=Path(folder) / f"{name}.png", full_page=True)
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"], name
