"""The probe, the credentials, and what the operator can add to a Pod."""

import ssl
import subprocess

import pytest
import trustme
from deploying import pod_of

from harness.gateway import DEMO_URL, ROOT
from harness.model import Reply, click
from harness.shell import Shell
from harness.site import Site

pytestmark = pytest.mark.timeout(400)

OPEN_DEMO = {"intent": f"go to {DEMO_URL}"}


def doctor(gateway):
    command = [gateway.program, "doctor", "--config", gateway.write_config()]
    return subprocess.run(command, env=gateway.environment, capture_output=True, text=True).stdout


def test_the_gateway_refuses_a_cluster_that_enforces_no_policy_unless_that_is_accepted(own_gateway, cluster):
    gateway = own_gateway()
    with cluster.policies_unenforced():
        gateway.spawn()
        assert gateway.process.communicate(timeout=120)[0] == ""
        assert gateway.process.returncode == 1
        assert "no NetworkPolicy holds sandboxes in" in gateway.log
        assert "accept_open_network" in gateway.log

        gateway.settings["kubernetes.accept_open_network"] = True
        with gateway:
            gateway.run(**OPEN_DEMO, expect="completed")
            assert "accept_open_network is set" in gateway.log


def test_no_sandbox_starts_once_the_policy_has_stopped_holding(own_gateway, cluster):
    with own_gateway({"sandbox.warm": 0, "sandbox.queue_s": 120}) as gateway:
        with cluster.policies_unenforced():
            turn = gateway.begin(**OPEN_DEMO)
            gateway.wait_for_log("found that no NetworkPolicy holds it in")
            assert "sandbox attached" not in gateway.log
        assert gateway.finish(turn)["status"] == "completed"


def test_a_probe_that_reaches_nothing_proves_nothing(own_gateway):
    with own_gateway({"kubernetes.door_port": 8790}) as gateway:
        assert "8790 cannot be reached" in gateway.refusal("POST", "/run", json=OPEN_DEMO)


def test_doctor_names_what_is_wrong_with_the_credentials(own_gateway, outside, tmp_path):
    gateway = own_gateway()
    (gateway.secrets_dir / "anthropic_api_key").unlink()
    (gateway.secrets_dir / "wrong").write_text("made-up")
    trustme.CA().cert_pem.write_to_path(tmp_path / "other.pem")
    usual = gateway.settings
    for key, value, words in (
        ("token_file", "wrong", '401 "Unauthorized". Check [kubernetes] token_file'),
        ("token_file", "absent", "there is no token"),
        ("ca_file", str(tmp_path / "other.pem"), "SSL certificate problem"),
        ("namespace", "default", "give the account the Role"),
        ("runtime_class", "absent", 'RuntimeClass \\"absent\\" not found'),
        ("seccomp_profile", "absent.json", "absent.json"),
        ("node_selector", ["pool=none"], "0/2 nodes are available"),
        ("namespace", outside.name, "A sandbox started on kubernetes"),
    ):
        gateway.settings = usual | {f"kubernetes.{key}": value}
        assert words in doctor(gateway)


def test_with_the_seccomp_profile_chromium_has_its_own_sandbox(own_gateway, outside, cluster):
    cluster.install_seccomp_profile(ROOT / "container/seccomp.json", "glovebox.json")
    settings = {"kubernetes.seccomp_profile": "glovebox.json", "kubernetes.runtime_class": "test"}
    with outside.having("node.k8s.io/v1", "RuntimeClass", handler="runc"), own_gateway(settings) as gateway:
        pod = pod_of(gateway, gateway.run(**OPEN_DEMO, expect="completed")["session_id"])
        assert outside.sandboxes()[pod]["spec"]["runtimeClassName"] == "test"
        namespaces = outside.kubectl("exec", pod, "--", "sh", "-c", "grep -h NSpid /proc/[0-9]*/status")
        assert any(len(line.split()) > 2 for line in namespaces.splitlines())


def test_the_companys_authority_reaches_browser_and_shell(own_gateway, cluster, tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "company.pem")
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(cluster.host).configure_cert(tls)
    with (
        Site(cluster.host, tls) as site,
        own_gateway({"network.ca_file": str(tmp_path / "company.pem")}) as gateway,
    ):
        shell = Shell(gateway)
        assert "Sign up" in gateway.tool_text(shell.session_id, "browser_navigate", url=f"{site.url}/form")
        assert "Sign up" in shell.output(f"curl -sS {site.url}/form")


def test_the_claude_code_engine_runs_in_a_pod(own_gateway, model, site):
    model.script(Reply(click("Submit")), "Signed up.")
    with own_gateway() as gateway:
        gateway.run("sign up", "completed", url=f"{site.url}/form", engine="claude-code")
    assert len(site.submissions) == 1


def test_the_full_display_runs_in_a_pod_as_the_default_and_gives_way_to_headless(own_gateway, site):
    site.pages["/clock"] = "<body><script>document.title = new Date('2031-01-01T12:00Z').getHours()</script>"
    with own_gateway({"browser.display": "full", "browser.time_zone": "Asia/Tokyo"}) as gateway:
        for fields, agent in (({}, " Chrome/"), ({"display": "headless"}, " HeadlessChrome/")):
            session_id = gateway.new_session(**fields)
            assert 'Title: "21"' in gateway.tool_text(session_id, "browser_navigate", url=f"{site.url}/clock")
            assert agent in site.visits_to("/clock")[-1].headers["User-Agent"]
            assert not gateway.tool(session_id, "browser_screenshot")["isError"]
