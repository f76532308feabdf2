"""Things that resemble each other are told apart, and one thing that the page shows twice is one."""

from browser.driving import ref, without_refs


def test_the_content_of_a_page_is_no_row_of_the_panel_beside_it(browser):
    snapshot = browser.show("""<div class=options hidden><p><button>Apply</button></p></div>
        <div class=content><h1>Comments</h1><span id=state>Pending</span>
        <form><button type=button onclick="verdict(true)">Apply</button></form></div>
        <p><button onclick="state.textContent = 'Approved'">Approve</button>""")
    assert "Apply" not in browser.click("Approve")
    browser.click(ref(snapshot, 'button "Apply"'))
    assert browser.title == "PASS"


def test_a_footer_that_repeats_the_header_is_no_second_match(browser):
    row = "<tr><td><input type=checkbox aria-label='Select All' onchange='verdict(true)'><th>Title</tr>"
    browser.show(f"<table><thead>{row}<tbody><tr><td><td>Tea<tfoot>{row}</table>")
    browser.fill({"Select All": True})
    assert browser.title == "PASS"


def test_a_link_at_the_far_end_of_a_row_is_no_copy(browser):
    snapshot = browser.show("""<p>by <a href=/ann>ann</a><a href=/ann style=float:right>ann</a></p>
        <p>by <a href=/bo>bo</a> <a href=/bo>bo</a></p>""")
    assert (snapshot.count('link "ann"'), snapshot.count('link "bo"')) == (2, 1)


def test_a_colour_that_marks_no_choice_is_no_highlight(browser):
    words = "".join(f"<span class={kind}><a href=/{kind}>{kind}</a></span> " for kind in "abcd")
    snapshot = browser.show(f"""<style>.a a {{ color: green }} .zone {{ border: 1px dashed blue }}</style>
        <p>{words}</p><code>{words.replace("=c>", "=b>").replace("=d>", "=b>")}</code>
        <div><div><label>Metrics</label></div><div class=zone style=cursor:pointer>Drop here</div></div>""")
    assert 'clickable "Drop here"' in snapshot
    assert "highlighted" not in snapshot


def test_the_primary_look_of_a_menus_button_is_no_highlight(browser):
    bar = """<style>.primary {{ background: blue; color: white }}</style>
        <div><button>Copy</button><button>Paste</button><button>Cut</button>
        <button class=primary {}>Code</button></div>"""
    assert "highlighted" in browser.show(bar.format(""))
    assert "highlighted" not in browser.show(bar.format("aria-expanded=true"))


def test_a_dragged_item_whose_element_is_reused_has_left(browser):
    browser.show("""<p id=file draggable=true>a.txt</p>
        <p ondragover="return false" ondrop="file.textContent = 'b.txt'">Folder</p>""")
    assert "old place" not in browser.drag("a.txt", "Folder")


def test_a_new_form_is_listed_with_the_control_that_it_took_over(browser):
    browser.show("""<div id=area><input type=checkbox aria-label=All id=box></div><button onclick="
        const [form, all] = [document.createElement('form'), box];
        area.replaceChildren(form);
        form.append(all, 'With selected')">Next</button>""")
    lines = without_refs(browser.click("Next"))
    assert lines[1:] == ["+ form", 'checkbox "All"', '+   text "With selected"']


def test_a_part_goes_by_its_role(browser):
    browser.show("""<nav><a href=# onclick="verdict(true)">Browse</a></nav>
        <p><a href=# onclick="verdict(false)">Browse</a>""")
    browser.click("Browse", within="navigation")
    assert browser.title == "PASS"


def test_a_toasts_cross_is_not_that_of_the_dialog_that_went(browser):
    browser.show("""<div role=dialog id=box><button>Close</button><button onclick="box.outerHTML =
        '<div role=alert>Saved <button>Close</button></div>'">Save</button></div>""")
    lines = without_refs(browser.click("Save"))
    assert not [line for line in lines if line.startswith("~")], lines


def test_a_dialogs_cross_and_its_close_button_are_one(browser):
    browser.show("""<div role=dialog><button aria-label=Close>x</button>SQL
        <button onclick="verdict(true)">Close</button></div>""")
    browser.click("Close")
    assert browser.title == "PASS"


def test_a_row_that_takes_clicks_is_known_by_its_words(browser):
    snapshot = browser.show("""<table id=grid></table><button onclick="draw('Tea')">Again</button>
        <button onclick="grid.querySelector('a').text = 'Rum'">Recycle</button><script>
        const draw = (name) => {
          grid.innerHTML = `<tr><td><a href=/x>${name}</a><td><button>Star</button><td>2 kg`;
          grid.rows[0].onclick = () => verdict(true) };
        draw('Tea')</script>""")
    row = ref(snapshot, "row ")
    assert "~" not in browser.click("Again")
    browser.hover(target=row)
    browser.click("Recycle")
    assert "stale" in browser.refuses.hover(target=row)


