"""The rows of a results file that another tool wrote, as JSON, JSON lines or CSV."""

import csv
import io
import json
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from phoneshell_pipeline.base.text import read_text, shown_path
from phoneshell_pipeline.errors import InputError

MAX_FILE_BYTES = 200_000_000
_MAX_TITLE_ROWS = 50
_SYNONYMS = {"model": "agent", "task": "task_id", "agent_said": "answer", "device_os": "ios_version"}
_NEEDED = 'the columns "task_id", "model" (or "agent") and "passed" (or "outcome")'


class FileRow(NamedTuple):
    place: str
    values: dict[str, Any]
    """By column, under our names."""
    beside: Collection[str] = ()
    """The other keys of the JSON object whose `runs` holds the row."""


def read_results(path: Path) -> list[FileRow]:
    where = str(shown_path(path))
    if path.is_file() and path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{where}: the file is over the limit of {MAX_FILE_BYTES:,} bytes; split it")
    text = read_text(path)
    is_json = path.suffix.lower() in (".json", ".jsonl") or re.match(r'\s*(\{|\[\s*[\[\]{"])', text)
    if not (results := list(_from_json(text, where) if is_json else _from_csv(text, where))):
        raise InputError(f"{where}: there are no results in it")
    return results


def keyword(text: str) -> str:
    """`Task ID`, `task-id` and `taskId` are all `task_id`."""
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower()))


def _columns(names: Collection[str]) -> list[str]:
    """A synonym stands in only for a column that is not there under our own name."""
    keys = [keyword(name) for name in names]
    return [key if _SYNONYMS.get(key, key) in keys else _SYNONYMS[key] for key in keys]


def _is_header(columns: Collection[str]) -> bool:
    return "task_id" in columns and "agent" in columns and ("passed" in columns or "outcome" in columns)


def _refuse_repeats(names: list[str], place: str) -> None:
    if repeated := [name for name in filter(None, names) if names.count(name) > 1]:
        raise InputError(f'{place}: "{repeated[0]}" is given twice; remove one')


def _from_json(text: str, where: str) -> Iterator[FileRow]:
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
            raise InputError(f"{where}:{error.lineno}: this is not JSON ({error.msg}); fix or remove it") from None
        except (RecursionError, ValueError):
            raise InputError(f"{where}:{line}: a value is too long or nested too deeply") from None
        runs = next((key for key in value if keyword(key) == "runs"), None) if isinstance(value, dict) else None
        value, beside = (value.pop(runs), list(value)) if runs else (value, [])
        for number, row in enumerate(value if isinstance(value, list) else [value], 1):
            place = f"{where}: run {number}" if isinstance(value, list) else f"{where}:{line}"
            if not isinstance(row, dict) or not _is_header(columns := _columns(row)):
                raise InputError(f"{place}: a result is an object with {_NEEDED.replace('columns', 'keys')}")
            _refuse_repeats(columns, place)
            yield FileRow(place, dict(zip(columns, row.values(), strict=True)), beside)


def _from_csv(text: str, where: str) -> Iterator[FileRow]:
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
            if not filled or (len(filled) == 1 and filled[0].startswith(("#", "```"))) or _columns(cells) == columns:
                continue
            if any(cell.strip() for cell in cells[len(columns) :]):
                raise InputError(
                    f"{place}: the row has {len(cells)} values and the header {len(columns)}; "
                    f'put quotes around a value that holds "{delimiter}"'
                )
            yield FileRow(place, dict(zip(columns, cells, strict=False)))
    except csv.Error as error:
        raise InputError(f"{where}:{line}: the quotes in this row do not pair up ({error})") from None
