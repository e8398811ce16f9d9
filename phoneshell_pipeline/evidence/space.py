"""How much room the store takes, and making room."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime
from functools import partial
from pathlib import Path

from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.base.disk import is_disk_full
from phoneshell_pipeline.evidence.files import Files
from phoneshell_pipeline.evidence.grades import CheckResult, Label
from phoneshell_pipeline.evidence.journal import Journal
from phoneshell_pipeline.evidence.records import DeviceNote, Frame, Phase, Pruned
from phoneshell_pipeline.evidence.store import SCREENSHOT, Store, distinct, filter_in

_RECENT_NIGHTS = 7
_ABANDONED_SECONDS = 86400


@dataclass(frozen=True)
class Kind:
    kind: str
    files: int
    bytes: int


@dataclass(frozen=True)
class Usage:
    kinds: list[Kind]
    """Largest first."""
    total_bytes: int
    free_bytes: int | None
    bytes_per_night: int | None
    nights_left: int | None


def usage(store: Store, dagster_folder: Path) -> Usage:
    """A night is what the sweeps of one day wrote, averaged over the last days on which any ran."""
    sizes, dagster = store.files.sizes(), Files(dagster_folder).sizes()
    by_kind: dict[str, list[int]] = defaultdict(list, dagster=list(dagster.values()))
    by_sweep = Counter[str]()
    for path, size in sizes.items():
        folder, *rest = path.split("/")
        by_kind[folder if rest else "other"].append(size)
        by_sweep[rest[0] if len(rest) > 1 and folder != "screenshots" else ""] += size
    kinds = sorted((Kind(kind, len(each), sum(each)) for kind, each in by_kind.items()), key=lambda kind: -kind.bytes)

    nights: dict[date, list[str]] = defaultdict(list)
    for sweep in store.sweeps():
        if not sweep.imported_from:
            nights[sweep.created_at.date()].append(sweep.sweep)
    per_night, free = None, store.files.free_bytes()
    if recent := list(nights.values())[-_RECENT_NIGHTS:]:
        names = [name for night in recent for name in night]
        shots = {path for name in names for path in distinct(store.arrow(Frame, name, ["screenshot"]), "screenshot")}
        written = sum(by_sweep[name] for name in names) + sum(sizes.get(path, 0) for path in shots)
        per_night = round(written / len(recent) + sum(dagster.values()) / len(nights))
    left = free // per_night if free is not None and per_night else None
    return Usage(kinds, sum(kind.bytes for kind in kinds), free, per_night, left)


@dataclass(frozen=True)
class Freed:
    screenshots: int
    unfinished_files: int
    """What killed writers left behind."""
    bytes: int


def prune(store: Store, before: datetime, dry_run: bool = True) -> Freed:
    """Drop the screenshots that only the steps of sweeps older than `before` refer to.

    A screenshot stays if any frame that is not a step's shows it, or a check's result names its frame, or its attempt
    has ever been labelled.
    """
    started = time.time_ns()
    sizes = store.files.sizes()
    doomed = set(filter(SCREENSHOT.fullmatch, sizes))
    droppable: dict[str, set[str]] = {}
    for sweep in store.sweeps():
        kept, steps = _screenshots(store, sweep.sweep)
        doomed -= kept if sweep.created_at < before else kept | steps
        droppable[sweep.sweep] = steps & doomed
    doomed &= set[str]().union(*droppable.values())

    def unused_since(path: str, time_ns: int) -> bool:
        return (stamp := store.files.stamp(path)) is not None and stamp[1] < time_ns

    abandoned = [
        path
        for path in sizes
        if path.endswith(".tmp") and "/." in f"/{path}" and unused_since(path, started - _ABANDONED_SECONDS * 10**9)
    ]
    if not dry_run:
        for path in abandoned:
            store.files.delete(path)
        waiting = sorted(doomed, key=sizes.__getitem__)

        def delete_largest() -> bool:
            if not waiting:
                return False
            if unused_since(path := waiting.pop(), started):  # else a running sweep has just seen the same screen
                store.files.delete(path)
            return True

        # Written first, so that a prune cut short never looks like loss. Only a full disk changes that order.
        for name, steps in droppable.items():
            if rows := [Pruned(sweep=name, screenshot=path, pruned_at=now()) for path in sorted(steps & doomed)]:
                _making_room(partial(store.write, Pruned, name, rows, str(started)), delete_largest)
        while delete_largest():
            pass
    return Freed(len(doomed), len(abandoned), sum(sizes[path] for path in (*doomed, *abandoned)))


def _making_room(write: Callable[[], None], delete_one: Callable[[], bool]) -> None:
    while True:
        try:
            return write()
        except OSError as error:
            if not (is_disk_full(error) and delete_one()):
                raise


def _screenshots(store: Store, sweep: str) -> tuple[set[str], set[str]]:
    """A sweep's screenshots that must be kept, and the screenshots of its steps."""
    journal = Journal(store, sweep)  # before the tables, into which a compaction may be moving it
    kept = set[str]().union(*map(journal.screenshots, journal.attempt_ids()))
    frames = store.arrow(Frame, sweep, ["attempt_id", "frame", "phase", "screenshot"])
    labelled = distinct(store.arrow(Label, sweep, ["attempt_id"]), "attempt_id")
    cited = frames.join(
        store.arrow(CheckResult, sweep, ["attempt_id", "frame"]), ["attempt_id", "frame"], None, "inner"
    )
    for table in (
        filter_in(frames, [Phase.STEP], "phase", keep=False),
        filter_in(frames, labelled),
        cited,
        store.arrow(DeviceNote, sweep, ["screenshot"]),
    ):
        kept |= distinct(table, "screenshot")
    return kept, distinct(filter_in(frames, [Phase.STEP], "phase"), "screenshot")
