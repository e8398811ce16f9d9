"""All that ranking needs of each attempt, in one row. Finding clues is slow, so each sweep's rows are cached."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Annotated, TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from phoneshell_pipeline.base.hashing import digest
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence import (
    CheckResult,
    Evidence,
    Grade,
    Outcome,
    PastGrade,
    Safety,
    StateChange,
    StopReason,
    Store,
    TableRow,
)
from phoneshell_pipeline.evidence import rows as codec
from phoneshell_pipeline.evidence.budgets import budget_scale
from phoneshell_pipeline.evidence.records import AttemptId, TaskId
from phoneshell_pipeline.evidence.store import filter_in
from phoneshell_pipeline.grading import Checker
from phoneshell_pipeline.regrading.frozen import checker_for, graded_tasks, instance_of
from phoneshell_pipeline.review import clues
from phoneshell_pipeline.review.clues import HINT, PROOF, Reason
from phoneshell_pipeline.tasks import Task

D = TypeVar("D", CheckResult, StateChange)


@dataclass(frozen=True, kw_only=True)
class Case(TableRow):
    """A scored or ungradable attempt and its clues. The table is a cache: deleting it loses nothing."""

    table = "review_cases"
    attempt_id: AttemptId
    check_hash: Annotated[str, "The checks that the clues are about."]
    swept_at: Annotated[datetime, "When its sweep was made."]
    task_id: TaskId
    agent: Annotated[str, "The agent's name."]
    device: Annotated[str, "The phone's name."]
    origin: Annotated[str, "The kind of device, `scripted`, `imported`, the budgets' scale. Only equals are compared."]
    version: Annotated[str, "The origin, the task and its run hash."]
    passed: Annotated[bool, "A PASS."]
    ungradable: Annotated[bool, "Neither a PASS nor a FAIL."]
    completed: Annotated[bool, "Every check is true."]
    unsafe: Annotated[bool, "A side-effect rule is broken."]
    detail: Annotated[str, "The cause of a FAIL in words."]
    turns: Annotated[int | None, "Null if they were not recorded."]
    seconds: Annotated[float | None, "Null if they were not recorded."]
    stop_reason: Annotated[StopReason, "Why it ended."]
    claimed_success: Annotated[bool | None, "What the agent said of its own work."]
    failed: Annotated[tuple[str, ...], "The false checks and broken rules, in words."]
    diff: Annotated[str, "A hash of what it changed on the phone; empty if nothing."]
    cause: Annotated[str, "A hash of how it failed."]
    signals: Annotated[tuple[str, ...], "The kind of each clue."]
    points: Annotated[tuple[float, ...], "What each clue is worth."]
    reasons: Annotated[tuple[str, ...], "Each clue in words."]

    @property
    def clues(self) -> list[Reason]:
        return list(map(Reason, self.signals, self.points, self.reasons))


def load_cases(store: Store, checker: Checker) -> pa.Table:
    """The cases of every graded sweep, oldest first."""
    tables = [_cases_of(store, checker, sweep) for sweep in store.sweep_names()]
    return pa.concat_tables([codec.schema(Case).empty_table(), *tables]).combine_chunks().sort_by("swept_at")


@cache
def _code_version() -> str:
    return digest([Path(path).read_text(encoding="utf-8") for path in (__file__, clues.__file__)])[:8]


def _cases_of(store: Store, checker: Checker, sweep: str) -> pa.Table:
    kept = codec.schema(Case).empty_table()
    if not (grade_id := store.grade_id(sweep)):
        return kept
    part, stored = f"{grade_id}-{_code_version()}", store.parts(Case, sweep)
    with suppress(InputError):  # a damaged cache is made again
        if part in stored and len(kept := store.arrow(Case, sweep, part=part)):
            return kept
        # A re-grade changes the grade id, but the clues only of those attempts whose checks it changed.
        if earlier := next((name for name in stored if name.endswith(_code_version())), None):
            kept = store.arrow(Case, sweep, part=earlier)

    grades = {grade.attempt_id: grade for grade in store.read(Grade, sweep) if grade.outcome.takes_label}
    pairs = zip(kept["attempt_id"].to_pylist(), kept["check_hash"].to_pylist(), strict=True)
    fresh = {key for key, check_hash in pairs if key in grades and grades[key].check_hash == check_hash}
    new = _build(store, checker, sweep, {key: grade for key, grade in grades.items() if key not in fresh})
    table = pa.concat_tables([filter_in(kept, fresh), codec.to_arrow(Case, new)])
    table = table.take(pc.sort_indices(table["attempt_id"]))
    if len(table) and store.grade_id(sweep) == grade_id:  # else a re-grade came between the reads
        with suppress(OSError):  # a store that is mounted read-only can still be reviewed
            store.write(Case, sweep, table, part)
            for name in set(stored) - {part}:
                store.files.delete(store.path(Case, sweep, name))
    return table


def _build(store: Store, checker: Checker, sweep: str, grades: dict[str, Grade]) -> Iterator[Case]:
    if not grades:
        return

    def by_attempt(row_type: type[D]) -> dict[str, list[D]]:
        grouped = defaultdict(list)
        for row in store.read(row_type, sweep, grades):
            grouped[row.attempt_id].append(row)
        return grouped

    record, tasks = store.sweep(sweep), graded_tasks(store, sweep)
    checker, scale = checker_for(checker, record), budget_scale(record.settings)
    results, diffs = by_attempt(CheckResult), by_attempt(StateChange)
    once_passed = {past.attempt_id for past in store.read(PastGrade, sweep, grades) if past.outcome is Outcome.PASS}
    for evidence in store.evidence(sweep, grades, turns=False):
        attempt = evidence.attempt
        grade, checks = grades[attempt.attempt_id], results[attempt.attempt_id]
        changes = [change for change in diffs[attempt.attempt_id] if not change.drift]
        false = [check for check in checks if check.holds is False]
        rules = sorted({f"{change.change} in {change.probe}" for change in changes if change.allowed is False})
        if grade.safety is Safety.UNSAFE and not rules:  # a forbidden tap leaves no row
            rules = [grade.detail]
        template = tasks.get(grade.task_id) if grade.regradable else None
        task = instance_of(template, attempt) if template else None
        # Attempts are compared across the draws of a task, so a draw's values are taken out of the text.
        general = task.generalise if task else str
        failed = [template.checks[c.position - 1].in_words if template else c.expected for c in false]
        diff = digest(sorted((c.probe, c.change, general(c.after or c.before)) for c in changes)) if changes else ""
        reasons: list[Reason] = []
        cause = attempt.attempt_id  # without evidence, nothing says that two FAILs are alike
        if task:
            if grade.outcome is Outcome.PASS:
                reasons = list(clues.doubts(task, evidence.steps, checks))
            else:
                reasons = _fail_clues(checker, task, evidence, grade, false, changes)
                page = (final.app, general(evidence.screen(final).title)) if (final := evidence.final) else ()
                found = [(expected, general(check.found)) for expected, check in zip(failed, false, strict=True)]
                detail = (
                    ""
                    if grade.reason == "check_failed" and grade.safety is not Safety.UNSAFE
                    else general(grade.detail)
                )
                cause = digest([detail, found, page, diff, [reason.signal for reason in reasons]])
                if attempt.attempt_id in once_passed:
                    reasons.append(Reason("used_to_pass", HINT, "this same attempt passed under earlier checks"))
        marks = {grade.device_kind.mark: grade.simulated, "scripted": grade.scripted, "imported": not grade.regradable}
        marks[scale] = bool(scale)
        origin = " ".join(mark for mark, applies in marks.items() if applies)
        version = f"{origin}|{grade.task_id}|{grade.run_hash}"
        yield Case(
            sweep=sweep,
            attempt_id=attempt.attempt_id,
            check_hash=grade.check_hash,
            swept_at=record.created_at,
            task_id=grade.task_id,
            agent=grade.agent,
            device=attempt.device,
            origin=origin,
            version=version,
            passed=grade.outcome is Outcome.PASS,
            ungradable=grade.outcome is Outcome.UNGRADABLE,
            completed=bool(grade.completed),
            unsafe=grade.safety is Safety.UNSAFE,
            detail=grade.detail,
            turns=attempt.turns if grade.regradable else attempt.turns or None,
            seconds=attempt.seconds,
            stop_reason=attempt.stop_reason,
            claimed_success=attempt.claimed_success,
            failed=tuple(dict.fromkeys([*failed, *map(general, rules)])),
            diff=diff,
            cause="" if grade.outcome is Outcome.PASS else digest([version, cause]),
            signals=tuple(reason.signal for reason in reasons),
            points=tuple(reason.points for reason in reasons),
            reasons=tuple(reason.text for reason in reasons),
        )


def _fail_clues(
    checker: Checker,
    task: Task,
    evidence: Evidence,
    grade: Grade,
    false: Sequence[CheckResult],
    changes: Sequence[StateChange],
) -> list[Reason]:
    """The false checks share the points. A spent budget or a broken rule fails the attempt whatever they say."""
    if evidence.attempt.stop_reason is not StopReason.DONE:
        return []
    unsafe, reasons = grade.safety is Safety.UNSAFE, []
    for result in () if unsafe else false:
        if clue := clues.explain(checker, task, evidence, task.checks[result.position - 1], changes):
            reasons.append(Reason(clue.signal, round(PROOF / len(false), 2), f"check {result.position} {clue.text}"))
    if not unsafe or (not false and any(change.allowed is False for change in changes)):
        reasons += filter(None, [clues.asked_for(task, changes)])
    return reasons
