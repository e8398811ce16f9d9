"""Finding a stored attempt of a task's solution, and the `side_effects` rules that allow what it changed."""

from collections.abc import Iterable
from dataclasses import dataclass

import orjson

from phoneshell_pipeline.authoring.changed_rows import changed_rows
from phoneshell_pipeline.evidence import Evidence, Grade, Store, SweepTask
from phoneshell_pipeline.grading import Checker
from phoneshell_pipeline.grading.state import State
from phoneshell_pipeline.regrading.frozen import checker_for, stored_task
from phoneshell_pipeline.tasks import ChangeKind, SideEffects, Task

AGENT = "reference"


@dataclass(frozen=True)
class Solved:
    """An attempt in which the current solution completed the current task, with complete snapshots."""

    evidence: Evidence
    checker: Checker
    state: State

    def rules(self) -> SideEffects:
        """Allow what it changed. An added row is named by its key, since the agent may be free to choose the rest."""
        rows = changed_rows(self.state, self.evidence, by_key=[ChangeKind.ADDED, ChangeKind.REMOVED])
        return SideEffects(allow=tuple(row.allowance(count) for row, count in rows.items()))

    def broken_by(self, task: Task, rules: SideEffects) -> tuple[str, ...]:
        return self.checker.grade(task.model_copy(update={"side_effects": rules}), self.evidence).broken_rules


def _solution(task: Task) -> object:
    """The solution as it is written in the file, before parameters are filled in."""
    return (task.template and task.template.written.get("solution")) or task.solution


def find_solved(stores: Iterable[Store], checker: Checker, tasks: Iterable[Task]) -> dict[str, Solved]:
    """The latest `Solved` attempt of each task that has one. An attempt on a real phone is preferred."""
    wanted = {task.id: task for task in tasks if task.solution}
    found: dict[str, Solved] = {}
    sweeps = [(sweep, store) for store in stores for sweep in store.sweeps()] if wanted else []
    for sweep, store in sorted(sweeps, key=lambda pair: pair[0].created_at, reverse=True):
        spec = orjson.loads(sweep.agents).get(AGENT, {})
        if sweep.imported_from or (spec.get("provider"), spec.get("script", AGENT)) != ("scripted", AGENT):
            continue
        grades = [
            grade
            for grade in store.read(Grade, sweep.sweep)
            if (grade.agent == AGENT and grade.completed and (task := wanted.get(grade.task_id)))
            and grade.run_hash == task.run_hash
            and (task.id not in found or found[task.id].evidence.attempt.simulated > grade.simulated)
        ]
        if not grades:
            continue
        own = checker_for(checker, sweep)
        definitions = {row.task_id: row.definition for row in store.read(SweepTask, sweep.sweep)}
        played = [
            g.attempt_id
            for g in grades
            if _solution(stored_task(definitions[g.task_id])) == _solution(wanted[g.task_id])
        ]
        for evidence in store.evidence(sweep.sweep, played, turns=False):
            attempt, state = evidence.attempt, State(own.probes, evidence, {})
            better = (
                attempt.task_id not in found or found[attempt.task_id].evidence.attempt.simulated > attempt.simulated
            )
            if better and not any(diff.gap for diff in state.diffs.values()):
                found[attempt.task_id] = Solved(evidence, own, state)
    return found
