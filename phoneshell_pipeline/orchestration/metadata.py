"""Showing the store's tables in the Dagster UI."""

import os
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import urlencode

import dagster as dg
import pyarrow as pa

from phoneshell_pipeline.evidence import TableRow
from phoneshell_pipeline.evidence import rows as codec

REVIEW_PORT_VARIABLE = "PHONESHELL_REVIEW_PORT"
PREVIEW_ROWS = 15


def columns(row_type: type[TableRow]) -> dict[str, Any]:
    """An asset's definition metadata, from its table's one schema."""
    described = codec.descriptions(row_type)
    fields = [dg.TableColumn(field.name, str(field.type), described[field.name]) for field in codec.schema(row_type)]
    return {"dagster/column_schema": dg.TableSchema(fields), "dagster/table_name": row_type.table}


def preview(rows: pa.Table | Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """The row count and the first rows. A table value, not Markdown, so that text from a screen stays text."""
    listed = rows.slice(0, PREVIEW_ROWS).to_pylist() if isinstance(rows, pa.Table) else list(rows)
    count = {"dagster/row_count": len(rows) if isinstance(rows, pa.Table) else len(listed)}
    records = [dg.TableRecord({key: _cell(value) for key, value in row.items()}) for row in listed[:PREVIEW_ROWS]]
    if not records:
        return count
    schema = dg.TableSchema([dg.TableColumn(name) for name in listed[0]])
    return count | {"preview": dg.MetadataValue.table(records, schema)}


def review_link(path: str = "/", sweep: str = "") -> dg.UrlMetadataValue:
    """A page of `review serve`, which `ui` starts."""
    query = f"?{urlencode({'sweep': sweep})}" if sweep else ""
    return dg.MetadataValue.url(f"http://127.0.0.1:{os.environ.get(REVIEW_PORT_VARIABLE, 3001)}{path}{query}")


def _cell(value: Any) -> str | int | float | bool | None:
    if isinstance(value, list | tuple):
        return "; ".join(map(str, value))
    if isinstance(value, float):
        return round(value, 3)
    return value if value is None or isinstance(value, int) else str(value)
