"""A result claims no name, state or place that the page does not give."""

from browser.driving import ref, without_refs
from browser.pictures import pictures_in

ICON = "<svg width=9 height=9 class={}></svg>"


def test_a_field_that_was_replaced_is_not_said_to_be_empty(browser):
    browser.show("""<div id=items><p contenteditable aria-label=Item></p></div><script>
        onkeydown = (event) => {
        if (event.key !== 'Enter') return;
        event.preventDefault();
        items.innerHTML = `<p>${items.textContent}</p><p contenteditable aria-label=Next></p>`;
        items.lastChild.focus() }</script>""")
    result = browser.press(target="Item", text="Rye\nJar")
    assert "has replaced that field" in result
    assert "holds nothing" not in result


def test_a_heading_of_links_is_a_scope_and_the_whole_page_is_none(browser):
    browser.show("""<div><nav><a href=# onclick="verdict(false)">Goals</a></nav><main><p>4 labels</p>
        <h2><a href=#l>Labels</a> <a href=#g onclick="verdict(true)">Goals</a></h2></main></div>""")
    browser.click("Goals", within="Labels Goals")
    assert browser.title == "PASS"


def test_a_state_is_not_taken_from_a_part_or_a_copied_class(browser):
    snapshot = browser.show(f"""<ul><li><h3>v1</h3><div>{ICON.format("icon-check")} 3 closed</div></ul>
        <aside><a href=/v1 class="item checked">{ICON.format("icon-flag")}v1</a></aside>""")
    assert "check" not in snapshot


def test_a_point_is_not_named_after_something_else_in_its_part(browser):
    browser.show(f"""<div class=card style=height:200px>Notes {ICON.format("icon-delete")}</div>
        <div role=tabpanel style=height:200px>region product</div>""")
    assert 'hint="card"' in browser.click(x=400, y=150)
    assert 'the unnamed tabpanel, which begins "region product"' in browser.click(x=400, y=350)


def test_a_new_control_is_not_an_old_link_of_its_name(browser):
    browser.show("""<table><tr id=one><td>id<td><a href=/c>Collation</a></table>
        <button onclick="one.cells[1].innerHTML = '<select aria-label=Collation></select>'">Add</button>""")
    lines = without_refs(browser.click("Add"))
    assert any(line.startswith("+") and "combobox" in line for line in lines), lines


def test_twins_pagers_and_toolbars_are_told_for_what_they_are(browser):
    bar = "<p><input aria-label=Filter></p>"
    browser.show(f"{bar}<table style=height:900px><tr><td>26<td>Tea</table><a href=/1>Previous</a>{bar}")
    assert browser.refuses.fill(Filter="x").count("(off screen)") == 1
    assert 'click link "Previous"' in browser.read(format="rows")
    assert pictures_in(browser.result("screenshot", full_page=True))[0].width == 1280
    browser.show("<div aria-haspopup=listbox>Sort</div>" * 3)
    assert "No table" in browser.refuses.read(format="rows")


def test_a_field_in_the_open_pop_up_wins_by_its_label(browser):
    browser.show("""<label><input type=radio>Aggregate</label><div role=dialog><input aria-label=Column>
        <p><label>aggregate</label><input aria-label=Pick oninput="document.title = value"></p></div>""")
    browser.fill(Column="amount", aggregate="AVG")
    assert browser.title == "AVG"


def test_an_item_that_becomes_a_button_is_not_gone(browser):
    browser.show("""<p>a.txt</p><ul><li><b id=file>a.txt</b><li><b>b.txt</b></ul>
        <button onclick="file.role = 'button'">Select</button>""")
    assert without_refs(browser.click("Select"))[1:] == ['~ button "a.txt"']


def test_rows_stay_as_the_one_that_is_a_button_changes(browser):
    browser.show("""<ul id=files></ul><p>a.txt b.txt</p><button onclick="draw('b.txt')">Next</button><script>
        const draw = (chosen) => (files.innerHTML = ['a.txt', 'b.txt'].map((name) =>
          `<li><div ${name === chosen ? 'role=button' : ''}>${name}</div>${name[0]} kB`).join(''));
        draw('a.txt')</script>""")
    assert not [line for line in without_refs(browser.click("Next")) if line[0] in "->"]


def test_a_tooltip_or_a_total_does_not_make_a_control_another(browser):
    bar = "<div><button>Apply</button> With selected <span>13 items</span></div>"
    snapshot = browser.show(f"""{bar}<p role=menuitem onmouseover="ariaLabel = 'Slow pages'"
        onclick="for (const total of document.querySelectorAll('span')) total.innerText = '12 items'"
        >speed</p>{bar}""")
    assert "12 items" in browser.click("speed")
    assert "Clicked" in browser.click(ref(snapshot, "Apply"))


