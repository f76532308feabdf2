"""Faults at random moments against working clients, and an audit of all that they saw and did."""

import argparse
import sys
import tempfile
import time

from chaos.run import run_chaos

LEAST_COMPLETED = 0.99


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/run chaos", description=__doc__)
    parser.add_argument("--faults", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--backend", choices=["docker", "bubblewrap"], default="docker")
    options = parser.parse_args()
    began = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        report = run_chaos(folder, options.backend, options.faults, options.seed)
    print(
        f"{options.faults} faults on {options.backend}, seed {options.seed}, {time.monotonic() - began:.0f} s"
    )
    print(f"faults: {dict(report.faults)}")
    print(f"turns: {report.endings.total()}, {report.completed_share:.2%} completed: {dict(report.endings)}")
    print(f"events: {report.events}; resumes: {report.resumes}; unknown outcomes: {report.unknown_outcomes}")
    print(f"breaches: {len(report.breaches)}", *report.breaches, sep="\n")
    return int(bool(report.breaches) or report.completed_share < LEAST_COMPLETED)


if __name__ == "__main__":
    sys.exit(main())
