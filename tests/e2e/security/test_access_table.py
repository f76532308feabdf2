"""Every route against every kind of caller who must not get through."""

import re
from types import SimpleNamespace

import pytest

from extension.wire import greet
from harness.gateway import DEMO_URL, named
from harness.model import Reply, call, fill
from harness.site import Site
from harness.waiting import wait_until

ALL_GRANTS = [
    "intent",
    "sandbox",
    "tab",
    "evaluate",
    "shell",
    "script",
    "files",
    "private_network",
    "cdp",
    "tokens",
    "metrics",
    "admin",
]
PUBLIC = {"GET /healthz", "HEAD /healthz", "GET /readyz", "HEAD /readyz", "GET /openapi.json"}
# Their key is in a message, and the extension's and the console's tests cover them.
WEBSOCKETS = ["GET /api/browsers/connect", "GET /api/sessions/{session_id}/live"]
# The tests of attaching and of the company's sign-in cover these.
OTHER_WAYS_IN = [
    "GET /api/sessions/{session_id}/cdp",
    "GET /.well-known/oauth-protected-resource",
    "GET /.well-known/oauth-protected-resource/mcp",
    "GET /api/sign-in",
    "POST /api/sign-in",
]
TO_RUN = ["intent", "sandbox"]
SESSION = "/api/sessions/{session_id}"
GO_ON = {"intent": "hi", "session_id": "{session_id}"}

# The grants that a route needs, and what another caller gets for the victim's things: a status, "nothing" in
# a list, or None where the route names nothing of anyone's.
TABLE = {
    "POST /run": (["intent", "sandbox"], 404, GO_ON),
    "POST /stream": (["intent", "sandbox"], 404, GO_ON),
    "POST /mcp": (["sandbox"], None),
    "DELETE /mcp": ([], None),
    "POST /api/sessions": (["sandbox"], None),
    "GET /api/sessions": ([], "nothing"),
    f"GET {SESSION}": ([], 404),
    f"DELETE {SESSION}": ([], 404),
    f"GET {SESSION}/turns/{{turn_id}}": ([], 404),
    f"GET {SESSION}/events": ([], 404),
    f"GET {SESSION}/screenshots/{{call_id}}": ([], 404),
    f"POST {SESSION}/cancel": ([], 404),
    f"POST {SESSION}/suspend": ([], 404),
    f"POST {SESSION}/tools/{{name}}": (["sandbox"], 404),
    f"GET {SESSION}/files": (["files"], 404),
    f"GET {SESSION}/files/{{path}}": (["files"], 404),
    f"PUT {SESSION}/files/{{path}}": (["files"], 404),
    f"POST {SESSION}/cdp": (["cdp"], 404),
    f"POST {SESSION}/task": (TO_RUN, 404),
    "GET /api/tasks": ([], "nothing"),
    "PUT /api/tasks/{name}": (TO_RUN, None),
    "GET /api/tasks/{name}": ([], 404),
    "DELETE /api/tasks/{name}": ([], 404),
    "GET /api/tasks/{name}/versions": ([], 404),
    "POST /api/tasks/{name}/runs": (TO_RUN, 404),
    "POST /api/tasks/{name}/batches": (TO_RUN, 404, {"inputs": [{}]}),
    "GET /api/runs": ([], "nothing"),
    "GET /api/runs/{run_id}": ([], 404),
    "DELETE /api/runs/{run_id}": ([], 404),
    "POST /api/runs/{run_id}/cancel": ([], 404),
    "GET /api/batches": ([], "nothing"),
    "GET /api/batches/{batch_id}": ([], 404),
    "DELETE /api/batches/{batch_id}": ([], 404),
    "GET /api/batches/{batch_id}/results": ([], 404),
    "POST /api/batches/{batch_id}/cancel": ([], 404),
    "POST /api/batches/{batch_id}/retry": (TO_RUN, 404),
    "GET /api/webhooks/secret": (["intent"], None),
    "GET /api/webhooks/deliveries": ([], "nothing"),
    "POST /api/webhooks/deliveries/{delivery_id}/retry": (["intent"], 404),
    "GET /api/browsers": (["tab"], "nothing"),
    "GET /api/approvals": ([], "nothing"),
    "POST /api/approvals/{approval_id}": ([], 404, {"approve": True}),
    "GET /api/questions": ([], "nothing"),
    "POST /api/questions/{question_id}": (["intent"], 404, {"answer": "Yes"}),
    "GET /api/profiles": ([], "nothing"),
    "DELETE /api/profiles/{name}": ([], 404),
    "GET /api/recordings": ([], "nothing"),
    "DELETE /api/recordings/{recording_id}": ([], 404),
    "POST /api/keys": (["admin"], None),
    "GET /api/keys": (["admin"], 403),
    "DELETE /api/keys/{key_id}": (["admin"], 403),
    "POST /api/keys/{key_id}/rotate": (["admin"], 403),
    "POST /api/tokens": (["tokens"], None),
    "GET /api/usage": ([], "nothing"),
    "GET /api/audit": (["admin"], 403),
    "POST /api/models/check": (["admin"], 403),
    "GET /api/me": ([], None),
    "GET /api/sandboxes": (["admin"], 403),
    "GET /api/sandboxes/{sandbox_id}": (["admin"], 403),
    "GET /api/admin/sessions": (["admin"], 403),
    "POST /api/admin/sessions/{session_id}/cancel": (["admin"], 403),
    "DELETE /api/admin/sessions/{session_id}": (["admin"], 403),
    "GET /metrics": (["metrics"], None),
}
STAND_INS = {"sandbox": "tab", "metrics": "admin"}


