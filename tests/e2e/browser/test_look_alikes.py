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


def test_a_list_takes_clicks_whether_or_not_an_item_is_chosen(browser):
    items = "".join(f"<li><b id={name}>{name}.txt</b> <div>1 kB</div>" for name in "abcd")
    snapshot = browser.show(f"<ul onclick=\"a.role = 'button'\">{items}</ul>")
    assert 'clickable "c.txt"' in snapshot
    assert "c.txt" not in browser.click("a.txt")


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
