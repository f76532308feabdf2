"""The tables of one or more runs, and whether the targets hold."""

from collections.abc import Sequence
from pathlib import Path

from table import Row, any_missed, as_markdown, count_row, markdown_table

from .records import Outcome, read_outcomes, read_plan

MOST_OF_PLAYWRIGHTS = 0.75
COUNTS = ("replies", "calls", "failed_calls", "pictures", "bytes", "first_snapshot_bytes")
USAGE = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "cost_usd")


def total(outcomes: Sequence[Outcome], count: str) -> int:
    return sum(getattr(outcome, count) or 0 for outcome in outcomes)


def arm_table(outcomes: Sequence[Outcome]) -> str:
    usage = USAGE if outcomes[0].usage else ()

    def cells(label: str, some: Sequence[Outcome]) -> list[str]:
        checked = sum(outcome.passed is not None for outcome in some)
        passed = f"{total(some, 'passed')} of {checked}" if checked else "no checker"
        spent = [sum(outcome.usage[kind] for outcome in some) for kind in usage]
        figures = [*(total(some, count) for count in COUNTS), *spent]
        return [label, passed, *(f"{round(figure, 4):,}" for figure in figures)]

    headings = [name.replace("_", " ").capitalize() for name in ("task", "passed", *COUNTS, *usage)]
    return markdown_table(headings, [*(cells(one.task, [one]) for one in outcomes), cells("All", outcomes)])


def compared(measure: str, ours: int, theirs: int, most: float | None = None) -> Row:
    row = Row(measure, f"{ours:,}", f"{theirs:,}, Playwright", f"{ours / theirs:.3f}" if theirs else "")
    if most is not None:
        row.target, row.met = f"ratio <= {most:g}", ours <= most * theirs
    return row


def comparison(ours: Sequence[Outcome], theirs: Sequence[Outcome]) -> list[Row]:
    def both(count: str) -> tuple[int, int]:
        return total(ours, count), total(theirs, count)

    passes = compared("Passed", *both("passed"))
    if any(outcome.passed is not None for outcome in ours):
        passes.target, passes.met = "no fewer", total(ours, "passed") >= total(theirs, "passed")
    later_bytes = [total(arm, "bytes") - total(arm, "first_snapshot_bytes") for arm in (ours, theirs)]
    return [
        passes,
        compared("Replies", *both("replies"), MOST_OF_PLAYWRIGHTS),
        compared(
            "The same, with a reply for every answer",
            total(ours, "replies") + total(ours, "early_answers"),
            total(theirs, "replies"),
        ),
        compared("Calls", *both("calls")),
        compared("Failed calls", *both("failed_calls")),
        compared("Bytes", *both("bytes"), MOST_OF_PLAYWRIGHTS),
        compared("The same, less the first snapshots", *later_bytes),
    ]


def print_report(runs: Sequence[Path]) -> bool:
    """Returns whether a target is missed. Of two attempts by an arm at a task, the later run's counts."""
    plans = [read_plan(run) for run in runs]
    planned = {(arm, task) for plan in plans for arm in plan["arms"] for task in plan["tasks"]}
    arms: dict[str, dict[str, Outcome]] = {}
    for run in runs:
        for outcome in read_outcomes(run):
            arms.setdefault(outcome.arm, {})[outcome.task] = outcome
    for arm, outcomes in arms.items():
        print(f"\n## {arm}\n\n{arm_table(list(outcomes.values()))}\n")
        for outcome in outcomes.values():
            for flag in outcome.flags:
                print(f"- Flag on {outcome.task}: {flag}")
    rows = [count_row("Attempts finished", sum(map(len, arms.values())), len(planned))]
    ours, theirs = arms.get("glovebox", {}), arms.get("playwright", {})
    if shared := sorted(ours.keys() & theirs.keys()):
        rows.append(Row("Tasks that both arms finished", str(len(shared))))
        rows += comparison([ours[task] for task in shared], [theirs[task] for task in shared])
    print(f"\n## Targets\n\n{as_markdown(rows)}")
    return any_missed(rows)
