"""Every use of Dagster that Dagster does not call public. Read this file before allowing a newer Dagster.

The uses that need the `cluster` extra are in `cluster/compat.py`, and the executor is `executor_compat.py`.
"""

import logging
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import dagster as dg
from dagster._core.definitions.assets.definition.asset_spec import AssetExecutionType
from dagster._core.definitions.source_asset import SYSTEM_METADATA_KEY_SOURCE_ASSET_OBSERVATION
from dagster._core.events import EngineEventData
from dagster._core.execution.plan.execute_step import _get_output_asset_events
from dagster._core.instance.ref import InstanceRef
from dagster._core.scheduler.instigation import InstigatorState
from dagster._core.storage.asset_check_execution_record import AssetCheckExecutionRecordStatus
from dagster._record import replace
from dagster._utils.schedules import get_latest_completed_cron_tick as latest_cron_tick
from dagster._utils.schedules import is_valid_cron_string as is_cron

__all__ = ["is_cron", "latest_cron_tick"]

STORAGE_MODULES = (
    "dagster._core.storage.runs.sqlite.sqlite_run_storage",
    "dagster._core.storage.event_log.sqlite.sqlite_event_log",
    "dagster._core.storage.schedules.sqlite.sqlite_schedule_storage",
    "dagster._core.storage.sqlite_storage",
)
"""What a step imports when it opens the instance."""

DATA_VERSION_TAG = "dagster/data_version"
BACKFILL_TAG = "dagster/backfill"
SCHEDULE_TAG = "dagster/schedule_name"
FAILURE_REASON_TAG = "dagster/failure_reason"
LINEAGE_JOB = "__ASSET_JOB"
"""The job of a run that was started from the lineage page or an asset's."""

DAEMON_MODULE = "dagster._daemon"
"""What the program `dagster-daemon` runs, which need not be on the PATH."""

find_runs = dg.DagsterInstance.get_runs
fail_run = dg.DagsterInstance.report_run_failed
tag_run = dg.DagsterInstance.add_run_tags
job_named = dg.Definitions.resolve_job_def


def instance_in_current_folder(base_dir: Path, overrides: dict[str, Any]) -> dg.DagsterInstance:
    """Dagster reads the path of dagster.yaml as a glob, so a folder name with `[` would make it skip the file."""
    return dg.DagsterInstance.from_ref(InstanceRef.from_dir(str(base_dir), config_dir=".", overrides=overrides))


def instance_option(instance: dg.DagsterInstance) -> list[str]:
    """The option that makes one of Dagster's servers use this instance, and not read dagster.yaml itself."""
    return ["--instance-ref", dg.serialize_value(instance.get_ref())]


def let_code_server_survive_a_full_disk() -> None:
    """Keep a code server able to stop after it could not record the end of a run. In other processes it does nothing.

    One thread of the server marks runs whose process has gone as failed, and it is also the thread that ends the
    server. Dagster lets a database error kill that thread. Here the dead runs are forgotten instead, and
    `fail_killed_runs` marks them once the database can be written.
    """
    if not (module := sys.modules.get("dagster._grpc.server")):
        return
    check_runs = module.DagsterApiServer._check_for_orphaned_runs

    def check_or_forget_runs(server: Any) -> None:
        try:
            check_runs(server)
        except Exception as error:  # each storage has errors of its own
            logging.getLogger(__name__).warning("The end of a run could not be recorded: %s", type(error).__name__)
            with server._execution_lock:
                for run_id in [key for key, (process, _) in server._executions.items() if not process.is_alive()]:
                    server._clear_run(run_id)

    module.DagsterApiServer._check_for_orphaned_runs = check_or_forget_runs


def _states_of(context: dg.SensorEvaluationContext, name: str) -> list[InstigatorState]:
    """The states of a schedule or sensor in our code location. Another location may have one of the same name."""
    here = context.code_location_origin
    return [
        state
        for state in context.instance.all_instigator_state()
        if state.name == name and (not here or state.origin.location_name == here.location_name)
    ]


def running_since(context: dg.SensorEvaluationContext, schedule: str) -> float | None:
    """When a schedule was turned on, in Unix seconds, or None if it is off."""
    for state in _states_of(context, schedule):
        if state.is_running:
            return getattr(state.instigator_data, "start_timestamp", None) or 0
    return None


def is_stopped(context: dg.SensorEvaluationContext, sensor: str) -> bool:
    return any(not state.is_running for state in _states_of(context, sensor))


def has_step(context: dg.OpExecutionContext | dg.AssetCheckExecutionContext, name: str) -> bool:
    """Whether the run includes this step. A run may select only some of its job's assets."""
    return any(node.name == name for node in context.job_def.nodes)