def test_an_arrow_is_not_named_after_its_open_menu(browser):
    snapshot = browser.show("""<div class=arrow onclick="list.hidden = false"
        style="cursor:pointer;width:20px;height:20px"><div id=list class=menu hidden style=position:absolute>
        <p onclick=";">Squash<p onclick=";">Rebase</div></div>""")
    lines = without_refs(browser.click(ref(snapshot, "clickable")))
    assert [line for line in lines if line[0] in "+-~"] == [
        '+   clickable "Squash"',
        '+   clickable "Rebase"',
    ]


def test_an_empty_tables_message_is_no_control(browser):
    assert "clickable" not in browser.show('<table><tbody onclick=";"><tr><td colspan=4>No posts</table>')


def test_words_that_change_as_the_mouse_leaves_are_no_options(browser):
    browser.show("""<p><a href=# onmouseleave="this.firstChild.data = 'price down'">price up</a>
        <p style="cursor:pointer;margin-top:50px">6.40""")
    browser.hover(target="price up")
    assert "It takes" not in browser.refuses.fill({"6.40": "7"})


def test_the_step_of_a_pages_own_arrows_is_no_bound(browser):
    field = "<p><input type=number step=1 aria-label={}><button>-</button><button>+</button></p>"
    browser.show(f"{field.format('Amount')}<form>{field.format('Seats')}</form>")
    assert "invalid" not in browser.fill(Amount="42.50")
    assert "steps of" in browser.refuses.fill(Seats="2.5")


def test_a_word_in_an_icon_font_is_an_icon(browser):
    snapshot = browser.show("""<p style="font-family:'Material Symbols Rounded'">arrow_down<p>filters""")
    assert without_refs(snapshot)[-2:] == ['text "arrow_down" (icon)', 'text "filters"']
    assert "(icon: arrow_down)" in browser.read()


def test_a_groups_label_is_not_its_first_radios(browser):
    radios = "".join(f"<input type=radio name=r aria-label={n} onchange=verdict({n}==2)>" for n in (1, 2))
    snapshot = browser.show(f"""<div role=radiogroup aria-labelledby=words>
        <div id=words class=label>Rating</div>{radios}</div>""")
    assert "label=" not in snapshot
    browser.fill(Rating="2")
    assert browser.title == "PASS"


def test_a_picture_that_repeats_the_words_with_hyphens_adds_none(browser):
    icon = "<svg role=img aria-label=pie-chart width=9 height=9></svg>"
    assert 'button "Pie Chart"' in browser.show(f"<button>{icon} Pie Chart</button>")


def test_the_card_is_what_moved_and_not_the_titles_that_it_passed(browser):
    links = "".join(f"<a href=/{name}>{name}</a> " for name in ("bug", "bob", "v1", "urgent"))
    browser.show(f"""<div id=card role=article>{links}</div><h2>To Do</h2><h2 id=last>Done</h2>
        <button onclick="last.after(card)">Move</button>""")
    assert [line for line in without_refs(browser.click("Move")) if line[0] == ">"] == ["> article"]


def test_an_item_is_known_by_its_first_words_in_a_list_that_reuses_its_nodes(browser):
    browser.show("""<ul id=files><li><b>data</b><p>1 kB<li><b>reports</b><p>2 kB</ul><button onclick="
        files.innerHTML = '<li><b>data</b><p>1 kB<li><button>reports</button><p>3 kB'">Next</button>""")
    assert not [line for line in without_refs(browser.click("Next")) if line[0] == "-" and "reports" in line]


def test_what_every_row_has_goes_with_the_row_that_went(browser):
    row = (
        "<div role=button><b>{}</b><svg role=img aria-label=right aria-hidden=true width=9 height=9 /></div>"
    )
    browser.show(f"""<div id=rows>{row.format("Region")}{row.format("Date")}</div><button onclick="
        rows.lastChild.remove(); rows.querySelector('b').textContent = 'Date'">Save</button>""")
    assert not [
        line for line in without_refs(browser.click("Save")) if line[0] == ">" or 'in button "Date' in line
    ]


def test_an_open_menus_item_is_within_the_card_that_it_hangs_from(browser):
    card = """<div class=comment><div>ann wrote <div style="cursor:pointer;position:relative"><b>More</b>
        <div class=menu style=position:absolute;left:50% {}><p role=menuitem>Quote
        <p role=menuitem onclick="verdict(true)">Edit</div></div></div><p>{}</p></div>"""
    browser.show(card.format("hidden", "First words") + card.format("", "Add examples"))
    browser.refuses.click("Edit", within="First words")
    browser.click("Edit", within="Add examples")
    assert browser.title == "PASS"


