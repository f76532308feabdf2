"""What a result cannot give, it names, with the way to get it."""

import re

from browser.driving import ref

VIRTUAL_LIST = """<div id=box style="height:300px;overflow:auto">
    <div id=room style="position:relative;height:2400px"></div></div><script>
    const draw = () => room.innerHTML = Array.from({length: 13},
        (_, at) => Math.floor(box.scrollTop / 30) + at)
      .filter((row) => row < 80).map((row) => `<div style="position:absolute;height:30px;top:${row * 30}px">
        <b>Song ${row % 70}</b> <i>${row % 2 ? 'live' : 'studio'}</i></div>`).join('');
    box.onscroll = () => { draw(); document.title = box.scrollTop }; draw()</script>"""


def test_a_virtual_list(browser):
    for text in browser.show(VIRTUAL_LIST), browser.snapshot(find="Song 60"), browser.read():
        assert "only the rows near the view are drawn" in text
    assert browser.rows() == [[f"Song {row % 70}", "live" if row % 2 else "studio"] for row in range(80)]
    assert browser.title == "0"


def test_a_whole_list_and_blank_room_need_no_remark(browser):
    items = "".join(f"<div>Line {at}</div>" for at in range(90))
    snapshot = browser.show(f"""<div style="height:200px;overflow:auto">{items}</div>
        <div style="height:40px;overflow:hidden">{items}</div><div style="height:3000px"></div>""")
    assert "(" not in snapshot + browser.read()


def test_sections_that_fade_in_and_out_again(browser):
    snapshot = browser.show("""<style>section { opacity: 0; transition: opacity .2s;
          margin-top: 1500px } .in { opacity: 1 }</style>
        <h1>Top</h1><section id=a>Price 49</section><section>CANARY</section>
        <div id=b style="visibility:hidden;margin-top:1500px">Terms</div>
        <div style="height:900px"></div><script>
        onscroll = () => {
          a.classList.toggle('in', a.getBoundingClientRect().top < innerHeight - 100);
          if (b.getBoundingClientRect().top < innerHeight) b.style.visibility = '';
          document.title = scrollY;
        }</script>""")
    assert "may fade in" in snapshot
    assert "Price 49" in browser.snapshot(find="price")
    for text in browser.read(), browser.snapshot():
        assert re.search(r"(?s)Price 49.*Terms", text)
        assert "CANARY" not in text
        assert "may fade in" not in text
    assert browser.title == "0"


def test_a_box_with_hidden_overflow_that_moves(browser):
    lines = "".join(f"<p>Line {at}." for at in range(12))
    snapshot = browser.show(f"""<div id=box style="height:150px;overflow:hidden">{lines}</div><script>
        box.addEventListener('wheel', (event) => box.scrollTop += event.deltaY)</script>""")
    assert "holds more than it shows" in snapshot
    assert "Line 7." not in snapshot
    assert "Line 7." in browser.scroll(direction="down", target=ref(snapshot, "scroller"))
    assert re.search(r"(?s)Line 0\..*Line 7\.", browser.read())


def test_a_canvas_gives_its_table_and_nothing_else(browser):
    snapshot = browser.show("""<canvas>CANARY<table aria-rowcount=90><tr><th>Area<th>Sum
        <tr><td>North<td>17<span hidden>CANARY</span><tr style="display:none"><td>CANARY</table></canvas>
        <canvas style="opacity:0"><table><tr><td>CANARY</table></canvas>""")
    for text in snapshot, browser.snapshot(find="north"), browser.read():
        assert re.search(r"North\W+17", text)
        assert "only some of its 89 rows" in text
        assert "CANARY" not in text
    assert browser.rows() == [["Area", "Sum"], ["North", "17"]]


def test_a_stated_count_of_rows_is_told_without_the_header(browser):
    snapshot = browser.show("""
        <canvas><table aria-rowcount=51><tr aria-rowindex=1><td><th>Sum
          <tr aria-rowindex=2><td>A<td>1</table></canvas>
        <canvas><table aria-rowcount=70><tr><th>Area<th>Sum<tr aria-rowindex=1><td>B<td>2</table></canvas>""")
    assert re.findall(r"only some of its (\d+) rows", snapshot) == ["50", "70"]


def test_embedded_pdfs_are_named(browser, server, place):
    server.pages["/a.pdf"] = server.pages["/b"] = (200, b"%PDF-1.4", "application/pdf", {})
    snapshot = browser.show(
        "<embed src=/a.pdf><object data=/b type=application/pdf width=99 height=99></object>"
    )
    for text in snapshot, browser.snapshot(find="total"), browser.read():
        assert f'url="{server.url}/a.pdf" (a PDF' in text
        assert f'url="{server.url}/b" (a PDF' in text
    if place == "sandbox":
        assert "Downloaded" in browser.navigate(url=f"{server.url}/a.pdf")


