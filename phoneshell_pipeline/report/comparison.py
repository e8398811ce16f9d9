"""Agents against each other, on the tasks they share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

from phoneshell_pipeline.evidence.device_kind import DeviceKind
from phoneshell_pipeline.report.results import AgentKey, Result, Version
from phoneshell_pipeline.report.statistics import ALPHA, holm, sign_test

ByTask = Mapping[Version, Sequence[Result]]


class Pairing(NamedTuple):
    tasks: int
    wins: int
    losses: int
    difference: float | None


@dataclass(frozen=True)
class Comparison:
    """Two agents on one kind of phone. `first` won at least as many tasks as `second`."""

    first: str
    second: str
    simulated: bool
    device_kind: DeviceKind
    shared_tasks: int
    first_wins: int
    second_wins: int
    difference: float | None
    """The mean over shared tasks of the first's pass rate less the second's."""
    p: float
    p_corrected: float = 1.0
    better: str | None = None
    """None for a tie."""


def pair(first: ByTask, second: ByTask) -> Pairing:
    """Each task is one vote, however often it was repeated.

    Both sides count the same number of trials, their latest. When two agents each pass nine times in ten, one trial
    usually beats the mean of ten. So unequal numbers would make one of two equal agents look better.
    """
    differences = []
    for task in first.keys() & second.keys():
        count = min(len(first[task]), len(second[task]))
        ours, theirs = (sum(result.passed for result in side[task][-count:]) for side in (first, second))
        differences.append((ours - theirs) / count)
    wins, losses = sum(each > 0 for each in differences), sum(each < 0 for each in differences)
    return Pairing(len(differences), wins, losses, fmean(differences) if differences else None)


def compare(scored: Mapping[AgentKey, ByTask]) -> list[Comparison]:
    """Every two agents that share a task and a kind of phone, the clearest difference first."""
    found = []
    for first, second in combinations(sorted(scored), 2):
        if first.device_kind != second.device_kind or not (pairing := pair(scored[first], scored[second])).tasks:
            continue
        if pairing.losses > pairing.wins:
            first, second, pairing = second, first, pair(scored[second], scored[first])
        p = sign_test(pairing.wins, pairing.losses)
        found.append(Comparison(first.agent, second.agent, first.simulated, first.device_kind, *pairing, p))
    corrected = []
    for kind in DeviceKind:  # apart, so that comparisons on a simulator do not weaken those on iPhones
        family = sorted((each for each in found if each.device_kind == kind), key=lambda each: each.p)
        for each, p in zip(family, holm([each.p for each in family]), strict=True):
            corrected.append(replace(each, p_corrected=p, better=each.first if p < ALPHA else None))
    return corrected


def rank(agent_key: AgentKey, comparisons: Sequence[Comparison]) -> int | None:
    """One more than the number of agents shown to be better; None if it could be compared with nobody."""
    own = [c for c in comparisons if c.device_kind == agent_key.device_kind and agent_key.agent in (c.first, c.second)]
    return 1 + sum(each.better not in (None, agent_key.agent) for each in own) if own else None
