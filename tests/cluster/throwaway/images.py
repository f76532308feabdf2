"""The images that the nodes have. There is no registry to pull from."""

import hashlib
import io
import json
import shutil
import tarfile
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .layout import NODES, PAUSE_IMAGE, state
from .nodes import containerd_socket
from .programs import run


def on_all_nodes(*arguments):
    def ctr(node):
        run("ctr", "--address", containerd_socket(node), "--namespace", "k8s.io", "images", *arguments)

    with ThreadPoolExecutor() as pool:
        list(pool.map(ctr, NODES))


def full_name(name):
    """Expands a name as Docker and kubelet do, and ctr does not."""
    first, slash, _ = name.partition("/")
    if not slash:
        name = f"docker.io/library/{name}"
    elif first != "localhost" and "." not in first and ":" not in first:
        name = f"docker.io/{name}"
    return name if ":" in name.rpartition("/")[2] else f"{name}:latest"


def load(docker_image):
    with tempfile.TemporaryDirectory(dir=state()) as folder:
        run("docker", "save", "--output", f"{folder}/image.tar", docker_image)
        on_all_nodes("import", f"{folder}/image.tar")


def archive(files):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as tar:
        for name, data in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(data), 0o755
            tar.addfile(entry, io.BytesIO(data))
    return content.getvalue()


def load_pause():
    layer = archive({"catatonit": Path(shutil.which("catatonit")).read_bytes()})
    config = {
        "os": "linux",
        "architecture": run("dpkg", "--print-architecture").strip(),
        "config": {"Entrypoint": ["/catatonit", "-P"], "User": "65535:65535"},
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]},
    }
    manifest = [{"Config": "config.json", "RepoTags": [PAUSE_IMAGE], "Layers": ["layer.tar"]}]
    documents = {"config.json": json.dumps(config).encode(), "manifest.json": json.dumps(manifest).encode()}
    state("pause.tar").write_bytes(archive({"layer.tar": layer, **documents}))
    on_all_nodes("import", state("pause.tar"))
