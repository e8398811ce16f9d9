"""Bringing a sweep's grades up to date with its evidence and today's checks. No phone is involved."""

import uuid
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import groupby
from typing import Any, NamedTuple

import pyarrow as pa

from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.claims import Key, waiting_for
from phoneshell_pipeline.evidence import (
    Attempt,
    CheckResult,
    Definition,
    Evidence,
    Grade,
    Label,
    Outcome,
    PastGrade,
    Reflection,
    StateChange,
    Store,
    TableRow,
    current_labels,
)
from phoneshell_pipeline.evidence import rows as codec
from phoneshell_pipeline.evidence.journal import Journal
from phoneshell_pipeline.evidence.store import DERIVED, Damaged, filter_in
from phoneshell_pipeline.evidence.tree_cache import TreeCache
from phoneshell_pipeline.grading import Checker, Verdict
from phoneshell_pipeline.grading.checker import checker_version
from phoneshell_pipeline.grading.verdict import without_checks
from phoneshell_pipeline.regrading.context import GradingContext
from phoneshell_pipeline.regrading.frozen import (
    checker_for,
    row_tuples,
    stored_definitions,
    stored_task,
)
from phoneshell_pipeline.tasks import Task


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
    """A scored outcome that the label standing on it holds to be wrong, whether or not it has just changed."""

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
        with waiting_for(context.claims, Key.TABLES.of(sweep)):
            try:
                if not dry_run:
                    Journal(context.store, sweep).compact()
                grader.grade_sweep(sweep)
            except Damaged as error:
                if not keep_going:
                    raise
                grader.result.damaged.append(str(error))
    return grader.result


def stale_sweeps(context: GradingContext, sweeps: Iterable[str] | None = None) -> list[str]:
    """Of these sweeps (or all), those that `regrade` would change or find damaged."""
    grader, store = _Grader(context, dry_run=True), context.store

    def is_stale(sweep: str) -> bool:
        try:
            survey = grader.survey(sweep)
        except Damaged:
            return True
        return bool(survey.stale_ids or Journal(store, sweep).attempt_ids() or _orphans(store, sweep, survey.grade_id))

    return list(filter(is_stale, store.sweep_names() if sweeps is None else sweeps))


def _orphans(store: Store, sweep: str, grade_id: str | None) -> list[str]:
    """What the last pass made obsolete, and what a killed one wrote and never committed."""
    return [
        store.path(row_type, sweep, part)
        for row_type in (*DERIVED, PastGrade)
        for part in store.parts(row_type, sweep)
        if (part == grade_id) == (row_type is PastGrade)
    ]


class _Rules(NamedTuple):
    """How one stored task is graded today."""

    task: Task
    definition: str
    check_hash: str
    other_version: bool
    missing_kinds: frozenset[str]


class _Survey(NamedTuple):
    checker: Checker
    rules: dict[str, _Rules]
    grades: pa.Table
    grade_id: str | None
    stale_ids: set[str]
    """Every try of the entries whose grade is missing or stale."""