@pytest.fixture(scope="module")
def world(shared_gateways, model_server):
    """A subject with one of everything, and the callers who must not reach it."""
    owner, site = shared_gateways("bubblewrap"), Site()
    site.pages["/gone"] = (410, "", {})
    key = owner.new_key(ALL_GRANTS[:-1])
    victim = key.new_token("victim")
    extension, _ = greet(victim)
    model_server.script(Reply(fill("Name", "Ada")), "Hello.")
    session_id = victim.run(
        "hi", "completed", url=DEMO_URL, profile="browser_snapshot", replay=True, screenshots=True
    )["session_id"]
    (recording,) = victim.items("/api/recordings")
    victim.http.put(f"/api/sessions/{session_id}/files/a.txt", content=b"mine").raise_for_status()
    task = {"steps": [{"intent": "press Tab", "url": DEMO_URL}], "webhook": {"url": f"{site.url}/gone"}}
    victim.http.put("/api/tasks/browser_snapshot", json=task).raise_for_status()
    run = victim.http.post("/api/tasks/browser_snapshot/runs?wait_s=60", json={}).json()
    batch = victim.http.post("/api/tasks/browser_snapshot/batches?wait_s=60", json=[{}]).json()
    wait_until(
        lambda: [one["status"] for one in victim.items("/api/webhooks/deliveries")] == ["failed"] * 2,
        "both messages are given up",
    )
    site.__exit__()
    delivery = victim.items("/api/webhooks/deliveries")[0]
    turn = victim.begin("click Submit", session_id=session_id, confirm="all")
    (approval,) = wait_until(lambda: victim.items("/api/approvals"), "the approval waits")
    model_server.script(Reply(call("ask_user", question="Which?")))
    victim.begin("choose", interactive=True)
    (question,) = wait_until(lambda: victim.items("/api/questions"), "the question waits")
    call_id = named(victim.events(session_id), "tool_result")[0]["call_id"]
    victim.http.get(f"/api/sessions/{session_id}/screenshots/{call_id}").raise_for_status()
    sandbox = owner.items("/api/sandboxes", session_id=session_id)[0]
    revoked = owner.new_key(ALL_GRANTS)
    orphan = revoked.new_token("orphan")
    owner.http.delete(f"/api/keys/{revoked.key_id}").raise_for_status()
    other_key = owner.new_key(ALL_GRANTS[:-1])
    yield SimpleNamespace(
        owner=owner,
        key=key,
        victim=victim,
        unknown=[owner.acting_as(None), owner.acting_as("gbx_" + "0" * 64), revoked, orphan],
        others=[other_key, other_key.new_token("victim"), key.new_token("neighbour")],
        ids=recording
        | sandbox
        | turn
        | approval
        | {"run_id": run["run_id"], "batch_id": batch["batch_id"], "delivery_id": delivery["delivery_id"]}
        | {"question_id": question["question_id"]}
        | {"call_id": call_id, "key_id": key.key_id, "name": "browser_snapshot", "path": "a.txt"},
    )
    assert victim.items("/api/approvals") == [approval], "nobody else touched it"
    assert victim.items("/api/questions") == [question]
    assert victim.http.get(f"/api/sessions/{session_id}/files/a.txt").content == b"mine"
    extension.close()
    owner.http.delete(f"/api/keys/{key.key_id}").raise_for_status()


