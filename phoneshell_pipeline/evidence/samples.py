"""The record of a random sample for review. `review` draws it, and `report` estimates from it."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from phoneshell_pipeline.evidence.grades import Outcome
from phoneshell_pipeline.evidence.records import AttemptId
from phoneshell_pipeline.evidence.rows import TableRow

LEAST_LABELS = 2
"""How many labels a stratum needs before they are used to estimate its other attempts."""


@dataclass(frozen=True, kw_only=True)
class Draw(TableRow):
    """An attempt that a sample for review could have drawn, and whether it did. None is ever changed or removed."""

    table = "samples"
    sample_id: Annotated[str, "The same for all rows of one `review sample`."]
    drawn_at: Annotated[datetime, "When the sample was drawn."]
    seed: Annotated[int, "The seed that it was drawn with."]
    attempt_id: AttemptId
    stratum: Annotated[str, "The group that it was drawn from. A later sample keeps each attempt in its group."]
    outcome: Annotated[Outcome, "Its verdict when the group was formed."]
    chance: Annotated[float, "Its chance of being drawn: the share of its group that this sample took."]
    place: Annotated[int | None, "Its place in the order of labelling, from 1; null if it was not drawn."] = None


def in_turn(draws: Iterable[Draw]) -> list[Draw]:
    """The oldest sample first, and in each the drawn attempts in their order, after those that were not drawn."""
    return sorted(draws, key=lambda draw: (draw.drawn_at, draw.sample_id, draw.place or 0))


def first_draws(draws: Iterable[Draw]) -> dict[str, Draw]:
    """By attempt, the row that put it in its stratum."""
    return {draw.attempt_id: draw for draw in reversed(in_turn(draws))}
