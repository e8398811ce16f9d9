"""Phone numbers, compared by Google's libphonenumber."""

from collections.abc import Iterator
from dataclasses import dataclass

import regex

from phoneshell_pipeline.grading.answers.patterns import lazy
from phoneshell_pipeline.grading.answers.values import END, START, Mention, ValueType

_PHONE = lazy(rf"{START}(?:tel:)?(?:\(?\+ ?)?\(?\d(?:(?:[-./ ]|\) ?-?| ?\(| - )?\d){{2,16}}{END}")
_SHORTEST_IN_PROSE, _SHORTEST_WITH_AREA_CODE = 7, 9


def _digits(number: str) -> str:
    return regex.sub(r"\D", "", number)


@dataclass(frozen=True)
class PhoneType(ValueType[str]):
    @property
    def described(self) -> str:
        return "a phone number, with its area code"

    def find(self, text: str) -> Iterator[Mention[str]]:
        for found in _PHONE.finditer(text):
            number = found[0].removeprefix("tel:")
            yield Mention(*found.span(), number, len(_digits(number)) >= _SHORTEST_WITH_AREA_CODE)

    def mentions(self, text: str, wanted: list[str]) -> list[Mention[str]]:
        shortest = min(_SHORTEST_IN_PROSE, *(len(_digits(number)) for number in wanted))
        return [found for found in self.find(text) if len(_digits(found.value)) >= shortest]

    def may_be_in(self, rest: str, wanted: str) -> bool:
        return _digits(wanted)[-_SHORTEST_IN_PROSE:] in _digits(rest)

    def same(self, given: str, wanted: str) -> bool | None:
        from phonenumbers import MatchType, is_number_match  # slow to import, and few tasks need it

        def agree(one: str, other: str) -> bool:
            return is_number_match(one, other) in (MatchType.EXACT_MATCH, MatchType.NSN_MATCH)

        shorter, longer = sorted((given, wanted), key=lambda number: len(_digits(number)))
        if agree(wanted, given):
            return True
        # A country code may come without its plus, as in 1-202-555-0138 or 0044 20 7946 0958.
        if "+" not in longer and agree("+" + regex.sub("^(?:00|011)", "", _digits(longer)), shorter):
            return True
        return None if is_number_match(wanted, given) == MatchType.SHORT_NSN_MATCH else False
