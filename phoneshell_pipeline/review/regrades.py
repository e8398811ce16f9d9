"""What re-grades did to verdicts, and which verdicts are waiting for one."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence import Grade, Label, Outcome, PastGrade, Store, current_labels, sweep_of
from phoneshell_pipeline.evidence.store import distinct
from phoneshell_pipeline.regrading.context import GradingContext
from phoneshell_pipeline.regrading.frozen import row_tuples
from phoneshell_pipeline.regrading.stale import Surveyor


@dataclass(frozen=True)
class PastFlip:
    """An outcome that a re-grade changed."""

    attempt_id: str
    task_id: str
    agent: str
    before: Outcome
    after: Outcome
    detail: str
    """Why the attempt did not pass: after the re-grade, or else before it."""
    label: Label | None

    @property
    def contradicts_label(self) -> bool:
        return bool(self.label and self.label.is_contradicted(self.after))


@dataclass
class PastRegrade:
    began_at: datetime
    regraded: int
    flips: list[PastFlip]


def past_regrades(store: Store, sweeps: Iterable[str]) -> list[PastRegrade]:
    """The re-grades that touched these sweeps, the latest first."""
    found: dict[datetime, PastRegrade] = {}
    columns = "attempt_id", "task_id", "agent", "outcome", "detail"
    for sweep in (sweep for sweep in sweeps if store.parts(PastGrade, sweep)):
        history = store.arrow(PastGrade, sweep, [*columns, "graded_at", "replaced_at"])
        later = {key: rest for key, _, _, *rest in row_tuples(store.arrow(Grade, sweep, columns), *columns)}
        labels, flips = current_labels(store.read(Label, sweep)), defaultdict(list)
        rows = row_tuples(history.sort_by([("graded_at", "descending")]), *columns, "replaced_at")
        for key, task_id, agent, outcome, detail, when in rows:
            found.setdefault(when, PastRegrade(when, 0, [])).regraded += 1
            after, why = later.get(key, (outcome, ""))  # an attempt that a later one replaced has not flipped
            if after != outcome:
                flip = PastFlip(key, task_id, agent, Outcome(outcome), Outcome(after), why or detail, labels.get(key))
                flips[when].append(flip)
            later[key] = [outcome, detail]
        for when, own in flips.items():
            found[when].flips += sorted(own, key=lambda flip: flip.attempt_id)
    return [found[when] for when in sorted(found, reverse=True)]


def earlier_grades(store: Store, sweep: str, attempt_id: str) -> list[PastGrade]:
    """The latest first."""
    past = store.read(PastGrade, sweep, [attempt_id])
    return sorted(past, key=lambda grade: grade.graded_at or grade.replaced_at, reverse=True)


class Staleness(NamedTuple):
    attempts: set[str]
    """Those whose grade rests on other checks than today's."""
    problem: str = ""
    """Why staleness could not be checked."""

    @classmethod
    def of(cls, load: Callable[[], GradingContext], sweeps: Iterable[str]) -> "Staleness":
        try:
            surveys = map(Surveyor(load()).survey, sweeps)
            return cls({key for one in surveys for key in one.stale_ids & distinct(one.grades, "attempt_id")})
        except InputError as error:  # a task file in mid-edit must not stop a review
            return cls(set(), error.problems[0])

    @property
    def sweeps(self) -> list[str]:
        return sorted(set(map(sweep_of, self.attempts)))
