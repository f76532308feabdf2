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
