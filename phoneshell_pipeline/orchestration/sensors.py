"""The sensors that watch for stale grades and missed nights."""

from itertools import takewhile

import dagster as dg

from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.base.hashing import digest
from phoneshell_pipeline.claims import Key
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.orchestration import compat
from phoneshell_pipeline.orchestration.assets import checks_version
from phoneshell_pipeline.orchestration.jobs import regrade_job
from phoneshell_pipeline.orchestration.resources import SWEEP_JOB, ProjectFolder
from phoneshell_pipeline.orchestration.schedule import NIGHT_GRACE, night_name
from phoneshell_pipeline.orchestration.webhook import call_webhook
from phoneshell_pipeline.project import Project
from phoneshell_pipeline.regrading.stale import stale_sweeps

LAUNCH_TAG = "phoneshell/launch"
"""On a run that the command line started: the claim that it holds for as long as it lives."""
_REGRADE_TRIES = 3
_UNFINISHED = [dg.DagsterRunStatus[name] for name in ("QUEUED", "NOT_STARTED", "STARTING", "STARTED", "CANCELING")]


def register_sweeps(instance: dg.DagsterInstance, project: Project) -> list[str]:
    """Give every sweep of the store a partition, such as after an import or the loss of Dagster's database."""
    known = instance.get_dynamic_partitions("sweep")
    if set(project.store.sweep_names()) - set(known):
        instance.add_dynamic_partitions("sweep", [sweep.sweep for sweep in project.store.sweeps()])
    return list(instance.get_dynamic_partitions("sweep"))


def _unfinished_runs(instance: dg.DagsterInstance, job: str) -> list[dg.DagsterRun]:
    return list(compat.find_runs(instance, dg.RunsFilter(job_name=job, statuses=_UNFINISHED)))


def fail_killed_runs(instance: dg.DagsterInstance, project: Project, daemons_too: bool = False) -> None:
    """Dagster cannot see that a run's process was killed, and would show it as running for ever."""
    for run in compat.find_runs(instance, dg.RunsFilter(statuses=_UNFINISHED[2:])):
        launch = run.tags.get(LAUNCH_TAG) if not run.parent_run_id else None  # a re-execution inherits the tag
        # In a cluster the first can expire; the second is taken again.
        keys = Key.LAUNCH.of(launch or ""), Key.RUN.of(run.run_id)
        if not any(map(project.claims.holder, keys)) if launch else daemons_too:
            compat.fail_run(instance, run, "The process behind this run is gone.")


@dg.sensor(job=regrade_job, minimum_interval_seconds=30, default_status=dg.DefaultSensorStatus.RUNNING)
def stale_grades(context: dg.SensorEvaluationContext, project: ProjectFolder) -> dg.SensorResult | dg.SkipReason:
    """Launches one run for all sweeps after a checks edit, or when a broken sweep has left tries ungraded."""
    instance = context.instance
    try:
        loaded = project.load()
        version = checks_version(loaded)
    except InputError as error:  # a file in mid-edit
        return dg.SkipReason(str(error))
    fail_killed_runs(instance, loaded)
    if _unfinished_runs(instance, "regrade"):
        return dg.SkipReason("A re-grade is running.")
    broken = dg.RunsFilter(job_name=SWEEP_JOB, statuses=[dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED])
    regrades = compat.find_runs(instance, dg.RunsFilter(job_name="regrade"), limit=_REGRADE_TRIES)
    failures = len(list(takewhile(lambda run: run.is_failure, regrades)))  # each is tried again, up to that limit
    cursor = digest(
        [version, loaded.store.sweep_names(), [r.run_id for r in compat.find_runs(instance, broken, limit=1)], failures]
    )
    if cursor == context.cursor:
        return dg.SkipReason("Nothing has changed.")
    keys = register_sweeps(instance, loaded)
    running = {run.tags.get("dagster/partition") for run in _unfinished_runs(instance, SWEEP_JOB)}
    stale = set(stale_sweeps(loaded.grading)) - running  # a running sweep grades itself when it ends
    if not (wanted := [key for key in keys if key in stale]):
        return dg.SensorResult(skip_reason="Every grade is current.", cursor=cursor)
    span = {"dagster/asset_partition_range_start": wanted[0], "dagster/asset_partition_range_end": wanted[-1]}
    # The new data version is what makes `evidence_store` show as stale until the run has ended.
    seen = dg.AssetMaterialization("task_checks", tags={"dagster/data_version": version})
    return dg.SensorResult(run_requests=[dg.RunRequest(tags=span)], asset_events=[seen], cursor=cursor)


@dg.sensor(minimum_interval_seconds=300, default_status=dg.DefaultSensorStatus.RUNNING)
def missed_night(context: dg.SensorEvaluationContext, project: ProjectFolder) -> dg.SensorResult | dg.SkipReason:
    """Turns `leaderboard` red, and calls the webhook, when the schedule is on and a night never came to a verdict."""
    instance, loaded = context.instance, project.load()
    settings = loaded.config.nightly
    since = compat.running_since(instance, "nightly")
    tick = compat.latest_cron_tick(settings.cron, now() - NIGHT_GRACE, settings.timezone)
    if since is None or tick.timestamp() < since:
        return dg.SkipReason("The schedule was not on at its last tick.")
    name = night_name(tick)
    runs = compat.find_runs(instance, dg.RunsFilter(job_name=SWEEP_JOB, tags={"dagster/partition": name}))
    if context.cursor == name or any(run.status is dg.DagsterRunStatus.STARTED for run in runs):
        return dg.SkipReason(f"{name} is running, or has been seen to.")
    if any("coverage" in compat.evaluated_checks(instance, run) for run in runs):
        return dg.SensorResult(skip_reason=f"{name} gave its own verdict.", cursor=name)
    problem = "it ended before it was graded" if any(run.is_finished for run in runs) else "it never ran"
    if failure := call_webhook(loaded, name, problem):
        context.log.warning(failure)
    red = dg.AssetCheckEvaluation(
        asset_key=dg.AssetKey("leaderboard"), check_name="coverage", passed=False, description=f"{name}: {problem}"
    )
    return dg.SensorResult(asset_events=[red], cursor=name)
