"""Numbers, with or without a unit."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from typing import NamedTuple

import regex

from phoneshell_pipeline.grading.answers.patterns import lazy
from phoneshell_pipeline.grading.answers.units import CURRENCY, UNITS, Unit, any_of, unit_named
from phoneshell_pipeline.grading.answers.values import END, START, Mention, ValueType
from phoneshell_pipeline.screen import fold

_SCALES = {"hundred": 100, "k": 1000, "thousand": 1000, "million": 10**6, "billion": 10**9, "dozen": 12}
_NONE = lazy(r"(?i)none\.?")
_IN_OTHER_WORDS = {
    0: lazy(r"(?i)\b(?:no|none|nothing|nobody|empty|free)\b|n't (?:\w+ )?any"),
    1: lazy(r"(?i)\b(?:one|single|once|(?:only|just) (?:an?|the))\b"),
    2: lazy(r"(?i)\b(?:both|twice|pair|couple)\b"),
}
_THINGS_ARE = lazy(r" (?:\w+s )?(?:are|were)\b")
"""After 3/5, this makes it three of five."""
AMOUNT = r"""(?:
    (?:(?P<whole>\d+)[ ])?(?P<above>\d{1,2})[/⁄](?P<below>[1-9]\d?)(?![\d/])
  | (?P<continental>[1-9]\d{0,2}(?:(?:[. ]\d{3})+|\d*),\d{1,2}|0,\d+)(?!,?\d)
  | (?P<digits>
        (?:[1-9]\d{0,2}(?:(?:,\d{3})+|(?:[ ]\d{3})+|(?:'\d{3})+|(?:,\d\d)+,\d{3})(?!\d) | \d(?:[ -]\d\b){3,} | \d+)
        (?:\.\d+)?(?:e[-+]?\d{1,2}(?!\d))?
      | (?<!\.)\.\d+
    )(?P<half>[ ]and[ ]a[ ]half)?
)"""
"""A number without its sign or unit, for a verbose regex."""


def amount(found: regex.Match[str]) -> Decimal:
    """The value of a match of `AMOUNT`."""
    if found["below"]:
        return Decimal(found["whole"] or 0) + Decimal(found["above"]) / Decimal(found["below"])
    if found["continental"]:
        return Decimal(regex.sub(r"[. ]", "", found["continental"]).replace(",", "."))
    number = Decimal(regex.sub(r"[, ']|(?<=\d)-", "", found["digits"]))
    return number + Decimal("0.5") if found["half"] else number


@cache
def _pattern(own_unit: str) -> regex.Pattern[str]:
    own = [own_unit, own_unit.removesuffix("s"), f"{own_unit}s"] if own_unit else []
    return regex.compile(
        rf"""(?ix)
        (?:\d{{4}}-\d\d-\d\d | \(?\d{{3}}\)?[ -]\d{{3}}-\d{{4}} | \d{{1,2}}(?::\d\d)*[ ]?[ap]\.?m\b)(*SKIP)(*FAIL)
      | {START}(?<!\^)\#?
        (?P<minus>(?<![)%-])-|minus[ ]|negative[ ])?\+?(?:(?P<unit>{CURRENCY})[ ]?(?P<minus>-)?)?
        (?>{AMOUNT})
        (?:[ ]?(?P<scale>{any_of(list(_SCALES))})\b)?
        (?:[ ]dollars?[ ](?:and[ ])?(?P<cents>\d\d?)[ ]cents?)?
        (?:(?:[ -]|[ ]degrees[ ])?(?P<unit>{any_of([*UNITS, *own])})(?![A-Za-z])|[ ]?°|[ ]degrees?)?
        (?P<minus>[ ]below[ ](?:0|freezing))?
        {END}(?!\^)"""
    )


class Quantity(NamedTuple):
    number: Decimal
    unit: Unit | None


@dataclass(frozen=True)
class NumberType(ValueType[Quantity]):
    unit: str = ""
    tolerance: Decimal = Decimal(0)
    relative: bool = False
    """The tolerance is a percentage of the wanted value."""

    @property
    def described(self) -> str:
        return f"a number, in {self.unit}" if self.unit else "a number"

    def prepare(self, text: str) -> str:
        text = super().prepare(text)
        return "0" if _NONE.fullmatch(text) else text

    def may_be_in(self, rest: str, wanted: Quantity) -> bool:
        return wanted.number in _IN_OTHER_WORDS and bool(_IN_OTHER_WORDS[int(wanted.number)].search(rest))

    def find(self, text: str) -> Iterator[Mention[Quantity]]:
        for found in _pattern(fold(self.unit)).finditer(text):
            number, unit = amount(found), found["unit"]
            if found["scale"]:
                number *= _SCALES[found["scale"].casefold()]
            if found["cents"]:
                number, unit = number + Decimal(found["cents"]) / 100, "$"
            number = number.copy_negate() if found["minus"] else number
            counts = found["below"] and not (found["whole"] or unit) and _THINGS_ARE.match(text, found.end())
            yield Mention(
                *found.span(),
                Quantity(Decimal(found["above"]) if counts else number, unit_named(unit) if unit else None),
            )

    def expected(self, text: str) -> Quantity:
        number, unit = super().expected(text)
        own = unit_named(self.unit) if self.unit else unit
        if unit and unit != own:
            raise ValueError(f'"{text}" is not in {self.unit}; write the number alone')
        return Quantity(number, own)

    def same(self, given: Quantity, wanted: Quantity) -> bool:
        number = given.number
        if given.unit and wanted.unit and given.unit != wanted.unit:
            if given.unit.quantity != wanted.unit.quantity:
                return False
            number = number * given.unit.size / wanted.unit.size
        allowed = abs(wanted.number) * self.tolerance / 100 if self.relative else self.tolerance
        return abs(number - wanted.number) <= allowed

    def mentions(self, text: str, wanted: list[Quantity]) -> list[Mention[Quantity]]:
        """A number of another quantity, such as a percentage beside a price, is no rival."""
        found = list(self.find(text))
        units = [one.unit for one in wanted if one.unit]
        units = units or [m.value.unit for m in found if m.value.unit and any(self.same(m.value, w) for w in wanted)]
        quantities = {unit.quantity for unit in units}
        return [m for m in found if not (quantities and m.value.unit) or m.value.unit.quantity in quantities]
