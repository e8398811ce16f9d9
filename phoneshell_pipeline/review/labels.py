"""Giving and withdrawing labels. Each is a file of its own, so none is ever rewritten."""

import getpass
import uuid

from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.errors import InputError, unknown_name_message
from phoneshell_pipeline.evidence import Grade, Label, LabelVerdict, Outcome, Store, current_labels, sweep_of

VERDICTS = {
    Outcome.FAIL: {
        LabelVerdict.GENUINE_FAILURE: "The agent did not do the task.",
        LabelVerdict.FALSE_NEGATIVE: "It was done; a check is wrong.",
        LabelVerdict.BROKEN_TASK: "It could not be done as set.",
        LabelVerdict.UNCLEAR: "The evidence does not say.",
    },
    Outcome.PASS: {
        LabelVerdict.GENUINE_PASS: "The agent did the task.",
        LabelVerdict.FALSE_PASS: "It did not; a check is too loose.",
        LabelVerdict.BROKEN_TASK: "It measures nothing as set.",
        LabelVerdict.UNCLEAR: "The evidence does not say.",
    },
}
DIAGNOSES = {
    "Planning": ("spec_violation", "planning_loop", "hallucination"),
    "Execution and grounding": ("grounding", "tool", "state"),
    "Verification and feedback": ("no_op_repetition", "premature_termination", "missed_verification"),
    "No tier": ("other", "ambiguous"),
}
"""The three tiers of "How Benchmarks Mis-Score Computer-Use Agents" (arXiv 2607.28367)."""


def default_author() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return ""


def add_label(store: Store, attempt_id: str, verdict: str, author: str, reason: str = "", diagnosis: str = "") -> Label:
    """Label a PASS or a FAIL. The verdict `withdrawn` takes back the label that stands."""
    sweep, verdict, diagnosis = sweep_of(attempt_id), _keyword(verdict), _keyword(diagnosis)
    if not (grades := store.read(Grade, sweep, [attempt_id]) if store.has_sweep(sweep) else []):
        raise InputError(f'no graded attempt is called "{attempt_id}"; `phoneshell-pipeline review list` shows the ids')
    outcome = grades[0].outcome
    if verdict not in list(LabelVerdict):
        raise InputError(unknown_name_message("verdict", verdict, [*VERDICTS.get(outcome, ()), LabelVerdict.WITHDRAWN]))
    given = LabelVerdict(verdict)
    if given is LabelVerdict.WITHDRAWN:
        if attempt_id not in current_labels(store.read(Label, sweep, [attempt_id])):
            raise InputError(f"{attempt_id} has no label to withdraw")
    elif not outcome.scored:
        raise InputError(f"{attempt_id} is `{outcome}`, which is not scored; only a pass or a fail takes a label")
    elif given not in VERDICTS[outcome]:
        raise InputError(f'{attempt_id} is a {outcome}, so it cannot be "{given}"; use {", ".join(VERDICTS[outcome])}')
    if diagnosis and diagnosis not in (known := [name for tier in DIAGNOSES.values() for name in tier]):
        raise InputError(unknown_name_message("diagnosis", diagnosis, known))
    if diagnosis and given.outcome is not Outcome.FAIL:
        raise InputError(f'a diagnosis says why the agent failed, so "{given}" takes none; leave it out')
    if not author.strip():
        raise InputError("a label needs an author; give your name")
    label = Label(
        sweep=sweep,
        attempt_id=attempt_id,
        label_id=uuid.uuid4().hex[:16],
        labelled_at=now(),
        verdict=given,
        diagnosis=diagnosis,
        author=author.strip(),
        reason=reason.strip(),
        outcome=outcome,
    )
    store.write(Label, sweep, [label], label.label_id)
    return label


def add_to_repeats(store: Store, label: Label, attempt_ids: list[str]) -> list[Label]:
    """Give the same label to attempts that failed the same way. Each says that it was not looked at by itself."""
    reason = f"{label.reason} (as a repeat of {label.attempt_id})"
    return [add_label(store, key, label.verdict, label.author, reason, label.diagnosis) for key in attempt_ids]


def _keyword(text: str) -> str:
    return "_".join(text.lower().replace("-", " ").split())
