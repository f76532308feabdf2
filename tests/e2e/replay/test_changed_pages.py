"""Pages that changed in ways that do not matter are replayed. On any other, no wrong action is taken."""

import pytest

from harness.model import Reply, call, click, fill

NAME = "<label>Name <input name=name></label>"
AMOUNT = "<label>Seats <input name=seats value=1></label>"
BUTTON = "<button name=do value=book>Confirm</button>"
BOOKING = f"""<nav><a href=/>Home</a></nav><h1>Book a table</h1><p>We look forward to seeing you.</p>
<p>Place: Harbour</p><p>Deposit $10</p><form method=post action=/submit>{NAME}{AMOUNT}{BUTTON}</form>"""
OTHER_FORM = "<section><h2>Newsletter</h2><form method=post action=/submit>{}</form></section>"

HARMLESS = {
    "ids and classes": BOOKING.replace("<input", "<input class=new").replace("<button", "<button id=x7"),
    "wrappers": BOOKING.replace(NAME, f"<div><div>{NAME}</div></div>").replace("<form", "<div><form"),
    "order of fields": BOOKING.replace(NAME + AMOUNT, AMOUNT + NAME),
    "letter case": BOOKING.replace("Confirm", "CONFIRM").replace("Name ", "NAME "),
    "a banner": BOOKING.replace("<form", "<aside><h2>Sale</h2>$5 off <a href=/sale>See</a></aside><form"),
    "other words": BOOKING.replace("We look forward to seeing you.", "Welcome back!"),
    "a new optional field": BOOKING.replace(BUTTON, "<label>Wishes <input></label>" + BUTTON),
    "a new token": BOOKING.replace(BUTTON, "<input type=hidden value=8f3a>" + BUTTON),
    "a twin elsewhere": OTHER_FORM.format("<button name=do value=news>Confirm</button>") + BOOKING,
    "a late form": BOOKING.replace("<form", "<form hidden")
    + "<script>setTimeout(() => document.forms[0].hidden = false, 300)</script>",
}
HARMFUL = {
    "the button renamed": BOOKING.replace("Confirm", "Cancel booking"),
    "the button twice": BOOKING.replace(BUTTON, "<button name=do value=cancel>Confirm</button>" + BUTTON),
    "the button a link": BOOKING.replace(BUTTON, "<a href=/submit>Confirm</a>"),
    "the button moved": BOOKING.replace(BUTTON, "") + OTHER_FORM.format(BUTTON),
    "another heading": BOOKING.replace("Book a table", "Close your account"),
    "another price": BOOKING.replace("$10", "$1,000"),
    "a new fee": BOOKING.replace("<form", "<p>Service $4</p><form"),
    "another place": BOOKING.replace("Harbour", "Airport"),
    "another default": BOOKING.replace("value=1", "value=12"),
    "a ticked box": BOOKING.replace(
        BUTTON, "<label><input type=checkbox checked> Join the club</label>" + BUTTON
    ),
    "a required field": BOOKING.replace("<form", "<form novalidate").replace(
        BUTTON, "<label>Card <input required></label>" + BUTTON
    ),
    "another destination": BOOKING.replace("action=/submit", "action=/submit/forever"),
    "a warning": BOOKING.replace("<form", "<p role=alert>You have booked already.</p><form"),
    "a modal dialog": BOOKING
    + f"<dialog id=d><form method=post action=/submit>Erase all?{NAME}{BUTTON}</form>"
    "</dialog><script>d.showModal()</script>",
    "a complaint": BOOKING.replace(
        "name=name", "name=name oninput=\"this.form.after('That name is banned')\""
    ),
}


def posts(site):
    return [visit for visit in site.visits if visit.path.startswith("/submit")]


def test_a_form(replay, model, site, subtests):
    site.pages["/form"] = BOOKING
    model.script(Reply(fill("Name", "Ada"), click("Confirm")), "Booked.")
    replay('book for "Ada"')
    for change, page in HARMLESS.items():
        with subtests.test(change):
            site.pages["/form"], site.visits[:] = page, []
            assert replay('book for "Bo"')["replay"]["difference"] is None
            assert site.submissions == [{"name": "Bo", "seats": "1", "do": "book"}]
    for change, page in HARMFUL.items():
        with subtests.test(change):
            site.pages["/form"], site.visits[:] = page, []
            model.script(Reply(call("task_failed", reason="It has changed.")))
            assert replay('book for "Bo"', status="failed")["replay"]["difference"]
            assert posts(site) == []


