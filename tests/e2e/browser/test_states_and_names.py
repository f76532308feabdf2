"""What a listing says of each control and row."""

from browser.driving import ref, without_refs

ICON = "<svg class={} width=12 height=12><path d='M1 1h9v9z' /></svg>"


def assert_lines(text, *lines):
    assert [line for line in lines if line not in without_refs(text)] == [], text


def test_state_that_only_a_class_or_a_style_shows(browser):
    snapshot = browser.show(f"""<style>.x1 {{ background: #26c; color: white }} .x2 {{ font-weight: 700 }}
          .p {{ cursor: pointer }} .odd {{ background: #eee }} .toggle {{ width: 30px; height: 16px }}</style>
        <p><button class=Tab_selected__x7f2a>Day</button>
          <button class="disabled:opacity-50 not-active">Week</button>
        <p><button data-state=on>Grid</button><button class=add-on>Map</button>
        <p><button>All</button><button class=x1>Open</button><button>Closed</button>
        <div><div class="p x2">Ada</div><div class=p>Bo {ICON.format("paperclip")}</div>
          <div class=p>Cy</div></div>
        <div><span>Dark mode</span><div class="p toggle is-on"></div></div>
        <div><span>Beta</span><div class=toggle style="cursor:not-allowed"></div></div>
        <table><tr class=odd><td>A<td>{ICON.format("icon-check")}<td>1<tr><td>B<td><td>2
          <tr aria-selected=true><td>C<td><td>3</table>
        <div><span>Wifi</span><div class=p style="width:36px;height:20px;display:flex;justify-content:end">
          <i style="width:18px"></i></div></div>
        <div><div class="mail unread"><p>Di</p><p>Hello</p></div><div class=mail><p>Ed</p></div></div>
        <div><span class="step current">Pay</span></div>""")
    assert_lines(
        snapshot,
        'button "Day" selected',
        'button "Week"',
        'button "Grid" on',
        'button "Map"',
        'button "All"',
        'button "Open" highlighted',
        'clickable "Ada" bold',
        'clickable "Bo" icon="paperclip"',
        'clickable "Cy"',
        'clickable "Dark mode" on',
        'clickable "Beta" disabled',
        'row "A" | icon="icon-check" | "1"',
        'row "C" | "" | "3" selected',
        'clickable "Wifi" on',
        'text "Di" unread',
        'text "Hello"',
        'text "Pay" current',
    )


def test_a_click_that_changes_only_a_class_or_a_style(browser):
    browser.show("""<p><button onclick="this.classList.toggle('k9')">Star</button>
        <p><button onclick="this.style.rotate = '2deg'">Tilt</button>
        <p><button onclick="this.classList.add('has-focus')">Idle</button>""")
    assert 'button "Star" gained "k9"' in browser.click("Star")
    assert 'button "Star" lost "k9"' in browser.click("Star")
    assert 'gained "rotate: 2deg"' in browser.click("Tilt")
    assert "No change was seen" in browser.click("Idle")


def test_a_name_comes_from_the_fields_own_label(browser):
    snapshot = browser.show("""
        <div><div><span>Has attachment</span><span><input type=checkbox></span></div><div>Actions</div></div>
        <div>Tea <input type=checkbox> Milk <input type=checkbox></div>
        <div><label>City</label><input placeholder="e.g. Oslo"></div>
        <div><label>Alias</label><p>Others see this name in all your posts.</p><input></div>
        <div style="position:relative"><input><label style="position:absolute;left:0">Floating</label></div>
        <div><label>Deep</label><div><div><div><div><input></div></div></div></div></div>
        <div style="display:flex"><div><div>Digest</div><div>We send you a summary of all that happened,
          once a week on Monday.</div></div><input type=checkbox></div>
        <div><label for=z>Postcode</label><input id=z aria-label=zip-input></div>
        <table><tr><th>Item<th>Account<th>Amount
          <tr><td>Paper<td><div style="cursor:pointer">400 Sales</div><td><input></table>
        <table><tr><td><div class=dropdown>Tax exempt</div><td><input name=rate></table>""")
    assert_lines(
        snapshot,
        'checkbox "Has attachment"',
        'checkbox "Tea"',
        'checkbox "Milk"',
        'textbox "City" placeholder="e.g. Oslo"',
        'textbox "Alias"',
        'textbox "Floating"',
        'textbox "Deep"',
        'checkbox "Digest"',
        'textbox "zip-input" label="Postcode"',
        'textbox "Amount"',
        'textbox hint="rate"',
    )
    assert 'textbox "zip-input"' in browser.fill(Postcode="0150")


