"""How long an attempt ran, beside the passing attempts that are most like it."""

from dataclasses import dataclass
from functools import cache
from statistics import median
from typing import NamedTuple

import pyarrow as pa

from phoneshell_pipeline.review.cases import Case
from phoneshell_pipeline.review.clues import HINT, Reason

MIN_PASSES = 3
OUTLIER_RATIO = 2.0
_TAIL = 0.05
_LEVELS = {"of this task": ("version",), "by this agent": ("origin", "agent"), "overall": ("origin",)}


@dataclass(frozen=True)
class _Norm:
    """The passes' median, and the range that holds nine in ten of them. One wild pass moves none of the three."""

    median: float
    low: float
    high: float
    words: str

    @classmethod
    def of(cls, values: list[float], level: str) -> "_Norm":
        values.sort()
        middle, cut = median(values), max(round(_TAIL * len(values)), 1)
        if values[0] == values[-1]:
            words = f"all {len(values)} passes {level} took {_figure(middle)} (no spread)"
        else:
            words = f"the median of {len(values)} passes {level} is {_figure(middle)}"
        return cls(middle, values[cut], values[-1 - cut], words)


class Length(NamedTuple):
    """One measure of one attempt."""

    reason: Reason
    ratio: float | None = None
    """To the peers' median; None if there is nothing to compare."""
    outlier: str = ""
    """`long` or `short`: twice or half the median, and outside the range of nine in ten passes."""
    of_task: bool = False
    """The peers ran the same task."""


class Peers:
    def __init__(self, passes: pa.Table) -> None:
        self._norms: dict[tuple[str, ...], _Norm] = {}
        self._length = cache(self._measure)
        for measure in ("turns", "seconds"):
            known = passes.select(["version", "origin", "agent", measure]).drop_null()
            for level, keys in _LEVELS.items():
                for group in known.group_by(keys).aggregate([(measure, "list")]).to_pylist():
                    if len(values := group[f"{measure}_list"]) >= MIN_PASSES:
                        self._norms[(measure, level, *(group[key] for key in keys))] = _Norm.of(values, level)

    def compare(self, case: Case, measure: str) -> Length:
        """A full point at the median, half at twice or half of it, and half where nothing is known."""
        value = getattr(case, measure)
        if value is not None:
            value = round(value, 1 if value < 10 else None)  # as it is shown; a year of nights then has few values
        return self._length(measure, value, case.version, case.origin, case.agent)

    def _measure(self, measure: str, value: float | None, version: str, origin: str, agent: str) -> Length:
        if value is None:
            return Length(Reason(measure, HINT / 2, f"{measure} were not recorded"))
        took = f"{_figure(value)} {measure.removesuffix('s') if value == 1 else measure}"
        own = {"version": version, "origin": origin, "agent": agent}
        for level, keys in _LEVELS.items():
            if norm := self._norms.get((measure, level, *[own[key] for key in keys])):
                break
        else:
            return Length(Reason(measure, HINT / 2, f"{took}; too few passes to compare with"))
        if measure == "seconds" and max(value, norm.median) < 1:  # fractions of a second say nothing about an agent
            return Length(Reason(measure, HINT, f"under a second, like most passes {level}"), 1.0)
        ratio = max(value, 1) / max(norm.median, 1)
        long, short = ratio >= OUTLIER_RATIO and value > norm.high, ratio <= 1 / OUTLIER_RATIO and value < norm.low
        outlier = "long" if long else "short" if short else ""
        flag = f", a {outlier} outlier ({_figure(ratio)}×)" if outlier else ""
        points = round(HINT * min(ratio, 1 / ratio), 2)
        return Length(Reason(measure, points, f"{took}{flag}; {norm.words}"), ratio, outlier, keys == ("version",))


def _figure(value: float) -> str:
    return f"{round(value, 1):g}" if value < 10 else f"{value:.0f}"