def send(caller, route, world):
    method, path = route.split()
    body = (*TABLE[route], {})[2]
    body = {
        name: value.format(**world.ids) if isinstance(value, str) else value for name, value in body.items()
    }
    return caller.http.request(method, path.format(**world.ids), json=body or None)


def test_every_route_has_a_row(gateway):
    # A unit test holds the description to the gateway's own table of routes.
    described = {
        f"{method.upper()} {path}": operation.get("security", [{"key": []}])
        for path, item in gateway.http.get("/openapi.json").json()["paths"].items()
        for method, operation in item.items()
        if method != "parameters"
    }
    expected = dict.fromkeys([*PUBLIC, *WEBSOCKETS, *OTHER_WAYS_IN], [])
    for route, (grants, *_) in TABLE.items():
        others = [STAND_INS.get(grant, grant) for grant in grants]
        expected[route] = [{"key": grants}] + [{"key": others}] * (others != grants)
    assert described == expected


@pytest.mark.parametrize("route", sorted(PUBLIC))
def test_a_public_route_needs_no_key(gateway, route):
    assert gateway.acting_as(None).http.request(*route.split()).status_code == 200


@pytest.mark.parametrize("route", TABLE)
def test_no_key_a_wrong_one_a_revoked_one_and_its_token_get_401(world, route):
    assert [send(caller, route, world).status_code for caller in world.unknown] == [401] * 4


@pytest.mark.parametrize(
    ("route", "grant"), [(route, grant) for route, row in TABLE.items() for grant in row[0]]
)
def test_a_missing_grant_gets_403_and_is_named(world, route, grant):
    lacking = {grant, STAND_INS.get(grant)}
    response = send(
        world.owner.new_key([other for other in ALL_GRANTS if other not in lacking]), route, world
    )
    assert response.status_code == 403
    assert re.findall(r'"(\w+)"', response.json()["error"]["message"]) == [grant]


@pytest.mark.parametrize("route", [route for route, row in TABLE.items() if row[1]])
def test_another_key_or_subject_gets_nothing(world, route):
    expected = TABLE[route][1]
    for caller in world.others:
        response = send(caller, route, world)
        if expected == "nothing":
            assert response.json()["items"] == []
        else:
            assert response.status_code == expected
    if expected == "nothing":
        assert (
            send(world.victim, route, world).json()["items"]
            == send(world.key, route, world).json()["items"]
            != []
        )


def test_filters_do_not_reach_past_the_caller(world):
    for caller in world.others:
        assert caller.items("/api/usage", key_id=world.key.key_id, subject="victim") == []
        assert caller.http.delete("/api/profiles/browser_snapshot?subject=victim").status_code == 404
