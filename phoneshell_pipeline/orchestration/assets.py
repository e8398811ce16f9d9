"""The assets that need no phone."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from phoneshell_pipeline import report
from phoneshell_pipeline.base.hashing import digest
from phoneshell_pipeline.errors import plural
from phoneshell_pipeline.evidence import TABLES, Grade, Store
from phoneshell_pipeline.evidence.judgments import Judgment
from phoneshell_pipeline.judge.run import judge_sweep
from phoneshell_pipeline.orchestration import previews
from phoneshell_pipeline.orchestration.metadata import columns, page_url, table
from phoneshell_pipeline.orchestration.partitions import left_to_run, own_sweep, record, why_not_done
from phoneshell_pipeline.orchestration.resources import GROUP, SWEEPS, ProjectFolder
from phoneshell_pipeline.regrading.frozen import row_tuples
from phoneshell_pipeline.regrading.run import regrade
from phoneshell_pipeline.regrading.stale import stale_sweeps
from phoneshell_pipeline.review import queue

Materialized = dg.MaterializeResult[None]
_NOTHING: Any = dg.Nothing  # assets write their rows to the store, so they need no IO manager


@dg.asset(
    deps=["attempts", "state_snapshots", "task_checks"],
    partitions_def=SWEEPS,
    backfill_policy=dg.BackfillPolicy.single_run(),
    group_name=GROUP,
    kinds={"python", "parquet"},
    metadata=columns(Grade),
    dagster_type=_NOTHING,
)
def grades(context: dg.AssetExecutionContext, project: ProjectFolder) -> Iterator[Any]:
    """The verdict on each plan entry, from stored evidence alone. A backfill recomputes only those that are stale."""
    loaded = project.load()
    sweeps = [name for name in context.partition_keys if loaded.store.has_sweep(name)]
    if not sweeps:
        raise dg.Failure(why_not_done(context.partition_keys, {}))
    result = regrade(loaded.grading, sweeps, keep_going=True)
    context.log.info(f"{result.graded} graded, {result.regraded} graded again, {len(result.flips)} flipped.")
    damaged = stale_sweeps(loaded.grading, sweeps) if result.damaged else []
    left = left_to_run(loaded, [name for name in sweeps if name not in damaged])
    yield from record(context.op_execution_context, "result", loaded.store, left, previews.of_grades)
    if result.damaged:
        raise dg.Failure(f"The other sweeps are graded, but: {result.damaged}")


@dg.asset(
    deps=[grades],
    partitions_def=SWEEPS,
    backfill_policy=dg.BackfillPolicy.single_run(),
    group_name=GROUP,
    kinds={"parquet"},
    metadata=columns(Judgment),
    dagster_type=_NOTHING,
)
def judgments(context: dg.AssetExecutionContext, project: ProjectFolder) -> Iterator[Any]:
    """A model's second opinion on the top of a sweep's review queue and on some PASSes. It never changes a grade."""
    loaded, name = project.load(), own_sweep(context.instance, context.run)
    faults = [one.fault for one in judge_sweep(loaded.judging(), name) if one.fault] if name else []
    if faults:
        advice = f"Fix that, and run `phoneshell-pipeline judge {name}`."
        context.log.warning(f"The judge gave no verdict on {plural(len(faults), 'attempt')} ({faults[0]}). {advice}")
    if not name:
        context.log.info("A backfill does not call the judge, to avoid paying for every past night. Use `judge NAME`.")
    judged = [key for key in context.partition_keys if key == name or loaded.store.parts(Judgment, key)]
    left = {key: count or _unjudged(loaded.store, key) for key, count in left_to_run(loaded, judged).items()}
    yield from record(context.op_execution_context, "result", loaded.store, left, previews.of_judgments)


def _unjudged(store: Store, sweep: str) -> int:
    """How many attempts the judge was asked about and has given no verdict on."""
    asked = list(row_tuples(store.arrow(Judgment, sweep, ["attempt_id", "fault"]), "attempt_id", "fault"))
    return len({key for key, _ in asked} - {key for key, fault in asked if not fault})


@dg.asset(deps=[grades, "task_checks"], group_name=GROUP, kinds={"parquet"})
def evidence_store(project: ProjectFolder) -> Materialized:
    """All sweeps, as Parquet tables for pandas or DuckDB. An edit to the checks makes it stale until the re-grade."""
    loaded = project.load()
    store = loaded.store
    passes = {name: store.grade_id(name) for name in store.sweep_names()}
    rows = [{"table": row.table, "a row is": (row.__doc__ or "").splitlines()[0]} for row in TABLES]
    location = dg.MetadataValue.path(store.files.location)
    details = {"sweeps": len(passes), "location": location, **table("tables", [*rows], shown=len(rows))}
    return Materialized(metadata=details, data_version=dg.DataVersion(digest(passes)))


@dg.asset(
    deps=[evidence_store, "task_checks"],
    group_name=GROUP,
    kinds={"parquet"},
    metadata=columns(queue.QueueItem),
    description=f"FAILs, those most likely to be wrong first. [Open the review page]({page_url()})",
)
def review_queue(project: ProjectFolder) -> Materialized:
    loaded = project.load()
    return Materialized(metadata=previews.of_queue(queue.publish(loaded.store, loaded.checker)))


@dg.asset(
    deps=[evidence_store, "task_checks"],
    group_name=GROUP,
    kinds={"parquet"},
    metadata=columns(report.Standing),
    description=f"Each agent's standing in each sweep, with intervals. [Open the report]({page_url('/report')})",
)
def leaderboard(project: ProjectFolder) -> Materialized:
    return Materialized(metadata=previews.of_leaderboard(report.publish(project.load().store)))