def test_a_row_keeps_its_cells_links_and_lines(browser):
    snapshot = browser.show("""<table><tr><th><th>Number<th>To<th>Total
          <tr style="cursor:pointer" onclick="verdict(event.target.localName === 'a')">
            <td><input type=checkbox><td><a>INV-7</a><td>Ada<br>Oslo<td>12.50
          <tr onclick=0><td><td><a href=/8>INV-8</a><td><td>9.00</table>
        <div style="display:flex;gap:9px;cursor:pointer"><div>Bo</div><div>Lunch</div><div>May 4</div></div>
        <p style="white-space:pre-line">One\nTwo</p>""")
    assert_lines(
        snapshot,
        r'clickable * | "INV-7" | "Ada\nOslo" | "12.50"',
        'row "" | "INV-8" | "" | "9.00" clickable',
        'link "INV-8"',
        'clickable "Bo" | "Lunch" | "May 4"',
        r'text "One\nTwo"',
    )
    assert "| Ada<br>Oslo |" in browser.read()
    assert 'clickable "INV-7" [' in browser.snapshot(find="oslo")
    browser.click(ref(snapshot, 'clickable "INV-7"'))
    assert browser.title == "PASS"


def test_each_control_is_listed_once(browser):
    snapshot = browser.show("""<div onclick=0 style="cursor:pointer"><a href=/new><button><span onclick=0>New
          </span></button></a></div>
        <div role=menu><div role=menuitem><a href=/out>Leave</a></div></div>
        <p><a href=/lamp><svg width=9 height=9></svg></a><a href=/lamp>Lamp</a>
        <p><button>Edit</button><button>Edit</button>""")
    assert [snapshot.count(words) for words in ('"New"', '"Leave"', 'link "Lamp"', '"Edit"')] == [1, 1, 1, 2]
    assert "link [" not in snapshot


def test_a_paragraph_above_a_field_is_not_its_name(browser):
    snapshot = browser.show("""<div><p>Changes saved.</p><input name=a></div>
        <div><p>Welcome back, Ada!</p><div><input name=b></div></div>
        <div><p style="margin-bottom:90px">Latest news</p><textarea name=c></textarea></div>
        <div><p>Order no.</p><p><input></div><div><p>Where to?</p><input></div>""")
    hints = (f'textbox hint="{name}"' for name in "abc")
    assert_lines(snapshot, *hints, 'textbox "Order no."', 'textbox "Where to?"')


def test_a_label_that_acts_as_a_button_names_its_box(browser):
    snapshot = browser.show("""<div><input type=checkbox><span role=button class=box-label>Totals</span></div>
        <div><label for=none><span><label><input type=checkbox id=legend></label></span>
          <span role=button onclick="document.title = legend.checked = !legend.checked">Legend</span>
        </label></div>
        <div><input type=checkbox name=all><span role=button>Delete</span></div>""")
    assert_lines(snapshot, 'checkbox "Totals"', 'checkbox "Legend"', 'checkbox hint="all"')
    assert 'Checked checkbox "Legend"' in browser.fill(Legend=True)
    browser.click("Legend")
    assert browser.title == "false"


def test_a_flat_trees_rows_keep_their_level_and_state(browser):
    snapshot = browser.show("""<table role=treegrid>
        <tr aria-level=1 aria-expanded=true><td><a href=#a>List</a>
        <tr aria-level=2><td><a href=#b>Item</a>
        <tr aria-level=1 aria-expanded=false><td><a href=#c>Quote</a></table>""")
    rows = [line.split()[-1] for line in without_refs(snapshot) if line.startswith("row")]
    assert rows == ["expanded", "level=2", "collapsed"]


def test_cards_are_still_dimmed_once_all_are(browser):
    card = """<button class="card {}" onclick="classList.add('used')">{}</button>"""
    cards = card.format("used", "Prices") + card.format("used", "Grid") + card.format("", "Dearest")
    browser.show(f"<style>.used {{ opacity: 0.4 }}</style><div>{cards}</div>")
    assert [line for line in without_refs(browser.click("Dearest")) if line[0] == "~"] == [
        '~ button "Dearest" dimmed'
    ]


