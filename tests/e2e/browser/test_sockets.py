"""An action on a page that talks to its server over a WebSocket."""

import threading

import pytest
from websockets.sync.server import serve


@pytest.fixture
def socket_url():
    def answer(connection):
        for message in connection:
            if message == "delete":
                # Later than an action waits on a page with no socket.
                threading.Timer(0.3, connection.send, ["Expense deleted"]).start()

    with serve(answer, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"ws://127.0.0.1:{server.socket.getsockname()[1]}"


def test_a_click_waits_for_its_answer_and_ends_without_one(browser, socket_url):
    browser.show(f"""<p id=news></p><button onclick="socket.send('delete')">Delete</button>
        <button onclick="socket.send('seen')">Mark</button><script>
        const socket = new WebSocket('{socket_url}');
        socket.onopen = () => (news.textContent = 'Connected');
        socket.onmessage = ({{data}}) => (news.textContent = data)</script>""")
    browser.wait(text="Connected")
    assert "Expense deleted" in browser.click("Delete")
    result = browser.click("Mark")
    assert "No change was seen" in result
    assert "a change may follow" in result
    assert "a change may follow" not in browser.click("Expense deleted")
