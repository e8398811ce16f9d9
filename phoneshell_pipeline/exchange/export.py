"""Writing sweeps out of the store: as a bundle for another machine, or as CSV for a spreadsheet."""

import csv
import hashlib
import io
import zipfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

import orjson
import pyarrow as pa
import pyarrow.parquet as pq

from phoneshell_pipeline.base.disk import replacing
from phoneshell_pipeline.errors import InputError, unknown_name_message
from phoneshell_pipeline.evidence import rows as codec
from phoneshell_pipeline.evidence.grades import Grade, PastGrade
from phoneshell_pipeline.evidence.records import Attempt, DeviceNote, Frame, Sweep, Tree
from phoneshell_pipeline.evidence.rows import TableRow
from phoneshell_pipeline.evidence.store import DATA, DERIVED, FORMAT, TABLES, Store, distinct
from phoneshell_pipeline.exchange.public import COLUMNS, public_tables

MANIFEST = "bundle.json"
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


@dataclass(frozen=True)
class Selection:
    """What to export."""

    sweeps: Sequence[str]
    public: bool = False
    private_tasks: Collection[str] = ()
    """Left out of a public export, beside the tasks that were private when their sweep ran."""
    probes: Mapping[str, str] = field(default_factory=dict)
    """By sweep: its probes as JSON, with the row rules that its grades rest on."""
    checks: Mapping[str, bytes] = field(default_factory=dict)
    """The project's `checks/`, by file name. An import never runs them."""


def export_bundle(store: Store, selection: Selection, target: Path) -> int:
    """Write a zip file with the store's own layout, and return how many files are in it."""
    hashes: dict[str, str] = {}
    with replacing(target) as stream, zipfile.ZipFile(stream, "w") as bundle:

        def add(path: str, content: bytes) -> None:
            bundle.writestr(path, content)
            hashes[path] = hashlib.sha256(content).hexdigest()

        add("format.json", orjson.dumps({"format": FORMAT}))
        for sweep in selection.sweeps:
            for path, content in (_public_files if selection.public else _files)(store, sweep, selection):
                add(path, content)
            for row_type in () if selection.public else (Frame, DeviceNote):
                for path in sorted(distinct(store.arrow(row_type, sweep, ["screenshot"]), "screenshot")):
                    if path not in hashes and (png := store.screenshot(path)):
                        add(path, png)
        for name, source in {} if selection.public else selection.checks.items():
            add(f"checks/{name}", source)
        manifest = {"version": version("phoneshell-pipeline"), "public": selection.public, "files": hashes}
        bundle.writestr(MANIFEST, orjson.dumps(manifest, option=orjson.OPT_INDENT_2))
    return len(hashes)


def _files(store: Store, sweep: str, selection: Selection) -> Iterator[tuple[str, bytes]]:
    settings = store.arrow(Sweep, sweep)
    if sweep in selection.probes:
        settings = codec.with_column(settings, "probes", selection.probes[sweep])
    yield store.path(Sweep, sweep), _parquet(settings)
    grade_id = store.grade_id(sweep)
    for row_type in TABLES:
        for part in () if row_type is Sweep else store.parts(row_type, sweep):
            is_left_over = part != grade_id if row_type in DERIVED else row_type is PastGrade and part == grade_id
            if not is_left_over and (content := store.files.read(path := store.path(row_type, sweep, part))):
                yield path, content


def _public_files(store: Store, sweep: str, selection: Selection) -> Iterator[tuple[str, bytes]]:
    for row_type, table in public_tables(store, sweep, selection.private_tasks).items():
        part = table["grade_id"][0].as_py() if row_type in DERIVED and table else DATA
        if table or row_type not in (*DERIVED, PastGrade):
            yield store.path(row_type, sweep, part), _parquet(table)


def _parquet(table: pa.Table) -> bytes:
    pq.write_table(table, sink := pa.BufferOutputStream(), compression="zstd", write_page_checksum=True)
    return bytes(sink.getvalue())


def export_csv(store: Store, selection: Selection, target: Path, table: str = Grade.table) -> int:
    """Write one table, and return how many rows it has. Each grade has its attempt's columns beside its own."""
    known = {kind.table: kind for kind in (COLUMNS if selection.public else TABLES) if kind is not Tree}
    if table not in known:
        raise InputError(unknown_name_message("public table" if selection.public else "table", table, known))
    kinds = [known[table], Attempt] if table == Grade.table else [known[table]]

    def columns(kind: type[TableRow]) -> list[str]:
        return [*COLUMNS[kind].split()] if selection.public else list(codec.schema(kind).names)

    count = 0
    with replacing(target) as stream:
        # Excel reads UTF-8 only after a byte-order mark.
        text = io.TextIOWrapper(stream, "utf-8-sig", newline="", write_through=True)
        header = list(dict.fromkeys(name for kind in kinds for name in columns(kind)))
        writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)  # quoted, so that a semicolon does not start a new cell
        writer.writerow(header)
        for sweep in selection.sweeps:
            if selection.public:
                tables = public_tables(store, sweep, selection.private_tasks)
            else:
                tables = {kind: store.arrow(kind, sweep) for kind in kinds}
            beside = {row["attempt_id"]: row for kind in kinds[1:] for row in tables[kind].to_pylist()}
            for row in tables[kinds[0]].to_pylist():
                values = beside.get(row.get("attempt_id"), {}) | row
                writer.writerow([_cell(values.get(name)) for name in header])
                count += 1
        text.detach()
    return count


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, list):
        return orjson.dumps(value).decode()
    if isinstance(value, str) and (value.lstrip().startswith(_FORMULA_STARTS) or value.startswith(("\t", "\r", "\n"))):
        return f"'{value}"
    return value
