"""`glovebox doctor`, and what stops a start."""

import re
import subprocess

import pytest

from harness.model import Reply, call


def doctor(gateway, command="doctor"):
    arguments = [gateway.program, command, "--config", gateway.write_config()]
    result = subprocess.run(arguments, env=gateway.environment, capture_output=True, text=True, timeout=120)
    return result.returncode, result.stdout + result.stderr


def test_a_sound_setup_passes_beside_its_running_gateway_and_is_left_as_it_was(backend, own_gateway, model):
    with own_gateway(backend, {"sandbox.warm": 1}) as gateway:
        session_id = gateway.run("press Tab", "completed")["session_id"]
        before = set(gateway.data_dir.iterdir())
        model.script(Reply(call("read_sign")), "Welcome")
        status, report = doctor(gateway)
        assert status == 0, report
        topics = {line.split()[1] for line in report.splitlines() if line.startswith("ok")}
        assert topics - {"image"} == {
            "config",
            "secrets",
            "data",
            "listen",
            "backend",
            "browser",
            "display",
            "provider",
        }
        assert ("image" in topics) == (backend == "docker")
        assert set(gateway.data_dir.iterdir()) == before
        assert gateway.session(session_id)["has_sandbox"]
    assert re.search(r"claude-sonnet-5-6: It called a tool.* It spent \d+ tokens, or \$0.00", report)


@pytest.mark.parametrize(
    ("settings", "environment", "topic", "cure"),
    [
        ({"sandbox.wram": 1}, {}, "config", "sandbox.warm"),
        ({"network.ca_file": "/dev/null"}, {}, "config", "PEM"),
        ({}, {"GLOVEBOX_SECRET_OWNER_KEY": "changeme"}, "secrets", "openssl rand"),
        ({"providers.anthropic.headers.X-Key": "{{gone}}"}, {}, "secrets", "GLOVEBOX_SECRET_GONE"),
        ({"providers.anthropic.headers.X-Key": "{{owner_key}}"}, {}, "config", "own secret"),
        ({"server.data_dir": "/dev/null/data"}, {}, "data", "data_dir"),
        ({"sandbox.chromium": "/nowhere/chromium"}, {}, "backend", "[sandbox] chromium"),
        ({"sandbox.backend": "docker", "sandbox.docker_socket": "/nowhere"}, {}, "backend", "Docker"),
    ],
)
def test_a_fault_is_named_with_its_cure(own_gateway, settings, environment, topic, cure):
    status, report = doctor(own_gateway(settings=settings, environment=environment, has_model=False))
    (fault,) = [line for line in report.splitlines() if line.startswith("FAULT")]
    assert (status, fault.split()[1]) == (1, topic)
    assert cure in fault


def test_a_missing_full_display_is_named_and_is_a_fault_only_as_the_default(own_gateway):
    settings = {"sandbox.full_chromium": "/nowhere/chromium"}
    for display, verdict, status in (("headless", "note  display", 0), ("full", "FAULT backend", 1)):
        result = doctor(own_gateway(settings=settings | {"browser.display": display}, has_model=False))
        assert result[0] == status, result
        assert re.search(f"{verdict} .*/nowhere/chromium.*packages chromium and xvfb", result[1])


def test_a_missing_image_is_named_with_its_cure(needs_docker, own_gateway):
    status, report = doctor(own_gateway("docker", {"sandbox.image": "glovebox-none:test"}, has_model=False))
    assert status == 1
    assert "scripts/build-images" in report


def test_each_fallback_is_tried_and_a_missing_price_is_named(own_gateway, model):
    model.script(Reply(call("read_sign")), "Welcome")
    status, report = doctor(own_gateway(settings={"model.fallback": ["claude-retired"]}))
    assert (status, model.rejections.pop()) == (1, "model: claude-retired")
    assert re.search("FAULT provider +claude-retired: .* 404.*req_scripted.*model's name", report)
    assert re.search('note +config +The model "claude-retired" has no price', report)


def test_a_wrong_key_and_a_dead_provider_are_told_apart(own_gateway, model, closed_port):
    _, report = doctor(own_gateway(environment={"GLOVEBOX_SECRET_ANTHROPIC_API_KEY": "sk-made-up-wrong"}))
    assert "The key is refused" in report
    model.rejections.clear()
    _, report = doctor(own_gateway(settings={"providers.anthropic.url": f"http://127.0.0.1:{closed_port}"}))
    assert "did not answer" in report


@pytest.mark.parametrize(
    ("settings", "environment", "secret"),
    [
        ({}, {"GLOVEBOX_SECRET_OWNER_KEY": "hunter2"}, "hunter2"),
        ({}, {"GLOVEBOX_SECRET_OWNER_KEY": "abab" * 10}, "abab"),
        ({}, {"GLOVEBOX_SECRET_JWT_SECRET": "hunter2 and some more"}, "hunter2"),
        ({"server.owner_key": "hunter2"}, {}, "hunter2"),
        ({"model.default": "sk-ant-made-up-hunter2-0123"}, {}, "hunter2"),
        ({"providers.anthropic.headers.Authorization": "Bearer sk-made-up-hunter2-0123456"}, {}, "hunter2"),
        ({"network.proxy": "http://ada:hunter2@proxy:3128"}, {}, "hunter2"),
    ],
)
def test_a_weak_or_misplaced_secret_stops_the_start_and_is_not_shown(
    own_gateway, settings, environment, secret
):
    status, output = doctor(own_gateway(settings=settings, environment=environment), "serve")
    assert status == 1
    assert "secret" in output
    assert secret not in output
