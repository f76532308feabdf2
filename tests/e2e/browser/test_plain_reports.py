"""Reports that once misled on real applications: false failures, borrowed names and states, and noise."""

import re

from browser.driving import ref, without_refs
from browser.pictures import pictures_in, red_point

ICON = "<img width=9 height=9 alt='{}'>"


def test_a_press_fails_only_if_nothing_came_of_it(browser):
    browser.show("""<div id=a><button>Pie</button></div><div id=b><button>Bar</button></div><script>
        a.onmousedown = () => (a.innerHTML = '<button>Pie</button> Chosen');
        b.onmousedown = () => (b.innerHTML = b.innerHTML)</script>""")
    result = browser.click("Pie")
    assert "was pressed, and the page changed" in result
    assert "Chosen" in result
    assert "got no click" in browser.refuses.click("Bar")


def test_a_wait_outlasts_a_busy_page(own_browser, server):
    own_browser.show("""Starting<script>onCue(() => {
        for (const end = Date.now() + 8000; Date.now() < end; );
        document.body.append(' Ready') })</script>""")
    server.cue()
    assert "is on the page" in own_browser.wait(text="Ready", timeout_s=40)


def test_a_shared_worker_is_not_waited_for(browser, server):
    server.pages["/shared.js"] = ""
    browser.show("<button onclick=\"self.worker = new SharedWorker('/shared.js')\">Start</button>")
    assert "still waits" not in browser.click("Start")


def test_names_and_states_are_a_controls_own(browser):
    lines = without_refs(
        browser.show(f"""
        <table><tr><td><input type=checkbox name=pick>
        <td><a href=/e>{ICON.format("edit")} Edit</a><td>7</table>
        <p><a href=/b>Bora Bora</a> <a href=/c>{ICON.format("Locked")} Notes</a></p>
        <aside><a href=/l class="item checked">bug</a></aside>
        <div role=listbox><div class="active selected" onclick=";">Clear</div>
        <div class=checked onclick=";">Ada</div></div>
        <b id=s>Size</b><b id=t hidden>Size</b>
        <input type=range max=3 value=2 aria-valuetext=L aria-labelledby="s t">""")
    )
    for line in [
        'checkbox hint="pick"',
        'link "Edit"',
        'link "Bora Bora"',
        'link "Locked Notes"',
        'link "bug"',
        'clickable "Clear" highlighted',
        'clickable "Ada" checked',
        'slider "Size" value="L"',
    ]:
        assert line in [one.strip() for one in lines], lines


def test_what_only_repeats_is_left_out(browser):
    options = "".join(f"<option>F{number}" for number in range(20))
    menu = "".join(
        f"<li><a href=/{name}><i class='icon-{name}'></i>{name}</a>"
        for name in ["posts", "media", "tools", "users"]
    )
    snapshot = browser.show(f"""<style>i {{ display: inline-block; width: 9px; height: 9px }}</style>
        <div role=button aria-label=Upload><i style="cursor:pointer"></i></div>
        <div><span style="position:relative"><input type=checkbox id=g checked><i
        style="position:absolute;left:6px;top:4px;cursor:pointer;pointer-events:none"></i></span>
        <label for=g>Garden</label></div>
        <ul>{menu}<li><a href=/less>Less</a></ul>
        <select aria-label=One>{options}</select><select aria-label=Two>{options}</select>
        <button class=app-29yhbg onclick="className = 'app-u4zy6z'">Tint</button>""")
    assert not re.search("clickable|icon=|text ", snapshot), snapshot
    assert re.findall(r"and (\d+) more", snapshot) == ["8", "18"]
    assert 'button "Tint" has another style' in browser.click("Tint")


def test_a_control_that_goes_is_not_placed_in_its_neighbour(browser):
    row = "<li><input aria-label='Name {0}'> Row {0} <button onclick='this.remove()'>Drop</button>"
    snapshot = browser.show(f"<div>{row.format(1)}{row.format(2)}</div>".replace("li>", "p>"))
    assert 'beside textbox "Name 1"' in browser.click(ref(snapshot, 'button "Drop"'))


def test_typing_that_goes_on_in_a_new_block(browser):
    browser.show("""<p contenteditable aria-label=First id=a></p><p contenteditable aria-label=Next id=b></p>
        <script>a.onkeydown = (event) => { if (event.key == 'Enter') { b.focus(); return false } }
        </script>""")
    assert 'textbox "Next", which holds "Peas"' in browser.press(target="First", text="Beans\nPeas")


def test_a_drag_that_copies(browser):
    browser.show("""<p draggable=true>Region</p>
        <p ondragover="return false" ondrop="this.append(' Region')">Columns</p>""")
    assert "old place" not in browser.drag("Region", "Columns")


