"""What the benchmarks share: a real gateway with one session, and a record of the machine."""

import os
import re
import statistics
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from browser.driving import Browser
from harness.gateway import Gateway

CHROMIUM = "/usr/lib/chromium/chromium-headless-shell"


@contextmanager
def glovebox_browser(server):
    with tempfile.TemporaryDirectory() as folder, Gateway(folder, settings={"sandbox.warm": 0}) as gateway:
        yield Browser(gateway, server)


def timed(work):
    began = time.perf_counter()
    result = work()
    return 1000 * (time.perf_counter() - began), result


def spread(times):
    low, median, high = statistics.quantiles(times, n=4)
    return f"{median:.1f} ms ({low:.1f} to {high:.1f})"


def describe_machine():
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    chromium = subprocess.run([CHROMIUM, "--version"], capture_output=True, text=True, check=True).stdout
    return (
        f"{os.cpu_count()} cores ({processor[1] if processor else 'unknown'}), "
        f"load {os.getloadavg()[0]:.1f}, {chromium.strip()}"
    )
