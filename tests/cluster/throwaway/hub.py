"""The first process in the namespaces: starts the cluster, runs the command, and reaps orphans."""

import os
import signal
import sys
import time
import traceback
from concurrent.futures import ThreadPoolExecutor

from harness.waiting import wait_until

from . import control_plane, credentials, images, network, nodes, policy
from .cluster import Cluster
from .launch import SIGNALS, exit_status, parse_arguments
from .layout import NODES, state

GRACE_S = 5


def leave(status, message=None):
    """Ends at once. The kernel then kills all that is left in the PID namespace."""
    if message:
        print(message, file=sys.stderr, flush=True)
    os._exit(status)


def start_cluster(docker_images):
    network.set_up_hub()
    credentials.issue()
    control_plane.start_etcd()
    for node in NODES:
        nodes.create(node)
        network.connect(node)
        nodes.start_containerd(node)
    images.load_pause()
    loading = ThreadPoolExecutor().map(images.load, docker_images)
    control_plane.start_api_server()
    control_plane.start_controllers()
    for node in NODES:
        nodes.start_kubelet(node)
        nodes.start_proxy(node)
    policy.start()
    cluster = Cluster()
    cluster.reset_volume()
    list(loading)
    for node in NODES:
        nodes.wait_until_usable(node, cluster.api)
    for needed in ("serviceaccounts/default", "configmaps/kube-root-ca.crt"):
        path = f"/api/v1/namespaces/default/{needed}"
        wait_until(lambda path=path: cluster.api.get(path).is_success, f"there is {needed}", limit_s=120)


def run_command(command):
    try:
        child = os.posix_spawnp(command[0], command, os.environ, setsigdef=[signal.SIGPIPE, signal.SIGXFSZ])
    except OSError as error:
        leave(127, f"Cannot run {command[0]}: {error.strerror}")

    def terminate(*_):
        os.kill(child, signal.SIGTERM)
        signal.alarm(GRACE_S)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGALRM, lambda *_: leave(128 + signal.SIGTERM))
    signal.signal(signal.SIGTERM, terminate)
    while True:
        ended, status = os.wait()
        if ended == child:
            leave(exit_status(status))


def main():
    docker_images, command = parse_arguments()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: leave(128 + number))
    signal.signal(policy.FAILED, lambda *_: leave(1, policy.last_words()))
    signal.pthread_sigmask(signal.SIG_UNBLOCK, SIGNALS)
    began = time.monotonic()
    try:
        start_cluster(docker_images)
    except Exception:
        for log in sorted(state("logs").glob("*")):
            print(f"== {log.name}", *log.read_text().splitlines()[-8:], sep="\n", file=sys.stderr)
        leave(1, f"{traceback.format_exc()}The cluster did not start.")
    took_s = time.monotonic() - began
    print(f"The cluster is up after {took_s:.0f} s. Other shells: {state('enter')}", file=sys.stderr)
    run_command(command)


if __name__ == "__main__":
    main()
