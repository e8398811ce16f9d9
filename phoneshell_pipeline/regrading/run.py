"""Bringing a sweep's grades up to date with its evidence and today's checks. No phone is involved."""

import uuid
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import pyarrow as pa

from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.claims import Key, waiting_for
from phoneshell_pipeline.evidence import (
    CheckResult,
    Definition,
    Grade,
    Label,
    Outcome,
    PastGrade,
    Reflection,
    StateChange,
    TableRow,
    current_labels,
)
from phoneshell_pipeline.evidence import rows as codec
from phoneshell_pipeline.evidence.journal import Journal
from phoneshell_pipeline.evidence.store import Damaged, filter_in
from phoneshell_pipeline.evidence.tree_cache import TreeCache
from phoneshell_pipeline.regrading.context import GradingContext
from phoneshell_pipeline.regrading.entries import grade_entry
from phoneshell_pipeline.regrading.frozen import (
    row_tuples,
)
from phoneshell_pipeline.regrading.history import CHECK_COLUMNS, past_grades
from phoneshell_pipeline.regrading.stale import Survey, Surveyor, orphans


@dataclass(frozen=True)
class Flip:
    """An outcome that the current checks change."""

    attempt_id: str
    task_id: str
    agent: str
    before: Outcome
    after: Outcome
    contradicts: Label | None


@dataclass(frozen=True)
class Conflict:
    """A scored outcome that its current label says is wrong, whether or not it has just changed."""

    task_id: str
    agent: str
    outcome: Outcome
    label: Label


@dataclass
class Regrade:
    """What grading did, or in a dry run would do."""

    graded: int = 0
    """Entries graded for the first time."""
    regraded: int = 0
    flips: list[Flip] = field(default_factory=list)
    conflicts: list[Conflict] = field(default_factory=list)
    other_versions: Counter[str] = field(default_factory=Counter)
    """By task id: entries that ran under another instruction, setup or budget, and so keep their stored checks."""
    missing_kinds: Counter[str] = field(default_factory=Counter)
    """By check kind: entries that keep their grade because their stored checks use a kind that the project lacks."""
    not_regradable: int = 0
    """Imported entries that have no evidence."""
    unsettled: Counter[tuple[str, Outcome, str]] = field(default_factory=Counter)
    """By task id, outcome and cause: entries that the checks, this time, could not settle or broke on."""
    damaged: list[str] = field(default_factory=list)
    """With `keep_going`: why a sweep was left as it was."""


def regrade(
    context: GradingContext,
    sweeps: Iterable[str] | None = None,
    dry_run: bool = False,
    force: bool = False,
    keep_going: bool = False,
) -> Regrade:
    """Seal what these sweeps (or all) have captured, and grade exactly the entries that are new or stale.

    `force` recomputes every grade from the raw evidence. `keep_going` gets past a sweep with a damaged file.
    """
    grader = _Grader(context, dry_run, force)
    for sweep in context.store.sweep_names() if sweeps is None else sweeps:
        with waiting_for(context.claims, Key.TABLES.of(sweep)) as claim:
            grader.store = context.store.fenced_by(claim)
            try:
                if not dry_run:
                    Journal(grader.store, sweep).compact()
                grader.grade_sweep(sweep)
            except Damaged as error:
                if not keep_going:
                    raise
                grader.result.damaged.append(str(error))
    return grader.result


