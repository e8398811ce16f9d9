"""Bringing a sweep's grades up to date with its evidence and today's checks. No phone is involved."""

import uuid
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import orjson
import pyarrow as pa

from phoneshell_pipeline.claims import waiting_for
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
    Row,
    StateChange,
    Store,
    SweepTask,
    current_labels,
    now,
)
from phoneshell_pipeline.evidence import rows as codec
from phoneshell_pipeline.evidence.journal import Journal
from phoneshell_pipeline.evidence.store import DERIVED, among
from phoneshell_pipeline.grading import Checker, Verdict
from phoneshell_pipeline.grading.checker import checker_version
from phoneshell_pipeline.grading.verdict import without_checks
from phoneshell_pipeline.probes import Probe
from phoneshell_pipeline.project import Project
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


@dataclass
class Regrade:
    """What grading did, or in a dry run would do."""

    graded: int = 0
    """Entries graded for the first time."""
    regraded: int = 0
    flips: list[Flip] = field(default_factory=list)
    other_versions: dict[str, int] = field(default_factory=dict)
    """By task id: entries that ran under another instruction, setup or budget, and so keep their stored checks."""


def regrade(project: Project, sweeps: Iterable[str] | None = None, dry_run: bool = False) -> Regrade:
    """Seal what these sweeps (or all) have captured, and grade exactly the entries that are new or stale."""
    grader = _Grader(project, dry_run)
    for sweep in project.store.sweep_names() if sweeps is None else sweeps:
        with waiting_for(project.claims, f"tables/{sweep}"):
            if not dry_run:
                Journal(project.store, sweep).compact()
            grader.grade_sweep(sweep)
    return grader.result


def stale_sweeps(project: Project) -> list[str]:
    """The sweeps with a try that is not sealed, not graded, or graded under other checks than today's."""
    grader, store = _Grader(project, dry_run=True), project.store
    return [name for name in store.sweep_names() if Journal(store, name).attempt_ids() or grader.survey(name).stale_ids]


@lru_cache(maxsize=1024)
def stored_task(definition: str) -> Task:
    return Task.model_validate_json(definition)


def graded_tasks(store: Store, sweep: str) -> dict[str, Task]:
    """A sweep's tasks with the checks that its current grades rest on."""
    columns = ["task_id", "definition"]
    rows = store.arrow(Definition, sweep, columns) or store.arrow(SweepTask, sweep, columns)
    return {row["task_id"]: stored_task(row["definition"]) for row in rows.to_pylist()}


def checker_for(project_checker: Checker, stored_probes: str) -> Checker:
    """The probes that took a sweep's snapshots, with today's row rules where the project still has them."""
    probes = [Probe.model_validate(data) for data in orjson.loads(stored_probes)]
    return replace(project_checker, probes={p.name: project_checker.probes.get(p.name, p) for p in probes})


class _Survey(NamedTuple):
    checker: Checker
    tasks: dict[str, Task]
    check_hashes: dict[str, str]
    grades: pa.Table
    stale_ids: set[str]
    """Every try of the entries whose grade is missing or stale."""


