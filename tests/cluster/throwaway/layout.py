"""Where things are, on the cluster's network and in its folder."""

import json
import os
from pathlib import Path

HUB = "10.213.0.1"
API_PORT = 6443
URL = f"https://{HUB}:{API_PORT}"
NODE_ADDRESSES = {"node-1": "10.213.0.11", "node-2": "10.213.0.12"}
POD_RANGES = {"node-1": "10.214.1.0/24", "node-2": "10.214.2.0/24"}
NODES = list(NODE_ADDRESSES)
ALL_PODS = "10.214.0.0/16"
SERVICES = "10.215.0.0/16"
API_SERVICE = "10.215.0.1"
PAUSE_IMAGE = "localhost/pause:rig"


def state(*parts):
    return Path(os.environ["CLUSTER_DIR"], *parts)


def write(path, content):
    """Writes text as it is and anything else as JSON, which is also YAML. Returns the path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path
