"""The steps that make `attempts` and `state_snapshots`: plan, one for each phone, and seal. No others drive phones."""

import multiprocessing
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

import dagster as dg

from phoneshell_pipeline.errors import InputError, plural
from phoneshell_pipeline.evidence import Attempt, Snapshot
from phoneshell_pipeline.orchestration import compat, metadata, previews
from phoneshell_pipeline.orchestration.config import SweepConfig, to_plan_step
from phoneshell_pipeline.orchestration.executor_compat import OWN_PROCESS_TAG
from phoneshell_pipeline.orchestration.last_good import check_config
from phoneshell_pipeline.orchestration.partitions import left_to_run, own_sweep, record, why_not_done
from phoneshell_pipeline.orchestration.resources import CAPTURE_STEP, GROUP, HEALTH_STEP, SWEEPS, ProjectFolder
from phoneshell_pipeline.orchestration.run_log import RunLog
from phoneshell_pipeline.project import Project
from phoneshell_pipeline.sweep import run
from phoneshell_pipeline.sweep.settings import NIGHTLY_PREFIX, SweepSettings

MAX_PHONE_STEPS = 32
"""A step is a process of about 75 MB. A larger pool puts several phones in each."""
_LIMIT_TAGS = {"stop_at": "phoneshell/stop_at", "max_spend_usd": "phoneshell/max_spend_usd"}
"""Run tags that set a limit for one launch, unless the run config does."""
_STATUS_POLL_SECONDS = 2


def _is_from_the_schedule(context: dg.OpExecutionContext) -> bool:
    first_run = context.instance.get_run_by_id(context.run.root_run_id or context.run_id) or context.run
    return compat.SCHEDULE_TAG in first_run.tags


def launch_phones(context: dg.OpExecutionContext, project: Project, config: SweepConfig) -> list[str]:
    """Store the plan of the run's sweep, or reopen an unfinished one. Returns the names of the phones to drive."""
    if not (name := own_sweep(context.instance, context.run)):
        # A backfill that drove phones would file today's results under a past night's name.
        context.log.info("No phone is started: a backfill grades stored evidence, and drives no phone.")
        return []
    tags, scheduled = context.run.tags, _is_from_the_schedule(context)
    nightly = scheduled or name.startswith(NIGHTLY_PREFIX)
    try:
        check_config(project)
        if not project.store.has_sweep(name):
            if nightly and not scheduled:
                raise InputError(f"only the schedule starts a sweep called {NIGHTLY_PREFIX}...; choose another name")
        elif project.store.sweep(name).imported_from:
            context.log.info(f"No phone is started: {name} was imported.")
            return []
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
    context.log.info(
        f"{plural(len(plan.entries), 'entry', 'entries')} planned, {plural(len(names), 'phone')} to drive."
    )
    return names


@dg.op(ins={"catalog": dg.In(dg.Nothing), "pool": dg.In(dg.Nothing)}, out=dg.DynamicOut(list[str]))
def plan(
    context: dg.OpExecutionContext, config: SweepConfig, project: ProjectFolder
) -> Iterator[dg.DynamicOutput[list[str]]]:
    """Store the sweep's plan, or reopen an unfinished sweep."""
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
    except Exception:  # each kind of database has its own errors, and a sweep must go on without Dagster's
        return False
    return bool(current and (current.is_finished or current.status is dg.DagsterRunStatus.CANCELING))


def run_has_ended(context: dg.OpExecutionContext) -> Callable[[], bool]:
    """A function that a step polls to learn that it must stop.

    No signal reaches a step when its parent is killed, or when the UI terminates a run that the command line started.
    """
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
    log = RunLog(context, project)

    def flush_and_ask() -> bool:
        log.flush()
        return should_stop()

    try:
        run.drive(replace(project.sweeping, on_news=log.add), context.partition_key, names, flush_and_ask)
    finally:
        log.flush()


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


# Without a retry, `seal` would never run after a step's process died. The retry also restores the phone.
@dg.op(retry_policy=dg.RetryPolicy(max_retries=1), tags={OWN_PROCESS_TAG: "yes"})
def phone(context: dg.OpExecutionContext, project: ProjectFolder, names: list[str]) -> list[str]:
    """Keep the phone awake, and run entries from the sweep's shared queue until it is empty."""
    drive_phones(context, project.load(), names)
    return names


@dg.op(out={"attempts": dg.Out(dg.Nothing), "state_snapshots": dg.Out(dg.Nothing)})
def seal(context: dg.OpExecutionContext, project: ProjectFolder, driven: list[Any]) -> Iterator[Any]:
    """Compact the journal into the Parquet tables."""
    loaded = project.load()
    if driven:
        run.seal(loaded.sweeping, context.partition_key)
    left = left_to_run(loaded, context.partition_keys)
    yield from record(context, "attempts", loaded.store, left, previews.of_attempts)
    yield from record(context, "state_snapshots", loaded.store, left, previews.of_snapshots)
    if undone := why_not_done(context.partition_keys, left):
        if not compat.has_step(context, HEALTH_STEP):  # no check will judge this run
            raise dg.Failure(undone)
        context.log.warning(undone)


def on_this_host(catalog: Any, pool: Any) -> Any:
    return plan(catalog=catalog, pool=pool).map(phone).collect()


def capture_assets(phone_steps: Callable[[Any, Any], Any] = on_this_host) -> dg.AssetsDefinition:
    """`phone_steps` wires the steps between the two inputs and `seal`."""

    def out(row_type: type[Attempt | Snapshot], description: str) -> dg.AssetOut:
        return dg.AssetOut(
            dagster_type=dg.Nothing, description=description, metadata=metadata.columns(row_type), kinds={"parquet"}
        )

    @dg.graph_multi_asset(
        name=CAPTURE_STEP,
        ins={name: dg.AssetIn(name, dagster_type=dg.Nothing) for name in ("task_catalog", "device_pool")},
        outs={
            "attempts": out(Attempt, "Every attempt, with its steps, frames and screenshots. Nothing is graded here."),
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
