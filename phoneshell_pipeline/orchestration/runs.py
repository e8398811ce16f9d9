"""Starting Dagster runs from the command line, in the instance that the UI shows."""

import io
import logging
import sys
import uuid
from collections.abc import Collection
from datetime import datetime
from itertools import groupby
from typing import Any

import dagster as dg

from phoneshell_pipeline.claims import Key, waiting_for
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.orchestration import compat
from phoneshell_pipeline.orchestration.alerts import report_failure
from phoneshell_pipeline.orchestration.config import run_config
from phoneshell_pipeline.orchestration.definitions import build_definitions, current_project
from phoneshell_pipeline.orchestration.instance import has_no_room, open_instance, team_home
from phoneshell_pipeline.orchestration.killed_runs import LAUNCH_TAG, fail_killed_runs
from phoneshell_pipeline.orchestration.partitions import range_tags, register_sweeps
from phoneshell_pipeline.orchestration.resources import PARTITION_TAG, SWEEP_JOB
from phoneshell_pipeline.project import Project

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


class _WithoutFailedLogWrites(io.TextIOWrapper):
    """Dagster prints the SQL of each event that it cannot store, in every process. We give the cause once."""

    def write(self, text: str) -> int:
        return len(text) if text.startswith("Exception while writing logger call to event log") else super().write(text)


def _hide_failed_log_writes() -> None:
    if sys.__stderr__ and sys.stderr is sys.__stderr__:
        stream = io.FileIO(sys.stderr.fileno(), "w", closefd=False)
        sys.stderr = _WithoutFailedLogWrites(stream, sys.stderr.encoding, sys.stderr.errors, write_through=True)


def prepare_instance(project: Project) -> None:
    """Create the instance before the UI's processes race to, and show it every sweep of the store.

    The caller is the project's only `ui`, so the runs of an earlier `ui` must be dead.
    """
    with open_instance(project) as instance:
        fail_killed_runs(instance, project, daemons_too=True)
        register_sweeps(instance, project)


def sweep_job() -> dg.JobDefinition:
    """Each step's process calls this again."""
    _hide_failed_log_writes()
    return compat.job_named(build_definitions(current_project()), SWEEP_JOB)


def run_sweep(project: Project, name: str, asked: dict[str, Any]) -> list[str]:
    """Run the sweep job on a frozen plan, and return what went wrong in its steps."""
    launch = uuid.uuid4().hex
    tags, config = {PARTITION_TAG: name, LAUNCH_TAG: launch}, _QUIET | run_config(asked)
    with open_instance(project) as instance, waiting_for(project.claims, Key.LAUNCH.of(launch)):
        fail_killed_runs(instance, project)
        register_sweeps(instance, project)
        with dg.execute_job(dg.reconstructable(sweep_job), instance, tags=tags, run_config=config) as result:
            if not result.success and (failure := report_failure(instance, project, result.dagster_run)):
                logging.getLogger(__name__).warning("warning: %s", failure)
            return [_cause(event) for event in result.get_step_failure_events() if _cause(event)]


def _cause(event: dg.DagsterEvent) -> str:
    kind, message = compat.root_cause(event)
    # The command's summary already explains a sweep that was stopped or fell short.
    if kind in ("", "DagsterExecutionInterruptedError", "DagsterAssetCheckFailedError", "KeyboardInterrupt"):
        return ""
    return f"step {event.step_key} failed: {message}"


def refresh(project: Project, regraded: Collection[str] = ()) -> None:
    """Update Dagster after the store changed outside it. Of `grades`, only the `regraded` partitions are updated."""
    with open_instance(project) as instance:
        neighbours = groupby(register_sweeps(instance, project), regraded.__contains__)
        spans = [range_tags(list(keys)) for is_wanted, keys in neighbours if is_wanted]
        job = compat.job_named(build_definitions(project), "regrade" if spans else "refresh")
        for tags in spans or [{}]:
            result = job.execute_in_process(instance=instance, run_config=_QUIET, raise_on_error=False, tags=tags)
            if problems := [_cause(event) for event in result.get_step_failure_events()]:
                raise InputError(*problems)


def prune_runs(project: Project, before: datetime, dry_run: bool = False) -> int:
    """Delete Dagster's record of finished runs that began before a time, and count them. The evidence stays."""
    if team_home(project) or not (project.root / "dagster.yaml").is_file():  # a team's runs are not ours to delete
        return 0
    if has_no_room(project):  # SQLite needs room even to read, so only the logs go. A later prune takes the rest.
        folder = project.root / "var" / "dagster"
        logs = [path for path in folder.glob("**/*-*-*-*-*.db") if path.stat().st_mtime < before.timestamp()]
        for path in () if dry_run else logs:
            path.unlink()
        return len(logs)
    with open_instance(project) as instance:
        runs = [run for run in compat.find_runs(instance, dg.RunsFilter(created_before=before)) if run.is_finished]
        for run in () if dry_run else runs:
            instance.delete_run(run.run_id)
            for path in (project.root / "var" / "dagster").glob(f"**/{run.run_id}.db*"):  # Dagster only empties it
                path.unlink()
        return len(runs)