def test_notices_that_came_and_went(browser, server):
    server.pages["/over"] = ""
    browser.show("""<p role=status id=s></p>
        <p role=alert id=h style="opacity:0"></p><script>onCue(() => {
        document.body.insertAdjacentHTML('beforeend',
          '<div id=t style="position:fixed;top:0">No stock</div>');
        s.textContent = 'Row 3 failed'; h.textContent = 'CANARY';
        setTimeout(() => { t.remove(); s.textContent = 'Ended'; h.textContent = ''; fetch('/over') }, 400)})
        </script>""")
    server.cue()
    server.wait_for_visit("/over")
    assert set(re.findall(r'gone now: "(.*)"', browser.read())) == {"No stock", "Row 3 failed"}
    assert "gone now" not in browser.snapshot()


def test_a_style_sheet_that_fails_is_not_told(browser):
    assert "failed" not in browser.show("<link rel=stylesheet href=/no-such-font.css><p>Hello")


def test_a_wait_for_quiet_tells_the_truth(browser):
    browser.show("<p id=p></p><script>setInterval(() => p.append('word '), 100)</script>")
    assert "still changing after 0.8 s" in browser.refuses.wait(timeout_s=0.8)
    browser.show("<p aria-busy=true>Report</p>")
    assert "still busy" in browser.refuses.wait(timeout_s=0)
    browser.show("""<p id=p></p><script>setInterval(() =>
        p.innerHTML = `<b>It is</b> ${new Date().toISOString().slice(11, 19)}`, 100)</script>""")
    assert "is quiet" in browser.wait()


def test_a_wait_for_text_passes_over_drafts(browser):
    browser.show("""<textarea>Posted one</textarea><div contenteditable>Posted two</div>
        <input aria-label=Title><input value="Code 77">""")
    browser.fill(Title="Posted three")
    assert "not on the page" in browser.refuses.wait(text="Posted", timeout_s=0)
    browser.wait(text="Code 77", timeout_s=0)


def test_a_new_grid_on_a_canvas_is_listed_with_its_late_table(browser):
    browser.show("""<canvas id=grid tabindex=0 hidden></canvas><button onclick="grid.hidden = false;
        setTimeout(() => (grid.innerHTML = '<table><tr><td>Taxi<td>47.19</table>'), 250)">Manage</button>""")
    assert 'row "Taxi" | "47.19"' in browser.click("Manage")
    assert "is drawn on a canvas" in browser.refuses.click("47.19")


def test_a_large_picture_with_no_description_is_marked(browser):
    snapshot = browser.show("""<p>Plot</p><img width=300 height=200><p>Chart</p>
        <svg width=300 height=200><rect width=9 height=99 /><text x=20 y=20>Oslo</text></svg>
        <img alt="" width=300 height=200><svg aria-hidden=true width=300 height=200></svg>
        <img width=20 height=20>""")
    assert snapshot.count("img (browser_screenshot shows it)") == 2
    assert 'text "Oslo"' in snapshot
    assert browser.read().count("(picture: ") == 2


def test_a_rule_and_a_lists_numbers_are_given(browser):
    snapshot = browser.show("""<ol start=3><li>High tide</ol><hr>
        <ol style=list-style:none><li>Home</ol><hr hidden>End""")
    assert ('listitem "High tide" number=3' in snapshot, snapshot.count("number=")) == (True, 1)
    assert browser.read().count("> ---") == 1


def test_a_long_text_in_a_locked_box_is_given_to_its_end(browser):
    assert "The end" in browser.show(f"<div role=textbox>{'<p>A line of the log</p>' * 30}<p>The end</div>")


def test_list_items_have_the_numbers_that_they_are_drawn_with(browser):
    snapshot = browser.show("""<ol reversed><li>Item 2<li>Item 1</ol>
        <ol reversed start=9><li>Item 9<li>Item 8</ol><ol><li>Item 1<li value=7>Item 7<li>Item 8</ol>
        <ol><template></template><li value=x>Item 1<li hidden>Hidden
          <li style=display:flex>Aside<li>Item 2</ol>
        <button onclick="document.querySelector('[hidden]').hidden = false">Show</button>""")
    numbers = [(number, number) for number in "219817812"]
    assert re.findall(r'"Item (\d)" number=(\d)', snapshot) == numbers
    assert re.findall(r"(\d)\. Item (\d)", browser.read()) == numbers
    browser.click("Show")
    assert "3. Item 2" in browser.read()
