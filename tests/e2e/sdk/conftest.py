import subprocess

import pytest

from glovebox import Glovebox
from harness.gateway import OWNER_KEY, ROOT
from sdk.relay import Relay
from sdk.shapes import OpenApi


@pytest.fixture(scope="session")
def needs_node():
    status = subprocess.run([ROOT / "scripts/install-js-tools"]).returncode
    if status == 3:
        pytest.skip("Node and tsc come from conda-forge, which takes micromamba")
    assert status == 0


@pytest.fixture
def gateway(gateway):
    """The shared gateway, which is left without the tasks, runs and batches that the test made."""
    kinds = {"batches": "batch_id", "runs": "run_id", "tasks": "name"}

    def paths():
        return [
            f"/api/{kind}/{item[key]}"
            for kind, key in kinds.items()
            for item in gateway.items(f"/api/{kind}")
        ]

    before = paths()
    yield gateway
    for path in paths():
        if path not in before:
            if not path.startswith("/api/tasks/"):
                gateway.http.post(f"{path}/cancel")
            gateway.http.delete(path).raise_for_status()


@pytest.fixture
def relay(gateway):
    with Relay(gateway) as server:
        yield server


@pytest.fixture
def client(gateway):
    with Glovebox(gateway.url, OWNER_KEY) as glovebox:
        yield glovebox


@pytest.fixture
def openapi(gateway):
    return OpenApi(gateway.http.get("/openapi.json").json())
