"""The hardware and the programs that a table's figures come from."""

import os
import platform
import sqlite3
import subprocess
from importlib.metadata import version

from claude_agent_sdk._cli_version import __cli_version__
from peers.nginx import NGINX
from rig import describe_machine

from harness.gateway import BUILD


def output_of(*command: object) -> str:
    finished = subprocess.run(command, env={}, capture_output=True, text=True, check=True)
    return (finished.stdout or finished.stderr).strip()


def describe_setting() -> str:
    memory_gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    return (
        f"{describe_machine()}\n"
        f"{memory_gib:.0f} GiB, {system}, Linux {platform.release()}, Python {platform.python_version()}\n"
        f"Glovebox {output_of(BUILD / 'glovebox', '--version').split()[-1]}, "
        f"{output_of('/usr/bin/bwrap', '--version')}, SQLite {sqlite3.sqlite_version}\n"
        f"Claude Agent SDK {version('claude-agent-sdk')} (CLI {__cli_version__}), "
        f"Playwright {version('playwright')}, nginx {output_of(NGINX, '-v').split('/')[-1]}"
    )
