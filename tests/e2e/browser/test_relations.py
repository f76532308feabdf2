"""How a result relates things: a label and its field, a row and its buttons, old and new."""

from browser.driving import cursors, ref, without_refs


def test_a_field_goes_by_the_label_that_a_person_reads(browser):
    wrapped = "<div>" * 9 + "<input id=board aria-label='Pick one'>" + "</div>" * 9
    snapshot = browser.show(f"""<div><div><label>Add to board</label></div>{wrapped}</div>
        <p><label for=kind>Kind: <a href=/help><img width=9 height=9 alt=Manual></a></label>
        <input id=kind></p>
        <table><tr><th>Notify<td><label><input type=checkbox id=mail> Send the user an e-mail</label>
        <tr><th>Size<td><fieldset><label><input type=radio name=s> Small</label>
        <label><input type=radio name=s id=large> Large</label></fieldset></table>
        <div><div class=shop-description>A small shop</div><div><input name=topics></div></div>
        <script>onchange = () => (document.title = [board.value, kind.value, mail.checked, large.checked])
        </script>""")
    assert 'textbox hint="topics"' in without_refs(snapshot)
    browser.fill({"Add to board": "Sales", "Kind": "Unique", "Notify": True, "Size": "Large"})
    assert browser.title == "Sales,Unique,true,true"


def test_a_name_may_leave_out_the_row_that_it_names(browser):
    rows = "".join(
        f"<li>{name} <button aria-label='Remove “{name}” from the list' "
        "onclick='parentNode.remove()'>×</button>"
        for name in ("Bread", "Tea")
    )
    tabs = "".join(
        f"""<li role=tab><b>{name}</b><div class=tab-close title="Close {name}"
        style="width:9px;height:9px"></div>"""
        for name in ("a.txt", "b.txt", "c.txt")
    )
    browser.show(f"""<main><ul>{rows}</ul><button>Remove all</button></main>
        <ul role=tablist id=bar>{tabs}</ul>
        <script>bar.onclick = ({{target}}) => target.title && target.parentNode.remove()</script>""")
    assert "“Tea”" in browser.click("Remove", within="Tea")
    assert "Remove all" in browser.click("Remove all", within="main")
    assert '- tab "a.txt' in browser.click("Close a.txt")
    assert '- tab "c.txt' in browser.click("Close", within="c.txt")


def test_a_peer_is_no_place(browser):
    browser.show("""<p><a href=/in aria-label=Enter style=padding:5px></a></p>
        <div><a href=/join>Join</a> <a href=/in>Enter</a></div>
        <div><b>Garden</b><a href=/garden>Enter</a></div>""")
    assert without_refs(browser.refuses.click("Enter"))[1:] == [
        'link "Enter" beside "Join"',
        'link "Enter" in "Garden"',
    ]


def test_buttons_with_other_words_make_no_rows(browser):
    snapshot = browser.show("""<div><span id=count>All (13)</span><input type=submit value=Search></div>
        <div>Spam <input type=button value=Empty onclick="count.textContent = 'All (12)'"></div>""")
    assert "Search" not in browser.click("Empty")
    assert 'Clicked button "Search"' in browser.click(ref(snapshot, "Search"))


def test_a_change_is_told_as_what_it_is(browser):
    bars = "".join(
        f"<div class=bar><button>Label</button> Filter {name} <button>{name}</button></div>"
        for name in ("Sort", "Group")
    )
    browser.show(f"""<ul><li><div id=file>notes.txt</div>2 kB<li><div>todo.txt</div>3 kB</ul>
        <p>notes.txt</p>{bars}
        <ul><li>Ada wrote <a href=/c id=age>now</a></ul>
        <button onclick="file.innerHTML = '<span role=button>notes.txt</span>'">Open</button>
        <button onclick="age.ariaLabel = '3 May'">Date</button>
        <button onclick="document.querySelector('.bar').remove()">Hide</button>""")
    assert "\n- " not in browser.click("Open")
    assert '~   link "3 May"' in browser.click("Date")
    assert '- button "Sort"' in browser.click("Hide")


