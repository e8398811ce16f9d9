"""Proposing a task's `side_effects` block: by asking a model, or from what its reference solution changed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import orjson
import pydantic

from phoneshell_pipeline.agents import AgentFault, AgentSpec
from phoneshell_pipeline.authoring.audit import audit_store
from phoneshell_pipeline.authoring.solutions import Solved, find_solved
from phoneshell_pipeline.authoring.task_file import Edit, edit
from phoneshell_pipeline.base.hashing import digest
from phoneshell_pipeline.evidence import Grade, Store
from phoneshell_pipeline.grading import Checker
from phoneshell_pipeline.judge import prompts
from phoneshell_pipeline.judge.client import Exchange, Judge, JudgeUsage, as_data
from phoneshell_pipeline.judge.marks import Sentence
from phoneshell_pipeline.probes import Probe
from phoneshell_pipeline.probes.probe import Field
from phoneshell_pipeline.regrading.frozen import instance_of
from phoneshell_pipeline.screen import fold
from phoneshell_pipeline.tasks import Action, Catalog, SideEffects, Task

Play = Callable[[Sequence[str]], Sequence[Grade]]
"""Runs the solutions of these tasks on the phones, into the audit's store."""

_REASONS = pydantic.TypeAdapter(list[Sentence])
_ONE_DRAW = "it was drafted from one draw of the task's `params`; try others with `tasks audit --seed N`"


@dataclass(frozen=True)
class RubricContext:
    root: Path
    store: Store
    checker: Checker
    catalog: Catalog


@dataclass(frozen=True)
class Proposal:
    """A proposed block for one task: either an `edit` that passes lint, or a `problem`."""

    task_id: str
    source: str = ""
    """The model, or the attempt whose changes it allows."""
    rules: SideEffects | None = None
    edit: Edit | None = None
    notes: tuple[str, ...] = ()
    problem: str = ""
    cost_usd: float | None = 0.0
    written: bool = False

    def write(self) -> "Proposal":
        if not self.edit or self.edit.after == self.edit.before:
            return self
        try:
            self.edit.apply()
        except (ValueError, OSError) as error:
            return replace(self, problem=f"not written: {error}")
        return replace(self, written=True)


def from_solutions(context: RubricContext, tasks: Sequence[Task], play: Play) -> Iterator[Proposal]:
    solved, grades = _solved(context, tasks), {}
    if unplayed := [task for task in tasks if task.solution and task.id not in solved]:
        grades = {grade.task_id: grade for grade in play([task.id for task in unplayed])}
        solved |= _solved(context, unplayed)
    for task in tasks:
        if not (found := solved.get(task.id)):
            yield Proposal(task.id, problem=_why_unsolved(task, grades.get(task.id)))
            continue
        attempt, rules = found.evidence.attempt, found.rules()
        task = instance_of(task, attempt)
        if task.side_effects:  # a solution shows what may change, and nothing of what must not be tapped
            rules = rules.model_copy(update={"never_tap": task.side_effects.never_tap})
        notes = [f"no probe covers {app}, so the block cannot see changes there" for app in found.state.unobserved]
        notes += ["the solution ran on a simulated phone; a real one may word its rows otherwise"] * attempt.simulated
        notes += [_ONE_DRAW] * bool(task.params)
        try:
            yield Proposal(task.id, attempt.attempt_id, rules, _edit(context, task, rules, (), found), tuple(notes))
        except ValueError as error:
            yield Proposal(task.id, attempt.attempt_id, problem=str(error))


def from_model(
    context: RubricContext,
    tasks: Sequence[Task],
    spec: AgentSpec,
    max_spend_usd: float | None = None,
    again: bool = False,
) -> Iterator[Proposal]:
    """Replies are cached by question, so that `--write` applies the same diff that an earlier run showed."""
    spent: list[float] = []

    def spend(usd: float) -> float:
        spent.append(usd)
        return sum(spent)

    judge = Judge(spec, spend, max_spend_usd)
    solved = _solved(context, tasks)
    for task in tasks:
        record = JudgeUsage()
        try:
            proposal = _ask(context, task, solved.get(task.id), judge, record, again)
        except AgentFault as fault:
            proposal = Proposal(task.id, spec.model, problem=str(fault))
        yield replace(proposal, cost_usd=record.cost_usd)


