"""A veth pair from the hub to each node, and routes. Nothing leads out to the host's network."""

from .layout import HUB, NODE_ADDRESSES, NODES, POD_RANGES, SERVICES
from .programs import Daemon, run

ROUTER = """
ip link set lo up
cd /proc/sys/net/ipv4
echo 1 >ip_forward
for link in all default; do echo 0 >conf/$link/send_redirects; done
"""


def on(node):
    """The start of a command line that runs the rest on a node's network."""
    return ["nsenter", "--target", Daemon(node).pid, "--net"]


def set_up_hub():
    run("sh", "-ec", f"{ROUTER} ip address add {HUB}/32 dev lo")


def connect(node):
    address = NODE_ADDRESSES[node]
    hub_side = f"""
        ip link add {node} type veth peer name hub netns {Daemon(node).pid}
        ip address add {HUB} peer {address} dev {node}
        ip link set {node} up
        ip route add {POD_RANGES[node]} via {address}
    """
    node_side = f"""
        ip address add {address} peer {HUB} dev hub
        ip link set hub up
        ip route add default via {HUB}
    """
    run("sh", "-ec", hub_side)
    run(*on(node), "sh", "-ec", ROUTER + node_side)
    if node == NODES[0]:
        run("ip", "route", "add", SERVICES, "via", address)


def cut(node):
    # Each side drops on arrival, because a sender is told of a drop on the way out.
    for side, link in (([], node), (on(node), "hub")):
        chain = f'type filter hook prerouting priority raw; iifname "{link}" drop;'
        run(*side, "nft", f"table inet cut-{node} {{ chain arriving {{ {chain} }}; }}")


def mend(node):
    for side in ([], on(node)):
        run(*side, "nft", f"delete table inet cut-{node}")
