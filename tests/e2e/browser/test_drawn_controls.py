"""Controls that a page draws itself, in markup of many kinds, and the gestures that they need."""

import pytest

from browser.driving import ref

BOX = "<b style='display:inline-block;width:30px;height:30px;border:1px solid'></b>"
CLIPPED = "position:absolute;width:1px;height:1px;overflow:hidden;clip-path:inset(50%)"
SLIDER = """<script>
    function slider(name, {min = 0, max = 100, now, keys = {}, label, onMouse, style}) {
      const made = Object.assign(document.body.appendChild(document.createElement('div')), {role: 'slider',
        tabIndex: 0, ariaLabel: name, ariaValueMin: min, ariaValueMax: max});
      made.style = `width:500px;height:20px;margin:9px;background:#ccc;${style}`;
      const set = (value) => {
        made.ariaValueNow = Math.max(min, Math.min(max, value));
        if (label) made.ariaValueText = label(+made.ariaValueNow);
        document.title = [...document.querySelectorAll('[role=slider]')].map((one) => one.ariaValueNow);
      };
      set(now);
      made.onkeydown = ({key}) => { if (keys[key]) set(+made.ariaValueNow + keys[key]); return false };
      if (onMouse) made.onpointerup = ({offsetX}) => set(onMouse(offsetX / 500));
    }
    const arrows = {ArrowRight: 1, ArrowLeft: -1}</script><body>"""


def test_hidden_inputs_are_listed_only_where_something_is_drawn_for_them(browser):
    listing = browser.show(f"""<form>
        <div onclick="pin.focus()">{BOX * 4}<input id=pin aria-label=PIN style="{CLIPPED}"></div>
        <div style="position:relative;width:140px">{BOX * 4}
          <input id=code aria-label=Code style="position:absolute;inset:0;opacity:.01"></div>
        <div style="cursor:pointer" onclick="event.target === tick || tick.click()">
          <input id=tick type=checkbox aria-label=Agree style="{CLIPPED}">{BOX}</div>
        <div><p>Welcome</p><input aria-label=CANARY style="position:absolute;opacity:0"></div>
        <div>{BOX}<input aria-label=CANARY style="position:absolute;left:-9999px"></div>
        <div style="position:relative">{BOX}
          <input aria-label=CANARY tabindex=-1 style="position:absolute;inset:0;opacity:0"></div>
        <div><pre>x = 1</pre><textarea aria-label=CANARY style="{CLIPPED}"></textarea></div>
        <div style="cursor:pointer;border:1px solid">More
          <div style="height:0;overflow:hidden"><input aria-label=CANARY></div></div>
        <div contenteditable aria-label=Note><p>One<p>Two <span style="opacity:0">CANARY</span></div>
        </form><script>oninput = () => (document.title = [pin.value, code.value, tick.checked])</script>""")
    assert "CANARY" not in listing + browser.read()
    assert 'value="One\\nTwo"' in listing
    browser.fill(PIN="1234", Code="5678", Agree=True)
    assert browser.title == "1234,5678,true"


@pytest.mark.sandbox_only("noUiSlider stands for them in a user's tab")
def test_sliders_of_any_direction_size_and_scale(browser):
    browser.show(f"""{SLIDER}<script>
        slider('Inverted', {{now: 100, keys: {{ArrowRight: -1, ArrowLeft: 1}}}});
        slider('Upright keys', {{now: 5, keys: {{ArrowDown: 1, ArrowUp: -1}}}});
        slider('Paged', {{max: 5000, now: 0, keys: {{...arrows, PageUp: 100, PageDown: -100}}}});
        slider('Mouse', {{now: 10, onMouse: (part) => Math.round(100 - part * 100)}});
        slider('Size', {{max: 3, now: 2, keys: arrows, label: (at) => ['S', 'M', 'L', 'XL'][at]}});
        slider('Memory', {{max: 4, now: 0, keys: arrows, label: (at) => `${{2 ** at}} GB`}});
        </script>""")
    browser.fill(
        {"Inverted": "97", "Upright keys": "2", "Paged": "4203", "Mouse": "70", "Size": "s", "Memory": "4"}
    )
    assert browser.title == "97,2,4203,70,0,2"
    assert '"S", "M", "L", "XL"' in browser.refuses.fill(Size="XXL")
    assert "nearest are 4 and 8" in browser.refuses.fill(Memory="5 GB")
    assert browser.title == "97,2,4203,70,0,2"


def test_a_range_that_the_page_holds_back_is_put_back(browser):
    browser.show("""<input type=range aria-label=Seats value=20 dir=rtl
        oninput="value = Math.min(value, 60); document.title = value">""")
    browser.fill(Seats="0")
    assert "as before" in browser.refuses.fill(Seats="80")
    assert browser.title == "0"


