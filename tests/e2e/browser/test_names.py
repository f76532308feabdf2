"""From a name, and perhaps `within`, to one control."""

import pytest

from browser.driving import cursors, ref

TELLING = "<script>onclick = ({target}) => (document.title = target.closest('[id]')?.id)</script>"


def theme_cards(*names):
    return "".join(
        f"""<div id={name.replace(" ", "")}><div>{name}</div><div><a href=#e>Edit</a>
        <button>Duplicate</button> {"" if name == "Default" else "<button>Delete</button>"}</div></div>"""
        for name in names
    )


@pytest.mark.parametrize(
    "confirmation",
    [
        "<div style='position:fixed;inset:0'></div><div style='position:fixed;top:40%;left:40%'>BUTTON</div>",
        "<div role=alertdialog style='position:fixed;top:40%;left:40%'>BUTTON</div>",
    ],
    ids=["backdrop", "alert"],
)
def test_a_click_and_its_confirmation_go_by_the_same_name(browser, confirmation):
    confirmation = confirmation.replace("BUTTON", "Sure? <button id=yes>Delete</button>")
    cards = theme_cards(*(f"Theme {n}" for n in range(30)))
    browser.show(f"""<main onclick="sure.hidden = false">{cards}</main>
        <div id=sure hidden>{confirmation}</div>{TELLING}""")
    browser.click("Delete", within="Theme 2")
    assert browser.title == "Theme2"
    browser.click("Delete")
    assert browser.title == "yes"


def test_a_bar_over_one_of_two_does_not_choose_the_other_but_being_disabled_does(browser):
    browser.show(f"""<div style="position:fixed;inset:0 0 auto;height:50px;background:grey">Bar</div>
        {theme_cards("Simple", "Retail")}
        <button disabled>Send</button><button id=able>Send</button>{TELLING}""")
    assert "several" in browser.refuses.click("Delete")
    browser.click("Send")
    assert browser.title == "able"


def test_within_names_one_row_and_never_its_neighbour(browser):
    snapshot = browser.show(theme_cards("Default", "Ann", "Ann Lee", "Retail") + TELLING)
    candidates = browser.refuses.click("Delete").splitlines()[1:]
    assert [line.split(" in ")[1] for line in candidates] == ['"Ann Edit"', '"Ann Lee Edit"', '"Retail Edit"']
    for within, row in (
        ("ann", "Ann"),
        ("Lee", "AnnLee"),
        (ref(snapshot, "Duplicate", after="Retail"), "Retail"),
    ):
        browser.click("Delete", within=within)
        assert browser.title == row
    assert 'No control is named "Delete" within "Default"' in browser.refuses.click(
        "Delete", within="Default"
    )
    assert 'shows "Nobody"' in browser.refuses.click("Delete", within="Nobody")
    assert "is not within" in browser.refuses.click(ref(snapshot, "Delete"), within="Retail")
    assert "Give both" in browser.refuses.click(x=1, y=1, within="Ann")
    assert browser.title == "Retail"


def test_within_takes_sections_cells_and_frames(browser):
    browser.show("""<form><h2>Billing</h2><p><label>City <input></label>
        <h2>Shipping</h2><p><label>City <input></label><h2>Gift</h2><p>None</form>
        <table><tr><td>Ada<td>Tea<td><input aria-label=Count><tr><td>Ada<td>Jam<td><input aria-label=Count>
        <tr><td>Bo<td>Jam<td><input aria-label=Count></table><p style="color:white">Hidden</p>
        <section><h2>Card</h2><iframe srcdoc="<label>City <input></label>"></iframe></section>""")
    fields = [("City", "Shipping", "Oslo"), ("Count", "Ada Jam", "3"), ("City", "Card", "Lima")]
    browser.call(
        "fill", fields=[dict(zip(("target", "within", "value"), one, strict=True)) for one in fields]
    )
    lines = [line for line in browser.snapshot().splitlines() if "textbox" in line]
    assert [line.partition("value=")[2] for line in lines] == ["", '"Oslo"', "", '"3"', "", '"Lima"']
    assert "Oslo" in browser.snapshot(target="City", within="Shipping")
    assert "several" in browser.refuses.hover(target="Count", within="Jam")
    assert "No control" in browser.refuses.click("City", within="Gift")
    assert "No row" in browser.refuses.click("City", within="Hidden")


def test_within_takes_a_part_of_a_cell_but_not_of_a_word(browser):
    cells = {
        "Ann": "Ann Lee",
        "Bergen": "<mark>Ber</mark>gen harbour",
        "#17": "Order#17",
        "cy@": "cy@example.com",
        "Yearly rep…": "Yearly report",
    }
    rows = "".join(
        f"<tr id=r{n}><td>{cell}<td><button>Edit</button>" for n, cell in enumerate(cells.values())
    )
    browser.show(f"<input aria-label=Filter value=Ann><table>{rows}</table>{TELLING}")
    for n, within in enumerate(cells):
        browser.click("Edit", within=within)
        assert browser.title == f"r{n}"
    for within in "#1", "Year", "arbour":
        assert "No row" in browser.refuses.click("Edit", within=within)


def test_a_title_is_enough_but_a_part_of_a_phrase_is_not(browser):
    fonts = "".join(
        f"<div role=option id={name.replace(' ', '')}><div>{name}</div><div>The quick brown fox</div></div>"
        for name in ("Inter Tight", "Inter")
    )
    browser.show(f"""<div role=listbox>{fonts}</div><button id=standup>10:30 AM Weekly Standup</button>
        <button>9:00 Lunch</button><button>13:00 Lunch</button><button>Delete <b>all</b></button>
        <button>Don't <b>save</b></button>{TELLING}""")
    for name, found in ("Inter", "Inter"), ("Weekly Standup", "standup"):
        browser.click(name)
        assert browser.title == found
    assert "several" in browser.refuses.click("Lunch")
    for name in "Delete", "Save", "Standup":
        assert "No control" in browser.refuses.click(name)


def test_a_large_page_is_searched_to_its_end(browser):
    rows = "".join(
        f"<tr id=r{n}><td>{n}<td><a href=#{n}>It<b>em</b> {n}</a><td><button>Edit</button>"
        for n in range(1500)
    )
    browser.show(f"""<table>{rows}<tr id=last><td><input aria-label=Note value=Zebra>
        <td><button aria-label="Tidy up"></button></table>{TELLING}""")
    for target, within, row in (
        ("Item 1400", None, "r1400"),
        ("Edit", "Item 14", "r14"),
        ("Tidy up", None, "last"),
    ):
        browser.click(target, within=within)
        assert browser.title == row
    assert "several" in browser.refuses.click("Edit")
    assert 'value="Zebra"' in browser.snapshot(find="zebr")
    found = browser.snapshot(find="item 1")
    pages = [found]
    while cursors(pages[-1]):
        pages.append(browser.snapshot(find="item 1", cursor=cursors(pages[-1])[0]))
    assert all(f'"Item {n}"' in "".join(pages) for n in range(1500) if str(n).startswith("1"))
