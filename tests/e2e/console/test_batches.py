"""A task, run for each row of a file."""

import csv
import io
import json

from playwright.sync_api import expect

from console.driving import button, choose_file, download, go_to, look_all_ways, open_tab
from console.pages import MARKUP

PARAMETERS = {
    "properties": {"name": {"type": "string"}, "page": {"enum": ["form", "later"], "default": "form"}},
    "required": ["name"],
}


def open_task(page, key, **step):
    task = {"parameters": PARAMETERS, "steps": [step], "rows_per_session": 10}
    key.http.put("/api/tasks/sign-up", json=task).raise_for_status()
    page.goto(f"{key.url}/#/tasks/sign-up")


def test_a_csv_file_is_checked_run_retried_and_its_results_saved(page, key, site):
    open_task(page, key, intent="fill Name with ${name} and click Submit", url=f"{site.url}/${{page}}")
    wrong = b"Name;Page\nAda;form\nGrace;nowhere\n"
    choose_file(page, "CSV or JSON file", "people.csv", wrong)
    button(page, "Start batch").click()
    refusal = key.http.post("/api/tasks/sign-up/batches", content=wrong, headers={"Content-Type": "text/csv"})
    expect(page.get_by_role("alert")).to_have_text(refusal.json()["error"]["message"])

    site.pages["/later"] = "<title>Closed</title>Come back later."
    rows = f"[Export]\nName;Page;Town\nZoë;form;Oslo\n{MARKUP};later;Bergen\n"
    choose_file(page, "CSV or JSON file", "people.csv", rows.encode("windows-1252"))
    page.get_by_label("encoding").select_option(label="Western (Windows)")
    page.get_by_label("Rows at a time").fill("1")
    page.get_by_label("Budget").fill("0")
    button(page, "Start batch").click()
    expect(page.get_by_text("2 of 2 rows ended: 1 completed, 1 failed")).to_be_visible()
    expect(page.locator(".facts")).to_contain_text("Town")
    [batch] = key.items("/api/batches")
    assert (batch["concurrency"], batch["max_cost_usd"]) == (1, 0)
    look_all_ways(page, "batch-failed")
    page.get_by_label("Status").select_option("failed")
    expect(page.locator("tbody tr")).to_contain_text([MARKUP])
    expect(page.locator("tbody tr")).to_have_count(1)

    site.pages["/later"] = site.pages["/form"]
    button(page, "Retry rows").click()
    expect(page.get_by_role("status")).to_have_text("completed")
    expect(page.get_by_text("No row has this status")).to_be_visible()
    assert [submission["name"] for submission in site.submissions] == ["Zoë", MARKUP]
    name, results = download(page, "Download results")
    assert name == "sign-up-results.csv"
    assert [
        (row["name"], row["status"]) for row in csv.DictReader(io.StringIO(results.decode("utf-8-sig")))
    ] == [
        ("Zoë", "completed"),
        (MARKUP, "completed"),
    ]


def test_a_json_file_of_many_rows_is_paged_cancelled_and_deleted(page, key):
    open_task(page, key, intent="press Tab", approval="Go on with ${name}?")
    rows = [{"name": f"Person {number}"} for number in range(1, 61)]
    choose_file(page, "CSV or JSON file", "people.json", json.dumps(rows).encode())
    button(page, "Start batch").click()
    expect(page.get_by_role("row", name="Go on with")).not_to_have_count(0)
    expect(page.locator("tbody tr")).to_have_count(50)
    button(page, "Show more").click()
    expect(page.locator("tbody tr").last).to_contain_text("Person 60")
    expect(page.get_by_role("progressbar")).to_have_attribute("aria-valuenow", "0")
    look_all_ways(page, "batch-waiting")
    button(page, "Cancel batch").click()
    expect(page.get_by_text("60 of 60 rows ended: 60 cancelled")).to_be_visible()
    button(page, "Retry rows").click()
    expect(page.get_by_role("alert")).to_have_text("Choose the rows to retry.")
    page.get_by_role("link", name="Row 7", exact=True).click()
    expect(page.get_by_role("region", name="Input")).to_contain_text("Person 7")

    go_to(page, "Tasks")
    open_tab(page, "Batches")
    expect(page.get_by_role("row", name="sign-up")).to_contain_text("cancelled")
    look_all_ways(page, "batches")
    page.get_by_role("link", name="bat_").click()
    button(page, "Delete").click()
    button(page, "Delete for good?").click()
    expect(page.get_by_text("No batches yet")).to_be_visible()
