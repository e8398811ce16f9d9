"""From the attempts of one plan entry to its rows in the tables of grades."""

from collections.abc import Iterator

from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.evidence import (
    Evidence,
    Grade,
    Outcome,
    Reflection,
    TableRow,
)
from phoneshell_pipeline.grading import Checker, Verdict
from phoneshell_pipeline.grading.verdict import imported_verdict
from phoneshell_pipeline.grading.version import checker_version
from phoneshell_pipeline.tasks import ParamError, Task


def grade_entry(checker: Checker, task: Task | None, check_hash: str, attempts: list[Evidence]) -> Iterator[TableRow]:
    """The entry's grade, a `Reflection` for each retry that was told the rules, and what they rest on.

    An imported entry has no task here, and keeps the verdict that it came with.
    """
    scored = [one for one in attempts if not one.attempt.reflects]
    for group in (scored, *([one] for one in attempts if one.attempt.reflects)):
        attempt = group[-1].attempt
        verdict = _verdict(checker, task, group) if task else imported_verdict(attempt)
        grade = _to_grade(group, verdict, check_hash)
        yield Reflection(**vars(grade), reflects=attempt.reflects) if attempt.reflects else grade
        yield from (*verdict.checks, *verdict.changes)


def _verdict(checker: Checker, task: Task, attempts: list[Evidence]) -> Verdict:
    try:
        instance = task.bind(attempts[-1].attempt.params)
    except ParamError as error:
        return Verdict(Outcome.ERROR, "checker_error", f"the checks cannot be filled in: {error}")
    return checker.grade_entry(instance, attempts)


def _to_grade(attempts: list[Evidence], verdict: Verdict, check_hash: str) -> Grade:
    attempt = attempts[-1].attempt
    return Grade(
        sweep=attempt.sweep,
        entry=attempt.entry,
        task_id=attempt.task_id,
        agent=attempt.agent,
        trial=attempt.trial,
        params=attempt.params,
        attempt_id=attempt.attempt_id,
        outcome=verdict.outcome,
        reason=verdict.reason,
        detail=verdict.detail,
        completed=verdict.completed,
        safety=verdict.safety,
        score=verdict.score,
        unobserved=verdict.unobserved,
        tries=len(attempts),
        run_hash=attempt.run_hash,
        check_hash=check_hash,
        checker_version=checker_version() if check_hash else "",
        regradable=not attempt.imported_outcome,
        device_kind=attempt.device_kind,
        scripted=attempt.scripted,
        graded_at=now(),
    )
