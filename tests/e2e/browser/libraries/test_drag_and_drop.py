"""SortableJS and Dropzone. Each page keeps its title as what the library's own callbacks were told."""

import pytest

from browser.driving import FOLDERS


def show_lists(browser, options):
    source = (FOLDERS["/pypi/"] / "adminsortable2/static/adminsortable2/js/adminsortable2.js").read_text()
    exported = source.replace("var sortable_esm_default =", "var sortable_esm_default = window.Sortable =")
    browser.server.pages["/sortable.js"] = 200, exported.encode(), "text/javascript"
    browser.show(f"""<script src=/sortable.js></script><style>li {{ height: 40px; width: 200px }}</style>
        <ul id=open><li>Ann<li>Bo<li>Cy</ul><ul id=closed><li>Di</ul><script>
        const onEnd = () => (document.title = list.toArray().join());
        for (const item of document.querySelectorAll('li')) item.dataset.id = item.textContent;
        const list = Sortable.create($('#open'), {{onEnd, ...{options}}});
        Sortable.create($('#closed'), {{group: 'other'}})</script>""")


@pytest.mark.parametrize("options", ["{}", "{delay: 200}", "{delay: 700, forceFallback: true}"])
def test_sortablejs(browser, options):
    show_lists(browser, options)
    assert "old place" not in browser.drag("Ann", "Cy")
    assert browser.title == "Bo,Cy,Ann"
    browser.refuses.drag("Ann", "Di")
    assert browser.title == "Bo,Cy,Ann"
    if options == "{}":
        assert "moved in its own list" in browser.refuses.drag("Bo", "Di")
        assert browser.title != "Bo,Cy,Ann"


def test_dropzone_that_takes_no_click(browser, server):
    received = []
    server.pages["/put"] = lambda request: received.append(request.body) or "Stored"
    browser.put_file("note.txt", b"hello upload")
    browser.show("""<script src=/nodejs/dropzone/dist/dropzone.js></script>
        <div id=zone style="padding:40px;border:dashed">Drop files here</div><script>
        new Dropzone(zone, {url: '/put', clickable: false})
          .on('success', (file) => zone.append(`Sent ${file.name}`))
        </script>""")
    assert browser.upload(target="Drop files here", paths=["note.txt"]).startswith('Dropped "note.txt"')
    browser.wait(text="Sent note.txt")
    assert [b"hello upload" in body for body in received] == [True]
