"""The nightly schedule."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import dagster as dg

from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.orchestration.config import run_config
from phoneshell_pipeline.orchestration.resources import PARTITION_TAG, SWEEP_JOB
from phoneshell_pipeline.project import Project
from phoneshell_pipeline.sweep.settings import NIGHTLY_PREFIX

NIGHT_GRACE = timedelta(minutes=30)
"""How long after its tick a night may take to start."""
_CLOCK_SKEW = timedelta(seconds=2)


def night_name(tick: datetime) -> str:
    return f"{NIGHTLY_PREFIX}{tick:%Y-%m-%d-%H%M}"


def nightly_schedule(project: Project) -> dg.ScheduleDefinition:
    settings = project.config.nightly

    @dg.schedule(cron_schedule=settings.cron, execution_timezone=settings.timezone, job_name=SWEEP_JOB)
    def nightly(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """A new sweep, with the `nightly` settings of pipeline.yaml."""
        # Dagster launches the last tick that it missed, however long ago, and by day the phones have other uses.
        if now() - context.scheduled_execution_time > NIGHT_GRACE:
            return dg.SkipReason("This tick was missed, and it is too late to start the night now.")
        try:
            config = run_config(Project(project.root).nightly_settings.model_dump(mode="json"))  # no reload is needed
        except InputError:  # the run will fail on the same error, and its failure posts the alert
            config = run_config({})
        zone = ZoneInfo(settings.timezone)
        if context.scheduled_execution_time > now() + _CLOCK_SKEW:
            # Only "Preview tick result" asks early. Its run adds its own partition, if somebody launches it.
            name = f"preview-{now().astimezone(zone):%Y-%m-%d-%H%M%S}"
            return dg.RunRequest(run_config=config, tags={PARTITION_TAG: name})
        name = night_name(context.scheduled_execution_time.astimezone(zone))
        context.instance.add_dynamic_partitions("sweep", [name])
        return dg.RunRequest(run_key=name, partition_key=name, run_config=config)

    return nightly
