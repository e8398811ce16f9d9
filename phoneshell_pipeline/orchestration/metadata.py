"""Showing the store's tables in the Dagster UI."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any
from urllib.parse import quote, urlencode

import dagster as dg

from phoneshell_pipeline.evidence import TableRow
from phoneshell_pipeline.evidence import rows as codec

REVIEW_PORT_VARIABLE = "PHONESHELL_REVIEW_PORT"
DAGSTER_PORT_VARIABLE = "PHONESHELL_DAGSTER_PORT"
PREVIEW_ROWS = 15
_CELL_CHARACTERS = 300

Row = Mapping[str, Any]


@dataclass(frozen=True)
class PageLink:
    """A cell that leads to one of our own pages."""

    text: str
    url: str


def page_url(path: str = "/", sweep: str = "") -> str:
    """A page of `review serve`, which `ui` starts."""
    query = f"?{urlencode({'sweep': sweep})}" if sweep else ""
    return f"http://127.0.0.1:{os.environ.get(REVIEW_PORT_VARIABLE, 3001)}{path}{query}"


def dagster_url(path: str) -> str:
    return f"http://127.0.0.1:{os.environ.get(DAGSTER_PORT_VARIABLE, 3000)}{path}"


def review_link(path: str = "/", sweep: str = "") -> dg.UrlMetadataValue:
    return dg.MetadataValue.url(page_url(path, sweep))


def attempt_link(attempt_id: str) -> PageLink:
    return PageLink(attempt_id, page_url(f"/attempts/{quote(attempt_id)}"))


def columns(row_type: type[TableRow]) -> dict[str, Any]:
    """An asset's definition metadata, from its table's one schema.

    Under Dagster's own key for a schema, the page would open with dozens of columns and hide the figures below them.
    """
    described = codec.descriptions(row_type)
    fields = [dg.TableColumn(field.name, str(field.type), described[field.name]) for field in codec.schema(row_type)]
    return {"columns": dg.TableSchema(fields), "dagster/table_name": row_type.table}


def preview(rows: Iterable[Row], count: int | None = None) -> dict[str, Any]:
    """The row count and the first rows. With `count`, only the rows that are shown are read."""
    listed = list(rows if count is None else islice(rows, PREVIEW_ROWS))
    count = len(listed) if count is None else count
    return {"dagster/row_count": count, **table("preview", listed, count)}


def table(name: str, rows: list[Row], count: int | None = None, shown: int = PREVIEW_ROWS) -> dict[str, Any]:
    """One metadata entry, or none if there are no rows. It is Markdown, since Dagster's tables cannot show links."""
    if not rows:
        return {}
    lines = [list(rows[0]), ["---"] * len(rows[0]), *([_cell(value) for value in row.values()] for row in rows[:shown])]
    text = "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
    more = (count or len(rows)) - len(rows[:shown])
    return {name: dg.MetadataValue.md(text + (f"\n\nand {more:,} more" if more else ""))}


def _cell(value: Any) -> str:
    if isinstance(value, PageLink):
        return f"[{_escaped(value.text)}]({value.url})"
    if isinstance(value, list | tuple):
        value = "; ".join(map(str, value))
    if isinstance(value, float):
        value = round(value, 2)
    text = " ".join(("" if value is None else str(value)).split())
    return _escaped(text if len(text) <= _CELL_CHARACTERS else text[:_CELL_CHARACTERS] + "…")


def _escaped(text: str) -> str:
    """Keep Markdown from formatting a screen's or a model's text. An invisible character stops links from forming."""
    unlinked = re.sub(r"(?i)(https?:|www|@)", "\\1\u2060", text)
    return re.sub(r"[\\`*_\[\]<>|~&!$]", r"\\\g<0>", unlinked)
