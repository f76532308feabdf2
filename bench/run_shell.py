"""run_command beside `docker exec` in the same container, and what a change to one file in 10,000 moves."""

import argparse
import statistics
import subprocess
import sys
import tempfile

from rig import describe_machine, spread, timed

from harness.gateway import Gateway
from harness.shell import Shell

TARGET = 0.2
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


def count_moved(shell):
    making = "for n in $(seq 10000); do echo $n >$n; done"
    print(f"make and save 10,000 files: {timed(lambda: shell.output(making))[0]:.0f} ms")
    shell.output("true")
    before = shell.blobs()
    milliseconds = timed(lambda: shell.output("echo changed >5000"))[0]
    # A blob that is sent again gets a new inode.
    moved = sum(inode != before.get(name) for name, inode in shell.blobs().items())
    print(f"change one of {len(before)}: {milliseconds:.0f} ms, {moved} moved")
    shell.gateway.suspend(shell.session_id)
    print(f"restore them in a new sandbox: {timed(lambda: shell.output('test -f 10000'))[0]:.0f} ms")
    return moved


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=100)
    rounds = parser.parse_args().rounds
    with (
        tempfile.TemporaryDirectory() as folder,
        Gateway(folder, "docker", settings={"sandbox.warm": 0}) as gateway,
    ):
        shell = Shell(gateway)
        ratio, moved = time_true(shell, rounds), count_moved(shell)
    print(f"{describe_machine()}, {rounds} rounds")
    return ratio > TARGET or moved != 1


if __name__ == "__main__":
    sys.exit(main())
