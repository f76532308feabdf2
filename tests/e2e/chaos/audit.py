"""What must hold after any faults. Each check yields the breaches that it finds."""

import os
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path

from harness.gateway import named
from harness.sandboxes import containers, processes


def event_breaches(session_id, seen, stored):
    if seen != stored:
        yield f"{session_id}: its client saw {len(seen)} events that are not the {len(stored)} stored"
    if [event.id for event in stored] != list(range(1, len(stored) + 1)):
        yield f"{session_id}: the ids have a gap"
    for turn_id in {event.data["turn_id"] for event in stored}:
        names = [event.name for event in stored if event.data["turn_id"] == turn_id]
        if (names[0], names[-1], names.count("start"), names.count("done")) != ("start", "done", 1, 1):
            yield f"{turn_id}: not one start first and one done last"
    calls = [call["call_id"] for call in named(stored, "tool_call")]
    if len(set(calls)) != len(calls) or calls != [
        result["call_id"] for result in named(stored, "tool_result")
    ]:
        yield f"{session_id}: a call was repeated, or has not one result"


def order_breaches(orders, events):
    numbers = {start["turn_id"]: start["intent"].split()[-1] for start in named(events, "start")}
    clicks = Counter(
        numbers[call["turn_id"]] for call in named(events, "tool_call") if call["name"] == "browser_click"
    )
    if len(set(numbers.values())) != len(numbers):
        yield "an intent ran as two turns"
    for (number, item), count in orders.items():
        if count > 1 or item != f"item {number}" or not clicks[number]:
            yield f"order {number} came {count} times, for {item!r}, after {clicks[number]} logged clicks"
    for done in named(events, "done"):
        number = numbers[done["turn_id"]]
        if done["status"] == "completed" and (number, f"item {number}") not in orders:
            yield f"order {number} is reported as placed, and never came"


def descriptor_kinds(gateway, provider_port):
    """Counts them by what they are open on, apart from the name of a sandbox or a socket's number."""
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    to_provider = {f"socket:[{row[9]}]" for row in rows if row[2].endswith(f":{provider_port:04X}")}
    kinds = Counter()
    for link in Path(f"/proc/{gateway.process.pid}/fd").iterdir():
        with suppress(OSError):
            target = os.readlink(link)
            kinds["provider" if target in to_provider else re.sub(r"sbx_\w+|\[\d+\]", "", target)] += 1
    return kinds


def leftovers(gateway):
    """The containers, processes, door sockets and cgroups of the gateway's sandboxes."""
    instance = "glovebox-" + re.search(r"instance_id=(\w+)", gateway.log)[1]
    doors = [gateway.data_dir / "doors", Path("/run") / instance]
    # A mount's source is given from the root of its file system. Any shorter ending could be another test's.
    mount_point = next(filter(os.path.ismount, doors[0].resolve().parents))
    endings = [doors[0].resolve().relative_to(mount_point), instance]
    found = containers(gateway) if gateway.backend == "docker" else []
    for pid, _, name in processes():
        with suppress(OSError):
            mounts = Path(f"/proc/{pid}/mountinfo").read_text()
            if any(f"{ending}/sbx_" in mounts for ending in endings):
                found.append(f"process {pid} {name}")
    found += [str(door) for folder in doors for door in folder.glob("sbx_*")]
    # Unlike a glob, a walk goes on when another gateway removes a cgroup under it.
    return found + [group for group, _, _ in os.walk("/sys/fs/cgroup") if f"/{instance}-" in group]
