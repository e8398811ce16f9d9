"""One row of a results file. A value that was not recorded is None, and one that makes no sense is refused."""

import re
import unicodedata
from collections.abc import Callable
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ValidationError, ValidationInfo, model_validator

from phoneshell_pipeline.base.text import encodable
from phoneshell_pipeline.errors import InputError, unknown_name_message
from phoneshell_pipeline.evidence.device_kind import DeviceKind
from phoneshell_pipeline.evidence.grades import Outcome
from phoneshell_pipeline.evidence.records import StopReason
from phoneshell_pipeline.exchange.results_file import FileRow, keyword
from phoneshell_pipeline.exchange.results_values import habits, numbers, settled, times

_BLANK = {"", "-", "na", "n/a", "#n/a", "nan", "none", "null"}
_TRUE = {"true", "t", "yes", "y", "1", "1.0", "1,0", "on", "pass", "passed", "wahr", "vrai", "verdadero", "vero"}
_FALSE = {"false", "f", "no", "n", "0", "0.0", "0,0", "off", "fail", "failed", "falsch", "faux", "falso"}
_DOLLARS = re.compile(r"^(us ?\$|\$|usd) ?| ?(us ?\$|\$|usd)$")
_NUMBERS = ("trial", "turns", "seconds", "cost_usd", "started_at")


def _text(value: object) -> str:
    return "" if value is None else encodable(str(value).strip())


def _given(value: object, column: str | None = None) -> str:
    """In lower case and without a cost's dollar sign; empty if nothing was recorded."""
    text = unicodedata.normalize("NFKC", _text(value)).lower()
    text = _DOLLARS.sub("", text) if column == "cost_usd" else text
    return "" if text in _BLANK else text


def _name(value: object) -> str:
    if isinstance(value, dict | list) or not _text(value):
        raise ValueError("must be a name")
    return " ".join(unicodedata.normalize("NFC", _text(value)).split())


def _flag(value: object) -> bool | None:
    if (text := _given(value)) and text not in _TRUE | _FALSE:
        raise ValueError("must be true or false")
    return text in _TRUE if text else None


def _choice(kind: type[StrEnum]) -> Callable[[object, ValidationInfo], str | None]:
    def read(value: object, info: ValidationInfo) -> str | None:
        if (text := _given(value)) and keyword(text) not in list(kind):
            raise InputError(unknown_name_message(str(info.field_name), text[:60], kind))
        return keyword(text) or None

    return read


def _kind(value: object) -> DeviceKind:
    """Other tools use this column's name for other things, such as "tablet", so an unknown word is not refused."""
    return next((kind for kind in DeviceKind if kind == keyword(_given(value))), DeviceKind.IPHONE)


def _number(value: object, info: ValidationInfo) -> float | None:
    if not (text := _given(value, info.field_name)):
        return None
    shown = {".", ","} & (info.context or set()) if isinstance(value, str) else {"."}
    if len(found := settled(numbers(text), shown or {"."} & set(text))) > 1:
        raise ValueError("could hold a decimal mark or a thousands mark; write it like 1234 or 1.2340")
    if not found:
        raise ValueError(f"must be a number{' of US dollars' * (info.field_name == 'cost_usd')}, 0 or more")
    return found[0]


def _count(value: object, info: ValidationInfo) -> float | None:
    if (number := _number(value, info)) and not number.is_integer():
        raise ValueError("must be a whole number")
    return number


def _time(value: object, info: ValidationInfo) -> datetime | None:
    if not (text := _given(value)) or 0 in numbers(text).values():
        return None
    if len(found := settled(times(text), info.context or set())) > 1:
        dates = " or ".join(f"{time:%Y-%m-%d}" for time in found)
        raise ValueError(f"could be {dates}, and the other rows do not settle which; write it in one of those ways")
    if not found:
        raise ValueError("must be Unix seconds, or a time like 2026-01-31T09:30:00Z or 2026-01-31 09:30 -05:00")
    return found[0]


Text = Annotated[str, BeforeValidator(_text)]
Name = Annotated[str, BeforeValidator(_name)]
Flag = Annotated[bool | None, BeforeValidator(_flag)]
Number = Annotated[float | None, BeforeValidator(_number)]
Count = Annotated[int | None, BeforeValidator(_count)]


class ImportedCheck(BaseModel):
    kind: Text = ""
    passed: Flag = None
    detail: Text = ""


def _objects(value: object) -> list[object]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


class ImportedResult(BaseModel):
    """The columns that are imported."""

    task_id: Name
    agent: Name
    outcome: Annotated[Outcome, BeforeValidator(_choice(Outcome))]
    trial: Count = None
    turns: Count = None
    seconds: Number = None
    cost_usd: Number = None
    started_at: Annotated[datetime | None, BeforeValidator(_time)] = None
    stop_reason: Annotated[StopReason | None, BeforeValidator(_choice(StopReason))] = None
    claimed_success: Flag = None
    scaffold: Flag = None
    simulated: Flag = None
    device_kind: Annotated[DeviceKind, BeforeValidator(_kind)] = DeviceKind.IPHONE
    scripted: Flag = None
    answer: Text = ""
    skip_reason: Text = ""
    error: Text = ""
    device_model: Text = ""
    ios_version: Text = ""
    checks: Annotated[list[ImportedCheck], BeforeValidator(_objects)] = []
    skipped: Flag = None
    passed: Flag = None

    @model_validator(mode="before")
    @classmethod
    def _verdict(cls, values: dict[str, Any]) -> dict[str, Any]:
        """`skipped` decides, then `passed`, then `outcome`. A column that does not decide is not read."""
        values = {"task_id": "", "agent": ""} | values  # a short row of a CSV lacks them
        if _given(values.get("skipped")) in _TRUE:
            return values | {"passed": None, "outcome": Outcome.SKIPPED}
        if passed := _given(values.get("passed")):
            return values | {"outcome": Outcome.PASS if passed in _TRUE else Outcome.FAIL}
        if not _given(values.get("outcome")):
            column = "passed" if "passed" in values else "outcome"
            raise InputError(f'"{column}" must give the verdict; remove the row if it holds totals or units')
        return values


def file_habits(rows: list[FileRow]) -> set[str]:
    """The decimal marks and the orders of dates that a file's unambiguous values show it to use."""
    given = {(column, _given(row.values.get(column), column)) for row in rows for column in _NUMBERS}
    dates = (text for column, text in given if column == "started_at" and not numbers(text))
    return habits(numbers(text) for _, text in given) | habits(map(times, dates))


def read_row(row: FileRow, shown: set[str]) -> ImportedResult:
    """Validate one row. `shown` is the result of `file_habits`."""
    try:
        return ImportedResult.model_validate(row.values, context=shown)
    except InputError as error:
        raise InputError(f"{row.place}: {error}") from None
    except ValidationError as error:
        problems = (
            f'{row.place}: "{bad["loc"][-1]}" {bad["msg"].removeprefix("Value error, ")} '
            f'(found "{_text(bad["input"])[:60]}")'
            for bad in error.errors()
        )
        raise InputError(*problems) from None
