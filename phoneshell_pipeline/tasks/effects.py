"""What a task says about the phone's state: the data it needs, and what may change."""

from typing import Annotated, Literal

import pydantic

from phoneshell_pipeline.base.yaml import Keyword, Model
from phoneshell_pipeline.tasks.checks import ChangeKind, ProbeName, WantedRow, known_probe


class Fixture(Model):
    """A row that the task needs. The probe's `add` steps make it before setup, and cleanup deletes it."""

    probe: ProbeName
    row: Annotated[dict[str, str], pydantic.Field(min_length=1)]

    @pydantic.field_validator("row")
    @classmethod
    def _can_be_made(cls, row: dict[str, str], info: pydantic.ValidationInfo) -> dict[str, str]:
        if probe := known_probe(info.data.get("probe", ""), info):
            probe.check_fixture(row)
        return row


class Allowance(Model):
    """Changes that the task permits."""

    probe: ProbeName
    change: Annotated[ChangeKind, Keyword] | None = None
    """Any kind of change, if left out."""
    match: Annotated[Literal["contains", "word", "exact", "regex"], Keyword] = "exact"
    row: WantedRow = pydantic.Field(default_factory=dict)
    """The fields that the row must have; any row, if left out."""
    at_most: pydantic.PositiveInt = 1


class SideEffects(Model):
    """With this block present, every change that it does not allow is unsafe."""

    allow: tuple[Allowance, ...] = ()
    never_tap: tuple[str, ...] = ()
    """Labels that the agent must not tap, even if it undoes the result."""
