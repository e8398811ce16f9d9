"""What the types of value have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from text_to_num import alpha2digit

from phoneshell_pipeline.grading.answers.markup import plain, unwrapped
from phoneshell_pipeline.grading.answers.patterns import lazy

V = TypeVar("V")

START = r"(?<![A-Za-z\d_]|\d[.,:/])"
END = r"(?![A-Za-z\d_]|[.,:/]\d)"
"""The edges of a value. Chinese and Japanese put no space there."""

_NOT_A_NUMBER = (
    r"(?<=\b(?:the|this|that|which|no|any|each|every|other|another|right|wrong|correct|last|latest|new|old) )one\b"
    r"|\bone(?= of\b)|(?<=\d )(?:hundred|thousand|million|billion)\b"
)
_BREAK = r"[\n\p{Han}\p{Hiragana}\p{Katakana}]+"
_KEPT = lazy(rf"(?i)({_BREAK}|{_NOT_A_NUMBER}|\bsecond\b)")
_KEPT_IN_DATES = lazy(rf"(?i)({_BREAK}|{_NOT_A_NUMBER})")
_A_HUNDRED = lazy(r"(?i)\ba(?= (?:hundred|thousand|million|billion)\b)")
_OH = lazy(r"(?i)(?<=\d[ -])oh?(?=[ -]\d)")


def in_digits(text: str, second_is_ordinal: bool = False) -> str:
    """English number words as digits. "The other one" and "one second" keep their words."""
    parts = (_KEPT_IN_DATES if second_is_ordinal else _KEPT).split(_A_HUNDRED.sub("one", text))
    parts[::2] = [alpha2digit(part, "en", 0) for part in parts[::2]]
    return _OH.sub("0", "".join(parts))


@dataclass(frozen=True)
class Mention(Generic[V]):
    """A value, and where a text has it."""

    start: int
    end: int
    value: V
    complete: bool = True
    """False when it leaves something open, as 3:40 does without AM or PM."""


class ValueType(ABC, Generic[V]):
    """How one type of value is found and compared. It knows nothing of which value is right."""

    @property
    @abstractmethod
    def described(self) -> str:
        """What the agent is asked for, such as "a number"."""

    @abstractmethod
    def find(self, text: str) -> Iterator[Mention[V]]:
        """The values in prepared text, in order."""

    @abstractmethod
    def same(self, given: V, wanted: V) -> bool | None:
        """None when `given` leaves too much open to tell."""

    def may_be_in(self, rest: str, wanted: V) -> bool:
        """Whether text in which no value was found could still spell this one, in a way that `find` does not know."""
        return False

    def prepare(self, text: str) -> str:
        return in_digits(plain(text))

    def alone(self, text: str) -> Mention[V] | None:
        """The value that is the whole of this text, if there is one."""
        text = self.prepare(text)
        found = next(self.find(text), None)
        return found if found and not unwrapped(text[: found.start] + text[found.end :]) else None

    def is_bare(self, text: str) -> bool:
        """Whether this is one complete value and nothing else."""
        return bool((found := self.alone(text)) and found.complete)

    def expected(self, text: str) -> V:
        """A value as a task states it. Raises `ValueError`."""
        if not (found := self.alone(text)):
            raise ValueError(f'"{text}" is not {self.described}')
        return found.value

    def mentions(self, text: str, wanted: list[V]) -> list[Mention[V]]:
        """The wanted values in prepared text, and whatever could be taken for the answer instead."""
        return list(self.find(text))
