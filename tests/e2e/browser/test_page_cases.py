"""The pages of tests/pages. Each states its task, and judges it by its own state."""

import pytest

from browser.driving import ref


@pytest.mark.parametrize(
    ("page", "values", "button"),
    [
        ("01-controlled", {"Name": "Ada"}, "Save"),
        ("02-shadow-open", {"Code": "42"}, "Save"),
        ("03-shadow-closed", {"Code": "42"}, "Save"),
        ("04-xorigin-iframe", {"Card": "4242"}, "Pay"),
        ("05-contenteditable", {"Message": "Hello there"}, "Save"),
        ("08-date", {"Birthday": "1990-03-14"}, "Save"),
        ("09-select-multiple", {"Colours": ["Red", "Blue"]}, "Save"),
        ("18-masked-phone", {"Phone": "4155550123"}, "Save"),
        ("19-unicode", {"Note": "你好 한글 é 👩‍👩‍👧🎉"}, "Save"),
    ],
)
@pytest.mark.parametrize("by", ["name", "ref"])
def test_fill_and_click(browser, page, values, button, by):
    snapshot = browser.open(f"{page}.html")
    target = (lambda name: name) if by == "name" else (lambda name: ref(snapshot, f'"{name}"'))
    browser.fill({target(name): value for name, value in values.items()})
    assert browser.click(target(button)).startswith(f'Clicked button "{button}".\n')
    assert browser.title == "PASS"


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("06-aria-listbox", ["Fruit", "Plum"]),
        ("07-div-click", ["Continue"]),
        ("11-new-tab", ["Open report", "Acknowledge"]),
        ("20-trusted", ["Approve"]),
    ],
)
def test_each_click_shows_the_next_ref(browser, page, names):
    result = browser.open(f"{page}.html")
    for name in names:
        result = browser.click(ref(result, f'"{name}"'))
    assert browser.title == "PASS"


def test_listbox_by_fill(browser):
    browser.open("06-aria-listbox.html")
    assert 'still shows "Choose"' in browser.fill(Fruit="Plum")
    assert browser.title == "PASS"


def test_confirm(browser):
    browser.open("10-confirm.html")
    assert 'A confirm dialog is open: "Really delete?"' in browser.click("Delete")
    assert "browser_dialog" in browser.refuses.snapshot()
    assert 'Title: "PASS"' in browser.dialog(accept=True)


def test_upload(browser):
    browser.put_file("note.txt", b"hello upload")
    browser.open("12-upload.html")
    assert "browser_upload" in browser.click("Attach")
    browser.upload(target="Attach", paths=["note.txt"])
    assert browser.title == "PASS"


def test_overlay(browser):
    browser.open("13-overlay.html")
    assert "Cookie notice" in browser.refuses.click("Buy")
    browser.click("Dismiss")
    browser.click("Buy")
    assert browser.title == "PASS"


def test_rerender(browser, server):
    old = ref(browser.open("14-rerender.html"), "Save")
    server.cue()
    browser.click(old)
    assert browser.title == "PASS"


def test_rerender_with_a_new_first_row(browser, server):
    old = ref(browser.open("15-rerender-reorder.html"), "Delete", after="Bob")
    server.cue()
    browser.click(old)
    assert browser.title == "PASS"


def test_hover_menu(browser):
    browser.open("16-hover-menu.html")
    browser.click(x=900, y=600)  # the mouse is still where the last test left it
    assert "Settings" not in browser.snapshot()
    browser.click(ref(browser.hover(target="Account"), "Settings"))
    assert browser.title == "PASS"


def test_drag_and_drop(browser):
    browser.open("17-drag-drop.html")
    browser.drag("Card", "Done")
    assert browser.title == "PASS"


def test_delayed(browser):
    browser.open("21-delayed.html")
    browser.click("Load")
    browser.wait(text="Proceed")
    browser.click("Proceed")
    assert browser.title == "PASS"


def test_password(browser):
    browser.open("22-password.html")
    results = [browser.fill(Password="fake-pw-7391"), browser.snapshot(), browser.read()]
    assert browser.title == "PASS"
    assert "fake-pw" not in "".join(results)
    assert "(no match)" in browser.snapshot(find="fake-pw")


def test_hidden_text(browser):
    results = [browser.open("23-hidden-text.html"), browser.read(), browser.snapshot(find="banana")]
    assert "Visible article." in results[0]
    assert "CANARY" not in "".join([*results, browser.click("Finish")])
    assert browser.title == "PASS"


def test_react(browser):
    snapshot = browser.open("react.html")
    assert 'holds "fixed"' in browser.refuses.fill(Locked="other")
    filled = browser.fill(
        Name="Ada", Code="ab12", Plan="Team", Start="2031-05-06", Seats="7", Agree=True, City="Oslo"
    )
    assert 'with "AB12"' in filled
    bob = ref(snapshot, "Remove", after="Bob")
    browser.click(bob)
    # React now uses the same element for Carol.
    assert "stale" in browser.refuses.click(bob)
    browser.click("Save")
    assert browser.title == "PASS"


def test_ckeditor(browser):
    browser.open("ckeditor.html")
    browser.wait(text="Editor ready")
    editor = ref(browser.snapshot(), "textbox")
    browser.fill({editor: "First line\nSecond line"})
    browser.press(keys="Control+A")
    browser.click("Bold")
    browser.click("Save")
    assert browser.title == "PASS"


def test_jquery_ui(browser):
    browser.open("jquery-ui.html")
    browser.fill(Day="03/14/2031", Language="Haskell", Speed="Fast", Count="5", Express=True)
    browser.drag("Gamma", "Alpha")
    assert 'dialog "Sure?"' in browser.click("Review")
    assert "Sure?" in browser.refuses.click("Review")
    browser.click("Confirm")
    assert browser.title == "PASS"