def test_a_hidden_clearing_mark_is_no_tick(browser):
    snapshot = browser.show("""<style>a::after { content: ""; display: block; visibility: hidden }</style>
        <div><a class="item checked" href=/harvest>Harvest</a></div>""")
    assert 'link "Harvest"' in without_refs(snapshot)


def test_an_icon_that_stands_alone_is_told_by_its_title(browser):
    icon = "<svg width=16 height=16>{}<rect width=16 height=16 /></svg>".format
    snapshot = browser.show(f"""<div style=display:flex>Ready<div title="Notebook trusted">{icon("")}</div>
        {icon("<title>Offline</title>")}<span title=Unseen hidden>{icon("")}</span>
        <button>{icon("<title>Disk</title>")} Save</button>
        <div title="2 kernels"><div role=button>2{icon("")}</div></div></div>""")
    assert [line for line in without_refs(snapshot) if line.startswith(("img", "button"))] == [
        'img "Notebook trusted"',
        'img "Offline"',
        'button "Disk Save"',
        'button "2" hint="2 kernels"',
    ]
    assert "(icon: Notebook trusted)" in browser.read()


def test_a_labels_asterisk_marks_a_field_as_required(browser):
    lines = without_refs(
        browser.show("""<style>.needed::after { content: "*" }</style>
        <div><label class=needed>Chart</label><input></div><div><label>Note</label><input></div>
        <div><div class=label>Name<b>*</b></div><input aria-label=Name></div>""")
    )
    assert {'textbox "Chart" required', 'textbox "Note"', 'textbox "Name" required'} <= set(lines)


def test_a_field_that_the_page_empties_after_use_is_not_invalid(browser):
    browser.show("""<input id=a aria-label=Category required>
        <button onclick="out.append(a.value); a.value = ''">Add</button><p id=out>""")
    browser.fill(Category="Ferries")
    assert '~ textbox "Category" required' in without_refs(browser.click("Add"))
    browser.fill(Category="Boats")
    browser.fill(Category="")
    browser.press(keys="Tab")
    assert 'textbox "Category" required invalid' in without_refs(browser.snapshot())


def test_a_choosers_title_is_not_given_as_its_value(browser):
    chooser = """<div role=combobox tabindex=0>{}<div role=listbox hidden>
        <div role=option>Spring</div><div role=option>Autumn</div></div></div>""".format
    lines = without_refs(browser.show(chooser("Milestone") + chooser("Spring")))
    assert {'combobox text="Milestone"', 'combobox value="Spring"'} <= set(lines)


def test_a_bar_has_its_maximum_and_no_value_unless_it_shows_one(browser):
    lines = without_refs(browser.show("<progress value=7 max=10></progress><progress></progress>"))
    assert [line for line in lines if line.startswith("progressbar")] == [
        'progressbar value="7" max="10"',
        "progressbar",
    ]


def test_a_box_is_listed_with_one_of_its_resize_handles(browser):
    handles = "".join(
        f"<div class=to-{side} style='cursor:{side}-resize;height:5px'></div>"
        for side in ("n", "e", "s", "w", "se")
    )
    lines = without_refs(browser.show(f"<div>Box{handles}</div>"))
    assert [line for line in lines if line.startswith("clickable")] == ['clickable hint="to-se"']


def test_a_dialog_does_not_mark_all_behind_it_as_disabled(browser):
    snapshot = browser.show("""<main id=m>
        <button onclick="m.inert = true; d.hidden = false">Retire</button></main>
        <p inert><button>Locked</button></p>
        <div id=d role=dialog aria-label=Sure hidden><button>Yes</button></div>""")
    assert_lines(snapshot, 'button "Locked" disabled')
    assert 'button "Retire" disabled' not in "\n".join(without_refs(browser.click("Retire")))
    assert "is behind a dialog" in browser.refuses.click("Retire")


def test_a_links_twin_is_left_out_on_the_page_that_it_leads_to(browser):
    snapshot = browser.show("<a href=/page><img alt=Views width=9 height=9></a> <a href=/page>Views</a>")
    assert without_refs(snapshot).count('link "Views"') == 1


