"""A ref outlasts a redraw or a hover when its control is plainly the same, and only then."""

import re

import pytest

from browser.driving import ref

ROW_MARKUP = {
    "div": ("<div id=list></div>", "<div class=row>CELLS</div>", "div"),
    "table": ("<table><tbody id=list></table>", "<tr>CELLS</tr>", "td"),
}


def mail_page(markup, redraw):
    """Thirty mails from three people. `redraw` is how the page puts `rows`, a list of HTML, into `list`."""
    frame, row, cell = ROW_MARKUP[markup]
    cells = [
        "<input type=checkbox aria-label=Select value=${n} ${ticked.has(n) ? 'checked' : ''}>",
        "${['Ada', 'Bo', 'Cy'][n % 3]}",
        "Subject ${n}",
        "Feb ${n % 2 + 10}",
        "<button>Edit</button> <button value=${n}>Delete</button>",
    ]
    row = row.replace("CELLS", "".join(f"<{cell}>{text}</{cell}>" for text in cells))
    return f"""<style>.row {{ display: flex; gap: 1em }}</style><h1>Inbox</h1>{frame}<script>
        let mails = [...Array(30).keys()], ticked = new Set();
        const draw = () => {{ const rows = mails.map((n) => `{row}`); {redraw} }};
        list.onclick = ({{target}}) => {{
          const n = Number(document.title = target.getAttribute('value'));
          if (target.type === 'checkbox') ticked.add(n); else mails = mails.filter((other) => other !== n);
          draw();
        }};
        draw();</script>"""


ANEW = "list.innerHTML = rows.join('')"
# As a framework does with rows that are keyed by their position.
IN_PLACE = """const fresh = list.cloneNode(); fresh.innerHTML = rows.join('');
    const patch = (old, now) => {
      if (old.nodeType === 3) return (old.data = now.data);
      if (now.hasAttribute('value')) old.setAttribute('value', now.getAttribute('value'));
      old.checked = now.checked;
      while (old.childNodes.length > now.childNodes.length) old.lastChild.remove();
      [...now.childNodes].forEach((child, at) =>
        old.childNodes[at] ? patch(old.childNodes[at], child) : old.append(child));
    };
    patch(list, fresh)"""


@pytest.mark.parametrize(("markup", "redraw"), [("div", ANEW), ("table", ANEW), ("div", IN_PLACE)], ids="dtr")
def test_a_redraw_keeps_the_refs_and_tells_only_what_changed(browser, markup, redraw):
    snapshot = browser.show(mail_page(markup, redraw))
    boxes, deletes = (re.findall(rf'"{name}" \[(e\d+)', snapshot) for name in ("Select", "Delete"))
    tick = browser.click(boxes[4]).splitlines()
    assert browser.title == "4"
    assert [line[0] for line in tick if line[1] == " "].count("~") == 1, tick
    assert len(tick) <= 6, tick
    assert '"Bo"' in "".join(tick)

    [removal] = re.findall(r"^[-+~>] .*", browser.click(deletes[2]), re.MULTILINE)
    assert re.match(r'- .*"Cy" \| "Subject 2" \| "Feb 10"', removal)
    assert "stale" in browser.refuses.click(deletes[2])
    browser.click(deletes[20])
    assert browser.title == "20"


def test_a_removal_is_not_lost_among_the_lines_of_a_dialog(browser):
    browser.show(f"""<div role=dialog aria-label=Sure id=sure>{"<p>Small print" * 40}</p>
        <button onclick="sure.remove(); ben.remove()">Yes</button></div>
        <ul>{"<li>Ann <button>Edit</button>" * 20}<li id=ben>Ben <button>Edit</button></ul>""")
    assert '- listitem "Ben"' in browser.click("Yes")


def test_a_recycled_row_is_not_taken_for_the_old_one(browser):
    snapshot = browser.show("""<button onclick="show(first += 2)">Down</button>
        <div id=people></div><div id=files></div><div id=twins></div><script>
        let first = 0;
        const hit = 'onclick="document.title = this.parentNode.title"';
        people.innerHTML = `<div><b>Ada</b> <i></i> <button ${hit}>Open</button></div>`.repeat(3);
        files.innerHTML = `<p><button></button> <button ${hit}>Share</button></p>`.repeat(3);
        twins.innerHTML = `<li>Milk <button ${hit}>Drop</button></li>`;
        function show() {
          for (const list of [people, files, twins]) [...list.children].forEach((row, at) => {
            row.title = first + at;
            if (list === twins) row.dataset.id = first + at;
            else row.querySelector('i, button').textContent = `${list.id} ${first + at}`;
          });
        }
        show()</script>""")
    browser.hover(target=ref(snapshot, "Open"))
    browser.press(target="Down", keys="Enter")
    for name in "Open", "Share", "Drop":
        assert "stale" in browser.refuses.click(ref(snapshot, name))
    assert browser.title == "pending"
    browser.click(ref(snapshot, "Open", after="people 2"))
    assert browser.title == "2"


def test_a_control_in_no_row_keeps_its_ref_while_its_setting_is_the_same(browser):
    snapshot = browser.show("""<main id=pane></main><script>let count = 0, who = 'Ada';
        const draw = () => (pane.innerHTML = `<p>${who}<p>Likes: ${count}</p>
          <button onclick="document.title = ++count; draw()">Like</button>
          <button onclick="who = 'Bo'; draw()">Next</button>`);
        draw()</script>""")
    like = ref(snapshot, 'button "Like"')
    assert "button" not in browser.click(like).split("\n", 1)[1]
    browser.click(like)
    browser.click("Next")
    assert "stale" in browser.refuses.click(like)
    assert browser.title == "2"


def test_what_a_script_swaps_under_the_mouse_leaves_the_row_the_same(browser):
    snapshot = browser.show("""<script>for (const who of ['Ada', 'Bo', 'Cy']) document.write(`
        <div style="cursor:pointer;padding:9px" onclick="document.title = event.target.type ?? '${who}'"
          onmouseenter="this.lastChild.outerHTML = '<a>Archive</a>'"
          onmouseleave="this.lastChild.outerHTML = '<i>Feb 20</i>'"
          ><input type=checkbox> <b>${who}</b> <i>Feb 20</i></div>`)</script>""")
    browser.click(ref(snapshot, 'clickable "Bo'))
    assert browser.title == "Bo"
    browser.click(ref(snapshot, "checkbox", after='"Cy'))
    assert browser.title == "checkbox"


def test_a_stale_ref_says_what_its_control_has_become(browser):
    snapshot = browser.show("""<button onclick="b.textContent = 'Schedule'">Later</button>
        <button id=b onclick="verdict(true)">Publish</button>""")
    browser.click("Later")
    refusal = browser.refuses.click(ref(snapshot, "Publish"))
    browser.click(ref(refusal, 'button "Schedule"'))
    assert browser.title == "PASS"
