"""`kubectl apply -k`, with the gateway in its Pod."""

import json
import re
import socket
import ssl

import httpx
import pytest
from deploying import DeployedGateway, pod_of

from harness.gateway import DEMO_URL, OWNER_KEY, named
from harness.model import Reply, click, fill
from harness.shell import Shell
from harness.waiting import wait_until

pytestmark = pytest.mark.timeout(400)


@pytest.fixture(scope="module")
def deployed(cluster, model_server):
    gateway = DeployedGateway(cluster, model_server)
    yield gateway
    gateway.space.kubectl("delete", "statefulset", "glovebox", "--cascade=foreground")
    cluster.kubectl("delete", "namespace", "glovebox")
    cluster.reset_volume()


@pytest.fixture
def gateway(deployed, model):
    yield deployed
    deployed.delete_sessions()
    wait_until(lambda: len(deployed.space.sandboxes()) == 1, "only the warm Pod is left")


def test_an_intent_runs_in_a_pod_and_resumes_in_another(gateway, model, site):
    model.script(Reply(fill("Name", "Ada"), click("Submit")), "Signed up.", "Still here.")
    session_id = gateway.run("sign up", "completed", url=f"{site.url}/form")["session_id"]
    assert [one["name"] for one in site.submissions] == ["Ada"]
    first = pod_of(gateway, session_id)
    assert gateway.space.sandboxes()[first]["spec"]["nodeName"].startswith("node-")

    gateway.suspend(session_id)
    assert first not in gateway.space.sandboxes()
    gateway.run("and now?", "completed", session_id=session_id)
    assert "Signed up." in json.dumps(model.requests[-1]["messages"])
    assert pod_of(gateway, session_id) != first


def test_a_turn_completes_though_its_pod_is_deleted_in_an_action(gateway, model, site):
    submit = click("Submit")
    model.script(Reply(submit), "I will check.")
    site.accepting.clear()
    turn = gateway.begin("sign up", url=f"{site.url}/form")
    wait_until(lambda: site.submissions, "the form is submitted")
    gateway.space.kubectl("delete", "pod", pod_of(gateway, turn["session_id"]), "--wait=false")

    assert gateway.finish(turn)["text"] == "I will check."
    (resumed,) = named(gateway.events(turn["session_id"]), "resumed")
    assert resumed["reason"] == "The sandbox was deleted from the cluster."
    assert "outcome is unknown" in model.result_text(submit)
    assert len(site.submissions) == 1


def test_a_shell_keeps_its_files_and_reaches_only_the_door(gateway, site, cluster):
    shell = Shell(gateway)
    assert "Sign up" in shell.output(f"curl -sS {site.url}/form | tee page.html")
    gateway.suspend(shell.session_id)
    assert (
        shell.output("id -u; grep -c Submit page.html; ls /run/secrets 2>&- || echo none")
        == "65520\n1\nnone\n"
    )

    assert shell.output("git init -q; git status --short") == "?? page.html\n"
    found = shell.run("cat /proc/[0-9]*/{environ,cmdline} | tr '\\0' ' '")["stdout"]
    assert "GLOVEBOX_DOOR=" in found
    assert not re.search("door_[0-9a-f]{24}", found)
    assert shell.run("head -c1 /proc/$PPID/mem")["stderr"].endswith("Permission denied\n")

    own = gateway.space.get("pods/glovebox-0")["status"]["podIP"]
    targets = [f"{own}/8788", f"{own}/8787", f"{own}/8789", f"{cluster.host}/{site.port}"]
    targets.append(cluster.url.removeprefix("https://").replace(":", "/"))
    trying = "; ".join(f"timeout 1 bash -c ': </dev/tcp/{one}' && echo {one}" for one in targets) + "; true"
    assert shell.output(trying).split() == targets[:1]
    with cluster.policies_unenforced():
        assert shell.output(trying).split() == targets


