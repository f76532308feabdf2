"""Measures Glovebox and its peers in one run, and prints one table. Exits with 1 if a target is missed."""

import argparse
import sys
import time
import traceback
from collections.abc import Callable

from measures import (
    capacity,
    cold_start,
    displays,
    memory,
    neighbours,
    proxying,
    replicas,
    search,
    speed,
    starts,
    storage,
    streams,
    token_delay,
    tool_call,
    working,
)
from sampling import stolen_s, waits_by_outcome
from sizes import Sizes, add_size_options, chosen_sizes
from table import Row, any_missed, as_markdown
from versions import describe_setting

MEASURES: dict[str, Callable[[Sizes], list[Row]]] = {
    "new": starts.measure_new,
    "resume": starts.measure_resume,
    "tool": tool_call.measure,
    "cold": cold_start.measure,
    "memory": memory.measure,
    "displays": displays.measure,
    "tokens": token_delay.measure,
    "streams": streams.measure,
    "capacity": capacity.measure,
    "working": working.measure,
    "proxying": proxying.measure,
    "neighbours": neighbours.measure,
    "replicas": replicas.measure,
    "storage": storage.measure,
    "speed": speed.measure,
    "search": search.measure,
}


def rows_of(name: str, sizes: Sizes) -> list[Row]:
    began = time.monotonic()
    try:
        return MEASURES[name](sizes)
    except Exception:  # a miss, which must not cost the other measures their figures
        traceback.print_exc()
        return [Row(name, "failed: see above", met=False)]
    finally:
        print(f"{name} took {time.monotonic() - began:.0f} s", file=sys.stderr)


def main() -> bool:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="MEASURE", help=f"all, or some of: {', '.join(MEASURES)}")
    add_size_options(parser)
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in MEASURES]:
        parser.error(f"there is no measure {unknown[0]}. They are: {', '.join(MEASURES)}")
    sizes, setting = chosen_sizes(options), describe_setting()
    began, stolen_before = time.monotonic(), stolen_s()
    rows = [row for name in options.names or MEASURES for row in rows_of(name, sizes)]
    print(f"\n{setting}\nMedians of {sizes.rounds} rounds, after {sizes.warm_up_rounds} that warm up")
    if sizes != Sizes():
        print("These are not the sizes for which the targets are stated.")
    if busy := waits_by_outcome["busy"]:
        print(
            f"Other programs kept the machine busy in {busy} of {waits_by_outcome.total()} waits for quiet."
        )
    if (stolen := (stolen_s() - stolen_before) / (time.monotonic() - began)) >= 0.01:
        print(f"The host withheld {stolen:.0%} of a core, which lengthens short times the most.")
    print(f"\n{as_markdown(rows)}")
    return any_missed(rows)


if __name__ == "__main__":
    sys.exit(main())
