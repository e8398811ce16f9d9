"""Asset checks: what turns a night red or amber. Those on the project's files are in `sources.py`."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from phoneshell_pipeline.errors import plural
from phoneshell_pipeline.evidence import DeviceNote
from phoneshell_pipeline.orchestration import baseline, compat
from phoneshell_pipeline.orchestration.metadata import preview, review_link, table
from phoneshell_pipeline.orchestration.partitions import left_to_run, own_sweep, why_not_done
from phoneshell_pipeline.orchestration.resources import CAPTURE_STEP, HEALTH_STEP, ProjectFolder
from phoneshell_pipeline.orchestration.sources import checks_version
from phoneshell_pipeline.project import Project
from phoneshell_pipeline.regrading.stale import stale_sweeps
from phoneshell_pipeline.report.words import listed
from phoneshell_pipeline.sweep.settings import NIGHTLY_PREFIX
from phoneshell_pipeline.sweep.status import status

WARN, ERROR = dg.AssetCheckSeverity.WARN, dg.AssetCheckSeverity.ERROR
CHECKS_VERSION = "checks version"
"""In the metadata of `grades_are_current`: the checks that its result holds for."""


@dg.asset_check(asset="evidence_store")
def grades_are_current(project: ProjectFolder) -> dg.AssetCheckResult:
    """Every stored try is graded under today's checks."""
    loaded = project.load()
    stale = stale_sweeps(loaded.grading)
    return dg.AssetCheckResult(
        passed=not stale,
        severity=WARN,
        description=f"{plural(len(stale), 'sweep')} to re-grade: {listed(stale)}" if stale else None,
        metadata={**preview({"stale": name} for name in stale), CHECKS_VERSION: checks_version(loaded)},
    )


def _result(name: str, problem: str, is_red: bool, metadata: dict[str, Any], note: str = "") -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        check_name=name,
        passed=not problem,
        severity=ERROR if is_red else WARN,
        description=problem or note or None,
        metadata=metadata,
    )


def _coverage(project: Project, name: str, is_own: bool) -> dg.AssetCheckResult:
    if not (name and project.store.has_sweep(name)):
        return _result("coverage", "the sweep never started" if is_own else "no sweep has run", is_own, {"sweep": name})
    state = status(project.store, project.claims, name)
    problem = "; ".join([state.problem, *state.held_up]) if state.problem else ""
    figures = {"planned": state.planned, "scored": state.scored, "remaining": state.remaining}
    return _result("coverage", problem, is_own, {"sweep": name, **figures, "coverage": state.coverage})


def _phones_are_well(project: Project, name: str) -> dg.AssetCheckResult:
    notes = project.store.read(DeviceNote, name) if name else []
    needs = [{"device": note.device, "needs": need} for note in notes for need in note.needs]
    problem = listed(list(dict.fromkeys(row["device"] for row in needs)))
    return _result("phones_are_well", problem and f"A person is needed at {problem}.", False, preview(needs))


def _no_regression(project: Project, own: str) -> dg.AssetCheckResult:
    """Any other run repeats the latest night's result in amber, so that it never paints over a red."""
    is_own = own.startswith(NIGHTLY_PREFIX)
    night = own if is_own else next(reversed(baseline.nights(project.store)), "")
    if not (night and project.store.has_sweep(night)):
        return _result("no_regression", "", False, {}, "No night has run.")
    verdict = baseline.judge_night(project, night)
    if is_own:
        baseline.keep_verdict(project, night, verdict)
    problem, shown = " ".join(verdict.problems), {"sweep": night, "report": review_link("/report", night)}
    if not (compared := verdict.comparison):
        return _result("no_regression", problem, is_own, shown, "There is no earlier good night to compare with.")
    agents = [
        {"agent": compared.name(c), "verdict": c.verdict, "tasks": c.shared_tasks, "fell": c.worse, "rose": c.better}
        for c in compared.agents
    ]
    shown |= {"baseline": compared.baseline, **table("agents", [*agents])}
    note = f"No agent is worse than in {compared.baseline}."
    warning = " ".join([*compared.gaps, *compared.doubts])
    return _result("no_regression", problem or warning, is_own and bool(problem), shown, note)


# They are on a leaf, so that a red night still has its grades and its queue.
@dg.multi_asset_check(
    name=HEALTH_STEP,
    specs=[
        dg.AssetCheckSpec(
            "coverage", asset="leaderboard", blocking=True, description="The sweep scored enough of its plan."
        ),
        dg.AssetCheckSpec(
            "no_regression",
            asset="leaderboard",
            blocking=True,
            description="No agent did worse in the night than in `nightly.baseline`, or else in the last good night.",
        ),
        dg.AssetCheckSpec("phones_are_well", asset="leaderboard", description="No phone needs a person."),
    ],
    can_subset=True,
)
def sweep_health(context: dg.AssetCheckExecutionContext, project: ProjectFolder) -> Iterator[dg.AssetCheckResult]:
    """Of the run's own sweep, or else of the latest. Only a run that captures goes red, so re-grades stay green."""
    loaded, wanted = project.load(), {key.name for key in context.selected_asset_check_keys}
    captures = compat.has_step(context, CAPTURE_STEP)
    own = own_sweep(context.instance, context.run) if captures else ""
    name = own or next((sweep.sweep for sweep in reversed(loaded.store.sweeps())), "")
    if "phones_are_well" in wanted:
        yield _phones_are_well(loaded, name)
    if "no_regression" in wanted:
        yield _no_regression(loaded, own)
    if "coverage" in wanted:
        asked = context.op_execution_context.partition_keys if captures and not own else []
        if undone := why_not_done(asked, left_to_run(loaded, asked)):
            yield _result("coverage", f"A backfill drives no phone. {undone}", True, {})
        else:
            yield _coverage(loaded, name, bool(own))
