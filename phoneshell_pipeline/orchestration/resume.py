"""The sensor that resumes a night after a crash, a power cut or a full disk."""

import time
from datetime import timedelta

import dagster as dg

from phoneshell_pipeline.base.disk import MAKE_ROOM
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence import DeviceNote
from phoneshell_pipeline.orchestration import compat
from phoneshell_pipeline.orchestration.config import run_config
from phoneshell_pipeline.orchestration.jobs import sweep_job
from phoneshell_pipeline.orchestration.killed_runs import LAUNCH_TAG, fail_killed_runs
from phoneshell_pipeline.orchestration.resources import PARTITION_TAG, SWEEP_JOB, ProjectFolder
from phoneshell_pipeline.project import Project
from phoneshell_pipeline.sweep.controls import Controls
from phoneshell_pipeline.sweep.plan import load_plan
from phoneshell_pipeline.sweep.settings import NIGHTLY_PREFIX
from phoneshell_pipeline.sweep.worker import MIN_FREE_BYTES

_MOST_RUNS = 12
_LONGEST_NIGHT = timedelta(hours=12)
"""A night with no `stop_at` is not resumed after this long, because by day the phones have other uses."""


def _was_interrupted(instance: dg.DagsterInstance, project: Project, run: dg.DagsterRun, night: str) -> bool:
    """False if a person cancelled the run or started it by hand, or if it ran to its end and is red."""
    if not run.is_failure or (LAUNCH_TAG in run.tags and not run.parent_run_id):
        return False
    if run.tags.get(compat.FAILURE_REASON_TAG) != "STEP_FAILURE":
        return True
    needs = (need for note in project.store.read(DeviceNote, night) for need in note.needs)
    return any(MAKE_ROOM in cause for cause in (compat.why_failed(instance, run), *needs))


def _resumption(instance: dg.DagsterInstance, project: Project) -> dg.RunRequest | str:
    """The run that resumes the latest night, or why there is none."""
    recent = instance.get_run_records(dg.RunsFilter(job_name=SWEEP_JOB), limit=4 * _MOST_RUNS)
    names = [record.dagster_run.tags.get(PARTITION_TAG, "") for record in recent]
    by_first_run = dict.fromkeys(name for name in reversed(names) if name.startswith(NIGHTLY_PREFIX))
    night = next(reversed(by_first_run), None)
    records = [record for record, name in zip(recent, names, strict=True) if name == night]
    if not (night and _was_interrupted(instance, project, last := records[0].dagster_run, night)):
        return "No night is interrupted."
    if len(records) >= _MOST_RUNS:
        return f"{night} has been run {len(records)} times; find out what stops it."
    stop_at, cap_usd, config = None, None, last.run_config
    if project.store.has_sweep(night):
        stop_at, cap_usd = Controls(project.store, project.claims, load_plan(project.store, night)).limits()
        # The time that is left is passed on, because a plan's own `6h` would count from the resume.
        left = f"{max(1, stop_at - time.time()):.0f}s" if stop_at else None
        config = run_config({"stop_at": left, "max_spend_usd": cap_usd})
    deadline = stop_at or (records[-1].create_timestamp + _LONGEST_NIGHT).timestamp()
    if time.time() > deadline:
        return f"It is too late for {night}; `phoneshell-pipeline sweep {night}` resumes it."
    if (free := project.store.files.free_bytes()) is not None and free < MIN_FREE_BYTES:
        return f"{night} resumes once its disk has room."
    # Only a run of the schedule may freeze a night's plan.
    needs_a_plan = compat.SCHEDULE_TAG in last.tags and not project.store.has_sweep(night)
    tags = {compat.SCHEDULE_TAG: "nightly"} if needs_a_plan else {}
    return dg.RunRequest(run_key=last.run_id, partition_key=night, run_config=config, tags=tags)


@dg.sensor(job=sweep_job, minimum_interval_seconds=15, default_status=dg.DefaultSensorStatus.RUNNING)
def interrupted_night(context: dg.SensorEvaluationContext, project: ProjectFolder) -> dg.RunRequest | dg.SkipReason:
    """Resumes the latest night if its process was killed or stopped, or its disk filled, until its `stop_at`."""
    try:
        fail_killed_runs(context.instance, loaded := project.load())
        found = _resumption(context.instance, loaded)
    except InputError as error:
        found = str(error)
    return dg.SkipReason(found) if isinstance(found, str) else found
