"""From the keys of an `answer_is` check to the type and the values that it wants."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from phoneshell_pipeline.grading.answers.lists import items_of, read_list
from phoneshell_pipeline.grading.answers.numbers import NumberType
from phoneshell_pipeline.grading.answers.phones import PhoneType
from phoneshell_pipeline.grading.answers.prose import Doubt, Question, Reading, read
from phoneshell_pipeline.grading.answers.texts import TextType
from phoneshell_pipeline.grading.answers.times import DateType, DurationType, TimeType
from phoneshell_pipeline.grading.answers.units import unit_named
from phoneshell_pipeline.grading.answers.values import ValueType
from phoneshell_pipeline.tasks import Check

_USED_BY = {"tolerance": ("number", "time", "date", "duration"), "unit": ("number", "duration")}


def _spellings(check: Check) -> list[list[str]]:
    """The value and each accepted alternative, as its items; anything but a list has one."""
    return [items_of(value) if check.type == "list" else [value] for value in (check.value, *check.accept)]


def type_of(check: Check, rivals: tuple[str, ...] = ()) -> ValueType[Any]:
    """The type of the check's value or, for a list, of its items. Raises `ValueError` for a key that does not fit."""
    name = check.of if check.type == "list" else check.type
    for key, types in _USED_BY.items():
        if getattr(check, key) and name not in types:
            raise ValueError(f"`{key}` is for the types {', '.join(types)}, not {name}; set `type` or remove it")
    if check.type != "list" and (check.ordered or check.of != "text" or "\n" in check.value.strip()):
        raise ValueError("`of`, `ordered` and several values need `type: list`; put alternatives under `accept`")
    match name:
        case "number":
            tolerance = NumberType().alone(check.tolerance.removesuffix("%") or "0")
            if not tolerance or tolerance.value.unit or tolerance.value.number < 0:
                raise ValueError(f'the tolerance "{check.tolerance}" must be written like 0.01 or 2%')
            return NumberType(check.unit, tolerance.value.number, check.tolerance.endswith("%"))
        case "time":
            return TimeType(_tolerance_seconds(check))
        case "date":
            dates = [DateType().alone(item) for items in _spellings(check) for item in items]
            return DateType(_tolerance_seconds(check), any(date and date.value.has_year for date in dates))
        case "duration":
            if check.unit and unit_named(check.unit).quantity != "time":
                raise ValueError(f'"{check.unit}" is not a unit of time, such as minutes')
            return DurationType(_tolerance_seconds(check), check.unit)
    return PhoneType() if name == "phone" else TextType(rivals)


def _tolerance_seconds(check: Check) -> Decimal:
    found = DurationType(unit=check.unit).alone(check.tolerance or "0")
    if not found or len(set(found.value)) > 1:
        raise ValueError(f'the tolerance "{check.tolerance}" needs its unit; write it like "5 min" or "1 day"')
    return found.value[0]


@dataclass(frozen=True)
class Expected:
    check: Check
    kind: ValueType[Any]
    alternatives: list[list[Any]]

    @classmethod
    def of(cls, check: Check, rivals: tuple[str, ...] = ()) -> "Expected":
        """Raises `ValueError` for a value that is not of the check's type."""
        kind = type_of(check, rivals)
        return cls(check, kind, [[kind.expected(item) for item in items] for items in _spellings(check)])

    def read(self, answer: str, question: Question) -> Reading:
        if self.check.type != "list":
            return read(answer, self.kind, [value for (value,) in self.alternatives], question)
        readings = [read_list(answer, self.kind, items, self.check.ordered) for items in self.alternatives]
        return True in readings or next((doubt for doubt in readings if isinstance(doubt, Doubt)), False)
