"""What a person sees wins over what the markup says, or leaves unsaid."""

from browser.driving import ref, without_refs

ICON = "<svg width=9 height=9 class={}></svg>"


def test_a_tooltip_does_not_hide_a_label_or_an_option(browser):
    snapshot = browser.show(f"""<input type=checkbox id=hide>
        <label for=hide aria-label="Others will not see it">Hide address</label>
        <div role=combobox id=box aria-label=Access aria-controls=list tabindex=0
        onfocus="list.hidden = false"
        ><b id=shown>Public</b><div id=list role=listbox hidden><div role=option aria-label="Only for members"
        onclick="shown.innerText = 'Limited'; list.hidden = true">Limited</div></div></div>
        <div><label>Pushers</label>
        <div><a class=label><img width=9 height=9><b>ada</b>{ICON.format("delete")}</a>
        <input></div></div>""")
    assert 'label="Hide address"' in snapshot
    assert 'textbox "Pushers"' in snapshot
    assert 'Selected "Limited"' in browser.fill({"Hide address": True, "Access": "Limited"})
    assert 'value="Limited"' in browser.snapshot()


def test_a_tick_or_a_cross_is_a_value(browser):
    snapshot = browser.show(f"""<p><b>Active:</b> {ICON.format("icon-check")}
        <p>Locked: {ICON.format("icon-x")}
        <p>Help: {ICON.format("icon-question")}""")
    assert [line for line in without_refs(snapshot) if "img" in line] == ['img "icon-check"', 'img "icon-x"']
    assert "Locked: (icon: icon-x)" in browser.read()


def test_a_switch_that_only_a_class_shows_is_filled(browser):
    browser.show("""<button class=button-off
        onclick="document.title = className = className === 'button-on' ? 'button-off' : 'button-on'"
        >Case</button>""")
    assert browser.fill(Case=True).startswith("Checked")
    assert "already" in browser.fill(Case=True)
    assert browser.title == "button-on"


def test_a_menu_of_mostly_disabled_items_has_no_highlight(browser):
    off = "<li role=menuitem aria-disabled=true class=grey>Undo</li>" * 5
    snapshot = browser.show(f"""<style>.grey {{ color: #aaa }}</style><ul role=menu>{off}
        <li role=presentation tabindex=0></li><li role=menuitem>Find</li></ul>""")
    assert without_refs(snapshot)[-2:] == ['menuitem "Undo" disabled', 'menuitem "Find"']


def test_input_on_a_wrapped_canvas_is_said_to_be_unchecked(browser):
    snapshot = browser.show("""<ul><li>a.csv<li>b.csv</ul><div tabindex=0 onclick=";">
        <canvas width=900 height=500 style="pointer-events:none"></canvas></div>""")
    assert "not checked" in browser.click(ref(snapshot, "clickable"))
    assert "not checked" in browser.press(keys="ArrowDown")
    assert "not checked" in browser.scroll(direction="down")
    assert "it is a drawing" in browser.read(format="rows")


def test_words_stand_for_their_row_or_region(browser):
    browser.show("""<style>tr:not(:hover) button { position: relative; left: -9999em }</style>
        <nav aria-label="Main menu"><a href=/new>Add</a></nav><main><table>
        <tr><th>Spring<td>spring<td><button onclick="verdict(true)">Delete</button></table>
        <button onclick="document.title = 'added'">Add</button>
        <table><tr><th>Comments<td><label><input type=checkbox> Need a name</label></table>
        <button aria-expanded=false>Change URL: /page-39</button></main>""")
    browser.click("Delete", within="spring")
    assert browser.title == "PASS"
    browser.click("Add", within="main")
    assert browser.title == "added"
    assert "Need a name" in browser.read(target="Comments")
    assert "/page-39" in browser.click("Change URL")


