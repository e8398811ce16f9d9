"""What a sweep runs and its limits: the `sweep` and `nightly` blocks of `pipeline.yaml`."""

import math
import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Self
from zoneinfo import available_timezones

import pydantic

from phoneshell_pipeline.base.yaml import Model, Seconds
from phoneshell_pipeline.errors import InputError, unknown_name_message
from phoneshell_pipeline.tasks import Task

Names = Annotated[tuple[str, ...], pydantic.Field(min_length=1)]
Scale = Annotated[float, pydantic.Field(gt=0, le=100)]
MAX_SEED = 2**53 - 1  # the largest whole number that every reader of JSON keeps exactly
NIGHTLY_PREFIX = "nightly-"
"""How the name of each sweep that the schedule starts begins."""


def stop_time(text: str, start: datetime) -> datetime | None:
    """When `06:30` next comes in the zone of `start`, or `90m` after it. A `start` with no zone is local time."""
    if not text:
        return None
    if found := re.fullmatch(r"(\d{1,6}(?:\.\d+)?) *([smh])", text.lower()):
        length = timedelta(seconds=float(found[1]) * {"s": 1, "m": 60, "h": 3600}[found[2]])
        return start.astimezone(UTC) + length  # in a zone, the sum would follow the clock when it changes
    if found := re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)", text):
        today = start.replace(hour=int(found[1]), minute=int(found[2]), second=0, microsecond=0)
        return today if today > start else today + timedelta(days=1)
    raise InputError(f'"{text}" is not a stop time; write a time of day such as 06:30, or a length such as 90m or 6h')


class SweepSettings(Model):
    """What a sweep runs, and its limits."""

    agents: Names = ("reference",)
    """The agents to run."""
    tasks: Names = ("*",)
    """Globs of task ids, and `tag:` names."""
    trials: Annotated[int, pydantic.Field(ge=1, le=10_000)] = 1
    """How many times each agent runs each task."""
    seed: Annotated[int, pydantic.Field(ge=0, le=MAX_SEED)] | None = None
    """Decides the values of the tasks' `params`. Left out, it is the project's own, which `var/seed` keeps."""
    tries: pydantic.PositiveInt = 3
    """How many attempts at one entry may end in a fault before the entry is an `error`."""
    reflections: Annotated[int, pydantic.Field(ge=0, le=2)] = 0
    """How many more attempts an agent gets after it breaks a side-effect rule. Only the first attempt is scored."""
    time_scale: Scale = 1.0
    """Multiplies every task's `timeout_seconds`."""
    step_scale: Scale = 1.0
    """Multiplies every task's `max_steps`."""
    max_calls_per_turn: pydantic.PositiveInt | None = None
    """The most tool calls that are carried out from one reply. An agent's own lower limit still applies."""
    max_spend_usd: pydantic.PositiveFloat | None = None
    """The most that the sweep may spend, over all phones and resumes."""
    stop_at: str = ""
    """Start no attempt after this time of day (`06:30`), or this long after the launch (`90m`, `6h`)."""
    min_coverage: Annotated[float, pydantic.Field(ge=0, le=1)] = 0.8
    """The sweep is red in Dagster if it scores a smaller share of the entries that were not skipped."""
    device_allowance_seconds: Seconds = 10
    """The most time that one tool call is charged to an agent's budget."""
    max_park_seconds: pydantic.NonNegativeFloat = 900
    """How long idle phones wait for a rate-limited agent before the sweep ends with work remaining."""

    @pydantic.field_validator("stop_at")
    @classmethod
    def _is_a_stop_time(cls, text: str) -> str:
        try:
            stop_time(text, datetime.now())
        except InputError as error:
            raise ValueError(str(error)) from None
        return text

    def turns_for(self, task: Task) -> int:
        """The scaled `max_steps`, rounded up. Floating-point error is removed first, so 50 times 1.1 is 55, not 56."""
        return max(1, math.ceil(round(task.max_steps * self.step_scale, 6)))

    def updated(self, values: Mapping[str, object]) -> Self:
        """A copy with these values, which must meet the same rules as in the file."""
        try:
            return self.model_validate({**self.model_dump(), **values})
        except pydantic.ValidationError as error:
            raise InputError(*(item["msg"] for item in error.errors())) from None


class Nightly(SweepSettings):
    """The schedule. Keys that it leaves out are those of `sweep`."""

    cron: str = "0 1 * * *"
    timezone: str = "UTC"
    baseline: str = ""
    """The sweep that each night is compared with. Left out, it is the last good night."""
    max_silent_seconds: Seconds = 3600
    """A night whose run logs nothing for this long is reported as hung."""

    @property
    def overrides(self) -> dict[str, Any]:
        """The keys of `sweep` that the night sets for itself."""
        return self.model_dump(exclude_unset=True, include=set(SweepSettings.model_fields))

    @pydantic.field_validator("timezone")
    @classmethod
    def _known_zone(cls, zone: str) -> str:
        if zone == "UTC":  # listing the zones opens hundreds of files
            return zone
        zones = {name.casefold(): name for name in available_timezones()}
        if zone.casefold() not in zones:
            raise ValueError(unknown_name_message("time zone", zone, zones.values()))
        return zones[zone.casefold()]
