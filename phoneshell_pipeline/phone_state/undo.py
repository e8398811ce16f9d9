"""One attempt's account with the phone: what it changed, what of that is surely ours, and what stays behind."""

from contextlib import suppress
from difflib import SequenceMatcher

from phoneshell_pipeline.device import ActionFailed, health
from phoneshell_pipeline.device.recorder import Recorder
from phoneshell_pipeline.evidence import Attempt, StopReason
from phoneshell_pipeline.grading.actions import Actions
from phoneshell_pipeline.grading.causes import Cause
from phoneshell_pipeline.grading.state import Diff, State
from phoneshell_pipeline.phone_state.baseline import Baseline
from phoneshell_pipeline.phone_state.cleanup import Cleaner, UnsafeToUndo, is_named, only_glimpsed
from phoneshell_pipeline.phone_state.undo_log import Leftover, UndoLog
from phoneshell_pipeline.probes import Change, Probe, Row, agrees, diff, key_of

_NO_ATTEMPT = Attempt(sweep="", attempt_id="", entry=0, task_id="", agent="", trial=1, stop_reason=StopReason.DONE)
_HELD_AWAKE = {"name": "Auto-Lock", "value": "Never"}
_RENAMED = 0.7


class AttemptUndo:
    """Any method may raise `RigFault`. `undo` can then be called again, and goes on where it stopped."""

    def __init__(self, baseline: Baseline, undo_log: UndoLog, recorder: Recorder | None) -> None:
        self._baseline, self._undo_log, self._phone = baseline, undo_log, baseline.phone
        self._recorder = recorder
        """Holds the action log, until its changes are in the ledger."""
        self._before = dict(baseline.pages)
        self.due: set[str] = set()
        """The pages that cleanup must read."""
        self._touched: set[str] = set()
        self._drift: list[Change] = []

    def make(self, probe: Probe, row: Row) -> None:
        """A fixture, journalled first."""
        before, reader = self._before[probe.name], self._baseline.reader
        if before.problem:
            raise ActionFailed(before.problem)
        self._undo_log.owed.append(Change(probe.name, {}, row))
        self._undo_log.save()
        cleaner = Cleaner(self._phone, reader, probe, probe, before.rows)
        cleaner.add(row)
        self._before[probe.name] = cleaner.capture or reader.take(probe, probe)

    def record_changes(self) -> None:
        """Take the after snapshots, and journal what the action log shows to be ours."""
        if not (recorder := self._recorder):
            return
        baseline, actions = self._baseline, Actions(recorder.evidence(_NO_ATTEMPT))
        taken = baseline.snapshot(self._before, actions, recorder)
        self._touched = {name for name in taken if actions.reaching(baseline.owners[name].app)}
        for name, found in State(baseline.probes, recorder.evidence(_NO_ATTEMPT), {}).diffs.items():
            if found.changes or found.gap:
                self.due |= taken & baseline.probes[name].pages.keys()
                self._journal(baseline.probes[name], found)
        self._recorder = None
        if self.due:
            self._undo_log.save()

    def record_changes_after_a_kill(self, held_awake: bool) -> None:
        """The action log is lost, so only settings and timers are taken to be ours."""
        baseline, undo_log = self._baseline, self._undo_log
        self.due = set(baseline.owners)
        baseline.read(name for name, probe in baseline.owners.items() if probe.transient)
        for name, now in baseline.pages.items():
            if name not in undo_log.baseline or now.problem:
                continue
            for change in diff(baseline.owners[name], undo_log.baseline[name], now.rows):
                # A timer ends by itself, and Auto-Lock was Never only while we held the phone awake.
                if not change.after or (change.before == _HELD_AWAKE and not held_awake):
                    self._drift.append(change)
                elif change not in undo_log.owed:
                    undo_log.owed.append(change)

    def undo(self, stale: bool = True) -> bool:
        """Undo what is ours, list the rest and close the account. Says whether every page could be read."""
        baseline, undo_log = self._baseline, self._undo_log
        if self._recorder and self._recorder.steps:
            self.record_changes()
        self.due |= {change.probe for change in undo_log.owed} & baseline.probes.keys()
        if stale:
            baseline.forget(self.due)
        # Deletions first: of two namesakes, the one that then remains is the owner's.
        for change in sorted(undo_log.owed, key=lambda change: bool(change.before)):
            if probe := baseline.probes.get(change.probe):
                self._undo_one(probe, change)
            else:
                undo_log.leftovers.append(Leftover(change))
            undo_log.owed.remove(change)
            undo_log.save()
        baseline.read(self.due - baseline.pages.keys())
        for name in sorted(self.due):
            self._list_what_remains(name)
        self._phone.events.extend(map(as_drift, self._drift))
        undo_log.baseline = {}
        undo_log.save()
        return not any(
            pages[name].problem for pages in (self._before, baseline.pages) for name in self.due & pages.keys()
        )

    def _journal(self, probe: Probe, found: Diff) -> None:
        undo_log, original = self._undo_log, self._undo_log.baseline.get(probe.name, [])
        self._drift += [change for change, cause in found.changes if cause is Cause.DRIFT]
        own = [(change, cause) for change, cause in found.changes if cause is not Cause.DRIFT]
        fixtures = [change.after for change in undo_log.owed if change.probe == probe.name]
        lost = [c.before for c, _ in own if not c.after and any(is_named(probe, c.before, row) for row in fixtures)]
        for change, cause in own:
            if not change.before:
                if probe.sent:
                    undo_log.note_sent(probe, change.after, original)
                elif probe.delete and (cause is Cause.SURE or _is_renamed(probe, change.after, lost)):
                    undo_log.owed.append(change)
            # A removal cannot be undone, and a fixture is deleted whatever became of it.
            elif change.after and (probe.expect or any(agrees(row, change.before) for row in original)):
                if not probe.expect and only_glimpsed(probe, change):
                    undo_log.leftovers.append(Leftover(change))
                elif probe.restore:
                    undo_log.owed.append(change)

    def _page_of(self, probe: Probe, change: Change) -> str:
        """Empty for a fixed row that only a glimpse showed."""
        if not probe.expect:
            return probe.name
        key, rows = key_of(probe, change.row), self._undo_log.baseline
        return next((name for name in probe.pages if any(key_of(probe, r) == key for r in rows.get(name, ()))), "")

    def _undo_one(self, probe: Probe, change: Change) -> None:
        baseline, name = self._baseline, self._page_of(probe, change)
        page, original = probe.pages[name or probe.name], self._undo_log.baseline.get(name, [])
        for last_try in (False, True):
            cleaner = Cleaner(self._phone, baseline.reader, probe, page, original)
            if baseline.reader.is_on(page):  # the read that proved the last move is fresh
                cleaner.capture = baseline.pages.get(name)
            baseline.forget(self.due & probe.pages.keys())  # one setting can move another
            try:
                if not name:
                    cleaner.restore_glimpsed(change)
                elif change.before:
                    cleaner.restore(change)
                else:
                    cleaner.delete(change.after)
            except (ActionFailed, UnsafeToUndo, TimeoutError) as error:
                if isinstance(error, ActionFailed):
                    baseline.reader.leave()
                    with suppress(ActionFailed):  # a dead phone is the rig's fault, and the change stays owed
                        health.prove_input(self._phone)
                    if not last_try:
                        continue
                self._phone.events.append(f"cleanup left {change}: {error}")
                self._undo_log.leftovers += [] if name else [Leftover(change)]
            if cleaner.capture:
                baseline.pages[name] = cleaner.capture
            return

    def _list_what_remains(self, name: str) -> None:
        probe, now = self._baseline.owners[name], self._baseline.pages[name]
        before = self._undo_log.baseline.get(name)
        if now.problem:
            if name in self._touched or before is not None:
                self._undo_log.unread.setdefault(name, before)
        elif before is not None:
            # A new row is listed even if it looks like drift, since a later check could meet it.
            changes = [
                change
                for change in diff(probe, before, now.rows)
                if (probe.delete and not change.before)
                or not any(other.kind is change.kind and agrees(change.row, other.row) for other in self._drift)
            ]
            self._undo_log.note(probe, changes, before, now.rows)
        elif name in self._touched:
            self._phone.events.append(f"{name} had no baseline, so nothing that an attempt did there was undone")


def as_drift(change: Change) -> str:
    return f"drift, which no logged action explains: {change}"


def _is_renamed(probe: Probe, row: Row, lost_fixtures: list[Row]) -> bool:
    """Whether a new row is a fixture under a new name. Each fixture is used once."""
    name = " ".join(key_of(probe, row))
    for fixture in lost_fixtures:
        old = " ".join(key_of(probe, fixture))
        if old in name or SequenceMatcher(None, old, name).ratio() >= _RENAMED:
            lost_fixtures.remove(fixture)
            return True
    return False
