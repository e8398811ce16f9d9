"""The order in which the pages lead from one attempt to the next: that of the queue, or that of a sample."""

from typing import NamedTuple

from phoneshell_pipeline.evidence import Outcome, Store, sweep_of
from phoneshell_pipeline.review.queue import Order, QueueItem, Ranking, by_cause
from phoneshell_pipeline.review.sample import drawn_ids
from phoneshell_pipeline.web.filters import Filters


class Place(NamedTuple):
    """Where an attempt stands in a walk."""

    previous: str = ""
    following: str = ""
    group: int | None = None
    """Its cause's place among the queue's, from 0."""
    row: str = ""
    """The attempt that heads its row on the queue page."""


class SampleWalk(NamedTuple):
    """A sweep's drawn attempts in their order."""

    sweep: str
    drawn: list[QueueItem]
    waiting: list[str]

    @classmethod
    def of(cls, store: Store, ranking: Ranking, sweep: str) -> "SampleWalk":
        ids = drawn_ids(store, sweep)
        items = {item.attempt_id: item for item in ranking.items(sweep, ids)}
        drawn = [items[key] for key in ids if key in items]  # a re-grade may have left one with no verdict to judge
        return cls(sweep, drawn, [item.attempt_id for item in drawn if not ranking.is_settled(item.attempt_id)])

    @property
    def labelled(self) -> int:
        return len(self.drawn) - len(self.waiting)

    def place(self, attempt_id: str) -> Place:
        """Next leads to the next unlabelled attempt. After the last one, it leads to the first that was skipped."""
        ids, waiting = [item.attempt_id for item in self.drawn], set(self.waiting) - {attempt_id}
        here = ids.index(attempt_id) if attempt_id in ids else 0
        following = next((key for key in (*ids[here:], *ids) if key in waiting), "")
        return Place(ids[here - 1] if here else "", following, row=attempt_id)


def fails(ranking: Ranking, filters: Filters) -> list[QueueItem]:
    return list(filter(filters.keeps, ranking.fails(filters.sweeps, Order(filters.order or Order.LIKELY_WRONG))))


def passes(ranking: Ranking, filters: Filters) -> list[QueueItem]:
    return list(filter(filters.keeps, ranking.passes(filters.sweeps)))


def place_of(store: Store, ranking: Ranking, filters: Filters, attempt_id: str) -> Place:
    """The queue has one stop for each cause. From an attempt outside the queue, Next leads to the top."""
    if filters.walk:
        return SampleWalk.of(store, ranking, sweep_of(attempt_id)).place(attempt_id)
    item = ranking.item(attempt_id)
    beside = item and item.outcome is Outcome.PASS and attempt_id not in ranking.contradicted
    groups = by_cause(passes(ranking, filters) if beside else fails(ranking, filters))
    ids = ["", *(group[0].attempt_id for group in groups), ""]
    for number, group in enumerate(groups):
        if item and (item.cause or item.attempt_id) in (group[0].cause, group[0].attempt_id):
            return Place(ids[number], ids[number + 2], None if beside else number, ids[number + 1])
    return Place(following=ids[1])
