"""Putting a draft among a project's task files: as a new task, or as the solution of the task that was run."""

import re
from dataclasses import dataclass
from pathlib import Path

import pydantic

from phoneshell_pipeline.authoring.draft import Draft, draft_task, solution_of, without_leaving
from phoneshell_pipeline.authoring.owners_data import owners_data
from phoneshell_pipeline.authoring.task_file import as_file, with_solution
from phoneshell_pipeline.base.text import shown_path
from phoneshell_pipeline.base.yaml import Name
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence import Evidence, Grade, Outcome, Store, SweepTask, sweep_of
from phoneshell_pipeline.grading import Checker
from phoneshell_pipeline.grading.answer_checks import KINDS as ANSWER_KINDS
from phoneshell_pipeline.regrading.frozen import checker_for, graded_tasks, instance_of
from phoneshell_pipeline.tasks import Catalog, Task
from phoneshell_pipeline.tasks.catalog import PRIVATE, PUBLIC

_WORDS_IN_AN_ID = 5


def latest_pass(store: Store, task: Task) -> str:
    """The id of a passing attempt, from the latest sweep in which this version of the task has one."""
    older = ""
    for sweep in reversed(store.sweeps()):
        for grade in store.read(Grade, sweep.sweep):
            if grade.task_id == task.id and grade.outcome is Outcome.PASS and grade.regradable:
                if grade.run_hash == task.run_hash:
                    return grade.attempt_id
                older = older or grade.attempt_id
    if older:
        raise InputError(
            f"{task.id} has not passed since its instruction, setup or budgets were edited; "
            f"run it again, or name {older} if its steps still do the task"
        )
    raise InputError(f"no sweep has a PASS of {task.id} with its steps; run an agent on it in a sweep first")


@dataclass(frozen=True)
class TaskWriter:
    root: Path
    catalog: Catalog
    checker: Checker

    def check_new_id(self, task_id: str) -> None:
        try:
            pydantic.TypeAdapter(Name).validate_python(task_id)
        except pydantic.ValidationError:
            message = f'"{task_id}" cannot be an id; use letters, digits, dots, dashes and underscores'
            raise InputError(message) from None
        if task_id.casefold() in self._taken():
            raise InputError(f'there is a task "{task_id}" already; choose another id')

    def new_id_for(self, instruction: str) -> str:
        stem = "_".join(re.findall(r"[a-z0-9]{1,12}", instruction.lower())[:_WORDS_IN_AN_ID]) or "recorded"
        taken = self._taken()
        return next(name for name in (stem, *(f"{stem}_{n}" for n in range(2, len(taken) + 3))) if name not in taken)

    def write(self, draft: Draft) -> Path:
        folder = self.root / (PRIVATE if draft.private else PUBLIC)
        folder.mkdir(exist_ok=True)
        with (path := folder / f"{draft.task.id}.yaml").open("x", encoding="utf-8") as file:
            file.write(as_file(draft.task, [f"Look at this: {doubt}" for doubt in draft.doubts]))
        return path

    def from_attempt(self, store: Store, attempt_id: str, new_id: str | None) -> tuple[str, Path]:
        """The id and the file of the task that was written. Without `new_id`, that is the attempt's own task."""
        sweep, evidence = sweep_of(attempt_id), store.evidence_of(attempt_id)
        if [grade.outcome for grade in store.read(Grade, sweep, [attempt_id])] != [Outcome.PASS]:
            raise InputError(f"{attempt_id} did not pass, so it cannot give a solution; name an attempt that passed")
        if not evidence.final:
            raise InputError(f"{attempt_id} was imported without its steps and screens; name an attempt that has them")
        ran = instance_of(graded_tasks(store, sweep)[evidence.attempt.task_id], evidence.attempt)
        answer = evidence.attempt.answer if any(check.kind in ANSWER_KINDS for check in ran.checks) else ""
        if not new_id:
            return ran.id, self._add_solution(ran, evidence, answer)
        checker = checker_for(self.checker, store.sweep(sweep))
        private = any(row.private and row.task_id == ran.id for row in store.read(SweepTask, sweep))
        private |= ran.id in self.catalog.tasks and self.catalog.is_private(ran.id)
        draft = draft_task(checker, evidence, new_id, ran.instruction, answer, ran)
        return new_id, self.write(draft._replace(private=draft.private or private))

    def _add_solution(self, ran: Task, evidence: Evidence, answer: str) -> Path:
        (task,) = self.catalog.select([ran.id])
        path = self.catalog.sources[task.id].path
        if task.solution:
            raise InputError(f"{shown_path(path)} has a solution already; remove it, or give an ID for a new task")
        steps, doubts = solution_of(evidence, answer)
        if all(check.kind == "state_changed" for check in task.checks):
            steps = without_leaving(steps)
        doubts += owners_data(evidence, self.checker.state(evidence), ran.fixtures, steps, ())
        comments = [f"Drafted from {evidence.attempt.attempt_id}.", *(f"Look at this: {doubt}" for doubt in doubts)]
        try:
            with_solution(path, [step.filled(ran.generalise) for step in steps], comments, self.checker).apply()
        except ValueError as error:
            raise InputError(f"{shown_path(path)}: {error}") from None
        return path

    def _taken(self) -> set[str]:
        stems = {path.stem for folder in (PUBLIC, PRIVATE) for path in (self.root / folder).glob("*")}
        broken = (file.task_id for file in self.catalog.broken)
        return {name.casefold() for name in (*self.catalog.tasks, *broken, *stems)}