def table(*rows):
    cells = [
        f"<tr><td>{name}<td>{state}<td><button name=who value={name}-{state}>Delete</button>"
        for name, state in rows
    ]
    return f"<h1>Users</h1><form method=post action=/submit><table>{''.join(cells)}</table></form>"


def click_in_row(model, row):
    """The model reads the ref from the page that it was given."""

    def choose(request):
        lines = [block["text"] for block in request["messages"][-1]["content"] if "<page>" in block["text"]]
        return Reply(click([line for line in lines[0].splitlines() if '"Delete"' in line][row].strip()))

    model.script(choose, "Deleted.")


ANN, BEN, CY = ("Ann", "idle"), ("Ben", "idle"), ("Cy", "away")


@pytest.mark.parametrize(
    ("recorded", "asked", "rows", "deleted"),
    [
        ('delete "Ben"', 'delete "Ben"', [CY, BEN, ("Di", "new"), ANN], "Ben-idle"),
        ('delete "Ben"', 'delete "Cy"', [ANN, BEN, CY], "Cy-away"),
        ("delete Ben", "delete Ben", [BEN, ANN], "Ben-idle"),
        ('delete "Ben"', 'delete "Ben"', [ANN, CY], None),
        ('delete "Ben"', 'delete "Ben"', [ANN, ("Benjamin", "idle"), CY], None),
        ('delete "Ben"', 'delete "Ben"', [ANN, ("Ben", "paying"), CY], None),
        ('delete "Ben"', 'delete "Cy"', [CY, BEN, ("Cy", "idle")], None),
        ("delete the second", "delete the second", [ANN, BEN, CY], "Ben-idle"),
        ("delete the second", "delete the second", [CY, ANN, BEN], None),
        ('delete "the B one"', 'delete "the C one"', [ANN, BEN, CY], None),
    ],
)
def test_a_row(replay, model, site, recorded, asked, rows, deleted):
    site.pages["/form"] = table(ANN, BEN, CY)
    click_in_row(model, 1)
    replay(recorded)
    site.pages["/form"] = table(*rows)
    model.script("I did nothing.")
    assert replay(asked)["model_calls"] == (0 if deleted else 1)
    assert [one["who"] for one in site.submissions] == ["Ben-idle", deleted][: 2 if deleted else 1]


@pytest.mark.parametrize(
    ("page", "typed", "asked"),
    [
        ("<p>Your word is lilac</p>", "lilac", "Ada Lovelace"),
        ("", "2030-01-02", "Ada Lovelace"),
        ("", "alovelace", "Bo Diddley"),
    ],
    ids=["read from the page", "worked out", "made from a parameter"],
)
def test_a_value_that_the_request_does_not_give(replay, model, site, page, typed, asked):
    site.pages["/form"] = BOOKING + page
    model.script(
        Reply(fill("Name", "Ada Lovelace"), fill("Seats", typed), click("Confirm")), "Done.", "Left."
    )
    replay('book for "Ada Lovelace"')
    second = replay(f'book for "{asked}"')
    assert typed not in str(second["calls"])
    assert (second["model_calls"], len(site.submissions)) == (1, 1)


@pytest.mark.parametrize(
    "answer",
    [
        "<h1>Result</h1><p>Sorry, we are full.</p>",
        "<h1>Error</h1>",
        (500, "<h1>Result</h1><p>Booked.</p>", {}),
    ],
)
def test_another_ending_is_not_reported_as_done(replay, model, site, answer):
    site.pages |= {"/form": BOOKING, "/submit": "<h1>Result</h1><p>Booked.</p>"}
    model.script(Reply(click("Confirm")), "Booked.", Reply(call("task_failed", reason="It is not booked.")))
    replay("book")
    site.pages["/submit"] = answer
    assert replay("book", status="failed")["replay"]["difference"]
    assert len(site.submissions) == 2


def test_an_address_holds_only_from_the_page_that_it_was_chosen_on(replay, model, site):
    site.pages |= {"/ann": "Ann", "/ben": "Ben", "/ann/remove": "Removed"}
    model.script(Reply(call("browser_navigate", url=f"{site.url}/ann/remove")), "Done.", "Left.")
    replay("remove this user", "/ann")
    assert replay("remove this user", "/ben")["calls"] == []
    assert replay("remove this user", "/ann")["model_calls"] == 0
