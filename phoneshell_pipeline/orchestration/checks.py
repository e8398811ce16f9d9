"""Asset checks: what turns a night red or amber."""

from collections.abc import Iterator

import dagster as dg

from phoneshell_pipeline.authoring.lint import lint
from phoneshell_pipeline.evidence import DeviceNote
from phoneshell_pipeline.orchestration.metadata import preview
from phoneshell_pipeline.orchestration.resources import PARTITION_TAG, SWEEP_JOB, ProjectFolder
from phoneshell_pipeline.orchestration.webhook import call_webhook
from phoneshell_pipeline.regrading.stale import stale_sweeps
from phoneshell_pipeline.sweep.status import status

WARN = dg.AssetCheckSeverity.WARN


@dg.asset_check(asset="task_checks")
def no_loose_checks(project: ProjectFolder) -> dg.AssetCheckResult:
    """`tasks lint` has no warning."""
    warnings = [{"warning": warning} for warning in lint(project.load().catalog)]
    return dg.AssetCheckResult(passed=not warnings, severity=WARN, metadata=preview(warnings))


@dg.asset_check(asset="evidence_store")
def grades_are_current(project: ProjectFolder) -> dg.AssetCheckResult:
    """Every stored try is graded under today's checks."""
    stale = stale_sweeps(project.load().grading)
    return dg.AssetCheckResult(passed=not stale, severity=WARN, metadata=preview({"stale": name} for name in stale))


@dg.multi_asset_check(
    specs=[
        # On a leaf, so that a red night still has its grades and its queue.
        dg.AssetCheckSpec(
            "coverage", asset="leaderboard", blocking=True, description="The sweep scored enough of its plan."
        ),
        dg.AssetCheckSpec("phones_are_well", asset="leaderboard", description="No phone needs a person."),
    ],
    can_subset=True,
)
def sweep_health(context: dg.AssetCheckExecutionContext, project: ProjectFolder) -> Iterator[dg.AssetCheckResult]:
    """Of the run's own sweep, or else of the latest. Only a sweep's own run goes red, so re-grades stay green."""
    loaded = project.load()
    own = context.run.tags.get(PARTITION_TAG, "") if context.run.job_name == SWEEP_JOB else ""
    name = own or next((sweep.sweep for sweep in reversed(loaded.store.sweeps())), "")
    problem, needs, details = "no sweep has run" if not own else "the sweep never started", [], {}
    if name and loaded.store.has_sweep(name):
        state = status(loaded.store, loaded.claims, name)
        problem = "; ".join([state.problem, *state.held_up]) if state.problem else ""
        needs = [{"device": n.device, "needs": need} for n in loaded.store.read(DeviceNote, name) for need in n.needs]
        details = {"planned": state.planned, "scored": state.scored, "coverage": state.coverage}
    if own and problem and (failure := call_webhook(loaded, name, problem)):
        context.log.warning(failure)
    results = {
        "coverage": dg.AssetCheckResult(
            check_name="coverage",
            passed=not problem,
            severity=dg.AssetCheckSeverity.ERROR if own else WARN,
            description=problem or None,
            metadata={"sweep": name, **details},
        ),
        "phones_are_well": dg.AssetCheckResult(
            check_name="phones_are_well", passed=not needs, severity=WARN, metadata=preview(needs)
        ),
    }
    yield from (results[key.name] for key in context.selected_asset_check_keys)
