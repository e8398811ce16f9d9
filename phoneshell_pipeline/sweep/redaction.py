"""The last step before an attempt is stored: secrets are removed from its texts, and very long texts are cut."""

from collections.abc import Iterable
from dataclasses import replace

from phoneshell_pipeline.agents import AgentSpec, keys
from phoneshell_pipeline.evidence import Evidence
from phoneshell_pipeline.evidence.rows import R, replaced
from phoneshell_pipeline.tasks import Task

MAX_CHARACTERS = 50_000
_CAPPED = ("answer", "said", "arguments")
_ATTEMPT_TEXTS = ("answer", "detail", "events", "leftovers", "served_model")
_NAMES = {"sweep", "attempt_id", "app", "target_type"}
"""The columns of turns and steps that no agent writes. Every other is redacted, so a new one is too."""


def fit_to_store(evidence: Evidence, task: Task, spec: AgentSpec) -> Evidence:
    """Trees and screenshots stay as the phone gave them. A secret is removed from an action before it is sent."""
    with keys.sparing(task):
        redact = keys.redactor(spec)

    def cleaned(row: R, columns: Iterable[str]) -> R:
        changes: dict[str, object] = {}
        for column in columns:
            if type(value := getattr(row, column)) is str:
                changes[column] = _capped(redact(value)) if column in _CAPPED else redact(value)
            elif isinstance(value, tuple):
                changes[column] = tuple(redact(item) if isinstance(item, str) else item for item in value)
        return replaced(row, changes)

    return replace(
        evidence,
        attempt=cleaned(evidence.attempt, _ATTEMPT_TEXTS),
        turns=[cleaned(turn, vars(turn).keys() - _NAMES) for turn in evidence.turns],
        steps=[cleaned(step, vars(step).keys() - _NAMES) for step in evidence.steps],
    )


def _capped(text: str) -> str:
    """A program's answer is as likely to stand at the end of its output as at the start."""
    if (excess := len(text) - MAX_CHARACTERS) <= 0:
        return text
    half = MAX_CHARACTERS // 2
    return f"{text[:half]}\n[cut here: {excess:,} characters were not stored]\n{text[-half:]}"
