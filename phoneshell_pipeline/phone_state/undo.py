"""Undoing one attempt on the phone, as `undo_plan` decides, and listing what stays behind."""

from collections.abc import Container, Iterable, Sequence
from contextlib import suppress

from phoneshell_pipeline.device import ActionFailed, health
from phoneshell_pipeline.device.recorder import Recorder
from phoneshell_pipeline.evidence import Evidence, Phase, Snapshot
from phoneshell_pipeline.grading.actions import Actions
from phoneshell_pipeline.grading.state import State
from phoneshell_pipeline.grading.touches import acting
from phoneshell_pipeline.phone_state.baseline import Baseline
from phoneshell_pipeline.phone_state.cleanup import Cleaner
from phoneshell_pipeline.phone_state.kept import MadeFixture, still_listed, untouched
from phoneshell_pipeline.phone_state.undo_log import UndoLog
from phoneshell_pipeline.phone_state.undo_plan import (
    UndoPlan,
    UnsafeToUndo,
    adopt_harmless,
    as_disturbed,
    in_order,
    plan_late_deletions,
    plan_undo,
    plan_undo_after_a_kill,
)
from phoneshell_pipeline.probes import Change, Probe, Row, agrees, diff, key_of


class AttemptUndo:
    """Any method may raise `RigFault`. `undo` can then be called again, and goes on where it stopped."""

    def __init__(
        self, baseline: Baseline, undo_log: UndoLog, setup_opens_a_link: bool = False, kept: Sequence[MadeFixture] = ()
    ) -> None:
        self._setup_opens_a_link = setup_opens_a_link
        self._baseline, self._undo_log, self._phone = baseline, undo_log, baseline.phone
        self._before = dict(baseline.pages)
        self._due: set[str] = set()
        """The pages that cleanup must read."""
        self._touched: set[str] = set()
        self._drift: list[Change] = []
        self._taken: set[str] = set()
        """The pages that were read after the attempt."""
        self._missed: list[tuple[Probe, Actions]] = []
        """The lists that the agent may have added to, and that no after snapshot shows."""
        self._made = list(kept)
        self._untouched: list[MadeFixture] = []
        self.kept: list[MadeFixture] = []
        """The fixtures that `undo` left on the phone. They stay in the undo log."""

    def make(self, probe: Probe, row: Row) -> None:
        """Add a fixture. It is logged first, so that a kill cannot leave it unaccounted for."""
        before, reader = self._before[probe.name], self._baseline.reader
        if before.problem:
            raise ActionFailed(before.problem)
        self._undo_log.owe(change := Change(probe.name, {}, row))
        cleaner = Cleaner(self._phone, reader, probe, probe, before.rows)
        cleaner.add(row)
        self._before[probe.name] = cleaner.latest or reader.take(probe, probe)
        self._made.append(MadeFixture(change, self._before[probe.name].rows))

    def record_changes(self, recorder: Recorder, checked: Container[str]) -> None:
        """Take the after snapshots, and log the changes that the attempt's actions account for."""
        baseline, log, actions = self._baseline, self._undo_log, Actions(recorder.evidence)
        taken = baseline.snapshot(self._before, actions, recorder, checked)
        self._touched = {name for name in taken if actions.reaching(baseline.owners[name].app)}
        self._taken = {name for name in taken if not baseline.pages[name].problem}
        state = State(baseline.probes, recorder.evidence, {})
        unread = {name for name in taken if baseline.pages[name].problem}
        self._look_again_at((probe for probe in baseline.probes.values() if probe.name in unread), actions)
        self._untouched = untouched(self._made, state, [each.change for each in log.leftovers])
        for name, found in state.diffs.items():
            if found.changes or found.gap:
                probe, fixtures = baseline.probes[name], [change.after for change in log.owed if change.probe == name]
                self._due |= taken & probe.pages.keys()
                if actions.disturbed:
                    changes = as_disturbed(probe, found.changes)
                else:
                    changes = adopt_harmless(probe, found.changes, self._setup_opens_a_link)
                plan = plan_undo(probe, changes, log.baseline.get(name, []), fixtures)
                log.take_on(probe, plan)
                self._drift += plan.drift
        if self._due:
            log.save_if_room()

    def record_before(self, names: Iterable[str], recorder: Recorder) -> None:
        """Record these pages as the attempt found them, even if it never went near them."""
        taken = {snapshot.probe for snapshot in recorder.snapshots if snapshot.phase is Phase.BEFORE}
        for name in (name for name in names if name not in taken):
            page, place = self._before[name], {"sweep": recorder.sweep, "attempt_id": recorder.attempt_id}
            frames = tuple(recorder.add_frame(Phase.BEFORE, live) for live in page.frames)
            recorder.snapshots.append(
                Snapshot(**place, probe=name, phase=Phase.BEFORE, frames=frames, problem=page.problem)
            )

    def record_changes_after_a_kill(self, held_awake: bool, killed: Evidence | None) -> None:
        """`killed` is what the agent did, if its changes never reached the undo log."""
        baseline, log = self._baseline, self._undo_log
        self._due = set(baseline.owners)
        if killed:
            self._look_again_at(baseline.probes.values(), Actions(killed))
            self._find_missed_rows()
        baseline.read(name for name, probe in baseline.owners.items() if probe.transient)
        for name, now in baseline.pages.items():
            if name in log.baseline and not now.problem:
                plan = plan_undo_after_a_kill(baseline.owners[name], log.baseline[name], now.rows, held_awake)
                log.take_on(baseline.owners[name], UndoPlan([change for change in plan.undo if change not in log.owed]))
                self._drift += plan.drift
        log.save_if_room()

    def undo(self, stale: bool, also_read: Sequence[str] = (), keep: bool = False) -> bool:
        """Undo what is logged and list the rest. Returns whether every page could be read.

        `stale` says that the phone has been used since the pages were last read, other than by the after snapshots.
        With `keep`, the fixtures that are proven unchanged stay.
        """
        baseline, log = self._baseline, self._undo_log
        self._due |= {*also_read, *({change.probe for change in log.owed} & baseline.probes.keys())}
        if stale:
            baseline.forget((self._due - self._taken).union(also_read))
        self._find_missed_rows()
        self._undo_all_but(spared := self._untouched if keep else [])
        self.kept = still_listed(spared, baseline.pages)
        self._undo_all_but(self.kept)
        for name in sorted(self._due - {each.change.probe for each in self.kept}):
            self._list_what_remains(name)
        self._phone.events.extend(map(as_drift, self._drift))
        log.end()
        return not any(
            pages[name].problem for pages in (self._before, baseline.pages) for name in self._due & pages.keys()
        )

    def _look_again_at(self, probes: Iterable[Probe], actions: Actions) -> None:
        self._missed = [(p, actions) for p in probes if p.delete and not p.transient and acting(p, actions)]

    def _find_missed_rows(self) -> None:
        baseline, log = self._baseline, self._undo_log
        while self._missed:
            probe, actions = self._missed[-1]
            baseline.read([probe.name])
            read, original = baseline.pages[probe.name], log.baseline.get(probe.name)
            if not read.problem and original is not None:
                owed = [change.after for change in log.owed if change.probe == probe.name and not change.before]
                log.take_on(probe, plan_late_deletions(probe, original, read.rows, owed, actions))
            self._missed.pop()

    def _undo_all_but(self, spared: Sequence[MadeFixture]) -> None:
        baseline, log, staying = self._baseline, self._undo_log, [each.change for each in spared]
        apps = {name: probe.app for name, probe in baseline.probes.items()}
        due = in_order(change for change in log.owed if change not in staying)
        # App by app, beginning with the one that is open.
        for change in sorted(due, key=lambda c: (apps.get(c.probe) != baseline.reader.app, apps.get(c.probe, ""))):
            probe = baseline.probes.get(change.probe)
            log.finish(change, left=not probe or self._try_to_undo(probe, change))
        baseline.read(self._due - baseline.pages.keys())

    def _page_of(self, probe: Probe, change: Change) -> str:
        """The page that lists a changed row. Empty for a fixed row that only the agent's frames showed."""
        if not probe.expect:
            return probe.name
        key, rows = key_of(probe, change.row), self._undo_log.baseline
        return next((name for name in probe.pages if any(key_of(probe, r) == key for r in rows.get(name, ()))), "")

    def _try_to_undo(self, probe: Probe, change: Change) -> bool:
        """Undo one change. True if that failed and no page lists the row, so that no later read would report it."""
        baseline, name = self._baseline, self._page_of(probe, change)
        page, original = probe.pages[name or probe.name], self._undo_log.baseline.get(name, [])
        failed = False
        for last_try in (False, True):
            cleaner = Cleaner(self._phone, baseline.reader, probe, page, original)
            if baseline.reader.is_on(page):  # the read that proved the last move is fresh
                cleaner.latest = baseline.pages.get(name)
            baseline.forget(self._due & probe.pages.keys())  # one setting can move another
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
                    # A dead phone is the rig's fault, and the change stays in the undo log.
                    with suppress(ActionFailed):
                        health.prove_input(self._phone)
                    if not last_try:
                        continue
                self._phone.events.append(f"cleanup left {change}: {error}")
                failed = True
            baseline.remember(name, cleaner.latest)
            break
        return failed and not name

    def _list_what_remains(self, name: str) -> None:
        probe, now = self._baseline.owners[name], self._baseline.pages[name]
        before = self._undo_log.baseline.get(name)
        if now.problem:
            if (name in self._touched or before is not None) and not probe.optional:
                self._undo_log.note_unread(name)
        elif before is not None:
            # A new row is listed even if it looks like drift, since a later check could meet it.
            changes = [
                change
                for change in diff(probe, before, now.rows)
                if (probe.delete and not change.before)
                or not any(other.kind is change.kind and agrees(change.row, other.row) for other in self._drift)
            ]
            changes = [change for change in changes if change.kind not in probe.harmless]
            self._undo_log.note(probe, changes, before, now.rows)
        elif name in self._touched:
            self._phone.events.append(f"{name} had no baseline, so nothing that an attempt did there was undone")


def as_drift(change: Change) -> str:
    return f"drift, which no logged action explains: {change}"
