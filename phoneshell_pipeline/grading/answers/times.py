"""Times of day, dates and durations."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import NamedTuple

import regex

from phoneshell_pipeline.grading.answers.markup import plain
from phoneshell_pipeline.grading.answers.numbers import AMOUNT, amount
from phoneshell_pipeline.grading.answers.patterns import lazy
from phoneshell_pipeline.grading.answers.units import UNITS, any_of, unit_named
from phoneshell_pipeline.grading.answers.values import END, START, Mention, ValueType, in_digits

HOUR, DAY = 3600, 86400


def _agree(readings: list[bool]) -> bool | None:
    """True or false if every way to read a value says so."""
    return True if all(readings) else None if any(readings) else False


_HALF_OF_DAY = r"""[ ]?(?P<half>[ap])\.?[ ]?m\b | [ ]\((?P<half>[ap])m\)
    | [ ](?:in[ ]the[ ]|this[ ]|tomorrow[ ]|at[ ]|to(?=night))(?P<half>morning|afternoon|evening|night)\b
    | [ ](?P<half>noon|midday|midnight)\b"""
_HALF_OF_DAY_FIRST = r"(?:(?P<half>上午|早上|午前|下午|晚上|午後)[ ]?)?"
_TIME = lazy(
    rf"""(?ix){START}(?<![$€£])
    (?:(?:a[ ])?(?P<offset>half|quarter|\d\d?)(?:[ ]minutes?)?[ ](?P<way>past|after|(?<!\d[ ])to|(?<=[05][ ])to)[ ])?
    (?:
        (?P<word>noon|midday|midnight)
      | {_HALF_OF_DAY_FIRST}(?P<hour>\d\d?)[点時时](?:(?P<minute>\d\d?)分?|(?P<thirty>半))?
      | {_HALF_OF_DAY_FIRST}(?P<hour>\d\d?)[:h](?P<minute>\d\d)(?::(?P<second>\d\d))?(?:{_HALF_OF_DAY})?
      | (?P<hour>\d\d?)(?:[. -]?(?P<minute>\d\d|0[ ]\d))?(?:[ ]o'?clock)?(?:{_HALF_OF_DAY})
      | (?P<hour>[01]\d|2[0-3])(?P<minute>\d\d)[ ]?(?:hours|hrs|h)
      | (?P<hour>\d\d?)[ ]o'?clock
      | (?<=^|\b(?:at|until|till|past|to)[ ])(?P<hour>\d\d?)(?:[. ](?P<minute>\d\d))?(?=$|[.,;)\n]|[ ](?:on|or)\b)
    ){END}"""
)
_MORNING = ("a", "morning", "上午", "早上", "午前")


class Time(NamedTuple):
    seconds: int
    """Since midnight."""
    either_half: bool
    """It could also mean twelve hours later or earlier."""


@dataclass(frozen=True)
class TimeType(ValueType[Time]):
    tolerance_seconds: Decimal = Decimal(0)

    @property
    def described(self) -> str:
        return "a time of day, with AM or PM"

    def find(self, text: str) -> Iterator[Mention[Time]]:
        for found in _TIME.finditer(text):
            if time := _time(found):
                yield Mention(*found.span(), time, not time.either_half)

    def may_be_in(self, rest: str, wanted: Time) -> bool:
        hour, minute = divmod(wanted.seconds // 60, 60)
        return bool(regex.search(rf"{START}0?(?:{hour}|{hour % 12 or 12})[. -]?{minute:02}{END}", rest))

    def same(self, given: Time, wanted: Time) -> bool | None:
        """Without AM or PM a time is taken by the 24-hour clock, and is never wrong for the other half of the day."""

        def near(seconds: int) -> bool:
            return min((seconds - wanted.seconds) % DAY, (wanted.seconds - seconds) % DAY) <= self.tolerance_seconds

        return near(given.seconds) or (None if given.either_half and near(given.seconds + DAY // 2) else False)


def _time(found: regex.Match[str]) -> Time | None:
    half = (found["half"] or found["word"] or "").casefold()
    hour, second = int(found["hour"] or 12), int(found["second"] or 0)
    minute = 30 if found["thirty"] else int((found["minute"] or "0").replace(" ", ""))
    if hour > 24 or minute > 59 or second > 59 or (hour > 12 and half in _MORNING):
        return None
    if half and hour <= 12:
        early = half in _MORNING or half == "midnight" or (half == "night" and hour % 12 < 5)
        hour = hour % 12 + (0 if early else 12)
    if offset := (found["offset"] or "").casefold():
        minutes = {"half": 30, "quarter": 15}.get(offset) or int(offset)
        minute += -minutes if found["way"].casefold() == "to" else minutes
    either_half = not half and 1 <= hour <= 12 and not found["hour"].startswith("0")
    return Time((hour * HOUR + minute * 60 + second) % DAY, either_half)


_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name: n for n, month in enumerate(_MONTHS.split(), 1) for name in (month, month[:3])} | {"sept": 9}
_MONTH, _DAY = rf"(?P<name>{any_of(list(_MONTH_NUMBERS))})\b", r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_DATE = lazy(
    rf"""(?ix){START}(?:(?:mon|tue|wed|thu|fri|sat|sun)(?:day|s|sday|nesday|rs?|rsday|urday)?\.?,?[ ])?(?:the[ ])?(?:
        (?P<year>\d{{4}})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)
      | (?:(?P<year>\d{{4}})年)?(?P<month>\d\d?)月(?P<day>\d\d?)[日号]
      | (?:{_DAY}(?:[ ]of[ ]|\.?[ -]?){_MONTH} | {_MONTH}\.?[ ](?:the[ ])?{_DAY})
        (?:\.?,?[ -](?P<year>\d{{4}}|(?:19|20)[ ]\d\d))?
      | (?P<one>\d\d?)(?:/(?P<other>\d\d?)|[-/.](?P<other>\d\d?)[-/.](?P<year>\d{{4}}|\d\d))
    ){END}"""
)
_LEAP_YEAR = 2000


class Date(NamedTuple):
    days: tuple[date, ...]
    """Two for a date such as 3/4, where either number may be the month."""
    has_year: bool


@dataclass(frozen=True)
class DateType(ValueType[Date]):
    tolerance_seconds: Decimal = Decimal(0)
    with_year: bool = False

    @property
    def described(self) -> str:
        return f"a date, with the month's name{' and the year' if self.with_year else ''}"

    def prepare(self, text: str) -> str:
        return in_digits(plain(text), second_is_ordinal=True)

    def find(self, text: str) -> Iterator[Mention[Date]]:
        for found in _DATE.finditer(text):
            year = int((found["year"] or str(_LEAP_YEAR)).replace(" ", ""))
            if found["one"]:
                pairs = {(int(found["one"]), int(found["other"])), (int(found["other"]), int(found["one"]))}
            else:
                pairs = {(int(found["month"] or _MONTH_NUMBERS[found["name"].casefold()]), int(found["day"]))}
            days = []
            for month, day in sorted(pairs):
                with suppress(ValueError):
                    days.append(date(year + 2000 if year < 100 else year, month, day))
            if days:
                complete = len(days) == 1 and bool(found["year"] or not self.with_year)
                yield Mention(*found.span(), Date(tuple(days), bool(found["year"])), complete)

    def may_be_in(self, rest: str, wanted: Date) -> bool:
        day = wanted.days[0]
        numbers = {int(digits) for digits in regex.findall(r"(?<!\d)\d\d?(?!\d)", rest)}
        months = {_MONTH_NUMBERS.get(word) for word in regex.findall(r"[a-z]+", rest.casefold())} - {None}
        ordinal = regex.search(rf"\b{day.day}(?:st|nd|rd|th)\b", rest)
        return day.day in numbers and (day.month in months if months else bool(ordinal) or day.month in numbers)

    def expected(self, text: str) -> Date:
        if len((value := super().expected(text)).days) > 1:
            raise ValueError(f'either number of "{text}" could be the month; write the month\'s name')
        return value

    def same(self, given: Date, wanted: Date) -> bool | None:
        def days_apart(one: date, other: date) -> int:
            if given.has_year and wanted.has_year:
                return abs((one - other).days)
            apart = abs((one.replace(year=_LEAP_YEAR) - other.replace(year=_LEAP_YEAR)).days)
            return min(apart, 366 - apart)

        verdict = _agree([days_apart(day, wanted.days[0]) * DAY <= self.tolerance_seconds for day in given.days])
        return None if verdict and wanted.has_year and not given.has_year else verdict


_SECONDS = {name: unit.size for name, unit in UNITS.items() if unit.quantity == "time"} | {"m": Decimal(60)}
_PART = lazy(rf"(?ix)(?>{AMOUNT})[ -]?(?P<unit>{any_of(list(_SECONDS))})(?![A-Za-z])(?P<more>[ ]and[ ]a[ ]half)?")
_DURATION = lazy(
    rf"""(?ix){START}(?:
        (?P<clock>\d+(?::[0-5]\d){{1,2}}(?:\.\d+)?)(?![ ]?[ap]\.?m\b)(?:[ ](?P<lead>hours?|hrs?|h|minutes?|mins?))?
      | (?:PT)?(?P<parts>(?:{_PART.pattern.removeprefix("(?ix)")}(?:,?[ ](?:(?:and|&)[ ])?(?=\d))?)+)
        (?:(?<=(?:h|hours?)[ ]?)(?P<minutes>[0-5]\d))?
      | (?P<number>(?>{AMOUNT}))
    ){END}"""
)
_IN_WORDS = [
    (lazy(rf"(?i)\b{words}(?= (?:second|minute|hour|day|week)\b)"), number)
    for words, number in (("(?:a )?half(?: an?)?", "0.5"), ("3 quarters of an", "0.75"),
                          ("(?:a |1 )?quarter(?: of an)?", "0.25"), ("an?(?! second [a-z])", "1"))
]  # fmt: skip


@dataclass(frozen=True)
class DurationType(ValueType[tuple[Decimal, ...]]):
    """A value is each number of seconds that the text could mean: 1:30 is 90 or 5,400."""

    tolerance_seconds: Decimal = Decimal(0)
    unit: str = ""
    """What a number without a unit counts."""

    @property
    def described(self) -> str:
        return f"a length of time, in {self.unit}" if self.unit else "a length of time, with its units"

    def prepare(self, text: str) -> str:
        text = super().prepare(text)
        for pattern, number in _IN_WORDS:
            text = pattern.sub(number, text)
        return text

    def find(self, text: str) -> Iterator[Mention[tuple[Decimal, ...]]]:
        for found in _DURATION.finditer(text):
            readings = self._readings(found)
            yield Mention(*found.span(), readings, len(readings) == 1)

    def _readings(self, found: regex.Match[str]) -> tuple[Decimal, ...]:
        if found["number"]:
            sizes = [unit_named(self.unit).size] if self.unit else [1, 60, HOUR, DAY]
            return tuple(amount(found) * size for size in sizes)
        if found["parts"]:
            parts = [
                (amount(part) + Decimal("0.5" if part["more"] else 0)) * _SECONDS[part["unit"].casefold()]
                for part in _PART.finditer(found["parts"])
            ]
            return (sum(parts, Decimal(found["minutes"] or 0) * 60),)
        fields = found["clock"].split(":")
        seconds = sum((Decimal(field) * 60**place for place, field in enumerate(reversed(fields))), Decimal(0))
        if len(fields) == 3 or "." in found["clock"]:
            return (seconds,)
        return (seconds * _SECONDS[found["lead"].casefold()] / 60,) if found["lead"] else (seconds, seconds * 60)

    def expected(self, text: str) -> tuple[Decimal, ...]:
        if len(value := super().expected(text)) > 1:
            raise ValueError(f'"{text}" needs its units; write it like "1 h 30 min"')
        return value

    def same(self, given: tuple[Decimal, ...], wanted: tuple[Decimal, ...]) -> bool | None:
        return _agree([abs(seconds - wanted[0]) <= self.tolerance_seconds for seconds in given])
