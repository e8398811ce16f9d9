"""Deciding which fixtures may stay on the phone for another attempt that needs the same ones.

One stays only if the next agent could not tell it from a new one. Nothing here touches a phone.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from phoneshell_pipeline.grading.state import State
from phoneshell_pipeline.grading.unread import may_have_worked_on
from phoneshell_pipeline.phone_state.reader import PageRead
from phoneshell_pipeline.phone_state.undo_plan import is_named
from phoneshell_pipeline.probes import Change, Probe, Row
from phoneshell_pipeline.tasks import Action, Task

HARMLESS_STEPS = (Action.HOME, Action.TERMINATE, Action.WAIT, Action.CLEAN_ALARMS)
_ONLY_LOOK = (*HARMLESS_STEPS, Action.OPEN_APP, Action.WAIT_FOR, Action.SCROLL_TO)


class MadeFixture(NamedTuple):
    change: Change
    """As the undo log holds it."""
    rows: list[Row]
    """Its whole list, just after it was made."""


def leaves_fixtures_alone(task: Task, probes: Iterable[Probe]) -> bool:
    """Whether setup and teardown cannot have edited a fixture. They leave no frames, so an edit would go unseen."""
    ways_in = {step.target for probe in probes for step in probe.reach}
    return all(
        step.action in _ONLY_LOOK or (step.action is Action.TAP and step.target in ways_in)
        for step in (*task.setup, *task.teardown)
    )


def untouched(made: Sequence[MadeFixture], state: State, leftovers: Sequence[Change]) -> list[MadeFixture]:
    """The fixtures that the evidence shows to be unchanged, and that the agent at most opened and read.

    In each list, only the fixtures before the first changed one count. The rest are made again, to keep their order.
    """
    found: list[MadeFixture] = []
    for name in dict.fromkeys(each.change.probe for each in made):
        probe = state.probes[name]
        runs_down = probe.transient or probe.harmless  # a timer, or a tab
        if runs_down or state.actions.anywhere or probe.app in state.unobserved or state.gap(name) or state.doubt(name):
            continue
        changes = [change for change, _ in state.diffs[name].changes] if name in state.diffs else []
        changes += [change for change in leftovers if change.probe == name]
        others = [row for change in changes for row in (change.before, change.after) if row]
        own = [each for each in made if each.change.probe == name]
        listed = (_as_listed(probe, each) for each in own)
        others += [row for row in listed if may_have_worked_on(probe, row, state.actions)]
        # Cleanup finds a row by its name, so a fixture is not kept if a row of the same name is to be deleted.
        while any(is_named(probe, row, each.change.after) for each in own for row in others):
            others.append(_as_listed(probe, own.pop()))
        found += own
    return found


def still_listed(kept: Sequence[MadeFixture], pages: Mapping[str, PageRead]) -> list[MadeFixture]:
    """The fixtures whose list reads, row for row, as it did just after the last of them was made."""
    expected = {each.change.probe: each.rows for each in kept}
    same = {name for name, rows in expected.items() if not pages[name].problem and pages[name].rows == rows}
    return [each for each in kept if each.change.probe in same]


def _as_listed(probe: Probe, made: MadeFixture) -> Row:
    return next((row for row in made.rows if is_named(probe, row, made.change.after)), made.change.after)
