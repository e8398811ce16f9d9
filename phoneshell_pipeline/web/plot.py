"""The turns-by-seconds plot: where each point and tick stands."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import pyarrow as pa

from phoneshell_pipeline.evidence import Outcome
from phoneshell_pipeline.review.queue import QueueItem

MAX_POINTS = 1000
"""Of passes and of FAILs, each."""
_COLUMNS, _ROWS = 29, 23
"""The plot as a grid, with room in a cell for one point at the narrowest width."""
_NEARBY = sorted(product(range(-2, 3), repeat=2), key=lambda step: math.hypot(*step))


class Dot(NamedTuple):
    """In percent of the plot's width and height."""

    x: float
    y: float
    item: QueueItem | None
    """None for a pass."""
    more: int = 0
    """How many others it stands for, because no cell nearby was free."""


@dataclass(frozen=True)
class _Axis:
    """Logarithmic, since the ranking goes by ratios."""

    low: float
    high: float

    @classmethod
    def around(cls, values: Sequence[float]) -> "_Axis":
        return cls(min(values) / 1.5, max(values) * 1.5)

    def place(self, value: float) -> float:
        return round(100 * math.log(value / self.low) / math.log(self.high / self.low), 1)

    def ticks(self, least: float) -> list[tuple[float, str]]:
        steps = (1, 2, 5) if self.high / self.low < 300 else (1,)
        values = (step * 10.0**power for power in range(-2, 7) for step in steps)
        return [(self.place(value), f"{value:g}") for value in values if max(self.low, least) <= value <= self.high]


class Plot(NamedTuple):
    points: list[Dot]
    turn_ticks: list[tuple[float, str]]
    second_ticks: list[tuple[float, str]]
    is_sample: bool


def plot(items: Sequence[QueueItem], passes: pa.Table) -> Plot | None:
    """The first FAILs over the latest passes. None if no FAIL has both measures."""
    items = [item for item in items if item.outcome is Outcome.FAIL]
    if not (fails := [(item.turns, item.seconds, item) for item in items if item.turns and item.seconds]):
        return None
    rows = passes.select(["turns", "seconds"]).slice(max(len(passes) - MAX_POINTS, 0)).to_pylist()
    runs = [(row["turns"], row["seconds"], None) for row in rows if row["turns"] and row["seconds"]]
    drawn = [(turns, max(seconds, 0.01), item) for turns, seconds, item in (*fails[:MAX_POINTS], *runs)]
    across, up = _Axis.around([run[0] for run in drawn]), _Axis.around([run[1] for run in drawn])
    points = [Dot(across.place(turns), round(100 - up.place(seconds), 1), item) for turns, seconds, item in drawn]
    return Plot(_apart(points), across.ticks(1), up.ticks(0), max(len(fails), len(passes)) > MAX_POINTS)


def _apart(points: list[Dot]) -> list[Dot]:
    """Give each point the nearest free cell, the first ones first. One that finds none joins a neighbour."""
    cells: dict[tuple[int, int], Dot] = {}
    for point in points:
        x, y = int(point.x * _COLUMNS / 100), int(point.y * _ROWS / 100)
        near = [(x + right, y + down) for right, down in _NEARBY if 0 <= x + right < _COLUMNS and 0 <= y + down < _ROWS]
        if free := next((cell for cell in near if cell not in cells), None):
            left, top = 100 * (free[0] + 0.5) / _COLUMNS, 100 * (free[1] + 0.5) / _ROWS
            cells[free] = Dot(round(left, 1), round(top, 1), point.item)
        else:
            alike = next((cell for cell in near if bool(cells[cell].item) == bool(point.item)), near[0])
            cells[alike] = cells[alike]._replace(more=cells[alike].more + 1)
    return list(cells.values())