class _Grader:
    def __init__(self, project: Project, dry_run: bool) -> None:
        self.store, self.dry_run = project.store, dry_run
        self.current = project.catalog.tasks
        self.checker_for = lru_cache(lambda probes: checker_for(project.checker, probes))
        self.result = Regrade()

    def survey(self, sweep: str) -> _Survey:
        store, checker = self.store, self.checker_for(self.store.sweep(sweep).probes)
        tasks = graded_tasks(store, sweep)
        outdated = {key for key, task in tasks.items() if self.current.get(key, task).run_hash != task.run_hash}
        tasks = {key: task if key in outdated else self.current.get(key, task) for key, task in tasks.items()}
        hashes = {key: checker.check_hash(task) for key, task in tasks.items()}

        old = store.arrow(Grade, sweep)
        graded = {
            pair
            for table in (old, store.arrow(Reflection, sweep))
            for pair in zip(table["attempt_id"].to_pylist(), table["check_hash"].to_pylist(), strict=True)
        }
        tries: dict[int, list[str]] = {}
        stale: dict[int, bool] = {}
        columns = ["entry", "attempt_id", "task_id", "imported_outcome", "try_number"]
        for row in store.arrow(Attempt, sweep, columns).sort_by("try_number").to_pylist():
            tries.setdefault(row["entry"], []).append(row["attempt_id"])
            check_hash = "" if row["imported_outcome"] else hashes[row["task_id"]]
            stale[row["entry"]] = (row["attempt_id"], check_hash) not in graded
        for task_id in among(old, outdated, "task_id")["task_id"].to_pylist():
            self.result.other_versions[task_id] = self.result.other_versions.get(task_id, 0) + 1
        ids = {attempt_id for entry, is_stale in stale.items() if is_stale for attempt_id in tries[entry]}
        return _Survey(checker, tasks, hashes, old, ids)

    def grade_sweep(self, sweep: str) -> None:
        store = self.store
        checker, tasks, hashes, old, ids = self.survey(sweep)
        if not ids:
            return self._drop_orphans(sweep, store.grade_id(sweep))

        new: dict[type[Row], list[Row]] = {Grade: [], CheckResult: [], StateChange: [], Reflection: []}
        replaced = {grade.entry: grade for grade in codec.from_arrow(Grade, among(old, ids))}
        labels = current_labels(store.read(Label, sweep))
        for entry, group in groupby(store.evidence(sweep, ids, turns=False), lambda evidence: evidence.attempt.entry):
            evidence = []
            for one in group:
                if not one.attempt.reflects:
                    evidence.append(one)
                    continue
                again = checker.grade(tasks[one.attempt.task_id], one)
                row = vars(to_grade([one], again, hashes[one.attempt.task_id]))
                new[Reflection].append(Reflection(**row, reflects=one.attempt.reflects))
            attempt = evidence[-1].attempt
            if attempt.imported_outcome and (verdict := without_checks(attempt)):
                grade = to_grade(evidence, verdict, "")
            else:
                verdict = checker.grade_entry(tasks[attempt.task_id], evidence)
                grade = to_grade(evidence, verdict, hashes[attempt.task_id])
            new[Grade].append(grade)
            new[CheckResult] += verdict.checks
            new[StateChange] += verdict.changes
            self._tally(replaced.get(entry), grade, labels.get(grade.attempt_id))
        if not self.dry_run:
            self._commit(sweep, ids, new, tasks, list(replaced.values()))
        return None

    def _tally(self, before: Grade | None, after: Grade, label: Label | None) -> None:
        if not before or before.attempt_id != after.attempt_id:
            self.result.graded += 1
            return
        self.result.regraded += 1
        if before.outcome is not after.outcome:
            against = label if label and label.verdict.outcome not in (None, after.outcome) else None
            self.result.flips.append(
                Flip(after.attempt_id, after.task_id, after.agent, before.outcome, after.outcome, against)
            )

    def _commit(
        self, sweep: str, ids: set[str], new: dict[type[Row], list[Row]], tasks: dict[str, Task], replaced: list[Grade]
    ) -> None:
        """Replacing `grades` is the commit. All that is written before it is named by an id that is not current yet."""
        store, grade_id = self.store, uuid.uuid4().hex[:16]

        def merged(row_type: type[Row]) -> pa.Table:
            kept = among(store.arrow(row_type, sweep), ids, keep=False)
            table = pa.concat_tables([kept, codec.to_arrow(row_type, new[row_type])])
            return table.set_column(table.column_names.index("grade_id"), "grade_id", pa.repeat(grade_id, len(table)))

        definitions = [
            Definition(sweep=sweep, grade_id=grade_id, task_id=key, run_hash=task.run_hash, definition=task.to_json())
            for key, task in tasks.items()
        ]
        store.write(Definition, sweep, definitions, grade_id)
        for row_type in (CheckResult, StateChange, Reflection):
            if len(table := merged(row_type)):
                store.write(row_type, sweep, table, grade_id)
        if replaced:
            past = [PastGrade(**vars(grade), replaced_at=now()) for grade in replaced]
            store.write(PastGrade, sweep, past, replaced[0].grade_id)
        store.write(Grade, sweep, merged(Grade).sort_by("entry"))
        self._drop_orphans(sweep, grade_id)

    def _drop_orphans(self, sweep: str, grade_id: str | None) -> None:
        """Remove what the last pass made obsolete, and what a killed one wrote and never committed."""
        if self.dry_run:
            return
        for row_type in (*DERIVED, PastGrade):
            for part in self.store.parts(row_type, sweep):
                if (part == grade_id) == (row_type is PastGrade):
                    self.store.files.delete(self.store.path(row_type, sweep, part))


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