def test_what_scrolls_back_into_view_is_not_new(browser):
    rows = "".join(f"<tr><td>Post {number}<td><i>by</i> <b>Ada</b>" for number in range(600))
    snapshot = browser.show(f"""<div style="position:absolute;top:-9999px"><a href=/a>Closed menu</a></div>
        <h1>Posts</h1><button>Apply</button><table>{rows}</table><button>Last</button>""")
    assert snapshot.count("(more here") == 1
    assert "Post 599" in browser.click("Last")
    assert "+ " not in browser.click("Apply")


def test_nameless_squares_do_not_crowd_out_the_screen(browser):
    square = "<i class=square-of-a-heat-map style='float:left;width:8px;height:8px;cursor:pointer'></i>"
    snapshot = browser.show(f"{square * 365}<p style='clear:both'><a href=/shop>Web shop</a>")
    assert 'link "Web shop"' in snapshot
    assert snapshot.count("clickable") == 3
    assert browser.snapshot(cursor=cursors(snapshot)[0]).count("clickable") > 100


def test_states_and_names_follow_what_shows(browser):
    lines = without_refs(
        browser.show("""<div role=combobox aria-label=Owner aria-expanded=true aria-controls=menu>Ada</div>
        <div id=menu hidden>Bo</div>
        <div><span class=tag onclick=";"><i style="opacity:0;position:absolute">W</i>West</span>
        <span class=chip onclick=";">East</span></div>
        <x-button title=Close><template shadowrootmode=open><button>&emsp;</button></template></x-button>""")
    )
    assert {'combobox "Owner" value="Ada" collapsed', 'clickable "West"', 'button "Close"'} <= set(lines)


def test_a_title_that_takes_text_only_after_a_click(browser):
    browser.show("""<input aria-label=Title style="border:0" onclick="this.isOpen = true"
        oninput="if (this.isOpen) document.title = value; else value = ''"> """)
    browser.fill(Title="New")
    assert browser.title == "New"


def test_rows_keep_their_columns(browser):
    browser.show("""<table><thead><tr><th>Column<th>Value<td colspan=4>
        <tfoot><tr><th colspan=2><button>Go</button>
        <tbody><tr><td>name<td>Ada</table>""")
    assert browser.rows() == [["Column", "Value"], ["name", "Ada"], ["Go", "Go"]]
    issues = {"Slow": ["bug"], "Ugly": ["bug", "idea"], "Late": []}
    browser.show(
        "".join(
            f"<div class=issue><h3>{title}</h3>"
            f"<span>{''.join(f'<a href=/l>{tag}</a>' for tag in tags)}</span></div>"
            for title, tags in issues.items()
        )
    )
    assert browser.rows() == [["Slow", "bug", ""], ["Ugly", "bug", "idea"], ["Late", "", ""]]
    browser.show("""<div role=table><table role=presentation><tr><th>Area<th>Sum</table>
        <table role=presentation><tr><td>East<td>5<tr><td>West<td>7</table></div>""")
    assert "| Area | Sum |\n> | --- | --- |\n> | East | 5 |\n> | West | 7 |" in browser.read()


def test_a_name_means_what_is_open(browser):
    browser.show("""<button>Edit</button><div role=menu style="position:absolute;top:200px">
        <div role=menuitem onclick="verdict(true)">Edit</div></div>
        <div role=combobox aria-label=Mood aria-expanded=false aria-controls=moods>Glad</div>
        <div id=moods style="position:absolute;top:300px">Sad</div>
        <form id=panel><input type=number value=5><button type=button onclick="document.title = 'kept'">Apply
        </button></form><nav><button aria-expanded=true aria-controls=panel>Options</button></nav>
        <form><button>Apply</button></form>""")
    assert 'value="Glad" expanded' in browser.snapshot()
    browser.click("Edit")
    assert browser.title == "PASS"
    browser.click("Apply", within="Options")
    assert browser.title == "kept"