def test_a_neighbours_shade_under_the_mouse_changes_no_highlight(browser):
    browser.show("""<style>button { background: white; border: 0 } .new, .bulk:hover { background: teal }
        </style><p><button class=bulk onclick="news.append('On')">Bulk</button>
        <button class=new>Chart</button></p><p id=news></p>""")
    assert "Chart" not in browser.click("Bulk")


def test_the_form_that_is_being_filled_has_the_submit_button_that_is_meant(browser):
    form = "<form onsubmit='verdict({}); return false'><input aria-label={}><button>Update</button></form>"
    browser.show(form.format("false", "Name") + form.format("true", "Website"))
    assert "several things" in browser.refuses.click("Update")
    browser.fill(Website="example.test")
    browser.click("Update")
    assert browser.title == "PASS"


def test_two_rows_that_hide_a_control_are_not_said_to_lack_it(browser):
    browser.show("<table>" + "<tr><td>Mina<td><button hidden>Edit</button>" * 2 + "</table>")
    assert "Several rows show" in browser.refuses.click("Edit", within="Mina")


def test_a_search_for_a_row_is_no_second_row(browser):
    browser.show("""<style>tr:not(:hover) button { visibility: hidden }</style>
        <div><p>Results for <b>Seed list</b></p><table><tr><td>Seed list
        <td><button onclick="verdict(true)">Edit</button></table></div>""")
    browser.click("Edit", within="Seed list")
    assert browser.title == "PASS"


def test_a_panel_goes_by_a_title_whose_id_is_repeated(browser):
    browser.show("""<b id=legend hidden>Quick Edit</b><div role=region aria-labelledby=legend>
        <fieldset><legend>Quick Edit</legend><input aria-label=Title></fieldset>
        <fieldset><input aria-label=Tags oninput="verdict(true)"></fieldset></div>""")
    browser.call("fill", fields=[{"target": "Tags", "within": "Quick Edit", "value": "guide"}])
    assert browser.title == "PASS"


def test_an_open_dialogs_title_has_no_state_and_its_buttons_are_offered_first(browser):
    snapshot = browser.show("""<p><button>Branches</button></p><div class="modal active"
        style="position:fixed;inset:0;background:white"><p>New branch</p><button>Confirm</button></div>""")
    assert 'text "New branch"' in without_refs(snapshot)
    assert without_refs(browser.refuses.click("Create branch"))[1] == 'button "Confirm"'


def test_tags_on_two_lines_are_two_words(browser):
    tags = "".join(f"<a style=display:inline-block;width:90px>{name}</a>" for name in ("Report", "Tabular"))
    assert 'text "Report Tabular"' in browser.show(f"<p style=width:100px>{tags}</p>")
    assert "Report Tabular" in browser.read()


def test_a_ref_does_not_pass_to_the_like_row_of_another_page(browser):
    snapshot = browser.show("""<button onclick="history.pushState(0, '', '?copy'); document.title = 'Copy';
        list.innerHTML += ''">Open the copy</button><table id=list>
        <tr><td>Tea<td><button>Delete</button><tr><td>Mate<td><button>Delete</button></table>""")
    browser.click("Open the copy")
    assert "stale" in browser.refuses.click(ref(snapshot, "Delete"))


def test_an_icon_that_repeats_its_links_words_is_left_out(browser):
    snapshot = browser.show("""<ul><li><a href=/a><i class=drop style=padding:8px></i>Drop</a>
        <li><a href=/b><i class=locked style=padding:8px></i>Change</a><li><a href=/c>More</a></ul>""")
    assert {'link "Drop"', 'link "Change" icon="locked"'} <= set(without_refs(snapshot))


def test_an_editors_text_does_not_make_its_row_another(browser):
    snapshot = browser.show("""<script src=/pypi/django_ace/static/django_ace/ace/ace.js></script>
        <table><tr><td>Column<div id=host style=width:300px;height:60px>old</div>
        <button onclick="verdict(true)">Check</button><tr><td>Other</table>
        <script>ace.edit(host)</script>""")
    browser.fill({ref(snapshot, "textbox"): "units"})
    browser.click(ref(snapshot, "Check"))
    assert browser.title == "PASS"


def test_an_area_that_stops_scrolling_keeps_its_lines(browser):
    browser.show("""<div style="height:80px;overflow:auto"><p>Publish</p>
        <button onclick=week.remove()>February</button><div id=week style=height:90px>30</div></div>""")
    changes = without_refs(browser.click("February"))
    assert [line for line in changes if line[0] in "->"] == ['- text "30"']


def test_a_switch_with_only_an_icon_is_read_with_its_name(browser):
    browser.show("<button role=switch aria-checked=false aria-label=Monospace style=padding:9px></button>")
    assert "[ ] Monospace" in browser.read()
