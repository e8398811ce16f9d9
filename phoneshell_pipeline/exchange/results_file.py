"""Results that another tool wrote, as JSON, JSON lines or CSV: their rows, and the values in them."""

import csv
import io
import json
import math
import re
import unicodedata
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from pathlib import Path
from typing import Any, TypeVar

from phoneshell_pipeline.base.text import encodable, read_text, shown_path
from phoneshell_pipeline.errors import InputError, unknown_name_message

MAX_FILE_BYTES = 200_000_000
_MAX_TITLE_ROWS = 50
_MAX_NUMBER = 1e15
_SPREADSHEET_EPOCH, _MAX_SPREADSHEET_DAYS = datetime(1899, 12, 30, tzinfo=UTC), 100_000
_SYNONYMS = {"model": "agent", "task": "task_id", "agent_said": "answer", "device_os": "ios_version"}
_NEEDED = 'the columns "task_id", "model" (or "agent") and "passed" (or "outcome")'
_BLANK = {"", "-", "na", "n/a", "#n/a", "nan", "none", "null"}
_TRUE = {"true", "t", "yes", "y", "1", "1.0", "1,0", "on", "pass", "passed", "wahr", "vrai", "verdadero", "vero"}
_FALSE = {"false", "f", "no", "n", "0", "0.0", "0,0", "off", "fail", "failed", "falsch", "faux", "falso"}
_EITHER_MARK = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_DECIMAL = {
    mark: re.compile(rf"\+?(\d*|[1-9]\d{{0,2}}([{groups} '’]\d{{3}})+)([{mark}]\d*)?([eE][-+]?\d+)?")
    for mark, groups in (".,", ",.")
}

E = TypeVar("E", bound=StrEnum)


@dataclass(frozen=True)
class ImportedResult:
    """One row. Each reader gives None for a value that was not recorded, and refuses one that makes no sense."""

    place: str
    values: dict[str, Any]

    def refuse(self, column: str, cause: str) -> InputError:
        return InputError(f'{self.place}: "{column}" {cause} (found "{self.text(column)[:60]}")')

    def text(self, column: str) -> str:
        value = self.values.get(column)
        return "" if value is None else encodable(str(value).strip())

    def name(self, column: str) -> str:
        if isinstance(self.values.get(column), dict | list) or not (text := self.text(column)):
            raise self.refuse(column, "must be a name")
        return " ".join(unicodedata.normalize("NFC", text).split())

    def flag(self, column: str) -> bool | None:
        if (text := self._given(column)) and text not in _TRUE | _FALSE:
            raise self.refuse(column, "must be true or false")
        return text in _TRUE if text else None

    def choice(self, column: str, kind: type[E]) -> E | None:
        if not (text := self._given(column)):
            return None
        try:
            return kind(_keyword(text))
        except ValueError:
            raise InputError(f"{self.place}: {unknown_name_message(column, text[:60], kind)}") from None

    def number(self, column: str, marks: Collection[str]) -> float | None:
        """`marks` are the decimal marks that the file's other numbers show it to use."""
        if not (text := self._given(column)):
            return None
        readings = _readings(text) if isinstance(self.values[column], str) else _readings(text, ".")
        if len(set(readings.values())) > 1:
            readings = {mark: readings[mark] for mark in marks or ("." if "." in text else ".,")}
        if len(set(readings.values())) > 1:
            raise self.refuse(column, "could hold a decimal mark or a thousands mark; write it like 1234 or 1.2340")
        if not readings:
            raise self.refuse(column, "must be a number, 0 or more")
        return readings.popitem()[1]

    def count(self, column: str, marks: Collection[str]) -> int | None:
        if (number := self.number(column, marks)) is not None and not number.is_integer():
            raise self.refuse(column, "must be a whole number")
        return None if number is None else int(number)

    def time(self, column: str, marks: Collection[str]) -> datetime | None:
        """ISO 8601, in UTC unless it names a zone, or a number: Unix seconds, a spreadsheet's days, or 0 for none."""
        if not (text := self._given(column)):
            return None
        try:
            if not _readings(text):
                time = datetime.fromisoformat(text.upper().replace("/", "-"))
                return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
            if (number := self.number(column, marks) or 0) > _MAX_SPREADSHEET_DAYS:
                return datetime.fromtimestamp(number, UTC)
            return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86400)) if number else None
        except (ValueError, OverflowError, OSError):
            raise self.refuse(column, "must be Unix seconds, or a time like 2026-01-31T09:30:00Z") from None

    def _given(self, column: str) -> str:
        text = unicodedata.normalize("NFKC", self.text(column)).lower()
        return "" if text in _BLANK else text


def decimal_marks(results: list[ImportedResult], columns: Collection[str]) -> set[str]:
    """The decimal marks of the numbers that can be read in only one way."""
    texts = {result.text(column) for result in results for column in columns}
    return {mark for text in texts if not _EITHER_MARK.fullmatch(text) for mark in _readings(text) if mark in text}


