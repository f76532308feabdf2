"""Pages that save, lock or move things by themselves, and names that are not quite what a person reads."""

import re
from urllib.parse import parse_qsl

import pytest

from browser.driving import ref, without_refs


def test_a_list_that_saves_and_reloads_as_it_closes_was_filled(browser, server):
    server.pages["/saved"] = "Saved"
    browser.show("""<div id=box role=combobox tabindex=0 aria-label=Labels aria-controls=list>None</div>
        <div id=list role=listbox aria-multiselectable=true hidden>
        <div role=option>bug</div><div role=option>urgent</div></div><script>
        box.onclick = () => (list.hidden = false);
        list.onclick = ({ target }) => (target.ariaSelected = true);
        onkeydown = ({ key }) => key === 'Escape' && location.assign('/saved')</script>""")
    result = browser.fill(Labels=["bug", "urgent"])
    assert 'Selected "bug", "urgent" in combobox "Labels".' in result
    assert "Saved" in result


def test_an_options_icon_is_no_part_of_the_choice(browser):
    browser.show("""<div style="border: 1px solid"><span id=shown></span>
        <input id=box role=combobox aria-label=Column aria-controls=list></div>
        <div id=list role=listbox hidden></div><script>
        const icon = '<span role=img aria-label="text icon"></span>';
        box.onclick = box.oninput = () => {
            const names = ['region', 'product'].filter((name) => name.includes(box.value));
            list.innerHTML = names.map((name) => `<div role=option>${icon} ${name}</div>`).join('')
                || '<div role=option>No results</div>';
            list.hidden = false };
        box.onblur = () => { box.value = ''; list.hidden = true };
        list.onmousedown = (event) => event.preventDefault();
        list.onclick = ({ target }) => { shown.textContent = target.innerText; box.onblur() }</script>""")
    assert "Selected" in browser.fill(Column="region")
    refusal = browser.refuses.fill(Column="Atlantis")
    assert "product" in refusal
    assert "No results" not in refusal


def test_a_date_that_the_page_rejects_is_said_to_be_invalid(browser):
    browser.show("<label>Start <input type=date oninput='this.ariaInvalid = true'></label>")
    assert "The page marks that as invalid." in browser.fill(Start="2045-03-09")


def test_a_click_on_a_card_avoids_its_own_buttons(browser):
    browser.show("""<div style="cursor: pointer; padding: 20px" onclick="document.title = 'card'">Poll
        <div data-action=vote style="height: 90px" onclick="event.stopPropagation(); document.title = 'vote'">
        Yes</div></div>""")
    browser.click("Poll")
    assert browser.title == "card"


def test_a_ref_does_not_follow_a_toolbar_to_another_cell(browser):
    page = browser.show("""<div class=cell onclick="this.append(bar)"><p>First</p>
        <div id=bar><button>Delete</button></div></div>
        <div class=cell onclick="this.append(bar)"><p>Second</p></div>""")
    browser.click("Second")
    assert "stale" in browser.refuses.click(ref(page, 'button "Delete"'))


def test_a_ref_outlasts_its_badges_count(browser):
    page = browser.show("""<nav id=menu></nav><button onclick="draw(56)">Close</button><script>
        const draw = (count) => (menu.innerHTML = `<button>Issues <i class=count>${count}</i></button>`);
        draw(57)</script>""")
    browser.click("Close")
    assert "Issues 56" in browser.click(ref(page, 'button "Issues 57"'))


def test_a_panel_that_a_pop_up_locks_keeps_its_content(browser):
    browser.show("""<div id=panel style="height: 80px; overflow: auto">
        <button onclick="panel.style.overflow = 'hidden'">Open</button>
        <p style="margin-top: 300px"><button>Row limit</button></div>""")
    assert '- button "Row limit"' not in browser.click("Open")
    assert 'button "Row limit"' in browser.snapshot()


