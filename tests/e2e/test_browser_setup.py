"""The session's fields for its browser, on both displays."""

import json
from pathlib import Path
from urllib.parse import unquote

import pytest

from harness.gateway import DISPLAY
from harness.sandboxes import Sandbox
from harness.site import Site
from harness.waiting import wait_until

NORWAY = {
    "locale": "nb-NO",
    "time_zone": "Europe/Oslo",
    "viewport": {"width": 390, "height": 844},
    "geolocation": {"latitude": 59.91, "longitude": 10.75},
}
REPORT = """
const report = (who, more = {}) => fetch('/report?' + encodeURIComponent(JSON.stringify({
  who, language: navigator.language, number: (1.5).toLocaleString(),
  hour: new Date('2031-01-01T12:00Z').getHours(), ...more})));"""
PAGE = f"""<meta charset="utf-8"><script>{REPORT}
const place = new Promise((found, failed) => navigator.geolocation.getCurrentPosition(found, failed));
// A frame from another site may start with no size, and its first one comes with no resize event.
const laidOut = new Promise(function look(done) {{ innerWidth ? done() : setTimeout(look, 10, done) }});
laidOut.then(() => place).then(({{coords}}) => report(location.search.slice(1), {{
  size: [innerWidth, innerHeight], place: [coords.latitude, coords.longitude]}}),
  error => report(location.search.slice(1), {{error: error.message}}));</script>"""


def reports(site):
    given = [json.loads(unquote(visit.path.partition("?")[2])) for visit in site.visits_to("/report")]
    return {report.pop("who"): report for report in given}


@pytest.mark.parametrize("display", ["headless", "full"])
def test_the_fields_hold_in_every_tab_frame_and_worker_and_after_a_suspend(gateway, site, display):
    with Site() as other:
        elsewhere = f"http://localhost:{other.port}"
        other.visits = site.visits
        other.pages["/page"] = site.pages["/page"] = PAGE
        site.scripts["/worker.js"] = f"{REPORT} report(location.search.slice(1))"
        site.pages["/start"] = f"""{PAGE}<iframe allow="geolocation" src="{elsewhere}/page?frame"></iframe>
            <a href="/page?tab" target="_blank">More</a> <label>Day <input type="date"></label>
            <button onclick="window.open('{elsewhere}/page?pop-up')">Pop-up</button>
            <script>new Worker('/worker.js?worker'); new SharedWorker('/worker.js?shared');
            navigator.serviceWorker.register('/worker.js?service')</script>"""
        session_id = gateway.new_session(display=display, **NORWAY)
        gateway.tool_text(session_id, "browser_navigate", url=f"{site.url}/start?top")
        day = [{"target": "Day", "value": "2031-11-02"}]
        assert "2031-11-02" in gateway.tool_text(session_id, "browser_fill", fields=day)
        for control in ("Pop-up", "More"):
            gateway.tool_text(session_id, "browser_tabs", action="select", tab_id="t1")
            gateway.tool_text(session_id, "browser_click", target=control)
        for who in "top", "frame", "tab", "pop-up", "worker", "shared", "service":
            wait_until(lambda who=who: who in reports(site), f"the {who} has reported")

        region = {"language": "nb-NO", "number": "1,5", "hour": 13}
        window = region | {"size": [390, 844], "place": [59.91, 10.75]}
        assert reports(site) == {
            **dict.fromkeys(("top", "tab", "pop-up"), window),
            **dict.fromkeys(("worker", "shared", "service"), region),
            "frame": window | {"size": [300, 150]},
        }
        assert all(visit.headers["Accept-Language"].startswith("nb-NO,nb") for visit in site.visits)
        assert ("Headless" in site.visits[0].headers["User-Agent"]) == (display == "headless")

        gateway.suspend(session_id)
        gateway.tool_text(session_id, "browser_navigate", url=f"{site.url}/page?later")
        assert wait_until(lambda: reports(site).get("later"), "the page has reported") == window


