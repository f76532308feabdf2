import base64
import struct

import pytest

EVERY_BYTE = bytes(range(256)) * 4096
to_the_workspace = pytest.mark.sandbox_only("in a user's tab, a download goes to their own folder")


def attachment(name):
    return (
        200,
        EVERY_BYTE,
        "application/octet-stream",
        {"Content-Disposition": f'attachment; filename="{name}"'},
    )


@to_the_workspace
def test_a_download_keeps_every_byte(browser, server):
    server.pages["/get"] = attachment("data.bin")
    browser.show("<a href=/get>Get</a>")
    assert 'Downloaded "downloads/data.bin"' in browser.click("Get")
    assert browser.get_file("downloads/data.bin") == EVERY_BYTE


def test_an_upload_keeps_every_byte(browser, server):
    received = []
    server.pages["/put"] = lambda request: received.append(request.body) or "Stored"
    browser.show("""<form method=post action=/put enctype=multipart/form-data>
        <label>File <input type=file name=file></label><button>Send</button></form>""")
    browser.put_file("out/data.bin", EVERY_BYTE)
    assert 'value="data.bin"' in browser.upload(target="File", paths=["out/data.bin"])
    browser.click("Send")
    assert EVERY_BYTE in received[0]


@to_the_workspace
def test_a_download_never_replaces_another_or_leaves_its_folder(browser, server):
    server.pages["/get"] = attachment("../../twice.bin")
    paths = {browser.open("get").split('"')[1] for _ in range(2)}
    assert len(paths) == 2
    assert all(path.startswith("downloads/") and path.count("/") == 1 for path in paths)


@to_the_workspace
@pytest.mark.parametrize(
    "control",
    [
        "<a href=/get target=_blank>Export</a>",
        """<button onclick="Object.assign(document.createElement('a'),
            {href: window.URL.createObjectURL(new Blob(['a,b'])),
              download: 'export.csv'}).click()">Export</button>""",
    ],
    ids=["new tab", "blob"],
)
def test_other_ways_to_download(browser, server, control):
    server.pages["/get"] = attachment("export.bin")
    browser.show(control)
    assert 'Downloaded "downloads/export.' in browser.click("Export")
    assert "Export" in browser.snapshot()


def test_uploads_that_are_refused(browser):
    browser.put_file("a.txt", b"a")
    browser.show(
        "<input type=file aria-label=Photo accept=.png onchange=verdict(false)><button>Other</button>"
    )
    for target, paths, cause in [
        ("Photo", ["../a.txt"], '".."'),
        ("Photo", ["absent.png"], "absent.png"),
        ("Photo", ["a.txt"], '".png" files'),
        ("Photo", ["a.txt", "a.txt"], "one file"),
        ("Other", ["a.txt"], "no file chooser"),
    ]:
        assert cause in browser.refuses.upload(target=target, paths=paths)
    assert browser.title == "pending"


def test_several_files_to_an_input_that_is_not_in_the_page(browser, server):
    browser.put_file("one/é.txt", b"1")
    browser.put_file("b.txt", b"2")
    server.pages["/picker"] = """<button>Add</button><script>$('button').onclick = () => {
        const input = Object.assign(document.createElement('input'), {type: 'file', multiple: true});
        input.onchange = () => { top.postMessage([...input.files].map((file) => file.name), '*');
          input.value = '' };
        input.click() }</script>"""
    browser.show("""<iframe></iframe><script>$('iframe').src = otherSite + '/picker';
        onmessage = ({data}) => (document.title = data)</script>""")
    browser.upload(target="Add", paths=["one/é.txt", "b.txt"])
    assert browser.title == "é.txt,b.txt"


def test_a_page_is_printed_and_read_back(browser):
    browser.show("<h1>Invoice 1042</h1>")
    assert '"out/invoice.pdf"' in browser.pdf(path="out/invoice.pdf")
    assert browser.get_file("out/invoice.pdf").startswith(b"%PDF")
    assert "> Invoice 1042" in browser.read(path="out/invoice.pdf")
    assert '".."' in browser.refuses.pdf(path="../invoice.pdf")
    browser.put_file("false.pdf", b"no")
    assert "cannot be read as a PDF" in browser.refuses.read(path="false.pdf")


def picture_size(result):
    jpeg = base64.b64decode(result["content"][1]["data"])
    height, width = struct.unpack_from(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5)
    return width, height


def test_screenshots(browser):
    browser.show(
        """<body style='margin:0;height:3000px'><button
            style='margin-top:2000px;width:80px;height:40px'>Far</button>
            <script>(onresize = () => (document.title = `${innerWidth} ${innerHeight}`))()</script>"""
    )
    assert picture_size(browser.result("screenshot")) == tuple(map(int, browser.title.split()))
    assert picture_size(browser.result("screenshot", full_page=True, tall=True))[1] == 3000
    assert picture_size(browser.result("screenshot", target="Far")) == (80, 40)
