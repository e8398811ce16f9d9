"""The rows that an attempt changed, written as a task's checks and `side_effects` rules name them."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from phoneshell_pipeline.authoring.owners_data import rows_before
from phoneshell_pipeline.evidence import Evidence
from phoneshell_pipeline.grading.causes import Cause
from phoneshell_pipeline.grading.state import State
from phoneshell_pipeline.probes import Change, key_of
from phoneshell_pipeline.tasks import Allowance, ChangeKind, Check


class ChangedRow(NamedTuple):
    probe: str
    kind: ChangeKind
    fields: tuple[tuple[str, str], ...]

    def check(self, count: int) -> Check:
        row, times = dict(self.fields), count if count > 1 else None
        return Check(kind="state_changed", probe=self.probe, change=self.kind, row=row, match="exact", count=times)

    def allowance(self, count: int) -> Allowance:
        return Allowance(probe=self.probe, change=self.kind, row=dict(self.fields), at_most=count)


def own_changes(state: State) -> list[Change]:
    """The changes that the agent made, except those that their probe calls harmless."""
    return [
        change
        for name, diff in state.diffs.items()
        for change, cause in diff.changes
        if cause is not Cause.DRIFT and change.kind not in state.probes[name].harmless
    ]


def changed_rows(state: State, evidence: Evidence, by_key: Collection[ChangeKind]) -> Counter[ChangedRow]:
    """Each row is named by all its fields, since an agent could spoil any field that is left out.

    For the kinds of change in `by_key`, only the key is named, unless the phone had several rows with that key.
    """
    rows: Counter[ChangedRow] = Counter()
    for change in own_changes(state):
        probe, fields = state.probes[change.probe], tuple(change.row.items())
        if change.kind in by_key and probe.key:
            keys = [key_of(probe, row) for row in rows_before(probe, evidence)]
            if keys.count(key_of(probe, change.row)) < 2:
                fields = tuple((name, text) for name, text in fields if name in probe.key)
        rows[ChangedRow(change.probe, change.kind, fields)] += 1
    return rows
