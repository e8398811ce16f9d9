"""The steps that broke a task's side-effect rules, as far as the action log shows them."""

from collections.abc import Mapping, Sequence

from phoneshell_pipeline.evidence import Evidence, StateChange, Step
from phoneshell_pipeline.grading.actions import Actions, is_typing, tapped
from phoneshell_pipeline.grading.causes import causing_taps
from phoneshell_pipeline.grading.touches import acting
from phoneshell_pipeline.probes import Change, Probe
from phoneshell_pipeline.review.clues import fields_of
from phoneshell_pipeline.screen import Match, fold, matches
from phoneshell_pipeline.tasks import Task


def offences(
    task: Task, evidence: Evidence, changes: Sequence[StateChange], probes: Mapping[str, Probe]
) -> dict[int, str]:
    """By step: what it did wrong. A forbidden tap is certain; snapshots do not say which step made a change."""
    if not task.side_effects:
        return {}
    actions, found = Actions(evidence), {}
    for change in changes:
        if change.allowed is False and (probe := probes.get(change.probe)):
            for step in _behind(change, probe, actions):
                found[step.step] = f"may have {change.change} a row in {change.probe}, which is not allowed"
    forbidden = set(map(fold, task.side_effects.never_tap))
    for step in actions.touches:
        if fold(tapped(step)) in forbidden:
            found[step.step] = f'tapped "{step.target}", which must never be tapped'
    return dict(sorted(found.items()))


def _behind(stored: StateChange, probe: Probe, actions: Actions) -> list[Step]:
    """The taps that the probe knows to make such a change; else the touches that name the row; else the last touch."""
    change = Change(stored.probe, fields_of(stored.before), fields_of(stored.after))
    steps = acting(probe, actions)
    if change.kind in probe.causes and (taps := causing_taps(probe, change, steps)):
        return taps
    names = [text for field in (*probe.key, probe.typed) if (text := change.row.get(field))]

    def names_row(step: Step) -> bool:
        return any(matches(name, step.typed if is_typing(step) else step.target, Match.WORD) for name in names)

    return list(filter(names_row, steps)) or steps[-1:]
