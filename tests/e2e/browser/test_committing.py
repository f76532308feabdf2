"""A fill commits its field as a person would, and does no harm by that."""


def test_formatting_is_a_success_and_a_change_is_not(browser):
    formatted = [
        ("2031-11-20", "Nov 20, 2031"),
        ("3/4/31", "03/04/2031"),
        ("13:45", "1:45 PM"),
        ("50", "50.0 kg"),
        ("07911123456", "+44 7911 123456"),
        ("gb82west1234", "GB82 WEST 1234"),
    ]
    changed = [
        ("2031-11-20", "03/11/20"),
        ("2031-11-20", "20/31/1120"),
        ("1/11/2031", "11/1/2031"),
        ("01234", "1234"),
        ("1.239", "1.24"),
    ]
    cases = formatted + changed
    browser.show(
        "".join(
            f"""<input aria-label=F{at} onblur="value = '{shown}'">""" for at, (_, shown) in enumerate(cases)
        )
    )
    for at, (typed, shown) in enumerate(cases):
        tools = browser if at < len(formatted) else browser.refuses
        assert f'"{shown}"' in tools.fill({f"F{at}": typed}).splitlines()[0]


def test_a_field_is_left_once_and_still_takes_enter(browser):
    browser.show("""<form onsubmit="document.title += ' sent'; return false"><input aria-label=A
        onfocus="document.title += ' in'" onblur="document.title += ' out'"></form><button>Done</button>""")
    browser.fill(A="1")
    browser.click("Done")
    assert browser.title == "pending in out"
    browser.fill(A="2")
    browser.press(keys="Enter")
    assert browser.title == "pending in out in out sent"


def test_an_inline_editor_stays_open_for_enter(browser):
    browser.show("""<button onclick="box.hidden = false; box.focus()">Rename</button>
        <input id=box aria-label=Name hidden onblur="hidden = true"
          onkeydown="if (event.key === 'Enter') document.title = value">""")
    browser.click("Rename")
    assert "still being edited" in browser.fill(Name="Notes")
    browser.press(keys="Enter")
    assert browser.title == "Notes"


def test_an_unannounced_suggestion_is_picked_and_a_search_result_is_not(browser):
    browser.show("""<input aria-label=Search oninput="found.innerHTML = '<li role=option>Oslo'">
        <ul id=found onclick=verdict(false)></ul>
        <input aria-label=City oninput="setTimeout(() => (menu.hidden = false), 200)"><div id=menu hidden
          style="position:absolute" onclick="hidden = true; document.title += ' picked'">
          <div>Oslo</div></div>""")
    browser.fill(Search="Oslo", City="Oslo")
    assert browser.title == "pending picked"


def test_a_list_for_a_plain_field_submits_nothing(browser):
    browser.show("<form onsubmit=verdict(false)><input aria-label=Name onkeydown=0></form>")
    assert "one string" in browser.refuses.fill(Name=["a", "b"])
    assert browser.title == "pending"


def test_a_scan_that_shows_nothing_is_not_sent_again(browser):
    browser.show("""<input aria-label=Scan oninput="document.title += ' ' + value; value = ''">""")
    assert "holds nothing" in browser.refuses.fill(Scan="4006381")
    assert browser.title == "pending 4006381"


def test_a_checkbox_that_passes_through_mixed(browser):
    browser.show("""<div role=checkbox aria-checked=false
        onclick="document.title = ariaChecked = ariaChecked === 'false' ? 'mixed' : 'true'">All</div>""")
    browser.fill(All=True)
    assert browser.title == "true"
