"""`glovebox serve`: its config, its secrets and its data folder."""

import sqlite3
import stat
import subprocess
import tomllib
from contextlib import closing

import httpx
import pytest

from harness.gateway import BUILD, ROOT
from harness.sandboxes import containers


def failed_start(gateway):
    gateway.spawn()
    with gateway.process:
        assert gateway.process.wait(60) == 1
    return gateway.log


def test_it_needs_no_file_and_makes_its_own_secrets(tmp_path):
    environment = {
        "HOME": str(tmp_path),
        "GLOVEBOX_SERVER_LISTEN": "127.0.0.1:0",
        "GLOVEBOX_SANDBOX_WARM": "0",
    }
    environment |= {
        "GLOVEBOX_SERVER_SECRETS_DIR": str(tmp_path / "none"),
        "GLOVEBOX_SANDBOX_BACKEND": "bubblewrap",
    }
    environment |= {"ANTHROPIC_API_KEY": "sk-made-up-and-not-meant-for-it"}
    data = tmp_path / ".local/state/glovebox"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([BUILD / "glovebox", "serve"], env=environment, **pipes) as process:
        try:
            url = process.stdout.readline().split()[-1]
            key = (data / "owner_key").read_text().strip()
            with httpx.Client(
                headers={"Authorization": f"Bearer {key}"}, trust_env=False, timeout=60
            ) as http:
                assert (
                    http.post(f"{url}/run", json={"intent": "hi"}).json()["error"]["code"] == "no_model_key"
                )
        finally:
            process.terminate()
        log = process.stderr.read()
    for name in ("owner_key", "jwt_secret", "storage_key", "glovebox.db"):
        assert stat.S_IMODE((data / name).stat().st_mode) == 0o600
    assert str(data / "owner_key") in log
    assert key not in log


@pytest.mark.parametrize(
    ("settings", "environment", "words"),
    [
        ({"sandbox.wram": 1}, {}, 'line 14: "sandbox.wram" is an unknown key. Did you mean "sandbox.warm"'),
        ({"server.allowed_origins": ["*"]}, {}, "Name each origin in full"),
        ({"providers.anthropic.api_key": "sk-made-up"}, {}, "A secret is never a setting"),
        ({"oidc.issuer": "http://8.8.8.8"}, {}, "write it with https://"),
        ({}, {"GLOVEBOX_SANDBOX_WARM": "two"}, "GLOVEBOX_SANDBOX_WARM"),
    ],
)
def test_a_bad_setting_stops_the_start(own_gateway, settings, environment, words):
    log = failed_start(own_gateway(settings=settings, environment=environment))
    assert words in log
    assert "sk-made-up" not in log


@pytest.mark.one_process
def test_a_second_gateway_on_the_same_data_or_port_is_refused(own_gateway, gateway):
    assert "Another gateway" in failed_start(own_gateway(settings={"server.data_dir": str(gateway.data_dir)}))
    taken = gateway.url.removeprefix("http://")
    assert "[server] listen" in failed_start(own_gateway(settings={"server.listen": taken}))


@pytest.mark.core
def test_a_stop_while_sandboxes_are_starting_is_clean(backend, own_gateway):
    with own_gateway(backend, {"sandbox.warm": 4}) as gateway:
        gateway.stop()
        assert backend != "docker" or containers(gateway) == []


def test_a_database_from_a_newer_version_is_refused_untouched(own_gateway):
    gateway = own_gateway()
    gateway.data_dir.mkdir()
    file = gateway.data_dir / "glovebox.db"
    with closing(sqlite3.connect(file)) as database:
        database.execute("PRAGMA user_version = 999")
    before = file.read_bytes()
    assert "newer Glovebox" in failed_start(gateway)
    assert file.read_bytes() == before


def test_the_sample_config_shows_real_keys(own_gateway):
    gateway = own_gateway()
    section, shown = "", {}
    for line in (ROOT / "config/glovebox.toml").read_text().splitlines():
        if line.startswith("["):
            section = line.strip("[]")
        elif line.startswith("# ") and " = " in line:
            shown |= {f"{section}.{key}": value for key, value in tomllib.loads(line[2:]).items()}
    assert len(shown) > 10
    gateway.settings = shown | gateway.settings
    with gateway:
        assert gateway.http.get("/readyz").status_code == 200
