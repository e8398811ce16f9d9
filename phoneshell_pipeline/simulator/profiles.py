"""What differs between versions of iOS, as data, with the source of each value.

An app reads a fact from its profile, as in `self.profile.reminder_ticks`, and never compares version numbers.
"""

from dataclasses import dataclass
from enum import StrEnum
from typing import Generic, TypeVar

T = TypeVar("T")

VERSIONS = (18, 26, 27)


class Source(StrEnum):
    CAPTURE = "capture"
    """Seen in an accessibility tree of that version."""
    REPORT = "report"
    """From someone's test locators or field notes for that version."""
    GUESS = "guess"
    """No source says what that version does."""


@dataclass(frozen=True)
class Sourced(Generic[T]):
    value: T
    source: Source


def capture(value: T) -> Sourced[T]:
    return Sourced(value, Source.CAPTURE)


def report(value: T) -> Sourced[T]:
    return Sourced(value, Source.REPORT)


def guess(value: T) -> Sourced[T]:
    return Sourced(value, Source.GUESS)


class VersionFact(Generic[T]):
    """One fact. `plain` is for a phone that names no version. A version left out is guessed to be like iOS 26."""

    def __init__(
        self, plain: T, ios26: Sourced[T], *, ios18: Sourced[T] | None = None, ios27: Sourced[T] | None = None
    ) -> None:
        self.plain = plain
        self.by_version = {18: ios18 or guess(ios26.value), 26: ios26, 27: ios27 or guess(ios26.value)}

    def __get__(self, profile: "Profile", owner: type) -> T:
        return self.plain if profile.ios is None else self.by_version[profile.ios].value


class Profile:
    """The facts of one version of iOS, or of the plain screens if `ios` is None."""

    def __init__(self, ios: int | None) -> None:
        self.ios = ios

    version = VersionFact("26.4", capture("26.4"), ios18=report("18.3.2"), ios27=report("27.0.1"))
    """What the phone says that it runs."""
    follows_24_hour_time = VersionFact(False, guess(True), ios18=report(True))
    """Times are shown as the switch in Settings says."""

    # Lists

    swipe_buttons_follow_list = VersionFact(False, capture(True))
    """The buttons behind a swiped row belong to the list, after its scroll bars, and not to the row."""
    headings_are_cells = VersionFact(False, capture(True))
    """Seen in Contacts. For other apps it is a guess."""

    # Contacts

    # Reminders

    # Safari

    # Clock

    # Settings

    # Messages

    # Notes

    # Calculator
