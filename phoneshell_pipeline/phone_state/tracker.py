"""Knowing a phone's state across attempts: fixtures, snapshots and cleanup."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from phoneshell_pipeline.device import ActionFailed, KeepAwake, Phone
from phoneshell_pipeline.device.apps import SPRINGBOARD
from phoneshell_pipeline.device.recorder import Recorder
from phoneshell_pipeline.evidence import Evidence
from phoneshell_pipeline.phone_state.action_log import ActionLog
from phoneshell_pipeline.phone_state.baseline import Baseline
from phoneshell_pipeline.phone_state.cleanup import Cleaner
from phoneshell_pipeline.phone_state.kept import HARMLESS_STEPS, MadeFixture, leaves_fixtures_alone, still_listed
from phoneshell_pipeline.phone_state.reader import PageRead
from phoneshell_pipeline.phone_state.undo import AttemptUndo, as_drift
from phoneshell_pipeline.phone_state.undo_log import UndoLog
from phoneshell_pipeline.phone_state.undo_plan import UnsafeToUndo, only_glimpsed
from phoneshell_pipeline.probes import Change, Probe, agrees, diff, fits, key_of
from phoneshell_pipeline.screen import Match
from phoneshell_pipeline.tasks import Action, ChangeKind, Fixture, Task


def needs_cleanup(folder: Path) -> bool:
    """Whether a run that was killed, or cut off from its phone, left something to undo."""
    return UndoLog.load(folder).unfinished


class StateTracker:
    """One for each lease. Any method may raise `RigFault`; `open` is then called again once the phone is back."""

    def __init__(self, phone: Phone, probes: Mapping[str, Probe], folder: Path) -> None:
        self._phone, self._probes, self._folder = phone, probes, folder
        self._baseline = Baseline(phone, probes)
        self._undo_log = UndoLog.load(folder)
        self._action_log = ActionLog(folder)
        self._attempt_undo: AttemptUndo | None = None
        self._unrecorded: Recorder | None = None
        """The current attempt, until its changes are in the undo log."""
        self._asked_about: list[str] = []
        """The pages whose rows give the answer to the current task."""
        self._checked: list[str] = []
        """The pages of fixed rows that a check of the current task needs."""
        self._kept: list[MadeFixture] = []
        self._kept_of: Sequence[Fixture] = ()
        """All the fixtures of the task that the kept ones were made for."""
        self._used = self._tears_down = False
        self._sessions_lost = 0
        self.disturbed: list[str] = []
        """The attempts during which something else may have driven the phone."""

    @property
    def leftovers(self) -> tuple[str, ...]:
        """What cleanup could not undo, which a person must fix. The phone is dirty while there are any."""
        return self._undo_log.in_words

    @property
    def open_app(self) -> str:
        """The app that `capture` left in front, for `clean` to go on in and to end. Empty if there is none."""
        return self._baseline.reader.app

    def open(self) -> None:
        """Undo what an unfinished attempt left, and take the baseline."""
        if not self._probes:
            return
        self._baseline.start_over()
        self._kept = []  # they are in the undo log, so they are deleted below
        with self._at_work():
            if self._attempt_undo:
                self._record_if_it_acted()
                self._attempt_undo.undo(stale=False)
            elif self._undo_log.unfinished:
                attempt_undo = AttemptUndo(self._baseline, self._undo_log)
                held_awake = bool(KeepAwake(self._phone, self._folder).owed)
                attempt_undo.record_changes_after_a_kill(held_awake, self._action_log.read())
                self._action_log.clear()
                attempt_undo.undo(stale=False)
            self._attempt_undo = None
            self._baseline.fill()
            self._review_leftovers(glimpses=True)
        self._used = False

    def prepare(self, task: Task, recorder: Recorder) -> None:
        """Before setup: make the fixtures, and a fresh baseline for their apps. Raises `ActionFailed` if it cannot."""
        if missing := [fixture.probe for fixture in task.fixtures if fixture.probe not in self._probes]:
            raise ActionFailed(f'there is no probe "{missing[0]}" to make a fixture')
        if not self._probes:
            return
        with self._at_work():
            judged = task.side_effects is not None or any(check.probe for check in task.checks)
            own = [name for name, probe in self._baseline.owners.items() if judged and probe.app in task.apps]
            asked = {check.probe for check in task.checks if check.kind == "answer_is"}
            self._asked_about = [name for name, probe in self._baseline.owners.items() if probe.name in asked]
            self._baseline.forget(self._asked_about)  # a row may have changed by itself since it was last read
            self._baseline.fill(needed=[*own, *(fixture.probe for fixture in task.fixtures)])
            usable = still_listed(self._kept, self._baseline.pages) if task.fixtures == self._kept_of else []
            if usable != self._kept:
                self._drop_fixtures()
                recorder.attempt = replace(recorder.attempt, leftovers=self.leftovers)
            self._review_leftovers()
            self._checked = [name for name in self._baseline.pages if self._is_checked(name, task)]
            opens_a_link = any(step.action is Action.OPEN_URL for step in task.setup)
            self._tears_down = any(step.action not in HARMLESS_STEPS for step in task.teardown)
            kept, self._kept, self._unrecorded = self._kept, [], recorder
            self._attempt_undo = AttemptUndo(self._baseline, self._undo_log, opens_a_link, kept)
            self._used, self._sessions_lost = True, self._phone.sessions_lost
            rows = {name: page.rows for name, page in self._baseline.pages.items() if not page.problem}
            self._action_log.clear()
            recorder.on_step = self._action_log.add_last_step
            self._undo_log.begin(
                rows | {each.change.probe: self._undo_log.baseline[each.change.probe] for each in kept}
            )
            for fixture in task.fixtures:
                if any(each.change == Change(fixture.probe, {}, fixture.row) for each in kept):
                    continue
                try:
                    self._attempt_undo.make(self._probes[fixture.probe], fixture.row)
                except (ActionFailed, UnsafeToUndo) as failure:
                    raise ActionFailed(
                        f"the fixture {fixture.row} of {fixture.probe} could not be made: {failure}"
                    ) from None

    def show(self, probe: Probe) -> None:
        """Open a probe's page, and leave the phone on it. Raises `ActionFailed` if it cannot."""
        self._baseline.reader.go(probe, probe)

    def pages_of(self, probe: Probe) -> dict[str, PageRead]:
        """The latest read of each of a probe's pages."""
        return {name: self._baseline.pages[name] for name in probe.pages}

    def read_again(self, probe: Probe) -> None:
        with self._at_work():
            self._baseline.read(probe.pages)

    def capture(self) -> None:
        """After the final frame: record the before and after snapshots of what the attempt may have touched."""
        if self._unrecorded:
            with self._at_work(may_pause=not self._tears_down):
                self._record()

    def clean(self, task: Task, evidence: Evidence, keep_fixtures: bool = False) -> bool:
        """After the commit and teardown: undo the attempt, and say whether that is proven.

        With `keep_fixtures`, those that are proven unchanged stay, until a task needs others or `drop_fixtures`.
        """
        if not (attempt_undo := self._attempt_undo):
            return False
        torn_down = task.apps if self._tears_down else ()
        with self._at_work(resume=True):
            self._record_if_it_acted()
            pages = [name for name, probe in self._baseline.owners.items() if probe.app in torn_down]
            keep = keep_fixtures and leaves_fixtures_alone(task, self._probes.values())
            all_read = attempt_undo.undo(stale=True, also_read=pages, keep=keep)
            self._attempt_undo, self._kept, self._kept_of = None, attempt_undo.kept, task.fixtures
        return all_read and not Counter(self.leftovers) - Counter(evidence.attempt.leftovers)

    def drop_fixtures(self, unless_for: Task | None = None) -> None:
        """Delete the fixtures that `clean` kept."""
        if self._kept and not (unless_for and unless_for.fixtures == self._kept_of):
            with self._at_work():
                self._drop_fixtures()

    def close(self) -> None:
        """The full snapshot that ends a lease. Drift goes to the phone's events."""
        baseline, known = self._baseline, dict(self._baseline.pages)
        if not (self._probes and (self._used or (self.leftovers and not known))):
            return
        with self._at_work():
            baseline.read(baseline.owners)
            self._review_leftovers(glimpses=not known)
        for name, was in known.items():
            if not (was.problem or (now := baseline.pages[name]).problem):
                self._phone.events.extend(map(as_drift, diff(baseline.owners[name], was.rows, now.rows)))
        self._used = False

    def _drop_fixtures(self) -> None:
        if self._kept:
            self._kept = []
            AttemptUndo(self._baseline, self._undo_log).undo(stale=True)

    def _is_checked(self, page: str, task: Task) -> bool:
        probe, rows = self._baseline.owners[page], self._baseline.pages[page].rows
        for check in task.checks if probe.expect else ():
            key = {name: text for name, text in check.row.items() if name in probe.key}
            if check.probe == probe.name and key and any(fits(probe, row, key, Match(check.match)) for row in rows):
                return True
        return False

    def _record(self) -> None:
        if self._attempt_undo and (recorder := self._unrecorded):
            self._phone.run_state(SPRINGBOARD)  # only a call that needs the session shows that it has gone
            if self._phone.sessions_lost > self._sessions_lost and not recorder.attempt.disturbed:
                recorder.attempt = replace(recorder.attempt, disturbed=True)
                self.disturbed.append(recorder.attempt_id)
            self._attempt_undo.record_changes(recorder, self._checked)
            self._action_log.clear()  # what it accounts for is in the undo log
            self._attempt_undo.record_before(self._asked_about, recorder)
        self._unrecorded = None

    def _record_if_it_acted(self) -> None:
        """Record the changes of an attempt that ended in a fault before its after snapshots."""
        if self._unrecorded and self._unrecorded.steps:
            self._record()
        self._unrecorded = None

    @contextmanager
    def _at_work(self, resume: bool = False, may_pause: bool = False) -> Iterator[None]:
        """Ends on the home screen, unless the rig broke, or it pauses in an app where there is something to undo."""
        reader = self._baseline.reader
        (reader.resume if resume else reader.forget)()
        with self._phone.routine():
            try:
                yield
            except ActionFailed:
                reader.leave()
                raise
            owed = {self._probes[change.probe].app for change in self._undo_log.owed if change.probe in self._probes}
            (reader.pause if may_pause and reader.app in owed else reader.leave)()

    def _review_leftovers(self, glimpses: bool = False) -> None:
        """Drop the leftovers that the latest reads no longer show."""
        undo_log = self._undo_log
        if not (listed := self.leftovers):
            return
        for name, now in self._baseline.pages.items():
            if not now.problem:
                probe, before = self._baseline.owners[name], undo_log.unread.pop(name, None)
                undo_log.note(
                    probe, diff(probe, before, now.rows) if before is not None else [], before or [], now.rows
                )
        if glimpses:
            undo_log.leftovers = [each for each in undo_log.leftovers if not self._was_put_back(each.change)]
        if self.leftovers != listed:
            undo_log.save_if_room()

    def _was_put_back(self, change: Change) -> bool:
        """Whether someone has undone a change that no list shows."""
        if not (probe := self._probes.get(change.probe)) or change.kind is not ChangeKind.CHANGED:
            return False
        listed = {key_of(probe, row) for name in probe.pages for row in self._baseline.pages[name].rows}
        if key_of(probe, change.row) in listed if probe.expect else not only_glimpsed(probe, change):
            return False
        with suppress(ActionFailed):
            now = Cleaner(self._phone, self._baseline.reader, probe, probe, []).look_again(change)
            return agrees(now, change.before)
        return False
