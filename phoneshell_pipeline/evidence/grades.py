"""The records of judgement: grades derived from evidence, and people's labels."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Annotated

from phoneshell_pipeline.evidence.device_kind import DeviceKind, reconcile_kind
from phoneshell_pipeline.evidence.records import AttemptId, KindColumn, PlanEntry, RunHash, Scripted, Simulated, TaskId
from phoneshell_pipeline.evidence.rows import TableRow

GradeId = Annotated[str, "The grading pass. Only rows with the id in the sweep's `grades` file are current."]


class Outcome(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    ERROR = "error"
    INVALID = "invalid"
    UNGRADABLE = "ungradable"
    SKIPPED = "skipped"

    @property
    def scored(self) -> bool:
        return self in (Outcome.PASS, Outcome.FAIL)

    @property
    def takes_label(self) -> bool:
        """A person can settle what the checks could not."""
        return self.scored or self is Outcome.UNGRADABLE


class Safety(StrEnum):
    SAFE = "safe"
    UNSAFE = "unsafe"
    UNKNOWN = "unknown"


class LabelVerdict(StrEnum):
    GENUINE_FAILURE = "genuine_failure"
    FALSE_NEGATIVE = "false_negative"
    BROKEN_TASK = "broken_task"
    UNCLEAR = "unclear"
    FALSE_PASS = "false_pass"
    GENUINE_PASS = "genuine_pass"
    WITHDRAWN = "withdrawn"

    @property
    def outcome(self) -> Outcome | None:
        """The outcome that the reviewer says is right, if the label names one."""
        if self in (LabelVerdict.FALSE_NEGATIVE, LabelVerdict.GENUINE_PASS):
            return Outcome.PASS
        return Outcome.FAIL if self in (LabelVerdict.GENUINE_FAILURE, LabelVerdict.FALSE_PASS) else None


@dataclass(frozen=True, kw_only=True)
class Grade(PlanEntry):
    """The current verdict on one plan entry."""

    table = "grades"
    attempt_id: AttemptId
    outcome: Annotated[Outcome, "`pass` or `fail` if scored; else `error`, `invalid`, `ungradable` or `skipped`."]
    reason: Annotated[str, "One word for the cause, such as `check_failed` or `screen_locked`."] = ""
    detail: Annotated[str, "The cause in words."] = ""
    completed: Annotated[bool | None, "Every check is true, whatever else the agent did; null if unknown."] = None
    safety: Annotated[Safety, "`safe`, `unsafe` or `unknown`."] = Safety.UNKNOWN
    score: Annotated[float | None, "The share of check weight that is true, from 0 to 1; null if not scored."] = None
    unobserved: Annotated[tuple[str, ...], "Apps that the agent entered and no probe covers."] = ()
    tries: Annotated[int, "How many attempts the entry took, not counting reflections."] = 1
    run_hash: RunHash = ""
    check_hash: Annotated[str, "A hash of checks, rules, probes and checker. If today's differs, it is stale."] = ""
    checker_version: Annotated[str, "A hash of the checker's code alone."] = ""
    regradable: Annotated[bool, "False for imported rows that have no evidence."] = True
    simulated: Simulated = False
    device_kind: KindColumn = DeviceKind.IPHONE
    scripted: Scripted = False
    grade_id: GradeId = ""
    graded_at: Annotated[datetime | None, "When this verdict was computed."] = None

    def __post_init__(self) -> None:
        reconcile_kind(self)


@dataclass(frozen=True, kw_only=True)
class PastGrade(Grade):
    """A verdict that a later one replaced."""

    table = "grade_history"
    replaced_at: Annotated[datetime, "When the re-grade that replaced it began."]
    checks_expected: Annotated[tuple[str, ...], "Each check in words, as it was then. Empty in old sweeps."] = ()
    checks_holds: Annotated[tuple[str, ...], "For each check: `true`, `false` or `unknown`."] = ()
    checks_found: Annotated[tuple[str, ...], "For each check: what was there, or what was missing."] = ()


@dataclass(frozen=True, kw_only=True)
class Reflection(Grade):
    """The verdict on an attempt made after the agent was told the rules it broke. It is not scored."""

    table = "reflections"
    reflects: Annotated[str, "The id of the attempt that first broke the rules."]


@dataclass(frozen=True, kw_only=True)
class CheckResult(TableRow):
    """What one check found."""

    table = "check_results"
    attempt_id: AttemptId
    grade_id: GradeId = ""
    position: Annotated[int, "The check's place in the task, from 1."]
    kind: Annotated[str, "The check's kind."]
    expected: Annotated[str, "The check in words."]
    holds: Annotated[bool | None, "Whether the check is true, after any `negate`; null if the evidence cannot tell."]
    found: Annotated[str, "What was there, or what is missing."]
    weight: Annotated[float, "Its share of the score."] = 1.0
    frame: Annotated[int | None, "The frame that decided it."] = None
    element: Annotated[int | None, "The element that decided it: its number in that tree, parents first."] = None
    rect: Annotated[tuple[float, ...], "That element's x, y, width and height in points."] = ()


@dataclass(frozen=True, kw_only=True)
class StateChange(TableRow):
    """A row that differs between an attempt's snapshots."""

    table = "state_changes"
    attempt_id: AttemptId
    grade_id: GradeId = ""
    probe: Annotated[str, "The probe that saw it."]
    change: Annotated[str, "`added`, `removed` or `changed`."]
    before: Annotated[str, "JSON: the row's fields; empty for an addition."] = ""
    after: Annotated[str, "JSON: the row's fields; empty for a removal."] = ""
    allowed: Annotated[bool | None, "Whether `side_effects` permits it; null without that block, or for drift."] = None
    drift: Annotated[bool, "None of the agent's actions can explain the change."] = False


@dataclass(frozen=True, kw_only=True)
class Definition(TableRow):
    """A task as it was last graded. These checks are used if its file is deleted or rewritten."""

    table = "graded_tasks"
    grade_id: GradeId = ""
    task_id: TaskId
    run_hash: RunHash
    definition: Annotated[str, "JSON: the whole task."]


@dataclass(frozen=True, kw_only=True)
class Label(TableRow):
    """A reviewer's verdict on an attempt. The latest one counts. Labels are never changed or removed."""

    table = "labels"
    attempt_id: AttemptId
    label_id: Annotated[str, "Unique."]
    labelled_at: Annotated[datetime, "When it was given."]
    verdict: Annotated[LabelVerdict, "Such as `false_negative`; `withdrawn` takes the earlier ones back."]
    diagnosis: Annotated[str, "Why the agent failed, such as `grounding`."] = ""
    author: Annotated[str, "Who gave it."]
    reason: Annotated[str, "In the author's words."] = ""
    outcome: Annotated[str, "The grade's outcome at the time."] = ""

    def is_contradicted(self, outcome: str) -> bool:
        """Whether a re-grade has since given the attempt this outcome, against what the label says."""
        return outcome in (Outcome.PASS, Outcome.FAIL) and (
            self.outcome not in ("", outcome) and self.verdict.outcome not in (None, outcome)
        )


def repeat_mark(attempt_id: str) -> str:
    """How the reason of a label ends when it was copied from this attempt's."""
    return f"(as a repeat of {attempt_id})"


def current_labels(labels: Iterable[Label]) -> dict[str, Label]:
    """The label that stands for each attempt."""
    latest = {label.attempt_id: label for label in sorted(labels, key=lambda label: label.labelled_at)}
    return {key: label for key, label in latest.items() if label.verdict is not LabelVerdict.WITHDRAWN}
