"""Stops the leftovers of earlier attempts from making a later attempt's checks true."""

from collections.abc import Iterator
from dataclasses import replace

from phoneshell_pipeline.grading.causes import Cause
from phoneshell_pipeline.grading.diffs import Diff
from phoneshell_pipeline.grading.kinds import Finding
from phoneshell_pipeline.grading.view import View
from phoneshell_pipeline.probes import Change, Probe, Reader, Row, agrees, fits, read_rows
from phoneshell_pipeline.screen import Element, Match, Screen, matches
from phoneshell_pipeline.tasks import ChangeKind, Check

_VALUE_KINDS = ("switch_on", "switch_off", "element_value")
BLIND_KINDS = ("state_changed", "tapped", "answer_is", "answer_contains", "foreground_app", "app_state")
"""Check kinds that never look at a row on the screen."""


def hide(view: View) -> View:
    """The view as if no earlier attempt had added anything."""
    added = [(probe, change.after) for probe, change in _leftovers(view) if change.kind is ChangeKind.ADDED]
    if not added:
        return view
    frames = (view.frame, *view.scroll_frames)
    screens = {frame.tree_hash: _without(view.evidence.screen(frame), added, view) for frame in frames}
    return replace(view, evidence=replace(view.evidence, screens=screens))


def doubt(check: Check, finding: Finding, view: View) -> Finding:
    """Make a true check unknown if it depends on a row that an earlier attempt changed or removed."""
    how = Match.CONTAINS if check.match == "number" else Match(check.match)

    def names(row: Row) -> bool:
        return any(
            matches(wanted, text, how) for text in row.values() for wanted in (check.text, check.value) if wanted
        )

    for probe, change in _leftovers(view):
        if change.kind is ChangeKind.ADDED:  # hidden from the tree, but not from the pixels
            rests = check.kind == "ocr_contains" and not check.negate and names(change.after)
        elif check.negate and names(change.before) and not names(change.after):
            rests = True
        elif change.after and finding.element:
            screen = view.evidence.screen(view.evidence.frames[finding.frame or view.frame.frame])
            rows = [e for reader in probe.readers for e in _showing(reader, screen, change.after)]
            on_it = any(e in rows for e in (finding.element, *screen.ancestors(finding.element)))
            reads_value = check.kind in _VALUE_KINDS or check.selected is not None
            rests = on_it and (reads_value or (names(change.after) and not names(change.before)))
        else:
            rests = False
        if rests:
            return Finding(None, f"it rests on what an earlier attempt left: {change.in_words}")
    return finding


def _leftovers(view: View) -> Iterator[tuple[Probe, Change]]:
    """The leftovers in the app in front, except those that this attempt made again."""
    for change in filter(None, map(Change.parse, view.evidence.attempt.leftovers)):
        if (probe := view.state.probes.get(change.probe)) and probe.app == view.frame.app:
            own = view.state.diffs.get(probe.name, Diff()).changes if view.is_final else ()
            if not any(
                cause is not Cause.DRIFT and bool(again.after) == bool(change.after) and agrees(again.row, change.row)
                for again, cause in own
            ):
                yield probe, change


def _showing(reader: Reader, screen: Screen, row: Row) -> list[Element]:
    return [seen.element for seen in read_rows(reader, screen, screen.content) if agrees(seen.row, row)]


def _without(screen: Screen, added: list[tuple[Probe, Row]], view: View) -> Screen:
    hidden: list[Element] = []
    for probe, row in added:
        if probe.sent:  # it stands somewhere in a conversation
            texts = [text for name, text in row.items() if name not in probe.key]
            cells = (e for e in screen.content if e.type == "Cell")
            hidden += [e for e in cells if any(screen.find(t, Match.WORD, [e, *screen.descendants(e)]) for t in texts)]
            continue
        # One row for each leftover, so that the owner's row or a fixture that reads alike still counts.
        hidden += [e for reader in probe.rows for e in _showing(reader, screen, row) if e not in hidden][-1:]
        if not any(each.probe == probe.name and fits(probe, row, each.row) is not False for each in view.task.fixtures):
            hidden += [e for reader in probe.glimpses for e in _showing(reader, screen, row)]
    numbers = {part.number for element in hidden for part in (element, *screen.descendants(element))}
    if not numbers:
        return screen
    blank = Screen("", screen.max_depth)
    blank.problem, blank.app, blank.bounds = screen.problem, screen.app, screen.bounds
    blank.elements = [e._replace(label="", name="", value="") if e.number in numbers else e for e in screen.elements]
    return blank