def test_a_fixed_header_is_pictured_at_the_top(browser):
    browser.show("""<body style="margin:0;height:1500px">
        <div style="position:fixed;top:0;width:100%;height:40px;background:red"></div>
        <button style="margin-top:900px"
        onclick="document.title = scrollY + '!'.repeat(!event.detail)">Where</button>""")
    browser.click("Where")
    place = browser.title
    assert float(place) > 0
    first, *rest = pictures_in(browser.result("screenshot", full_page=True))
    assert red_point(first)["y"] < 40
    assert not any(map(red_point, rest))
    browser.press(keys="Enter")
    assert browser.title == place + "!"


def test_a_new_row_is_whole_though_an_old_one_had_its_texts(browser):
    browser.show("""<div id=list></div><button onclick="draw(3)">Next</button><script>
        const draw = (from) => (list.innerHTML = [from, from + 1].map((n) =>
          `<div style=cursor:pointer><h3>Issue ${n} ${'with a long title '.repeat(9)}</h3>
          <p>Due ${n}<p>JO<p>OS<p>Age ${n}</div>`).join(''));
        draw(1)</script>""")
    added = [line for line in browser.click("Next").splitlines() if not line.startswith("-")]
    assert sum('"JO"' in line for line in added) == 2, added


def test_a_new_view_leaves_out_the_sidebar_that_stayed(browser):
    links = "".join(f"<li><a href=#{name}>{name}</a>" for name in ["Inbox", "Sent", "Drafts", "Spam", "Bin"])
    browser.show(f"""<nav><ul>{links}</ul></nav><main></main><script>
        (onhashchange = () => ($('main').innerHTML = Array.from({{length: 30}},
          (_, n) => `<p>Mail ${{n}} of ${{location.hash}}`).join('')))()</script>""")
    result = browser.click("Sent")
    assert "(as before)" in result
    assert "Drafts" not in result
    assert 'text "Mail 29 of #Sent"' in result
    assert "No change" in browser.click("Sent")


def test_a_menu_is_no_list_of_rows(browser):
    browser.show(
        "<nav><ul><li><a href=a>One</a><li><a href=b>Two</a><li><a href=c>Three</a></ul></nav>None yet"
    )
    assert "No table" in browser.refuses.read(format="rows")


def test_a_click_on_a_canvas_waits_for_its_table_or_says_that_it_is_not_checked(browser):
    browser.show("""<body style="margin: 0"><canvas width=300 height=100 style="display: block"></canvas>
        <canvas width=300 height=100 onclick="setTimeout(() => (cell.textContent = 'true'), 300)">
        <table role=grid><tr><td>Lamp<td id=cell>false</table></canvas>""")
    assert "What the canvas draws is not checked" in browser.click(x=50, y=50)
    result = browser.click(x=50, y=150)
    assert '"Lamp" | "true"' in result
    assert "not checked" not in result


def test_an_action_waits_while_the_page_marks_itself_as_at_work(browser):
    browser.show("""<div id=app data-script-state=idle><button>Send</button></div><script>
        app.onclick = () => {
          app.dataset.scriptState = 'running';
          setTimeout(() => { app.append('Thank you'); app.dataset.scriptState = 'not-running' }, 400) }
        </script>""")
    assert 'text "Thank you"' in browser.click("Send")


def test_an_editor_that_joins_lines_fails_the_fill(browser):
    browser.show("""<p contenteditable aria-label=Paragraph id=p>Old</p><script>
        p.oninput = () => {
          if (!p.querySelector('br')) return;
          p.textContent += '\\u00a0';
          getSelection().collapse(p, 1) }</script>""")
    assert "joined the lines" in browser.refuses.fill(Paragraph="First.\nSecond.")


def test_a_heading_that_shows_a_sign_under_the_mouse_is_still_the_target(browser):
    browser.show("""<style>h1:not(:hover) a { visibility: hidden }</style>
        <h1 onclick="verdict(true)">Sales total<a href=#sales>¶</a></h1>""")
    browser.click("Sales total")
    assert browser.title == "PASS"


def test_a_placeholder_is_told_from_a_choice_with_the_same_words(browser):
    lines = without_refs(
        browser.show("""<style>div { cursor: pointer }</style>
        <div onclick=";"><span class=select-placeholder>None</span></div><hr>
        <div onclick=";"><span class=select-item>None</span></div>""")
    )
    assert lines[-2:] == ['clickable "None" (placeholder)', 'clickable "None"']


