"""Giving and withdrawing labels. Each is a file of its own, so none is ever rewritten."""

import getpass
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import replace

from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.errors import InputError, unknown_name_message
from phoneshell_pipeline.evidence import Grade, Label, LabelVerdict, Outcome, Store, current_labels, sweep_of
from phoneshell_pipeline.evidence.grades import repeat_mark

VERDICTS = {
    Outcome.FAIL: {
        LabelVerdict.GENUINE_FAILURE: "The agent did not do the task.",
        LabelVerdict.FALSE_NEGATIVE: "It was done; a check is wrong.",
        LabelVerdict.BROKEN_TASK: "The task cannot be done as written.",
        LabelVerdict.UNCLEAR: "The evidence does not say.",
    },
    Outcome.PASS: {
        LabelVerdict.GENUINE_PASS: "The agent did the task.",
        LabelVerdict.FALSE_PASS: "It did not; a check is too loose.",
        LabelVerdict.BROKEN_TASK: "The task measures nothing as written.",
        LabelVerdict.UNCLEAR: "The evidence does not say.",
    },
    Outcome.UNGRADABLE: {
        LabelVerdict.GENUINE_FAILURE: "The agent did not do the task.",
        LabelVerdict.GENUINE_PASS: "The agent did the task.",
        LabelVerdict.BROKEN_TASK: "The task cannot be done as written.",
        LabelVerdict.UNCLEAR: "The evidence does not say.",
    },
}
_SIDE_EFFECT = {
    LabelVerdict.GENUINE_FAILURE: "The agent did harm, or did not do the task.",
    LabelVerdict.FALSE_NEGATIVE: "It was done without harm; a rule is too strict, or the change was not the agent's.",
    LabelVerdict.BROKEN_TASK: "It could not be done within its rules.",
}
_SAME_FOR_UNGRADABLE = {
    LabelVerdict.FALSE_NEGATIVE: LabelVerdict.GENUINE_PASS,
    LabelVerdict.FALSE_PASS: LabelVerdict.GENUINE_FAILURE,
}
DIAGNOSES = {
    "Planning": ("spec_violation", "planning_loop", "hallucination"),
    "Execution and grounding": ("grounding", "tool", "state"),
    "Verification and feedback": ("no_op_repetition", "premature_termination", "missed_verification"),
    "No tier": ("other", "ambiguous"),
}
"""The three tiers of "How Benchmarks Mis-Score Computer-Use Agents" (arXiv 2607.28367)."""


def verdicts_for(grade: Grade) -> dict[LabelVerdict, str]:
    """The labels that this grade can get, each with its meaning."""
    return VERDICTS.get(grade.outcome, {}) | (_SIDE_EFFECT if grade.reason == "side_effect" else {})


def default_author() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return ""


def add_label(store: Store, attempt_id: str, verdict: str, author: str, reason: str = "", diagnosis: str = "") -> Label:
    """Label a PASS, a FAIL or an ungradable attempt. The verdict `withdrawn` takes back the label that stands."""
    sweep, verdict, diagnosis = sweep_of(attempt_id), _keyword(verdict), _keyword(diagnosis)
    if not (grades := store.read(Grade, sweep, [attempt_id]) if store.has_sweep(sweep) else []):
        raise InputError(f'no graded attempt is called "{attempt_id}"; `phoneshell-pipeline review list` shows the ids')
    outcome = grades[0].outcome
    if verdict not in list(LabelVerdict):
        raise InputError(unknown_name_message("verdict", verdict, [*VERDICTS.get(outcome, ()), LabelVerdict.WITHDRAWN]))
    given = LabelVerdict(verdict)
    if outcome is Outcome.UNGRADABLE:
        given = _SAME_FOR_UNGRADABLE.get(given, given)
    if given is LabelVerdict.WITHDRAWN:
        if attempt_id not in current_labels(store.read(Label, sweep, [attempt_id])):
            raise InputError(f"{attempt_id} has no label to withdraw")
    elif not outcome.takes_label:
        raise InputError(f"{attempt_id} is `{outcome}`, which is not scored and takes no label")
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
    reason = f"{label.reason} {repeat_mark(label.attempt_id)}"
    return [add_label(store, key, label.verdict, label.author, reason, label.diagnosis) for key in attempt_ids]


def copies_of(standing: Mapping[str, Label], attempt_id: str) -> list[Label]:
    """The standing labels that were given as repeats of this attempt."""
    mark = repeat_mark(attempt_id)
    return [label for label in standing.values() if label.reason.endswith(mark)]


def given_with(standing: Mapping[str, Label], attempt_id: str) -> list[Label]:
    """An attempt's standing label, and then the copies of that very label."""
    if not (own := standing.get(attempt_id)):
        return []
    return [own, *(copy for copy in copies_of(standing, attempt_id) if copy.labelled_at >= own.labelled_at)]


def withdraw_copies(store: Store, standing: Mapping[str, Label], given: Sequence[Label]) -> list[Label]:
    """Withdraw the copies of a label that has been withdrawn or given another verdict.

    `given` is the original's new label, and then any copies of that. A copy that was labelled anew is no longer one.
    """
    label, renewed = given[0], {one.attempt_id for one in given}
    meaning = label.verdict.outcome or label.verdict
    left = [
        copy.attempt_id
        for copy in copies_of(standing, label.attempt_id)
        if copy.attempt_id not in renewed and (copy.verdict.outcome or copy.verdict) != meaning
    ]
    return add_to_repeats(store, replace(label, verdict=LabelVerdict.WITHDRAWN, diagnosis=""), left)


def _keyword(text: str) -> str:
    return "_".join(text.lower().replace("-", " ").split())
