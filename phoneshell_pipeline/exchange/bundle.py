"""Taking in a bundle that another machine exported. Nothing reaches the store until all of it has been checked."""

import hashlib
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import orjson
import pyarrow as pa
import pydantic

from phoneshell_pipeline.base.text import shown_path
from phoneshell_pipeline.errors import InputError, unknown_name_message
from phoneshell_pipeline.evidence import rows as codec
from phoneshell_pipeline.evidence.grades import Definition, Label, repeat_mark
from phoneshell_pipeline.evidence.records import Attempt, Frame, PlanEntry, Sweep, SweepTask
from phoneshell_pipeline.evidence.rows import TableRow
from phoneshell_pipeline.evidence.samples import Draw
from phoneshell_pipeline.evidence.store import SCREENSHOT, TABLES, Store, check_sweep_name, distinct, filter_in
from phoneshell_pipeline.evidence.verify import verify
from phoneshell_pipeline.exchange.export import MANIFEST
from phoneshell_pipeline.exchange.results_import import Imported
from phoneshell_pipeline.probes import Probe
from phoneshell_pipeline.tasks import Task

_MAX_MANIFEST_BYTES = 500_000_000
_PART = r"[a-z][a-z0-9_.\-]{0,79}/[\w\-][\w.\-]{0,200}\.parquet"
_CHECKS_FILE = re.compile(r"checks/[^/\\]+\.py")


def is_bundle(path: Path) -> bool:
    return path.suffix.lower() == ".zip" or zipfile.is_zipfile(path)


@contextmanager
def opened_bundle(path: Path, scratch: Path) -> Iterator[Store]:
    """A bundle as a verified store, unpacked below `scratch` for the length of the block."""
    where = shown_path(path)
    scratch.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="bundle-", dir=scratch) as folder:
        try:
            _unpack(path, Path(folder))
            bundle = Store(folder)
            problems = [f"{problem.path}: {problem.cause}" for problem in verify(bundle).problems]
            problems = problems or list(_unreadable_settings(bundle))
        except InputError as error:
            problems = [problem.replace(f"{folder}/", "").replace(f"{folder}: ", "") for problem in error.problems]
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError) as error:
            problems = [f"it is not a whole bundle ({error}); copy or export it again"]
        if problems:
            raise InputError(*(f"{where}: {problem}" for problem in problems[:20]), "nothing was imported")
        yield bundle


def _unpack(path: Path, folder: Path) -> None:
    """Only what the manifest lists is unpacked, and only under names that a store can have."""
    allowed = "|".join([r"format\.json", SCREENSHOT.pattern, *(f"{row_type.table}/{_PART}" for row_type in TABLES)])
    with zipfile.ZipFile(path) as archive:
        sizes = {info.filename: info.file_size for info in archive.infolist()}
        try:
            if sizes[MANIFEST] > _MAX_MANIFEST_BYTES:
                raise ValueError
            hashes = dict(orjson.loads(archive.read(MANIFEST))["files"].items())
        except (KeyError, ValueError, TypeError, AttributeError):
            raise InputError(f"it has no readable {MANIFEST}, so `store export` did not write it") from None
        names = [name for name in hashes if not _CHECKS_FILE.fullmatch(name)]
        if "format.json" in names and "format.json" in sizes and sizes["format.json"] < _MAX_MANIFEST_BYTES:
            (folder / "format.json").write_bytes(archive.read("format.json"))
            Store(folder).sweep_names()  # raises for a newer format, which explains unknown files better
        if odd := [name for name in names if not re.fullmatch(allowed, name)]:
            raise InputError(*(f"{name!r:.100} is not a path that a store can have" for name in odd))
        if lost := [name for name in names if name not in sizes]:
            raise InputError(*(f"{name}: missing" for name in lost))
        if (needed := 2 * sum(sizes[name] for name in names)) > (free := shutil.disk_usage(folder).free):
            raise InputError(f"importing it takes {needed / 1e6:,.0f} MB, and the disk has {free / 1e6:,.0f} MB free")
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with archive.open(name) as source, (folder / name).open("w+b") as copy:
                shutil.copyfileobj(source, copy)
                copy.seek(0)
                if hashlib.file_digest(copy, "sha256").hexdigest() != hashes[name]:
                    raise InputError(f"{name}: damaged: it does not match its hash in {MANIFEST}")