def test_options_are_awaited_while_the_list_says_that_it_is_loading(browser):
    browser.show("""<input role=combobox aria-label=Board aria-controls=list id=box>
        <div id=list></div><script>
        let timer;
        box.oninput = () => {
          list.innerHTML = '<div role=option>Loading…</div>';
          clearTimeout(timer);
          timer = setTimeout(() => (list.innerHTML = `<div role=option>${box.value}</div>`), 2000) };
        list.onclick = () => { document.title = list.textContent; list.innerHTML = '' }</script>""")
    browser.fill(Board="Regions")
    assert browser.title == "Regions"


def test_a_dialogs_table_is_read_with_the_header_above_it(browser):
    snapshot = browser.show("""<table><tr><td>a<tr><td>b<tr><td>c</table>
        <div role=dialog style="position:fixed;inset:0;background:white">
        <table><tr><th>Name<th>Is date<th>Is key<th></table>
        <table style=border-spacing:0><tr aria-hidden=true>
        <th style=padding:0><th style=padding:0><th style=padding:0>
        <tr><td>day<td><input type=checkbox id=part><td><input type=checkbox checked></table>
        <label>Key <input aria-label="[object Object]"></label></div>
        <script>part.indeterminate = true</script>""")
    assert {'checkbox "Is date" mixed', 'checkbox "Is key" checked', 'textbox "Key"'} <= set(
        without_refs(snapshot)
    )
    assert browser.rows() == [["Name", "Is date", "Is key"], ["day", "mixed", "checked"]]


def test_a_value_that_the_page_took_in_its_own_way_is_a_success(browser):
    browser.show("""<p><b id=folders></b><input aria-label=File
        oninput="const [name, ...path] = value.split('/')
        .reverse(); folders.innerText = path; value = name"></p>
        <div style="border:1px solid;width:300px"><span id=shown></span><input role=combobox aria-label=Needs
        aria-controls=hits style=border:0
        oninput="hits.innerHTML = '<div role=option>#1 Cart total (shop)</div>'"
        onblur="shown.innerText = '#1 Cart total'; hits.innerHTML = value = ''"></div><div id=hits></div>""")
    assert 'the field holds "tax.py"' in browser.fill(File="src/tax.py")
    assert 'Selected "#1 Cart total"' in browser.fill(Needs="Cart total")


def test_a_click_waits_for_its_submenu_and_a_name_means_the_pop_ups_button(browser):
    browser.show("""<button>Save</button><div role=menuitem aria-haspopup=true aria-expanded=false
        onmouseenter="className = 'on'; setTimeout(() => { ariaExpanded = true; popup.hidden = false }, 250)"
        >Settings</div><div role=tooltip id=popup hidden><input aria-label=Size>
        <button onclick="verdict(true)">Save</button></div>""")
    assert 'textbox "Size"' in browser.click("Settings")
    browser.fill(Size="3")
    browser.click("Save")
    assert browser.title == "PASS"


def test_a_reading_has_the_main_table_a_lists_options_and_quotes(browser):
    snapshot = browser.show(f"""<table>{"<tr><td>Data<td>16" * 3}</table>
        <table>{"<tr><td>id<td>int<td>no<td>key" * 2}</table>
        <select size=3><option>id<option selected>price</select><blockquote>Not the territory</blockquote>
        <div draggable=true><div style=cursor:move>Card</div><p hidden>x</div>
        <div draggable=true><div style=cursor:not-allowed>Added</div></div>""")
    assert browser.rows()[0] == ["id", "int", "no", "key"]
    assert "> - [ ] id\n> - [x] price\n>\n> > Not the territory" in browser.read()
    assert [line for line in without_refs(snapshot) if "draggable" in line] == ['clickable "Card" draggable']


def test_a_namesake_in_another_list_is_not_the_same_row(browser):
    item = "<div role=treeitem>{}</div>".format
    browser.show(f"""<h2>Open</h2><div role=tree id=now>{item("a.py") + item("b.py")}</div>
        <h2>Closed</h2><div role=tree id=past>{item("c.py")}</div>
        <button onclick="past.append(now.firstChild.cloneNode(true)); now.firstChild.remove()"
        >Close</button>""")
    lines = without_refs(browser.click("Close"))
    assert {'- treeitem "a.py"', '+   treeitem "a.py"'} <= set(lines), lines
