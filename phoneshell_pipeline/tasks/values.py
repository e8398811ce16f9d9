"""The values that a task's parameters take, and how each is written. Numbers are exact, so 0.1 + 0.2 is 0.3."""

import re
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from math import floor
from typing import Any, TypeAlias, TypeVar

from phoneshell_pipeline.errors import unknown_name_message

MINUTES_A_DAY = 24 * 60
MAX_PLACES = 10
"""A number that never ends, such as a third, is written to this many decimal places."""
MAX_DIGITS, MAX_TEXT = 40, 20_000

_NUMBER = re.compile(rf"[+-]?(\d{{1,{MAX_DIGITS}}}(\.\d{{1,{MAX_DIGITS}}})?|\.\d{{1,{MAX_DIGITS}}})", re.ASCII)
_TIME = re.compile(r"(?:(0?[1-9]|1[0-2])(?::([0-5]\d))?\s?([ap])\.?m\.?|([01]?\d|2[0-3]):([0-5]\d))", re.IGNORECASE)
_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


@dataclass(frozen=True, order=True)
class TimeOfDay:
    """A time of day."""

    minutes: int
    """Since midnight."""

    @property
    def fields(self) -> dict[str, "Value"]:
        hour, minute = divmod(self.minutes, 60)
        period = "AM" if hour < 12 else "PM"
        return {"hour": Fraction(hour % 12 or 12), "minute": f"{minute:02}", "period": period, "hour24": f"{hour:02}"}

    def __str__(self) -> str:
        return "{hour}:{minute} {period}".format_map(self.fields)


Value: TypeAlias = "str | bool | Fraction | TimeOfDay | dict[str, Value]"
V = TypeVar("V", str, Fraction)


def quantity(value: Value) -> Fraction | TimeOfDay:
    """A number or a time, or text that spells one. Raises `ValueError` for anything else."""
    if isinstance(value, Fraction | TimeOfDay):
        return value
    if _NUMBER.fullmatch(text := as_text(value).strip()):
        return Fraction(text)
    if not (found := _TIME.fullmatch(text)):
        raise ValueError(f'"{text[:60]}" is not a number or a time')
    hour = int(found[1]) % 12 + 12 * (found[3].lower() == "p") if found[1] else int(found[4])
    return TimeOfDay(hour * 60 + int(found[2] or found[5] or 0))


def as_number(value: Value) -> Fraction:
    if isinstance(number := quantity(value), TimeOfDay):
        raise ValueError(f"{number} is a time, not a number")
    return number


def as_truth(value: Value) -> bool:
    if (truth := _TRUTHS.get(as_text(value).lower())) is None:
        raise ValueError(f'"{as_text(value)[:60]}" is neither true nor false; compare it with something')
    return truth


def as_text(value: Value) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, dict):
        raise ValueError(f'a record is not text; name one of its fields, such as ".{next(iter(value))}"')
    if isinstance(value, Fraction) and value.denominator != 1:
        return fixed(value, Fraction(MAX_PLACES)).rstrip("0").rstrip(".")
    return str(value).lower() if isinstance(value, bool) else str(value)


def field_of(value: Value, name: str) -> Value:
    if isinstance(value, str) and _TIME.fullmatch(value):
        value = quantity(value)
    fields = value.fields if isinstance(value, TimeOfDay) else value
    if not isinstance(fields, dict):
        raise ValueError(f'"{as_text(value)[:60]}" is not a record or a time, so it has no "{name}"')
    if name not in fields:
        raise ValueError(unknown_name_message("field", name, fields))
    return fields[name]


def rounded(value: Value, places: Value = "0") -> Fraction:
    """A half goes away from zero, as it does on a bill."""
    number, count = as_number(value), as_number(places)
    if count.denominator != 1 or not 0 <= count <= MAX_PLACES:
        raise ValueError(f"the decimal places must be a whole number from 0 to {MAX_PLACES}")
    scale = 10 ** int(count)
    return Fraction(floor(abs(number) * scale + Fraction(1, 2)), scale) * (-1 if number < 0 else 1)


def fixed(value: Value, places: Value) -> str:
    """With exactly this many decimal places."""
    number, count = rounded(value, places), int(as_number(places))
    return f"{Decimal(f'{int(number * 10**count)}e-{count}'):f}"


def grouped(value: Value) -> str:
    """With commas between the thousands."""
    as_number(value)
    return f"{Decimal(as_text(value)):,f}"


def bounded(value: V) -> V:
    """Refuse a value that is too large. Parameters that are built from each other could grow without limit."""
    if isinstance(value, str) and len(value) > MAX_TEXT:
        raise ValueError(f"the text is over the limit of {MAX_TEXT:,} characters")
    if isinstance(value, Fraction) and max(abs(value.numerator), value.denominator) >= 10**MAX_DIGITS:
        raise ValueError(f"the number is over the limit of {MAX_DIGITS} digits")
    return value


def from_choice(text: str) -> Value:
    """A number if it would be written back the same, so that `007` and `18.50` stay as they were typed."""
    return number if _NUMBER.fullmatch(text) and as_text(number := Fraction(text)) == text else text


def to_json(value: Value) -> Any:
    """A number stays a number wherever JSON can hold it exactly."""
    if isinstance(value, dict):
        return {name: to_json(field) for name, field in value.items()}
    if isinstance(value, Fraction) and len(as_text(value)) <= 15:
        return int(value) if value.denominator == 1 else float(value)
    return value if isinstance(value, bool) else as_text(value)


def from_json(stored: Any) -> Value:
    if isinstance(stored, dict):
        return {name: from_json(field) for name, field in stored.items()}
    return stored if isinstance(stored, str | bool) else Fraction(repr(stored))