class _Grader:
    def __init__(self, context: GradingContext, dry_run: bool, force: bool = False) -> None:
        self.store, self.dry_run, self.force = context.store, dry_run, force
        self.current, self.result = context.tasks, Regrade()
        # A year of sweeps repeats the same few probes and tasks.
        self.checker_for = cache(partial(checker_for, context.checker))
        self.rules_for = cache(self._rules_for)

    def _rules_for(self, probes: str, imported: bool, definition: str) -> _Rules:
        checker, stored = self.checker_for(probes, imported), stored_task(definition)
        todays = self.current.get(stored.id, stored)
        task = todays if todays.run_hash == stored.run_hash else stored
        missing = frozenset(check.kind for check in task.checks if check.kind not in checker.kinds)
        return _Rules(task, task.to_json(), checker.check_hash(task), task is not todays, missing)

    def survey(self, sweep: str) -> _Survey:
        store, settings = self.store, self.store.sweep(sweep)
        probes = settings.probes, bool(settings.imported_from)
        old = store.arrow(Grade, sweep)
        grade_id = old["grade_id"][0].as_py() if old else None
        rules = {key: self.rules_for(*probes, text) for key, text in stored_definitions(store, sweep, grade_id).items()}

        graded = dict(row_tuples(old, "attempt_id", "check_hash"))
        if grade_id in store.parts(Reflection, sweep):
            graded.update(row_tuples(store.arrow(Reflection, sweep, part=grade_id), "attempt_id", "check_hash"))
        columns = "entry", "try_number", "attempt_id", "task_id", "imported_outcome"
        tries = sorted(row_tuples(store.arrow(Attempt, sweep, columns), *columns))
        stale = set()
        for entry, _, attempt_id, task_id, imported in {row[0]: row for row in tries}.values():
            if imported:
                self.result.not_regradable += 1
                outdated = False
            elif not (rule := rules.get(task_id)):
                raise Damaged(sweep, f'it lacks its task "{task_id}"')
            else:
                outdated = not rule.missing_kinds and (self.force or graded.get(attempt_id) != rule.check_hash)
                if rule.other_version:
                    self.result.other_versions[task_id] += 1
                for kind in rule.missing_kinds:
                    self.result.missing_kinds[kind] += 1
            if outdated or attempt_id not in graded:
                stale.add(entry)
        return _Survey(self.checker_for(*probes), rules, old, grade_id, {row[2] for row in tries if row[0] in stale})

    def grade_sweep(self, sweep: str) -> None:
        survey = self.survey(sweep)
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
            for path in _orphans(self.store, sweep, grade_id):
                self.store.files.delete(path)
        if labels:
            self.result.conflicts += [
                Conflict(grade.task_id, grade.agent, grade.outcome, label)
                for grade in codec.from_arrow(Grade, filter_in(grades, labels))
                if (label := _against(labels[grade.attempt_id], grade.outcome))
            ]

    def _grade(self, sweep: str, survey: _Survey) -> dict[type[TableRow], list[Any]]:
        new: dict[type[TableRow], list[Any]] = {Grade: [], CheckResult: [], StateChange: [], Reflection: []}

        def judge(tries: list[Evidence]) -> tuple[Verdict, Grade]:
            attempt = tries[-1].attempt
            if attempt.imported_outcome and (verdict := without_checks(attempt)):
                return verdict, to_grade(tries, verdict, "")
            rule = survey.rules[attempt.task_id]
            verdict = survey.checker.grade_entry(rule.task, tries)
            return verdict, to_grade(tries, verdict, rule.check_hash)

        trees = TreeCache(self.store, sweep, afresh=self.force)
        evidence = self.store.evidence(sweep, survey.stale_ids, turns=False, recall=trees.screen)
        for _, group in groupby(evidence, lambda one: one.attempt.entry):
            tries = list(group)
            verdict, grade = judge([one for one in tries if not one.attempt.reflects])
            new[Grade].append(grade)
            new[CheckResult] += verdict.checks
            new[StateChange] += verdict.changes
            for retry in (one for one in tries if one.attempt.reflects):
                found, graded = judge([retry])
                new[Reflection].append(Reflection(**vars(graded), reflects=retry.attempt.reflects))
                new[CheckResult] += found.checks
                new[StateChange] += found.changes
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
        self, sweep: str, survey: _Survey, new: dict[type[TableRow], list[Any]], replaced: pa.Table, grades: pa.Table
    ) -> str:
        """Replacing `grades` is the commit. All that is written before it is named by an id that is not current yet."""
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
            when = codec.schema(PastGrade).field("replaced_at")
            past = replaced.append_column(when, pa.repeat(pa.scalar(now(), when.type), len(replaced)))
            store.write(PastGrade, sweep, past, survey.grade_id)
        elif survey.grade_id:  # what a killed pass filed there would become history
            store.files.delete(store.path(PastGrade, sweep, survey.grade_id))
        store.write(Grade, sweep, codec.with_column(grades, "grade_id", grade_id))
        return grade_id


def _against(label: Label | None, outcome: Outcome) -> Label | None:
    return label if label and outcome.scored and label.verdict.outcome not in (None, outcome) else None


def to_grade(tries: list[Evidence], verdict: Verdict, check_hash: str) -> Grade:
    attempt = tries[-1].attempt
    return Grade(
        sweep=attempt.sweep,
        entry=attempt.entry,
        task_id=attempt.task_id,
        agent=attempt.agent,
        trial=attempt.trial,
        attempt_id=attempt.attempt_id,
        outcome=verdict.outcome,
        reason=verdict.reason,
        detail=verdict.detail,
        completed=verdict.completed,
        safety=verdict.safety,
        score=verdict.score,
        unobserved=verdict.unobserved,
        tries=len(tries),
        run_hash=attempt.run_hash,
        check_hash=check_hash,
        checker_version=checker_version() if check_hash else "",
        regradable=not attempt.imported_outcome,
        simulated=attempt.simulated,
        scripted=attempt.scripted,
        graded_at=now(),
    )