def _unreadable_settings(bundle: Store) -> Iterator[str]:
    """Once in the store, these would stop every later re-grade and report."""
    if not bundle.sweep_names():
        yield "there is no sweep in it"
    for name in bundle.sweep_names():
        try:
            (sweep,) = bundle.read(Sweep, name)
            pydantic.TypeAdapter(list[Probe]).validate_json(sweep.probes)
            for text in (sweep.agents, sweep.settings, sweep.prompts):
                pydantic.TypeAdapter(dict[str, object]).validate_json(text)
            ran = distinct(filter_in(bundle.arrow(Attempt, name), [""], "imported_outcome"), "task_id")
            for rows in (
                bundle.arrow(SweepTask, name),
                bundle.arrow(Definition, name) or bundle.arrow(SweepTask, name),
            ):
                if ran - {Task.model_validate_json(text).id for text in distinct(rows, "definition")}:
                    yield f"{name} lacks the definition of a task that it ran"
        except ValueError as error:
            yield f"{name} has a task or setting that this version cannot read; try a newer one ({error!s:.300})"


def local_names(bundle: Store, sweep: str | None) -> dict[str, str]:
    """The sweeps to take, and the name that each gets here. `sweep` chooses one of several, or renames the only one."""
    names = bundle.sweep_names()
    if sweep is None:
        return {name: name for name in names}
    if len(names) > 1 and sweep not in names:
        raise InputError(
            f"{unknown_name_message('sweep', sweep, names)} (only a bundle of one sweep can be given a new name)"
        )
    return {sweep if sweep in names else names[0]: check_sweep_name(sweep)}


def import_bundle(store: Store, bundle: Store, names: dict[str, str], file_name: str) -> Imported:
    """Copy sweeps in, adding only labels, samples and screenshots to those it has. The caller has the claims."""
    counts = {}
    for name, local in names.items():
        theirs = distinct(_renamed(bundle.arrow(Attempt, name, ["sweep", "attempt_id"]), name, local), "attempt_id")
        counts[local] = len(theirs)
        if store.has_sweep(local) and (
            store.sweep(local).created_at != bundle.sweep(name).created_at
            or theirs - distinct(store.arrow(Attempt, local, ["attempt_id"]), "attempt_id")
            or (bundle.parts(Frame, name) and not store.parts(Frame, local))  # only a public export of it is here
        ):
            raise InputError(
                f'{file_name}: the store has another sweep named "{local}", or an earlier part of this one; '
                "export it alone and import it with --sweep and a new name"
            )
    new = {name: local for name, local in names.items() if not store.has_sweep(local)}
    for path in bundle.files.sizes("screenshots"):  # of old sweeps too, which restores lost ones
        store.put_screenshot(bundle.files.read(path) or b"")
    for name, local in names.items():
        if name in new:
            _copy(store, bundle, name, local, file_name)
            continue
        for row_type, column in ((Label, "label_id"), (Draw, "sample_id")):
            bundled, ours = _renamed(bundle.arrow(row_type, name), name, local), store.arrow(row_type, local)
            if rows := filter_in(bundled, distinct(ours, column), column, keep=False):
                part = hashlib.sha256(orjson.dumps(rows[column].to_pylist())).hexdigest()[:16]
                store.write(row_type, local, rows, part)
    added = sum(counts[local] for local in new.values())
    return Imported(list(names.values()), added, sum(counts.values()) - added, [])


def _copy(store: Store, bundle: Store, name: str, local: str, file_name: str) -> None:
    """The sweep exists only once `create` has run, so an import cut short is simply repeated."""
    frozen: tuple[type[TableRow], ...] = (Sweep, SweepTask, PlanEntry)
    for row_type in TABLES:
        for part in store.parts(row_type, local):
            store.files.delete(store.path(row_type, local, part))
        for part in () if row_type in frozen else bundle.parts(row_type, name):
            groups = bundle.groups(row_type, bundle.path(row_type, name, part))
            store.write_groups(row_type, local, (_renamed(group, name, local) for group in groups), part)
    store.create(
        replace(bundle.sweep(name), sweep=local, imported_from=file_name),
        [replace(row, sweep=local) for row in bundle.read(SweepTask, name)],
        [replace(row, sweep=local) for row in bundle.read(PlanEntry, name)],
    )


def _renamed(table: pa.Table, name: str, local: str) -> pa.Table:
    for column in {"sweep", "attempt_id", "reflects"}.intersection(table.column_names):
        values = [value and local + value.removeprefix(name) for value in table[column].to_pylist()]
        table = codec.with_column(table, column, values)
    if "label_id" in table.column_names:  # a copied label names its original
        old, new = (repeat_mark(f"{sweep}.").removesuffix(")") for sweep in (name, local))
        mark = re.compile(rf"{re.escape(old)}(?=\d+\.\d+\)$)")
        table = codec.with_column(table, "reason", [mark.sub(new, reason) for reason in table["reason"].to_pylist()])
    return table
