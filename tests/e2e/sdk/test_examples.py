"""Each program in examples/, run as its README says."""

import csv
import signal
import sys

import httpx
import pytest

from harness.gateway import ROOT
from harness.model import Reply, call, click, fill
from sdk.programs import NODE, PYTHON_SOURCE, output_of, started

EXAMPLES = ROOT / "examples"


@pytest.fixture
def options(gateway, tmp_path):
    return {"folder": tmp_path, "url": gateway.url, "PYTHONPATH": PYTHON_SOURCE}


def python(name):
    return sys.executable, EXAMPLES / name


def test_each_example_is_listed_and_has_a_test():
    programs = [*EXAMPLES.glob("*.py"), *EXAMPLES.glob("*.mjs")]
    assert programs
    for program in programs:
        assert f"]({program.name})" in (EXAMPLES / "README.md").read_text()
        assert f"test_{program.stem}" in globals()


def test_extract_table(model, site, options):
    site.pages["/shop"] = "<table><tr><td>Kettle<td>30<td>3 left<tr><td>Mug<td>4.50<td>sold out</table>"
    model.script(
        '[{"name": "Kettle", "price": "thirty", "in_stock": true}]',
        '[{"name": "Kettle", "price": 30, "in_stock": true},'
        '{"name": "Mug", "price": 4.5, "in_stock": false}]',
    )
    output = output_of(*python("extract_table.py"), f"{site.url}/shop", **options)
    assert output == "    4.50  Mug (sold out)\n   30.00  Kettle\n"
    assert "Kettle" in model.last_user_text(0)


def test_fill_forms(site, options, tmp_path):
    (tmp_path / "people.csv").write_text('Name\nAda\n"Hopper, Grace"\n')
    output = output_of(*python("fill_forms.py"), f"{site.url}/form", "people.csv", "results.csv", **options)
    assert output == "2 of 2 rows are done.\n"
    assert sorted(each["name"] for each in site.submissions) == ["Ada", "Hopper, Grace"]
    results = csv.DictReader((tmp_path / "results.csv").read_text(encoding="utf-8-sig").splitlines())
    assert [row["status"] for row in results] == ["completed", "completed"]


def test_ask_on_terminal(model, site, options):
    asking, refused = call("ask_user", question="Whose name?", choices=["Ada", "Bob"]), fill("Name", "Eve")
    model.script(Reply(asking), Reply(refused), Reply(click("Submit")), "You are signed up.")
    command = *python("ask_on_terminal.py"), f"{site.url}/form", "sign me up"
    output = output_of(*command, typed="\nAda\nn\ny\n", **options)
    assert "Whose name?\n- Ada\n- Bob" in output
    assert output.endswith("You are signed up.\n")
    assert '"Ada"' in model.result_text(asking)
    assert site.submissions == [{"colour": "Red"}]


def test_with_playwright(gateway, model, site, options):
    orders = """<a href="/">Sign out</a><p role="status"></p>
        <button onclick="document.querySelector('p').innerText = 'Order 17 is cancelled.'">Cancel</button>"""
    site.pages["/sign-in"] = """<form method="post" action="/orders"><label>User <input name="user"></label>
        <label>Password <input name="password" type="password"></label><button>Sign in</button></form>"""
    site.pages["/orders"] = lambda visit: visit.body == b"user=ada&password=made-up" and orders
    model.script(Reply(click("Cancel")), "It is cancelled.")
    command = *python("with_playwright.py"), f"{site.url}/sign-in", "cancel my latest order"
    output = output_of(*command, SITE_USER="ada", SITE_PASSWORD="made-up", **options)
    assert output == "Order 17 is cancelled.\n"
    assert gateway.items("/api/sessions") == []


def test_scheduled_webhook(gateway, model, site, options):
    site.pages["/kettle"] = "<h1>Kettle</h1><p>29.50"
    model.script('{"price": 29.5}')
    with started(*python("scheduled_webhook.py"), f"{site.url}/kettle", **options) as program:
        first_line = program.stdout.readline()
        assert first_line, program.stderr.read()
        task = gateway.http.get("/api/tasks/price-watch").json()
        assert task["next_run_at"] in first_line
        assert program.stdout.readline() == "The price is 29.5.\n"
        unsigned = httpx.post(task["webhook"]["url"], json={"type": "run.completed"}, trust_env=False)
        assert unsigned.status_code == 401
        program.send_signal(signal.SIGINT)
        assert program.wait(30) == 0, program.stderr.read()
    assert gateway.refusal("GET", "/api/tasks/price-watch").startswith("404")


def test_download_files(needs_node, model, site, options, tmp_path):
    site.pages["/bills"] = '<a href="data:text/plain,Total 42" download="bill.txt">November</a>'
    model.script(Reply(click("November")), "Here it is.")
    output = output_of(NODE, EXAMPLES / "download_files.mjs", f"{site.url}/bills", "get my bill", **options)
    assert output == "Here it is.\nSaved downloads/bill.txt, 8 bytes.\n"
    assert (tmp_path / "bill.txt").read_text() == "Total 42"