def test_names_as_a_person_reads_them(browser):
    lines = without_refs(
        browser.show("""<p><label for=n>Rows:</label> <input id=n></p>
        <p><label for=n>Rows:</label> <input id=n></p>
        <p><label for=a>aggregate</label> <input id=a aria-label="Select aggregate options"></p>
        <span style="cursor: pointer"><span class="button disabled">Fork</span></span>
        <button title="Insert a cell (B)" style="width: 20px; height: 20px"></button>
        <table><tr><td><input type=checkbox id=c><th><label for=c>city</label><td>text
        <tr><td><input type=checkbox><td><a href=#inv>INV-1</a><td>paid
        <button style="visibility: hidden">Void</button></table>""")
    )
    assert lines[3:5] == ['textbox "Rows:"', 'textbox "Rows"']
    assert 'clickable "Fork" disabled' in lines
    assert 'row * | "city" | "text"' in "\n".join(lines)
    browser.fill(aggregate="AVG")
    browser.click("Insert a cell")
    assert 'Clicked link "INV-1"' in browser.click("INV-1")
    ticked = browser.call("fill", fields=[{"target": "checkbox", "within": "paid", "value": True}])
    assert 'row * | "INV-1" | "paid"' in ticked
    assert "One is hidden there" in browser.refuses.click("Void", within="paid")


def test_a_reading_gives_ticks_signs_and_icons_and_says_what_it_lacks(browser):
    browser.show("""<style>[data-sign]::before { content: attr(data-sign) }</style>
        <label><input type=radio checked> Train</label> <label><input type=checkbox> Remote</label>
        <div><table><tr><td data-sign=+><td><a href=/e><img width=9 height=9 alt=Edit> Edit</a>
        <td><button aria-label=starred style="width: 9px; height: 9px"></button></table>
        <a href=/2>Next</a></div><canvas width=400 height=200></canvas><p aria-busy=true>…</p>""")
    text = browser.read()
    for part in "[x] Train", "[ ] Remote", "| + |", "it is a drawing", "still busy":
        assert part in text
    assert browser.rows() == [["+", "Edit", "(icon: starred)"]]
    assert 'For more, click link "Next"' in browser.read(format="rows")


def test_a_drawn_dropdown_goes_by_its_label_whether_open_or_shut(browser):
    page = browser.show("""<style>#shown, #people > *, #states > * { cursor: pointer }</style>
        <div><label>To</label><div class=dropdown><input placeholder=Search oninput="people.hidden = false">
        <div id=people hidden><div>Ada</div></div></div></div>
        <div><label>Save as</label><div class=dropdown>
        <div id=shown class=dropdown-trigger onclick="states.hidden = false">Draft</div>
        <div id=states hidden onclick="shown.textContent = event.target.textContent; this.hidden = true">
        <div>Draft</div><div>Approved</div></div></div></div>""")
    assert 'Selected "Approved"' in browser.fill({"Save as": "Approved"})
    field = ref(page, 'textbox "To"')
    browser.press(target=field, text="A")
    assert 'holds "Ad"' in browser.press(target=field, text="d")


def test_keys_wait_for_the_editor_that_the_first_one_opens(browser):
    browser.show("""<div id=cell tabindex=0>Hours</div><script>cell.onkeydown = ({ key }) => {
        cell.onkeydown = null;
        setTimeout(() => { cell.insertAdjacentHTML('afterend', `<input id=editor aria-label=Editor>`);
            editor.focus(); editor.value = key }, 30) }</script>""")
    assert 'textbox "Editor", which holds "12"' in browser.press(target="Hours", text="12")


def test_the_choice_that_a_menu_has_ticked_is_left_alone(browser):
    browser.show("""<div role=combobox tabindex=0 aria-label=Milestone aria-controls=list
        onclick="list.hidden = false">Choose</div>
        <div id=list role=listbox hidden onclick="document.title = 'clicked'">
        <div role=option aria-checked=true>v1</div><div role=option>v2</div></div>""")
    assert 'already has "v1"' in browser.fill(Milestone="v1")
    assert browser.title == "pending"


def test_code_grids_and_dimmed_boxes_are_told_as_drawn(browser):
    page = browser.show("""<style>[data-sign]::before { content: attr(data-sign) }</style>
        <table><tr><td data-sign=+><td><tr><td data-sign=-><td><code style="white-space: pre">  pass</code>
        </table><p style="opacity: .4; pointer-events: none"><input type=checkbox aria-label=Exclusive></p>
        <input type=range value=37>""")
    assert {'row "+"', 'checkbox "Exclusive" disabled'} <= {line.strip() for line in without_refs(page)}
    assert browser.rows() == [["+", ""], ["-", "  pass"]]
    assert "[37]" in browser.read()
    files = "".join(f"<div style='display: contents'><p>{name}<p>new</div>" for name in "abc")
    browser.show(f"<div style='display: grid; grid-template-columns: auto auto'>{files}</div>")
    assert browser.rows() == [[name, "new"] for name in "abc"]


