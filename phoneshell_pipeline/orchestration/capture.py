"""The graph behind `attempts` and `state_snapshots`: plan, a step for each phone, seal. Only this drives phones."""

import multiprocessing
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

import dagster as dg

from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence import Attempt, Snapshot
from phoneshell_pipeline.orchestration import metadata
from phoneshell_pipeline.orchestration.config import SweepConfig, to_plan_step
from phoneshell_pipeline.orchestration.executor_compat import OWN_PROCESS_TAG
from phoneshell_pipeline.orchestration.resources import GROUP, NIGHTLY_PREFIX, SWEEP_JOB, SWEEPS, ProjectFolder
from phoneshell_pipeline.project import Project
from phoneshell_pipeline.sweep import run
from phoneshell_pipeline.sweep.settings import SweepSettings

MAX_PHONE_STEPS = 32
"""A step is a process of about 75 MB. A larger pool puts several phones in each."""
_LIMIT_TAGS = {"stop_at": "phoneshell/stop_at", "max_spend_usd": "phoneshell/max_spend_usd"}
"""Run tags that set a limit for one launch, unless the run config does."""
_STATUS_POLL_SECONDS = 2


def _why_no_phones(context: dg.OpExecutionContext, project: Project) -> str:
    """A backfill must never run today's phones under a past night's name."""
    first_run = context.instance.get_run_by_id(context.run.root_run_id or context.run_id) or context.run
    if "dagster/backfill" in {*context.run.tags, *first_run.tags} or len(context.partition_keys) != 1:
        return "a backfill grades stored evidence, and drives no phone"
    name = context.partition_keys[0]
    if project.store.has_sweep(name):
        if project.store.sweep(name).imported_from:
            return f"{name} was imported"
        return "" if context.job_name == SWEEP_JOB else f"only the {SWEEP_JOB} job resumes a sweep"
    if name.startswith(NIGHTLY_PREFIX) and "dagster/schedule_name" not in first_run.tags:
        return f"only the schedule starts a sweep called {NIGHTLY_PREFIX}..."
    return ""


def launch_phones(context: dg.OpExecutionContext, project: Project, config: SweepConfig) -> list[str]:
    """Freeze or reopen the run's sweep, and name the phones to drive."""
    if why := _why_no_phones(context, project):
        context.log.info(f"No phone is started: {why}.")
        return []
    name, tags = context.partition_keys[0], context.run.tags
    nightly = name.startswith(NIGHTLY_PREFIX)
    try:
        _ = project.devices  # a bad device file is refused before the plan is frozen
        asked = config.model_dump(exclude_none=True)
        plan = project.plan_for(name, asked, project.nightly_settings if nightly else project.config.sweep)
        limits = SweepSettings().updated({key: tags[tag] for key, tag in _LIMIT_TAGS.items() if tag in tags} | asked)
        plan = project.freeze_plan(name, plan.settings)
        start = datetime.now(ZoneInfo(project.config.nightly.timezone) if nightly else None)
        names = run.launch(project.sweeping, plan, start, limits.stop_at, limits.max_spend_usd)
    except InputError as error:
        raise dg.Failure(str(error), allow_retries=False) from None
    for warning in run.warnings(project.root, plan):
        context.log.warning(warning)
    context.log.info(f"{len(plan.entries)} entries planned, {len(names)} phones to drive.")
    return names


@dg.op(ins={"catalog": dg.In(dg.Nothing), "pool": dg.In(dg.Nothing)}, out=dg.DynamicOut(list[str]))
def plan(
    context: dg.OpExecutionContext, config: SweepConfig, project: ProjectFolder
) -> Iterator[dg.DynamicOutput[list[str]]]:
    """Freeze the plan, or reopen an unfinished one."""
    names = launch_phones(context, project.load(), config)
    keys: set[str] = set()
    for number in range(min(len(names), MAX_PHONE_STEPS)):
        group = names[number::MAX_PHONE_STEPS]
        key = "".join(c if c.isascii() and c.isalnum() else "_" for c in group[0])
        key += f"_{number}" if key in keys else ""
        keys.add(key)
        yield dg.DynamicOutput(group, mapping_key=key)


def is_over(instance: dg.DagsterInstance, run_id: str) -> bool:
    try:
        current = instance.get_run_by_id(run_id)
    except Exception:  # each storage has errors of its own, and a sweep outlives the loss of Dagster's database
        return False
    return bool(current and (current.is_finished or current.status is dg.DagsterRunStatus.CANCELING))


