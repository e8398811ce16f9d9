"""Putting the definitions together for one project."""

import os

import dagster as dg

from phoneshell_pipeline.orchestration import assets, checks, jobs, schedule, sensors
from phoneshell_pipeline.orchestration.capture import capture_assets
from phoneshell_pipeline.orchestration.cluster import ops as cluster
from phoneshell_pipeline.orchestration.executor_compat import on_this_host
from phoneshell_pipeline.orchestration.resources import PROJECT_VARIABLE, ProjectFolder
from phoneshell_pipeline.project import Project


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
        executor=_on_celery(project) if project.config.cluster else on_this_host,
    )
