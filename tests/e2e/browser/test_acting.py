import time

import pytest

from browser.driving import ref


@pytest.mark.parametrize(
    ("change", "obstacle"),
    [
        ("b.disabled = true", "is disabled"),
        ("b.hidden = true", "is not visible"),
        ("b.textContent = 'Erase all'", "has become something else"),
        ("b.style.pointerEvents = 'none'", "takes no mouse input"),
        ("$('dialog').showModal()", 'is behind dialog "Notice"'),
        ("$('span').textContent = 'Carol'", "says something else"),
        ("setInterval(() => (b.style.marginLeft = `${Date.now() % 900}px`), 5)", "keeps moving"),
    ],
)
def test_a_target_that_is_not_as_it_was_is_refused(browser, server, change, obstacle):
    snapshot = browser.show(f"""<li><span>Bob</span> <button id=b
        onclick="verdict(false, 'clicked')">Pay</button></li>
        <dialog aria-label=Notice>Wait</dialog><script>onCue(() => {{ {change} }})</script>""")
    server.cue()
    assert obstacle in browser.refuses.click(ref(snapshot, "Pay"))
    assert browser.title == "pending"


@pytest.mark.parametrize(
    "start",
    [
        "b.disabled = true; setTimeout(() => (b.disabled = false), 400)",
        "cover.hidden = false; setTimeout(() => cover.remove(), 400)",
        "b.animate({translate: ['600px', '0px']}, 1200)",
        "b.animate({scale: [1, 1.1]}, {duration: 300, iterations: Infinity})",
    ],
)
def test_a_passing_obstacle_is_waited_out(browser, server, start):
    browser.show(f"""<button id=b onclick="verdict(true)">Pay</button>
        <div id=cover hidden style="position:fixed;inset:0"></div>
        <script>onCue(() => {{ {start} }})</script>""")
    server.cue()
    browser.click("Pay")
    assert browser.title == "PASS"


def test_a_cover_that_comes_with_the_mouse_gets_no_click(browser):
    browser.show("""<button onmousemove="trap.hidden = false">Pay</button>
        <div id=trap hidden onclick="verdict(false, 'trap')" style="position:fixed;inset:0">Advert</div>""")
    assert "Advert" in browser.refuses.click("Pay")
    assert browser.title == "pending"


def test_a_button_that_is_pushed_away_during_the_press_is_clicked_once(browser):
    browser.show("""<input aria-label=Name onblur="hint.hidden = false"><p id=hint hidden
        style="height:90px">Hint</p>
        <div><button onclick="document.title += ' click'">Send</button></div>""")
    browser.fill(Name="Ada")
    browser.click("Send")
    assert browser.title == "pending click"


def test_a_target_under_a_sticky_bar_is_scrolled_clear(browser):
    browser.show("""<div style="position:fixed;inset:40% 0 0;background:grey">Bar</div>
        <button style="margin:1500px 0" onclick="verdict(true)">Far</button>""")
    browser.click("Far")
    assert browser.title == "PASS"


def test_a_covered_frame_gets_no_click(browser):
    browser.show("""<iframe srcdoc="<button onclick='top.verdict(false)'>Pay</button>"></iframe>
        <div style="position:fixed;inset:0" onclick="verdict(false)">Consent</div>""")
    assert "Consent" in browser.refuses.click("Pay")
    assert browser.title == "pending"


def test_a_card_is_clicked_beside_the_button_in_its_middle(browser):
    snapshot = browser.show("""<div style="cursor:pointer;width:300px;text-align:center"
        onclick="verdict(event.target === this)">
        Plan<br><button>Erase</button><br>Monthly</div>""")
    browser.click(ref(snapshot, "clickable"))
    assert browser.title == "PASS"


def test_refs_are_never_reused(browser):
    first = ref(browser.show("<button>One</button>"), "One")
    assert ref(browser.show("<button onclick=verdict(false)>One</button>"), "One") != first
    assert "stale" in browser.refuses.click(first)


def test_twin_rows_do_not_inherit_a_ref(browser):
    snapshot = browser.show("<ul>" + "<li>Milk <button onclick=this.parentNode.remove()>Drop</button>" * 2)
    browser.click(ref(snapshot, "Drop"))
    assert "stale" in browser.refuses.click(ref(snapshot, "Drop"))


def test_a_name_must_match_one_thing(browser):
    browser.show("""<ul><li>Ann <button>Edit</button><li>Ben <button onclick=verdict(true)>Edit</button></ul>
        <a href=/x>Name</a> <label>Name <input></label>""")
    assert 'button "Edit"' in browser.refuses.click("Edits")
    assert browser.fill({"the name field": "Ada"}).startswith('Filled textbox "Name" with "Ada".')
    [line] = [line for line in browser.refuses.click("edit").splitlines() if "Ben" in line]
    browser.click(ref(line, "Edit"))
    assert browser.title == "PASS"


