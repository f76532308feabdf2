"""run_command beside `docker exec` in the same container, and what a workspace of many files costs."""

import argparse
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from rig import describe_machine, spread, timed

from harness.gateway import Gateway
from harness.shell import Shell

TARGET = 0.2
TAR_TARGET = 3
UPLOAD_TARGET = 1.5
TREE_ROUNDS = 5
WARM_UP_ROUNDS = 5


def time_true(shell, rounds):
    shell.output("true")
    command = ["docker", "exec", shell.sandbox().container, "true"]
    works = (lambda: shell.output("true"), lambda: subprocess.run(command, check=True))
    pairs = [[timed(work)[0] for work in works] for _ in range(WARM_UP_ROUNDS + rounds)]
    ours, theirs = zip(*pairs[WARM_UP_ROUNDS:], strict=True)
    ratio = statistics.median(ours) / statistics.median(theirs)
    print(f"true: {spread(ours)} | docker exec: {spread(theirs)} | ratio {ratio:.3f} | target {TARGET}")
    return ratio


def make_files(count):
    return f"for n in $(seq {count}); do echo $n >$n; done"


def time_shell(shell, command):
    return timed(lambda: shell.output(command, timeout_s=120))[0]


def time_tar(source, target):
    target.mkdir()
    return timed(lambda: subprocess.run(f"tar c -C {source} . | tar x -C {target}", shell=True, check=True))[
        0
    ]


def time_tree(gateway):
    """Saving and restoring 10,000 files, and tar's copy of them between memory and the gateway's disk."""
    shell = Shell(gateway)
    shell.output("true")
    # The command times itself, which leaves the saving.
    making = f"from=$(date +%s%N); {make_files(10000)}; echo $(($(date +%s%N) - from))"
    whole, nanoseconds = timed(lambda: shell.output(making))
    gateway.suspend(shell.session_id)
    restoring = time_shell(shell, "test -f 10000") - time_shell(Shell(gateway), "true")
    with (
        tempfile.TemporaryDirectory(dir="/dev/shm") as memory,
        tempfile.TemporaryDirectory(dir=gateway.data_dir.parent) as disk,
    ):
        subprocess.run(make_files(10000), shell=True, check=True, cwd=memory)
        tar_out = time_tar(memory, Path(disk, "tree"))
        tar_back = time_tar(Path(disk, "tree"), Path(memory, "tree"))
    gateway.delete_sessions()
    return whole - int(nanoseconds) / 1e6, tar_out, restoring, tar_back


def compare_with_tar(gateway):
    times = list(zip(*(time_tree(gateway) for _ in range(TREE_ROUNDS)), strict=True))
    ratios = []
    for name, ours, theirs in (("save", *times[:2]), ("restore", *times[2:])):
        ratios.append(statistics.median(ours) / statistics.median(theirs))
        print(
            f"{name} 10,000 files: {spread(ours)} | tar: {spread(theirs)} | ratio {ratios[-1]:.2f} "
            f"| target {TAR_TARGET}"
        )
    return max(ratios)


def count_moved(gateway):
    shell = Shell(gateway)
    shell.output(make_files(10000))
    shell.output("true")
    before = shell.blobs()
    milliseconds = time_shell(shell, "echo changed >5000")
    # A blob that is sent again gets a new inode.
    moved = sum(inode != before.get(name) for name, inode in shell.blobs().items())
    print(f"change one of {len(before)}: {milliseconds:.0f} ms, {moved} moved")
    return moved


def time_uploads(gateway, rounds):
    full, empty = Shell(gateway), Shell(gateway)
    time_shell(full, make_files(40000))
    pairs = [
        [timed(partial(shell.put, f"new/{number}", b"new %d" % number))[0] for shell in (full, empty)]
        for number in range(WARM_UP_ROUNDS + rounds)
    ]
    crowded, alone = zip(*pairs[WARM_UP_ROUNDS:], strict=True)
    ratio = statistics.median(crowded) / statistics.median(alone)
    print(
        f"upload among 40,000 files: {spread(crowded)} | among none: {spread(alone)} | ratio {ratio:.2f} "
        f"| target {UPLOAD_TARGET}"
    )
    return ratio


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=100)
    rounds = parser.parse_args().rounds
    with (
        tempfile.TemporaryDirectory() as folder,
        Gateway(folder, "docker", settings={"sandbox.warm": 0}) as gateway,
    ):
        misses = [
            time_true(Shell(gateway), rounds) > TARGET,
            compare_with_tar(gateway) > TAR_TARGET,
            count_moved(gateway) != 1,
            time_uploads(gateway, rounds) > UPLOAD_TARGET,
        ]
    print(f"{describe_machine()}, {rounds} rounds")
    return any(misses)


if __name__ == "__main__":
    sys.exit(main())
