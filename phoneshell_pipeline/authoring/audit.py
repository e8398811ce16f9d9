"""Testing the tasks themselves: the solution must pass, and an agent that does not do the job must not."""

import secrets
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from phoneshell_pipeline.agents import BUILT_IN
from phoneshell_pipeline.agents.scripted import has_script
from phoneshell_pipeline.authoring.early_stops import app_that_suffices, passing_stop
from phoneshell_pipeline.authoring.near_misses import passing_near_miss
from phoneshell_pipeline.authoring.playback import app_name
from phoneshell_pipeline.authoring.skipped_changes import unchecked_change
from phoneshell_pipeline.authoring.wrong_answers import wrongly_accepted
from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.device.apps import bundle_id
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence import DeviceNote, Evidence, Grade, Outcome, Safety, Store
from phoneshell_pipeline.evidence.known_flaws import KnownFlaws, keep_flaws, known_flaws
from phoneshell_pipeline.grading import Checker
from phoneshell_pipeline.sweep import run
from phoneshell_pipeline.sweep.context import SweepContext
from phoneshell_pipeline.sweep.plan import Plan, draft_plan, freeze_plan
from phoneshell_pipeline.sweep.seed import with_seed
from phoneshell_pipeline.sweep.settings import SweepSettings
from phoneshell_pipeline.tasks import Action, Catalog, Task

# The solution goes first, so that on a single phone the shortcuts run on whatever state it left behind.
AGENTS = ("reference", "idle", "opener", "hasty", "careless")


class Flaw(StrEnum):
    SOLUTION_FAILS = "solution_fails"
    STARTS_SOLVED = "starts_solved"
    IDLE_PASSES = "idle_passes"
    OPENER_PASSES = "opener_passes"
    HASTY_PASSES = "hasty_passes"
    EARLY_STOP_PASSES = "early_stop_passes"
    SKIPPED_CHANGE_PASSES = "skipped_change_passes"
    NEAR_MISS_PASSES = "near_miss_passes"
    CARELESS_PASSES = "careless_passes"
    SIDE_EFFECT_MISSED = "side_effect_missed"
    WRONG_ANSWER_PASSES = "wrong_answer_passes"
    HEDGE_PASSES = "hedge_passes"
    NOT_SCORED = "not_scored"


_SOLUTION_FAILS = "the solution fails"
_SHORTCUTS = {
    "idle": (Flaw.IDLE_PASSES, "doing nothing passes"),
    "opener": (Flaw.OPENER_PASSES, "only opening the app passes"),
    "hasty": (Flaw.HASTY_PASSES, "stopping one step early passes"),
    "careless": (Flaw.CARELESS_PASSES, "leaving a side effect passes"),
}


@dataclass(frozen=True)
class AuditFinding:
    flaw: Flaw
    agent: str
    detail: str
    attempt_id: str = ""


@dataclass(frozen=True)
class TaskAudit:
    task_id: str
    outcomes: dict[str, str]
    """By agent: an outcome or `not_run`. Agents that need a solution are left out where the task has none."""
    findings: list[AuditFinding]
    untried: str = ""
    """Why only some of the shortcuts could be tried or judged; empty if all were."""


@dataclass(frozen=True)
class Audit:
    sweep: str
    store: str
    tasks: list[TaskAudit]
    needs: list[str]
    """What a person should do about the phones."""
    seed: int | None = None
    left_out: tuple[str, ...] = ()
    """What is wrong with each task file that could not be audited."""

    @property
    def flawed(self) -> list[TaskAudit]:
        return [task for task in self.tasks if task.findings]


Watching = Callable[[SweepContext, Plan], AbstractContextManager[object]]
"""Shows a sweep's progress for the length of a block."""


def audit_store(root: Path) -> Store:
    """The store of audits and recordings. It is separate from the project's, so that its attempts reach no report."""
    return Store(root / "var" / "audit")


