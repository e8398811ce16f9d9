"""Every use of Dagster that Dagster does not call public. Read this file before allowing a newer Dagster.

Those that need the `cluster` extra are in `cluster/compat.py`, and the executor is `executor_compat.py`.
"""

import dagster as dg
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

instance_at = dg.DagsterInstance.from_config
find_runs = dg.DagsterInstance.get_runs
fail_run = dg.DagsterInstance.report_run_failed
tag_run = dg.DagsterInstance.add_run_tags
job_named = dg.Definitions.resolve_job_def


def running_since(instance: dg.DagsterInstance, schedule: str) -> float | None:
    """When a schedule was turned on, in Unix seconds, or None if it is off."""
    for state in instance.all_instigator_state():
        if state.name == schedule and state.is_running:
            return getattr(state.instigator_data, "start_timestamp", None) or 0
    return None


def evaluated_checks(instance: dg.DagsterInstance, run: dg.DagsterRun) -> set[str]:
    events = instance.all_logs(run.run_id, of_type=dg.DagsterEventType.ASSET_CHECK_EVALUATION)
    return {event.get_dagster_event().asset_check_evaluation_data.check_name for event in events}


def root_cause(failure: dg.DagsterEvent) -> tuple[str, str]:
    """The class name and the message of the first error behind a step's failure. Both are empty if it has none."""
    error = failure.step_failure_data.error
    while error and error.cause:
        error = error.cause
    return (error.cls_name or "", error.message.strip()) if error else ("", "")
