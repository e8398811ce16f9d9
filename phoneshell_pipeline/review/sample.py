"""A stratified random sample of one sweep's PASSes and FAILs, whose labels give the report its corrected rates."""

import heapq
import secrets
import uuid
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import pairwise
from math import inf, sqrt
from random import Random
from typing import NamedTuple

from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence import Outcome, Store
from phoneshell_pipeline.evidence.samples import LEAST_LABELS, Draw, first_draws, in_turn
from phoneshell_pipeline.review.queue import Ranking

# These guesses only share out the labels. A bad guess widens the interval, and does not bias the estimate.
_WRONG_SHARE = {Outcome.FAIL: 0.15, Outcome.PASS: 0.1}
_BANDS = {"all": 1.0, "high": 2.0, "low": 0.5}
"""What each band of the queue's score multiplies that share by."""
_HIGH_SHARE = 1 / 3
_LABELS_TO_SPLIT = 6
"""A verdict's attempts are split into two bands only if they can expect this many labels."""


class Candidate(NamedTuple):
    """A scored attempt."""

    attempt_id: str
    row: str
    """Its row in the report: the agent, and the kind of device."""
    outcome: Outcome
    score: float


@dataclass
class _StratumDraw:
    """One stratum while it is drawn from."""

    name: str
    outcome: Outcome
    members: list[str] = field(default_factory=list)
    weight: float = 0.0
    """How much its uncertainty adds to that of its agent's rate."""
    labels: int = 0
    """From earlier samples and this one."""
    taken: int = 0

    @property
    def need(self) -> tuple[float, int]:
        """Neyman's allocation, one label at a time: the lowest value gets the next. Every stratum first gets two."""
        if self.labels < LEAST_LABELS:
            return -inf, self.labels
        return -self.weight / sqrt(self.labels * (self.labels + 1)), 0


def draw(
    sweep: str,
    candidates: Sequence[Candidate],
    size: int,
    seed: int,
    labelled: Collection[str] = (),
    earlier: Sequence[Draw] = (),
) -> list[Draw]:
    """Draw until `size` attempts without a label are in the sample, or none is left.

    An attempt that was labelled before it had a stratum is known, and needs none. One that was labelled since can
    be drawn like any other, and costs nothing: leaving it out would bias the rest. The strata take turns, so a
    sample that is labelled only up to some place is a smaller sample of the same design.
    """
    # With the seed alone, every night would draw the same tasks, and pooled samples would not be independent.
    sample_id, random = uuid.uuid4().hex[:16], Random(f"{sweep} {seed}")
    groups = _groups(sorted(candidates), size, labelled, first_draws(earlier), sample_id)
    counted = {one.attempt_id for one in earlier if one.place and one.attempt_id in labelled}
    for group in groups:
        random.shuffle(group.members)
        group.labels = len(counted.intersection(group.members))
    places: dict[str, int] = {}
    heap = [(group.need, random.random(), number) for number, group in enumerate(groups)]
    heapq.heapify(heap)
    while heap and size:
        _, lot, number = heapq.heappop(heap)
        group = groups[number]
        key = group.members[group.taken]
        places[key] = len(places) + 1
        group.taken += 1
        group.labels += key not in counted
        size -= key not in labelled
        if group.taken < len(group.members):
            heapq.heappush(heap, (group.need, lot, number))
    drawn_at = now()
    return in_turn(row for group in groups for row in _rows(group, sweep, sample_id, drawn_at, seed, places))


def _rows(
    group: _StratumDraw, sweep: str, sample_id: str, drawn_at: datetime, seed: int, places: dict[str, int]
) -> Iterator[Draw]:
    for key in group.members:
        yield Draw(
            sweep=sweep,
            sample_id=sample_id,
            drawn_at=drawn_at,
            seed=seed,
            attempt_id=key,
            stratum=group.name,
            outcome=group.outcome,
            chance=group.taken / len(group.members),
            place=places.get(key),
        )


def _groups(
    candidates: list[Candidate], size: int, labelled: Collection[str], placed: dict[str, Draw], sample_id: str
) -> list[_StratumDraw]:
    """The strata of earlier samples as they were formed, and new ones for the attempts that have none."""
    strata = {key: (one.stratum, one.outcome) for key, one in placed.items()}
    new, rows = defaultdict(list), defaultdict[str, int](int)
    for one in candidates:
        rows[one.row] += 1
        if one.attempt_id not in placed and one.attempt_id not in labelled:
            new[one.row, one.outcome].append(one)
    for (row, outcome), alike in new.items():
        expected = size / len(rows) * len(alike) / rows[row]
        cut = _cut([one.score for one in alike]) if expected >= _LABELS_TO_SPLIT else None
        for one in alike:
            band = "all" if cut is None else "high" if one.score >= cut else "low"
            strata[one.attempt_id] = f"{sample_id}/{row}/{outcome}/{band}", outcome
    groups: dict[str, _StratumDraw] = {}
    for one in (one for one in candidates if one.attempt_id in strata):
        name, outcome = strata[one.attempt_id]
        group = groups.setdefault(name, _StratumDraw(name, outcome))
        group.members.append(one.attempt_id)
        wrong = _WRONG_SHARE.get(outcome, 0.5) * _BANDS.get(name.rpartition("/")[2], 1.0)
        group.weight += sqrt(wrong * (1 - wrong)) / rows[one.row]
    return list(groups.values())


def _cut(scores: list[float]) -> float | None:
    """The score that comes nearest to parting the top third from the rest; None if all are equal."""
    steps = enumerate(pairwise(sorted(scores, reverse=True)), 1)
    cuts = [(abs(above - _HIGH_SHARE * len(scores)), score) for above, (score, lower) in steps if score > lower]
    return min(cuts)[1] if cuts else None


def candidates_of(ranking: Ranking, sweep: str) -> list[Candidate]:
    return [
        Candidate(
            item.attempt_id, item.agent + f" ({item.device_kind.mark})" * item.simulated, item.outcome, item.score
        )
        for item in ranking.items(sweep)
        if item.outcome.scored
    ]


def draw_sample(store: Store, ranking: Ranking, sweep: str, size: int, seed: int | None = None) -> list[Draw]:
    """Draw and store a sample. Returns the attempts to label, in their order."""
    if not (candidates := candidates_of(ranking, sweep)):
        raise InputError(f'"{sweep}" has no PASS or FAIL to draw; `phoneshell-pipeline report {sweep}` says why')
    seed = secrets.randbelow(1_000_000) if seed is None else seed
    rows = draw(sweep, candidates, size, seed, ranking.labels, store.read(Draw, sweep))
    if to_label := [row for row in rows if row.place and row.attempt_id not in ranking.labels]:
        store.write(Draw, sweep, rows, rows[0].sample_id)
    return to_label


def drawn_ids(store: Store, sweep: str) -> list[str]:
    """The attempts that this sweep's samples drew, in the order in which to label them."""
    return list(dict.fromkeys(one.attempt_id for one in in_turn(store.read(Draw, sweep)) if one.place))