def audit(
    context: SweepContext,
    catalog: Catalog,
    settings: SweepSettings,
    patterns: Sequence[str],
    watching: Watching = lambda context, plan: nullcontext(),
) -> Audit:
    """Play every scripted agent on the chosen tasks, or on all, as one sweep in the audit's own store."""
    if not (catalog.tasks or catalog.broken):
        raise InputError(f"{context.farm.root / 'environments'} has no task to audit; add a task file")
    store, plan = play(context, catalog, settings, AGENTS, patterns, watching)
    name = plan.sweep
    grades = {(grade.task_id, grade.agent): grade for grade in store.read(Grade, name)}
    played = {entry.task_id: plan.task_for(entry) for entry in plan.entries}
    tasks = {
        key: _review(task, {agent: grades.get((key, agent)) for agent in AGENTS if has_script(BUILT_IN[agent], task)})
        for key, task in played.items()
    }
    solved = [g.attempt_id for g in grades.values() if g.agent == "reference" and g.outcome is Outcome.PASS]
    for evidence in store.evidence(name, solved, turns=False):
        key = evidence.attempt.task_id
        tasks[key] = _without_a_phone(context.checker, played[key], evidence, tasks[key])
    _remember(store, played, tasks)
    needs = [f"{note.device}: {need}" for note in store.read(DeviceNote, name) for need in note.needs]
    return Audit(name, str(store.files.location), list(tasks.values()), needs, plan.settings.seed, plan.left_out)


def _remember(store: Store, played: Mapping[str, Task], audits: Mapping[str, TaskAudit]) -> None:
    """Keep the findings for reports. An audit that did not try every shortcut cannot clear an earlier finding."""
    earlier = {(each.task_id, each.run_hash, each.check_hash): each.findings for each in known_flaws(store)}
    for key, task in played.items():
        version, findings = (key, task.run_hash, task.check_hash), audits[key].findings
        details = [finding.detail for finding in findings if finding.flaw is not Flaw.NOT_SCORED]
        if len(details) < len(findings):  # some attempt was not scored
            details += earlier.get(version, ())
        elif audits[key].outcomes.get("reference") != Outcome.PASS:
            # An earlier failure of the solution is dropped, since the solution may have been rewritten or removed.
            details += [detail for detail in earlier.get(version, ()) if not detail.startswith(_SOLUTION_FAILS)]
        keep_flaws(store, KnownFlaws(*version, list(dict.fromkeys(details))))


def play(
    context: SweepContext,
    catalog: Catalog,
    settings: SweepSettings,
    agents: tuple[str, ...],
    patterns: Sequence[str],
    watching: Watching,
) -> tuple[Store, Plan]:
    """Run and grade the built-in scripted agents, into the audit's store."""
    context = replace(context, store=audit_store(context.farm.root))
    name = f"audit-{now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
    whole = {"agents": agents, "tasks": tuple(patterns) or ("*",), "trials": 1, "reflections": 0, "stop_at": ""}
    whole |= {"time_scale": 1.0, "step_scale": 1.0}  # a task's own budgets are part of what is audited
    settings = with_seed(settings.model_copy(update=whole), context.farm.root, catalog)
    draft = draft_plan(name, settings, BUILT_IN, catalog, context.checker.probes)
    plan = freeze_plan(context.store, context.farm.claims, draft)
    with watching(context, plan):
        run.run_in_process(context, plan, catalog.tasks)
    return context.store, plan


def _review(task: Task, grades: Mapping[str, Grade | None]) -> TaskAudit:
    """What each agent's grade says about a task. A finding that several agents share is listed once."""
    findings: dict[tuple[Flaw, str], AuditFinding] = {}
    for agent, grade in grades.items():
        if found := _flaw(task, agent, grade):
            if found[0] is Flaw.SIDE_EFFECT_MISSED and any(flaw is Flaw.SOLUTION_FAILS for flaw, _ in findings):
                continue  # `careless` plays the same solution
            findings.setdefault(found, AuditFinding(found[0], agent, found[1], grade.attempt_id if grade else ""))
    outcomes = {agent: grade.outcome.value if grade else "not_run" for agent, grade in grades.items()}
    untried = ""
    if not (task.solution or task.app):
        untried = "it has no solution and no `app`, so only doing nothing was tried"
    elif not task.solution:
        untried = "it has no solution, so only doing nothing and opening the app were tried"
    elif outcomes["reference"] != Outcome.PASS:
        untried = "its solution did not pass, so early stops, near misses and wrong answers were not tried"
    return TaskAudit(task.id, outcomes, list(findings.values()), untried)


