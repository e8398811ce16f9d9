"""Rows and Arrow tables. A record's annotations are its table's one schema, column descriptions included."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import MISSING, dataclass, fields
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, TypeVar, Union, cast, get_args, get_origin, get_type_hints

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import TypeAdapter

from phoneshell_pipeline.base.text import encodable
from phoneshell_pipeline.evidence.device_kind import DeviceKind

_SCALARS = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_(), bytes: pa.binary()}
_EPOCH, _MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)


@dataclass(frozen=True, kw_only=True)
class TableRow:
    """One row of a table in the store. A column added later needs a default, which older files then read as."""

    table: ClassVar[str]
    sweep: Annotated[str, "The sweep's name."]


R = TypeVar("R", bound=TableRow)
T = TypeVar("T")


def _per_type(function: Callable[[type[TableRow]], T]) -> Callable[[type[TableRow]], T]:
    """`cache`, typed so that mypy sees that a dataclass's class is hashable."""
    return cast(Callable[[type[TableRow]], T], cache(function))


@_per_type
def _columns(row_type: type[TableRow]) -> dict[str, tuple[Any, str]]:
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
def schema(row_type: type[TableRow]) -> pa.Schema:
    return pa.schema([(name, _arrow_type(kind)) for name, (kind, _) in _columns(row_type).items()])


def descriptions(row_type: type[TableRow]) -> dict[str, str]:
    return {name: description for name, (_, description) in _columns(row_type).items()}


def to_arrow(row_type: type[R], rows: Iterable[R]) -> pa.Table:
    values, wanted = [vars(row) for row in rows], schema(row_type)
    try:
        structs = pa.array(values, pa.struct(wanted))
    except UnicodeEncodeError:
        structs = pa.array(list(map(storable, values)), pa.struct(wanted))
    return pa.Table.from_struct_array(structs)  # past 2 GiB of text in a column, Arrow gives it in several chunks


def storable(value: Any) -> Any:
    """The value with all the text in it made `encodable`."""
    if isinstance(value, dict):
        return {key: storable(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [storable(item) for item in value]
    return encodable(value) if type(value) is str else value


def from_arrow(row_type: type[R], table: pa.Table) -> list[R]:
    if not len(table):
        return []
    # A re-grade builds millions of rows. Most columns hold one value throughout, so each row starts as the first.
    kinds = {name: kind for name, (kind, _) in _columns(row_type).items()}
    first = {name: _values(kind, table[name][:1])[0] for name, kind in kinds.items()}
    varying = {name: _values(kind, table[name]) for name, kind in kinds.items() if _varies(table[name])}
    rows = [made(row_type, first.copy()) for _ in range(len(table))]
    states = list(map(vars, rows))
    for name, values in varying.items():
        for state, value in zip(states, values, strict=True):
            state[name] = value
    return rows


def replaced(row: R, changes: Mapping[str, Any]) -> R:
    """As `dataclasses.replace`, for when rows are many."""
    return made(type(row), {**vars(row), **changes})


def made(row_type: type[R], values: dict[str, Any]) -> R:
    """A row from all its columns. A frozen dataclass's own `__init__` is many times slower."""
    row = object.__new__(row_type)
    object.__setattr__(row, "__dict__", values)
    return row


def _varies(column: pa.ChunkedArray) -> bool:
    return not column[1:].equals(column[:-1])


def _values(kind: Any, column: pa.ChunkedArray) -> list[Any]:
    if kind is datetime:  # Arrow looks the time zone up again for every value
        counts = column.cast(pa.int64()).to_pylist()
        return [None if count is None else _EPOCH + _MICROSECOND * count for count in counts]
    values: list[Any] = column.to_pylist()
    if get_origin(kind) is tuple:
        return [tuple(value or ()) for value in values]
    if issubclass(kind, StrEnum):
        members = {member.value: member for member in kind}
        return [members.get(value, value) for value in values]
    return values


def schema_problems(row_type: type[TableRow], table: pa.Table) -> Iterator[str]:
    """What a conformed table holds that its record does not allow."""
    hints = get_type_hints(row_type)
    for name, (kind, _) in _columns(row_type).items():
        if table[name].null_count and NoneType not in get_args(hints[name]):
            yield f'"{name}" has empty values'
        elif get_origin(kind) is None and issubclass(kind, StrEnum):
            strays = set(table[name].unique().to_pylist()) - {None, *kind}
            yield from (f'"{name}" holds "{value:.40}"' for value in sorted(strays))


_adapter = _per_type(lambda row_type: TypeAdapter(row_type))


def from_json(row_type: type[R], values: dict[str, Any]) -> R:
    """The inverse of `orjson.dumps(row)`. Unknown keys are dropped: another host may run a version with more."""
    return cast(R, _adapter(row_type).validate_python(values))


def needed_for(columns: list[str]) -> list[str]:
    """The stored columns that `conform` makes these from."""
    return [*columns, "simulated"] if "device_kind" in columns and "simulated" not in columns else columns


def conform(row_type: type[TableRow], table: pa.Table, columns: Iterable[str]) -> pa.Table:
    """A stored table with just these columns. One that it lacks, or that has no type, is filled with its default."""
    wanted = pa.schema([schema(row_type).field(name) for name in columns])
    if table.schema.equals(wanted):
        return table
    if "device_kind" in wanted.names and "device_kind" not in table.column_names and "simulated" in table.column_names:
        simulated = table["simulated"].cast(pa.bool_())
        kinds = pc.if_else(simulated, DeviceKind.BUILT_IN.value, DeviceKind.IPHONE.value)
        table = table.append_column("device_kind", kinds)
    defaults = {field.name: None if field.default is MISSING else field.default for field in fields(row_type)}
    typed = {field.name for field in table.schema if field.type != pa.null()}
    arrays = [
        table[field.name] if field.name in typed else pa.array([defaults[field.name]] * len(table), field.type)
        for field in wanted
    ]
    return pa.Table.from_arrays(arrays, names=wanted.names).cast(wanted)


def with_column(table: pa.Table, name: str, values: Any) -> pa.Table:
    """The table with one column replaced by a list of values, or by one value throughout."""
    kind = table.schema.field(name).type
    column = pa.array(values, kind) if isinstance(values, list) else pa.repeat(pa.scalar(values, kind), len(table))
    return table.set_column(table.schema.get_field_index(name), name, column)
