"""Numbers and times as programs, people and spreadsheets write them.

Some texts can be read in several ways. Each reader returns every reading, under the habit that gives it: a decimal
mark, or an order of day, month and year. The file's other values then show which habit it has.
"""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import TypeVar

from dateutil import parser, tz

from phoneshell_pipeline.base.clock import now

_MAX_NUMBER = 1e15
_DECIMAL = {
    mark: re.compile(rf"\+?(\d*|[1-9]\d{{0,2}}([{groups} '’]\d{{3}})+)([{mark}]\d*)?(e[-+]?\d+)?")
    for mark, groups in (".,", ",.")
}
_THREE_NUMBERS = re.compile(r"(\d{1,2})[/.-](\d{1,2})[/.-](\d{4}|\d\d)(?!\d)(.*)")
_DOTTED_CLOCK = re.compile(r"(?<=\d )\d\d?(\.\d\d){1,2}$")
_MINUTES = re.compile(r"\d:\d\d|T\d\d[Z+]|(T|\d{8}\D?|-\d\d )\d{4}")
_ZONE_AND_OFFSET = re.compile(r":\d\d ?([AP]M )?[A-Z]{3,5}[-+]\d")
_FIRST_YEAR = 2000
_DAY_ZERO, _UNIX_ZERO = datetime(1899, 12, 30, tzinfo=UTC), datetime(1970, 1, 1, tzinfo=UTC)

T = TypeVar("T")


def habits(values: Iterable[Mapping[str, object]]) -> set[str]:
    """The habits of the values that have only one reading."""
    return {habit for readings in values if len(readings) == 1 for habit in readings}


def settled(readings: Mapping[str, T], shown: set[str]) -> list[T]:
    """The distinct readings that are left once the file's habits are known."""
    return list(dict.fromkeys(readings[habit] for habit in readings if habit in shown or not shown & set(readings)))


def numbers(text: str) -> dict[str, float]:
    """By decimal mark."""
    readings = {}
    for mark in filter(lambda mark: _DECIMAL[mark].fullmatch(text), ".,"):
        with suppress(ValueError):
            readings[mark] = float(re.sub(rf"[^\de+\-{mark}]", "", text).replace(mark, "."))
    return {mark: number for mark, number in readings.items() if number < _MAX_NUMBER}


def times(text: str) -> dict[str, datetime]:
    """By decimal mark or by order, in UTC unless the text names a zone."""
    if not re.fullmatch(r"(19|20)\d{6}(\d{4}|\d{6})?", text) and (counts := numbers(text)):
        return {mark: time for mark, count in counts.items() if (time := _counted(count))}
    text = _DOTTED_CLOCK.sub(lambda clock: clock[0].replace(".", ":"), text)
    spellings = {"": text}
    if found := _THREE_NUMBERS.fullmatch(text):
        a, b, c, clock = found.groups()
        orders = {"month first": (c, a, b), "day first": (c, b, a), "year first": (a, b, c)}
        recent = [str(year)[2:] for year in range(2020, now().year + 2)]  # what a year of two digits may be
        spellings = {
            order: f"{'20' * (year in recent)}{year}-{month}-{day}{clock}"
            for order, (year, month, day) in orders.items()
            if len(year) == 4 or (year in recent and len(day) <= 2)
        }
    return {order: time for order, spelling in spellings.items() if (time := _spelt(spelling.upper()))}


def _counted(count: float) -> datetime | None:
    """A spreadsheet's days, Unix seconds or Unix milliseconds.

    A count that gives a year when no attempt can have run is something else, such as the digits of a date.
    """
    first, last = (datetime(year, 1, 1, tzinfo=UTC) for year in (_FIRST_YEAR, now().year + 2))
    for zero, seconds in ((_DAY_ZERO, round(count * 86400)), (_UNIX_ZERO, count), (_UNIX_ZERO, count / 1000)):
        if (first - zero).total_seconds() <= seconds < (last - zero).total_seconds():
            return zero + timedelta(seconds=seconds)
    return None


def _spelt(text: str) -> datetime | None:
    """ISO 8601, or a date whose year has four digits and comes first, or whose month is an English word."""
    if not text.isdigit():  # it would take a digit for the T
        with suppress(ValueError, OverflowError):
            return _in_utc(datetime.fromisoformat(text.replace("/", "-")), text)
    text = re.sub(r"(GMT|UTC)(?=[-+])", "", text)  # dateutil reads GMT+1 as an hour behind
    if _ZONE_AND_OFFSET.search(text):  # programs differ on which way EST-5 points
        return None
    with suppress(ValueError, ArithmeticError):
        # dateutil fills in a missing part from its default, and swaps day and month to fit. Neither may pass.
        (time,) = {parser.parse(text, default=datetime(2000 + 4 * n, n, n), tzinfos=_zone) for n in (1, 3)}
        if re.match(rf"{time.year}\D?0?{time.month}(\D|\d\d)", text) or f"{time:%b}".upper() in text:
            return _in_utc(time, text)
    return None


def _zone(name: str | None, offset: int | None) -> tz.tzoffset | None:
    if name and offset is None:
        raise ValueError(f"{name} may name several zones")
    return None if offset is None else tz.tzoffset(name, offset)


def _in_utc(time: datetime, text: str) -> datetime | None:
    """None if the minutes were taken for an offset or a fraction, as both parsers do with `10-15` or `10,15`."""
    if (time.tzinfo or time.microsecond) and not _MINUTES.search(text):
        return None
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
