"""A task, and the two hashes that say what the phone did and how it is graded."""

from functools import cached_property
from typing import Annotated, Any, Literal, Self

import pydantic

from phoneshell_pipeline.base.hashing import digest
from phoneshell_pipeline.base.yaml import Keyword, Model, Name, Seconds, keyword
from phoneshell_pipeline.tasks.checks import Check
from phoneshell_pipeline.tasks.effects import Fixture, SideEffects
from phoneshell_pipeline.tasks.steps import Action, TaskStep

Text = Annotated[str, pydantic.StringConstraints(strip_whitespace=True, min_length=1)]


class Requirements(Model):
    """What a phone must offer. One that does not leaves the task to the others."""

    apps: tuple[str, ...] = ()
    """Bundle ids, beside the task's own `app`."""
    tags: tuple[str, ...] = ()
    """Tags of the device file, such as `sandbox`."""
    locale: str = ""
    """A language or locale, such as `en` or `en_US`."""
    network: bool = False


class Task(Model):
    """One task file."""

    id: Name
    name: Text
    instruction: Text
    """The only part that an agent sees."""
    app: str = ""
    """A bundle id. A phone without the app does not take the task."""
    difficulty: Annotated[Literal["easy", "medium", "hard"], Keyword] = "medium"
    tags: tuple[str, ...] = ()
    requires: Requirements = Requirements()
    fixtures: tuple[Fixture, ...] = ()
    setup: tuple[TaskStep, ...] = ()
    checks: Annotated[tuple[Check, ...], pydantic.Field(min_length=1)]
    side_effects: SideEffects | None = None
    starts_satisfied: bool = False
    """The checks are meant to hold before the agent starts."""
    solution: tuple[TaskStep, ...] = ()
    """What the `reference` agent plays."""
    teardown: tuple[TaskStep, ...] = ()
    max_steps: pydantic.PositiveInt = 25
    """The budget of turns."""
    timeout_seconds: Seconds = 240
    notes: str = ""

    @pydantic.model_validator(mode="wrap")
    @classmethod
    def _refuse_empty_rules(cls, data: Any, handler: pydantic.ModelWrapValidatorHandler[Self]) -> Self:
        if isinstance(data, dict) and any(keyword(k) == "side_effects" and v is None for k, v in data.items()):
            raise ValueError('"side_effects" is empty; write "side_effects: {}" to forbid every change, or remove it')
        return handler(data)

    @pydantic.field_validator("setup", "teardown", "solution")
    @classmethod
    def _fit_their_place(cls, steps: tuple[TaskStep, ...], info: pydantic.ValidationInfo) -> tuple[TaskStep, ...]:
        solving = info.field_name == "solution"
        for step in steps:
            if solving and step.action in (Action.TERMINATE, Action.CLEAN_ALARMS):
                raise ValueError(f'an agent has no tool for "{step.action}", so a solution cannot use it')
            if step.action is Action.ANSWER and not (solving and step is steps[-1]):
                raise ValueError('"answer" can only be the last step of a solution')
        return steps

    @cached_property
    def run_hash(self) -> str:
        """Differs when the phone or the agent would do something else, which makes another version of the task."""
        return self._hash("instruction", "fixtures", "setup", "max_steps", "timeout_seconds")

    @cached_property
    def check_hash(self) -> str:
        """Differs when the same evidence could get another grade."""
        return self._hash("checks", "side_effects", "starts_satisfied")

    @property
    def apps(self) -> tuple[str, ...]:
        """The apps that a phone must have."""
        return tuple(dict.fromkeys(filter(None, (self.app, *self.requires.apps))))

    def to_json(self) -> str:
        return self.model_dump_json(exclude_defaults=True)

    def _hash(self, *fields: str) -> str:
        # Without defaults, so that a key added to the format later changes no hash.
        exclude: Any = {"checks": {"__all__": {"note"}}}
        return digest(self.model_dump(mode="json", include=set(fields), exclude=exclude, exclude_defaults=True))
