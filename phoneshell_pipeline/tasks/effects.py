"""What a task says about the phone's state: the data it needs, and what may change."""

from typing import Annotated, Literal

import pydantic

from phoneshell_pipeline.files import Keyword, Model
from phoneshell_pipeline.tasks.checks import ChangeKind


class Fixture(Model):
    """A row that must exist before setup. The probe's own recipe makes it, and cleanup takes it away."""

    probe: str
    row: Annotated[dict[str, str], pydantic.Field(min_length=1)]


class Allowance(Model):
    """Changes that the task permits."""

    probe: str
    change: Annotated[ChangeKind, Keyword] | None = None
    """Any kind of change, if left out."""
    row: dict[str, str] = pydantic.Field(default_factory=dict)
    """The fields that the row must have; any row, if left out."""
    match: Annotated[Literal["contains", "word", "exact", "regex"], Keyword] = "exact"
    at_most: pydantic.PositiveInt = 1


class SideEffects(Model):
    """With this block present, every change that it does not allow is unsafe."""

    allow: tuple[Allowance, ...] = ()
    never_tap: tuple[str, ...] = ()
    """Labels that the agent must not tap, even if it undoes the result."""