class _Grader:
    def __init__(self, context: GradingContext, dry_run: bool, force: bool = False) -> None:
        self.store, self.dry_run, self.force = context.store, dry_run, force
        self.surveyor, self.result = Surveyor(context, force), Regrade()
        self.began_at = now()  # the same in every sweep, so that the history shows them as one re-grade

    def grade_sweep(self, sweep: str) -> None:
        survey = self.surveyor.survey(sweep)
        self.result.not_regradable += survey.imported
        for task_id, count in survey.regradable.items():
            if survey.rules[task_id].other_version:
                self.result.other_versions[task_id] += count
            self.result.missing_kinds.update(dict.fromkeys(survey.rules[task_id].missing_kinds, count))
        grades, grade_id = survey.grades, survey.grade_id
        labels = current_labels(self.store.read(Label, sweep)) if self.store.parts(Label, sweep) else {}
        if survey.stale_ids:
            new, replaced = self._grade(sweep, survey), filter_in(grades, survey.stale_ids)
            fresh = codec.to_arrow(Grade, new.pop(Grade))
            grades = pa.concat_tables([filter_in(grades, survey.stale_ids, keep=False), fresh]).sort_by("entry")
            if not self.dry_run:
                grade_id = self._commit(sweep, survey, new, replaced, grades)
            self._tally(replaced, fresh, labels)
        if not self.dry_run:
            for path in orphans(self.store, sweep, grade_id):
                self.store.files.delete(path)
        if labels:
            self.result.conflicts += [
                Conflict(grade.task_id, grade.agent, grade.outcome, label)
                for grade in codec.from_arrow(Grade, filter_in(grades, labels))
                if (label := _against(labels[grade.attempt_id], grade.outcome))
            ]

    def _grade(self, sweep: str, survey: Survey) -> dict[type[TableRow], list[Any]]:
        new: dict[type[TableRow], list[Any]] = {Grade: [], CheckResult: [], StateChange: [], Reflection: []}
        trees = TreeCache(self.store, sweep, afresh=self.force)
        evidence = self.store.evidence(sweep, survey.stale_ids, turns=False, recall=trees.screen)
        for _, group in groupby(evidence, lambda one: one.attempt.entry):
            attempts = list(group)
            rule = None if attempts[-1].attempt.imported_outcome else survey.rules[attempts[-1].attempt.task_id]
            task, check_hash = (rule.task, rule.check_hash) if rule else (None, "")
            for row in grade_entry(survey.checker, task, check_hash, attempts):
                new[type(row)].append(row)
            grade = new[Grade][-1]
            if grade.outcome is Outcome.UNGRADABLE or grade.reason == "checker_error":
                self.result.unsettled[grade.task_id, grade.outcome, grade.detail] += 1
        if not self.dry_run:
            trees.save()
        return new

    def _tally(self, replaced: pa.Table, fresh: pa.Table, labels: dict[str, Label]) -> None:
        before = dict(row_tuples(replaced, "attempt_id", "outcome"))
        for key, task_id, agent, after in row_tuples(fresh, "attempt_id", "task_id", "agent", "outcome"):
            if key not in before:
                self.result.graded += 1
                continue
            self.result.regraded += 1
            if before[key] != after:
                against = _against(labels.get(key), Outcome(after))
                self.result.flips.append(Flip(key, task_id, agent, Outcome(before[key]), Outcome(after), against))

    def _commit(
        self, sweep: str, survey: Survey, new: dict[type[TableRow], list[Any]], replaced: pa.Table, grades: pa.Table
    ) -> str:
        """Replacing `grades` is the commit. Files written before that have an id that is not current yet."""
        store, grade_id = self.store, uuid.uuid4().hex[:16]
        definitions = [
            Definition(
                sweep=sweep, grade_id=grade_id, task_id=key, run_hash=rule.task.run_hash, definition=rule.definition
            )
            for key, rule in survey.rules.items()
        ]
        store.write(Definition, sweep, definitions, grade_id)
        for row_type, rows in new.items():
            tables = [codec.to_arrow(row_type, rows)] if rows else []
            if len(replaced) < len(survey.grades) and survey.grade_id in store.parts(row_type, sweep):
                tables.insert(
                    0, filter_in(store.arrow(row_type, sweep, part=survey.grade_id), survey.stale_ids, keep=False)
                )
            if tables:
                store.write(
                    row_type, sweep, codec.with_column(pa.concat_tables(tables), "grade_id", grade_id), grade_id
                )
        if replaced and survey.grade_id:
            checks = store.arrow(CheckResult, sweep, CHECK_COLUMNS, survey.grade_id)
            store.write(PastGrade, sweep, past_grades(replaced, checks, self.began_at), survey.grade_id)
        elif survey.grade_id:  # or rows that a killed pass left in `grade_history` would count as history
            store.files.delete(store.path(PastGrade, sweep, survey.grade_id))
        store.write(Grade, sweep, codec.with_column(grades, "grade_id", grade_id))
        return grade_id


def _against(label: Label | None, outcome: Outcome) -> Label | None:
    return label if label and outcome.scored and label.verdict.outcome not in (None, outcome) else None
