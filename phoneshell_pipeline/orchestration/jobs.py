"""The jobs."""

import dagster as dg

from phoneshell_pipeline.orchestration.config import EVERY_KEY_UNSET
from phoneshell_pipeline.orchestration.resources import GROUP, SWEEP_JOB

_RESULTS = dg.AssetSelection.assets("task_checks", "evidence_store", "review_queue", "leaderboard")

_GRADING = _RESULTS | dg.AssetSelection.assets("grades")

sweep_job = dg.define_asset_job(
    SWEEP_JOB,
    dg.AssetSelection.groups(GROUP, include_sources=True),
    description="Run a sweep on the phones, or resume one, then grade it.",
    config=EVERY_KEY_UNSET,
)

regrade_job = dg.define_asset_job(
    "regrade",
    _GRADING,
    description="Recompute stale grades from stored evidence. It needs no phone and no key.",
    executor_def=dg.in_process_executor,
)

refresh_job = dg.define_asset_job(
    "refresh",
    _RESULTS,
    description="Bring the review queue and the leaderboard up to date, as after new labels.",
    executor_def=dg.in_process_executor,
)

find_stale_job = dg.define_asset_job(
    "find_stale",
    dg.AssetSelection.checks_for_assets("evidence_store"),
    description="Name the sweeps whose grades are stale, in the check `grades_are_current`. It changes nothing.",
    executor_def=dg.in_process_executor,
)
