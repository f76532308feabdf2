"""An action from a script beside one from the tools route, and the start of a script."""

import argparse
import json
import statistics
import sys

from rig import describe_machine, glovebox_browser, spread, timed

from browser.driving import Browser, PageServer

MOST_OF_THE_ROUTES = 1.2
LONGEST_START_MS = 100
CLICKS_A_ROUND = 20
PAGE = '<p id=count>0</p><button onclick="count.textContent++">Count</button>'
CLICKS = f"""
import time
times = []
for _ in range({CLICKS_A_ROUND}):
    began = time.perf_counter()
    browser.click("Count")
    times.append(1000 * (time.perf_counter() - began))
print(times)"""


def printed_by(browser: Browser, script: str) -> str:
    result = browser.gateway.tool(browser.session_id, "run_script", script=script)
    assert not result["isError"], result
    return result["structuredContent"]["stdout"]


def compare_clicks(browser: Browser, rounds: int) -> float:
    scripted, routed = [], []
    for _ in range(rounds):
        scripted += json.loads(printed_by(browser, CLICKS))
        routed += [timed(lambda: browser.click("Count"))[0] for _ in range(CLICKS_A_ROUND)]
    assert f'text "{2 * rounds * CLICKS_A_ROUND}"' in browser.snapshot()
    ratio = statistics.median(scripted) / statistics.median(routed)
    print(f"a script's click: {spread(scripted)} | the tools route's: {spread(routed)}")
    print(f"ratio {ratio:.2f} | target {MOST_OF_THE_ROUTES}")
    return ratio


def time_starts(browser: Browser, rounds: int) -> float:
    first, later = [], []
    for _ in range(rounds):
        browser.gateway.suspend(browser.session_id)
        browser.snapshot()
        for times in first, later:
            times.append(timed(lambda: printed_by(browser, "pass"))[0])
    print(f"an empty script: {spread(later)} | with its shell's start: {spread(first)}")
    print(f"target {LONGEST_START_MS} ms")
    return statistics.median(first)


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=20)
    rounds = parser.parse_args().rounds
    with PageServer() as server, glovebox_browser(server) as browser:
        browser.show(PAGE)
        ratio, start_ms = compare_clicks(browser, rounds), time_starts(browser, rounds)
    print(f"{describe_machine()}, {rounds} rounds")
    return ratio > MOST_OF_THE_ROUTES or start_ms > LONGEST_START_MS


if __name__ == "__main__":
    sys.exit(main())
