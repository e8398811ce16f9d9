"""Differences between two readings, and matching a row against a task's description of one."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Self

from phoneshell_pipeline.probes.probe import Probe
from phoneshell_pipeline.probes.rows import Row, time_of_day
from phoneshell_pipeline.screen import Match, fold, matches
from phoneshell_pipeline.tasks import ChangeKind
from phoneshell_pipeline.tasks.checks import value_in_words


class Change(NamedTuple):
    """One row that differs. `before` is empty for an addition, and `after` for a removal."""

    probe: str
    before: Row
    after: Row

    @property
    def kind(self) -> ChangeKind:
        return ChangeKind.ADDED if not self.before else ChangeKind.CHANGED if self.after else ChangeKind.REMOVED

    @property
    def row(self) -> Row:
        return self.after or self.before

    @property
    def in_words(self) -> str:
        """The change as a grade describes it to people. Fields that are empty are left out."""
        edited = {}
        if self.kind is ChangeKind.CHANGED:
            edited = {name: was for name, was in self.before.items() if self.after.get(name, was) != was}
        others = {name: text for name, text in self.row.items() if text and name not in edited}
        row = f"a row with {value_in_words(others)}" if others else "a row"
        edits = " and ".join(
            f"{name} from {value_in_words(was)} to {value_in_words(self.after[name])}" for name, was in edited.items()
        )
        return f"{self.probe}: {self.kind} {f'{edits} in ' if edits else ''}{row}"

    def __str__(self) -> str:
        """The exact form, which `parse` reads back. Attempts store their phone's leftovers in it."""
        rows = (json.dumps(row, ensure_ascii=False) for row in (self.before, self.after) if row)
        return f"{self.probe}: {self.kind} {' to '.join(rows)}"

    @classmethod
    def parse(cls, text: str) -> Self | None:
        probe, _, rest = text.partition(": ")
        kind, _, rest = rest.partition(" ")
        try:
            row, end = json.JSONDecoder().raw_decode(rest)
            if kind == ChangeKind.CHANGED:
                return cls(probe, row, json.loads(rest[end:].removeprefix(" to ")))
        except ValueError:
            return None
        return cls(probe, {}, row) if kind == ChangeKind.ADDED else cls(probe, row, {})


def key_of(probe: Probe, row: Row) -> tuple[str, ...]:
    return tuple(row.get(name, "") for name in probe.key or probe.rows[0].fields)


def agrees(one: Row, other: Row) -> bool:
    """Whether two readings could be of the same row, one of them with more fields."""
    return all(other.get(name, value) == value for name, value in one.items())


def _beyond(rows: Sequence[Row], others: Sequence[Row]) -> list[Row]:
    """The rows that `others` lacks, counting duplicates. The order of a row's fields does not matter."""
    by_fields = {frozenset(row.items()): row for row in rows}
    ours, theirs = (Counter(frozenset(row.items()) for row in each) for each in (rows, others))
    return [dict(by_fields[fields]) for fields in (ours - theirs).elements()]


def diff(probe: Probe, before: Sequence[Row], after: Sequence[Row]) -> list[Change]:
    """The changes between two readings. Identical rows are compared by how many there are.

    Fixed rows can only be `changed`. Edits are left out if the probe calls them `harmless`.
    """
    gone, changes = _beyond(before, after), []
    for row in _beyond(after, before):
        was = next((n for n, other in enumerate(gone) if key_of(probe, other) == key_of(probe, row)), None)
        changes.append(Change(probe.name, {} if was is None else gone.pop(was), row))
    changes += [Change(probe.name, row, {}) for row in gone]
    if ChangeKind.CHANGED in probe.harmless:
        changes = [change for change in changes if change.kind is not ChangeKind.CHANGED]
    return [change for change in changes if not probe.expect or change.kind is ChangeKind.CHANGED]


def fits(probe: Probe, row: Row, wanted: Row, how: Match = Match.EXACT) -> bool | None:
    """Whether a row has the wanted fields; None if that rests on a field that was not seen."""
    for name, text in wanted.items():
        if name not in row:
            continue
        ways = probe.fields.get(name, [])
        if how is Match.REGEX:
            holds = matches(text, row[name], how)
        elif any(way.time for way in ways):
            holds = time_of_day(text) == row[name]
        elif not text or any(row[name] in way.values for way in ways):  # "On" is no part of a longer word
            holds = fold(text) == fold(row[name])
        else:
            holds = matches(text, row[name], how)
        if not holds:
            return False
    return True if wanted.keys() <= row.keys() else None
