"""What the labels of a random sample say of all attempts: each agent's corrected rate, and the checker's errors."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from phoneshell_pipeline.errors import plural
from phoneshell_pipeline.evidence import DeviceKind, LabelVerdict, Outcome
from phoneshell_pipeline.evidence.samples import LEAST_LABELS, Draw, first_draws, in_turn
from phoneshell_pipeline.report.estimator import Count, Stratum, difference, wrong_verdicts
from phoneshell_pipeline.report.results import SCORED, Result, grouped
from phoneshell_pipeline.report.words import listed

_MOST_UNCOVERED = 0.05
"""The share of attempts that may be both unlabelled and outside every stratum with enough labels."""


@dataclass(frozen=True)
class Corrected:
    """The pass rate that labelling every attempt would give."""

    rate: float
    low: float
    high: float
    labels: int
    """Those of the sample that it rests on."""
    labels_to_halve: int | None
    """About how many more would halve the interval; None if it has no width, or if no sample could."""


@dataclass(frozen=True)
class SampledErrorRate:
    """The share of one verdict that is wrong, as the verdicts stood when they were first sampled."""

    outcome: str
    simulated: bool
    device_kind: DeviceKind
    graded: int
    labels: int
    rate: float
    low: float
    high: float


@dataclass(frozen=True)
class SampleProgress:
    drawn: int
    labelled: int
    out_of_turn: int
    """Labelled while an earlier draw of their stratum is not, so that they count only for themselves."""
    flipped: int
    """Attempts whose verdict has changed since they were put in a stratum."""


class _StratumAttempts(NamedTuple):
    """The attempts of one stratum."""

    outcome: Outcome
    members: list[Result]
    sampled: list[Result]
    passed_over: list[Result]
    """Each sample's first unlabelled draw, if a later one has a label. It may have been skipped as hard to judge."""

    def counts(self, is_wrong: Callable[[Result], bool], with_passed_over: bool) -> Stratum:
        known = [is_wrong(result) for result in self.members if result.label]
        sampled = self.sampled + self.passed_over * with_passed_over
        share = sum(map(is_wrong, sampled)) / len(sampled)
        return Stratum(len(self.members), len(sampled), share, sum(known), len(known) - sum(known))


