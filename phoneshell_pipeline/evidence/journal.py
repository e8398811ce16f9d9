"""Committing each attempt the moment it ends, and compacting those commits into the tables.

Each attempt is one file, `journal/<sweep>/<attempt id>`: the attempt's row on a line of its own, so that the queue can
read it cheaply, then the rest as zstd-compressed JSON.
"""

from collections.abc import Iterator
from typing import Any

import orjson
import pyarrow as pa

from phoneshell_pipeline.claims import Claim
from phoneshell_pipeline.evidence import rows as codec
from phoneshell_pipeline.evidence.evidence import Evidence
from phoneshell_pipeline.evidence.records import Attempt, Frame, Snapshot, Step, Tree, Turn
from phoneshell_pipeline.evidence.rows import TableRow
from phoneshell_pipeline.evidence.store import Damaged, Store, filter_in

TREE_GROUP_BYTES = 1_000_000
_HEAD_BYTES = 8192


class Journal:
    """The attempts of one sweep that are not in its tables yet."""

    def __init__(self, store: Store, sweep: str) -> None:
        self.store, self.sweep = store, sweep
        self._folder = f"journal/{sweep}"

    def commit(self, evidence: Evidence, claim: Claim | None = None) -> None:
        """Once this returns, the attempt survives a power cut. Under a claim that is lost, it raises instead."""
        pngs = list(filter(None, map(evidence.screenshot, {f.screenshot: f for f in evidence.frames}.values())))
        for png in pngs:
            self.store.put_screenshot(png)
        body = {
            Frame.table: evidence.frames,
            Step.table: evidence.steps,
            Snapshot.table: evidence.snapshots,
            Turn.table: evidence.turns,
            Tree.table: {f.tree_hash: evidence.read_tree(f.tree_hash) for f in evidence.frames if f.tree_hash},
        }
        path = f"{self._folder}/{evidence.attempt.attempt_id}"
        content = _dumps(evidence.attempt) + b"\n" + pa.compress(_dumps(body), "zstd", asbytes=True)
        if claim:
            claim.commit(path, content, self.store.files.write)
        else:
            self.store.files.write(path, content)
        for png in pngs:  # until the journal file existed, a prune could take one that an old sweep shares
            self.store.put_screenshot(png)

    def attempt_ids(self) -> list[str]:
        return self.store.files.names(self._folder)

    def committed_ns(self, attempt_id: str) -> int:
        """When an attempt was committed, by the store's clock; 0 once it has been compacted."""
        stamp = self.store.files.stamp(f"{self._folder}/{attempt_id}")
        return stamp[1] if stamp else 0

    def attempt(self, attempt_id: str) -> Attempt | None:
        """The row of one committed attempt; None if there is none, or it has been compacted."""
        try:
            with self.store.files.open(f"{self._folder}/{attempt_id}") as file:
                head = file.read(_HEAD_BYTES)
                head += b"" if b"\n" in head else file.read()
            return codec.from_json(Attempt, orjson.loads(head.partition(b"\n")[0]))
        except FileNotFoundError:
            return None
        except (ValueError, TypeError, AttributeError) as error:
            raise self._damaged(attempt_id, error) from None

    def attempts(self) -> list[Attempt]:
        """Every attempt so far, compacted or not, in plan order."""
        # The journal first: compaction writes the table before it empties the journal.
        found = [*filter(None, map(self.attempt, self.attempt_ids())), *self.store.read(Attempt, self.sweep)]
        return sorted(
            {row.attempt_id: row for row in reversed(found)}.values(), key=lambda row: (row.entry, row.try_number)
        )

    def screenshots(self, attempt_id: str) -> set[str]:
        """The paths that one committed attempt refers to; none once it has been compacted."""
        return {frame["screenshot"] for frame in self._body(attempt_id).get(Frame.table, ())} - {""}

    def compact(self) -> int:
        """Move the journal into the tables. The caller holds the sweep's write claim.

        Safe to repeat after a kill: each table is replaced whole, `attempts` last, and then the journal is emptied.
        """
        attempts = sorted(filter(None, map(self.attempt, self.attempt_ids())), key=lambda a: (a.entry, a.try_number))
        if not attempts:
            return 0
        ids = [attempt.attempt_id for attempt in attempts]
        parts: dict[type[TableRow], list[TableRow]] = {Frame: [], Step: [], Snapshot: [], Turn: []}
        self.store.write_groups(Tree, self.sweep, self._tree_groups(ids, parts))
        for row_type, rows in (parts | {Attempt: [*attempts]}).items():
            kept = filter_in(self.store.arrow(row_type, self.sweep), ids, keep=False)
            self.store.write(row_type, self.sweep, pa.concat_tables([kept, codec.to_arrow(row_type, rows)]))
        for attempt_id in ids:
            self.store.files.delete(f"{self._folder}/{attempt_id}")
        return len(ids)

    def _tree_groups(self, ids: list[str], parts: dict[type[TableRow], list[TableRow]]) -> Iterator[pa.Table]:
        """Stream the old trees and the new, filling `parts` with the other rows on the way."""
        seen: set[str] = set()
        for group in self.store.groups(Tree, self.store.path(Tree, self.sweep)):
            seen.update(group["tree_hash"].to_pylist())
            yield group
        pending: list[Tree] = []
        for attempt_id in ids:
            body = self._body(attempt_id)
            for row_type, rows in parts.items():
                rows += [codec.from_json(row_type, values) for values in body[row_type.table]]
            for key, source in body[Tree.table].items():
                if key not in seen and source is not None:
                    seen.add(key)
                    pending.append(Tree(sweep=self.sweep, tree_hash=key, source=source))
            if sum(len(tree.source) for tree in pending) > TREE_GROUP_BYTES or (pending and attempt_id == ids[-1]):
                yield codec.to_arrow(Tree, pending)
                pending = []

    def _body(self, attempt_id: str) -> Any:
        if (content := self.store.files.read(f"{self._folder}/{attempt_id}")) is None:
            return {}
        try:
            return orjson.loads(pa.CompressedInputStream(pa.BufferReader(content.partition(b"\n")[2]), "zstd").read())
        except (OSError, ValueError) as error:
            raise self._damaged(attempt_id, error) from None

    def _damaged(self, attempt_id: str, error: Exception) -> Damaged:
        path = f"{self.store.files.location}/{self._folder}/{attempt_id}"
        return Damaged(path, error, "move it out of the store and resume the sweep to run it again")


def _dumps(value: Any) -> bytes:
    return orjson.dumps(value, default=lambda row: codec.storable(vars(row)), option=orjson.OPT_PASSTHROUGH_DATACLASS)
