"""From two readings of a probe to its changes, each with its cause."""

from collections.abc import Sequence
from typing import NamedTuple

from phoneshell_pipeline.grading.actions import Actions, is_typing, tapped, typed_lines
from phoneshell_pipeline.grading.causes import Cause, explain
from phoneshell_pipeline.grading.glimpses import Glimpse, sent
from phoneshell_pipeline.probes import Change, Probe, Row, agrees, diff, key_of
from phoneshell_pipeline.screen import fold
from phoneshell_pipeline.tasks import ChangeKind


class Diff(NamedTuple):
    """What one probe saw."""

    changes: Sequence[tuple[Change, Cause]] = ()
    gap: str = ""
    """Why there may be more changes than these; empty if there cannot be."""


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
    # The list shows only a conversation's latest message, and not a message that was sent and then deleted.
    told = {key_of(probe, change.after) for change in outgoing}
    bodies = [_beside_key(probe, change.after) for change in outgoing]
    changes = [
        change
        for change in changes
        if not change.after or not (key_of(probe, change.after) in told or _beside_key(probe, change.after) in bodies)
    ]
    causes = explain(probe, changes, actions)
    found = [*((change, Cause.SURE) for change in outgoing), *zip(changes, causes, strict=True)]
    return _as_sent(probe, Diff(found, gap or unread), actions) if probe.sent else Diff(found, gap)


def _as_sent(probe: Probe, found: Diff, actions: Actions) -> Diff:
    """Handle a list that shows a message sent through an unknown control. Its exact text is then uncertain."""
    typed = [" ".join(words) for words in typed_lines(actions.reaching(probe.app))]
    for change, cause in found.changes:
        if change.after and cause is Cause.LIKELY and any(w in fold(t) for w in typed for t in change.after.values()):
            sure = [pair for pair in found.changes if pair[1] is not Cause.LIKELY]
            return Diff(sure, found.gap or f"the list shows something sent that the log does not: {change.in_words}")
    return found


def may_have_retyped(probe: Probe, actions: Actions) -> bool:
    steps = actions.reaching(probe.app) if probe.typed else []
    return any(map(is_typing, steps)) and any(fold(tapped(step)).startswith("delete") for step in steps)


def _look_alike(probe: Probe, changes: list[Change], before: list[Row], after: list[Row], actions: Actions) -> str:
    """Why a row that looks unchanged may have been replaced by another; empty if nothing suggests that."""
    for change in changes if probe.newest_last and ChangeKind.ADDED not in probe.harmless else ():
        old, new = (
            [row for row in rows if key_of(probe, row) == key_of(probe, change.row)] for rows in (before, after)
        )
        if change.kind is ChangeKind.ADDED and old and not any(agrees(row, change.after) for row in new[len(old) :]):
            return f'an older row called "{key_of(probe, change.row)[0]}" may have been changed in place of the new one'
    if may_have_retyped(probe, actions) and not any(change.kind is ChangeKind.REMOVED for change in changes):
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
    # While a new row's name is being typed, the part typed so far can equal another row's name.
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
        elif not any(key_of(probe, change.before) == key for change in changes):
            gap = f'a page that was read as "{key[0]}" changed, and the list has no such row'
    return detailed, gap
