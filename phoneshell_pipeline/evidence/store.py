"""The Parquet tables: `<table>/<sweep>/<part>.parquet`, with screenshots beside them."""

import copy
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, TypeVar

import orjson
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from phoneshell_pipeline.claims import Claim
from phoneshell_pipeline.errors import InputError, unknown_name_message
from phoneshell_pipeline.evidence import rows as codec
from phoneshell_pipeline.evidence.evidence import Evidence, ScreenLookup, screenshot_path
from phoneshell_pipeline.evidence.files import Files
from phoneshell_pipeline.evidence.grades import (
    CheckResult,
    Definition,
    Grade,
    Label,
    PastGrade,
    Reflection,
    StateChange,
)
from phoneshell_pipeline.evidence.judgments import Judgment
from phoneshell_pipeline.evidence.proofs import Proof
from phoneshell_pipeline.evidence.records import (
    Attempt,
    DeviceNote,
    Frame,
    PlanEntry,
    Pruned,
    Snapshot,
    Step,
    Sweep,
    SweepTask,
    Tree,
    Turn,
    sweep_of,
)
from phoneshell_pipeline.evidence.rows import R, TableRow
from phoneshell_pipeline.evidence.samples import Draw
from phoneshell_pipeline.screen import Screen

FORMAT = 1
DATA = "data"
"""The name of the part in tables that have one file for each sweep."""
DERIVED: tuple[type[TableRow], ...] = (CheckResult, StateChange, Reflection, Definition)
"""Tables with one part for each grading pass, named by its grade id."""
TABLES: tuple[type[TableRow], ...] = (
    Sweep, SweepTask, PlanEntry, Attempt, Turn, Step, Frame, Tree, Snapshot, DeviceNote, Grade, PastGrade, *DERIVED,
    Label, Draw, Pruned, Judgment, Proof,
)  # fmt: skip
SCREENSHOT = re.compile(r"screenshots/[0-9a-f]{2}/[0-9a-f]{1,64}\.png")
BATCH_ROWS = 256
_BUFFER_BYTES = 1 << 16
_LATEST = "live/latest-sweep"

P = TypeVar("P", Frame, Step, Snapshot, Turn)


class Damaged(InputError):
    """Something in the store cannot be decoded."""

    def __init__(self, what: str, cause: object, remedy: str = "run `phoneshell-pipeline store verify`") -> None:
        self.cause = " ".join(str(cause).split())[:300]
        super().__init__(f"{what} is damaged ({self.cause}); {remedy}")
        self.args = what, self.cause, remedy  # what unpickling calls this with


def check_sweep_name(name: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_.\-]{0,79}", name):
        raise InputError(
            f'"{name}" cannot name a sweep: start with a lower-case letter, then use up to 79 lower-case letters, '
            "digits, dots, dashes and underscores"
        )
    return name


