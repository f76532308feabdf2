"""Glovebox on the cluster, from deploy/kubernetes: with the gateway in a Pod, or outside beside the tests."""

import json
import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

import httpx

from harness.gateway import IMAGE, IMAGE_TAG, OWNER_KEY, ROOT, Gateway
from harness.sandboxes import sandbox_ids
from harness.waiting import wait_until


class Namespace:
    def __init__(self, cluster, name):
        self.cluster, self.name = cluster, name

    def kubectl(self, *arguments, input=None):
        return self.cluster.kubectl("--namespace", self.name, *arguments, input=input)

    def apply_overlay(self, manifests="deploy/kubernetes", **kustomization):
        with tempfile.TemporaryDirectory() as folder:
            base = os.path.relpath(ROOT / manifests, folder)
            overlay = {"namespace": self.name, "resources": [base]} | kustomization
            Path(folder, "kustomization.yaml").write_text(json.dumps(overlay))
            self.cluster.kubectl("apply", "-k", folder)

    @contextmanager
    def having(self, api_version, kind, **fields):
        manifest = {"apiVersion": api_version, "kind": kind, "metadata": {"name": "test"}, **fields}
        self.kubectl("create", "-f", "-", input=json.dumps(manifest))
        try:
            yield
        finally:
            self.kubectl("delete", kind, "test")

    @contextmanager
    def quota_of(self, pods):
        with self.having("v1", "ResourceQuota", spec={"hard": {"pods": pods}}):
            wait_until(lambda: self.get("resourcequotas/test")["status"].get("used"), "the quota is counted")
            yield

    def get(self, path, **parameters):
        response = self.cluster.api.get(f"/api/v1/namespaces/{self.name}/{path}", params=parameters)
        return response.raise_for_status().json()

    def sandboxes(self):
        pods = self.get("pods", labelSelector="app.kubernetes.io/component=sandbox")["items"]
        return {pod["metadata"]["name"]: pod for pod in pods}


def pod_of(gateway, session_id):
    return "glovebox-" + sandbox_ids(gateway, session_id)[-1].replace("_", "-")


def config_text(settings):
    return "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())


class DeployedGateway(Gateway):
    """The StatefulSet, reached through its Service."""

    def __init__(self, cluster, model):
        self.space = Namespace(cluster, "glovebox")
        self.settings = {
            "sandbox.image": IMAGE,
            "sandbox.warm": 1,
            "server.drain_s": 0,
            "providers.anthropic.url": model.url,
            "egress.allow": [],
            "egress.allow_private": [cluster.host],
            "limits.requests_per_minute": 0,
        }
        self.apply()
        secrets = {"stringData": {"owner_key": OWNER_KEY, "anthropic_api_key": model.key}}
        self.space.kubectl(
            "patch", "secret", "glovebox", "--patch-file", "/dev/stdin", input=json.dumps(secrets)
        )
        self.space.kubectl("rollout", "restart", "statefulset/glovebox")
        self.space.kubectl("rollout", "status", "statefulset/glovebox", "--timeout=150s")
        self.url = f"http://{self.space.get('services/glovebox')['spec']['clusterIP']}:8787"
        headers = {"Authorization": f"Bearer {OWNER_KEY}", "Connection": "close"}
        self.http = httpx.Client(base_url=self.url, headers=headers, timeout=90, trust_env=False)
        self.wait_until_ready()

    def apply(self):
        config = {
            "name": "glovebox",
            "behavior": "replace",
            "literals": ["glovebox.toml=" + config_text(self.settings)],
        }
        self.space.apply_overlay(
            images=[{"name": "glovebox-gateway", "newTag": IMAGE_TAG}], configMapGenerator=[config]
        )

    def wait_until_ready(self):
        def is_ready():
            try:
                return self.http.get("/readyz", timeout=2).is_success
            except httpx.TransportError:
                return False

        wait_until(is_ready, "the gateway is ready", 120)

    @property
    def log(self):
        return self.space.kubectl("logs", "glovebox-0")


class Outside(Namespace):
    """The same Role, policy and quota, for gateways that run beside the tests."""

    def __init__(self, cluster):
        super().__init__(cluster, "outside")
        without = [
            {"apiVersion": version, "kind": kind, "metadata": {"name": "glovebox"}, "$patch": "delete"}
            for version, kind in (("apps/v1", "StatefulSet"), ("v1", "PersistentVolumeClaim"))
        ]
        to_door = [
            {
                "op": "replace",
                "path": "/spec/egress/0/to",
                "value": [{"ipBlock": {"cidr": f"{cluster.host}/32"}}],
            }
        ]
        patches = [{"patch": json.dumps(one), "target": {"kind": one["kind"]}} for one in without]
        patches.append({"patch": json.dumps(to_door), "target": {"name": "glovebox-sandbox"}})
        self.apply_overlay(patches=patches)
        self.kubectl("wait", "--for=create", "serviceaccount/default")
        self.kubectl("wait", "--for=jsonpath={.status.used.pods}", "resourcequota/glovebox-sandboxes")
        self.token = self.kubectl("create", "token", "glovebox", "--duration=24h")

    def settings(self):
        return {
            "kubernetes.url": self.cluster.url,
            "kubernetes.ca_file": str(self.cluster.ca_file),
            "kubernetes.token_file": "cluster_token",
            "kubernetes.namespace": self.name,
            "kubernetes.door_host": self.cluster.host,
        }

    def gateway(self, folder, model, settings=None):
        gateway = Gateway(folder, "kubernetes", model, self.settings() | (settings or {}))
        (gateway.secrets_dir / "cluster_token").write_text(self.token)
        return gateway
