"""A batch into Django's admin: through kills, and beside a hand-written Playwright script."""

import argparse
import asyncio
import sys
import tempfile
from collections import Counter
from pathlib import Path

from footprint import peak_kib
from playwright.async_api import Browser, StorageState, async_playwright
from rig import CHROMIUM, describe_machine, timed

from harness import django_admin as django
from harness.gateway import Gateway
from harness.model import Model

Customer = dict[str, str]


async def enter_by_script(
    url: str, customers: list[Customer], concurrency: int, rows_per_context: int
) -> None:
    waiting = list(reversed(customers))

    async def work(browser: Browser, login: StorageState) -> None:
        while waiting:
            context = await browser.new_context(storage_state=login)
            page = await context.new_page()
            for _ in range(rows_per_context):
                if not waiting:
                    break
                customer = waiting.pop()
                await page.goto(f"{url}{django.CUSTOMERS}add/")
                for field, value in customer.items():
                    await page.fill(f"#id_{field}", value)
                await page.click("[name=_save]")
                await page.wait_for_selector(".messagelist .success")
            await context.close()

    async with (
        async_playwright() as playwright,
        await playwright.chromium.launch(executable_path=CHROMIUM) as browser,
    ):
        page = await browser.new_page()
        await page.goto(f"{url}/admin/")
        await page.fill("#id_username", django.USER)
        await page.fill("#id_password", django.PASSWORD)
        await page.click("[type=submit]")
        await page.wait_for_url(f"{url}/admin/")
        login = await page.context.storage_state()
        await asyncio.gather(*(work(browser, login) for _ in range(concurrency)))


def by_playwright(folder: Path, customers: list[Customer], concurrency: int, rows_per_session: int) -> float:
    with django.django_admin(folder) as application:
        ms, _ = timed(
            lambda: asyncio.run(enter_by_script(application.url, customers, concurrency, rows_per_session))
        )
        assert application.customers() == customers
    return 60_000 * len(customers) / ms


def by_glovebox(
    folder: Path, customers: list[Customer], concurrency: int, rows_per_session: int, kills: int = 0
) -> float:
    with (
        django.django_admin(folder / "django") as application,
        Model() as model,
        Gateway(folder / "gateway", model=model, settings={"sandbox.warm": 2}) as gateway,
    ):
        model.script(*[django.Clerk(application.url)] * 10 * len(customers))
        django.save_task(gateway, application, rows_per_session=rows_per_session)
        ms, rows = timed(lambda: django.enter_with_kills(gateway, application, customers, concurrency, kills))
        asking = [row for row in rows if row["usage"]["model_calls"]]
        print(
            f"  {kills} kills: {dict(Counter(row['status'] for row in rows))}, "
            f"{application.count()} in the database, {len(model.requests)} model calls for {len(asking)} rows"
        )
        assert application.customers() == customers, "each row is in, once"
        assert (uncut := django.rows_that_asked_uncut(gateway, rows)) == [1], uncut
    return 60_000 * len(customers) / ms


def report_memory(folder: Path, count: int) -> None:
    """The rows wait for an approval, so this is the upload, a cancel and the results, with no browser."""
    lines = ["name,email,city", *(",".join(one.values()) for one in django.made_up_customers(count))]
    task = {
        "parameters": {"properties": dict.fromkeys(django.FIELDS, {"type": "string"})},
        "steps": [{"intent": django.INTENT, "approval": True}],
    }
    with Gateway(folder, settings={"sandbox.warm": 0}) as gateway:
        gateway.http.put("/api/tasks/wait", json=task).raise_for_status()
        ms, batch = timed(
            lambda: gateway.http.post("/api/tasks/wait/batches", content="\n".join(lines)).json()
        )
        path = f"/api/batches/{batch['batch_id']}"
        gateway.http.post(f"{path}/cancel").raise_for_status()
        assert gateway.http.get(path, params={"wait_s": 80}).json()["counts"]["cancelled"] == count
        assert gateway.http.get(f"{path}/results?format=csv").text.count("\n") == count + 1
        peak_mib = peak_kib(gateway.process.pid) / 1024
        print(f"{count} rows: taken in {ms / 1000:.1f} s, peak memory {peak_mib:.1f} MiB")


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", default=["kills", "speed", "memory"], help="kills, speed or memory"
    )
    parser.add_argument("--rows", type=int, default=1000, help="for the run with kills")
    parser.add_argument("--timed-rows", type=int, default=100)
    parser.add_argument("--concurrency", type=int, default=4)
    asked, is_slower = parser.parse_args(), False
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if "kills" in asked.parts:
            rate = by_glovebox(
                folder / "kills", django.made_up_customers(asked.rows), asked.concurrency, 100, kills=10
            )
            print(f"through 10 kills: {rate:.0f} rows a minute")
        for rows_per_session in (100, 1) if "speed" in asked.parts else ():
            job = django.made_up_customers(asked.timed_rows), asked.concurrency, rows_per_session
            ours = by_glovebox(folder / f"ours{rows_per_session}", *job)
            theirs = by_playwright(folder / f"theirs{rows_per_session}", *job)
            print(
                f"{rows_per_session} to a session: {ours:.0f} rows a minute | "
                f"Playwright {theirs:.0f} | ratio {ours / theirs:.2f}"
            )
            is_slower |= ours < theirs
        for count in (20_000, 200_000) if "memory" in asked.parts else ():
            report_memory(folder / str(count), count)
    print(describe_machine())
    return is_slower


if __name__ == "__main__":
    sys.exit(main())
