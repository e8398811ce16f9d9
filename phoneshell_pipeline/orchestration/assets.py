"""The assets that need no phone."""

from collections import Counter

import dagster as dg

from phoneshell_pipeline import report
from phoneshell_pipeline.base.hashing import digest
from phoneshell_pipeline.evidence import TABLES, Grade
from phoneshell_pipeline.evidence.judgments import Judgment
from phoneshell_pipeline.judge.run import judge_sweep
from phoneshell_pipeline.orchestration.metadata import columns, preview, review_link
from phoneshell_pipeline.orchestration.resources import GROUP, SWEEPS, ProjectFolder
from phoneshell_pipeline.project import Project
from phoneshell_pipeline.regrading.run import regrade
from phoneshell_pipeline.review import queue

Materialized = dg.MaterializeResult[None]


def checks_version(project: Project) -> str:
    """Differs when any stored grade could be stale."""
    return digest({task.id: project.checker.check_hash(task) for task in project.catalog.tasks.values()})


@dg.asset(group_name=GROUP, kinds={"yaml"})
def task_catalog(project: ProjectFolder) -> Materialized:
    """What the phones are asked to do: each task's instruction, fixtures, setup and budgets."""
    tasks = project.load().catalog.tasks.values()
    rows = [{"id": t.id, "app": t.app, "difficulty": t.difficulty, "instruction": t.instruction} for t in tasks]
    return Materialized(metadata=preview(rows), data_version=dg.DataVersion(digest({t.id: t.run_hash for t in tasks})))


@dg.asset(group_name=GROUP, kinds={"yaml"})
def task_checks(project: ProjectFolder) -> Materialized:
    """How attempts are graded: checks, side-effect rules, probes' row rules and the checker's code."""
    loaded = project.load()
    rows = [{"id": task.id, "checks": task.checks} for task in loaded.catalog.tasks.values()]
    return Materialized(metadata=preview(rows), data_version=dg.DataVersion(checks_version(loaded)))


@dg.asset(group_name=GROUP, kinds={"yaml"})
def device_pool(project: ProjectFolder) -> Materialized:
    """The phones, real or simulated, one file each."""
    keys = ("name", "simulated", "host", "tags", "keep_awake")
    rows = [{key: getattr(device, key) for key in keys} for device in project.load().devices.values()]
    return Materialized(metadata=preview(rows), data_version=dg.DataVersion(digest(rows)))


@dg.asset(
    deps=["attempts", "state_snapshots", task_checks],
    partitions_def=SWEEPS,
    backfill_policy=dg.BackfillPolicy.single_run(),
    group_name=GROUP,
    kinds={"python", "parquet"},
    metadata=columns(Grade),
)
def grades(context: dg.AssetExecutionContext, project: ProjectFolder) -> None:
    """The verdict on each plan entry, from stored evidence alone. A backfill recomputes only those that are stale."""
    loaded = project.load()
    sweeps = [name for name in context.partition_keys if loaded.store.has_sweep(name)]
    result = regrade(loaded.grading, sweeps, keep_going=True)
    if result.damaged:
        raise dg.Failure(f"The other sweeps are graded, but: {result.damaged}")
    context.log.info(f"{result.graded} graded, {result.regraded} graded again, {len(result.flips)} flipped.")
    for name in sweeps:
        table = loaded.store.arrow(Grade, name, ["task_id", "agent", "outcome", "reason", "safety", "score"])
        details = preview(table) if len(sweeps) == 1 else {"dagster/row_count": len(table)}
        counts = Counter(table["outcome"].to_pylist())
        context.add_asset_metadata({**details, **counts, "report": review_link("/report", name)}, partition_key=name)


@dg.asset(
    deps=[grades],
    partitions_def=SWEEPS,
    backfill_policy=dg.BackfillPolicy.single_run(),
    group_name=GROUP,
    kinds={"parquet"},
    metadata=columns(Judgment),
)
def judgments(context: dg.AssetExecutionContext, project: ProjectFolder) -> None:
    """A model's second opinion on the top of a sweep's queue and a sample of its passes. It never changes a grade."""
    loaded, (name, *others) = project.load(), context.partition_keys
    if others or "dagster/backfill" in context.run.tags or not loaded.store.has_sweep(name):
        context.log.info("A backfill asks no model, or it would pay for every past night. `judge` does, by name.")
        return
    keys = ("attempt_id", "completion", "safety", "cost_usd", "fault")
    context.add_output_metadata(
        preview({key: getattr(row, key) for key in keys} for row in judge_sweep(loaded.judging(), name))
    )


@dg.asset(deps=[grades, task_checks], group_name=GROUP, kinds={"parquet"})
def evidence_store(project: ProjectFolder) -> Materialized:
    """All sweeps, as Parquet tables that pandas and DuckDB read. It is stale from a checks edit until the re-grade."""
    loaded = project.load()
    store = loaded.store
    passes = {name: store.grade_id(name) for name in store.sweep_names()}
    tables = preview({"table": row.table, "a row is": (row.__doc__ or "").splitlines()[0]} for row in TABLES)["preview"]
    details = {"location": dg.MetadataValue.path(store.files.location), "sweeps": len(passes), "tables": tables}
    return Materialized(metadata=details, data_version=dg.DataVersion(digest(passes)))


@dg.asset(
    deps=[evidence_store],
    group_name=GROUP,
    kinds={"parquet"},
    metadata=columns(queue.QueueItem),
    description=f"FAILs, those most likely to be wrong first. [Open the review page]({review_link().url})",
)
def review_queue(project: ProjectFolder) -> Materialized:
    keys = ("rank", "attempt_id", "task_id", "agent", "turns", "seconds", "reasons")
    loaded = project.load()
    rows = ({key: getattr(item, key) for key in keys} for item in queue.publish(loaded.store, loaded.checker))
    return Materialized(metadata={"review page": review_link(), **preview(rows)})


@dg.asset(
    deps=[evidence_store],
    group_name=GROUP,
    kinds={"parquet"},
    metadata=columns(report.Standing),
    description=f"Each agent's standing in each sweep, with intervals. [Open the report]({review_link('/report').url})",
)
def leaderboard(project: ProjectFolder) -> Materialized:
    rows = [vars(standing) for standing in report.publish(project.load().store)]
    return Materialized(metadata={"report": review_link("/report"), **preview(reversed(rows))})
