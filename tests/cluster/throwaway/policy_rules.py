"""Turns NetworkPolicies into nftables rules, and refuses those that it cannot enforce exactly."""

import ipaddress

TABLE = "inet policies"
# For each direction: the key of its peers, the selected Pod's end of a packet, and the peer's end.
DIRECTIONS = {"ingress": ("from", "daddr", "saddr"), "egress": ("to", "saddr", "daddr")}


def only(value, *keys):
    if unknown := value.keys() - keys:
        raise NotImplementedError(f"{sorted(unknown)} in {value}")
    return value


def addresses(selector, pods):
    labels = only(selector, "matchLabels").get("matchLabels", {}).items()
    return [pod["status"]["podIP"] for pod in pods if labels <= pod["metadata"].get("labels", {}).items()]


def peer_addresses(peer, pods):
    if "ipBlock" in only(peer, "ipBlock", "podSelector"):
        return [ipaddress.IPv4Network(only(peer["ipBlock"], "cidr")["cidr"], strict=False)]
    return addresses(peer["podSelector"], pods)


def port_match(port):
    if only(port, "protocol", "port")["protocol"] != "TCP" or not isinstance(port.get("port"), int):
        raise NotImplementedError(f"the port {port}")
    return f"tcp dport {port['port']}"


def chain(direction, policies, pods):
    peers_key, own_end, peer_end = DIRECTIONS[direction]
    allowed, isolated = [], set()
    for policy in policies:
        spec = only(policy["spec"], "podSelector", "policyTypes", *DIRECTIONS)
        if direction.title() not in spec["policyTypes"]:
            continue
        local = [pod for pod in pods if pod["metadata"]["namespace"] == policy["metadata"]["namespace"]]
        selected = addresses(spec.get("podSelector", {}), local)
        isolated.update(selected)
        for rule in spec.get(direction, []):
            peers = only(rule, peers_key, "ports").get(peers_key) or [{"ipBlock": {"cidr": "0.0.0.0/0"}}]
            others = [address for peer in peers for address in peer_addresses(peer, local)]
            ports = [port_match(port) for port in rule.get("ports", [])] or [""]
            allowed += [
                f"ip {own_end} {own} ip {peer_end} {other} {port} return"
                for own in selected
                for other in others
                for port in ports
            ]
    return "\n".join([*allowed, *(f"ip {own_end} {own} drop" for own in sorted(isolated))])


def has_own_address(pod):
    status = pod["status"]
    running = status.get("phase") not in ("Succeeded", "Failed")
    return running and status.get("podIP") and not pod["spec"].get("hostNetwork")


def ruleset(policies, pods):
    """Replaces the table in one step. There is no output hook, so a node reaches its own Pods."""
    pods = [pod for pod in pods if has_own_address(pod)]
    return f"""
        table {TABLE}
        delete table {TABLE}
        table {TABLE} {{
            chain to_pod {{
                {chain("ingress", policies, pods)}
            }}
            chain from_pod {{
                {chain("egress", policies, pods)}
            }}
            chain routed {{
                type filter hook forward priority filter
                ct state established,related accept
                jump from_pod
                jump to_pod
            }}
            chain to_node {{
                type filter hook input priority filter
                ct state established,related accept
                jump from_pod
            }}
        }}
    """
