"""How much each measure does. The targets are stated for the defaults."""

import argparse
from dataclasses import dataclass, fields, replace


@dataclass(frozen=True)
class Sizes:
    rounds: int = 20
    warm_up_rounds: int = 2
    tokens_a_round: int = 100
    memory_sessions: int = 10
    streams: int = 10_000
    browsers: int = 40
    tabs: int = 200
    stored_sessions: int = 100_000
    working_sessions: int = 500


QUICK = Sizes(
    rounds=3,
    warm_up_rounds=1,
    memory_sessions=3,
    streams=500,
    browsers=4,
    tabs=10,
    stored_sessions=2000,
    working_sessions=20,
)


def add_size_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--quick", action="store_true", help="small sizes, to try the benchmarks themselves")
    for size in fields(Sizes):
        option = "--" + size.name.replace("_", "-")
        parser.add_argument(option, type=int, metavar="N", help=f"default {size.default:,}")


def chosen_sizes(options: argparse.Namespace) -> Sizes:
    given = {size.name: value for size in fields(Sizes) if (value := getattr(options, size.name)) is not None}
    return replace(QUICK if options.quick else Sizes(), **given)
