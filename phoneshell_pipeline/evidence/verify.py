"""Finding the files of a store that are damaged or missing."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import orjson
import pyarrow as pa

from phoneshell_pipeline.evidence import rows as codec
from phoneshell_pipeline.evidence.evidence import screenshot_path, tree_hash
from phoneshell_pipeline.evidence.grades import CheckResult, Definition, Grade, Outcome, PastGrade, Safety, StateChange
from phoneshell_pipeline.evidence.journal import Journal
from phoneshell_pipeline.evidence.records import (
    Attempt,
    Frame,
    Phase,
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
from phoneshell_pipeline.evidence.rows import TableRow
from phoneshell_pipeline.evidence.store import DERIVED, SCREENSHOT, TABLES, Damaged, Store, distinct, filter_in
from phoneshell_pipeline.evidence.tree_cache import Outline

_GRADING = {Grade.table, *(row_type.table for row_type in DERIVED)}


@dataclass(frozen=True, order=True)
class StoreProblem:
    path: str
    """Relative to the store."""
    cause: str

    @property
    def remedy(self) -> str:
        folder, _, rest = self.path.partition("/")
        sweep = rest.partition("/")[0]
        if self.path.endswith("/0-schema.parquet"):
            return "delete it; it holds no rows, and the next sweep writes it again"
        if folder in _GRADING:
            return f"restore it from a backup, or delete {Grade.table}/{sweep} and run `regrade`"
        if folder == "journal":
            return "move it out of the store and resume the sweep, which runs that attempt again"
        return "delete it" if folder in ("control", Outline.table) else "restore it from a backup"


@dataclass(frozen=True)
class Verified:
    files: int
    problems: list[StoreProblem]


def verify(store: Store) -> Verified:
    """Decode every file, check what is named by its content against its name, and follow every reference."""
    records = {row_type.table: row_type for row_type in TABLES}
    paths = [path for path in store.files.sizes() if not path.rpartition("/")[2].startswith(".")]
    problems = [StoreProblem(path, f"damaged: {cause}") for path in paths if (cause := _damage(store, path, records))]
    sweeps = {*store.sweep_names(), *store.files.names("journal")}
    sweeps.update(name for name in store.files.names(Grade.table) if store.parts(Grade, name))
    if sweeps and "format.json" not in paths:
        problems.append(StoreProblem("format.json", "missing"))
    listed = set(paths)

    def exists(path: str) -> bool:
        return path in listed or store.files.stamp(path) is not None  # a running sweep adds files

    for sweep in sweeps:
        for find in (_missing_tables, _missing_captures, _missing_grades):
            try:
                problems += find(store, sweep, exists)
            except Damaged:  # already named above
                continue
    return Verified(len(paths), sorted({problem.path: problem for problem in reversed(problems)}.values()))


def _damage(store: Store, path: str, records: dict[str, type[TableRow]]) -> str:
    """What is wrong inside one file; empty if nothing."""
    folder, *rest = path.split("/")
    try:
        if path.endswith(".parquet"):
            row_type = records.get(folder)
            for group in store.groups(row_type, path):
                if row_type and (problem := next(_schema_problems(row_type, rest[0], group), "")):
                    return problem
        elif SCREENSHOT.fullmatch(path):
            if (png := store.files.read(path)) is not None and screenshot_path(png) != path:
                return "its content does not match its name"
        elif folder == "journal" and len(rest) == 2:
            Journal(store, rest[0]).attempt(rest[1])
            Journal(store, rest[0]).screenshots(rest[1])
        elif folder == "control" and (content := store.files.read(path)):
            orjson.loads(content)
    except Damaged as error:
        return error.cause
    except orjson.JSONDecodeError as error:
        return str(error)
    return ""


def _schema_problems(row_type: type[TableRow], sweep: str, group: pa.Table) -> Iterator[str]:
    yield from codec.schema_problems(row_type, group)
    ids = distinct(group, "attempt_id") if "attempt_id" in group.column_names else set()
    if distinct(group, "sweep") - {sweep} or any(sweep_of(key) != sweep or "/" in key for key in ids):
        yield "it holds rows of another sweep"
    if row_type is Attempt and distinct(group, "imported_outcome") - set(Outcome):
        yield '"imported_outcome" holds something that is no outcome'
    if row_type is Tree:
        sources, names = group["source"].to_pylist(), group["tree_hash"].to_pylist()
        if list(map(tree_hash, sources)) != names:
            yield "a tree does not match its hash"


def _missing_tables(store: Store, sweep: str, exists: Callable[[str], bool]) -> Iterator[StoreProblem]:
    needed: list[type[TableRow]] = [Sweep, SweepTask, PlanEntry]
    if exists(store.path(Grade, sweep)):
        needed.append(Attempt)
    yield from (StoreProblem(path, "missing") for kind in needed if not exists(path := store.path(kind, sweep)))
    if "" in store.arrow(Attempt, sweep, ["imported_outcome"])["imported_outcome"].to_pylist():
        for kind in (Frame, Step, Snapshot, Turn, Tree):
            if not exists(path := store.path(kind, sweep)):
                yield StoreProblem(path, "missing")


def _missing_captures(store: Store, sweep: str, exists: Callable[[str], bool]) -> Iterator[StoreProblem]:
    journal = Journal(store, sweep)
    frames = store.arrow(Frame, sweep, ["phase", "tree_hash", "screenshot"])
    steps = filter_in(frames, [Phase.STEP], "phase")
    pruned = distinct(store.arrow(Pruned, sweep, ["screenshot"]), "screenshot")
    wanted = distinct(filter_in(frames, [Phase.STEP], "phase", keep=False), "screenshot")
    wanted.update(distinct(steps, "screenshot") - pruned, *map(journal.screenshots, journal.attempt_ids()))
    for path in wanted:
        if not (SCREENSHOT.fullmatch(path) and exists(path)):
            yield StoreProblem(path, f"missing: {sweep} refers to it")
    if lost := distinct(frames, "tree_hash") - distinct(store.arrow(Tree, sweep, ["tree_hash"]), "tree_hash"):
        yield StoreProblem(store.path(Tree, sweep), f"damaged: it lacks {len(lost)} of the trees that frames refer to")


def _missing_grades(store: Store, sweep: str, exists: Callable[[str], bool]) -> Iterator[StoreProblem]:
    grades = store.arrow(Grade, sweep)
    if not grades:
        if store.parts(PastGrade, sweep) or store.parts(Definition, sweep):
            yield StoreProblem(store.path(Grade, sweep), "missing")
        return
    if lost := distinct(grades, "attempt_id") - distinct(store.arrow(Attempt, sweep, ["attempt_id"]), "attempt_id"):
        yield StoreProblem(
            store.path(Attempt, sweep), f"damaged: it lacks {len(lost)} of the attempts that have a grade"
        )
    checked, grade_id = grades.filter(grades["regradable"]), grades["grade_id"][0].as_py()
    needed = {
        Definition: bool(checked),
        CheckResult: Outcome.PASS in distinct(checked, "outcome") or "check_failed" in distinct(checked, "reason"),
        StateChange: Safety.UNSAFE in distinct(checked, "safety"),
    }
    for kind in filter(needed.get, needed):
        if not exists(path := store.path(kind, sweep, grade_id)) and store.grade_id(sweep) == grade_id:
            yield StoreProblem(path, "missing")