def run_has_ended(context: dg.OpExecutionContext) -> Callable[[], bool]:
    """No signal reaches a step when its parent is killed, or when the UI terminates a run that the CLI started."""
    parent, next_poll = multiprocessing.parent_process(), 0.0

    def has_ended() -> bool:
        nonlocal next_poll
        if parent and not parent.is_alive():
            return True
        if time.monotonic() < next_poll:
            return False
        next_poll = time.monotonic() + _STATUS_POLL_SECONDS
        return is_over(context.instance, context.run_id)

    return has_ended


def drive_and_log(
    context: dg.OpExecutionContext, project: Project, names: Sequence[str], should_stop: Callable[[], bool]
) -> None:
    for note in run.drive(project.sweeping, context.partition_key, names, should_stop):
        for line in note.events:
            context.log.info(f"{note.device}: {line}")
        for line in note.needs:
            context.log.warning(f"{note.device} needs a person: {line}")


def drive_phones(context: dg.OpExecutionContext, project: Project, names: list[str]) -> None:
    has_ended = run_has_ended(context)
    if has_ended():  # the retry policy also retries a step that was told to stop
        raise dg.DagsterExecutionInterruptedError
    stopped = False

    def should_stop() -> bool:
        nonlocal stopped
        return (stopped := has_ended())

    drive_and_log(context, project, names, should_stop)
    if stopped:
        raise dg.DagsterExecutionInterruptedError


# If a step's process dies, `seal` never runs; the retry takes the lease again and so puts the phone right.
@dg.op(retry_policy=dg.RetryPolicy(max_retries=1), tags={OWN_PROCESS_TAG: "yes"})
def phone(context: dg.OpExecutionContext, project: ProjectFolder, names: list[str]) -> list[str]:
    """Hold the phone awake, and take attempts from the sweep's one queue until it is empty."""
    drive_phones(context, project.load(), names)
    return names


@dg.op(out={"attempts": dg.Out(dg.Nothing), "state_snapshots": dg.Out(dg.Nothing)})
def seal(context: dg.OpExecutionContext, project: ProjectFolder, driven: list[Any]) -> Iterator[dg.Output[None]]:
    """Compact the journal into the Parquet tables."""
    loaded = project.load()
    sweeps = [name for name in context.partition_keys if loaded.store.has_sweep(name)]
    if driven:
        run.seal(loaded.sweeping, sweeps[0])
    shown = {
        "attempts": (Attempt, ["attempt_id", "task_id", "agent", "device", "turns", "seconds", "stop_reason"]),
        "state_snapshots": (Snapshot, ["attempt_id", "probe", "phase", "problem"]),
    }
    for output, (row_type, columns) in shown.items():
        rows = metadata.preview(loaded.store.arrow(row_type, sweeps[0], columns)) if len(sweeps) == 1 else {}
        yield dg.Output(None, output, metadata=rows)


def on_this_host(catalog: Any, pool: Any) -> Any:
    return plan(catalog=catalog, pool=pool).map(phone).collect()


def capture_assets(phone_steps: Callable[[Any, Any], Any] = on_this_host) -> dg.AssetsDefinition:
    """`phone_steps` wires the steps between the two inputs and `seal`."""

    def out(row_type: type[Attempt | Snapshot], description: str) -> dg.AssetOut:
        return dg.AssetOut(
            dagster_type=dg.Nothing, description=description, metadata=metadata.columns(row_type), kinds={"parquet"}
        )

    @dg.graph_multi_asset(
        ins={name: dg.AssetIn(name, dagster_type=dg.Nothing) for name in ("task_catalog", "device_pool")},
        outs={
            "attempts": out(
                Attempt, "Every try on a phone, with its steps, frames and screenshots. Nothing is graded here."
            ),
            "state_snapshots": out(Snapshot, "What each probe saw before and after each attempt, kept as frames."),
        },
        partitions_def=SWEEPS,
        backfill_policy=dg.BackfillPolicy.single_run(),
        group_name=GROUP,
        config=to_plan_step,
    )
    def capture(task_catalog: Any, device_pool: Any) -> dict[str, Any]:
        attempts, state_snapshots = seal(phone_steps(task_catalog, device_pool))
        return {"attempts": attempts, "state_snapshots": state_snapshots}

    return capture
