"""What a desktop browser does around a page: the clipboard, file pickers, printing and permissions."""

import re

import pytest

from browser.driving import Browser

in_the_sandbox = pytest.mark.sandbox_only("a user's browser asks the user")
COPIED = "copied to the clipboard"


def printed(browser, result):
    """The text of the one PDF that a result tells of."""
    (path,) = re.findall(r'made the PDF "([^"]+)"', result)
    return browser.read(path=path)


@in_the_sandbox
def test_each_way_to_copy_is_told_and_can_be_pasted(browser):
    browser.show("""<label>Message <input id=message></label> <input id=code aria-label=Code value=by-command>
        <button onclick="navigator.clipboard.writeText('as-text')">Text</button>
        <button onclick="navigator.clipboard.write(
            [new ClipboardItem({'text/plain': 'as-item'})])">Item</button>
        <button onclick="code.select(); document.execCommand('copy')">Command</button>
        <button onclick="document.body.addEventListener('copy', (event) => { event.stopPropagation();
            event.preventDefault(); event.clipboardData.setData('text/plain', 'by-listener') }, {once: true});
            document.execCommand('copy')">Listener</button>
        <button onclick="getSelection().empty(); document.execCommand('copy')">Nothing</button>""")
    ways = {"Text": "as-text", "Item": "as-item", "Command": "by-command", "Listener": "by-listener"}
    for button, text in ways.items():
        result = browser.click(button)
        assert COPIED in result
        assert text not in result
        assert f'value="{text}"' in browser.press(target="Message", keys="Control+A Control+V")
    assert COPIED not in browser.click("Nothing")
    assert COPIED in browser.press(target="Message", keys="Control+A Control+X")


@in_the_sandbox
def test_a_saved_file_is_a_download_however_it_is_written(browser):
    browser.show("""<button id=parts>Parts</button><button id=pipe>Pipe</button><button id=drop>Drop</button>
        <script>const create = async (options) => (await showSaveFilePicker(options)).createWritable();
        parts.onclick = async () => {
          const out = await create({suggestedName: 'parts', types: [{accept: {'text/csv': ['.csv']}}]});
          await new Promise((end) => setTimeout(end, 400));
          await out.write('a,b,c,d'); await out.write({type: 'write', position: 2, data: new Blob(['B'])});
          await out.truncate(5); await out.seek(6); await out.write(new Uint8Array([33]));
          await out.close() };
        pipe.onclick = async () =>
          new Blob(['piped']).stream().pipeTo(await create({suggestedName: '../pipe.txt'}));
        drop.onclick = async () => (await create()).abort()</script>""")
    assert 'Downloaded "downloads/parts.csv" (7 bytes)' in browser.click("Parts")
    assert browser.get_file("downloads/parts.csv") == b"a,B,c\0!"
    (path,) = re.findall(r'Downloaded "(downloads/[^/"]+)"', browser.click("Pipe"))
    assert browser.get_file(path) == b"piped"
    assert "No change" in browser.click("Drop")


@in_the_sandbox
def test_an_open_picker_is_answered_and_its_file_can_be_saved_again(browser):
    browser.put_file("draft.txt", b"one")
    page = """<button id=pick>Open</button><button id=save>Save</button><script>let handle;
        pick.onclick = async () => {
          if (location.search) pick.remove(); else pick.disabled = true;
          [handle] = await showOpenFilePicker({types: [{accept: {'text/plain': ['.txt']}}]});
          document.title = [handle instanceof FileSystemFileHandle, await (await handle.getFile()).text()] };
        save.onclick = async () => { const out = await handle.createWritable({keepExistingData: true});
          await out.seek(3); await out.write(' two'); await out.close() }</script>"""
    browser.show(page)
    assert "no file chooser is open" in browser.refuses.upload(paths=["draft.txt"])
    browser.upload(target="Open", paths=["draft.txt"])
    assert browser.title == "true,one"
    assert '"downloads/draft.txt"' in browser.click("Save")
    assert (browser.get_file("downloads/draft.txt"), browser.get_file("draft.txt")) == (b"one two", b"one")

    for address, target in (("page", {"target": "Open"}), ("page?menu", {})):
        browser.open(address)
        assert "browser_upload" in browser.click("Open")
        assert 'Attached "draft.txt"' in browser.upload(paths=["draft.txt"], **target)
        assert browser.title == "true,one"


