"""Faults at random moments against working clients, and an audit of all that they saw and did."""

import argparse
import sys
import tempfile
import time

from chaos.replicas import run_replica_chaos
from chaos.run import run_chaos

LEAST_COMPLETED = 0.999


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/run chaos", description=__doc__)
    parser.add_argument("--faults", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--backend", choices=["docker", "bubblewrap"], default="docker")
    parser.add_argument("--replicas", action="store_true", help="three of them, on PostgreSQL behind nginx")
    options = parser.parse_args()
    began = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        run = run_replica_chaos if options.replicas else run_chaos
        report = run(folder, options.backend, options.faults, options.seed)
    print(
        f"{options.faults} faults on {options.backend}, seed {options.seed}, {time.monotonic() - began:.0f} s"
    )
    print(f"faults: {dict(report.faults)}")
    print(f"turns: {report.endings.total()}, {report.completed_share:.2%} completed: {dict(report.endings)}")
    for failure in report.failures:
        print(f"  {failure}")
    print(f"events: {report.events}; resumes: {report.resumes}; unknown outcomes: {report.unknown_outcomes}")
    print(f"breaches: {len(report.breaches)}", *report.breaches, sep="\n")
    return int(bool(report.breaches) or report.completed_share < LEAST_COMPLETED)


if __name__ == "__main__":
    sys.exit(main())
