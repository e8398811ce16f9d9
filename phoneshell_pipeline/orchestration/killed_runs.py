"""Finding the runs whose process was killed, and marking them as failed."""

import time

import dagster as dg

from phoneshell_pipeline.claims import Key
from phoneshell_pipeline.orchestration import compat
from phoneshell_pipeline.orchestration.run_lock import began_here, is_running
from phoneshell_pipeline.project import Project

LAUNCH_TAG = "phoneshell/launch"
"""On a run that the command line started: the claim that it holds for as long as it lives."""
_RUNNING = [dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING]
_ENDING_SECONDS = 20


def fail_killed_runs(instance: dg.DagsterInstance, project: Project, daemons_too: bool = False) -> None:
    """Dagster cannot see that a run's process was killed, and would show it as running for ever.

    A run is left alone while its process lives. `daemons_too` is for a caller that knows that no daemon is at work
    on another host. Dagster itself times out a run that never gets past starting.
    """
    for run in compat.find_runs(instance, dg.RunsFilter(statuses=_RUNNING)):
        launch = run.tags.get(LAUNCH_TAG) if not run.parent_run_id else None  # a re-execution inherits the tag
        # In a cluster the launch's claim can expire during an outage. The run's claim is taken again after it.
        keys = Key.LAUNCH.of(launch or ""), Key.RUN.of(run.run_id)
        is_alive = is_running(project.root, run.run_id) or any(map(project.claims.holder, keys))
        if not is_alive and (launch or daemons_too or _fell_silent_here(instance, project, run)):
            compat.fail_run(instance, run, "The process behind this run is gone.")


def _fell_silent_here(instance: dg.DagsterInstance, project: Project, run: dg.DagsterRun) -> bool:
    """Another host's run holds no lock here, and a run drops its lock a moment before it says that it has ended."""
    return (
        began_here(project.root, run.run_id) and time.time() - compat.last_log_line(instance, run)[0] > _ENDING_SECONDS
    )
