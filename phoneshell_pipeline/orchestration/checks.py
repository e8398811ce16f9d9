"""Asset checks: what turns a night red or amber. Those on the project's files are in `sources.py`."""

from collections.abc import Iterable, Iterator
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
"""A key in the metadata of `grades_are_current`: the version of the checks that its result is about."""
_RESULTS_SEARCHED = 20


@dg.asset_check(asset="evidence_store")
def grades_are_current(project: ProjectFolder) -> dg.AssetCheckResult:
    """Every stored attempt is graded under today's checks."""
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


def red_coverage(sweep: str, problem: str) -> dg.AssetCheckEvaluation:
    """For a sensor to report a night that was never graded, so that no run of its own could fail the check."""
    return dg.AssetCheckEvaluation(
        dg.AssetKey("leaderboard"), "coverage", passed=False, description=problem, metadata={"sweep": sweep}
    )


def _coverage(project: Project, name: str) -> dg.AssetCheckResult:
    if not (name and project.store.has_sweep(name)):
        problem = "the sweep never started" if name else "no sweep has run"
        return _result("coverage", problem, bool(name), {"sweep": name})
    state = status(project.store, project.claims, name)
    problem = "; ".join([state.problem, *state.held_up]) if state.problem else ""
    figures = {"planned": state.planned, "scored": state.scored, "remaining": state.remaining}
    return _result("coverage", problem, True, {"sweep": name, **figures, "coverage": state.coverage})


def _phones_are_well(project: Project, name: str) -> dg.AssetCheckResult:
    notes = project.store.read(DeviceNote, name) if name else []
    needs = [{"device": note.device, "needs": need} for note in notes for need in note.needs]
    problem = listed(list(dict.fromkeys(row["device"] for row in needs)))
    shown = {"sweep": name, **preview(needs)}
    return _result("phones_are_well", problem and f"A person is needed at {problem}.", False, shown)


def _no_regression(project: Project, night: str, is_own: bool) -> dg.AssetCheckResult:
    if not (night and project.store.has_sweep(night)):
        return _result("no_regression", "", False, {}, "No night has run.")
    verdict = baseline.judge_night(project, night)
    if is_own:
        baseline.keep_verdict(project, night, verdict)
    problem, shown = " ".join(verdict.problems), {"sweep": night, "report": review_link("/report", night)}
    if not (compared := verdict.comparison):
        return _result("no_regression", problem, True, shown, "There is no earlier good night to compare with.")
    agents = [
        {"agent": compared.name(c), "verdict": c.verdict, "tasks": c.shared_tasks, "fell": c.worse, "rose": c.better}
        for c in compared.agents
    ]
    shown |= {"baseline": compared.baseline, **table("agents", [*agents])}
    note = f"No agent is worse than in {compared.baseline}."
    warning = " ".join([*compared.gaps, *compared.doubts])
    problem = problem and " ".join([problem, *compared.grade_problems])  # stale grades must not silence the alert
    return _result("no_regression", problem or warning, bool(problem), shown, note)


def _latest_sweep(project: Project) -> str:
    return next((sweep.sweep for sweep in reversed(project.store.sweeps())), "")


def _latest_night(project: Project) -> str:
    return next(reversed(baseline.nights(project.store)), "")


def _last_judged(instance: dg.DagsterInstance, check: str) -> str:
    """The sweep that a check's latest result is about. It is empty if no result names one."""
    results = compat.past_results(instance, "leaderboard", check, _RESULTS_SEARCHED)
    names = (result.metadata["sweep"].value for result in results if "sweep" in result.metadata)
    return str(next(filter(None, names), ""))


# Nothing is downstream of `leaderboard`, so a red night still has its grades and its queue.
@dg.multi_asset_check(
    name=HEALTH_STEP,
    specs=[
        dg.AssetCheckSpec(
            "coverage",
            asset="leaderboard",
            blocking=True,
            description="The sweep scored at least `min_coverage` of its plan.",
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
def sweep_health(context: dg.AssetCheckExecutionContext, project: ProjectFolder) -> Iterator[Any]:
    """Judges the run's own sweep, and fails the run if a result is red.

    A run with no sweep of its own, such as a re-grade, judges again the sweep that each check last judged. A red night
    then stays red until its grades change, but it does not fail that run.
    """
    loaded, wanted = project.load(), {key.name for key in context.selected_asset_check_keys}
    instance, captures = context.instance, compat.has_step(context, CAPTURE_STEP)
    own = own_sweep(instance, context.run) if captures else ""
    name = own or _last_judged(instance, "coverage") or _latest_sweep(loaded)

    def report(result: dg.AssetCheckResult, is_own: bool) -> Iterable[Any]:
        return [result] if is_own else compat.without_failing_the_run(context, result)

    if "phones_are_well" in wanted:
        yield _phones_are_well(loaded, own or _last_judged(instance, "phones_are_well") or name)
    if "no_regression" in wanted:
        is_own = own.startswith(NIGHTLY_PREFIX)
        night = own if is_own else _last_judged(instance, "no_regression") or _latest_night(loaded)
        yield from report(_no_regression(loaded, night, is_own), is_own)
    if "coverage" in wanted:
        asked = context.op_execution_context.partition_keys if captures and not own else []
        if undone := why_not_done(asked, left_to_run(loaded, asked)):
            yield _result("coverage", f"A backfill drives no phone. {undone}", True, {})
        else:
            yield from report(_coverage(loaded, name), bool(own))
