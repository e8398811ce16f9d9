"""Errors that every package may raise, and the wording they share."""

from collections.abc import Iterable
from difflib import get_close_matches

_MOST_LISTED = 25


class InputError(Exception):
    """Something a user wrote or asked for is wrong. Each problem names its place and its cause."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(self.problems)


class Fault(Exception):
    """Something other than the agent broke, so the attempt is an `error` and never a `fail`."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.reason}: {self.detail}"


class RigFault(Fault):
    """The phone, its cable or WebDriverAgent broke."""


class Interrupted(BaseException):
    """The sweep was told to stop. Not an `Exception`, so that no agent's catch-all swallows it."""


def plural(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def unknown_name_message(what: str, name: str, known: Iterable[str]) -> str:
    """Word the refusal of a name, offering the nearest valid one."""
    choices = sorted(known)
    folded = {choice.casefold(): choice for choice in choices}
    if nearest := get_close_matches(name.casefold(), folded, n=1):
        return f'unknown {what} "{name}"; did you mean "{folded[nearest[0]]}"?'
    if not choices:
        return f'unknown {what} "{name}"; there are none'
    if len(choices) > _MOST_LISTED:
        return f'unknown {what} "{name}", and none of the {len(choices)} is like it'
    return f'unknown {what} "{name}"; choose from {", ".join(choices)}'