def test_a_list_replaces_choices_that_are_folded_into_a_count(browser):
    browser.show("""<div id=frame style="border: 1px solid; display: flex"><span id=chips></span>
        <input role=combobox aria-label=Product aria-controls=list id=box></div>
        <div role=listbox id=list hidden></div><script>
        const all = ['Desk', 'Lamp', 'Chair', 'Shelf', 'Monitor'];
        let chosen = all.slice(0, 4);
        const toggle = (name) => {
          chosen = chosen.includes(name) ? chosen.filter((other) => other !== name) : [...chosen, name];
          box.value = '';
          draw() };
        function draw() {
          document.title = chosen.toSorted().join();
          chips.innerHTML = chosen.slice(0, 2).map((name) =>
            `<span>${name}<button class=remove onclick="toggle('${name}')">x</button></span>`).join('')
            + (chosen.length > 2 ? `<span>+ ${chosen.length - 2} ...</span>` : '');
          list.innerHTML = all.filter((name) => name.startsWith(box.value)).map((name) =>
            `<p role=option aria-selected=${chosen.includes(name)} onclick="toggle('${name}')">${name}</p>`
          ).join('') }
        list.onmousedown = (event) => event.preventDefault();
        box.oninput = box.onclick = () => { list.hidden = false; draw() };
        box.onblur = () => (list.hidden = true);
        draw()</script>""")
    for wanted in ["Shelf"], ["Chair", "Desk", "Lamp", "Monitor"], ["Chair"]:
        assert "also holds" not in browser.fill(Product=wanted)
        assert browser.title == ",".join(wanted)


def test_a_reading_keeps_cells_under_their_headers(browser):
    browser.show("""<table><tr><th colspan=2>Actions<th>Id<th>Sum
        <tr><td rowspan=2>Edit<td>Copy<td>1<td>10<tr><td>Drop<td>2<td>20</table>""")
    assert browser.read().splitlines()[-4:] == [
        "> | Actions | | Id | Sum |",
        "> | --- | --- | --- | --- |",
        "> | Edit | Copy | 1 | 10 |",
        "> | | Drop | 2 | 20 |",
    ]


def test_struck_words_a_swatchs_colour_and_the_main_heading_are_listed(browser):
    lines = without_refs(
        browser.show("""<main aria-label=Board><h1>Board</h1><p>Now <s>$20</s> $15</p>
        <div onclick=";" style="width: 20px; height: 20px; cursor: pointer; background: #f00"></div>""")
    )
    assert lines[-5:] == [
        'heading "Board" level=1',
        'text "Now"',
        'text "$20" struck',
        'text "$15"',
        'clickable color="rgb(255, 0, 0)"',
    ]


def test_a_card_goes_to_the_column_whose_title_is_named_or_the_drag_fails(browser):
    board = """<style>.column { float: left; width: 200px } .cards { height: 200px }</style>
        <div class=column><h3>New</h3><div class=cards id=New><p id=card draggable=true>Card</div></div>
        <div class=column><h3>Doing</h3><div class=cards id=Doing></div></div>
        <div class=column><h3>Done</h3><div class=cards id=Done></div></div><script>
        for (const list of [%s]) list.ondragover = (event) => {
          event.preventDefault();
          if (card.parentElement !== list) list.append(card);
          document.title = list.id }</script>"""
    browser.show(board % "New, Doing, Done")
    browser.drag("Card", "Done")
    assert browser.title == "Done"
    browser.show(board % "New, Doing")
    assert "landed in another column" in browser.refuses.drag("Card", "Done")
    assert browser.title == "Doing"


def test_a_list_that_is_late_to_say_that_it_is_open_is_not_clicked_shut(browser):
    browser.show("""<div id=box role=combobox aria-label=Template aria-expanded=false aria-controls=list
        tabindex=0 onclick="list.hidden = !list.hidden">None</div>
        <div role=listbox id=list hidden onclick="box.textContent = event.target.textContent; hidden = true">
        <div role=option>None</div><div role=option>Kanban</div></div>""")
    assert browser.fill(Template="Kanban").startswith('Selected "Kanban"')


def test_a_fixed_panel_that_waits_beside_the_screen_is_left_out(browser):
    page = browser.show("""<div style="height: 300vh"></div><div style="position: fixed; inset: auto 0 0">
        Console<button style="position: absolute; left: 100%; bottom: 0">Options</button></div>""")
    assert "Console" in page
    assert "Options" not in page


def test_a_field_goes_by_the_heading_of_its_own_block(browser):
    browser.show("""<div><h3>Interval</h3><div><input id=one></div></div>
        <div><h3>Range</h3><div><input></div><div><input></div></div>
        <script>one.oninput = () => verdict(true)</script>""")
    browser.fill(Interval="90")
    assert browser.title == "PASS"
    assert "No field is named" in browser.refuses.fill(Range="1")


def test_a_capitalised_name_is_no_role_and_an_inputs_class_no_state(browser):
    page = browser.show("""<a href=/else>View pages</a>
        <label><input type=radio class=toggle-target-disabled>Push</label>""")
    assert "disabled" not in page
    assert "No control is named" in browser.refuses.click("Link")


def test_rows_keep_the_spaces_that_a_cell_shows(browser):
    browser.show("""<table><tr><td style="white-space: pre">a  b<td>c  d<tr><td>e<td>f</table>""")
    assert browser.rows() == [["a  b", "c d"], ["e", "f"]]
