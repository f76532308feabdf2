"""Whole jobs in real applications, by tool results alone, and judged by what the application stored."""

import sqlite3
from contextlib import closing

from browser.applications import PASSWORD, USER, adminer, dokuwiki
from browser.driving import ref


def test_dokuwiki(browser, tmp_path):
    page, file = tmp_path / "pages/trip.txt", tmp_path / "media/plan.pdf"
    content = b"%PDF-1.4" + bytes(range(256))
    browser.put_file("plan.pdf", content)
    with dokuwiki(tmp_path) as url:
        browser.navigate(url=f"{url}/doku.php?id=trip")
        browser.click("Log In")
        browser.fill(Username=USER, Password=PASSWORD)
        assert "Ada Lovelace" in browser.click("the Log In button")

        browser.click("Create this page")
        browser.fill(wikitext="====== Trip ======\nPack the sextant.")
        assert 'heading "Trip"' in browser.click("Save")
        assert "Pack the sextant." in browser.click("Edit this page")
        browser.press(target="wikitext", keys="Control+End")
        browser.press(text=" And the théodolite.")
        browser.click("Save")
        assert page.read_text() == "====== Trip ======\nPack the sextant. And the théodolite."

        browser.click("Media Manager")
        browser.click("Upload")
        browser.upload(target="Select files…", paths=["plan.pdf"])
        assert 'link "plan.pdf"' in browser.click("the Upload button")
        assert file.read_bytes() == content
        browser.click("plan.pdf")
        assert "Really delete" in browser.click("Delete")
        assert "has been deleted" in browser.dialog(accept=True)
        assert not file.exists()

        browser.fill(Search="sextant")
        browser.click(ref(browser.press(keys="Enter"), 'link "trip"', after="Fulltext results"))
        browser.click("Edit this page")
        browser.fill(wikitext="")
        assert "does not exist anymore" in browser.click("Save")
        assert not page.exists()


def test_adminer(browser, tmp_path):
    database = tmp_path / "shop.db"

    def rows():
        with closing(sqlite3.connect(database)) as connection:
            return connection.execute("SELECT title, count FROM items").fetchall()

    browser.put_file("items.csv", b"title,count\nMilk,5\nSalt,1\n")
    with adminer(tmp_path) as url:
        browser.navigate(url=url)
        browser.fill(System="SQLite 3", Password=PASSWORD)
        browser.click("Login")
        browser.click("Create database")
        browser.fill(name=str(database))
        browser.click("Save")

        form = browser.click("Create table")
        added = browser.fill({"Table name": "items", "Column name": "title", ref(form, "combobox"): "text"})
        browser.fill({ref(added, 'textbox "Column name"', after="\n+"): "count"})
        browser.click(ref(form, "Save"))
        form = browser.click("New item")
        browser.fill({ref(form, 'textbox "title"'): "Tea", ref(form, 'spinbutton "count"'): "3"})
        table = browser.click("Save")
        assert rows() == [("Tea", 3)]

        form = browser.click(ref(table, 'link "Import"'))
        browser.upload(target=ref(form, "button"), paths=["items.csv"])
        table = browser.click(ref(form, 'button "Import"', after="type=file"))
        assert "2 rows have been imported" in table

        form = browser.click("the Search link")
        browser.fill({ref(form, "searchbox"): "Milk"})
        assert "Salt" not in browser.press(keys="Enter")
        form = browser.click("the edit link")
        browser.fill({ref(form, 'spinbutton "count"'): "6"})
        table = browser.click("Save")
        assert rows() == [("Tea", 3), ("Milk", 6), ("Salt", 1)]

        browser.fill(edit=True)
        assert "Are you sure?" in browser.click("Delete")
        browser.dialog(accept=True)
        assert rows() == [("Tea", 3), ("Salt", 1)]
