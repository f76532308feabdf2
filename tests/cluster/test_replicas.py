"""The overlay for replicas, on a PostgreSQL and an S3 server beside the cluster."""

import json

import pytest
from deploying import Namespace, config_text

from harness.gateway import IMAGE, IMAGE_TAG, OWNER_KEY, Gateway, named
from harness.replicas import SHARED_SECRETS, Cable
from harness.waiting import wait_until

pytestmark = pytest.mark.timeout(600)
GATEWAYS = "app.kubernetes.io/component=gateway"


@pytest.fixture
def space(cluster, postgres, s3, model):
    space, database, bucket = (
        Namespace(cluster, "replicas"),
        Cable(postgres.port, cluster.host),
        Cable(s3.port, cluster.host),
    )
    settings = {
        "storage.postgres": f"postgresql://glovebox@{cluster.host}:{database.port}/{postgres.new_database()}",
        "s3.url": f"http://{cluster.host}:{bucket.port}",
        "s3.bucket": s3.bucket,
        "sandbox.image": IMAGE,
        "sandbox.warm": 0,
        "server.drain_s": 0,
        "providers.anthropic.url": model.url,
    }
    secrets = SHARED_SECRETS | {
        "owner_key": OWNER_KEY,
        "anthropic_api_key": model.key,
        "postgres_password": postgres.password,
    }
    secrets |= {"s3_access_key": s3.access_key, "s3_secret_key": s3.secret_key}
    space.apply_overlay(
        "deploy/replicas/kubernetes",
        images=[{"name": "glovebox-gateway", "newTag": IMAGE_TAG}],
        configMapGenerator=[
            {
                "name": "glovebox",
                "behavior": "replace",
                "literals": ["glovebox.toml=" + config_text(settings)],
            }
        ],
        patches=[
            {
                "target": {"kind": "Secret"},
                "patch": json.dumps([{"op": "add", "path": "/stringData", "value": secrets}]),
            }
        ],
    )
    yield space
    space.kubectl("delete", "deployment", "glovebox", "--cascade=foreground")
    cluster.kubectl("delete", "namespace", "replicas")


def test_a_turn_outlasts_the_eviction_of_its_replica(space, cluster, model, tmp_path):
    space.kubectl("rollout", "status", "deployment/glovebox", "--timeout=240s")
    pods = space.get("pods", labelSelector=GATEWAYS)["items"]
    assert len({pod["spec"]["nodeName"] for pod in pods}) == 2
    first = Gateway(tmp_path / "first").connect(f"http://{pods[0]['status']['podIP']}:8787")
    service = Gateway(tmp_path / "service").connect(
        f"http://{space.get('services/glovebox')['spec']['clusterIP']}:8787"
    )
    service.http.headers["Connection"] = "close"
    stall = model.stall()
    model.script("Finished elsewhere.")
    turn = first.begin("take long")
    assert stall.reached_fault.wait(90)
    file = f"/api/sessions/{turn['session_id']}/files/a"
    service.http.put(file, content=b"shared").raise_for_status()

    def evict(pod):
        name = pod["metadata"]["name"]
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
        return cluster.api.post(
            f"/api/v1/namespaces/replicas/pods/{name}/eviction", json=eviction
        ).status_code

    wait_until(lambda: evict(pods[0]) == 201, "the budget allows one eviction")
    assert evict(pods[1]) == 429
    model.wait_for_requests(2)
    assert service.finish(turn)["text"] == "Finished elsewhere."
    assert len(named(service.events(turn["session_id"]), "resumed")) == 1
    assert service.http.get(file).content == b"shared"
