"""Putting the definitions together for one project."""

import os

import dagster as dg

from phoneshell_pipeline.orchestration import (
    alerts,
    assets,
    checks,
    jobs,
    night_watch,
    resume,
    schedule,
    sensors,
    sources,
)
from phoneshell_pipeline.orchestration.capture import capture_assets
from phoneshell_pipeline.orchestration.cluster import ops as cluster
from phoneshell_pipeline.orchestration.executor_compat import on_this_host
from phoneshell_pipeline.orchestration.last_good import check_config
from phoneshell_pipeline.orchestration.resources import ProjectFolder
from phoneshell_pipeline.orchestration.step_processes import PROJECT_VARIABLE
from phoneshell_pipeline.project import Project


def current_project() -> Project:
    return Project.open(os.environ.get(PROJECT_VARIABLE, "."))


def _on_celery(project: Project) -> dg.ExecutorDefinition:
    """The executor takes no config, to keep the broker's URL out of runs' records. Only a run imports Celery."""

    @dg.executor(name="celery", requirements=dg.multiple_process_executor_requirements())
    def celery(_: dg.InitExecutorContext) -> dg.Executor:
        from phoneshell_pipeline.orchestration.cluster.executor import hosts_executor

        return hosts_executor(Project(project.root))

    return celery


def _reviewing(project: Project) -> list[dg.AssetsDefinition]:
    if not project.config.judge:
        return [assets.review_queue]
    return [
        assets.judgments,
        assets.review_queue.map_asset_specs(lambda spec: spec.merge_attributes(deps=["judgments"])),
    ]


def build_definitions(project: Project) -> dg.Definitions:
    check_config(project)
    return dg.Definitions(
        assets=[
            sources.read_files,
            capture_assets(cluster.on_each_host(project)) if project.config.cluster else capture_assets(),
            assets.grades,
            assets.evidence_store,
            *_reviewing(project),
            assets.leaderboard,
        ],
        asset_checks=[checks.grades_are_current, checks.sweep_health],
        jobs=[jobs.sweep_job, jobs.regrade_job, jobs.refresh_job, jobs.find_stale_job],
        schedules=[schedule.nightly_schedule(project)],
        sensors=[
            sensors.project_files,
            sensors.stale_grades,
            alerts.failed_night,
            resume.interrupted_night,
            night_watch.missed_night_sensor(project.config.nightly),
        ],
        resources={"project": ProjectFolder(root=str(project.root))},
        executor=_on_celery(project) if project.config.cluster else on_this_host,
    )
