"""A search and a click by name on 20,000 rows, beside Playwright's snapshot of the same page."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from rig import glovebox_browser, timed
from sampling import turn_about, wait_until_quiet
from sizes import Sizes
from table import Row, medians_row

from browser.driving import PageServer
from harness.sandboxes import descendants
from harness.waiting import wait_until
from measures.speed import playwright_page

MOST_ROUNDS = 5  # each of Playwright's snapshots takes many seconds
ROWS = "".join(
    f"<tr><td>{row}<td><a href=#{row}>Item {row}</a><td>{row * 7}<td><button>Edit</button>"
    for row in range(20_000)
)
PAGE = f"""<h1>Stock</h1><table><tr><th>No.<th>Item<th>Count<th>Action{ROWS}</table><script>
    onclick = ({{target}}) =>
      (document.title = `Row ${{target.closest('tr').cells[0].textContent}}`)</script>"""


def processor_ms() -> float:
    """The time that the processes under this one have run. Other load changes it little."""
    ticks = 0
    for pid in descendants(os.getpid()):
        with suppress(OSError):
            ticks += sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]))
    return 1000 * ticks / os.sysconf("SC_CLK_TCK")


def costs_of(work: Callable[[], str], expected: str) -> tuple[float, float]:
    wait_until_quiet()
    before = processor_ms()
    milliseconds, text = timed(work)
    assert expected in text, text[:500]
    return milliseconds, processor_ms() - before


def measure(sizes: Sizes) -> list[Row]:
    sizes = replace(sizes, rounds=min(sizes.rounds, MOST_ROUNDS), warm_up_rounds=min(sizes.warm_up_rounds, 1))
    with PageServer() as server, glovebox_browser(server) as browser, playwright_page() as page:
        server.pages["/page"] = PAGE
        # Chromium's own layout of the table can outlast a tool's patience.
        browser.result("navigate", url=f"{server.url}/page")
        wait_until(lambda: not browser.result("snapshot")["isError"], "the table is laid out", 120)
        page.set_default_timeout(0)
        page.goto(f"{server.url}/page")
        cases = {
            "`find` on 20,000 rows": lambda: costs_of(lambda: browser.snapshot(find="Item 19500"), "136500"),
            "Click by name there": lambda: costs_of(lambda: browser.click("Item 19500"), "Row 19500"),
            "The same, with `within`": lambda: costs_of(
                lambda: browser.click("Edit", within="Item 900"), "Row 900"
            ),
        }
        *ours, theirs = turn_about(
            sizes, *cases.values(), lambda: costs_of(page.locator("body").aria_snapshot, "Item 19500")
        )
    peer = "Playwright's snapshot"
    return [
        medians_row(name + suffix, [one[part] for one in costs], peer, [one[part] for one in theirs], target)
        for name, costs in zip(cases, ours, strict=True)
        for part, (suffix, target) in enumerate([("", 0.2), (": processor time", None)])
    ]
