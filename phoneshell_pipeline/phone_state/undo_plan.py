"""Deciding what cleanup may delete or put back. The phone may be someone's own, so doubt means leaving a row alone.

Everything here is a pure function of rows, and touches no phone.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from phoneshell_pipeline.device.keep_awake import says_never
from phoneshell_pipeline.grading.actions import Actions
from phoneshell_pipeline.grading.causes import Cause, causing_taps, explain
from phoneshell_pipeline.probes import Change, Probe, Row, agrees, diff, fits, key_of
from phoneshell_pipeline.probes.pages import window
from phoneshell_pipeline.tasks import ChangeKind

ROW = "{row}"
"""In a probe's steps: the row that they act on."""
_RENAMED = 0.7


class UnsafeToUndo(Exception):
    """Undoing a change could harm the owner's data."""


@dataclass
class UndoPlan:
    """What to do about one probe's changes. A change in none of these lists stays, and the last read reports it."""

    undo: list[Change] = field(default_factory=list)
    """Rows to delete, and fields to put back."""
    unlisted: list[Change] = field(default_factory=list)
    """Edits that cannot be put back and that no list shows, so that no last reading would report them."""
    sent: list[Row] = field(default_factory=list)
    """Rows that have left the phone."""
    drift: list[Change] = field(default_factory=list)
    """Changes that are not the attempt's."""


def plan_undo(
    probe: Probe, changes: Sequence[tuple[Change, Cause]], original: Sequence[Row], fixtures: Sequence[Row]
) -> UndoPlan:
    """`original` is the owner's rows, before the `fixtures` were added. Those are deleted whatever this plan says."""
    plan = UndoPlan(drift=[change for change, cause in changes if cause is Cause.DRIFT])
    own = [(change, cause) for change, cause in changes if cause is not Cause.DRIFT]
    lost = [c.before for c, _ in own if not c.after and any(is_named(probe, c.before, row) for row in fixtures)]
    for change, cause in own:
        if change.kind is ChangeKind.ADDED:
            if probe.sent:
                plan.sent.append(change.after)
            elif probe.delete and (cause is Cause.SURE or _take_renamed_fixture(probe, change.after, lost)):
                plan.undo.append(change)
        elif change.kind is ChangeKind.CHANGED and (probe.expect or any(agrees(r, change.before) for r in original)):
            if not probe.expect and only_glimpsed(probe, change):
                plan.unlisted.append(change)
            elif probe.restore:
                plan.undo.append(change)
    return plan


def as_disturbed(probe: Probe, changes: Sequence[tuple[Change, Cause]]) -> list[tuple[Change, Cause]]:
    """Where something else drove the phone, a setting that it changed is put back too. Nobody's data is deleted."""
    return [(c, Cause.LIKELY if cause is Cause.DRIFT and probe.transient else cause) for c, cause in changes]


def adopt_harmless(
    probe: Probe, changes: Sequence[tuple[Change, Cause]], setup_opened_a_link: bool
) -> list[tuple[Change, Cause]]:
    """A harmless row, such as a new tab, is ours if the agent or the task's setup did anything that could make one."""
    return [
        (c, Cause.SURE if c.kind in probe.harmless and (setup_opened_a_link or cause is Cause.LIKELY) else cause)
        for c, cause in changes
    ]


def plan_undo_after_a_kill(probe: Probe, original: Sequence[Row], now: Sequence[Row], held_awake: bool) -> UndoPlan:
    """After a kill, every change to a `transient` probe's rows, such as settings and timers, is undone."""
    plan = UndoPlan()
    for change in diff(probe, original, now) if probe.transient else ():
        # A timer ends by itself, and Auto-Lock was Never only while we held the phone awake.
        by_itself = not change.after or (says_never(change.before.values()) and not held_awake)
        (plan.drift if by_itself else plan.undo).append(change)
    return plan


def plan_late_deletions(
    probe: Probe, original: Sequence[Row], now: Sequence[Row], owed: Sequence[Row], actions: Actions
) -> UndoPlan:
    """With no after snapshot: the new rows that the steps surely account for, besides those already `owed`."""
    changes = diff(probe, original, now)
    for row in owed:
        if made := next((c for c in changes if not c.before and is_named(probe, c.after, row)), None):
            changes.remove(made)
    explained = zip(changes, explain(probe, changes, actions), strict=True)
    sure = [change for change, cause in explained if not change.before and cause is Cause.SURE and not probe.sent]
    return UndoPlan([change for change in sure if probe.typed or _was_the_agents(probe, change.after, actions)])


def _was_the_agents(probe: Probe, row: Row, actions: Actions) -> bool:
    """Whether the agent made this row, which it did not name by typing.

    Its screens must have shown the row. The owner may since have deleted the agent's row and made another.
    """
    last = actions.evidence.steps[-1]
    if last.frame_after is None and causing_taps(probe, Change(probe.name, {}, row), [last]):
        return True  # the attempt broke off before the list could show it
    screens = (actions.evidence.screen(frame) for frame in actions.frames if frame.app == probe.app)
    return any(agrees(seen.row, row) for screen in screens for seen in window(probe, screen).seen)


def in_order(changes: Iterable[Change]) -> list[Change]:
    """Deletions first: of two rows with one name, the one that then remains is the owner's."""
    return sorted(changes, key=lambda change: change.kind is not ChangeKind.ADDED)


def row_to_delete(probe: Probe, original: Sequence[Row], now: Sequence[Row], ours: Row) -> Row | None:
    """The row of a fresh reading that is `ours`; None if it has gone. Raises `UnsafeToUndo` if that is in doubt."""
    changes = diff(probe, original, now)
    added = next((c.after for c in changes if c.kind is ChangeKind.ADDED and is_named(probe, c.after, ours)), None)
    if added is None:
        return None
    namesakes = [row for row in original if is_named(probe, row, ours)]
    if any(change.kind is ChangeKind.REMOVED for change in changes):
        raise UnsafeToUndo("the list also lost a row, so this may be the owner's under a new name")
    if probe.newest_last:
        if added not in [row for row in now if is_named(probe, row, ours)][len(namesakes) :]:
            raise UnsafeToUndo("the row that reads like the new one is not the newest, so it may be the owner's")
    elif added in namesakes:
        raise UnsafeToUndo("it cannot be told from a row that was there before")
    elif any(change.before and is_named(probe, change.row, ours) for change in changes):
        raise UnsafeToUndo("a row of the same name was edited")
    if len(now) > 1 and not any(ROW in step.texts for step in probe.delete):
        raise UnsafeToUndo("the probe's steps do not say which row they delete")
    return added


def _take_renamed_fixture(probe: Probe, row: Row, lost_fixtures: list[Row]) -> bool:
    """Whether a new row is a fixture under a new name. That fixture is then taken off the list."""
    name = " ".join(key_of(probe, row))
    for fixture in lost_fixtures:
        old = " ".join(key_of(probe, fixture))
        if old in name or SequenceMatcher(None, old, name).ratio() >= _RENAMED:
            lost_fixtures.remove(fixture)
            return True
    return False


def is_named(probe: Probe, row: Row, wanted: Row) -> bool:
    """Whether a row has the key of one that we made. A fixture may leave a field to its default."""
    names = probe.key or probe.rows[0].fields
    return bool(fits(probe, row, {name: wanted.get(name, probe.fields[name][0].default or "") for name in names}))


def only_glimpsed(probe: Probe, change: Change) -> bool:
    """Whether a row changed in none of the fields that its list shows."""
    return all(change.before.get(name) == change.after.get(name) for name in probe.rows[0].fields)
