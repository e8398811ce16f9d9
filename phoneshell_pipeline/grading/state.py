"""What an attempt changed, worked out from its snapshots, the frames that the agent saw, and its action log."""

from collections.abc import Mapping
from functools import cached_property

from phoneshell_pipeline.evidence import Evidence, Frame, Phase, Snapshot, Step
from phoneshell_pipeline.grading.actions import SYSTEM, Actions, is_opaque
from phoneshell_pipeline.grading.diffs import Diff, compare, may_have_retyped
from phoneshell_pipeline.grading.glimpses import glimpse, toggled
from phoneshell_pipeline.grading.touches import acting
from phoneshell_pipeline.grading.unread import unread_edit, unread_touch
from phoneshell_pipeline.probes import (
    GLIMPSES,
    Probe,
    ProbePage,
    Reading,
    Row,
    fits,
    read_page,
)
from phoneshell_pipeline.screen import Match, tidy

Readings = dict[tuple[str, ...], Reading]
"""Pages already read, by name and tree hashes. An after snapshot is often the next attempt's before snapshot."""

_READINGS_KEPT = 2048


class State:
    """What one attempt changed. Each part is worked out on first use, so that no tree is parsed without need."""

    def __init__(self, probes: Mapping[str, Probe], evidence: Evidence, readings: Readings) -> None:
        self.probes, self._evidence, self._readings = probes, evidence, readings
        self.actions = Actions(evidence)

    @cached_property
    def diffs(self) -> dict[str, Diff]:
        """The changes that each probe saw, for the probes whose data the attempt could have touched."""
        taken = self._taken
        apps, everything = self.actions.apps, self.actions.anywhere and not taken
        return {
            name: self._diff(probe)
            for name, probe in self.probes.items()
            if everything or probe.app in apps or (name, Phase.AFTER) in taken
        }

    @cached_property
    def unobserved(self) -> tuple[str, ...]:
        """Apps in which the agent may have changed something that no probe covers."""
        actions, probed = self.actions, {probe.app for probe in self.probes.values()}
        apps = [app for app in actions.apps if app not in probed]
        apps += [probe.app for probe in map(self.probes.__getitem__, self.diffs) if self._taps_the_unseen(probe)]
        return tuple(dict.fromkeys([*apps, *([SYSTEM] if actions.in_overlays else [])]))

    @cached_property
    def unproven(self) -> dict[str, str]:
        """For each probe that failed its proof on this attempt's phone, the reason."""
        failures = (text.partition(": ") for text in self._evidence.attempt.unproven)
        return {name: f"the {name} probe is not proven on this phone: {why}" for name, _, why in failures}

    def gap(self, name: str) -> str:
        """Why the agent may have changed more of a probe's rows than its diff holds; empty if it cannot have."""
        probe, found = self.probes[name], self.diffs.get(name, Diff())
        steps = acting(probe, self.actions)
        if name in self.unproven:
            return self.unproven[name] if steps else ""
        if found.gap and steps and (not probe.expect or self._may_reach_an_unread_page(probe, steps)):
            return f"the {name} snapshot is incomplete: {found.gap}"
        return unread_edit(probe, steps, [change for change, _ in found.changes], self.actions) if steps else ""

    def doubt(self, name: str) -> str:
        """Why the probe cannot show that its app is unharmed, even if no touch is known to have changed a row."""
        probe, found = self.probes[name], self.diffs.get(name, Diff())
        if name in self.unproven:
            return self.unproven[name]
        if found.gap and not probe.expect:
            return f"the {name} snapshot is incomplete: {found.gap}"
        return unread_touch(probe, acting(probe, self.actions), [change for change, _ in found.changes], self.actions)

    def has_read(self, probe: Probe, wanted: Row, how: Match) -> bool:
        """Whether both snapshots hold the fixed row that `wanted` names, whatever else they lack."""
        key = {name: text for name, text in wanted.items() if name in probe.key}
        for name, page in probe.pages.items() if probe.expect and key else ():
            if pair := self._pair(name):
                readings = [self._read(probe, name, page, snapshot) for snapshot in pair]
                if all(any(fits(probe, row, key, how) for row in reading.rows) for reading in readings):
                    return True
        return False

    def _may_reach_an_unread_page(self, probe: Probe, steps: list[Step]) -> bool:
        """Whether a touch may have changed a page that could not be read. Not if the frames show what each one did."""
        unseen = any(is_opaque(step) or step in self.actions.in_overlays for step in steps)
        shown = probe.glimpses and self._pair(probe.name) and not unseen
        return not shown or bool(unread_touch(probe, steps, [], self.actions))

    def _taps_the_unseen(self, probe: Probe) -> bool:
        touches = (step for step in self.actions.touches if step.app == probe.app and step.changed)
        return any(tidy(step.target).partition(",")[0] in probe.unseen for step in touches)

    @cached_property
    def _taken(self) -> dict[tuple[str, Phase], Snapshot]:
        return {(snapshot.probe, snapshot.phase): snapshot for snapshot in self._evidence.snapshots}

    def _pair(self, page: str) -> tuple[Snapshot, Snapshot] | None:
        before, after = self._taken.get((page, Phase.BEFORE)), self._taken.get((page, Phase.AFTER))
        return (before, after) if before and after else None

    def _diff(self, probe: Probe) -> Diff:
        pairs = []
        for name, page in probe.pages.items():
            if pair := self._pair(name):
                pairs.append((name, page, *pair))
            elif page is probe:
                return self._incomplete(probe, "no snapshot was taken")
        glimpsed = self._taken.get((f"{probe.name}/{GLIMPSES}", Phase.AFTER))
        frames = self._frames(glimpsed) if glimpsed else []
        flips = toggled(probe, self.actions)
        must_read = frames or flips or may_have_retyped(probe, self.actions)
        old: list[Row] = []
        new: list[Row] = []
        gap = ""
        for name, page, before, after in pairs:
            problem = before.problem or after.problem
            if not problem and (must_read or self._hashes(before) != self._hashes(after)):
                first, last = self._read(probe, name, page, before), self._read(probe, name, page, after)
                if not (problem := first.problem or last.problem):
                    old += first.rows
                    new += last.rows
            gap = gap or problem
        if gap and not probe.expect:
            return self._incomplete(probe, gap)
        if old == new and not (must_read or probe.sent):
            return Diff(gap=gap)
        screens = [self._evidence.screen(frame) for frame in frames]
        found = compare(probe, old, new, glimpse(probe, screens) + flips, self.actions)
        return found._replace(gap=gap or found.gap or next((s.problem for s in screens if s.problem), ""))

    def _incomplete(self, probe: Probe, gap: str) -> Diff:
        return compare(probe, [], [], [], self.actions)._replace(gap=gap)

    def _frames(self, snapshot: Snapshot) -> list[Frame]:
        return [self._evidence.frames[number] for number in snapshot.frames]

    def _hashes(self, snapshot: Snapshot) -> list[str]:
        return [frame.tree_hash for frame in self._frames(snapshot)]

    def _read(self, probe: Probe, name: str, page: ProbePage, snapshot: Snapshot) -> Reading:
        key = (name, *self._hashes(snapshot))
        if not (reading := self._readings.get(key)):
            reading = read_page(probe, page, [self._evidence.screen(frame) for frame in self._frames(snapshot)])
            if len(self._readings) >= _READINGS_KEPT:
                self._readings.clear()
            if not reading.problem:  # a tree that is missing from one sweep may be present in another
                self._readings[key] = reading
        return reading
