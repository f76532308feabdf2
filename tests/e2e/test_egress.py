"""The browser's way out. Every server here is the test's own, on loopback."""

import pytest

from harness.site import Site


def test_a_private_address_is_refused_with_the_setting_that_would_allow_it(own_gateway, site):
    with own_gateway(settings={"egress.allow": ["*"], "egress.allow_private": []}) as gateway:
        for host in ("127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]", "app.localhost"):
            error = gateway.run(f"go to http://{host}:{site.port}/form", "failed")["error"]
            assert "allow_private" in error["message"]
    assert site.visits == []


def test_allow_private_holds_to_its_port(own_gateway, site):
    with (
        Site() as neighbour,
        own_gateway(settings={"egress.allow_private": [f"localhost:{site.port}"]}) as gateway,
    ):
        session_id = gateway.run(f"go to localhost:{site.port}/form", "completed")["session_id"]
        gateway.run(f"go to localhost:{neighbour.port}/form", "failed", session_id=session_id)
        assert neighbour.visits == []


@pytest.mark.core
def test_redirects_subresources_and_websockets_are_checked_too(backend, gateway, site, other_site):
    site.pages["/away"] = (302, "", {"Location": f"{other_site.url}/form"})
    site.pages["/page"] = f"""<body><script>
        const failed = (thing) => new Promise((done) => {{ thing.onerror = done; }});
        const image = Object.assign(new Image(), {{src: "{other_site.url}/a.png"}});
        const socket = new WebSocket("ws://127.0.0.2:{other_site.port}/");
        Promise.all([failed(image), failed(socket)])
            .then(() => document.body.append("Both failed"));</script>"""
    session_id = gateway.run(f"go to {site.url}/page", "completed")["session_id"]
    gateway.tool_text(session_id, "browser_wait", text="Both failed")
    error = gateway.run(f"go to {site.url}/away", "failed", session_id=session_id)["error"]
    assert f"127.0.0.2:{other_site.port} is blocked" in error["message"]
    assert other_site.visits == []


def test_a_request_narrows_the_list_and_never_widens_it(gateway, site, other_site):
    done = gateway.run(f"go to {site.url}/form", "failed", allowed_domains=["127.0.0.2"])
    assert "allowed_domains" in done["error"]["message"]
    gateway.run(f"go to {other_site.url}/form", "failed", session_id=done["session_id"])
    assert site.visits == other_site.visits == []


def test_a_site_never_sees_the_doors_token(gateway, site):
    gateway.run("click Submit", "completed", url=f"{site.url}/form")
    assert len(site.visits) >= 2
    assert not any("door_" in str(visit.headers) for visit in site.visits)


def test_the_model_is_told_what_was_blocked(gateway, site, other_site):
    site.pages["/page"] = f"""<button onclick="fetch('{other_site.url}/data')">Load</button>"""
    session_id = gateway.run(f"go to {site.url}/page", "completed")["session_id"]
    assert f"127.0.0.2:{other_site.port} is blocked" in gateway.tool_text(
        session_id, "browser_click", target="Load"
    )
