"""The `leaderboard` table: each sweep's standings, recomputed only when what they rest on has changed."""

from dataclasses import replace
from functools import cache
from hashlib import sha256
from pathlib import Path

import pyarrow as pa

from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence import Attempt, Grade, Label, PlanEntry, Store
from phoneshell_pipeline.evidence import rows as codec
from phoneshell_pipeline.report import statistics
from phoneshell_pipeline.report.results import read_results, sweeps_in_order
from phoneshell_pipeline.report.standings import Standing, standings


def publish(store: Store) -> list[Standing]:
    """Bring the table up to date and return all of it: the oldest sweep first, and in each the best agent first."""
    store.ensure_table(Standing)
    sweeps = sweeps_in_order(store)
    for gone in set(store.files.names(Standing.table)).difference(sweeps):
        for part in store.parts(Standing, gone):
            store.files.delete(store.path(Standing, gone, part))
    tables = [_current(store, sweep) for sweep in sweeps]
    return codec.from_arrow(Standing, pa.concat_tables(tables)) if tables else []


def _current(store: Store, sweep: str) -> pa.Table:
    # Hashed before reading, so that a grade that lands in between leaves the rows marked as out of date.
    inputs = _inputs_hash(store, sweep)
    try:
        table = store.arrow(Standing, sweep)
        if len(table) and table["inputs_hash"][0].as_py() == inputs:
            return table
    except InputError:
        pass  # a damaged file holds nothing that cannot be computed again
    rows, _ = standings(sweep, read_results(store, sweep))
    table = codec.to_arrow(Standing, [replace(row, inputs_hash=inputs) for row in rows])
    store.write(Standing, sweep, table)
    return table


def _inputs_hash(store: Store, sweep: str) -> str:
    """Reflections need no stamp: they change only when `grades` is replaced."""
    paths = [store.path(row_type, sweep) for row_type in (PlanEntry, Attempt, Grade)]
    paths += [store.path(Label, sweep, part) for part in store.parts(Label, sweep)]
    stamps = [(path, store.files.stamp(path)) for path in paths]
    return sha256(repr((_code_hash(), stamps)).encode()).hexdigest()[:16]


@cache
def _code_hash() -> str:
    """An upgrade that changes a measure must not leave old nights measured the old way."""
    here = Path(__file__).parent
    sources = [here / f"{name}.py" for name in ("results", "coverage", "comparison", "standings")]
    return sha256(b"".join(path.read_bytes() for path in (*sources, Path(statistics.__file__)))).hexdigest()
