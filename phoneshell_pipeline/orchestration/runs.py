"""Starting Dagster runs from the command line, in the instance that the UI shows."""

import logging
import os
import uuid
from collections.abc import Collection, Iterator
from contextlib import chdir, contextmanager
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
from phoneshell_pipeline.orchestration.partitions import range_tags, register_sweeps
from phoneshell_pipeline.orchestration.resources import PARTITION_TAG, PROJECT_VARIABLE, SWEEP_JOB
from phoneshell_pipeline.orchestration.sensors import LAUNCH_TAG, fail_killed_runs
from phoneshell_pipeline.project import Project

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


@contextmanager
def open_instance(project: Project) -> Iterator[dg.DagsterInstance]:
    """The instance that the project's dagster.yaml describes."""
    home = str(project.root)
    if not (project.root / "dagster.yaml").is_file():
        raise InputError(f"{project.root} has no dagster.yaml; `phoneshell-pipeline init` writes the missing files")
    if project.config.cluster:
        project.config.cluster.prepare_dagster(project.root)
    os.environ[PROJECT_VARIABLE] = str(project.root)
    with chdir(project.root):  # the paths in dagster.yaml are relative
        with waiting_for(project.claims, Key.DAGSTER.of("open")):  # two first runs would both create its tables
            try:
                instance = compat.instance_at(home)
                compat.find_runs(instance, limit=1)
            except dg.DagsterInvalidConfigError as error:
                raise InputError(f"{home}/dagster.yaml: {error}") from None
        with instance:
            yield instance


def prepare_instance(project: Project) -> None:
    """Create the instance before the UI's processes race to, and show it every sweep of the store.

    The caller is the project's only `ui`, so whatever an earlier one was running is dead.
    """
    with open_instance(project) as instance:
        fail_killed_runs(instance, project, daemons_too=True)
        register_sweeps(instance, project)


def sweep_job() -> dg.JobDefinition:
    """Each step's process calls this again."""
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
    # The summary says that a sweep was stopped or fell short, and better.
    if kind in ("", "DagsterExecutionInterruptedError", "DagsterAssetCheckFailedError", "KeyboardInterrupt"):
        return ""
    return f"step {event.step_key} failed: {message}"


def refresh(project: Project, regraded: Collection[str] = ()) -> None:
    """Bring partitions and assets up to date after the store changed outside Dagster: of `grades`, those named."""
    with open_instance(project) as instance:
        neighbours = groupby(register_sweeps(instance, project), regraded.__contains__)
        spans = [range_tags(list(keys)) for is_wanted, keys in neighbours if is_wanted]
        job = compat.job_named(build_definitions(project), "regrade" if spans else "refresh")
        for tags in spans or [{}]:
            result = job.execute_in_process(instance=instance, run_config=_QUIET, raise_on_error=False, tags=tags)
            if problems := [_cause(event) for event in result.get_step_failure_events()]:
                raise InputError(*problems)


def prune_runs(project: Project, before: datetime, dry_run: bool = False) -> int:
    """Delete Dagster's record of finished runs that began before a time, and count them. No evidence is in it."""
    with open_instance(project) as instance:
        runs = [run for run in compat.find_runs(instance, dg.RunsFilter(created_before=before)) if run.is_finished]
        for run in () if dry_run else runs:
            instance.delete_run(run.run_id)
            for path in (project.root / "var" / "dagster").glob(f"**/{run.run_id}.db*"):  # Dagster only empties it
                path.unlink()
        return len(runs)
