import pytest
from deploying import Outside
from throwaway.cluster import Cluster

from harness.model import Model
from harness.site import Site


@pytest.fixture(scope="session")
def cluster():
    return Cluster()


@pytest.fixture(scope="session")
def model_server(cluster):
    """At an address that Pods have a route to, within the cluster's own network namespace."""
    with Model(host=cluster.host) as server:
        yield server


@pytest.fixture
def site(cluster):
    with Site(cluster.host) as server:
        yield server


@pytest.fixture(scope="session")
def outside(cluster):
    return Outside(cluster)


@pytest.fixture
def own_gateway(outside, tmp_path, model):
    """Makes a gateway outside the cluster. The test fails if it leaves a Pod behind."""
    usual = {"egress.allow_private": [outside.cluster.host]}
    yield lambda settings=None: outside.gateway(tmp_path / "gateway", model, usual | (settings or {}))
    left = list(outside.sandboxes())
    outside.kubectl("delete", "pods", "--all", "--force")
    assert left == []