class Sample:
    """The draws of a report's sweeps, together with their labels."""

    def __init__(self, draws: Iterable[Draw]) -> None:
        draws = in_turn(draws)
        self._first = first_draws(draws)
        self._sweeps = {draw.sweep for draw in draws}
        self._drawn = {draw.attempt_id for draw in draws if draw.place}
        self._turns: dict[tuple[str, str], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for draw in draws:
            if draw.place:
                self._turns[draw.sweep, draw.stratum][draw.sample_id].append(draw.attempt_id)

    def _split(self, results: Iterable[Result]) -> tuple[list[_StratumAttempts], list[Result]]:
        """The strata that have enough labels, and the attempts that none of those holds."""
        groups, rest = [], []
        for key, members in grouped(results, self._stratum).items():
            sampled, passed_over = self._sampled(key, members) if key else ([], [])
            if len(sampled) >= min(LEAST_LABELS, len(members)):
                groups.append(
                    _StratumAttempts(self._first[members[0].attempt_id].outcome, members, sampled, passed_over)
                )
            else:
                rest += members
        return groups, rest

    def _stratum(self, result: Result) -> tuple[str, str] | None:
        return (draw.sweep, draw.stratum) if (draw := self._first.get(result.attempt_id)) else None

    def _sampled(self, stratum: tuple[str, str], members: list[Result]) -> tuple[list[Result], list[Result]]:
        """Each sample's draws up to the first that has no label, and that one if it was passed over.

        What a reviewer picks beyond it is not random.
        """
        by_id, found, passed_over = {result.attempt_id: result for result in members}, {}, {}
        for turns in self._turns[stratum].values():
            drawn = (by_id[key] for key in turns if key in by_id)
            for result in drawn:
                if not result.label:
                    if any(later.label for later in drawn):
                        passed_over[result.attempt_id] = result
                    break
                found[result.attempt_id] = result
        return list(found.values()), list(passed_over.values())

    def _open_to_review(self, results: Iterable[Result]) -> list[Result]:
        """A sampled attempt that a re-grade has made ungradable still has a true outcome, so it stays."""
        return [
            result
            for result in results
            if result.scored
            or (
                result.outcome == Outcome.UNGRADABLE and (result.attempt_id in self._first or result.reviewed in SCORED)
            )
        ]

    def corrected(self, results: Sequence[Result]) -> Corrected | str:
        """One agent's rate, or why the sample cannot give it."""
        if not self._first:
            return "no sample has been drawn"
        if not (results := [result for result in self._open_to_review(results) if not result.broken]):
            return "it has no scored entry at a task that is not broken"
        groups, rest = self._split(results)
        uncovered = [result for result in rest if not result.label]
        if len(uncovered) > _MOST_UNCOVERED * len(results):
            return self._why_not(uncovered)
        passes = _Passes(groups, rest)
        estimate, labels = passes.estimate(), sum(len(group.sampled) for group in groups)
        rate, low, high = (min(max(count / len(results), 0.0), 1.0) for count in estimate)
        return Corrected(rate, low, high, labels, passes.labels_to_halve())

    def _why_not(self, uncovered: list[Result]) -> str:
        if sweeps := sorted({result.sweep for result in uncovered} - self._sweeps):
            return f"no sample has been drawn from {listed(sweeps, 3)}"
        if waiting := sum(result.attempt_id in self._drawn for result in uncovered):
            return f"too little of the sample is labelled: {plural(waiting, 'drawn attempt')} must be labelled first"
        if outside := sum(result.attempt_id not in self._first for result in uncovered):
            return f"the sample could not draw {plural(outside, 'attempt')} that came later; draw another"
        return "the sample is too small to have two labels in each of its groups; draw another"

    def error_rates(self, results: Sequence[Result]) -> list[SampledErrorRate]:
        """Wrong is as in `checker_errors`. What no label settles counts as wrong for the high end of the interval."""
        found = []
        pool = [r for r in self._open_to_review(results) if r.sweep in self._sweeps and self._verdict(r) in SCORED]
        for (kind, outcome), own in sorted(grouped(pool, lambda r: (r.device_kind, self._verdict(r))).items()):
            groups, rest = self._split(own)
            if sum(not result.label for result in rest) > _MOST_UNCOVERED * len(own):
                continue
            value, low, high = wrong_verdicts([group.counts(self._is_wrong, False) for group in groups])
            high = max(high, wrong_verdicts([group.counts(self._may_be_wrong, True) for group in groups]).high)
            known, labels = sum(map(self._is_wrong, rest)), sum(len(group.sampled) for group in groups)
            counts = known + value, known + low, sum(map(self._may_be_wrong, rest)) + high
            rates = (count / len(own) for count in counts)
            found.append(SampledErrorRate(outcome, kind.simulated, kind, len(own), labels, *rates))
        return found

    def _verdict(self, result: Result) -> str:
        """The verdict as it was sampled. Checks get fixed to fit the labels, so today's would look too good."""
        if draw := self._first.get(result.attempt_id):
            return draw.outcome.value
        return (result.label and result.label.outcome) or result.outcome

    def _is_wrong(self, result: Result) -> bool:
        if not (label := result.label):
            return False
        return label.verdict is LabelVerdict.BROKEN_TASK or label.verdict.outcome not in (None, self._verdict(result))

    def _may_be_wrong(self, result: Result) -> bool:
        return not result.label or result.label.verdict is LabelVerdict.UNCLEAR or self._is_wrong(result)

    def progress(self, results: Sequence[Result]) -> SampleProgress | None:
        if not self._first:
            return None
        strata = grouped(self._open_to_review(results), self._stratum)
        members = [result for key, own in strata.items() if key for result in own]
        drawn = [result for result in members if result.attempt_id in self._drawn]
        labelled = sum(result.label is not None for result in drawn)
        counted = sum(len(self._sampled(key, own)[0]) for key, own in strata.items() if key)
        flipped = sum(result.outcome != self._verdict(result) for result in members)
        return SampleProgress(len(drawn), labelled, labelled - counted, flipped)


class _Passes:
    """How many of one agent's attempts truly passed: the PASSes, less the wrong ones, and the wrong FAILs.

    An attempt that is labelled `unclear`, or that no stratum covers, keeps its verdict in the estimate. It counts as
    a fail for the low end of the interval, and as a pass for the high end. So does a draw that was passed over.
    """

    def __init__(self, groups: list[_StratumAttempts], rest: list[Result]) -> None:
        self._groups = groups
        self._readings = [self._read(groups, rest, doubt) for doubt in (None, False, True)]

    @staticmethod
    def _read(
        groups: list[_StratumAttempts], rest: list[Result], doubt: bool | None
    ) -> tuple[int, list[Stratum], list[Stratum]]:
        """The passes before correction, and the strata of FAILs and of PASSes.

        `doubt` is whether an attempt that no label settles has passed; with None it keeps its verdict.
        """

        def passed(result: Result, verdict: str) -> bool:
            if result.label and result.label.verdict.outcome:
                return result.reviewed == Outcome.PASS
            return verdict == Outcome.PASS if doubt is None else doubt

        def strata(verdict: Outcome) -> list[Stratum]:
            own = (group for group in groups if group.outcome is verdict)
            was_pass = verdict is Outcome.PASS
            return [group.counts(lambda r: passed(r, verdict) != was_pass, doubt is not None) for group in own]

        fails, passes = strata(Outcome.FAIL), strata(Outcome.PASS)
        return sum(one.size for one in passes) + sum(passed(r, r.outcome) for r in rest), fails, passes

    def estimate(self, factor: float = 1.0) -> Count:
        """With `factor` times the labels."""
        ends = []
        for end, (count, *verdicts) in enumerate(self._readings):
            fails, passes = (wrong_verdicts([one.grown(factor) for one in strata]) for strata in verdicts)
            ends.append(count + difference(fails, passes)[end])
        return Count(ends[0], min(ends), max(ends))

    def labels_to_halve(self) -> int | None:
        def width(factor: float) -> float:
            _, low, high = self.estimate(factor)
            return high - low

        if not self._groups or not (half := width(1) / 2):
            return None
        labels = sum(len(group.sampled) for group in self._groups)
        most = labels * max(len(group.members) for group in self._groups)
        more = bisect_left(range(most), True, key=lambda more: width(1 + more / labels) <= half)
        if more == most:
            return None
        # A stratum cannot grow past its size, and an attempt that has a label already costs nothing.
        cost = 0.0
        for _, members, sampled, _ in self._groups:
            if undrawn := len(members) - len(sampled):
                cost += min(1, len(sampled) * more / labels / undrawn) * sum(not result.label for result in members)
        return max(1, round(cost))
