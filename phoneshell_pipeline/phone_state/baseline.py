"""The latest read of every page. It is kept between attempts, so that each reads only what it touched."""

from collections import Counter
from collections.abc import Container, Iterable, Mapping

from phoneshell_pipeline.device import Phone, health
from phoneshell_pipeline.device.recorder import Recorder
from phoneshell_pipeline.evidence import Phase, Snapshot
from phoneshell_pipeline.grading.actions import Actions
from phoneshell_pipeline.grading.glimpses import glimpse
from phoneshell_pipeline.grading.touches import acting
from phoneshell_pipeline.phone_state.reader import NOT_HERE, PageRead, PageReader
from phoneshell_pipeline.probes import GLIMPSES, Probe, key_of
from phoneshell_pipeline.screen import Match

_READ_TRIES = 2


class Baseline:
    def __init__(self, phone: Phone, probes: Mapping[str, Probe]) -> None:
        self.phone = phone
        # An app's probes together, ending on the page where it is to be left.
        reading = {name: probe for name, probe in probes.items() if not probe.keeps_nothing}
        self.probes = dict(sorted(reading.items(), key=lambda item: (item[1].app, item[1].rest)))
        self.owners = {name: probe for probe in self.probes.values() for name in probe.pages}
        """The probe of each page."""
        self.reader = PageReader(phone, list(probes.values()))
        self.pages: dict[str, PageRead] = {}
        self._failures: Counter[str] = Counter()

    def forget(self, names: Iterable[str]) -> None:
        for name in names:
            self.pages.pop(name, None)

    def start_over(self) -> None:
        """Start again after a fault. The fault may have caused the failed reads, so they are not counted."""
        self.pages.clear()
        self._failures.clear()

    def remember(self, name: str, read: PageRead | None) -> None:
        if read:
            self.pages[name] = read

    def read(self, names: Iterable[str]) -> None:
        """Read these pages afresh."""
        wanted = set(names)
        for name, probe in self.owners.items():
            if name not in wanted:
                continue
            if name != probe.name and probe.name in wanted and self.pages[probe.name].problem:
                capture = self.pages[probe.name]  # the way to the other pages leads through the first
            elif (capture := self._take(probe, name)).problem and not self._failures[name]:
                self.phone.events.append(f"the {name} snapshot is incomplete: {capture.problem}")
            self.pages[name] = capture
            self._failures[name] = self._failures[name] + 1 if capture.problem else 0

    def fill(self, needed: Iterable[str] = ()) -> None:
        """Read what is missing. A page that fails time after time is left alone, unless it is `needed`."""
        failed = {name for name, capture in self.pages.items() if capture.problem}
        hopeful = {name for name in failed if self._failures[name] < _READ_TRIES}
        self.read((self.owners.keys() - self.pages.keys()) | hopeful | failed.intersection(needed))

    def snapshot(
        self, before: Mapping[str, PageRead], actions: Actions, recorder: Recorder, checked: Container[str]
    ) -> set[str]:
        """Read the pages that an attempt may have changed, record them beside `before`, and return their names.

        The `checked` pages hold a row that a check names. They are read if the attempt touched their app at all.
        """
        taken: set[str] = set()
        # The app that is read last can stay open for cleanup, so that is one in which the agent may have changed a row.
        changed = {probe.app for probe in self.probes.values() if probe.app in actions.apps and acting(probe, actions)}
        for probe in sorted(self.probes.values(), key=lambda probe: probe.app in changed):
            if probe.app in actions.apps or (actions.anywhere and not before[probe.name].missing_app):
                taken.update(self._snapshot(probe, before, actions, recorder, checked))
        return taken

    def _take(self, probe: Probe, name: str) -> PageRead:
        """Raises if dead input or a system prompt spoilt the read, so that the page is read again after recovery."""
        capture = self.reader.take(probe, probe.pages[name])
        if capture.problem and not capture.missing_app:
            self.reader.leave()
            health.prove_input(self.phone)
        return capture

    def _snapshot(
        self,
        probe: Probe,
        before: Mapping[str, PageRead],
        actions: Actions,
        recorder: Recorder,
        checked: Container[str],
    ) -> list[str]:
        frames = [frame for frame in actions.frames if frame.app == probe.app]
        screens = list(map(actions.evidence.screen, frames)) if actions.reaching(probe.app) else []

        def was_named(name: str) -> bool:
            keys = {*probe.pages[name].expect, *(key_of(probe, row)[0] for row in before[name].rows)}
            return any(name in checked or s.find(key, Match.EXACT, s.content) for s in screens for key in keys)

        def record(name: str, phase: Phase, numbers: Iterable[int], problem: str = "") -> None:
            place = {"sweep": recorder.sweep, "attempt_id": recorder.attempt_id, "probe": name}
            recorder.snapshots.append(Snapshot(**place, phase=phase, frames=tuple(numbers), problem=problem))

        names = [name for name in probe.pages if name == probe.name or actions.anywhere or was_named(name)]
        names = [name for name in names if before[name] != NOT_HERE]
        self.read(names)
        for name in names:
            for phase, capture in ((Phase.BEFORE, before[name]), (Phase.AFTER, self.pages[name])):
                record(name, phase, (recorder.add_frame(phase, live) for live in capture.frames), capture.problem)
        # The agent's frames are listed only if they add something. That saves every later grading from parsing them.
        list_changed = not probe.expect and before[probe.name].rows != self.pages[probe.name].rows
        if any(list_changed or first != last for first, last in glimpse(probe, screens)):
            record(f"{probe.name}/{GLIMPSES}", Phase.AFTER, (frame.frame for frame in frames))
        return names
