"""The `simulator:` block of a device file."""

from enum import StrEnum
from typing import Annotated, Literal, Self

import pydantic
from pydantic import Field

from phoneshell_pipeline.base.yaml import Keyword, Model, Seconds
from phoneshell_pipeline.simulator.profiles import VERSIONS, Profile

NEVER = -1
AUTO_LOCK_CHOICES = (30, 60, 120, 180, 240, 300, NEVER)


class FaultKind(StrEnum):
    DEAD_INPUT = "dead_input"
    LATE_ACTION = "late_action"
    STUCK_QUEUE = "stuck_queue"
    FROZEN = "frozen"
    SLOW_SOURCE = "slow_source"
    LOST_SESSION = "lost_session"
    DROPPED_REPLY = "dropped_reply"
    OUTAGE = "outage"
    CRASH = "crash"
    LOCK = "lock"
    PASSCODE = "passcode"
    LOW_POWER_MODE = "low_power_mode"
    NO_NEVER = "no_never"
    SYSTEM_PROMPT = "system_prompt"
    OFFLOADED_APP = "offloaded_app"
    BROKEN_RECTS = "broken_rects"
    TRUNCATED_TREE = "truncated_tree"
    FAILED_CAPTURE = "failed_capture"
    FAILED_READS = "failed_reads"
    NAMELESS_APP = "nameless_app"
    IGNORED_HOMESCREEN = "ignored_homescreen"
    REFUSED_LAUNCH = "refused_launch"
    BANNER = "banner"


_OWN_KEYS = {
    "delay_seconds": (FaultKind.LATE_ACTION, FaultKind.SLOW_SOURCE),
    "app": (FaultKind.OFFLOADED_APP,),
    "text": (FaultKind.SYSTEM_PROMPT,),
    "buttons": (FaultKind.SYSTEM_PROMPT,),
    "hidden": (FaultKind.SYSTEM_PROMPT,),
}


class FaultSpec(Model):
    """One fault. With neither `after_actions` nor `rate` it is there from the start."""

    kind: Annotated[FaultKind, Keyword]
    after_actions: Annotated[int, Field(ge=1)] | None = None
    """Start once, when this many actions have been handled."""
    rate: Annotated[float, Field(ge=0, le=1)] | None = None
    """The chance of starting after each action."""
    seconds: Seconds | None = None
    """End after this many real seconds."""
    delay_seconds: Seconds = 30
    """How long a late action or a slow source takes, in real seconds."""
    app: str | None = None
    """The bundle id of the offloaded app."""
    text: str = "Software Update\nAn update is ready to install."
    """A prompt's title, and on further lines its message."""
    buttons: Annotated[tuple[str, ...], Field(min_length=1, max_length=6)] = ("Later", "Install Now")
    hidden: bool = False
    """The prompt blocks touches, but only WebDriverAgent's alert routes show it."""

    @pydantic.model_validator(mode="after")
    def _keys_fit_the_kind(self) -> Self:
        if self.after_actions is not None and self.rate is not None:
            raise ValueError('give "after_actions" or "rate", not both')
        if self.kind is FaultKind.OFFLOADED_APP and not self.app:
            raise ValueError('offloaded_app needs "app", a bundle id such as com.apple.mobilenotes')
        if self.seconds and self.kind in (FaultKind.LOCK, FaultKind.LOST_SESSION, FaultKind.CRASH):
            raise ValueError(f'{self.kind} does not end by itself; remove "seconds"')
        for key, kinds in _OWN_KEYS.items():
            if self.kind not in kinds and getattr(self, key) != type(self).model_fields[key].default:
                raise ValueError(f'"{key}" is only for {" and ".join(kinds)}; remove it')
        return self


class SimulatorSpec(Model):
    """How one simulated phone is set up."""

    ios: int | None = None
    """The iOS version that the phone imitates. Without it, the phone has plain screens that imitate no version."""
    clock: int = 12
    """24 turns on 24-Hour Time."""
    speed: Annotated[float, Field(gt=0, le=10_000)] = 1
    """Seconds on the phone's clock per real second."""
    seed: int = 0
    """With the phone's name, decides how far lists coast and when faults with a `rate` start."""
    auto_lock_seconds: int = 30
    """The owner's Auto-Lock setting; -1 is Never."""
    language: Annotated[Literal["en", "de"], Keyword] = "en"
    """The language of Settings."""
    latency: Annotated[float, Field(ge=0, le=100)] = 0
    """How long each call sleeps, as a share of the time that it would take on a real phone."""
    extra_alarms: Annotated[int, Field(ge=0, le=10_000)] = 0
    """How many unnamed, switched-off alarms to add to the owner's four."""
    faults: tuple[FaultSpec, ...] = ()

    @property
    def profile(self) -> Profile:
        return Profile(self.ios)

    @pydantic.field_validator("ios")
    @classmethod
    def _has_a_profile(cls, ios: int | None) -> int | None:
        if ios is not None and ios not in VERSIONS:
            raise ValueError(f'"ios" must be one of {", ".join(map(str, VERSIONS))}')
        return ios

    @pydantic.field_validator("clock")
    @classmethod
    def _counts_hours(cls, hours: int) -> int:
        if hours not in (12, 24):
            raise ValueError('"clock" must be 12 or 24')
        return hours

    @pydantic.field_validator("auto_lock_seconds")
    @classmethod
    def _offered_by_ios(cls, seconds: int) -> int:
        if seconds not in AUTO_LOCK_CHOICES:
            raise ValueError('"auto_lock_seconds" must be 30, 60, 120, 180, 240, 300, or -1 for Never')
        return seconds