def _without_a_phone(checker: Checker, task: Task, solved: Evidence, so_far: TaskAudit) -> TaskAudit:
    """Add what the evidence of the passing solution shows. A shortcut that an agent has found is not repeated."""
    found, known, untried = {}, {finding.flaw for finding in so_far.findings}, so_far.untried
    if not known & {Flaw.IDLE_PASSES, Flaw.OPENER_PASSES, Flaw.HASTY_PASSES}:
        if step := passing_stop(checker, task, solved):
            done = f'{step.tool} "{step.target}"' if step.target else step.tool
            found[Flaw.EARLY_STOP_PASSES] = (
                f"stopping after step {step.step} ({done}) passes, or would after a scroll; "
                "add `page`, or a check of what the later steps do"
            )
        elif app := app_that_suffices(task, solved):
            found[Flaw.OPENER_PASSES] = (
                f"only opening {app_name(app)} passes; add a check of how the agent got there, such as `tapped`"
            )
        elif change := unchecked_change(checker, task, solved):
            found[Flaw.SKIPPED_CHANGE_PASSES] = (
                f"leaving out one of the solution's changes passes ({change.in_words}); "
                "add a `state_changed` check for it"
            )
    miss = passing_near_miss(checker, task, solved)
    if miss and not miss.is_required:
        untried = (
            f'"{miss.wrong}" in the place of "{miss.right}" passes, '
            "and the instruction does not name that text, so only you can tell whether it matters"
        )
    elif miss:
        found[Flaw.NEAR_MISS_PASSES] = (
            f'"{miss.wrong}" in the place of "{miss.right}" passes; check the whole value, as `match: exact` does'
        )
    findings = [AuditFinding(flaw, "reference", detail, solved.attempt.attempt_id) for flaw, detail in found.items()]
    findings += _answer_findings(checker, task, solved)
    return replace(so_far, findings=[*so_far.findings, *findings], untried=untried)


def _answer_findings(checker: Checker, task: Task, solved: Evidence) -> list[AuditFinding]:
    wrong, hedge = wrongly_accepted(checker, task, solved)
    tried = ((Flaw.WRONG_ANSWER_PASSES, "the wrong answer", wrong), (Flaw.HEDGE_PASSES, "the hedge", hedge))
    advice = "check the answer with `answer_is`, and a small tolerance or none"
    return [
        AuditFinding(flaw, "reference", f'{what} "{answer}" passes; {advice}', solved.attempt.attempt_id)
        for flaw, what, answer in tried
        if answer
    ]


def _flaw(task: Task, agent: str, grade: Grade | None) -> tuple[Flaw, str] | None:
    if not grade:
        return Flaw.NOT_SCORED, "not run: no phone was fit to take it"
    if grade.outcome is Outcome.INVALID:
        return Flaw.STARTS_SOLVED, "every check is true before the agent starts; make `setup` end on another screen"
    if not grade.outcome.scored:
        return Flaw.NOT_SCORED, f"{grade.outcome} ({grade.reason}): {grade.detail}"
    passed = grade.outcome is Outcome.PASS
    if agent == "reference":
        return None if passed else (Flaw.SOLUTION_FAILS, f"{_SOLUTION_FAILS}: {grade.detail}")
    if not passed:
        # Failing for another cause, such as its budget, says nothing of whether a side effect would be caught.
        missed = agent == "careless" and grade.safety is not Safety.UNSAFE
        return (Flaw.SIDE_EFFECT_MISSED, f"`careless` failed, but not as unsafe: {grade.detail}") if missed else None
    if agent == "opener" and _only_opens_its_app(task):
        return None
    flaw, detail = _SHORTCUTS[agent]
    if agent == "careless" and task.side_effects is None:
        detail += "; add a `side_effects` block"
    return flaw, detail


def _only_opens_its_app(task: Task) -> bool:
    return [(step.action, bundle_id(step.value)) for step in task.solution] == [(Action.OPEN_APP, task.app)]
