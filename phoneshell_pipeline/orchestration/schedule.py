"""The nightly schedule."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import dagster as dg

from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.orchestration.compat import is_cron
from phoneshell_pipeline.orchestration.config import run_config
from phoneshell_pipeline.orchestration.resources import NIGHTLY_PREFIX, SWEEP_JOB
from phoneshell_pipeline.project import Project

NIGHT_GRACE = timedelta(minutes=30)
"""How long after its tick a night may take to start."""


def night_name(tick: datetime) -> str:
    return f"{NIGHTLY_PREFIX}{tick:%Y-%m-%d-%H%M}"


def nightly_schedule(project: Project) -> dg.ScheduleDefinition:
    settings = project.config.nightly
    if not is_cron(settings.cron):
        place = project.config_file.source.at(("nightly", "cron"))
        raise InputError(f'{place}: "{settings.cron}" is not a cron expression; "0 1 * * *" is every night at one')

    @dg.schedule(cron_schedule=settings.cron, execution_timezone=settings.timezone, job_name=SWEEP_JOB)
    def nightly(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """A new sweep, with the `nightly` settings of pipeline.yaml."""
        # Dagster launches the last tick that it missed, however long ago, and by day the phones have other uses.
        if now() - context.scheduled_execution_time > NIGHT_GRACE:
            return dg.SkipReason("This tick was missed, and it is too late to start the night now.")
        name = night_name(context.scheduled_execution_time.astimezone(ZoneInfo(settings.timezone)))
        asked = Project(project.root).nightly_settings.model_dump(mode="json")  # read anew, so an edit needs no reload
        context.instance.add_dynamic_partitions("sweep", [name])
        return dg.RunRequest(run_key=name, partition_key=name, run_config=run_config(asked))

    return nightly
