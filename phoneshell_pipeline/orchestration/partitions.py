"""Sweeps as partitions: which exist, which are finished, and which of them a run may drive phones for."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import dagster as dg

from phoneshell_pipeline.evidence import Attempt, PlanEntry, StopReason, Store
from phoneshell_pipeline.orchestration import compat
from phoneshell_pipeline.orchestration.resources import PARTITION_TAG
from phoneshell_pipeline.project import Project
from phoneshell_pipeline.regrading.frozen import row_tuples
from phoneshell_pipeline.report.words import listed
from phoneshell_pipeline.sweep.status import status


def register_sweeps(instance: dg.DagsterInstance, project: Project) -> list[str]:
    """Give every sweep of the store a partition, such as after an import or the loss of Dagster's database.

    Returns the partitions, oldest first. If none is missing, this costs one listing of the store.
    """
    store = project.store
    stored = set(store.files.names("sweeps"))
    unknown = filter(store.has_sweep, stored.difference(instance.get_dynamic_partitions("sweep")))
    if new := sorted(map(store.sweep, unknown), key=lambda sweep: (sweep.created_at, sweep.sweep)):
        instance.add_dynamic_partitions("sweep", [sweep.sweep for sweep in new])
    return [key for key in instance.get_dynamic_partitions("sweep") if key in stored]


def own_sweep(instance: dg.DagsterInstance, run: dg.DagsterRun) -> str:
    """The one sweep that a run was launched for. It is empty for a backfill, and for a re-execution of one."""
    first_run = (run.root_run_id and instance.get_run_by_id(run.root_run_id)) or run
    if compat.BACKFILL_TAG in {*run.tags, *first_run.tags}:
        return ""
    start, end = (run.tags.get(f"dagster/asset_partition_range_{side}", "") for side in ("start", "end"))
    return run.tags.get(PARTITION_TAG, start if start == end else "")


def range_tags(sweeps: Sequence[str]) -> dict[str, str]:
    """The tags of one run over the partitions from the first of these to the last."""
    return {"dagster/asset_partition_range_start": sweeps[0], "dagster/asset_partition_range_end": sweeps[-1]}


def left_to_run(project: Project, names: Sequence[str]) -> dict[str, int]:
    """For those of the sweeps that exist, how many entries a resume would try."""
    return {name: _remaining(project, name) for name in names if project.store.has_sweep(name)}


def _remaining(project: Project, sweep: str) -> int:
    """Counting rows is enough to see that a sweep is finished, so only an unfinished one has its plan loaded."""
    attempts = row_tuples(project.store.arrow(Attempt, sweep, ["entry", "stop_reason"]), "entry", "stop_reason")
    settled = {entry for entry, stop_reason in attempts if stop_reason != StopReason.FAULT}
    if len(settled) == len(project.store.arrow(PlanEntry, sweep, ["entry"])):
        return 0
    return status(project.store, project.claims, sweep).remaining


def why_not_done(names: Sequence[str], left: dict[str, int]) -> str:
    """Which of these sweeps are unfinished or do not exist, in words; empty if all are done."""
    unfinished = [f"{name} ({count:,} to go)" for name, count in left.items() if count]
    unknown = [name for name in names if name not in left]
    parts = [f"Unfinished: {listed(unfinished)}. Launch one alone to resume it."] * bool(unfinished)
    return " ".join(parts + [f"No such sweep: {listed(unknown)}."] * bool(unknown))


def record(
    context: dg.OpExecutionContext, output: str, store: Store, left: dict[str, int], show: Callable[[Store, str], Any]
) -> Iterator[Any]:
    """Materialise the sweeps of `left` that have no entry left, and only observe the others.

    So a sweep that is unfinished, or does not exist, stays among the failed and missing partitions. The steps
    downstream run all the same, because what an unfinished sweep has captured is graded too.
    """
    for sweep, count in left.items():
        if count:
            shown = {"remaining": count, **show(store, sweep)}
            yield dg.AssetObservation(context.asset_key_for_output(output), partition=sweep, metadata=shown)
        else:
            yield compat.materialization(context, output, sweep, show(store, sweep))
    yield compat.unrecorded_output(output)
