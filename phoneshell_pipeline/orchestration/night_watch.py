"""The sensor for what goes wrong with a night without a run failing: it never starts, hangs, or loses a phone."""

from collections.abc import Iterator
from datetime import timedelta

import dagster as dg
import pydantic

from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.evidence import DeviceNote, DeviceStatus
from phoneshell_pipeline.orchestration import compat
from phoneshell_pipeline.orchestration.alerts import NightAlert, NotDelivered, failure_alert, send
from phoneshell_pipeline.orchestration.checks import red_coverage
from phoneshell_pipeline.orchestration.partitions import own_sweep
from phoneshell_pipeline.orchestration.resources import PARTITION_TAG, SWEEP_JOB, ProjectFolder
from phoneshell_pipeline.orchestration.schedule import NIGHT_GRACE, night_name
from phoneshell_pipeline.project import Project
from phoneshell_pipeline.sweep.progress import duration
from phoneshell_pipeline.sweep.settings import NIGHTLY_PREFIX, Nightly

_RECENT_RUNS = 20
_REMEMBERED = 100
_HEAD_START = {
    dg.DagsterRunStatus.SUCCESS: timedelta(0),
    dg.DagsterRunStatus.FAILURE: timedelta(seconds=45),
    dg.DagsterRunStatus.CANCELED: timedelta(minutes=5),
}
"""How long this sensor waits after a run ends, so that `failed_night` can report it or somebody can resume it."""


class _NightCursor(pydantic.BaseModel):
    """What `missed_night` remembers."""

    schedule: str
    changed_at: float = 0
    """When the sensor noticed that `schedule` had changed. Ticks before then were never due."""
    began_at: float
    """When the sensor first ran. Runs that ended before then are not reported."""
    seen: list[str] = []
    """The nights and run ids that are dealt with. `KEY hung` was reported as hung; `KEY red` has failed `coverage`."""

    @classmethod
    def read(cls, cursor: str | None, schedule: str) -> "_NightCursor":
        if not (cursor or "").startswith("{"):  # the first release kept only the name of the last night checked
            return cls(schedule=schedule, began_at=now().timestamp(), seen=[cursor] if cursor else [])
        watch = cls.model_validate_json(cursor or "")
        if watch.schedule != schedule:
            watch.schedule, watch.changed_at = schedule, now().timestamp()
        return watch


def _never_ran(
    context: dg.SensorEvaluationContext, settings: Nightly, watch: _NightCursor
) -> Iterator[tuple[str, NightAlert | None]]:
    since = compat.running_since(context, "nightly")
    tick = compat.latest_cron_tick(settings.cron, now() - NIGHT_GRACE, settings.timezone)
    name = night_name(tick)
    if since is not None and tick.timestamp() >= max(since, watch.changed_at) and name not in watch.seen:
        runs = context.instance.get_run_records(dg.RunsFilter(job_name=SWEEP_JOB, tags={PARTITION_TAG: name}))
        began = any(record.start_time or record.dagster_run.is_finished for record in runs)
        yield name, None if began else NightAlert(name, "it never ran")


def _went_wrong(
    instance: dg.DagsterInstance, project: Project, watch: _NightCursor
) -> Iterator[tuple[str, NightAlert | None]]:
    """The alerts for each recent night's latest run, each with the key under which the cursor remembers it."""
    recent = instance.get_run_records(dg.RunsFilter(job_name=SWEEP_JOB), limit=_RECENT_RUNS)
    for name, record in {own_sweep(instance, each.dagster_run): each for each in reversed(recent)}.items():
        run, hung = record.dagster_run, f"{record.dagster_run.run_id} hung"
        if not name.startswith(NIGHTLY_PREFIX) or run.run_id in watch.seen:
            continue
        if run.status is dg.DagsterRunStatus.STARTED and hung not in watch.seen:
            logged_at, line = compat.last_log_line(instance, run)
            if now().timestamp() - logged_at > (limit := project.config.nightly.max_silent_seconds):
                problem = f"it hangs: its run has logged nothing for {duration(limit)}, after: {line}"
                yield hung, NightAlert(name, problem, run)
        elif run.is_finished:
            ended_at = record.end_time or record.update_timestamp.timestamp()
            if watch.began_at <= ended_at <= (now() - _HEAD_START[run.status]).timestamp():
                yield run.run_id, _of_ended_run(instance, project, name, run)


def _of_ended_run(instance: dg.DagsterInstance, project: Project, name: str, run: dg.DagsterRun) -> NightAlert | None:
    if run.is_failure:  # it is posted only if `failed_night` could not
        return failure_alert(instance, run)
    if not run.is_success:
        return NightAlert(name, "it ended before it was graded", run)
    lost = [note.device for note in project.store.read(DeviceNote, name) if note.status is DeviceStatus.QUARANTINED]
    return NightAlert(name, f"it finished without {', '.join(lost)}", run, is_graded=True) if lost else None


def missed_night_sensor(settings: Nightly) -> dg.SensorDefinition:
    """`settings` are those that the schedule was built from. pipeline.yaml may have been edited since."""

    @dg.sensor(minimum_interval_seconds=30, default_status=dg.DefaultSensorStatus.RUNNING)
    def missed_night(context: dg.SensorEvaluationContext, project: ProjectFolder) -> dg.SensorResult:
        """Posts an alert when a night never ran, hangs, was cancelled, or finished without one of its phones."""
        instance, loaded = context.instance, project.load_last_good()
        watch = _NightCursor.read(context.cursor, f"{settings.cron} {settings.timezone}")
        found = [*_never_ran(context, settings, watch), *_went_wrong(instance, loaded, watch)]
        problems = {key: f"{alert.sweep}: {alert.problem}" for key, alert in found if alert}
        ungraded = {
            key: alert.sweep for key, alert in found if alert and not alert.is_graded and f"{key} red" not in watch.seen
        }
        watch.seen += [f"{key} red" for key in ungraded]
        try:
            for key, alert in found:
                if alert:
                    send(instance, loaded, alert)
                watch.seen.append(key)
        except NotDelivered as error:  # the next tick tries again
            problems["webhook"] = str(error)
        watch.seen = watch.seen[-_REMEMBERED:]
        return dg.SensorResult(
            skip_reason=" ".join(problems.values()) or "There is nothing to report.",
            asset_events=[red_coverage(sweep, problems[key]) for key, sweep in ungraded.items()],
            cursor=watch.model_dump_json(),
        )

    return missed_night