def test_buttons_counts_modifiers_and_points(browser):
    browser.show("""<body style="margin:0"><button style="width:99px;height:99px">Pad</button><iframe
        style="position:fixed;left:200px;top:0"
        srcdoc="<body style='height:99px' onclick='top.document.title = event.clientX'>"></iframe><script>
        for (const type of ['click', 'dblclick', 'contextmenu'])
          $('button').addEventListener(type, (event) =>
            (document.title = `${type} ${event.shiftKey}`))</script>""")
    for arguments, title in [
        ({"target": "Pad", "count": 2}, "dblclick false"),
        ({"target": "Pad", "button": "right"}, "contextmenu false"),
        ({"target": "Pad", "modifiers": ["Shift"]}, "click true"),
        ({"x": 50, "y": 50}, "click false"),
        ({"x": 252, "y": 50}, "50"),
    ]:
        browser.click(**arguments)
        assert browser.title == title
    assert "outside the screen" in browser.refuses.click(x=5000, y=1)


def test_a_click_with_no_effect_says_so(browser):
    browser.show("<button>Idle</button>")
    assert browser.click("Idle") == 'Clicked button "Idle".\nNo change was seen on the page.'


def test_a_form_that_the_browser_holds_back_is_a_failure(browser):
    browser.show("<form><label>Mail <input type=email required></label><button>Send</button></form>")
    assert 'not sent.\ntextbox "Mail": "Please fill' in browser.refuses.click("Send")
    assert "invalid" in browser.fill(Mail="nobody")
    assert "not sent" in browser.refuses.press(keys="Enter")


def test_keys(browser):
    browser.show("""<input aria-label=A value=old><input aria-label=B
        onkeydown="document.title = [event.code, event.ctrlKey]">
        <input aria-label=C onkeydown="return false">""")
    assert 'holds "old, Né!"' in browser.press(target="A", text=", Né!")
    assert '~ textbox "A"' in browser.press(keys="Control+A Delete Tab")
    browser.press(keys="ctrl+k")
    assert browser.title == "KeyK,true"
    assert "did not take" in browser.refuses.press(target="C", text="x")


@pytest.mark.parametrize("moved_on", ["mouseover", "pointerup"])
def test_a_press_that_falls_through_to_the_parent_is_a_failure(browser, moved_on):
    browser.show(
        f"""<svg><text y=30 onmouseup=verdict(true) on{moved_on}=parentNode.append(this)>Go</text></svg>"""
    )
    result = browser.result("click", target="Go")
    assert result["isError"] == (browser.title != "PASS")


def test_an_access_key_presses_its_control_and_types_nothing(browser):
    browser.show(
        "<input aria-label=A value=old><button accesskey=g onclick=verdict(event.isTrusted)>Go</button>"
    )
    browser.press(target="A", keys="Alt+x")
    browser.press(keys="Alt+g")
    assert browser.title == "PASS"
    assert 'value="old"' in browser.snapshot()


def test_a_shortcut_is_pressed_though_the_page_moves_on_before_its_release(browser):
    browser.show("""<input aria-label=A onkeydown="if (event.key == 'k') alert('Hello')">""")
    assert "Hello" in browser.press(target="A", keys="Control+k")
    browser.dialog(accept=True)
    assert "before the action could be completed" in browser.refuses.press(target="A", keys="Control+k x")
    browser.dialog(accept=True)
    browser.show("""<input aria-label=A onkeydown="alert(event.key)">""")
    assert "before the action could be completed" in browser.refuses.press(target="A", keys="Control+k")


def test_a_drag_that_nothing_takes_is_a_failure(browser):
    browser.show("<p draggable=true>Card</p><p style='margin-top:99px'>Wall</p>")
    assert "did not take" in browser.refuses.drag("Card", "Wall")


def test_a_drag_to_a_goal_off_screen(browser):
    browser.show("""<p draggable=true>Card</p>
        <p style="margin-top:2000px" ondragover="return false" ondrop="verdict(true);
          return false">Bin</p>""")
    browser.drag("Card", "Bin")
    assert browser.title == "PASS"


def test_scrolling_the_page_says_where_it_is(browser):
    browser.show("""<div style="height:1000px"></div><script>
        onscroll = () => { onscroll = null; document.body.append('Loaded later') }</script>""")
    assert "already at the top" in browser.scroll(direction="up")
    result = browser.scroll(direction="down")
    assert result.startswith("Scrolled the page down")
    assert "Loaded later" in result


