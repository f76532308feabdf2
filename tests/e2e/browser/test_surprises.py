"""Waiting, and what pages do unasked."""

import re
import socket
import time

import pytest

from browser.driving import ref
from harness.waiting import wait_until


def slowly(page):
    def answer(_):
        time.sleep(0.5)  # the server under test is slow; nothing here waits by it
        return page

    return answer


def test_an_action_waits_for_its_chain_of_requests(browser, server):
    server.pages["/slow"] = slowly((200, b"Saved", "text/plain"))
    browser.show("""<button onclick="get().then(get).then((text) => this.after(text))">Save</button>
        <script>const get = () => fetch('/slow').then((answer) => answer.text())</script>""")
    assert '+ text "Saved"' in browser.click("Save")


def test_an_action_waits_for_a_slow_page_and_its_redirects(browser, server):
    server.pages["/post"] = slowly((303, b"", "text/html", {"Location": "/hop"}))
    server.pages["/hop"] = "<script>location.replace(otherSite + '/end')</script>"
    server.pages["/end"] = "Arrived"
    browser.show("<form method=post action=/post><button>Send</button></form>")
    result = browser.click("Send")
    assert f"URL: http://localhost:{server.port}/end" in result
    assert "Arrived" in result


def test_an_action_waits_for_what_fades_in(browser):
    browser.show("""<p style="opacity:0;transition:opacity .2s .2s">Welcome</p>
        <button onclick="$('p').style.opacity = 1">Show</button>""")
    assert "Welcome" in browser.click("Show")


def test_a_page_that_never_rests_stalls_nothing(browser):
    browser.show("""<p id=clock></p><button onclick="verdict(true)">Go</button><script>
        (function tick() { clock.textContent = performance.now(); requestAnimationFrame(tick) })();
        clock.animate({translate: ['0px', '9px']}, {duration: 200, iterations: Infinity});
        setInterval(() => fetch('/case.js?' + Math.random()), 30); new EventSource('/never')</script>""")
    browser.click("Go")
    assert browser.title == "PASS"


def test_a_request_that_is_not_answered_is_named(browser, server):
    browser.show("""<button onclick="fetch('/never').then(() => this.after('Answered'))">Ask</button>""")
    assert f'still waits for "{server.url}/never"' in browser.click("Ask")
    server.released.set()
    assert "Answered" in browser.wait(text="answered")


def test_wait(browser, server):
    browser.show("<p>Busy <b>now</b></p><p hidden>Ready</p><script>onCue(() => $('p').remove())</script>")
    assert "not on the page after 0.1 s" in browser.refuses.wait(text="Ready", timeout_s=0.1)
    assert "still there" in browser.refuses.wait(gone="Busy now", timeout_s=0.1)
    server.cue()
    assert '- text "Busy now"' in browser.wait(gone="Busy now")


def test_errors_and_failed_requests_are_told(browser):
    browser.show("""<button onclick="fetch('/missing'); missing()">Break</button>""")
    result = browser.click("Break")
    assert 'Page error: "ReferenceError: missing is not defined"' in result
    assert '/missing" failed. The server answered with HTTP status 404.' in result


def test_dialogs_in_a_row(browser):
    browser.show(
        """<button onclick="alert('First');
            document.title = prompt('Name?', 'x') + confirm('Sure?')">Ask</button>"""
    )
    assert 'An alert dialog is open: "First"' in browser.click("Ask")
    assert 'prompt dialog is open: "Name?" default="x"' in browser.dialog(accept=True)
    assert "Sure?" in browser.dialog(accept=True, text="Ada")
    assert 'Title: "Adafalse"' in browser.dialog(accept=False)


def test_a_dialog_while_loading(browser):
    assert "Hello" in browser.show("<script>alert('Hello')</script>After")
    assert "After" in browser.dialog(accept=True)


def test_a_dialog_between_calls(browser, server):
    browser.show("<button onclick=verdict(false)>Go</button><script>onCue(() => alert('Late'))</script>")
    server.cue()
    assert "Late" in browser.refuses.click("Go")
    browser.dialog(accept=True)
    assert browser.title == "pending"


