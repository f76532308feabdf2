"""What a process holds, from /proc."""

import os
import re
from pathlib import Path


def _rollup_kib(pid: int, field: str) -> int:
    return int(re.search(rf"^{field}:\s+(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.M)[1])


def pss_kib(pid: int) -> int:
    return _rollup_kib(pid, "Pss")


def anonymous_kib(pid: int) -> int:
    """The measure of growth: a whole PSS also falls whenever another process maps the same libraries."""
    return _rollup_kib(pid, "Pss_Anon")


def descriptor_count(pid: int) -> int:
    return len(os.listdir(f"/proc/{pid}/fd"))


def cpu_ms(pid: int) -> tuple[float, float]:
    """Of its first thread, and of the others together."""
    threads = Path(f"/proc/{pid}/task").iterdir()
    used = {int(one.name): int((one / "schedstat").read_text().split()[0]) / 1e6 for one in threads}
    return used.pop(pid), sum(used.values())


def written_bytes(pid: int) -> int:
    """What it has given to files, whether or not the kernel has passed that on. Sockets do not count."""
    return int(re.search(r"^wchar: (\d+)", Path(f"/proc/{pid}/io").read_text(), re.M)[1])


def peak_kib(pid: int) -> int:
    """The most that it has held since it was last asked."""
    peak = int(re.search(r"^VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text(), re.M)[1])
    Path(f"/proc/{pid}/clear_refs").write_text("5")
    return peak


def machine_cpu_ms() -> float:
    """What all cores have spent on anything."""
    user, nice, system, _, _, interrupts, soft = map(int, Path("/proc/stat").read_text().split()[1:8])
    return (user + nice + system + interrupts + soft) * 1000 / os.sysconf("SC_CLK_TCK")
