"""A fill commits its field as a person would, and does no harm by that."""

import re

import pytest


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


CHIP_BOX = """<div style="border:1px solid;display:flex"><span id=chips style=display:contents>
    </span><input id=box role=combobox aria-label=Regions aria-controls=menu style=border:0></div>
    <div id=menu role=listbox></div><script>
    let held = ['North'];
    const draw = () => {
      const chip = name => `<span style=display:inline-flex><b>${name}</b>CROSS</span>`;
      chips.innerHTML = held.map(chip).join('');
      document.title = held;
      box.value = menu.innerHTML = '';
    };
    box.oninput = () => (menu.innerHTML = `<div role=option>Add: ${box.value}</div>`);
    menu.onclick = () => draw(held.push(box.value));
    chips.onclick = ({target}) => draw(held = held.filter(name => name !== target.previousSibling.innerText));
    draw()</script>"""


def test_a_list_creates_its_choices_and_never_hides_an_old_one(browser):
    browser.show(CHIP_BOX.replace("CROSS", "<button>x</button>"))
    assert 'Selected "South", "West"' in browser.fill(Regions=["South", "West"])
    assert browser.title == "South,West"
    browser.show(CHIP_BOX.replace("CROSS", ""))
    assert '"North" stays' in browser.refuses.fill(Regions=["South", "West"])


def test_a_picker_takes_several_and_its_filter_is_not_its_value(browser):
    browser.show("""<div data-mode=multiple><div role=combobox tabindex=0 style=position:relative
        onclick="menu.hidden = false" onkeydown="if (event.key === 'Escape') menu.hidden = true">Labels
        <div id=menu hidden style=position:absolute;top:100%
          onclick="event.target.classList.toggle('checked');
          document.title = [...querySelectorAll('.checked')].map(link => link.text)"><input aria-label=Filter>
        <p><a href=#>bug</a><p><a href=#>idea</a><p><a href=#>task</a></div></div></div>""")
    assert 'Selected "bug", "idea"' in browser.fill(Labels=["bug", "idea"])
    assert browser.title == "bug,idea"
    opened = browser.click("Labels")
    picker = re.search(r"combobox.*?\[(e\d+)\]", opened)[1]
    assert 'also holds "bug", "idea"' in browser.fill({picker: "task"})
    browser.fill({picker: ["idea"]})
    assert browser.title == "idea"


def test_tags_that_are_kept_as_text_get_no_enter(browser):
    browser.show("""<div onkeydown="if (event.key === 'Enter') document.title = 'sent'">
        <textarea role=combobox aria-label=Tags onkeydown=0></textarea>
        <input role=combobox aria-label=Keywords onkeydown=0></div>""")
    result = browser.fill(Tags="intro", Keywords=["a", "b"])
    assert 'with "intro"' in result
    assert 'with "a, b"' in result
    assert browser.title == "pending"


def test_a_pop_over_stays_open_until_the_focus_leaves_it(browser):
    browser.show("""<button>Away</button><div id=pop style=position:absolute;top:50px><input aria-label=Year>
        <select aria-label=Month><option>May<option>June</select><input aria-label=Day></div><script>
        let closing;
        addEventListener('focusin', ({target}) => pop.contains(target) && clearTimeout(closing));
        pop.addEventListener('focusout', () => (closing = setTimeout(() => (pop.hidden = true))))</script>""")
    browser.fill(Year="2031", Month="June", Day="9")
    assert 'value="2031"' in browser.snapshot()
    browser.click("Away")
    assert "Year" not in browser.snapshot()


def test_the_calendar_of_a_field_is_closed(browser):
    segments = "".join(
        f"<input role=spinbutton aria-label={part} size=4>" for part in ("year", "month", "day")
    )
    browser.show(f"""<div id=date role=group aria-label=Start style=width:300px>{segments}</div>
        <div id=days hidden style=position:absolute;width:300px;height:200px>25 26 27 28</div><script>
        date.addEventListener('focusin', () => (days.hidden = false));
        onmousedown = ({{target}}) => (days.hidden = !date.contains(target))</script>""")
    assert "26 27" not in browser.fill(Start="2031-03-09")
    browser.open("jquery-ui.html")
    browser.fill(Day="03/14/2031")
    assert "March" not in browser.snapshot()