def test_the_door_serves_nothing_else_and_takes_no_claim_twice(gateway):
    session_id = gateway.run(f"go to {DEMO_URL}", "completed")["session_id"]
    (container,) = gateway.space.sandboxes()[pod_of(gateway, session_id)]["spec"]["containers"]
    variables = {one["name"]: one["value"] for one in container["env"]}
    door = variables["GLOVEBOX_DOOR"]
    with gateway.space.cluster.policies_unenforced(), httpx.Client(verify=False, trust_env=False) as client:
        for secret in (variables["GLOVEBOX_CLAIM"], OWNER_KEY):
            for path in ("/claim", "/control", "/v1/messages", "/run", "/healthz", "/"):
                answer = client.post(f"https://{door}{path}", headers={"Authorization": f"Bearer {secret}"})
                assert (answer.status_code, answer.headers["X-Glovebox-Error"]) == (403, "unauthenticated")
        assert "speaks TLS" in client.get(f"http://{door}/claim").text
        host, port = door.split(":")
        with pytest.raises(ssl.SSLError), socket.create_connection((host, 8789)) as probe:
            ssl.create_default_context().wrap_socket(probe, server_hostname=host)
    gateway.run('fill Name with "Ada"', "completed", session_id=session_id)


def test_pods_are_restricted_and_the_account_may_do_no_more_than_it_must(gateway):
    space = gateway.space
    (pod,) = space.sandboxes().values()
    spec, (container,) = pod["spec"], pod["spec"]["containers"]
    assert (spec["automountServiceAccountToken"], spec["activeDeadlineSeconds"]) == (False, 86400)
    assert all("emptyDir" in volume for volume in spec["volumes"])
    assert container["resources"]["limits"] == {"cpu": "2", "memory": "1Gi"}
    assert OWNER_KEY not in json.dumps(pod)
    assert "sk-made-up" not in json.dumps(pod)

    # The same admission that let this Pod in refuses it with one safeguard less.
    del container["securityContext"]["capabilities"]
    copy = {"metadata": {"name": "lax"}, "spec": spec}
    refused = space.cluster.api.post("/api/v1/namespaces/glovebox/pods?dryRun=All", json=copy)
    assert 'violates PodSecurity "restricted' in refused.json()["message"]

    account = {"Impersonate-User": "system:serviceaccount:glovebox:glovebox"}
    paths = ("glovebox/pods", "glovebox/secrets", "glovebox/pods/glovebox-0/exec", "default/pods")
    answers = [space.cluster.api.get(f"/api/v1/namespaces/{path}", headers=account) for path in paths]
    assert [answer.status_code for answer in answers] == [200, 403, 403, 403]


def test_a_second_gateway_on_the_same_data_refuses_to_start(gateway):
    space = gateway.space
    space.kubectl("scale", "statefulset/glovebox", "--replicas=2")
    space.kubectl("wait", "--for=create", "pod/glovebox-1")
    wait_until(
        lambda: "Another gateway is using /data" in json.dumps(space.get("pods/glovebox-1")),
        "it is refused",
        60,
    )
    gateway.run(f"go to {DEMO_URL}", "completed")
    gateway.apply()
    space.kubectl("wait", "--for=delete", "pod/glovebox-1", "--timeout=60s")
    assert "anthropic_api_key" in space.get("secrets/glovebox")["data"]


def test_a_turn_outlives_the_gateways_pod(gateway, model):
    stall = model.stall()
    model.script("Done.")
    turn = gateway.begin("think", url=DEMO_URL)
    assert stall.reached_fault.wait(60)
    space, before = gateway.space, gateway.space.sandboxes()
    owners = {pod["metadata"]["ownerReferences"][0]["uid"] for pod in before.values()}
    assert owners == {space.get("pods/glovebox-0")["metadata"]["uid"]}
    assert all(pod["metadata"]["ownerReferences"][0]["controller"] for pod in before.values()), (
        "nodes can drain"
    )
    space.kubectl("delete", "pod", "glovebox-0")
    gateway.wait_until_ready()
    assert gateway.finish(turn)["text"] == "Done."
    assert not before.keys() & space.sandboxes().keys()
