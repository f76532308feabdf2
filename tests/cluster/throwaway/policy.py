"""Stands in for a network plugin that enforces NetworkPolicy, since none is packaged."""

import json
import os
import queue
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress

import httpx

from . import network
from .credentials import admin_client
from .layout import NODES
from .policy_rules import TABLE, ruleset
from .programs import Daemon, run

POLICIES, PODS = "/apis/networking.k8s.io/v1/networkpolicies", "/api/v1/pods"
FAILED = signal.SIGUSR1
RETRY_S = 0.25


def start():
    def enforced():
        return all(TABLE in run(*network.on(node), "nft", "list tables") for node in NODES)

    Daemon("policy").start(sys.executable, "-P", "-m", "throwaway.policy").wait_until(
        enforced, "policies apply"
    )


def stop():
    Daemon("policy").kill()
    for node in NODES:
        run(*network.on(node), "nft", f"delete table {TABLE}")


def last_words():
    return f"{Daemon('policy').log.read_text()}NetworkPolicy cannot be enforced, so the cluster ends."


def snapshots(api, path):
    """Yields all the objects at a path, and again after each change, until the watch ends."""
    listed = api.get(path).raise_for_status().json()
    objects = {item["metadata"]["uid"]: item for item in listed["items"]}
    yield list(objects.values())
    since = {"watch": "true", "resourceVersion": listed["metadata"]["resourceVersion"]}
    with api.stream("GET", path, params=since, timeout=None) as response:
        for event in map(json.loads, response.raise_for_status().iter_lines()):
            if event["type"] == "ERROR":
                return
            uid = event["object"]["metadata"]["uid"]
            objects[uid] = event["object"]
            if event["type"] == "DELETED":
                del objects[uid]
            yield list(objects.values())


def follow(path, updates):
    api = admin_client()
    while True:
        with suppress(httpx.HTTPError):
            for objects in snapshots(api, path):
                updates.put((path, objects))
        time.sleep(RETRY_S)


def fail(error):
    """Tells the hub, which ends the cluster: no test should pass on rules that are not the policy's."""
    traceback.print_exception(error)
    os.kill(1, FAILED)
    os._exit(1)


def main():
    sys.excepthook = lambda _kind, error, _trace: fail(error)
    threading.excepthook = lambda raised: fail(raised.exc_value)
    updates, known, applied = queue.SimpleQueue(), {}, None
    for path in (POLICIES, PODS):
        threading.Thread(target=follow, args=(path, updates), daemon=True).start()
    while True:
        path, objects = updates.get()
        known[path] = objects
        if len(known) < 2 or not updates.empty():
            continue
        if (rules := ruleset(known[POLICIES], known[PODS])) != applied:
            for node in NODES:
                run(*network.on(node), "nft", "--file", "-", input=rules)
            applied = rules


if __name__ == "__main__":
    main()
