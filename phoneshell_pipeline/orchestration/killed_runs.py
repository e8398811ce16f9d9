"""Finding the runs whose process was killed, and marking them as failed."""

import time

import dagster as dg

from phoneshell_pipeline.claims import Key
from phoneshell_pipeline.orchestration import compat
from phoneshell_pipeline.orchestration.run_lock import began_here, is_running
from phoneshell_pipeline.project import Project

LAUNCH_TAG = "phoneshell/launch"
"""A tag on a run that the command line started. It names the claim that the command keeps while it runs."""
_RUNNING = [dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING]
_ENDING_SECONDS = 20


def fail_killed_runs(instance: dg.DagsterInstance, project: Project, daemons_too: bool = False) -> None:
    """Dagster cannot see that a run's process was killed, and would show it as running for ever.

    A run is left alone while its process lives. `daemons_too` also fails runs that a daemon started, so pass it only
    if no daemon runs on another host. Dagster itself times out a run that never gets past starting.
    """
    for run in compat.find_runs(instance, dg.RunsFilter(statuses=_RUNNING)):
        launch = run.tags.get(LAUNCH_TAG) if not run.parent_run_id else None  # a re-execution inherits the tag
        # In a cluster the launch's claim can expire during an outage. The run's claim is taken again after it.
        keys = Key.LAUNCH.of(launch or ""), Key.RUN.of(run.run_id)
        is_alive = is_running(project.root, run.run_id) or any(map(project.claims.holder, keys))
        if not is_alive and (launch or daemons_too or _fell_silent_here(instance, project, run)):
            compat.fail_run(instance, run, "The process behind this run is gone.")


def _fell_silent_here(instance: dg.DagsterInstance, project: Project, run: dg.DagsterRun) -> bool:
    """Whether the run began on this host and has stopped logging. A run frees its lock just before it logs its end."""
    return (
        began_here(project.root, run.run_id) and time.time() - compat.last_log_line(instance, run)[0] > _ENDING_SECONDS
    )