class Store:
    """Reads and writes tables. A store that does not exist yet reads as empty."""

    def __init__(self, location: str | Path | Files) -> None:
        self._files = location if isinstance(location, Files) else Files(location)
        self._known_tables: set[str] = set()

    @cached_property
    def files(self) -> Files:
        """The store's files, once its format is known to be one that this version reads."""
        if (content := self._files.read("format.json")) is not None:
            try:
                found = int(orjson.loads(content)["format"])
            except (ValueError, KeyError, TypeError):
                raise InputError(f"{self._files.location}/format.json is damaged; restore it from a backup") from None
            if found > FORMAT:
                raise InputError(
                    f"{self._files.location}: the store has format {found}, and this version reads up to {FORMAT}; "
                    "upgrade phoneshell-pipeline"
                )
        return self._files

    def fenced_by(self, claim: Claim) -> "Store":
        """The same store for the holder of a claim: once that is lost, every change raises `RigFault` instead."""
        store = copy.copy(self)
        store.files = self.files.fenced(claim.check)
        return store

    def create(self, sweep: Sweep, tasks: Iterable[SweepTask], plan: Iterable[PlanEntry]) -> None:
        """Freeze a plan. The sweep exists once its `sweeps` row does, which is written last."""
        check_sweep_name(sweep.sweep)
        if not self.files.stamp("format.json"):
            self.files.write("format.json", orjson.dumps({"format": FORMAT}))
        for row_type in TABLES:
            self.ensure_table(row_type)
        self.write(SweepTask, sweep.sweep, tasks)
        self.write(PlanEntry, sweep.sweep, plan)
        if not sweep.imported_from:
            self.files.write(_LATEST, sweep.sweep.encode())
        self.write(Sweep, sweep.sweep, [sweep])

    def latest_planned(self) -> str | None:
        """The last sweep that was not imported. It reads every sweep only if `create` left no usable note of it."""
        if self.has_sweep(name := (self.files.read(_LATEST) or b"").decode(errors="replace")):
            return name
        return next((sweep.sweep for sweep in reversed(self.sweeps()) if not sweep.imported_from), None)

    def sweep_names(self) -> list[str]:
        """In name order, without opening a file."""
        return [name for name in self.files.names(Sweep.table) if self.has_sweep(name)]

    def sweeps(self) -> list[Sweep]:
        """Oldest first."""
        return sorted(self.read(Sweep), key=lambda sweep: (sweep.created_at, sweep.sweep))

    def has_sweep(self, name: str) -> bool:
        return "/" not in name and self.files.stamp(self.path(Sweep, name)) is not None

    def sweep(self, name: str | None = None) -> Sweep:
        """The sweep of that name, or the latest."""
        if name is None:
            if not (sweeps := self.sweeps()):
                raise InputError("the store has no sweep yet; run `phoneshell-pipeline sweep`")
            return sweeps[-1]
        if not self.has_sweep(name):
            raise InputError(unknown_name_message("sweep", name, self.sweep_names()))
        return self.read(Sweep, name)[0]

    @staticmethod
    def path(row_type: type[TableRow], sweep: str, part: str = DATA) -> str:
        return f"{row_type.table}/{sweep}/{part}.parquet"

    def parts(self, row_type: type[TableRow], sweep: str) -> list[str]:
        names = self.files.names(f"{row_type.table}/{sweep}")
        return [name.removesuffix(".parquet") for name in names if name.endswith(".parquet")]

    def grade_id(self, sweep: str) -> str | None:
        """The grading pass that is current, if the sweep has been graded."""
        ids = self.arrow(Grade, sweep, ["grade_id"])["grade_id"]
        return str(ids[0].as_py()) if len(ids) else None

    def arrow(
        self, row_type: type[TableRow], sweep: str | None = None, columns: Collection[str] = (), part: str | None = None
    ) -> pa.Table:
        """One sweep's rows, or every sweep's. Of derived rows, only those of the current grades."""
        columns = list(columns or codec.schema(row_type).names)
        names = self.sweep_names() if sweep is None else [sweep]
        tables = [table for name in names for table in self._current(row_type, name, columns, part)]
        return pa.concat_tables(tables or [codec.schema(row_type).empty_table().select(columns)])

    def _current(self, row_type: type[TableRow], sweep: str, columns: list[str], part: str | None) -> list[pa.Table]:
        def read(*parts: str) -> list[pa.Table]:
            tables = (self._read(row_type, self.path(row_type, sweep, each), columns) for each in parts)
            return [table for table in tables if table is not None]

        if part:
            return read(part)
        if row_type is PastGrade:  # a killed re-grade may have filed the current grades as past ones
            return read(*sorted(set(self.parts(row_type, sweep)) - {self.grade_id(sweep)}))
        if row_type not in DERIVED:
            return read(*self.parts(row_type, sweep))
        tried = None
        while (grade_id := self.grade_id(sweep)) and grade_id != tried:  # a re-grade may commit between the two reads
            if tables := read(tried := grade_id):
                return tables
        return []

    def _read(self, row_type: type[TableRow], path: str, columns: list[str]) -> pa.Table | None:
        # Fetched first, so that a disk or a network that fails is not taken for a damaged file.
        if (content := self.files.read(path)) is None:
            return None
        with self._decoding(path):
            file = pq.ParquetFile(pa.BufferReader(content), page_checksum_verification=True)
            return codec.conform(row_type, file.read(codec.needed_for(columns), use_threads=False), columns)

    def parquet(self, path: str) -> pq.ParquetFile | None:
        try:
            file = self.files.open(path)
        except FileNotFoundError:
            return None
        with self._decoding(path):
            return pq.ParquetFile(file, buffer_size=_BUFFER_BYTES, pre_buffer=False, page_checksum_verification=True)

    def groups(self, row_type: type[TableRow] | None, path: str) -> Iterator[pa.Table]:
        """One file, a row group at a time, with the columns of its record if it has one."""
        if file := self.parquet(path):
            for number in range(file.num_row_groups):
                with self._decoding(path):
                    group = file.read_row_group(number, use_threads=False)
                    group = codec.conform(row_type, group, codec.schema(row_type).names) if row_type else group
                yield group

    def batches(self, row_type: type[TableRow], sweep: str, columns: Collection[str] = ()) -> Iterator[pa.Table]:
        """A table that has one file for each sweep or grading pass, a few rows at a time. The caller has the claim."""
        columns = list(columns or codec.schema(row_type).names)
        part = self.grade_id(sweep) if row_type in DERIVED else DATA
        if part and (file := self.parquet(path := self.path(row_type, sweep, part))):
            with self._decoding(path):
                for batch in file.iter_batches(BATCH_ROWS, columns=codec.needed_for(columns), use_threads=False):
                    yield codec.conform(row_type, pa.Table.from_batches([batch]), columns)

    def read(self, row_type: type[R], sweep: str | None = None, attempt_ids: Collection[str] | None = None) -> list[R]:
        table = self.arrow(row_type, sweep)
        return codec.from_arrow(row_type, table if attempt_ids is None else filter_in(table, attempt_ids))

    def write(self, row_type: type[R], sweep: str, rows: Iterable[R] | pa.Table, part: str = DATA) -> None:
        """Replace one part of a sweep's table."""
        table = rows if isinstance(rows, pa.Table) else codec.to_arrow(row_type, rows)
        self.write_groups(row_type, sweep, [table], part)

    def write_groups(self, row_type: type[TableRow], sweep: str, groups: Iterable[pa.Table], part: str = DATA) -> None:
        """As `write`, one row group at a time, for tables too large for memory."""
        self.ensure_table(row_type)
        self._write(row_type, self.path(row_type, sweep, part), groups)

    def ensure_table(self, row_type: type[TableRow]) -> None:
        """pandas takes a table's columns from its first file, so a file with no rows and all columns sorts first."""
        if row_type.table not in self._known_tables:
            path = f"{row_type.table}/0-schema.parquet"
            try:
                known = file.schema_arrow.names if (file := self.parquet(path)) else []
            except Damaged:
                known = []
            if set(codec.schema(row_type).names) - set(known):
                self._write(row_type, path, [])
            self._known_tables.add(row_type.table)

    def put_screenshot(self, png: bytes) -> str:
        path = screenshot_path(png)
        if not self.files.touch(path):
            self.files.write(path, png)
        return path

    def screenshot(self, path: str) -> bytes | None:
        # The path may come from an imported bundle or a URL.
        return self.files.read(path) if SCREENSHOT.fullmatch(path) else None

    def evidence(
        self,
        sweep: str,
        attempt_ids: Collection[str] | None = None,
        turns: bool = True,
        recall: ScreenLookup | None = None,
    ) -> Iterator[Evidence]:
        """The attempts that are in a sweep's tables, in plan order. Those still in the journal are left out."""

        def by_attempt(row_type: type[P]) -> dict[str, list[P]]:
            grouped = defaultdict(list)
            for row in self.read(row_type, sweep, attempt_ids):
                grouped[row.attempt_id].append(row)
            return grouped

        attempts = sorted(self.read(Attempt, sweep, attempt_ids), key=lambda row: (row.entry, row.try_number))
        frames, steps, snapshots = by_attempt(Frame), by_attempt(Step), by_attempt(Snapshot)
        said = by_attempt(Turn) if turns else defaultdict(list)
        stored = self.by_tree_hash(self.path(Tree, sweep), ["source"])

        def read_tree(tree_hash: str) -> str | None:
            return row[0] if (row := stored(tree_hash)) else None

        screens: dict[str, Screen] = {}
        for attempt in attempts:
            key = attempt.attempt_id
            # Neighbours have screens in common: the baseline of their snapshots, and where their task starts.
            screens = {tree: screens[tree] for frame in frames[key] if (tree := frame.tree_hash) in screens}
            parts = frames[key], steps[key], snapshots[key], said[key]
            yield Evidence(attempt, *parts, read_tree, self.screenshot, screens, recall)

    def evidence_of(self, attempt_id: str) -> Evidence:
        sweep = sweep_of(attempt_id)
        if self.has_sweep(sweep) and (found := next(self.evidence(sweep, [attempt_id]), None)):
            return found
        raise InputError(f'there is no attempt "{attempt_id}"; `phoneshell-pipeline review list` shows their ids')

    def by_tree_hash(self, path: str, columns: list[str]) -> Callable[[str], list[Any] | None]:
        """Looks up rows of a file too large to read whole. A row group is decompressed only when it is wanted."""

        @lru_cache(maxsize=1)
        def index() -> tuple[pq.ParquetFile, dict[str, tuple[int, int]]]:
            if not (file := self.parquet(path)):
                return None, {}
            with self._decoding(path):
                hashes = file.read(["tree_hash"], use_threads=False)["tree_hash"].to_pylist()
            sizes = [file.metadata.row_group(number).num_rows for number in range(file.num_row_groups)]
            places = ((number, row) for number, size in enumerate(sizes) for row in range(size))
            return file, dict(zip(hashes, places, strict=False))

        @lru_cache(maxsize=8)
        def group(number: int) -> list[list[Any]]:
            with self._decoding(path):
                table = index()[0].read_row_group(number, columns, use_threads=False)
                return [table[column].to_pylist() for column in columns]

        def find(tree_hash: str) -> list[Any] | None:
            place = index()[1].get(tree_hash)
            return [column[place[1]] for column in group(place[0])] if place else None

        return find

    def _write(self, row_type: type[TableRow], path: str, groups: Iterable[pa.Table]) -> None:
        options = {
            "compression": "zstd",
            "write_page_checksum": True,
            "use_dictionary": False,
            "write_statistics": False,
        }
        with self.files.create(path) as stream, pq.ParquetWriter(stream, codec.schema(row_type), **options) as writer:
            for group in groups:
                writer.write_table(group)

    @contextmanager
    def _decoding(self, path: str) -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
            raise Damaged(f"{self.files.location}/{path}", error) from None


def distinct(table: pa.Table, column: str) -> set[str]:
    """The texts in a column, without the empty one."""
    return set(table[column].unique().to_pylist()) - {"", None}


def filter_in(table: pa.Table, values: Collection[str], column: str = "attempt_id", keep: bool = True) -> pa.Table:
    """The rows whose column holds one of the values, or with `keep=False` the others."""
    found = pc.is_in(table[column], value_set=pa.array(list(values), pa.string()))
    return table.filter(found if keep else pc.invert(found))
