"""What the agent's own frames show of the data. Reading them costs no time on the phone."""

from collections.abc import Iterable

from phoneshell_pipeline.grading.actions import Actions, tapped
from phoneshell_pipeline.probes import Change, Probe, Row, is_at, key_of, read_rows
from phoneshell_pipeline.probes.pages import window
from phoneshell_pipeline.probes.rows import line
from phoneshell_pipeline.screen import Screen, fold, search

Glimpse = tuple[Row, Row]
"""A row as it was first and last seen."""


def glimpse(probe: Probe, screens: Iterable[Screen]) -> list[Glimpse]:
    rows: dict[tuple[str, ...], Glimpse] = {}
    for screen in screens:
        # One step can scroll to a switch and flip it, so fixed rows count beyond the fold too.
        among = [e for e in screen.content if e.enabled] if probe.expect else screen.shown
        for reader in () if screen.gap else probe.glimpses:
            here: dict[tuple[str, ...], Row] = {}
            for row, element in read_rows(reader, screen, among):
                cut_short = element == screen.scroller and probe.scroll_bar and screen.scrolled_share is None
                if not cut_short:
                    here.setdefault((screen.title, *key_of(probe, row)), _less_what_is_cut(probe, row, screen))
            rows |= {place: (rows.get(place, (row,))[0], row) for place, row in here.items()}
    return list(rows.values())


def _less_what_is_cut(probe: Probe, row: Row, screen: Screen) -> Row:
    """A field that runs to the end of a value that was cut short counts as not seen."""
    cut = [fold(element.value) for element in screen.cut]
    return {
        name: text
        for name, text in row.items()
        if name in probe.key or not (text and any(value.endswith(fold(text)) for value in cut))
    }


def toggled(probe: Probe, actions: Actions) -> list[Glimpse]:
    """The toggles that the agent flipped. Each flip belongs to the row that was last tapped in the list."""
    labels = {label for toggle in probe.toggles.values() for label in toggle.taps}
    if not labels or not any(step.target in labels for step in actions.touches):
        return []
    saved: list[Glimpse] = []
    pending: list[tuple[tuple[str, ...], Glimpse]] = []
    opened: Row = {}
    for step in actions.evidence.steps:
        if step.app != probe.app or not (step.changed and step.target):
            continue
        screen = actions.evidence.screen(actions.evidence.frames[step.frame_before or 0])
        if is_at(probe, screen) and step.target not in labels:
            rows = (
                row
                for row, e in window(probe, screen).seen
                if step.target in (p.text for p in (e, *screen.descendants(e)))
            )
            opened, pending = {name: text for name, text in next(rows, {}).items() if name in probe.key}, []
        for name, toggle in probe.toggles.items():
            if opened and step.target in toggle.taps:
                page = line(screen, screen.elements[0])
                was, now = sorted(toggle.values, key=lambda value: not search(toggle.values[value], page))
                pending.append((toggle.saved_by, (opened | {name: was}, opened | {name: now})))
        saved += [flip for needs, flip in pending if not needs or step.target in needs]
        pending = [(needs, flip) for needs, flip in pending if needs and step.target not in needs]
    return saved


def sent(probe: Probe, actions: Actions) -> tuple[list[Change], str]:
    """The rows that the agent sent, and why there may be more."""
    changes, gap = [], ""
    for step in actions.touches if probe.sent else ():
        if not (probe.sent and step.app == probe.app and fold(tapped(step)) == fold(probe.sent.tap)):
            continue
        if step.frame_before is not None and (step.changed or step.ok is None):
            screen = actions.evidence.screen(actions.evidence.frames[step.frame_before])
            if (seen := read_rows(probe.sent.row, screen, screen.shown)) and not screen.cut:
                changes.append(Change(probe.name, {}, seen[0].row))
            else:
                gap = f"what step {step.step} sent cannot be read"
    return changes, gap
