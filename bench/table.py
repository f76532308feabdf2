"""The one table in which every measure reports."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

HEADINGS = ("Measure", "Glovebox", "Peer or baseline", "Ratio", "Target", "Result")


@dataclass
class Row:
    measure: str
    ours: str
    theirs: str = ""
    ratio: str = ""
    target: str = ""
    met: bool | None = None  # None for a figure that has no target

    def cells(self) -> tuple[str, ...]:
        result = {True: "met", False: "MISSED", None: ""}[self.met]
        return self.measure, self.ours, self.theirs, self.ratio, self.target, result


def figure(value: float, unit: str) -> str:
    decimals = 0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2
    return f"{value:,.{decimals}f} {unit}"


def ratio_row(measure: str, ours: float, peer: str, theirs: float, most: float | None, unit: str) -> Row:
    # A difference that noise has pushed to zero or below proves nothing, so it cannot meet a target.
    ratio = ours / theirs if ours > 0 and theirs > 0 else math.nan
    row = Row(measure, figure(ours, unit), f"{figure(theirs, unit)}, {peer}", f"{ratio:.3f}")
    if most is not None:
        row.target, row.met = f"ratio <= {most:g}", ratio <= most
    return row


def medians_row(
    measure: str, ours_ms: Sequence[float], peer: str, theirs_ms: Sequence[float], most: float | None
) -> Row:
    return ratio_row(measure, statistics.median(ours_ms), peer, statistics.median(theirs_ms), most, "ms")


def bound_row(measure: str, ours: float, most: float, unit: str) -> Row:
    return Row(measure, figure(ours, unit), target=f"<= {most:g} {unit}", met=ours <= most)


def count_row(measure: str, got: int, wanted: int) -> Row:
    return Row(measure, f"{got:,}", target=f"{wanted:,}", met=got == wanted)


def any_missed(rows: Sequence[Row]) -> bool:
    return any(row.met is False for row in rows)


def as_markdown(rows: Sequence[Row]) -> str:
    return markdown_table(HEADINGS, [row.cells() for row in rows])


def markdown_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [headings, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, tuple("-" * width for width in widths))
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