def test_a_dialog_while_filling(browser):
    browser.show("""<input aria-label=A oninput="alert('No')"><input aria-label=B oninput=verdict(false)>""")
    assert "Stopped at field 1 of 2" in browser.refuses.fill(A="1", B="2")
    browser.dialog(accept=True)
    assert browser.title == "pending"


def test_navigating_escapes_endless_dialogs(browser):
    browser.show("<script>for (;;) alert('Again')</script>")
    assert "Approve" in browser.open("20-trusted.html")


def test_a_page_that_asks_before_it_is_left(browser, server):
    browser.show("<button>Edit</button><script>onbeforeunload = (event) => event.preventDefault()</script>")
    browser.click("Edit")
    assert "whether to leave" in browser.refuses.navigate(url=f"{server.url}/20-trusted.html")
    browser.dialog(accept=False)
    assert "Edit" in browser.snapshot()
    browser.refuses.navigate(url=f"{server.url}/20-trusted.html")
    assert "Approve" in browser.dialog(accept=True)


def test_a_pop_up_that_closes_itself(browser, server):
    server.pages["/login"] = (
        """<button onclick="opener.postMessage('', '*'); window.close()">Allow</button>"""
    )
    browser.show("""<button onclick="window.open(otherSite + '/login', '',
        'width=400,height=400')">Sign in</button>
        <script>onmessage = () => verdict(true)</script>""")
    assert "opened and is now the current one" in browser.click("Sign in")
    assert re.search(r"Tab t\d+ closed", browser.click("Allow"))
    assert browser.title == "PASS"


def test_a_pop_up_from_another_site_never_crashes_its_opener(browser, server):
    server.pages["/login"] = "<button onclick=window.close()>Allow</button>"
    browser.show("""<button onclick="window.open(otherSite + '/login')">Sign in</button>""")
    for _ in range(10):  # the debugger must come just as the pop-up changes its process
        assert "opened and is now the current one" in browser.click("Sign in")
        assert re.search(r"Tab t\d+ closed", browser.click("Allow"))


def test_tabs(browser, server):
    first = ref(browser.open("20-trusted.html"), "Approve")
    assert "Continue" in browser.tabs(action="open", url=f"{server.url}/07-div-click.html")
    one, two = re.findall(r"^t\d+", browser.tabs(action="list"), re.MULTILINE)
    assert "another tab" in browser.refuses.click(first)
    browser.tabs(action="select", tab_id=one)
    browser.click(first)
    browser.tabs(action="close", tab_id=two)
    assert browser.tabs(action="list").splitlines()[1:] == [
        f'{one} "PASS" {server.url}/20-trusted.html (current)'
    ]


@pytest.mark.sandbox_only("only the user can close their tab")
def test_the_last_tab_is_replaced_by_a_blank_one(browser):
    assert "about:blank" in browser.tabs(action="close")
    assert "no page to go back to" in browser.refuses.navigate(go="back")


def test_history(browser, server):
    browser.open("20-trusted.html")
    browser.show("<a href=#part>Jump</a>")
    assert f"URL: {server.url}/page#part" in browser.click("Jump")
    assert browser.navigate(go="back").startswith(f"Went back to {server.url}/page.")
    assert "Approve" in browser.navigate(go="back")
    assert "Jump" in browser.navigate(go="forward")
    server.pages["/page"] = "Newer"
    assert "Newer" in browser.navigate(go="reload")


def test_error_pages(browser, server):
    result = browser.refuses.navigate(url=f"{server.url}/missing")
    assert "HTTP status 404" in result
    assert "No such page" in result
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        closed = f"http://127.0.0.1:{unused.getsockname()[1]}/"
        assert "refused" in browser.refuses.navigate(url=closed).lower()
        browser.show(f"<a href={closed}>Dead</a>")
        assert "Could not open" in browser.refuses.click("Dead")
    server.pages["/loop"] = 302, b"", "text/html", {"Location": "/loop"}
    assert "TOO_MANY_REDIRECTS" in browser.refuses.navigate(url=f"{server.url}/loop")
    server.pages["/empty"] = 204, b"", "text/html"
    browser.open("20-trusted.html")
    assert "no page" in browser.refuses.navigate(url=f"{server.url}/empty")