def test_fields_are_checked_fixed_and_shown(gateway):
    for field, value, words in [
        ("display", "headed", "headless, full"),
        ("locale", "nb_NO", '"nb-NO"'),
        ("locale", "en-US --no-sandbox", "not a language tag"),
        ("locale", "", "not a language tag"),
        ("time_zone", "Oslo", '"Europe/Oslo"'),
        ("time_zone", "Europe/../UTC", "not a time zone"),
        ("time_zone", "America/Argentina", "not a time zone"),
        ("viewport", "800x600", '"width"'),
        ("viewport", {"width": 800}, '"height"'),
        ("viewport", {"width": 800, "height": 100_000}, "3840"),
        ("geolocation", {"latitude": 91, "longitude": 0}, "90"),
        ("geolocation", {"lat": 1, "longitude": 0}, "latitude"),
        ("proxy", "http://ada:hunter2@proxy", "[proxies.NAME]"),
    ]:
        refusal = gateway.refusal("POST", "/api/sessions", json={field: value})
        assert all(part in refusal for part in ("400 invalid_request", field, words)), refusal
        assert "hunter2" not in refusal

    session = gateway.session(gateway.new_session(locale="ZH-hant-tw"))
    usual = {"display": DISPLAY, "time_zone": "UTC", "viewport": {"width": 1280, "height": 720}}
    assert session.items() >= (usual | {"locale": "zh-Hant-TW", "geolocation": None, "proxy": None}).items()
    for field, value in NORWAY.items():
        body = {"intent": "press Tab", "session_id": session["session_id"], field: value}
        assert gateway.refusal("POST", "/run", json=body).startswith(f'409 conflict: "{field}" is fixed')
        body = {"intent": "press Tab", "browser": "brw_any", field: value}
        assert f'"{field}" is for the sandbox' in gateway.refusal("POST", "/run", json=body)


def test_a_session_keeps_the_defaults_that_it_was_made_with(own_gateway, site):
    settings = {"browser.locale": "de", "browser.time_zone": "Asia/Tokyo", "browser.display": "headless"}
    settings |= {"browser.viewport.width": 800, "sandbox.full_chromium": "/nowhere/chromium"}
    settings |= {"browser.geolocation.latitude": 1, "browser.geolocation.longitude": -2}
    site.pages["/page"] = PAGE
    wanted = {"language": "de", "number": "1,5", "hour": 21, "size": [800, 720], "place": [1, -2]}
    with own_gateway(settings=settings) as gateway:
        session_id = gateway.run(f"go to {site.url}/page?first", "completed", locale="de")["session_id"]
        assert wait_until(lambda: reports(site).get("first"), "the page has reported") == wanted

        error = gateway.run("press Tab", "failed", display="full")["error"]
        assert error["code"] == "sandbox_unavailable"
        assert "install the packages chromium and xvfb" in error["message"]

        gateway.settings |= {"browser.locale": "en-GB", "browser.time_zone": "UTC"}
        gateway.restart()
        gateway.run(f"go to {site.url}/page?again", "completed", session_id=session_id)
        assert wait_until(lambda: reports(site).get("again"), "the page has reported") == wanted


def test_scripts_and_emoji_have_glyphs_and_no_font_is_scanned_at_the_start(
    needs_root, backend, gateway, site
):
    site.pages["/letters"] = """<meta charset="utf-8"><body><script>
        const picture = letter => {
          const pen = document.createElement('canvas').getContext('2d');
          pen.font = '32px sans-serif'; pen.fillText(letter, 4, 36);
          return pen.canvas.toDataURL();
        };
        const boxes = [...'价體ね가कকਕકକகకಕകකกאب😀🦀']
          .filter(letter => picture(letter) === picture('\\u{10FFFD}'));
        document.title = `Boxes: [${boxes}]`</script>"""
    session_id = gateway.new_session()
    assert '"Boxes: []"' in gateway.tool_text(session_id, "browser_navigate", url=f"{site.url}/letters")
    # Where the system's font cache is stale, Chromium reads the fonts and writes its own.
    home = Path(f"/proc/{Sandbox(gateway, session_id).agent}/root/tmp")
    assert list(home.glob(".cache/fontconfig/*")) == []
