"""What the results say of the benchmark itself: which tasks tell agents apart, and how often the checker is wrong."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from phoneshell_pipeline.evidence import DeviceKind, LabelVerdict, Outcome
from phoneshell_pipeline.report.results import Result, grouped
from phoneshell_pipeline.report.statistics import Tally, wilson

_LINKED_ATTEMPTS = 5


@dataclass(frozen=True)
class TaskScore:
    """One version of a task on one kind of phone."""

    task_id: str
    run_hash: str
    budget_scale: str
    simulated: bool
    device_kind: DeviceKind
    passed: dict[str, int]
    scored: dict[str, int]
    separates_nobody: str | None
    """`all_pass` or `all_fail`, when two agents or more were scored and every entry had the same outcome."""
    attempts: dict[str, dict[str, str]]
    """By agent: the outcomes of its latest few attempts, by id."""


@dataclass(frozen=True)
class CheckerErrorRate:
    """How many of the labelled attempts that now have this outcome should not have it."""

    outcome: str
    simulated: bool
    device_kind: DeviceKind
    graded: int
    labelled: int
    wrong: int
    rate: float
    low: float
    high: float


def task_scores(results: Sequence[Result]) -> list[TaskScore]:
    """The hardest first."""
    found = []
    scored = (result for result in results if result.scored)
    for (version, kind), group in grouped(scored, lambda result: (result.version, result.device_kind)).items():
        totals = Counter(result.agent for result in group)
        passes = Counter(result.agent for result in group if result.passed)
        alike = {0: "all_fail", len(group): "all_pass"}.get(passes.total()) if len(totals) > 1 else None
        attempts = {
            agent: {result.attempt_id: result.outcome for result in own[-_LINKED_ATTEMPTS:]}
            for agent, own in grouped(group, lambda result: result.agent).items()
        }
        passed = {agent: passes[agent] for agent in totals}
        found.append(TaskScore(*version, kind.simulated, kind, passed, dict(totals), alike, attempts))
    found.sort(key=lambda task: (sum(task.passed.values()) / sum(task.scored.values()), task.task_id))
    return sorted(found, key=lambda task: list(DeviceKind).index(task.device_kind))


def checker_errors(results: Sequence[Result]) -> list[CheckerErrorRate]:
    """A verdict is wrong if its label names the other outcome or a broken task. `unclear` counts as not wrong."""
    found = []
    graded = Counter((result.device_kind, result.outcome) for result in results if result.scored)
    labels = [(result, result.label) for result in results if result.label and result.scored]
    for kind, outcome in sorted({(result.device_kind, result.outcome) for result, _ in labels}):
        wrong, total = Tally.of(
            label.verdict is LabelVerdict.BROKEN_TASK or label.verdict.outcome not in (None, Outcome(outcome))
            for result, label in labels
            if (result.device_kind, result.outcome) == (kind, outcome)
        )
        counts = graded[kind, outcome], total, wrong
        found.append(CheckerErrorRate(outcome, kind.simulated, kind, *counts, wrong / total, *wilson(wrong, total)))
    return found


def mended(results: Sequence[Result]) -> int:
    """Verdicts that a label disputed and a re-grade has since corrected, so that they no longer count as wrong."""
    return sum(
        r.label.outcome not in ("", r.outcome) and r.label.verdict.outcome == r.outcome for r in results if r.label
    )


def diagnoses(results: Sequence[Result]) -> dict[str, int]:
    """How many labels give each diagnosis, the commonest first."""
    given = (result.label.diagnosis for result in results if result.label and result.reviewed == Outcome.FAIL)
    return dict(Counter(filter(None, given)).most_common())
