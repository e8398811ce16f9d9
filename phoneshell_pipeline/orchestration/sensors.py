"""The sensors that follow the project's files. However many sweeps the store has, a tick reads at most a few."""

from itertools import takewhile
from typing import Any

import dagster as dg
import pydantic

from phoneshell_pipeline.base.hashing import digest
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.orchestration import compat
from phoneshell_pipeline.orchestration.checks import CHECKS_VERSION, WARN
from phoneshell_pipeline.orchestration.jobs import find_stale_job, regrade_job
from phoneshell_pipeline.orchestration.killed_runs import fail_killed_runs
from phoneshell_pipeline.orchestration.partitions import range_tags, register_sweeps
from phoneshell_pipeline.orchestration.resources import PARTITION_TAG, SWEEP_JOB, ProjectFolder
from phoneshell_pipeline.orchestration.sources import SOURCES, checks_version, news_of
from phoneshell_pipeline.regrading.stale import stale_sweeps

_REGRADE_TRIES = 3
_SURVEYED_SWEEPS = 5
_UNFINISHED = [dg.DagsterRunStatus[name] for name in ("QUEUED", "NOT_STARTED", "STARTING", "STARTED", "CANCELING")]


def _unfinished_runs(instance: dg.DagsterInstance, job: str) -> list[dg.DagsterRun]:
    return list(compat.find_runs(instance, dg.RunsFilter(job_name=job, statuses=_UNFINISHED)))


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
        if compat.is_stopped(context, "stale_grades"):  # or else its re-grade answers the question
            runs.append(dg.RunRequest())
    return dg.SensorResult(runs, asset_events=events) if events else dg.SkipReason("Nothing has changed.")


class _GradingCursor(pydantic.BaseModel):
    """What `stale_grades` saw at its last tick."""

    checks: str = ""
    """The version of the checks."""
    known_stale: bool = False
    """`grades_are_current` had failed for that version."""
    failures: int = 0
    """How many of the latest re-grades failed in a row."""
    sweep_count: int = 0
    sweeps_and_broken_runs: str = ""
    """A hash of the sweeps' names, and of the latest runs that failed or were cancelled."""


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
        # A sweep that is running grades itself when it ends.
        running = {run.tags.get(PARTITION_TAG) for run in _unfinished_runs(instance, SWEEP_JOB)}
        suspects = {*keys[-_SURVEYED_SWEEPS:], *(run.tags.get(PARTITION_TAG) for run in broken)} - running
        wanted = stale_sweeps(loaded.grading, (key for key in keys if key in suspects and loaded.store.has_sweep(key)))
    if not wanted:
        return dg.SensorResult(skip_reason="Every grade is current.", cursor=seen.model_dump_json())
    return dg.SensorResult([dg.RunRequest(tags=range_tags(wanted))], cursor=seen.model_dump_json())
