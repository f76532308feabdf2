"""What saving the browser's state costs a click, with no IndexedDB and with 50 MB of it."""

import argparse
import statistics
import sys
import threading

import httpx
from rig import describe_machine, glovebox_browser, spread, timed

from browser.driving import Browser, PageServer
from durability.test_indexed_db import DATABASE

TARGET = 1.25
WARM_UP_ROUNDS = 5
PAGE = f"""{DATABASE}<p id=count>0</p><button onclick="count.textContent++">Count</button>
<button onclick="edit((notes) => notes.add({{}})).then(() => count.textContent++)">Store</button>"""
# Small records go into the database's own files, and large ones into a file each.
FILL = """await edit((notes) => { for (let n = 0; n < 2500; n++) notes.add({bytes: noise(1e4)}) });
    await edit((notes) => { for (let n = 0; n < 250; n++) notes.add({bytes: noise(1e5)}) })"""


def compare_clicks(button, empty, full, rounds):
    pairs = [
        [timed(lambda one=one: one.click(button))[0] for one in (empty, full)]
        for _ in range(WARM_UP_ROUNDS + rounds)
    ]
    without, with_data = zip(*pairs[WARM_UP_ROUNDS:], strict=True)
    ratio = statistics.median(with_data) / statistics.median(without)
    print(f"{button}: {spread(with_data)} | no data: {spread(without)} | ratio {ratio:.2f} | target {TARGET}")
    return ratio


def fill_and_watch_gateway(browser):
    """The gateway's loop answers /healthz, so the slowest answer shows the longest that it stood still."""
    answers, is_done = [], threading.Event()

    def ask():
        with httpx.Client(base_url=browser.gateway.url, trust_env=False) as client:
            while not is_done.wait(0.005):
                answers.append(timed(lambda: client.get("/healthz"))[0])

    asking = threading.Thread(target=ask)
    asking.start()
    print(f"write 50 MB: {timed(lambda: browser.evaluate(script=FILL))[0]:.0f} ms")
    print(f"suspend: {timed(lambda: browser.gateway.suspend(browser.session_id))[0]:.0f} ms")
    milliseconds, count = timed(
        lambda: browser.evaluate(script="return await read((notes) => notes.count())")
    )
    is_done.set()
    asking.join()
    assert count.endswith("2750"), count
    print(f"resume: {milliseconds:.0f} ms | /healthz: {spread(answers)}, at most {max(answers):.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=50)
    rounds = parser.parse_args().rounds
    with PageServer() as server, glovebox_browser(server) as empty:
        full = Browser(empty.gateway, server)
        for browser in (empty, full):
            browser.show(PAGE)
        fill_and_watch_gateway(full)
        ratios = [compare_clicks(button, empty, full, rounds) for button in ("Count", "Store")]
    print(f"{describe_machine()}, {rounds} rounds")
    return max(ratios) > TARGET


if __name__ == "__main__":
    sys.exit(main())
