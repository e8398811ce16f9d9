"""CPU seconds of the review pages with 5,000 attempts and with ten times as many, in nights of 500.

Each night is a copy of one. Its clues are already kept, as they are once Dagster has refreshed the queue.
"""

import argparse
import gc
import re
import tempfile
import time
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from statistics import median

import pyarrow.compute as pc
from starlette.testclient import TestClient

from phoneshell_pipeline.cli import GC_THRESHOLD
from phoneshell_pipeline.evidence import TABLES, Sweep
from phoneshell_pipeline.evidence import rows as codec
from phoneshell_pipeline.project import Project
from phoneshell_pipeline.review.cases import Case
from phoneshell_pipeline.review.queue import publish
from phoneshell_pipeline.web.server import build_app
from testkit.history import write_history

TASKS, AGENTS, REPEATS = 100, 5, 3
ORIGIN = "http://127.0.0.1"


def write_nights(root, nights):
    (name,) = write_history(root, 1, TASKS, AGENTS, tree_bytes=2000)
    project = Project(root)
    store, sweep = project.store, project.store.sweep(name)
    publish(store, project.checker)
    kinds = [kind for kind in (*TABLES, Case) if kind is not Sweep]
    tables = {(kind, part): store.arrow(kind, name, part=part) for kind in kinds for part in store.parts(kind, name)}
    for night in range(1, nights):
        copy = replace(sweep, sweep=f"night-{night}", created_at=sweep.created_at - timedelta(days=night))
        for (kind, part), table in tables.items():
            table = codec.with_column(table, "sweep", copy.sweep)
            if "attempt_id" in table.column_names:
                ids = pc.replace_substring(table["attempt_id"], name, copy.sweep)
                table = codec.with_column(table, "attempt_id", ids.to_pylist())
            if kind is Case:
                table = codec.with_column(table, "swept_at", copy.created_at)
            store.write(kind, copy.sweep, table, part)
        store.write(Sweep, copy.sweep, [copy])
    publish(store, project.checker)


def visit(root):
    """What a reviewer does on a server that has just started, with the CPU seconds of each request."""
    seconds = {}
    with TestClient(build_app(root), ORIGIN, headers={"Origin": ORIGIN}) as client:

        def ask(name, address, **form):
            started = time.process_time()
            response = client.post(address, data=form) if form else client.get(address)
            seconds[name] = time.process_time() - started
            assert response.status_code == 200, response.text
            return response.text

        first = re.search(r'href="(/attempts/[^"?#]+)', ask("the queue, at first", "/"))[1]
        ask("an attempt", first)
        ask("the queue again", "/")
        ask("a label, and the next attempt", first, verdict="genuine_failure", author="benchmark")
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nights", type=int, default=10, help="in the small store")
    nights = parser.parse_args().nights
    gc.set_threshold(GC_THRESHOLD)  # as the command line does
    with tempfile.TemporaryDirectory() as folder:
        roots = [Path(folder, "small"), Path(folder, "large")]
        for root, count in zip(roots, (nights, 10 * nights), strict=True):
            write_nights(root, count)
        visits = [[visit(root) for root in roots] for _ in range(REPEATS)]
    print(f"{nights * TASKS * AGENTS:,} attempts, and ten times as many:")
    for name in visits[0][0]:
        small, large = (median(each[name] for each in size) for size in zip(*visits, strict=True))
        print(f"  {name}: {small:.2f} s and {large:.2f} s, {large / small:.1f} times")


if __name__ == "__main__":
    main()