def _readings(text: str, marks: str = ".,") -> dict[str, float]:
    """What a text is worth under each decimal mark that fits it."""
    readings = {}
    for mark in marks:
        if _DECIMAL[mark].fullmatch(text):
            with suppress(ValueError):
                number = float(re.sub(rf"[^\deE+\-{mark}]", "", text).replace(mark, "."))
                if math.isfinite(number) and number < _MAX_NUMBER:
                    readings[mark] = number
    return readings


def read_results(path: Path) -> list[ImportedResult]:
    """The file's rows, with their columns under our names."""
    where = str(shown_path(path))
    if path.is_file() and path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{where}: the file is over the limit of {MAX_FILE_BYTES:,} bytes; split it")
    text = read_text(path)
    is_json = path.suffix.lower() in (".json", ".jsonl") or re.match(r'\s*(\{|\[\s*[\[\]{"])', text)
    if not (results := list(_from_json(text, where) if is_json else _from_csv(text, where))):
        raise InputError(f"{where}: there are no results in it")
    return results


def _keyword(text: str) -> str:
    """`Task ID`, `task-id` and `taskId` are all `task_id`."""
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower()))


def _columns(names: Collection[str]) -> list[str]:
    """A synonym stands in only for a column that is not there under our own name."""
    keys = [_keyword(name) for name in names]
    return [key if _SYNONYMS.get(key, key) in keys else _SYNONYMS[key] for key in keys]


def _is_header(columns: Collection[str]) -> bool:
    return "task_id" in columns and "agent" in columns and ("passed" in columns or "outcome" in columns)


def _refuse_repeats(names: list[str], place: str) -> None:
    if repeated := [name for name in filter(None, names) if names.count(name) > 1]:
        raise InputError(f'{place}: "{repeated[0]}" is given twice; remove one')


def _from_json(text: str, where: str) -> Iterator[ImportedResult]:
    """One value or many, each a result, a list of results, or an object that holds them under `runs`."""
    text = re.sub(r"(?m)^[ \t]*(#|//|```).*", "", text)  # no line of JSON starts so, not even inside a string
    line, end = 1, 0

    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            _refuse_repeats([key for key, _ in pairs], f"{where}:{line}")
        return found

    decoder, next_value, counted = json.JSONDecoder(object_pairs_hook=mapping), re.compile(r"[^\s\ufeff]"), 0
    while start := next_value.search(text, end):
        line, counted = line + text.count("\n", counted, start.start()), start.start()
        try:
            value, end = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise InputError(f"{where}:{error.lineno}: this is not JSON ({error.msg}); mend or remove it") from None
        except (RecursionError, ValueError):
            raise InputError(f"{where}:{line}: a value is too long or nested too deeply") from None
        if isinstance(value, dict):
            value = dict(zip(_columns(value), value.values(), strict=True)).get("runs", value)
        for number, row in enumerate(value if isinstance(value, list) else [value], 1):
            place = f"{where}: run {number}" if isinstance(value, list) else f"{where}:{line}"
            if not isinstance(row, dict) or not _is_header(columns := _columns(row)):
                raise InputError(f"{place}: a result is an object with {_NEEDED.replace('columns', 'keys')}")
            _refuse_repeats(columns, place)
            yield ImportedResult(place, dict(zip(columns, row.values(), strict=True)))


def _from_csv(text: str, where: str) -> Iterator[ImportedResult]:
    csv.field_size_limit(MAX_FILE_BYTES)
    lines = io.StringIO(text, newline=None).readlines()
    headers = (
        (number, delimiter, columns)
        for number, line in enumerate(lines[:_MAX_TITLE_ROWS])
        for delimiter in ",;\t|"
        if _is_header(columns := _columns(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))))
    )
    if not (header := next(headers, None)):
        raise InputError(f"{where}: no header found; a CSV needs {_NEEDED}")
    above, delimiter, columns = header
    _refuse_repeats(columns, f"{where}:{above + 1}")
    # Blanks after a closing quote are the one fault of quoting that loses nothing.
    body = (re.sub(rf'" +(?={re.escape(delimiter)}|$)', '"', line) for line in lines[above + 1 :])
    reader, line = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=True), above + 2
    try:
        for cells in reader:
            place, line = f"{where}:{line}", above + 2 + reader.line_num
            filled = [cell for cell in cells if cell.strip()]
            if not filled or (len(filled) == 1 and filled[0].startswith("#")) or _columns(cells) == columns:
                continue
            if any(cell.strip() for cell in cells[len(columns) :]):
                raise InputError(
                    f"{place}: the row has {len(cells)} values and the header {len(columns)}; "
                    f'put quotes around a value that holds "{delimiter}"'
                )
            yield ImportedResult(place, dict(zip(columns, cells, strict=False)))
    except csv.Error as error:
        raise InputError(f"{where}:{line}: the quotes in this row do not pair up ({error})") from None