def test_a_region_goes_by_the_words_that_label_it(browser):
    browser.show("""<label><input type=checkbox>Garden</label><div role=region aria-labelledby=title>
        <fieldset><legend id=title>Quick Edit</legend><input aria-label=Slug></fieldset>
        <fieldset><label><input type=checkbox onclick="verdict(true)">Garden</label></fieldset></div>""")
    browser.call("fill", fields=[{"target": "Garden", "within": "Quick Edit", "value": True}])
    assert browser.title == "PASS"


def test_the_item_that_went_is_the_one_told_and_no_other_is_highlighted(browser):
    browser.show("""<ul id=tables></ul><ul><li><a href=/a class=active>Structure</a>
        <li><a href=/b style=background:#ccc>Relations</a></ul>
        <button onclick="draw('a', 'c')">Drop</button><script>
        const draw = (...names) => (tables.innerHTML = names.map((name) =>
          `<li><a href=#>Expand</a> <a href=/${name}>table ${name}</a>`).join(''));
        draw('a', 'b', 'c')</script>""")
    assert "highlighted" not in browser.snapshot()
    changes = [line for line in without_refs(browser.click("Drop")) if line[0] in "-+~>"]
    assert changes == ['- link "Expand"', '- link "table b"']


def test_a_ref_does_not_pass_to_another_records_field(browser):
    field = "<label>Description <input value='{}'></label>".format
    snapshot = browser.show(f"""<div role=tabpanel id=panel aria-label=Metrics>{field("Total")}</div>
        <div><div id=one><label>Unit <input value=kg></label></div></div>
        <div id=two hidden><label>Unit <input value=cm></label></div>
        <button onclick="panel.ariaLabel = 'Columns'; panel.innerHTML = `{field("Twice")}`;
        one.hidden = true; two.hidden = false">Switch</button>""")
    browser.click("Switch")
    assert "stale" in browser.refuses.fill({ref(snapshot, "Description"): "x"})
    assert "not visible" in browser.refuses.fill({ref(snapshot, "Unit"): "x"})


def test_a_menus_box_that_acts_on_the_press_is_no_failure(browser):
    browser.show("""<div role=menu onmousedown="verdict(true); this.remove()">
        <div role=menuitemcheckbox aria-checked=false>Dark</div></div>""")
    assert "took it away" in browser.fill(Dark=True)
    assert browser.title == "PASS"


def test_the_bars_between_a_cells_buttons_are_not_its_text(browser):
    snapshot = browser.show("""<table><tr><td>Ada<td><p>Thanks</p>
        <button>Reply</button> | <button>Spam</button> | <button>Trash</button></table>""")
    assert 'row "Ada" | "Thanks"' in without_refs(snapshot)


def test_rows_that_go_before_they_were_listed_are_counted(browser):
    rows = "".join(f"<tr><td>Order {number}<td>{'tea ' * 20}" for number in range(130))
    browser.show(f"""<button onclick="[...list.rows].slice(-3).forEach((row) => row.remove())">Filter</button>
        <table id=list>{rows}</table>""")
    assert "(3 lines that had not been listed)" in browser.click("Filter")


def test_a_drag_says_what_it_saw_of_its_goal(browser):
    browser.show("""<canvas width=200 height=99></canvas>
        <div style="position:absolute;top:0;width:200px;height:99px"></div><p draggable=true>Divider</p>
        <p ondragover="return false" ondrop="this.append(' New part')">Board</p>""")
    assert "not checked" in browser.drag("20,20", "90,60")
    assert "The goal has changed" in browser.drag("Divider", "Board")


def test_a_drag_does_not_take_a_files_tab_for_the_file(browser):
    browser.show("<p>a.csv</p><p>Old</p><div role=tablist><b role=tab>a.csv</b></div>")
    assert "several things" in browser.refuses.drag("a.csv", "Old")


def test_text_that_went_to_no_field_is_not_said_to_have_gone_in(browser):
    browser.show("<p id=cells>Cell</p><script>onkeydown = () => cells.append(' more')</script>")
    assert "may have acted as shortcuts" in browser.press(text="line")


def test_a_dialog_that_stays_clear_is_said_to_be_opening(browser):
    browser.show("""<div role=dialog id=box class=zoom-appear hidden style=opacity:0>Confirm</div>
        <button onclick="box.hidden = false">Save</button>""")
    assert "(a dialog is still opening)" in browser.click("Save")


def test_rows_that_were_never_walked_do_not_go_in_silence(browser):
    rows = "".join(f"<tr><td>Order {number}<td>{'tea ' * 20}" for number in range(900))
    browser.show(f"""{"<p>Kept" * 30}<button onclick="[...list.rows].slice(80).forEach((row) => row.remove())"
        style=position:fixed;top:0>Filter</button><table id=list>{rows}</table>""")
    assert "perhaps more, in a part that had been left out" in browser.click("Filter")


def test_a_cell_has_the_words_that_its_link_shows(browser):
    snapshot = browser.show(
        "<table><tr><td>Ada<td>Thanks <a href=/e aria-label='Edit this comment'>Edit</a></table>"
    )
    assert 'row "Ada" | "Thanks Edit"' in without_refs(snapshot)
