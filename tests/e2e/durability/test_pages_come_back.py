"""What was typed, scrolled and stored in a page outlasts its sandbox, and nothing is sent again."""

import json
from urllib.parse import parse_qsl

from browser.driving import Browser, ref
from durability.restarting import restart

ORDER = """<form method=post action=/order oninput="if (!event.isTrusted) document.title = 'untrusted'">
<label>Name <input name=name></label> <label>Note <textarea name=note></textarea></label>
<label>Country <select name=country onchange="fetch('/cities').then(() =>
    (city.innerHTML = '<option>Bergen<option>Oslo'))"><option>-<option>Norway</select></label>
<label>City <select name=city></select></label> <label>Day <input type=date name=day></label>
<label><input type=checkbox name=gift> Gift</label>
<label><input type=checkbox name=news checked> News</label>
<label><input type=radio name=size value=s checked> Small</label>
<label><input type=radio name=size value=l> Large</label>
<div role=switch aria-checked=false tabindex=0
    onclick="this.ariaChecked = rush.value = this.ariaChecked != 'true'">Rush</div>
<input type=hidden name=rush id=rush><input type=hidden name=letter id=letter>
<input type=hidden name=card id=card><input type=hidden name=inner id=inner>
<div id=host></div><iframe src="FRAME"></iframe>
<div contenteditable role=textbox aria-label=Letter
    oninput="letter.value = this.innerHTML">Dear <b>Bo</b></div>
<button>Send</button></form><script>
host.attachShadow({mode: "closed"}).innerHTML = '<input aria-label=Inner oninput="inner.value = this.value">';
onmessage = ({data}) => (card.value = data);</script>"""


def collecting(orders):
    return lambda request: orders.append(dict(parse_qsl(request.body.decode()))) or "Thanks"


def test_every_kind_of_field_comes_back_after_every_kind_of_end(own_gateway, server):
    orders = []
    server.pages |= {
        "/cities": "",
        "/card": """<input aria-label=Card oninput="parent.postMessage(this.value, '*')">""",
        "/order": collecting(orders),
    }
    with own_gateway() as gateway:
        browser = Browser(gateway, server)
        browser.show(ORDER.replace("FRAME", f"http://localhost:{server.port}/card"))
        browser.fill(Note="one\ntwo", Country="Norway", City="Oslo", Day="2031-05-06", News=False, Inner="in")
        browser.fill(Card="4111")
        for name in ("Gift", "Large", "Rush"):
            browser.click(name)
        browser.press(target="Letter", keys="Control+Home")
        browser.press(text="My ")
        browser.press(target="Name", text="unsent-walrus")
        assert gateway.files_holding('"state":"unsent-walrus') == []
        for how in ("agent", "suspend", "chromium", "gateway"):
            restart(browser, how)
            assert "Lost" not in browser.snapshot(), how
        assert browser.title != "untrusted"
        assert orders == []
        assert "Thanks" in browser.press(keys="Enter"), "the focus is back too"
    assert orders == [
        {
            "name": "unsent-walrus",
            "note": "one\r\ntwo",
            "country": "Norway",
            "city": "Oslo",
            "day": "2031-05-06",
        }
        | {
            "gift": "on",
            "size": "l",
            "rush": "true",
            "letter": "My Dear <b>Bo</b>",
            "card": "4111",
            "inner": "in",
        }
    ]


def test_a_value_follows_its_row_and_a_field_that_sends_is_held_back(browser, server):
    rows, saves = ["Tea", "Salt"], []
    server.pages["/save"] = collecting(saves)
    server.pages["/list"] = lambda _: (
        "<ul>" + "".join(f"<li>{row} <input aria-label=Count></li>" for row in rows) + "</ul>"
        """<input aria-label=Title oninput="clearTimeout(this.timer); this.timer = setTimeout(() =>
            fetch('/save', {method: 'POST', body: 'title=' + this.value})
            .then(() => (saved.hidden = false)), 300)">
        <p id=saved hidden>Saved</p><input aria-label=Shelf id=shelf><script>
        const title = document.querySelector('[aria-label=Title]');
        if (localStorage.seen) title.onfocus = () => (shelf.value = 'B');
        localStorage.seen = true</script>"""
    )
    page = browser.open("list")
    browser.fill(Shelf="A")
    browser.fill(
        {ref(page, "Count", after="Tea"): "3", ref(page, "Count", after="Salt"): "9", "Title": "Shop"}
    )
    browser.wait(text="Saved")
    rows[:] = ["Milk", "Tea"]
    restart(browser)
    page = browser.snapshot()
    assert [line.count('value="3"') for line in page.splitlines() if "Count" in line][:2] == [0, 1]
    assert 'textbox "Count" lost its value "9"' in page
    assert '"Shelf" lost its value "A", as the page changed it again' in page
    assert 'value="Shop"' in page
    assert f'tried to send something to "{server.url}/save"' in page
    assert saves == [{"title": "Shop"}]


def test_scroll_positions_and_each_tabs_session_storage_come_back(browser, server):
    other = f"http://localhost:{server.port}"
    server.pages["/leave"] = (
        f"<script>sessionStorage.state = 'on the way'; location = '{server.url}/page'</script>"
    )
    server.pages["/tell"] = "<script>document.title = sessionStorage.state</script>"
    browser.show("""<div id=box role=region aria-label=Box tabindex=0 style="height: 200px; overflow: auto">
        <p style="height: 900px">Inside</div><p style="height: 5000px">Below""")
    browser.evaluate(script="sessionStorage.tab = 'first'")
    browser.tabs(action="open", url=f"{other}/leave")
    browser.evaluate(script="sessionStorage.tab = 'second'")
    browser.scroll(direction="down", target="Box")
    browser.scroll(direction="down", target="Below")
    where = "[scrollY, box.scrollTop, sessionStorage.tab]"
    before = browser.evaluate(script=where)
    assert all(json.loads(before.splitlines()[1]))
    for how in ("agent", "suspend"):
        restart(browser, how)
        assert browser.evaluate(script=where) == before
    browser.navigate(url=f"{other}/tell")
    assert browser.title == "on the way"
    browser.tabs(action="select", tab_id="t1")
    assert browser.evaluate(script=where).endswith('[0,0,"first"]')
