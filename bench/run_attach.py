"""Playwright's actions in a session's browser, beside the same in a browser of its own."""

import argparse
import statistics
import sys
from collections.abc import Callable

from playwright.sync_api import Page, sync_playwright
from rig import CHROMIUM, describe_machine, glovebox_browser, spread, timed

from browser.driving import PageServer
from harness.site import Site

MOST_OF_LOCAL = 1.3


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=60)
    rounds, ratios = parser.parse_args().rounds, []
    with (
        PageServer() as server,
        glovebox_browser(server) as session,
        Site() as site,
        sync_playwright() as playwright,
    ):
        address = session.gateway.http.post(f"/api/sessions/{session.session_id}/cdp").json()["url"]
        pages = [
            playwright.chromium.connect_over_cdp(address).contexts[0].pages[0],
            playwright.chromium.launch(executable_path=CHROMIUM).new_page(),
        ]
        actions: dict[str, Callable[[Page], object]] = {
            "goto": lambda page: page.goto(f"{site.url}/form"),
            "fill": lambda page: page.get_by_label("Name").fill("Ada"),
            "click": lambda page: page.get_by_label("Terms and conditions").click(),
            "read": lambda page: page.get_by_role("heading").inner_text(),
            "screenshot": lambda page: page.screenshot(),
        }
        for page in pages:
            page.set_viewport_size({"width": 1280, "height": 800})
        for name, act in actions.items():
            samples = [
                [timed(lambda page=page, act=act: act(page))[0] for page in pages] for _ in range(rounds)
            ]
            attached, local = zip(*samples, strict=True)
            ratios.append(statistics.median(attached) / statistics.median(local))
            print(f"{name}: {spread(attached)} | local {spread(local)} | ratio {ratios[-1]:.2f}")
    print(f"target {MOST_OF_LOCAL} | {describe_machine()}, {rounds} rounds")
    return max(ratios) > MOST_OF_LOCAL


if __name__ == "__main__":
    sys.exit(main())