def test_a_filter_of_links_is_not_toggled_off_or_said_to_take_one(browser):
    browser.show("""<div role=combobox aria-label=Label aria-controls=list tabindex=0
        onclick="list.hidden = false" onblur="list.hidden = true">Label</div><div role=listbox id=list hidden>
        <a role=option href=/off><i class=icon-check style="padding:4px"></i>bug</a>
        <a role=option href=/both>idea</a></div>
        <table><tr><th style="cursor:pointer" onclick="verdict(false)">Product</table>""")
    assert "already has" in browser.fill(Label="bug")
    assert "one at a time" in browser.refuses.fill(Label=["bug", "idea"])
    assert "column's header" in browser.refuses.fill(Product="Tea")
    assert browser.title == "pending"


def test_words_and_states_are_as_a_person_sees_them(browser):
    snapshot = browser.show("""<style>.bar span { margin-left: 1em } .plain { background: #ccf }</style>
        <p class=bar><span>8</span><span>10</span><b>%</b></p>
        <button class=md-checkbox-checked title="Add checkbox (checked)">+</button>
        <div><div>Rows</div><div>Region</div><div><button class=plain>Download</button></div></div>""")
    assert {'text "8 10%"', 'button "+"', 'button "Download"'} <= set(without_refs(snapshot))
    assert "8 10**%**" in browser.read()


def test_a_row_at_the_edge_of_a_listing_is_whole(browser):
    rows = "".join(
        f"<tr style=height:150px><td style=vertical-align:top><p>Post {number}"
        f"<td style=vertical-align:bottom><p>Day {number}" + "<td><i></i>" * 8
        for number in range(100)
    )
    browser.show(f"<table>{rows}</table>")
    for _ in range(4):
        browser.scroll(direction="down")
        lines = without_refs(browser.snapshot())
        assert all('"Post' in line for line in lines if '"Day' in line), lines


def test_a_title_or_a_label_leads_to_what_is_under_it(browser):
    titles = "<tr><th>Area<th>Sum"
    browser.show(f"""<div><div><b>Sales</b></div><div><table><thead>{titles}<tbody><tr><td>East<td>5
        <tfoot>{titles}</table></div></div>
        <div><label>Receipt</label><div><input type=file hidden onchange="document.title = files[0].name">
        </div></div>""")
    assert browser.rows(target="Sales") == [["Area", "Sum"], ["East", "5"]]
    browser.put_file("r.txt", b"paid")
    browser.upload(target="Receipt", paths=["r.txt"])
    assert browser.title == "r.txt"


def test_a_grid_on_a_canvas_is_scrolled_by_its_ref_and_then_read_anew(browser):
    snapshot = browser.show("""<canvas width=300 height=100><table role=grid aria-rowcount=21>
        <tr aria-rowindex=1><th>No.<tr aria-rowindex=2><td id=cell>first</table></canvas>
        <div style="position:absolute;top:8px;width:300px;height:100px;overflow:auto"
        onscroll="setTimeout(() => (cell.textContent = 'later'), 250)">
        <div style=height:600px></div></div>""")
    assert "it has 20 rows" in browser.read(format="rows")
    assert "later" in browser.scroll(target=ref(snapshot, "canvas"), direction="down")


def test_a_picture_of_a_part_of_the_screen_moves_nothing(browser):
    browser.show("""<button onclick="document.title = document.documentElement.clientWidth">Measure</button>
        <div style="height:2000px"></div>""")
    browser.click("Measure")
    before = browser.title
    browser.screenshot(target="Measure")
    browser.click("Measure")
    assert browser.title == before


def test_a_link_whose_arrow_turns_under_the_mouse_is_the_same_link(browser):
    browser.show("""<p>Stock</p><a href=# onmouseover="lastChild.alt = 'Descending'" onclick="verdict(true)"
        >price <img width=9 height=9 alt=Ascending></a>""")
    browser.hover(target="Stock")
    browser.click("price Ascending")
    assert browser.title == "PASS"
