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
from phoneshell_pipeline.project import Project
from phoneshell_pipeline.regrading.stale import stale_sweeps

_MOST_FAILED_REGRADES = 3
"""A re-grade that fails is launched again, until this many have failed in a row."""
_SURVEYED_SWEEPS = 5
"""How many of the latest sweeps a tick may read to see whether their grades are stale."""
_UNFINISHED = [dg.DagsterRunStatus[name] for name in ("QUEUED", "NOT_STARTED", "STARTING", "STARTED", "CANCELING")]


def _unfinished_runs(instance: dg.DagsterInstance, job: str) -> list[dg.DagsterRun]:
    return list(compat.find_runs(instance, dg.RunsFilter(job_name=job, statuses=_UNFINISHED)))


def _last_survey(instance: dg.DagsterInstance) -> tuple[str | None, bool]:
    """The checks' version in the last result of `grades_are_current` (None without one), and whether it passed."""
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
    except InputError:  # the sources' own checks report the error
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
        if compat.is_stopped(context, "stale_grades"):  # if it is on, its re-grade updates the check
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

    @classmethod
    def read(cls, cursor: str | None) -> "_GradingCursor":
        return cls.model_validate_json(cursor) if cursor and cursor.startswith("{") else cls()


def _broken_runs(instance: dg.DagsterInstance) -> list[dg.DagsterRun]:
    """The latest runs that failed or were cancelled, and so may have left attempts ungraded."""
    ended_badly = [dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED]
    filters = (dg.RunsFilter(job_name=job, statuses=ended_badly) for job in (SWEEP_JOB, compat.LINEAGE_JOB))
    return [run for each in filters for run in compat.find_runs(instance, each, limit=2)]


def _failed_regrades(instance: dg.DagsterInstance) -> int:
    regrades = compat.find_runs(instance, dg.RunsFilter(job_name="regrade"), limit=_MOST_FAILED_REGRADES)
    return len(list(takewhile(lambda run: run.is_failure, regrades)))


def _any_may_be_stale(before: _GradingCursor, seen: _GradingCursor, is_known_current: bool) -> bool:
    """Whether the change since the last tick may concern more sweeps than a tick has time to read."""
    is_edited = seen.checks != before.checks and not is_known_current
    is_found_stale = seen.known_stale and not before.known_stale
    many_are_new = bool(before.checks) and seen.sweep_count - before.sweep_count > _SURVEYED_SWEEPS
    return is_edited or is_found_stale or many_are_new or seen.failures > before.failures


def _recent_stale_sweeps(
    instance: dg.DagsterInstance, project: Project, sweeps: list[str], broken: list[dg.DagsterRun]
) -> list[str]:
    """Among the latest sweeps and those of the broken runs. A running sweep is left to grade itself when it ends."""
    running = {run.tags.get(PARTITION_TAG) for run in _unfinished_runs(instance, SWEEP_JOB)}
    suspects = {*sweeps[-_SURVEYED_SWEEPS:], *(run.tags.get(PARTITION_TAG) for run in broken)} - running
    return stale_sweeps(project.grading, filter(project.store.has_sweep, filter(suspects.__contains__, sweeps)))


@dg.sensor(job=regrade_job, minimum_interval_seconds=30, default_status=dg.DefaultSensorStatus.RUNNING)
def stale_grades(context: dg.SensorEvaluationContext, project: ProjectFolder) -> dg.SensorResult | dg.SkipReason:
    """Launches one re-grade after an edit to the checks, or when a broken run has left attempts ungraded."""
    instance = context.instance
    fail_killed_runs(instance, project.load_last_good())
    try:
        loaded = project.load()
        version, sweeps = checks_version(loaded), register_sweeps(instance, loaded)
    except InputError as error:  # somebody is in the middle of editing a file
        return dg.SkipReason(str(error))
    if _unfinished_runs(instance, "regrade"):
        return dg.SkipReason("A re-grade is running.")
    broken, survey = _broken_runs(instance), _last_survey(instance)
    seen = _GradingCursor(
        checks=version,
        known_stale=survey == (version, False),
        failures=_failed_regrades(instance),
        sweep_count=len(sweeps),
        sweeps_and_broken_runs=digest([sweeps, [run.run_id for run in broken]]),
    )
    if seen == (before := _GradingCursor.read(context.cursor)):
        return dg.SkipReason("Nothing has changed.")
    if not _any_may_be_stale(before, seen, is_known_current=survey == (version, True)):
        sweeps = _recent_stale_sweeps(instance, loaded, sweeps, broken)
    if not sweeps:
        return dg.SensorResult(skip_reason="Every grade is current.", cursor=seen.model_dump_json())
    return dg.SensorResult([dg.RunRequest(tags=range_tags(sweeps))], cursor=seen.model_dump_json())