def materialization(context: dg.OpExecutionContext, output: str, partition: str, metadata: dict[str, Any]) -> Any:
    """The event that materialises one partition, with its inputs' versions. An output would cover all of the run's."""
    (event,) = _get_output_asset_events(
        context.asset_key_for_output(output),
        [partition],
        dg.Output(None, output, metadata=metadata),
        context.op_def.output_def_named(output),
        {},
        context.get_step_execution_context(),
        AssetExecutionType.MATERIALIZATION,
    )
    return event


def unrecorded_output(name: str) -> dg.Output[None]:
    """An output that materialises nothing. Without any output, Dagster would skip the steps downstream."""
    return dg.Output(None, name, metadata={SYSTEM_METADATA_KEY_SOURCE_ASSET_OBSERVATION: True})


def latest_check(instance: dg.DagsterInstance, asset: str, name: str) -> dg.AssetCheckEvaluation | None:
    """None if the check has never run, or if the latest run that includes it has not reached it."""
    record = instance.get_latest_asset_check_evaluation_record(dg.AssetCheckKey(dg.AssetKey(asset), name))
    return record.evaluation if record and isinstance(record.evaluation, dg.AssetCheckEvaluation) else None


def past_results(instance: dg.DagsterInstance, asset: str, name: str, limit: int) -> list[dg.AssetCheckEvaluation]:
    """A check's results, the latest first."""
    ended = {AssetCheckExecutionRecordStatus.SUCCEEDED, AssetCheckExecutionRecordStatus.FAILED}
    key = dg.AssetCheckKey(dg.AssetKey(asset), name)
    records = instance.event_log_storage.get_asset_check_execution_history(key, limit, status=ended)
    return [record.evaluation for record in records if isinstance(record.evaluation, dg.AssetCheckEvaluation)]


def without_failing_the_run(context: dg.AssetCheckExecutionContext, result: dg.AssetCheckResult) -> Iterator[Any]:
    """The events that record a check's result. The run goes on even if the result is red and the check is blocking."""
    evaluation = result.to_asset_check_evaluation(context.op_execution_context.get_step_execution_context())
    yield dg.Output(None, context.job_def.asset_layer.get_op_output_name(evaluation.asset_check_key))
    yield replace(evaluation, blocking=False)


def _events(instance: dg.DagsterInstance, run: dg.DagsterRun, kind: dg.DagsterEventType) -> list[dg.DagsterEvent]:
    return [entry.get_dagster_event() for entry in instance.all_logs(run.run_id, of_type=kind)]


def red_checks(instance: dg.DagsterInstance, run: dg.DagsterRun) -> list[str]:
    """The messages of the checks that failed the run."""
    results = (
        e.asset_check_evaluation_data for e in _events(instance, run, dg.DagsterEventType.ASSET_CHECK_EVALUATION)
    )
    failed = (result for result in results if result.blocking and not result.passed)
    red = (result for result in failed if result.severity is dg.AssetCheckSeverity.ERROR)
    return [result.description or result.check_name for result in red]


def why_failed(instance: dg.DagsterInstance, run: dg.DagsterRun) -> str:
    """The first error of a step, or else of the run, or else what the run's failure says."""
    steps = (event.step_failure_data.error for event in _events(instance, run, dg.DagsterEventType.STEP_FAILURE))
    failures = _events(instance, run, dg.DagsterEventType.RUN_FAILURE)
    engine = (event.engine_event_data.error for event in _events(instance, run, dg.DagsterEventType.ENGINE_EVENT))
    whole = (getattr(event.event_specific_data, "error", None) for event in failures)
    if error := next(filter(None, (*steps, *whole, *engine)), None):
        kind, message = _innermost(error)
        if kind in ("DagsterExecutionInterruptedError", "KeyboardInterrupt"):
            return "it was interrupted"
        return message.partition(": ")[2] if kind in ("InputError", "Failure") else message
    return next((event.message for event in failures if event.message), "its run failed")


def log_with_metadata(context: dg.OpExecutionContext, line: str, metadata: dict[str, Any]) -> None:
    """The UI shows an address in an ordinary log line as text, and one in an event's metadata as a link."""
    step = context.get_step_execution_context().step.key
    context.instance.report_engine_event(line, context.run, EngineEventData(metadata), step_key=step)


def last_log_line(instance: dg.DagsterInstance, run: dg.DagsterRun) -> tuple[float, str]:
    """The time of the run's last log line, in Unix seconds, and its text."""
    records = instance.get_records_for_run(run.run_id, limit=1, ascending=False).records
    return next(((record.timestamp, record.event_log_entry.message) for record in records), (0, ""))


def root_cause(failure: dg.DagsterEvent) -> tuple[str, str]:
    """The class name and the message of the first error behind a step's failure. Both are empty if it has none."""
    return _innermost(failure.step_failure_data.error)


def _innermost(error: Any) -> tuple[str, str]:
    while error and error.cause:
        error = error.cause
    return (error.cls_name or "", error.message.strip()) if error else ("", "")
