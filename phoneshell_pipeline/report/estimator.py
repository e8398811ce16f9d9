"""How many verdicts are wrong, from a stratified random sample of them. It works on counts alone."""

from collections.abc import Sequence
from math import hypot, sqrt
from typing import NamedTuple

from phoneshell_pipeline.report.statistics import wilson

_FEW = 3
_ONE_SIDED_Z = 1.645


class Stratum(NamedTuple):
    """Attempts that had one verdict, and one chance of being drawn."""

    size: int
    sampled: float
    """The labels that were drawn at random."""
    share: float
    """Of those, the share that call the verdict wrong."""
    known_wrong: int
    """By every label, drawn or not."""
    known_right: int

    @property
    def is_known(self) -> bool:
        return self.known_wrong + self.known_right == self.size or self.sampled >= self.size

    def grown(self, factor: float) -> "Stratum":
        """This stratum with `factor` times the labels, and the same share of them wrong."""
        return self._replace(sampled=min(self.size, self.sampled * factor))


class Count(NamedTuple):
    """An estimated count and its 95% interval."""

    value: float
    low: float
    high: float


def wrong_verdicts(strata: Sequence[Stratum]) -> Count:
    """The stratified (Horvitz-Thompson) total, with the modified Wilson interval at the effective sample size.

    That size is the lesser of Kish's and the one that the estimated variance gives, each with the finite population
    correction. Kish's rests on the design alone, so a stratum in which no mistake turned up still widens the interval.
    Labels that were not drawn only bound the result: there are at least as many mistakes as were found.
    """
    certain = sum(_total(one) for one in strata if one.is_known)
    if not (strata := [one for one in strata if not one.is_known]):
        return Count(certain, certain, certain)
    size = sum(one.size for one in strata)
    share = min(sum(one.size * one.share for one in strata) / size, 1.0)
    terms = [(one.size / size) ** 2 * (one.size - one.sampled) / (one.size - 1) / one.sampled for one in strata]
    effective = 1 / sum(terms)
    if variance := sum(term * one.share * (1 - one.share) for term, one in zip(terms, strata, strict=True)):
        effective = min(effective, share * (1 - share) / variance)
    least, most = sum(one.known_wrong for one in strata), size - sum(one.known_right for one in strata)
    shares = (share, *_modified_wilson(share * effective, effective))
    return Count(*(certain + min(max(size * each, least), most) for each in shares))


def _modified_wilson(hits: float, total: float) -> tuple[float, float]:
    """Brown, Cai and DasGupta's: after very few hits, Wilson's low end is too high, so Poisson's takes its place."""

    def poisson(count: float) -> float:
        """Wilson and Hilferty's approximation of the one-sided bound, which also takes a count that is not whole."""
        return count * max(1 - 1 / (9 * count) - _ONE_SIDED_Z / (3 * sqrt(count)), 0) ** 3 / total

    low, high = wilson(hits, total)
    return (
        min(low, poisson(hits)) if 0 < hits <= _FEW else low,
        max(high, 1 - poisson(total - hits)) if 0 < total - hits <= _FEW else high,
    )


def _total(stratum: Stratum) -> float:
    every_label = stratum.known_wrong + stratum.known_right == stratum.size
    return stratum.known_wrong if every_label else stratum.size * stratum.share


def difference(first: Count, second: Count) -> Count:
    """One independent estimate less another, with Newcombe's square-and-add interval."""
    value = first.value - second.value
    below = hypot(first.value - first.low, second.high - second.value)
    above = hypot(first.high - first.value, second.value - second.low)
    return Count(value, value - below, value + above)