@pytest.mark.parametrize(
    "url", ["file:///tmp/x", "javascript:alert(1)", "data:text/html,x", "chrome://version"]
)
def test_only_http_and_https_open(browser, url):
    assert "not an http or https URL" in browser.refuses.navigate(url=url)
    assert "not an http or https URL" in browser.refuses.tabs(action="open", url=url)


def test_a_link_to_another_scheme(browser):
    browser.show("<a href='mailto:ada@example.com'>Write</a>")
    assert "Only http and https" in browser.refuses.click("Write")


def test_a_hung_page(own_browser):
    own_browser.show("<button onclick='for (;;);'>Hang</button>")
    result = own_browser.refuses.click("Hang")
    assert "not responding" in result
    assert "outcome is unknown" in result
    assert "Approve" in own_browser.open("20-trusted.html")


def test_a_hung_frame_does_not_hide_the_page(own_browser, server):
    server.pages["/stuck"] = "Inner<script>onCue(() => { for (;;); })</script>"
    own_browser.show("Outer<iframe></iframe><script>$('iframe').src = otherSite + '/stuck'</script>")
    server.cue()
    snapshot = own_browser.snapshot()
    assert "Outer" in snapshot
    assert "(not responding)" in snapshot


def test_a_crashed_page(own_browser):
    # Styling a tree this deep overflows the renderer's stack. It is made of whole branches to be quick,
    # as a slow crash is rightly reported as a hang.
    own_browser.show("""<button>Crash</button><script>$('button').onclick = () => {
        const branch = document.createElement('div');
        branch.innerHTML = '<div>'.repeat(499) + '<p>';
        const root = document.createElement('div');
        for (let count = 0, tip = root; count < 100; count++)
          tip = tip.appendChild(branch.cloneNode(true)).querySelector('p');
        document.body.append(root); root.offsetTop }</script>""")
    assert "crashed" in own_browser.refuses.click("Crash")
    assert "browser_navigate" in own_browser.refuses.snapshot()
    assert "Crash" in own_browser.navigate(go="reload")


def test_a_stop_ends_a_wait_for_the_server(own_browser, server):
    gateway = own_browser.gateway
    turn = gateway.begin(f"go to {server.url}/never", session_id=own_browser.session_id)
    wait_until(lambda: "/never" in server.visits, "the request is made")
    gateway.http.post(f"/api/sessions/{own_browser.session_id}/cancel").raise_for_status()
    assert gateway.finish(turn)["status"] == "cancelled"
    assert "Approve" in own_browser.open("20-trusted.html")


@pytest.mark.parametrize(
    ("listener", "tool", "arguments"),
    [
        ("onblur", "click", {"target": "Send"}),
        ("onkeyup", "press", {"text": "abc"}),
        ("onkeyup", "press", {"keys": "End Enter"}),
    ],
)
def test_input_that_a_dialog_cuts_in_half_is_a_failure(browser, listener, tool, arguments):
    browser.show(f"""<form onsubmit="verdict(true); return false"><button>Send</button>
        <input aria-label=Name {listener}="this.{listener} = null; alert('Check it')"></form>""")
    browser.click("Name")
    assert browser.refuses.call(tool, **arguments).startswith("A dialog opened before the action could be")
    browser.dialog(accept=True)
    assert browser.title == "pending"
    browser.click("Send")
    assert browser.title == "PASS"


def test_an_answer_that_is_drawn_a_frame_later_replaces_its_spinner(browser, server):
    server.pages["/slow"] = slowly("")
    browser.show("""<p></p>
        <button onclick="say('Saving'); fetch('/slow').then(() => say('Saved'))">Go</button>
        <script>const say = (text) => requestAnimationFrame(() => ($('p').textContent = text))</script>""")
    assert browser.click("Go").splitlines()[1:] == ['+ text "Saved"']
