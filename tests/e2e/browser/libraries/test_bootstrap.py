"""Bootstrap shows most states by a class alone."""

from browser.driving import without_refs

BOOTSTRAP = """<link rel=stylesheet href=/javascript/bootstrap4/css/bootstrap.min.css>
<script src=/javascript/jquery/jquery.min.js></script>
<script src=/javascript/bootstrap4/js/bootstrap.bundle.min.js></script>"""


def test_states_and_a_toast(browser, server):
    snapshot = browser.show(f"""{BOOTSTRAP}
        <ul class="nav nav-pills">
          <li class=nav-item><a class="nav-link active" data-toggle=pill href=#a>Home</a>
          <li class=nav-item><a class=nav-link data-toggle=pill href=#b>Billing</a>
          <li class=nav-item><a class="nav-link disabled" href=#c>Audit</a></ul>
        <ul class=pagination><li class="page-item disabled"><a class=page-link href=#>Back</a>
          <li class="page-item active"><a class=page-link href=#>1</a>
          <li class=page-item><a class=page-link href=#>2</a></ul>
        <div class="custom-control custom-switch">
          <input type=checkbox class=custom-control-input id=s disabled>
          <label class=custom-control-label for=s>Backups</label></div>
        <div class=toast role=alert data-delay=700 style="position:fixed;top:0;right:0">
          <div class=toast-body>The card was declined <button class=close>&times;</button></div></div>
        <div class=toast role=alert><div class=toast-body>Never shown</div></div>
        <script>jQuery('a').on('shown.bs.tab', (event) => document.title = event.target.text);
          const toast = jQuery('.toast').first().on('hidden.bs.toast', () => fetch('/hidden'));
          onCue(() => toast.toast('show'))</script>""")
    assert {
        'link "Home" active',
        'link "Billing"',
        'link "Audit" disabled',
        'link "Back" disabled',
        'link "1" active',
        'link "2"',
        'checkbox "Backups" disabled',
    } <= set(without_refs(snapshot)), snapshot
    assert without_refs(browser.click("Billing"))[-2:] == ['~ link "Home"', '~ link "Billing" active']
    assert browser.title == "Billing"

    server.pages["/hidden"] = ""
    server.cue()
    server.wait_for_visit("/hidden")
    told = browser.snapshot()
    assert 'gone now: "The card was declined"' in told
    assert "Never shown" not in told
    assert "declined" not in browser.snapshot()