def test_a_rows_actions_are_not_part_of_its_cells_words(browser):
    snapshot = browser.show("""<table><tr><td>Ada<td><p>Thanks</p>
        <div><span><button>Reply</button> | </span><span><a href=/edit>Edit</a></span></div></table>""")
    assert_lines(snapshot, 'row "Ada" | "Thanks"', 'link "Edit"')


def test_a_modal_with_only_a_class_is_a_dialog(browser):
    snapshot = browser.show("""<button>Save</button>
        <div class="ui modal"><p>New label</p><button onclick="verdict(true)">Save</button></div>""")
    assert_lines(snapshot, "dialog")
    browser.click("Save", within="dialog")
    assert browser.title == "PASS"


def test_a_tick_in_a_wrapper_is_named_by_its_picture(browser):
    tick = "<span class=item-icon><svg data-icon=check width=9 height=9></svg></span>"
    snapshot = browser.show(f"<div role=tree><div role=treeitem>{tick}default</div></div>")
    assert_lines(snapshot, 'treeitem "default" icon="check"')


def test_a_text_stays_clickable_when_a_control_turns_up_beside_it(browser):
    browser.show("""<div id=list><div>Name</div><div id=file>notes.md</div></div>
        <script>list.addEventListener('click', () => (file.role = 'button'))</script>""")
    assert '"Name"' not in browser.click("notes.md")


def test_a_quotation_is_listed_as_one(browser):
    assert '\nblockquote\n  text "Ahoy"' in browser.show("<p>She said</p><blockquote>Ahoy</blockquote>")


def test_an_unnamed_box_is_told_by_its_row(browser):
    row = "<tr><td><input type=checkbox><td><a href=/e>Edit</a><td>{}".format
    snapshot = browser.show(f"<table>{row('Tea')}{row('Mate')}</table>")
    assert 'checkbox in "Edit Mate"' in browser.fill({ref(snapshot, "checkbox", after="Mate"): True})


def test_a_name_takes_in_no_tooltip_of_a_time_and_no_open_menu(browser):
    snapshot = browser.show("""<a href=/c><time datetime=2027-01-02 aria-label="Jan 2, 2027">now</time></a>
        <button>Add File<div class=menu style="position:absolute;height:90px">New File</div></button>""")
    assert_lines(snapshot, 'link "now"', 'button "Add File"', 'text "New File"')


def test_a_text_box_that_is_locked_says_so_and_what_holds_it(browser):
    snapshot = browser.show("""<header tabindex=0 aria-label=Block>
        <p role=textbox aria-label=Title contenteditable=false style=pointer-events:none>News</p></header>""")
    assert snapshot.count("News") == 1
    assert "takes no typing at present" in browser.refuses.fill(Title="Post")
    assert 'would reach banner "Block"' in browser.refuses.click("Title")


def test_parts_of_one_name_are_offered_with_refs(browser):
    browser.show("""<header aria-label=Block onclick="verdict(true)">Top <a href=/a>A</a></header>
        <footer aria-label=Block>End <a href=/b>B</a></footer>""")
    browser.click(ref(browser.refuses.click("Block"), "banner"))
    assert browser.title == "PASS"


def test_highlighted_code_keeps_its_lines(browser):
    snapshot = browser.show("<pre><b>SELECT</b>\n  <i>*</i>\n<b>FROM</b> sales</pre>")
    assert 'text "SELECT\\n*\\nFROM sales"' in snapshot


def test_a_dialog_that_goes_is_not_placed_in_the_row_that_held_its_markup(browser):
    browser.show("""<table><tr><td>Tea<td><div role=dialog aria-label=Move id=d>
        <button onclick=d.remove()>Go</button></div></table>""")
    assert '- dialog "Move"' in without_refs(browser.click("Go"))


def test_a_name_that_is_a_part_of_the_one_asked_for_is_offered_first(browser):
    links = "".join(f"<a href=/{number}>Issues {number}</a> " for number in range(9))
    browser.show(f"{links}<p style=height:2000px></p><button>Reopen</button>")
    assert browser.refuses.click("Reopen Issue").splitlines()[1].startswith('button "Reopen"')


def test_a_class_tells_that_an_item_is_running(browser):
    assert_lines(browser.show("<ul><li class=mod-running>plot<li>notes</ul>"), 'listitem "plot" running')
