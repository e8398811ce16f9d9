"""The sensors that follow the project's files. However many sweeps the store has, a tick reads at most a few."""

import time
from itertools import takewhile
from typing import Any

import dagster as dg
import pydantic

from phoneshell_pipeline.base.hashing import digest
from phoneshell_pipeline.claims import Key
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.orchestration import compat
from phoneshell_pipeline.orchestration.checks import CHECKS_VERSION, WARN
from phoneshell_pipeline.orchestration.jobs import find_stale_job, regrade_job
from phoneshell_pipeline.orchestration.partitions import range_tags, register_sweeps
from phoneshell_pipeline.orchestration.resources import PARTITION_TAG, SWEEP_JOB, ProjectFolder, began_here, is_running
from phoneshell_pipeline.orchestration.sources import SOURCES, checks_version, news_of
from phoneshell_pipeline.project import Project
from phoneshell_pipeline.regrading.stale import stale_sweeps

LAUNCH_TAG = "phoneshell/launch"
"""On a run that the command line started: the claim that it holds for as long as it lives."""
_REGRADE_TRIES = 3
_LAST_WORDS_SECONDS = 20
_SURVEYED_SWEEPS = 5
_UNFINISHED = [dg.DagsterRunStatus[name] for name in ("QUEUED", "NOT_STARTED", "STARTING", "STARTED", "CANCELING")]


def _unfinished_runs(instance: dg.DagsterInstance, job: str) -> list[dg.DagsterRun]:
    return list(compat.find_runs(instance, dg.RunsFilter(job_name=job, statuses=_UNFINISHED)))


def fail_killed_runs(instance: dg.DagsterInstance, project: Project, daemons_too: bool = False) -> None:
    """Dagster cannot see that a run's process was killed, and would show it as running for ever.

    A run that another daemon launched is left alone while its process lives. Dagster itself times out one that
    never gets past starting.
    """
    for run in compat.find_runs(instance, dg.RunsFilter(statuses=_UNFINISHED[3:])):
        launch = run.tags.get(LAUNCH_TAG) if not run.parent_run_id else None  # a re-execution inherits the tag
        # In a cluster the first can expire; the second is taken again.
        keys = Key.LAUNCH.of(launch or ""), Key.RUN.of(run.run_id)
        is_alive = is_running(project.root, run.run_id) or any(map(project.claims.holder, keys))
        if not is_alive and (launch or daemons_too or _fell_silent_here(instance, project, run)):
            compat.fail_run(instance, run, "The process behind this run is gone.")


def _fell_silent_here(instance: dg.DagsterInstance, project: Project, run: dg.DagsterRun) -> bool:
    """Another host's run holds no lock here, and a run drops its lock a moment before it says that it has ended."""
    return (
        began_here(project.root, run.run_id)
        and time.time() - compat.last_log_line(instance, run)[0] > _LAST_WORDS_SECONDS
    )


def _last_survey(instance: dg.DagsterInstance) -> tuple[str | None, bool]:
    """The checks that `grades_are_current` last spoke of, and whether it passed. None while it has no result."""
    if not (result := compat.latest_check(instance, "evidence_store", "grades_are_current")):
        return None, False
    return str(result.metadata[CHECKS_VERSION].value) if CHECKS_VERSION in result.metadata else "", result.passed


@dg.sensor(job=find_stale_job, minimum_interval_seconds=20, default_status=dg.DefaultSensorStatus.RUNNING)
def project_files(context: dg.SensorEvaluationContext, project: ProjectFolder) -> dg.SensorResult | dg.SkipReason:
    """Observes the task, check and device files, so that the graph shows what an edit broke or made stale."""
    instance, loaded = context.instance, project.load_last_good()
    events: list[Any] = [event for source in SOURCES for event in news_of(source, loaded, instance)]
    runs = []
    try:
        version = checks_version(loaded)
    except InputError:  # the sources' own checks say so
        version = None
    if version and _last_survey(instance)[0] not in (None, version):
        events.append(
            dg.AssetCheckEvaluation(
                dg.AssetKey("evidence_store"),
                "grades_are_current",
                passed=False,
                severity=WARN,
                description="The checks have changed since the grades were last looked at.",
                metadata={CHECKS_VERSION: version},
            )
        )
        if compat.is_stopped(instance, "stale_grades"):  # or else its re-grade answers the question
            runs.append(dg.RunRequest())
    return dg.SensorResult(runs, asset_events=events) if events else dg.SkipReason("Nothing has changed.")


class _GradingCursor(pydantic.BaseModel):
    """The cursor of `stale_grades`."""

    checks: str = ""
    known_stale: bool = False
    failures: int = 0
    sweep_count: int = 0
    sweeps_and_broken_runs: str = ""


@dg.sensor(job=regrade_job, minimum_interval_seconds=30, default_status=dg.DefaultSensorStatus.RUNNING)
def stale_grades(context: dg.SensorEvaluationContext, project: ProjectFolder) -> dg.SensorResult | dg.SkipReason:
    """Launches one run for all sweeps after a checks edit, or when a broken sweep has left tries ungraded."""
    instance = context.instance
    fail_killed_runs(instance, project.load_last_good())
    try:
        loaded = project.load()
        version, keys = checks_version(loaded), register_sweeps(instance, loaded)
    except InputError as error:  # a file in mid-edit
        return dg.SkipReason(str(error))
    if _unfinished_runs(instance, "regrade"):
        return dg.SkipReason("A re-grade is running.")
    ended_badly = [dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED]
    broken = [
        run
        for job in (SWEEP_JOB, compat.LINEAGE_JOB)
        for run in compat.find_runs(instance, dg.RunsFilter(job_name=job, statuses=ended_badly), limit=2)
    ]
    regrades = compat.find_runs(instance, dg.RunsFilter(job_name="regrade"), limit=_REGRADE_TRIES)
    failures = len(list(takewhile(lambda run: run.is_failure, regrades)))  # each is tried again, up to that limit
    history = digest([keys, [run.run_id for run in broken]])
    survey = _last_survey(instance)
    seen = _GradingCursor(
        checks=version,
        known_stale=survey == (version, False),
        failures=failures,
        sweep_count=len(keys),
        sweeps_and_broken_runs=history,
    )
    before = (
        _GradingCursor.model_validate_json(cursor)
        if (cursor := context.cursor or "").startswith("{")
        else _GradingCursor()
    )
    if seen == before:
        return dg.SkipReason("Nothing has changed.")
    is_edited = (version != before.checks and survey != (version, True)) or seen.known_stale > before.known_stale
    many_are_new = before.checks and len(keys) - before.sweep_count > _SURVEYED_SWEEPS
    if is_edited or many_are_new or failures > before.failures:
        wanted = keys  # finding out which of them are stale would outlast a tick, so the run does it
    else:
        running = {
            run.tags.get(PARTITION_TAG) for run in _unfinished_runs(instance, SWEEP_JOB)
        }  # they grade themselves
        suspects = {*keys[-_SURVEYED_SWEEPS:], *(run.tags.get(PARTITION_TAG) for run in broken)} - running
        wanted = stale_sweeps(loaded.grading, (key for key in keys if key in suspects and loaded.store.has_sweep(key)))
    if not wanted:
        return dg.SensorResult(skip_reason="Every grade is current.", cursor=seen.model_dump_json())
    return dg.SensorResult([dg.RunRequest(tags=range_tags(wanted))], cursor=seen.model_dump_json())
