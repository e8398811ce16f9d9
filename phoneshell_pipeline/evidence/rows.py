"""Rows and Arrow tables. A record's annotations are its table's one schema, column descriptions included."""

from collections.abc import Callable, Iterable
from dataclasses import MISSING, dataclass, fields
from datetime import datetime
from enum import StrEnum
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, TypeVar, Union, cast, get_args, get_origin, get_type_hints

import pyarrow as pa

_SCALARS = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


@dataclass(frozen=True, kw_only=True)
class Row:
    """One row of a table in the store. A column added later needs a default, which older files then read as."""

    table: ClassVar[str]
    sweep: Annotated[str, "The sweep's name."]


R = TypeVar("R", bound=Row)
T = TypeVar("T")


def _per_type(function: Callable[[type[Row]], T]) -> Callable[[type[Row]], T]:
    """`cache`, typed so that mypy sees that a dataclass's class is hashable."""
    return cast(Callable[[type[Row]], T], cache(function))


@_per_type
def _columns(row_type: type[Row]) -> dict[str, tuple[Any, str]]:
    """Each column's Python type, without `| None`, and its description."""
    hints = get_type_hints(row_type, include_extras=True)
    columns = {}
    for field in fields(row_type):
        kind, description = get_args(hints[field.name])
        if get_origin(kind) in (Union, UnionType):
            (kind,) = (part for part in get_args(kind) if part is not NoneType)
        columns[field.name] = kind, description
    return columns


def _arrow_type(kind: Any) -> pa.DataType:
    if get_origin(kind) is tuple:
        return pa.list_(_arrow_type(get_args(kind)[0]))
    if kind is datetime:
        return pa.timestamp("us", tz="UTC")
    return pa.string() if issubclass(kind, StrEnum) else _SCALARS[kind]


@_per_type
def schema(row_type: type[Row]) -> pa.Schema:
    return pa.schema([(name, _arrow_type(kind)) for name, (kind, _) in _columns(row_type).items()])


def descriptions(row_type: type[Row]) -> dict[str, str]:
    return {name: description for name, (_, description) in _columns(row_type).items()}


def to_arrow(row_type: type[R], rows: Iterable[R]) -> pa.Table:
    return pa.Table.from_pylist([vars(row) for row in rows], schema=schema(row_type))


def from_arrow(row_type: type[R], table: pa.Table) -> list[R]:
    columns = {}
    for name, (kind, _) in _columns(row_type).items():
        values = table[name].to_pylist()
        if get_origin(kind) is tuple:
            values = [None if value is None else tuple(value) for value in values]
        elif issubclass(kind, StrEnum):
            members = {member.value: member for member in kind}
            values = [members.get(value, value) for value in values]
        columns[name] = values
    rows = []
    for values in zip(*columns.values(), strict=True):
        # A frozen dataclass's own __init__ is several times slower, and a re-grade builds millions of rows.
        row = object.__new__(row_type)
        vars(row).update(zip(columns, values, strict=True))
        rows.append(row)
    return rows


def from_json(row_type: type[R], values: dict[str, Any]) -> R:
    """The inverse of `orjson.dumps(row)`."""
    row = {}
    for name, value in values.items():
        kind, _ = _columns(row_type)[name]
        if value is not None and kind is datetime:
            value = datetime.fromisoformat(value)
        elif value is not None and (get_origin(kind) is tuple or issubclass(kind, StrEnum)):
            value = (get_origin(kind) or kind)(value)
        row[name] = value
    return row_type(**row)


def conform(row_type: type[Row], table: pa.Table, columns: Iterable[str]) -> pa.Table:
    """A stored table with just these columns, those it lacks filled with their defaults."""
    wanted = pa.schema([schema(row_type).field(name) for name in columns])
    if table.schema.equals(wanted):
        return table
    defaults = {field.name: None if field.default is MISSING else field.default for field in fields(row_type)}
    arrays = [
        table[field.name]
        if field.name in table.column_names
        else pa.array([defaults[field.name]] * len(table), field.type)
        for field in wanted
    ]
    return pa.Table.from_arrays(arrays, names=wanted.names).cast(wanted)