def test_a_virtual_list_in_an_inner_scroller(browser):
    result = browser.show("""<div id=list style="height:300px;overflow:auto"><div id=rows
        style="height:30000px;position:relative"></div></div>
        <script>(list.onscroll = () => {
          const first = Math.floor(list.scrollTop / 30);
          rows.innerHTML = Array.from({length: 11}, (_, at) => `<button
            style="position:absolute;top:${(first + at) * 30}px"
            onclick="verdict(${first + at} === 40)">Row ${first + at}</button>`).join('');
        })()</script>""")
    assert "scrolled=0%" in result
    for _ in range(4):
        result = browser.scroll(direction="down")
    browser.click(ref(result, "Row 40"))
    assert browser.title == "PASS"


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("click", {}, '"target" is required'),
        ("click", {"target": "A", "count": 9}, '"count" must be from 1 to 3'),
        ("click", {"targt": "A"}, 'Did you mean "target"'),
        ("fill", {"fields": [{"target": "A"}]}, '"fields[0].value"'),
        ("press", {"keys": "Entr"}, 'unknown key "Entr"'),
        ("navigate", {}, '"url" or "go"'),
        ("scroll", {"direction": "in"}, "up, down, left, right"),
        ("tabs", {"action": "select", "tab_id": "t999"}, "(current)"),
        ("dialog", {"accept": True}, "No dialog is open"),
        ("read", {"cursor": "x"}, '"cursor"'),
    ],
)
def test_bad_arguments_are_named(browser, tool, arguments, cause):
    assert cause in browser.refuses.call(tool, **arguments)


JQUERY_UI = """<link rel=stylesheet href=/javascript/jquery-ui/themes/base/jquery-ui.css>
    <script src=/javascript/jquery/jquery.min.js></script>
    <script src=/javascript/jquery-ui/jquery-ui.min.js></script>"""


def test_a_menu_that_opens_under_the_mouse_picks_what_is_clicked(browser):
    browser.show(f"""{JQUERY_UI}<input aria-label=Land><div style="height:25px"><button>Rest</button></div>
        <script>jQuery('input').autocomplete({{source: ['Chad', 'Chile', 'China'],
          select: (_, {{item}}) => verdict(item.value === 'China', item.value)}})</script>""")
    browser.click("Rest")
    browser.press(target="Land", text="Ch")
    browser.click("China")
    assert browser.title == "PASS"


@pytest.mark.parametrize(
    ("source", "goal", "order"), [("A", "B", "BAC"), ("C", "B", "ACB"), ("A", "C", "BCA")]
)
def test_a_dragged_item_takes_the_place_of_its_goal(browser, source, goal, order):
    browser.show(f"""{JQUERY_UI}<style>li {{ height: 61px }}</style>
        <ul><li><b>A</b><li><b>B</b><li><b>C</b></ul>
        <p
        style="margin-top:99px">Wall
        <script>jQuery('ul').sortable({{stop: () => (document.title = $('ul').textContent)}})</script>""")
    assert "old place" not in browser.drag(source, goal)
    assert browser.title == order
    assert "still in its old place" in browser.refuses.drag(order[-1], "Wall")


def test_a_hover_waits_for_a_late_tooltip(browser):
    browser.show("""<button onmouseenter="className = 'hot'; setTimeout(() => (tip.hidden = false), 400)">Info
        </button><p id=tip hidden>Free of charge</p>""")
    assert "Free of charge" in browser.hover(target="Info")


@pytest.mark.parametrize("latency_s", [0, 0.4])
def test_an_icon_that_loads_another_picture_under_the_mouse(browser, server, latency_s):
    icon = 200, b"<svg xmlns='http://www.w3.org/2000/svg' width='20' height='20'/>", "image/svg+xml"
    server.pages["/cold"] = icon
    server.pages["/hot"] = lambda _: time.sleep(latency_s) or icon
    browser.show("""<style>span { content: url(/cold) } span:hover { content: url(/hot) }</style>
        <span title=More onclick="document.title += ' click'"></span>""")
    browser.click("More")
    assert browser.title == "pending click"


def test_a_name_is_found_though_its_root_came_with_no_other_change(browser, server):
    browser.show("""<div>Go</div><button>Other</button><script>onCue(() => {
        $('div').attachShadow({mode: 'closed'}).innerHTML = '<button onclick=verdict(true)>Late</button>'
        })</script>""")
    server.cue()
    browser.click("Late")
    assert browser.title == "PASS"


@pytest.mark.parametrize("sign", ["class=toast", "role=status", "id=toast-area"])
def test_a_toast_over_the_target_is_waited_out(browser, sign):
    browser.show(f"""<button onclick="verdict(true)">Edit</button>
        <button style=float:right onclick="const note = this.nextSibling; note.hidden = false;
        setTimeout(() => note.remove(), 3500)">
        Save</button><div {sign} hidden style="position:fixed;inset:0 50% 80% 0">Saved</div>""")
    browser.click("Save")
    browser.click("Edit")
    assert browser.title == "PASS"