def test_a_date_in_spinners_or_in_three_inputs(browser):
    listing = browser.show("""<div role=group aria-label=Leaving id=group></div>
        <fieldset><legend>Born</legend><input aria-label=Day><input aria-label=Month>
        <input aria-label=Year></fieldset><script>
        const months = 'January February March April'.split(' ');
        const report = () => (document.title = [...document.querySelectorAll('[role=spinbutton], input')]
          .map((part) => part.value ?? part.textContent).join(' '));
        oninput = report;
        for (const [name, min, max] of [['Day', 1, 31], ['Month', 0, 3], ['Year', 2029, 2035]]) {
          const part = Object.assign(group.appendChild(document.createElement('div')),
            {role: 'spinbutton', tabIndex: 0, ariaLabel: name, ariaValueMin: min, ariaValueMax: max});
          const set = (now) => {
            part.ariaValueNow = now = Math.max(min, Math.min(max, now));
            part.textContent = part.ariaValueText = name === 'Month' ? months[now] : now;
            report() };
          part.onkeydown = ({key}) => set(+part.ariaValueNow + ({ArrowUp: 1, ArrowDown: -1}[key] ?? 0));
          set(min) }</script>""")
    browser.fill(Leaving="2031-04-09", Born="1990-07-04")
    assert '"March"' in browser.fill({ref(listing, 'spinbutton "Month"'): "3"})
    assert "from 2029 to 2035" in browser.refuses.fill(Leaving="2040-01-01")
    assert browser.title == "9 March 2031 04 07 1990"


def test_a_drag_that_moves_nothing_is_a_failure(browser):
    browser.show("""<p id=card style="width:99px">Card<p style="margin-top:99px">Wall<p role=status id=news>
        <script>card.onpointerdown = () => {
          card.className = 'held';
          onpointermove = ({pageY}) => (card.style.translate = `0 ${pageY - 20}px`);
          onpointerup = () => { onpointermove = null; card.style.translate = ''; news.append('Not there') } }
        </script>""")
    assert "still in its old place" in browser.refuses.drag("Card", "Wall")
    assert "did not follow" in browser.refuses.drag("Wall", "Card")


def test_drop_zones(browser):
    browser.put_file("a.txt", b"hello")
    browser.show("""<p>Plain<div id=late style="height:99px">Inbox</div><script>
        document.ondragover = document.ondrop = (event) => {
          event.preventDefault();
          if (event.type === 'drop' && event.target === late)
            event.dataTransfer.files[0].text().then((text) => late.append(document.title = text));
        }</script>""")
    assert "no sign of taking it" in browser.refuses.upload(target="Plain", paths=["a.txt"])
    browser.upload(target="Inbox", paths=["a.txt"])
    assert browser.title == "hello"


def test_a_long_press(browser):
    browser.show("""<button onpointerdown="self.since = event.timeStamp; presses++"
        onpointerup="verdict(event.timeStamp - since >= 590 && presses === 1);
          this.hidden = true">Talk</button>
        <script>var presses = 0</script>""")
    assert "count" in browser.refuses.click("Talk", hold_s=1, count=2)
    assert "hold_s" in browser.refuses.click("Talk", hold_s=31)
    assert browser.click("Talk", hold_s=0.6).startswith('Held the mouse down for 0.6 s on button "Talk"')
    assert browser.title == "PASS"


def test_words_are_selected_before_the_keys(browser):
    browser.show("""<div contenteditable aria-label=Note id=note><p>a cat, <i>a big</i>  catalogue</p></div>
        <input type=email aria-label=Mail value=ann@old.org id=mail>
        <input type=password aria-label=Word value=abc>
        <textarea aria-label=Text id=area>one two\nthree</textarea>
        <script>oninput = () =>
          (document.title = JSON.stringify([note.innerHTML, mail.value, area.value]))</script>""")
    assert "2 times" in browser.refuses.press(target="Note", select="a", keys="Delete")
    assert "does not have" in browser.refuses.press(target="Note", select="dog", keys="Delete")
    assert "password" in browser.refuses.press(target="Word", select="b", keys="Delete")
    assert browser.title == "pending"
    browser.press(target="Note", select="cat", keys="Control+B")
    browser.press(target="Mail", select="old", text="new")
    browser.press(target="Text", select="two three")
    browser.press(text="2")
    assert browser.title == '["<p>a <b>cat</b>, <i>a big</i> catalogue</p>","ann@new.org","one 2"]'