def test_a_rows_hidden_button_is_brought_up_by_the_mouse(browser):
    rows = "".join(
        f"<tr><td>{name}<td><button onclick=\"document.title = '{name}'\">Trash</button>"
        for name in ("Soup", "Tea")
    )
    browser.show(f"<style>tr:not(:hover) button {{ visibility: hidden }}</style><table>{rows}</table>")
    for name in "Tea", "Soup":
        browser.click("Trash", within=name)
        assert browser.title == name


def test_a_wait_says_when_its_text_is_only_a_draft(browser):
    page = browser.show("""<label>Note (required) <textarea></textarea></label>
        <input type=password value=x> <button class=tab-dirty>a.txt</button>""")
    assert 'button "a.txt" dirty' in without_refs(page)
    browser.fill(Note="Oslo")
    assert "only in a field" in browser.refuses.wait(text="Oslo", timeout_s=0.1)
    assert "only in a field" in browser.wait(gone="Oslo")
    assert "[hidden]" in browser.read()


def test_a_filter_that_waits_for_a_keys_release_runs(browser):
    browser.show("""<input aria-label=Filter>
        <script>document.onkeyup = ({ target }) => (document.title = target.value)</script>""")
    browser.fill(Filter="paid")
    assert browser.title == "paid"


def test_a_button_that_is_redrawn_as_the_mouse_comes_gets_one_click(browser):
    browser.show("""<div id=bar onpointermove="this.onpointermove = null; this.innerHTML = this.innerHTML">
        <p>Draft <button onclick="document.title += '!'">Cancel</button></div>""")
    browser.click("Cancel")
    assert browser.title == "pending!"


def test_a_tables_measuring_row_is_no_header(browser):
    browser.show("""<div><table><tr><th>Name<th>Type</table></div>
        <div><table><tr aria-hidden=true><th style="padding: 0"><div style="height: 0; overflow: hidden">
        Name <svg class=sorter width=9 height=9></svg></div><tr><td>id<td>INT</table></div>""")
    assert browser.rows() == [["Name", "Type"], ["id", "INT"]]


def test_a_run_counter_beside_an_editor_is_no_line_number(browser):
    page = browser.show("""<div style="display: flex"><div style="width: 50px">[3]:</div>
        <div contenteditable style="white-space: pre; flex: 1">print(1)</div></div>""")
    assert 'text "[3]:"' in page


def test_a_drawn_select_shows_its_choice_and_not_the_input_that_catches_its_keys(browser):
    page = browser.show("""<div style="cursor: pointer; border: 1px solid; width: 99px">
        <select hidden></select>5ft 9in<input style="position: absolute; opacity: 0; width: 1px"></div>""")
    assert 'clickable "5ft 9in"' in page


def test_a_card_that_was_turned_over_takes_a_click_by_its_latest_ref(browser):
    cards = "".join(f"<p id=card{at} onclick='open_ = this; draw()'><span>{at}5</span></p>" for at in (1, 2))
    browser.show(f"""<style>p {{ height: 30px; cursor: pointer; font-size: 0 }}</style>{cards}<script>
        const draw = () => [card1, card2].map((one) => (one.style.fontSize = one === open_ ? '9pt' : 0));
        let open_ = card2; draw()</script>""")
    for face in "15", "25", "15":
        turned_over = re.search(r"\[(e\d+)\] hint", browser.snapshot())[1]
        assert f'clickable "{face}"' in browser.click(turned_over)


@pytest.mark.parametrize("keeps", [True, False])
def test_a_fill_goes_on_after_a_reload_that_keeps_its_fields(browser, server, keeps):
    def form(request):
        sent = dict(parse_qsl(request.body.decode()))
        name = sent.get("name", "") if keeps else ""
        return f"""<form method=post><input aria-label=Name name=name value="{name}">
            <select aria-label=Country name=country onchange=form.submit()><option>Peru
              <option {"selected" if sent else ""}>Norway</select>
            <input aria-label=City oninput="document.title = value"></form>"""

    browser.show(form)
    result = (browser if keeps else browser.refuses).fill(Name="Ada", Country="Norway", City="Oslo")
    assert ("Filled 3 fields." if keeps else "Stopped at field 3 of 3.") in result
    assert browser.title == ("Oslo" if keeps else "pending")
    assert server.visits.count("/page") == 2
