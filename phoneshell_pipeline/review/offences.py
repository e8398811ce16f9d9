"""The steps that broke a task's side-effect rules, as far as the action log shows them."""

from collections.abc import Mapping, Sequence

from phoneshell_pipeline.evidence import Evidence, StateChange, Step
from phoneshell_pipeline.grading.actions import Actions, is_typing, tapped
from phoneshell_pipeline.probes import Probe
from phoneshell_pipeline.review.clues import fields_of
from phoneshell_pipeline.screen import Match, fold, matches
from phoneshell_pipeline.tasks import ChangeKind, Task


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


def _behind(change: StateChange, probe: Probe, actions: Actions) -> list[Step]:
    """The touches in the probe's app that name the row; else those that make such changes; else the last one."""
    steps = [step for step in actions.reaching(probe.app) if not actions.only_navigates(step)]
    row = fields_of(change.after or change.before)
    names = [text for field in (*probe.key, probe.typed) if (text := row.get(field))]
    causes = set(map(fold, probe.causes.get(ChangeKind(change.change), ())))

    def names_row(step: Step) -> bool:
        return any(matches(name, step.typed if is_typing(step) else step.target, Match.WORD) for name in names)

    return list(filter(names_row, steps)) or [step for step in steps if fold(tapped(step)) in causes] or steps[-1:]
