import os
import socket
from functools import partial

import pytest

from harness.gateway import Gateway
from harness.model import Model
from harness.replicas import Replicas
from harness.sandboxes import why_no_docker
from harness.site import Site
from harness.stores import S3, WEED, Postgres

# A worker takes a file at a time. These start first, so that no worker is left with a long one at the end.
LONGEST_FILES = (
    "test_long_sessions.py",
    "test_changed_pages.py",
    "test_seeing.py",
    "test_surprises.py",
    "test_chaos.py",
    "test_failover.py",
    "test_acting.py",
    "test_turns_go_on.py",
    "test_filling.py",
    "test_sandbox_faults.py",
    "test_page_cases.py",
    "test_widget_cases.py",
    "test_selects_and_pickers.py",
    "test_applications.py",
    "test_panel.py",
    "test_faults.py",
    "test_resume.py",
    "test_contract.py",
    "test_replay.py",
    "test_approvals.py",
    "test_company_network.py",
    "test_edge.py",
)


def pytest_addoption(parser):
    parser.addoption(
        "--replicas", type=int, help="run the tests that share a gateway against so many replicas"
    )


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    if config.getoption("replicas"):
        items[:] = [
            item
            for item in items
            if "shared_gateways" in item.fixturenames and not item.get_closest_marker("one_process")
        ]
    ranks = {name: rank for rank, name in enumerate(LONGEST_FILES)}
    items.sort(key=lambda item: (ranks.get(item.path.name, len(ranks)), item.path))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"In CI nothing may be skipped: {report.longrepr[-1]}"
    return report


@pytest.fixture(scope="session")
def model_server():
    with Model() as server:
        yield server


@pytest.fixture
def model(model_server):
    """The scripted model. The test fails if the model had to reject a request."""
    model_server.reset()
    yield model_server
    assert model_server.rejections == []


@pytest.fixture
def site():
    with Site() as server:
        yield server


@pytest.fixture
def other_site():
    """On a loopback address that no gateway allows, and that no sandbox's own proxy listens on."""
    with Site("127.0.0.2") as server:
        yield server


@pytest.fixture
def closed_port():
    """A loopback port that is ours, and refuses connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture
def needs_root():
    if os.geteuid() != 0:
        pytest.skip("looking into a sandbox takes root")


@pytest.fixture
def needs_docker():
    if reason := why_no_docker():
        pytest.skip(reason)


@pytest.fixture(params=["bubblewrap", "docker"])
def backend(request):
    if request.param == "docker":
        request.getfixturevalue("needs_docker")
    return request.param


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def s3():
    if not WEED.exists():
        pytest.skip("there is no S3 server; scripts/install-s3-server installs one")
    with S3() as server:
        yield server


@pytest.fixture(scope="session")
def shared_gateways(request, tmp_path_factory, model_server):
    """Gives the one long-lived gateway of a backend."""
    started, count = {}, request.config.getoption("replicas")
    make = partial(Replicas, postgres=request.getfixturevalue("postgres"), count=count) if count else Gateway

    def gateway_for(backend):
        if backend not in started:
            started[backend] = make(
                tmp_path_factory.mktemp(backend), backend=backend, model=model_server
            ).start()
        return started[backend]

    yield gateway_for
    for gateway in started.values():
        gateway.__exit__()


@pytest.fixture
def gateway(request, shared_gateways, model):
    """A shared gateway: on each backend if the test also asks for `backend`, or else on bubblewrap."""
    backend = request.getfixturevalue("backend") if "backend" in request.fixturenames else "bubblewrap"
    shared = shared_gateways(backend)
    yield shared
    try:
        shared.check_agents_for_sanitizer_reports()
    finally:
        shared.delete_sessions()


@pytest.fixture
def own_gateway(tmp_path, model):
    """Makes a gateway for this test alone. Use it in a `with`.

    Unless its settings say so, it keeps no sandbox warm: the last one would be started for nothing.
    """
    numbers = iter(range(100))

    def make(backend="bubblewrap", settings=None, has_model=True, environment=None):
        folder = tmp_path / f"gateway{next(numbers)}"
        settings = {"sandbox.warm": 0} | (settings or {})
        return Gateway(folder, backend, model if has_model else None, settings, environment)

    return make