@in_the_sandbox
def test_a_print_shows_the_document_as_it_was_at_the_call(browser, server):
    server.pages["/print.css"] = 200, b"@media print { .screen { display: none } }", "text/css", {}
    server.pages["/framed"] = "<p>In the frame</p><button onclick=print()>Frame</button>"
    server.pages["/at-once"] = "<script>print()</script><p>After the call</p>"
    browser.show("""<link rel=stylesheet href=/print.css><p class=screen>On screen</p><p id=events></p>
        <input aria-label=Note><input type=password value=hunter2><div id=host></div><canvas></canvas>
        <iframe></iframe>
        <button id=whole>Whole</button><button id=swap>Swap</button><button id=popup>Popup</button>
        <button id=often>Often</button><script>
        $('iframe').src = otherSite + '/framed';
        $('canvas').getContext('2d').fillRect(0, 0, 9, 9);
        host.attachShadow({mode: 'open'}).innerHTML = 'In the shadow';
        onbeforeprint = () => events.append('Before'); onafterprint = () => events.append('After');
        whole.onclick = () => print();
        swap.onclick = () => { const was = [...document.body.childNodes];
          document.body.replaceChildren('Only the receipt'); print(); document.body.replaceChildren(...was) };
        popup.onclick = () => { const other = open();
          other.document.write('<title>../a</title>In the pop-up');
          other.document.close(); other.print(); other.close() };
        often.onclick = () => { document.body.replaceChildren();
          for (let n = 0; n < 50; n++) print() }</script>""")
    browser.fill(Note="Typed in")
    result = browser.click("Whole")
    assert "BeforeAfter" in result
    assert "other sites' frames, are blank" in result
    assert "new tab" not in result
    assert b"/Subtype /Image" in browser.get_file("downloads/pending.pdf"), "the canvas"
    text = printed(browser, result)
    assert all(words in text for words in ("Before", "Typed in", "In the shadow"))
    assert not any(words in text for words in ("On screen", "After", "hunter2"))

    for button, words in (
        ("Swap", "Only the receipt"),
        ("Frame", "In the frame"),
        ("Popup", "In the pop-up"),
    ):
        text = printed(browser, browser.click(button))
        assert words in text
        assert "Whole" not in text
    result = browser.click("Often")
    assert result.count("made the PDF") == 3
    assert "3 PDFs at most" in result
    assert "After the call" in printed(browser, browser.open("at-once"))
    assert len(re.findall(r"^t\d+", browser.tabs(action="list"), re.MULTILINE)) == 1


@in_the_sandbox
def test_a_request_for_a_permission_is_told_and_answered(browser):
    requests = {
        "Position": (
            "new Promise((_, no) => navigator.geolocation.watchPosition(alert, no))",
            '"geolocation"',
        ),
        "Notify": ("Notification.requestPermission().then(Promise.reject.bind(Promise))", "notifications"),
        "Call": ("navigator.mediaDevices.getUserMedia({audio: true, video: true})", "use the microphone"),
        "Paste": ("navigator.clipboard.readText()", "Control+V"),
        "Share": ("navigator.mediaDevices.getDisplayMedia()", "record the screen"),
        "Passkey": ("navigator.credentials.get({publicKey: {challenge: new Uint8Array(16)}})", "passkey"),
        "Folder": ("showDirectoryPicker()", "no directory picker"),
    }
    browser.show(
        "".join(
            f"""<button onclick="{ask}.catch(() => this.after('{name} refused. '))">{name}</button>"""
            for name, (ask, _) in requests.items()
        )
    )
    for name, (_, words) in requests.items():
        result = browser.click(name)
        assert "asked for permission" in result
        assert words in result
        browser.wait(text=f"{name} refused")


@in_the_sandbox
def test_a_secret_leaves_by_neither_the_clipboard_nor_a_print(browser, server):
    secret = "plum7731"
    server.pages[
        "/other"
    ] = f"""<input aria-label=Message><p>{secret}</p><button onclick=print()>Print</button>
        <button onclick="document.execCommand('paste'); navigator.clipboard.readText().then(
            (text) => verdict(false, text), () => verdict(!$('input').value))">Read</button>"""
    server.pages["/page"] = """<input aria-label=Key oninput="document.title = $('p').textContent = value">
        <p></p>Receipt <button onclick="navigator.clipboard.writeText($('input').value)">Copy</button>
        <button onclick=print()>Print</button>"""
    own = Browser(browser.gateway, server)
    secrets = {"KEY": {"value": secret, "domains": [f"127.0.0.1:{server.port}"]}}
    own.gateway.run("scroll down", url=f"{server.url}/page", secrets=secrets, session_id=own.session_id)
    own.fill(Key="{{KEY}}")
    assert "Pasting is off" in own.click("Copy")
    (path,) = re.findall(r'made the PDF "([^"]+)"', own.click("Print"))
    assert path == "downloads/{{KEY}}.pdf"
    # A session with no secrets would mask nothing.
    browser.put_file("theirs.pdf", own.get_file(path))
    text = browser.read(path="theirs.pdf")
    assert "Receipt" in text
    assert secret not in text

    own.navigate(url=f"http://localhost:{server.port}/other")
    assert "Pasting" in own.refuses.press(target="Message", keys="Control+V")
    own.click("Read")
    own.wait(timeout_s=5)
    assert own.title == "PASS"
    assert "no PDF was made" in own.click("Print")
    own.gateway.http.delete(f"/api/sessions/{own.session_id}")


def test_a_save_picker_is_never_called_a_file_chooser(browser, place):
    browser.open("widgets/export-by-save-picker.html")
    result = browser.click("Export")
    assert "browser_upload" not in result
    assert ("Nothing was opened or saved" in result) == (place == "tab")