def _ask(
    context: RubricContext, task: Task, solved: Solved | None, judge: Judge, record: JudgeUsage, again: bool
) -> Proposal:
    probes = context.checker.probes
    task = instance_of(task, solved.evidence.attempt) if solved else task
    question = _question(task, probes)
    kept = context.root / "var" / "rubrics" / f"{digest([judge.identity, prompts.SIDE_EFFECTS, question])}.json"

    def read(reply: dict[str, Any]) -> Proposal:
        if "allow" not in reply:  # else a reply about something else would forbid every change
            raise ValueError('"allow" is missing')
        block = {key: value for key, value in reply.items() if key != "must_not"}
        rules = SideEffects.model_validate(block, context={"probes": probes})
        reasons = _REASONS.validate_python(reply.get("must_not") or [])[:8]
        change = _edit(context, task, rules, [reason for reason in reasons if reason], solved)
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_bytes(orjson.dumps(reply))
        watched = {probe.app for probe in probes.values()}
        notes = [f"no probe covers {app}, so only never_tap applies there" for app in task.apps if app not in watched]
        notes += (
            [] if solved else ["no run of a solution is stored, so the block was not tested against a correct attempt"]
        )
        notes += [_ONE_DRAW] * bool(task.params)
        return Proposal(task.id, judge.spec.model, rules, change, tuple(notes))

    if not again:
        with suppress(FileNotFoundError, ValueError):
            return read(orjson.loads(kept.read_bytes()))
    exchange = Exchange(judge, record, "side effects", prompts.SIDE_EFFECTS)
    exchange.add_user(question)
    return exchange.ask_for(read)


def _values(ways: Sequence[Field]) -> str:
    named = ", ".join(dict.fromkeys(value for way in ways for value in (*way.values, way.default) if value))
    if all(way.values for way in ways):
        return f"one of: {named}"
    return "a time, such as 7:30 PM" if ways[0].time else f"text, such as: {named}" if named else "text"


def _question(task: Task, probes: Mapping[str, Probe]) -> str:
    described = [
        {
            "probe": name,
            "app": probe.app,
            "key": probe.key,
            "fields": {field: _values(ways) for field, ways in probe.fields.items()},
        }
        | ({"fixed_rows": fixed} if (fixed := [row for page in probe.pages.values() for row in page.expect]) else {})
        for name, probe in probes.items()
    ]
    parts = [f"The task:\n{task.instruction}", f"The probes:\n{as_data(*described)}"]
    if task.fixtures:
        parts.append(f"Rows that are there at the start:\n{as_data(*(one.model_dump() for one in task.fixtures))}")
    return "\n\n".join(parts)


def _edit(
    context: RubricContext, task: Task, rules: SideEffects, comments: Sequence[str], solved: Solved | None
) -> Edit:
    """Raises `ValueError` for rules that do not lint, or that every correct attempt would break."""
    tapped = {fold(step.value) for step in task.solution if step.action is Action.TAP}
    broken = [f'it taps "{label}"' for label in rules.never_tap if fold(label) in tapped]
    if broken := broken or list(solved.broken_by(task, rules) if solved else ()):
        raise ValueError(f"the task's own solution would break these rules ({broken[0]})")
    allowed = {rule.probe for rule in rules.allow}
    for check in task.checks:
        if check.kind != "state_changed" or check.negate or check.count == 0 or check.probe in allowed:
            continue
        if not any(check.change in (None, kind) for kind in context.checker.probes[check.probe].harmless):
            raise ValueError(f"the task needs a change in {check.probe}, and no rule allows one")
    return edit(context.catalog.sources[task.id].path, _for_any_draw(task, rules), comments, context.checker)


def _for_any_draw(task: Task, rules: SideEffects) -> SideEffects:
    allow = [
        rule.model_copy(update={"row": {k: task.generalise(v) for k, v in rule.row.items()}}) for rule in rules.allow
    ]
    return rules.model_copy(update={"allow": tuple(allow), "never_tap": tuple(map(task.generalise, rules.never_tap))})


def _solved(context: RubricContext, tasks: Sequence[Task]) -> dict[str, Solved]:
    return find_solved([context.store, audit_store(context.root)], context.checker, tasks)


def _why_unsolved(task: Task, grade: Grade | None) -> str:
    if not task.solution:
        return "it has no solution to draft from; write one, or ask a model with --agent NAME"
    if not grade:
        return "no phone was fit to run its solution; `phoneshell-pipeline devices doctor` says why"
    if grade.completed:
        return f"a snapshot of its solution's run, {grade.attempt_id}, is incomplete; run this again"
    return f"its solution does not complete it ({grade.outcome}: {grade.detail}); fix that first"
