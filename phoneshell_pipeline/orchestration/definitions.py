"""Putting the definitions together for one project."""

import os
import sys

import dagster as dg

from phoneshell_pipeline.orchestration import assets, checks, jobs, schedule, sensors
from phoneshell_pipeline.orchestration.capture import MAX_PHONE_STEPS, capture_assets
from phoneshell_pipeline.orchestration.cluster import ops as cluster
from phoneshell_pipeline.orchestration.resources import PROJECT_VARIABLE, ProjectFolder
from phoneshell_pipeline.project import Project

# Steps are forked from one process that has these loaded, which makes each start in a tenth of the time.
_PRELOAD = ["phoneshell_pipeline.orchestration.preload"]
# On macOS a forked process can crash in the system's frameworks, which every HTTP client asks about proxies.
_START = {"spawn": {}} if sys.platform == "darwin" else {"forkserver": {"preload_modules": _PRELOAD}}
# Dagster's default is one step for each core, which would leave most phones idle.
_ON_THIS_HOST = dg.multiprocess_executor.configured({"max_concurrent": MAX_PHONE_STEPS + 1, "start_method": _START})


def current_project() -> Project:
    return Project.open(os.environ.get(PROJECT_VARIABLE, "."))


def _on_celery(project: Project) -> dg.ExecutorDefinition:
    """It has no config, so the broker's URL is in no run's record. Only a run imports Celery."""

    @dg.executor(name="celery", requirements=dg.multiple_process_executor_requirements())
    def celery(_: dg.InitExecutorContext) -> dg.Executor:
        from phoneshell_pipeline.orchestration.cluster.executor import hosts_executor

        return hosts_executor(Project(project.root))

    return celery


def _reviewing(project: Project) -> list[dg.AssetsDefinition]:
    if not project.config.judge:
        return [assets.review_queue]
    project.model_agent()  # refuses a `judge` that names no model
    return [
        assets.judgments,
        assets.review_queue.map_asset_specs(lambda spec: spec.merge_attributes(deps=["judgments"])),
    ]


def build_definitions(project: Project) -> dg.Definitions:
    return dg.Definitions(
        assets=[
            assets.task_catalog,
            assets.task_checks,
            assets.device_pool,
            capture_assets(cluster.on_each_host(project)) if project.config.cluster else capture_assets(),
            assets.grades,
            assets.evidence_store,
            *_reviewing(project),
            assets.leaderboard,
        ],
        asset_checks=[checks.no_loose_checks, checks.grades_are_current, checks.sweep_health],
        jobs=[jobs.sweep_job, jobs.regrade_job, jobs.refresh_job],
        schedules=[schedule.nightly_schedule(project)],
        sensors=[sensors.stale_grades, sensors.missed_night],
        resources={"project": ProjectFolder(root=str(project.root))},
        executor=_on_celery(project) if project.config.cluster else _ON_THIS_HOST,
    )
