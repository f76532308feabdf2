"""The running cluster, as a command under scripts/cluster sees it."""

import json
import shutil
import time
from contextlib import contextmanager
from datetime import datetime

from harness.waiting import wait_until

from . import control_plane, credentials, images, network, nodes, policy
from .layout import HUB, NODES, URL, state
from .programs import Daemon, run


class Cluster:
    url, host, nodes = URL, HUB, NODES

    def __init__(self):
        self.ca_file, self.volume_folder = credentials.ca_file(), state("volume")
        self.api = credentials.admin_client()

    def kubectl(self, *arguments, input=None):
        return run("kubectl", f"--kubeconfig={credentials.kubeconfig('admin')}", *arguments, input=input)

    def load_image(self, docker_image):
        images.load(docker_image)

    def tag_image(self, existing, new):
        images.on_all_nodes("tag", "--force", images.full_name(existing), images.full_name(new))

    def remove_image(self, name):
        images.on_all_nodes("remove", images.full_name(name))

    def install_seccomp_profile(self, path, name):
        """Makes a file the profile that a Pod's `localhostProfile: name` means."""
        for node in NODES:
            target = nodes.seccomp_folder(node) / name
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target)

    def reset_volume(self):
        """Makes the one PersistentVolume empty and free to bind. Its last claim must be deleted first."""
        self.kubectl("delete", "persistentvolume", "rig", "--ignore-not-found", "--timeout=60s")
        shutil.rmtree(self.volume_folder, ignore_errors=True)
        self.volume_folder.mkdir()
        self.volume_folder.chmod(0o777)
        on_first_node = {"key": "kubernetes.io/hostname", "operator": "In", "values": NODES[:1]}
        spec = {
            "capacity": {"storage": "10Gi"},
            "accessModes": ["ReadWriteOnce"],
            "local": {"path": str(self.volume_folder)},
            "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [on_first_node]}]}},
        }
        volume = {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "rig"}, "spec": spec}
        self.kubectl("create", "--filename=-", input=json.dumps(volume))

    @contextmanager
    def api_server_away(self):
        Daemon("kube-apiserver").kill()
        try:
            yield
        finally:
            control_plane.start_api_server()

    @contextmanager
    def node_cut_off(self, name):
        network.cut(name)
        try:
            yield
        finally:
            network.mend(name)
            mended = time.time()
            # A node may still read as ready from before the cut.
            wait_until(lambda: self._last_heartbeat(name) > mended, f"{name} is heard again", limit_s=120)
            nodes.wait_until_usable(name, self.api)

    @contextmanager
    def policies_unenforced(self):
        policy.stop()
        try:
            yield
        finally:
            policy.start()

    def _last_heartbeat(self, node):
        lease = self.api.get(f"/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/{node}")
        return datetime.fromisoformat(lease.raise_for_status().json()["spec"]["renewTime"]).timestamp()