def test_a_chooser_is_found_by_its_label_and_keeps_to_its_cell(browser):
    browser.show("""<table><tr><td><span id=label>Metal</span> <button id=chooser aria-haspopup=listbox
        aria-labelledby="label chooser" onclick="menu.hidden = false; note.focus()">Tin</button>
        <ul id=menu role=listbox hidden onclick="chooser.innerText = event.target.innerText; hidden = true">
        <li role=option>Tin<li role=option>Zinc</ul>
        <td><input id=note aria-label=Note oninput="document.title = 'typed'"></table>""")
    assert 'Selected "Zinc"' in browser.fill(Metal="Zinc")
    assert 'no option "Gold"' in browser.refuses.fill(Metal="Gold")
    assert browser.title == "pending"


@pytest.mark.parametrize("spaces", ["normal", "pre-wrap"])
def test_a_paragraph_that_is_edited_by_itself_takes_line_breaks(browser, spaces):
    browser.show(f"""<p contenteditable aria-label=Block style="white-space:{spaces}" onkeydown=verdict(false)
        oninput="querySelectorAll('div').forEach((block) => block.remove())">Old</p>""")
    assert r'value="One\nTwo\n\nFour"' in browser.fill(Block="One\nTwo\n\nFour")
    assert browser.title == "pending"


def test_a_click_is_held_back_once_if_the_page_has_since_undone_the_fill(browser, server):
    browser.show("""<div id=form><label>Name <input value=Old></label>
        <button onclick="document.title = $('input').value">Save</button></div>
        <script>onCue(() => (form.innerHTML = form.innerHTML))</script>""")
    browser.fill(Name="New")
    server.cue()
    assert 'the page then changed it: it holds "Old"' in browser.refuses.click("Save")
    assert browser.title == "pending"
    browser.click("Save")
    assert browser.title == "Old"


DRAWN_SELECT = """<div style="border: 1px solid"><span id=choice>Table</span>
    <input role=combobox aria-label=Type aria-controls=list id=box style="border: 0"></div>
    <div role=listbox id=list hidden><div role=option onmousedown="choice.textContent = ''">Table</div></div>
    <script>box.oninput = () => (list.hidden = false); %s</script>"""


def test_a_drawn_select_is_cleared_only_if_its_choice_goes(browser):
    browser.show(DRAWN_SELECT % "")
    assert 'still shows "Table"' in browser.refuses.fill(Type="")
    browser.show(DRAWN_SELECT % "box.onkeydown = ({key}) => key === 'Backspace' && choice.remove()")
    assert browser.fill(Type="").startswith("Cleared")
    assert "Table" not in browser.snapshot()


def test_a_drawn_selects_present_choice_is_not_picked_away(browser):
    browser.show(DRAWN_SELECT % "")
    assert "already shows" in browser.fill(Type=["Table"])
    assert "Table" in browser.snapshot()


def test_an_option_that_shows_its_tick_is_not_toggled_off(browser):
    browser.show("""<style>.icon-check { display: inline-block; width: 9px; height: 9px }</style>
        <div role=combobox aria-label=Label aria-controls=list tabindex=0
        onclick="list.hidden = false" onblur="list.hidden = true">Label</div><div role=listbox id=list hidden>
        <div role=option onmousedown="verdict(false)"><i class=icon-check></i>bug</div>
        <div role=option><i class=icon-check style="visibility: hidden"></i>idea</div></div>""")
    assert "already has" in browser.fill(Label="bug")
    assert browser.title == "pending"


def test_a_dialog_that_quotes_a_refused_text_is_no_sign_that_it_was_taken(browser):
    browser.show("""<input aria-label=Name id=box><div role=dialog id=note hidden></div><script>
        box.onchange = () => { note.append(`${box.value} is no name`); note.hidden = false; box.value = '' }
        </script>""")
    assert "changed it on leaving" in browser.refuses.fill(Name="a:b")


def test_a_mixed_box_that_is_redrawn_at_each_click_is_unchecked(browser):
    browser.show("""<div id=holder></div><script>
        const draw = (state) => {
          document.title = state;
          holder.innerHTML = `<span role=checkbox aria-checked=${state}>All</span>`;
          holder.firstChild.onclick = () => draw(state === 'true' ? 'false' : 'true') };
        draw('mixed')</script>""")
    assert browser.fill(All=False).startswith("Unchecked")
    assert browser.title == "false"


def test_a_field_that_gains_an_error_class_is_told_as_invalid(browser):
    browser.show("""<input aria-label="Colour (hex)" oninput="className = 'picker-error'">""")
    assert "marks that as invalid" in browser.fill(Colour="pink")
