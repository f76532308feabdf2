"""What a script can do with a page, in both browsers."""

import csv
import io
import json

import pytest

from harness.gateway import named

INVOICES = "<table><tr><th>No<th>Sum<th>Paid<th>" + "".join(
    f"""<tr><td><a href=/inv/{n}>INV-{n}</a><td>{n}0
    <td><input type=checkbox aria-label=Paid {"checked" * (n % 2)}>
    <td><button onclick="closest('tr').remove()">Archive</button>"""
    for n in range(1, 7)
)


def script(browser, source, fails=False, **arguments):
    result = browser.gateway.tool(browser.session_id, "run_script", script=source, **arguments)
    assert result["isError"] == fails, result
    return result["content"][0]["text"], result["structuredContent"]


def printed(browser, expression):
    return json.loads(script(browser, f"import json\nprint(json.dumps({expression}))")[1]["stdout"])


@pytest.mark.core
def test_a_loop_acts_through_the_gate_and_reports_the_change_once(browser):
    browser.show(INVOICES)
    text, _ = script(
        browser,
        """for box in browser.find(role="checkbox"):
            if "checked" in box.state:
                browser.click(target="Archive", within=box)
                print("archived", box["row"].split()[0])""",
    )
    assert "It made 4 actions (3 click, 1 find)." in text
    assert text.endswith("It printed:\narchived INV-1\narchived INV-3\narchived INV-5\n")
    assert [line.count("INV-") for line in text.splitlines() if line.startswith("- ")] == [1, 1, 1]
    assert [row[0] for row in printed(browser, "browser.rows()")] == ["No", "INV-2", "INV-4", "INV-6"]

    events = browser.gateway.events(browser.session_id)
    parent = next(call for call in named(events, "tool_call") if "archived" in str(call["input"]))
    for name in "tool_call", "tool_result":
        assert sum(one.get("parent_call_id") == parent["call_id"] for one in named(events, name)) == 4


def test_find_by_role_name_and_place(browser):
    browser.show(
        INVOICES
        + """</table><label>Note <input value=hi required></label>
        <input type=password aria-label=Pin value=x7731>
        <button>Archive all</button><iframe srcdoc="<button>Archive</button>"></iframe>"""
    )
    assert len(printed(browser, 'browser.find(name="Archive")')) == 7
    assert [one["role"] for one in printed(browser, 'browser.find(within="INV-2")')] == [
        "link",
        "checkbox",
        "button",
    ]
    note, pin = printed(browser, 'browser.find(role="textbox")')
    assert (note["name"], note["value"], note["state"], pin["value"]) == ("Note", "hi", ["required"], "")
    assert printed(browser, 'browser.find(role="link")')[0]["value"].endswith("/inv/1")
    assert printed(browser, 'browser.find(name="Nothing")') == []
    assert "No row, card" in script(browser, 'browser.find(within="INV-99")', fails=True)[0]


def test_a_failure_names_its_line_and_what_was_done(browser):
    browser.show(INVOICES)
    source = 'browser.click("Archive", within="INV-1")\nprint("one")\nbrowser.click("Pay")\nprint("two")'
    text, facts = script(browser, source, fails=True)
    assert text.startswith('The script failed at line 3: "browser.click(\\"Pay\\")"\nbrowser.Error: ')
    assert '1. click {"target":"Archive","within":"INV-1"}: Clicked' in text
    assert '2. click {"target":"Pay"} failed' in text
    assert (facts["line"], facts["stdout"]) == (3, "one\n")
    caught, _ = script(browser, "try:\n    browser.click('Pay')\nexcept browser.Error:\n    pass")
    assert "of which 1 failed" in caught


def test_rows_have_no_cut_and_stay_text_in_a_file(browser):
    rows = [["Name", "Sum"], ["=1+1", "-12.5"], ["long", "x" * 9000]] + [
        [f"Part {n}", str(n)] for n in range(3000)
    ]
    browser.show(
        "<table>"
        + "".join("<tr>" + "".join(f"<t{'dh'[not at]}>{cell}" for cell in row) for at, row in enumerate(rows))
    )
    text, facts = script(
        browser,
        """rows = browser.rows()
browser.save_rows(rows, "out/all.csv")
browser.save_rows(rows[:2], "few.xlsx")
import openpyxl
cell = openpyxl.load_workbook("few.xlsx").active["A2"]
print(cell.data_type, cell.value)""",
    )
    assert facts["stdout"] == "s =1+1\n"
    assert 'It wrote the file "out/all.csv".' in text
    rows[1][0] = "'=1+1"
    assert list(csv.reader(io.StringIO(browser.get_file("out/all.csv").decode()))) == rows


@pytest.mark.sandbox_only("a download stays on the user's computer")
def test_it_reads_a_download_and_uploads_what_it_wrote(browser, server):
    server.pages["/in.csv"] = 200, b"3,4", "text/csv", {"Content-Disposition": "attachment"}
    browser.show("""<a href=/in.csv>Export</a>
        <input type=file aria-label=Import onchange="files[0].text().then(text => document.title = text)">""")
    text, _ = script(
        browser,
        """browser.click("Export")
total = sum(map(int, open("downloads/in.csv").read().split(",")))
with open("total.txt", "w") as file: file.write(f"total {total}")
browser.upload("Import", ["total.txt"])""",
    )
    assert 'Downloaded "downloads/in.csv"' in text
    assert browser.title == "total 7"


def test_find_gives_a_long_table_once(browser):
    rows = "".join(f"<tr><td>{n}<td><a href=/{n}><b>Open</b></a><td>x<td>y<td>z" for n in range(500))
    browser.show(f"<form><table>{rows}</table><p>Total</p></form><p><button>Print</button>")
    assert printed(
        browser, '[len(browser.find(role=role)) for role in ("form", "table", "link", "button")]'
    ) == [1, 1, 500, 1]


def test_find_tells_that_a_drawn_chooser_is_invalid(browser):
    browser.show("<button aria-haspopup=listbox aria-invalid=true>Country</button>")
    assert "invalid" in printed(browser, "browser.find(role='button')[0].state")
