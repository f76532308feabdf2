"""Looking around inside a sandbox, which takes root."""

import ctypes
import json
import os
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

AGENT_USER = 65520


def run_inside(sandbox, function):
    """Calls the function as the agent's user, with the sandbox's files and network, and returns its JSON."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            base = f"/proc/{sandbox.agent}"
            root, *spaces = (os.open(f"{base}/{name}", os.O_RDONLY) for name in ("root", "ns/net", "ns/mnt"))
            for space in spaces:
                assert ctypes.CDLL(None).setns(space, 0) == 0
            os.fchdir(root)
            os.chroot(".")
            os.setgroups([])
            os.setgid(AGENT_USER)
            os.setuid(AGENT_USER)
            answer = {"value": function()}
        except BaseException:
            answer = {"failure": traceback.format_exc()}
        finally:
            os.write(writing, json.dumps(answer).encode())
            os._exit(0)
    os.close(writing)
    with os.fdopen(reading) as pipe:
        answer = json.load(pipe)
    os.waitpid(child, 0)
    assert "failure" not in answer, answer["failure"]
    return answer["value"]


def in_network_of(pid, function):
    """Calls the function on a thread in that process's network, where its sockets then stay."""

    def enter():
        with open(f"/proc/{pid}/ns/net") as network:
            assert ctypes.CDLL(None).setns(network.fileno(), 0) == 0
        return function()

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(enter).result()


def _memory(pid):
    """The pages that a process has written to. Chromium reserves gigabytes more."""
    with (
        suppress(OSError),
        open(f"/proc/{pid}/mem", "rb", 0) as memory,
        open(f"/proc/{pid}/smaps") as regions,
    ):
        for line in regions:
            first, second = line.split()[:2]
            if not first.endswith(":"):
                start, end = (int(edge, 16) for edge in first.split("-"))
            elif first == "Anonymous:" and int(second) > 0 and end - start < 2**28:
                with suppress(OSError):
                    yield os.pread(memory.fileno(), end - start, start)


def _contents(sandbox):
    for pid, name in sandbox.processes.items():
        yield from ((f"the memory of {name}", region) for region in _memory(pid))
        for file in ("environ", "cmdline"):
            with suppress(OSError):
                yield f"the {file} of {name}", Path(f"/proc/{pid}/{file}").read_bytes()
    for folder in ("tmp", "door", "dev/shm", "etc", "run"):
        for file in Path(f"/proc/{sandbox.agent}/root/{folder}").rglob("*"):
            with suppress(OSError):
                if file.is_file() and not file.is_symlink():
                    yield str(file), file.read_bytes()


def bytes_in_sandbox(sandbox, *needles):
    """Where any of the needles is: in memory, environments, command lines, or files."""
    return sorted({place for place, content in _contents(sandbox) if any(n in content for n in needles)})
