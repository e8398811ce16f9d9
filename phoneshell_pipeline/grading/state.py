"""What an attempt changed, from its snapshots, from what its own frames glimpsed, and from its action log."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from phoneshell_pipeline.evidence import Evidence, Frame, Phase, Snapshot
from phoneshell_pipeline.grading.actions import SYSTEM, Actions, is_typing, tapped, typed_lines
from phoneshell_pipeline.grading.causes import Cause, explain
from phoneshell_pipeline.grading.glimpses import Glimpse, glimpse, sent, toggled
from phoneshell_pipeline.probes import GLIMPSES, Change, Page, Probe, Reading, Row, agrees, diff, key_of, read_page
from phoneshell_pipeline.screen import Match, fold
from phoneshell_pipeline.tasks import ChangeKind

Readings = dict[tuple[str, ...], Reading]
"""Pages already read, by name and tree hashes. One attempt's after is often the next one's before."""

_READINGS_KEPT = 2048


class Diff(NamedTuple):
    """What one probe saw."""

    changes: Sequence[tuple[Change, Cause]] = ()
    gap: str = ""
    """Why there may be more; empty if there cannot be."""


def compare(probe: Probe, before: list[Row], after: list[Row], glimpses: list[Glimpse], actions: Actions) -> Diff:
    """The changes between two complete readings."""
    changes, gap = diff(probe, before, after), ""
    if probe.expect:
        old, new = ({key_of(probe, row) for row in rows} for rows in (before, after))
        changes += [Change(probe.name, a, b) for a, b in glimpses if a != b and key_of(probe, a) not in old & new]
        if not changes and (odd := old ^ new):  # a change can hide or reveal a row; nothing else should
            gap = f'only one snapshot shows "{min(odd)[0]}"'
    elif glimpses:
        changes, gap = _with_details(probe, changes, after, glimpses)
    gap = gap or _look_alike(probe, changes, before, after, actions)
    outgoing, unread = sent(probe, actions)
    # The list shows only the latest of what was sent, and nothing if it was then deleted.
    told = {key_of(probe, change.after) for change in outgoing}
    bodies = [_beside_key(probe, change.after) for change in outgoing]
    changes = [
        change
        for change in changes
        if not change.after or not (key_of(probe, change.after) in told or _beside_key(probe, change.after) in bodies)
    ]
    causes = explain(probe, changes, actions)
    return Diff([*((change, Cause.SURE) for change in outgoing), *zip(changes, causes, strict=True)], gap or unread)


def _may_have_retyped(probe: Probe, actions: Actions) -> bool:
    steps = actions.reaching(probe.app) if probe.typed else []
    return any(map(is_typing, steps)) and any(fold(tapped(step)).startswith("delete") for step in steps)


def _look_alike(probe: Probe, changes: list[Change], before: list[Row], after: list[Row], actions: Actions) -> str:
    """Why a row that reads as it did may not be the same row; empty if nothing suggests that."""
    for change in changes if probe.newest_last else ():
        old, new = (
            [row for row in rows if key_of(probe, row) == key_of(probe, change.row)] for rows in (before, after)
        )
        if change.kind is ChangeKind.ADDED and old and not any(agrees(row, change.after) for row in new[len(old) :]):
            return f'an older row called "{key_of(probe, change.row)[0]}" may have been changed in place of the new one'
    if _may_have_retyped(probe, actions) and not any(change.kind is ChangeKind.REMOVED for change in changes):
        lines = typed_lines(actions.reaching(probe.app))
        for name in (row[probe.typed] for row in before if fold(row.get(probe.typed, "")).split() in lines):
            return f'"{name}" may have been deleted and typed again'
    return ""


def _beside_key(probe: Probe, row: Row) -> Row:
    return {name: fold(text) for name, text in row.items() if name not in probe.key}


def _with_details(
    probe: Probe, changes: list[Change], listed: list[Row], glimpses: list[Glimpse]
) -> tuple[list[Change], str]:
    by_key: dict[tuple[str, ...], Glimpse] = {}
    for first, last in glimpses:
        earlier = by_key.get(key_of(probe, first), ({}, {}))
        by_key[key_of(probe, first)] = (first | earlier[0], earlier[1] | last)
    detailed, gap = [], ""
    for change in changes:
        first, last = by_key.get(key_of(probe, change.row), ({}, {}))
        detailed.append(
            Change(probe.name, change.before and change.before | first, change.after and change.after | last)
        )
    # While a new row is typed, it passes through the names of others.
    added = [change.after for change in detailed if change.kind is ChangeKind.ADDED]
    changed = {key_of(probe, change.row) for change in changes}
    for key, (first, last) in by_key.items():
        passing = any(all(row.get(name, "").startswith(text) for name, text in last.items()) for row in added)
        if first == last or key in changed or passing:
            continue
        rows = [row for row in listed if key_of(probe, row) == key]
        if len(rows) == 1:
            detailed.append(Change(probe.name, rows[0] | first, rows[0] | last))
        elif rows:
            gap = f'several rows are called "{key[0]}", so an edit cannot be told from opening another'
    return detailed, gap


class State:
    """Each part is worked out when it is first asked for, and no tree is parsed without need."""

    def __init__(self, probes: Mapping[str, Probe], evidence: Evidence, readings: Readings) -> None:
        self.probes, self._evidence, self._readings = probes, evidence, readings
        self.actions = Actions(evidence)

    @cached_property
    def diffs(self) -> dict[str, Diff]:
        """For each probe that the attempt could have touched."""
        taken = {(snapshot.probe, snapshot.phase): snapshot for snapshot in self._evidence.snapshots}
        apps, everything = self.actions.apps, bool(self.actions.in_overlays) and not taken
        return {
            name: self._diff(probe, taken)
            for name, probe in self.probes.items()
            if everything or probe.app in apps or (name, Phase.AFTER) in taken
        }

    @cached_property
    def unobserved(self) -> tuple[str, ...]:
        """Apps in which a change could have gone unseen by design."""
        actions, probed = self.actions, {probe.app for probe in self.probes.values()}
        apps = [app for app in actions.apps if app not in probed]
        apps += [self.probes[name].app for name in self.diffs if self._is_blind(self.probes[name])]
        return tuple(dict.fromkeys([*apps, *([SYSTEM] if actions.in_overlays else [])]))

    def _is_blind(self, probe: Probe) -> bool:
        for step in self.actions.touches if probe.unseen or probe.expect else ():
            if step.app != probe.app or not step.changed:
                continue
            if step.target.partition(",")[0] in probe.unseen:
                return True
            if probe.glimpses and probe.expect and step.target_type == "Switch" and not self.diffs[probe.name].changes:
                # The step may have scrolled to a switch that no earlier tree held.
                screen = self._evidence.screen(self._evidence.frames[step.frame_before or 0])
                if not screen.find(step.target, Match.EXACT, screen.content):
                    return True
        return False

    def _diff(self, probe: Probe, taken: Mapping[tuple[str, Phase], Snapshot]) -> Diff:
        pairs = []
        for name, page in probe.pages.items():
            before, after = taken.get((name, Phase.BEFORE)), taken.get((name, Phase.AFTER))
            if before and after:
                pairs.append((name, page, before, after))
            elif page is probe:
                return self._incomplete(probe, "no snapshot was taken")
        glimpsed = taken.get((f"{probe.name}/{GLIMPSES}", Phase.AFTER))
        frames = self._frames(glimpsed) if glimpsed else []
        flips = toggled(probe, self.actions)
        must_read = frames or flips or _may_have_retyped(probe, self.actions)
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

    def _read(self, probe: Probe, name: str, page: Page, snapshot: Snapshot) -> Reading:
        key = (name, *self._hashes(snapshot))
        if not (reading := self._readings.get(key)):
            reading = read_page(probe, page, [self._evidence.screen(frame) for frame in self._frames(snapshot)])
            if len(self._readings) >= _READINGS_KEPT:
                self._readings.clear()
            if not reading.problem:  # a tree that one sweep has lost, another may have
                self._readings[key] = reading
        return reading
