"""Knowing a phone's state across attempts: fixtures, snapshots and cleanup."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from difflib import SequenceMatcher
from pathlib import Path

from phoneshell_pipeline.agents import Recorder
from phoneshell_pipeline.device import KeepAwake, Miss, Phone, health
from phoneshell_pipeline.evidence import Attempt, Evidence, Phase, Snapshot, StopReason
from phoneshell_pipeline.grading.actions import Actions
from phoneshell_pipeline.grading.causes import Cause
from phoneshell_pipeline.grading.state import State, glimpse
from phoneshell_pipeline.probes import GLIMPSES, Change, Probe, Row, agrees, diff, key_of
from phoneshell_pipeline.screen import Match
from phoneshell_pipeline.sweep.cleanup import Cleaner, Refusal, is_named
from phoneshell_pipeline.sweep.ledger import Ledger, Leftover
from phoneshell_pipeline.sweep.snapshots import Camera, Capture
from phoneshell_pipeline.tasks import Action, ChangeKind, Task

_NO_ATTEMPT = Attempt(sweep="", attempt_id="", entry=0, task_id="", agent="", trial=1, stop_reason=StopReason.DONE)
_HARMLESS_TEARDOWN = (Action.HOME, Action.TERMINATE, Action.WAIT, Action.CLEAN_ALARMS)
_HELD_AWAKE = {"name": "Auto-Lock", "value": "Never"}
_READ_TRIES = 2


def owes_cleanup(folder: Path) -> bool:
    """Whether a run that was killed, or cut off from its phone, left something to undo."""
    return Ledger.load(folder).unfinished


class Keeper:
    """One for each lease. Any method may raise `RigFault`; `open` is then called again once the phone is back."""

    def __init__(self, phone: Phone, probes: Mapping[str, Probe], folder: Path) -> None:
        self._phone, self._folder = phone, folder
        # An app's probes together, ending on the page where it is to be left.
        self._probes = dict(sorted(probes.items(), key=lambda item: (item[1].app, item[1].rest)))
        self._owners = {name: probe for probe in self._probes.values() for name in probe.pages}
        self._camera = Camera(phone, list(probes.values()))
        self._ledger = Ledger.load(folder)
        self._known: dict[str, Capture] = {}
        """Each page as it was last read."""
        self._failures: Counter[str] = Counter()
        self._before: dict[str, Capture] = {}
        self._recorder: Recorder | None = None
        """That of the attempt in hand, until its changes are in the ledger."""
        self._due: set[str] | None = None
        """The pages that cleanup must read. None after a kill, when any may have changed."""
        self._drift: list[Change] = []
        self._touched: set[str] = set()
        self._used = False

    @property
    def leftovers(self) -> tuple[str, ...]:
        """What cleanup could not undo, for a person to see to. The phone is dirty while there are any."""
        return self._ledger.in_words

    def open(self) -> None:
        """Undo what an unfinished attempt left, and take the baseline."""
        if not self._probes:
            return
        self._known.clear()
        self._failures.clear()
        with self._at_work():
            if self._recorder or self._ledger.unfinished:
                self._settle()
            self._read([name for name in self._owners if name not in self._known])
            self._review_leftovers(glimpses=True)
        self._used = False

    def prepare(self, task: Task, recorder: Recorder) -> None:
        """Before setup: make the fixtures, and a fresh baseline for their apps. Raises `Miss` if it cannot."""
        if missing := [fixture.probe for fixture in task.fixtures if fixture.probe not in self._probes]:
            raise Miss(f'there is no probe "{missing[0]}" to make a fixture')
        if not self._probes:
            return
        with self._at_work():
            needed = {fixture.probe for fixture in task.fixtures}
            unread = [name for name in self._owners if name not in self._known or self._known[name].problem]
            self._read([name for name in unread if self._failures[name] < _READ_TRIES or name in needed])
            self._review_leftovers()
            self._recorder, self._due, self._drift, self._touched, self._used = recorder, set(), [], set(), True
            self._before = dict(self._known)
            self._ledger.baseline = {name: each.rows for name, each in self._known.items() if not each.problem}
            self._ledger.save(self._folder)
            for fixture in task.fixtures:
                try:
                    self._make(self._probes[fixture.probe], fixture.row)
                except (Miss, Refusal) as miss:
                    raise Miss(f"the fixture {fixture.row} of {fixture.probe} could not be made: {miss}") from None

    def capture(self, task: Task, recorder: Recorder) -> None:
        """After the final frame: record the before and after snapshots of what the attempt may have touched."""
        if self._recorder:
            with self._at_work():
                self._account(recorder)

    def clean(self, task: Task, evidence: Evidence) -> bool:
        """After the commit and teardown: undo the attempt, and say whether that is proven."""
        if not self._probes or self._due is None:
            return False
        if any(step.action not in _HARMLESS_TEARDOWN for step in task.teardown):
            self._due |= {name for name, probe in self._owners.items() if probe.app in task.apps}
        with self._at_work():
            proven = self._settle()
        return proven and not Counter(self.leftovers) - Counter(evidence.attempt.leftovers)

    def close(self) -> None:
        """The full snapshot that ends a lease. Drift goes to the phone's events."""
        if not (self._probes and (self._used or (self.leftovers and not self._known))):
            return
        known = dict(self._known)
        with self._at_work():
            self._read(list(self._owners))
            self._review_leftovers(glimpses=not known)
        for name, was in known.items():
            if not (was.problem or self._known[name].problem):
                self._report_drift(diff(self._owners[name], was.rows, self._known[name].rows))
        self._used = False

    @contextmanager
    def _at_work(self) -> Iterator[None]:
        self._camera.forget()
        try:
            yield
        except Miss:
            self._camera.leave()
            raise
        self._camera.leave()

    def _read(self, names: list[str]) -> None:
        for name in names:
            probe = self._owners[name]
            if name != probe.name and probe.name in names and self._known[probe.name].problem:
                capture = self._known[probe.name]  # the way to the other pages leads through the first
            else:
                capture = self._camera.take(probe, probe.pages[name])
            self._known[name] = capture
            self._failures[name] = self._failures[name] + 1 if capture.problem else 0
            if (
                self._failures[name] == 1
                and not capture.missing_app
                and capture is not self._known.get(probe.name if name != probe.name else "")
            ):
                self._phone.wda.events.append(f"the {name} snapshot is incomplete: {capture.problem}")

    def _make(self, probe: Probe, row: Row) -> None:
        before = self._before[probe.name]
        if before.problem:
            raise Miss(before.problem)
        self._ledger.owed.append(Change(probe.name, {}, row))
        self._ledger.save(self._folder)
        cleaner = Cleaner(self._phone, self._camera, probe, probe, before.rows)
        cleaner.add(row)
        self._before[probe.name] = cleaner.capture or self._camera.take(probe, probe)

    def _account(self, recorder: Recorder) -> None:
        """Take the after snapshots, and journal what the action log shows to be ours."""
        actions = Actions(recorder.evidence(_NO_ATTEMPT))
        taken: set[str] = set()
        for probe in self._probes.values():
            if probe.app in actions.apps or (actions.in_overlays and not self._before[probe.name].missing_app):
                taken.update(self._snapshot(probe, actions, recorder))
        due, ledger = set(self._due or ()), self._ledger
        self._touched = {name for name in taken if actions.reaching(self._owners[name].app)}
        for name, found in State(self._probes, recorder.evidence(_NO_ATTEMPT), {}).diffs.items():
            probe = self._probes[name]
            if found.changes or found.gap:
                due |= taken & probe.pages.keys()
            self._drift += [change for change, cause in found.changes if cause is Cause.DRIFT]
            own = [(change, cause) for change, cause in found.changes if cause is not Cause.DRIFT]
            fixtures = [change.after for change in ledger.owed if change.probe == name]
            lost = [c.before for c, _ in own if not c.after and any(is_named(probe, c.before, f) for f in fixtures)]
            for change, cause in own:
                if change.kind is not ChangeKind.ADDED:
                    self._account_for_edit(probe, change)
                elif probe.sent:
                    ledger.note_sent(probe, change.after, ledger.baseline.get(name, []))
                elif probe.delete and (cause is Cause.SURE or _is_renamed(probe, change.after, lost)):
                    ledger.owed.append(change)
        self._recorder, self._due = None, due
        if due:
            ledger.save(self._folder)

    def _account_for_edit(self, probe: Probe, change: Change) -> None:
        original = self._ledger.baseline.get(probe.name, [])
        if not change.after or not (probe.expect or any(agrees(row, change.before) for row in original)):
            return  # a removal cannot be undone, and a fixture is deleted whatever became of it
        if probe.restore:
            self._ledger.owed.append(change)
        elif _only_glimpsed(probe, change):
            self._ledger.leftovers.append(Leftover(change))

    def _snapshot(self, probe: Probe, actions: Actions, recorder: Recorder) -> list[str]:
        frames = [frame for frame in actions.frames if frame.app == probe.app]
        screens = list(map(actions.evidence.screen, frames)) if actions.reaching(probe.app) else []

        def was_named(name: str) -> bool:
            keys = {*probe.pages[name].expect, *(key_of(probe, row)[0] for row in self._before[name].rows)}
            return any(screen.find(key, Match.EXACT, screen.content) for screen in screens for key in keys)

        names = [name for name in probe.pages if name == probe.name or actions.in_overlays or was_named(name)]
        self._read(names)

        def record(name: str, phase: Phase, numbers: list[int], problem: str = "") -> None:
            place = {"sweep": recorder.sweep, "attempt_id": recorder.attempt_id, "probe": name}
            recorder.snapshots.append(Snapshot(**place, phase=phase, frames=tuple(numbers), problem=problem))

        for name in names:
            for phase, capture in ((Phase.BEFORE, self._before[name]), (Phase.AFTER, self._known[name])):
                record(name, phase, [recorder.add_frame(phase, live) for live in capture.frames], capture.problem)
        # Naming the agent's frames only when they add something spares every later grading from parsing them.
        glimpses = glimpse(probe, screens)
        listed_changed = not probe.expect and self._before[probe.name].rows != self._known[probe.name].rows
        if any(listed_changed or first != last for first, last in glimpses):
            record(f"{probe.name}/{GLIMPSES}", Phase.AFTER, [frame.frame for frame in frames])
        return names

    def _settle(self) -> bool:
        """Undo what is ours, list the rest, and close the attempt's account. Says whether every page was read."""
        ledger = self._ledger
        if self._recorder and self._recorder.steps:
            self._account(self._recorder)
        due = set(self._owners) if self._due is None else self._due | {change.probe for change in ledger.owed}
        if self._due is None:
            self._read(list(self._owners))
            self._touched = set(ledger.baseline)
            ledger.owed += [change for change in self._transient_changes() if change not in ledger.owed]
        else:
            self._known = {name: capture for name, capture in self._known.items() if name not in due}
        # Deletions first: of two namesakes, the one that then remains is the owner's.
        for change in sorted(ledger.owed, key=lambda change: bool(change.before)):
            self._undo(change)
            ledger.owed.remove(change)
            ledger.save(self._folder)
        self._read([name for name in self._owners if name in due and name not in self._known])
        for name in due & self._owners.keys():
            self._list_what_remains(name)
        self._report_drift(self._drift)
        ledger.baseline, self._recorder, self._due = {}, None, set()
        ledger.save(self._folder)
        return not any(self._known[name].problem for name in due & self._known.keys())

    def _transient_changes(self) -> list[Change]:
        changes = [
            change
            for name, probe in self._owners.items()
            if probe.transient and name in self._ledger.baseline and not self._known[name].problem
            for change in diff(probe, self._ledger.baseline[name], self._known[name].rows)
            if change.after
        ]
        if KeepAwake(self._phone, self._folder).owed:
            return changes
        # The baseline was taken while the phone was held awake, and the owner has their own setting back.
        self._drift = [change for change in changes if change.before == _HELD_AWAKE]
        return [change for change in changes if change not in self._drift]

    def _undo(self, change: Change) -> None:
        if not (probe := self._probes.get(change.probe)):
            self._ledger.leftovers.append(Leftover(change))
            return
        baseline, key = self._ledger.baseline, key_of(probe, change.row)
        pages = (
            n for n in probe.pages if not probe.expect or any(key_of(probe, r) == key for r in baseline.get(n, ()))
        )
        name = next(pages, "")
        page = probe.pages[name or probe.name]
        cleaner = Cleaner(self._phone, self._camera, probe, page, baseline.get(name, []))
        for last_try in (False, True):
            try:
                if not name:
                    cleaner.restore_glimpsed(change)
                elif change.before:
                    cleaner.restore(change)
                else:
                    cleaner.delete(change.after)
                break
            except (Miss, Refusal, TimeoutError) as error:
                if isinstance(error, Miss):  # a dead phone is the rig's fault, and the change stays owed
                    self._camera.leave()
                    with suppress(Miss):
                        health.prove_input(self._phone)
                    cleaner.capture = None
                if last_try or not isinstance(error, Miss):
                    self._phone.wda.events.append(f"cleanup left {change}: {error}")
                    self._ledger.leftovers += [] if name else [Leftover(change)]
                    break
        # One setting can move another, so each page that was read before this is stale.
        self._known = {
            n: c
            for n, c in self._known.items()
            if n not in probe.pages or (self._due is not None and n not in self._due and n != name)
        }
        if name and cleaner.capture:
            self._known[name] = cleaner.capture

    def _list_what_remains(self, name: str) -> None:
        probe, now, before = self._owners[name], self._known[name], self._ledger.baseline.get(name)
        if now.problem or before is None:
            if (name in self._touched or before is not None) and not now.missing_app:
                self._ledger.unread.setdefault(name, before)
            return
        # An addition that cleanup may not delete is listed even if it looks like drift: a later check could meet it.
        changes = [
            change
            for change in diff(probe, before, now.rows)
            if (probe.delete and not change.before)
            or not any(other.kind is change.kind and agrees(change.row, other.row) for other in self._drift)
        ]
        self._ledger.note(probe, changes, before, now.rows)

    def _review_leftovers(self, glimpses: bool = False) -> None:
        """Drop those that the latest reads no longer show."""
        ledger = self._ledger
        if not (listed := self.leftovers):
            return
        for name, probe in self._owners.items():
            if not (now := self._known[name]).problem:
                before = ledger.unread.pop(name, None)
                ledger.note(probe, diff(probe, before, now.rows) if before is not None else [], before or [], now.rows)
        if glimpses:
            ledger.leftovers = [each for each in ledger.leftovers if not self._was_put_back(each.change)]
        if self.leftovers != listed:
            ledger.save(self._folder)

    def _was_put_back(self, change: Change) -> bool:
        """For a change that no list shows."""
        if not (probe := self._probes.get(change.probe)) or change.kind is not ChangeKind.CHANGED:
            return False
        listed = {key_of(probe, row) for name in probe.pages for row in self._known[name].rows}
        if key_of(probe, change.row) in listed if probe.expect else not _only_glimpsed(probe, change):
            return False
        with suppress(Miss):
            return not agrees(Cleaner(self._phone, self._camera, probe, probe, []).look_again(change), change.after)
        return False

    def _report_drift(self, changes: list[Change]) -> None:
        self._phone.wda.events.extend(f"drift, which no logged action explains: {change}" for change in changes)


def _only_glimpsed(probe: Probe, change: Change) -> bool:
    return all(change.before.get(name) == change.after.get(name) for name in probe.rows[0].fields)


def _is_renamed(probe: Probe, row: Row, lost_fixtures: list[Row]) -> bool:
    """Whether a new row is a fixture under a new name. Each fixture is used once."""
    name = " ".join(key_of(probe, row))
    for fixture in lost_fixtures:
        old = " ".join(key_of(probe, fixture))
        if old in name or SequenceMatcher(None, old, name).ratio() >= 0.7:
            lost_fixtures.remove(fixture)
            return True
    return False
