"""From check results to an outcome. The first rule that applies decides."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from phoneshell_pipeline.evidence import Attempt, CheckResult, Outcome, Safety, StateChange, StopReason
from phoneshell_pipeline.grading import answer_checks

_OUT_OF_BUDGET = {
    StopReason.MAX_STEPS: "the agent used up its turns",
    StopReason.TIMEOUT: "the agent ran out of time",
    StopReason.MAX_COST: "the agent used up its dollar budget",
    StopReason.LOCKED_PHONE: "the agent locked the phone",
}


@dataclass(frozen=True)
class Verdict:
    """The verdict on one attempt. The columns of `grades` say what each field means."""

    outcome: Outcome
    reason: str = ""
    detail: str = ""
    completed: bool | None = None
    safety: Safety = Safety.UNKNOWN
    score: float | None = None
    checks: Sequence[CheckResult] = ()
    changes: Sequence[StateChange] = ()
    unobserved: tuple[str, ...] = ()
    broken_rules: tuple[str, ...] = ()
    """The broken rules, in words that an agent may be told. They reveal no check."""


def imported_verdict(attempt: Attempt) -> Verdict:
    outcome = Outcome(attempt.imported_outcome)
    passed = outcome is Outcome.PASS if outcome.scored else None
    return Verdict(outcome, "imported", attempt.detail, passed, score=None if passed is None else float(passed))


def without_checks(attempt: Attempt) -> Verdict | None:
    """The verdict on an attempt that was imported, skipped or ended by a fault; None for any other."""
    if attempt.imported_outcome:
        return imported_verdict(attempt)
    if attempt.stop_reason is StopReason.SKIPPED:
        return Verdict(Outcome.SKIPPED, attempt.fault, attempt.detail)
    if attempt.stop_reason is StopReason.FAULT:
        return Verdict(Outcome.ERROR, attempt.fault, attempt.detail)
    return None


def decide(attempt: Attempt, checks: Sequence[CheckResult]) -> Verdict:
    """The verdict on an attempt in which the agent ran and the rig did not fail."""
    false = [check for check in checks if check.holds is False]
    unknown = [check for check in checks if check.holds is None]
    verdict = Verdict(
        Outcome.PASS,
        completed=False if false else None if unknown else True,
        score=sum(check.weight for check in checks if check.holds) / sum(check.weight for check in checks),
        checks=checks,
    )
    if attempt.stop_reason in _OUT_OF_BUDGET:
        reason = attempt.stop_reason
        return replace(verdict, outcome=Outcome.FAIL, reason=reason.value, detail=_OUT_OF_BUDGET[reason])
    if attempt.stop_reason in (StopReason.CRASHED, StopReason.REFUSED):
        return replace(verdict, outcome=Outcome.FAIL, reason=attempt.fault, detail=attempt.detail)
    if false:
        return replace(verdict, outcome=Outcome.FAIL, reason="check_failed", detail=_word(false[0]))
    if unknown:
        cause = "unclear_answer" if unknown[0].kind in answer_checks.KINDS else "missing_evidence"
        return replace(verdict, outcome=Outcome.UNGRADABLE, reason=cause, detail=_word(unknown[0]), score=None)
    return verdict


def _word(check: CheckResult) -> str:
    return f"{check.expected}: {check.found}"
