"""Intervals, tests and estimators for pass rates. Counts go in, and nothing here knows about the store."""

from collections.abc import Iterable, Sequence
from itertools import product
from math import comb, sqrt
from statistics import NormalDist
from typing import NamedTuple

ALPHA = 0.05
_Z = NormalDist().inv_cdf(1 - ALPHA / 2)


class Tally(NamedTuple):
    """A count out of a total, such as 3 passes of 5."""

    hits: int
    total: int

    @classmethod
    def of(cls, flags: Iterable[bool]) -> "Tally":
        values = list(flags)
        return cls(sum(values), len(values))

    @property
    def rate(self) -> float | None:
        return self.hits / self.total if self.total else None


def wilson(hits: float, total: float) -> tuple[float, float]:
    """The 95% score interval of a rate over independent trials. With no trials it is 0 to 1."""
    if not total:
        return 0.0, 1.0
    centre = (hits + _Z**2 / 2) / (total + _Z**2)
    half = _Z * sqrt(hits * (total - hits) / total + _Z**2 / 4) / (total + _Z**2)
    return (centre - half if hits else 0.0), (centre + half if hits < total else 1.0)


def clustered_wilson(clusters: Sequence[Tally]) -> tuple[float, float]:
    """The 95% interval of a pooled rate whose trials come in clusters, such as the repeats of one task.

    It is Wilson's at the effective sample size, which the cluster-robust variance gives. That size is kept between
    what it is if repeats always agree and if they are independent, so without repeats this is `wilson` itself.
    """
    if not (clusters := [cluster for cluster in clusters if cluster.total]):
        return wilson(0, 0)
    total = sum(cluster.total for cluster in clusters)
    rate = sum(cluster.hits for cluster in clusters) / total
    size = total**2 / sum(cluster.total**2 for cluster in clusters)
    if len(clusters) > 1 and 0 < rate < 1:  # otherwise nothing shows how far repeats agree, so assume the worst
        spread = sum((cluster.hits - rate * cluster.total) ** 2 for cluster in clusters)
        variance = spread / total**2 * len(clusters) / (len(clusters) - 1)
        size = max(size, min(total, rate * (1 - rate) / variance)) if variance else total
    return wilson(rate * size, size)


def sign_test(wins: int, losses: int) -> float:
    """The exact two-sided p-value of so uneven a split. On pairs of single trials this is McNemar's exact test."""
    pairs = wins + losses
    return min(1.0, 2 * sum(comb(pairs, count) for count in range(min(wins, losses) + 1)) / (1 << pairs))


def stratified_test(strata: Iterable[tuple[Tally, Tally]]) -> tuple[float, int]:
    """The exact two-sided p-value that two sides pass alike within each stratum, and the sign of their difference.

    It is the exact form of the Cochran-Mantel-Haenszel test: Fisher's for one stratum, and `sign_test` where each side
    has one trial in each. It treats trials as independent, so its result applies only to these strata.
    """
    chances, seen = [1.0], 0  # of each number of hits on the first side, given each stratum's totals
    for first, second in strata:
        hits = first.hits + second.hits
        ways = comb(first.total + second.total, hits)
        own = [comb(first.total, n) * comb(second.total, hits - n) / ways for n in range(min(hits, first.total) + 1)]
        summed = [0.0] * (len(chances) + len(own) - 1)
        for (so_far, chance), (more, its_chance) in product(enumerate(chances), enumerate(own)):
            summed[so_far + more] += chance * its_chance
        chances, seen = summed, seen + first.hits
    as_few, as_many = sum(chances[: seen + 1]), sum(chances[seen:])
    return min(1.0, 2 * min(as_few, as_many)), 1 if as_many < as_few else -1


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values corrected for their number by Holm's step-down method, in the order given."""
    corrected, floor = [1.0] * len(p_values), 0.0
    for step, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        corrected[index] = floor = max(floor, min(1.0, (len(p_values) - step) * p_values[index]))
    return corrected


def pass_at_k(task: Tally, k: int) -> float:
    """The unbiased estimate that at least one of k trials passes. The task needs k trials or more."""
    return 1 - comb(task.total - task.hits, k) / comb(task.total, k)


def pass_all_k(task: Tally, k: int) -> float:
    """pass^k: the unbiased estimate that all of k trials pass. The task needs k trials or more."""
    return comb(task.hits, k) / comb(task.total, k)
