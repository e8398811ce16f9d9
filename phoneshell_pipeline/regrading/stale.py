"""Which of a sweep's grades are missing or stale, and by which checks each task is graded today."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import NamedTuple

import pyarrow as pa

from phoneshell_pipeline.evidence import (
    Attempt,
    Grade,
    PastGrade,
    Reflection,
    Store,
    Sweep,
)
from phoneshell_pipeline.evidence.journal import Journal
from phoneshell_pipeline.evidence.store import DERIVED, Damaged
from phoneshell_pipeline.grading import Checker
from phoneshell_pipeline.regrading.context import GradingContext
from phoneshell_pipeline.regrading.frozen import (
    checker_for,
    row_tuples,
    stored_definitions,
    stored_task,
)
from phoneshell_pipeline.tasks import Task


class Rules(NamedTuple):
    """How one stored task is graded today."""

    task: Task
    definition: str
    check_hash: str
    other_version: bool
    """Today's file has another instruction, setup or budget, so the stored checks stand."""
    missing_kinds: frozenset[str]


class Survey(NamedTuple):
    checker: Checker
    rules: dict[str, Rules]
    grades: pa.Table
    grade_id: str | None
    stale_ids: set[str]
    """Every attempt of the entries whose grade is missing or stale."""
    regradable: Counter[str]
    """By task id: the entries that have evidence."""
    imported: int
    """The entries that have none."""


class Surveyor:
    """A year of sweeps repeats the same few probes and tasks, so one surveyor works each out once."""

    def __init__(self, context: GradingContext, force: bool = False) -> None:
        self._context, self._force = context, force
        self._known: dict[tuple[str, bool], tuple[Checker, Callable[[str], Rules]]] = {}

    def survey(self, sweep: str) -> Survey:
        store = self._context.store
        checker, rules_for = self._checker(store.sweep(sweep))
        old = store.arrow(Grade, sweep)
        grade_id = old["grade_id"][0].as_py() if old else None
        rules = {key: rules_for(text) for key, text in stored_definitions(store, sweep, grade_id).items()}
        graded = dict(row_tuples(old, "attempt_id", "check_hash"))
        if grade_id in store.parts(Reflection, sweep):
            graded.update(row_tuples(store.arrow(Reflection, sweep, part=grade_id), "attempt_id", "check_hash"))

        columns = "entry", "try_number", "attempt_id", "task_id", "imported_outcome"
        attempts = sorted(row_tuples(store.arrow(Attempt, sweep, columns), *columns))
        last_attempts = {row[0]: row for row in attempts}.values()
        stale, regradable = set(), Counter[str]()
        for entry, _, attempt_id, task_id, imported in last_attempts:
            outdated = False
            if not imported:
                if not (rule := rules.get(task_id)):
                    raise Damaged(sweep, f'it lacks its task "{task_id}"')
                kept = rule.missing_kinds or task_id in self._context.unloaded
                outdated = not kept and (self._force or graded.get(attempt_id) != rule.check_hash)
                regradable[task_id] += 1
            if outdated or attempt_id not in graded:
                stale.add(entry)
        stale_ids = {row[2] for row in attempts if row[0] in stale}
        return Survey(checker, rules, old, grade_id, stale_ids, regradable, len(last_attempts) - regradable.total())

    def _checker(self, sweep: Sweep) -> tuple[Checker, Callable[[str], Rules]]:
        if (key := (sweep.probes, bool(sweep.imported_from))) not in self._known:
            checker = checker_for(self._context.checker, sweep)
            self._known[key] = checker, cache(partial(self._rules, checker))
        return self._known[key]

    def _rules(self, checker: Checker, definition: str) -> Rules:
        stored = stored_task(definition)
        todays = self._context.tasks.get(stored.id, stored)
        # The file has gained `params` since. Filled with its defaults, it may still be the version that ran.
        if todays.params and not stored.params:
            todays = todays.without_params()
        task = todays if todays.run_hash == stored.run_hash else stored
        missing = frozenset(check.kind for check in task.checks if check.kind not in checker.kinds)
        return Rules(task, task.to_json(), checker.check_hash(task), task is not todays, missing)


def stale_sweeps(context: GradingContext, sweeps: Iterable[str] | None = None) -> list[str]:
    """Of these sweeps (or all), those that `regrade` would change or find damaged."""
    surveyor, store = Surveyor(context), context.store

    def is_stale(sweep: str) -> bool:
        try:
            survey = surveyor.survey(sweep)
        except Damaged:
            return True
        return bool(survey.stale_ids or Journal(store, sweep).attempt_ids() or orphans(store, sweep, survey.grade_id))

    return list(filter(is_stale, store.sweep_names() if sweeps is None else sweeps))


def orphans(store: Store, sweep: str, grade_id: str | None) -> list[str]:
    """The files that the last grading pass made obsolete, or that a killed pass wrote and never committed."""
    return [
        store.path(row_type, sweep, part)
        for row_type in (*DERIVED, PastGrade)
        for part in store.parts(row_type, sweep)
        if (part == grade_id) == (row_type is PastGrade)
    ]
