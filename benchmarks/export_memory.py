"""Peak memory of `store export --format`, for a sweep and for one ten times as large.

Each turn has 8 KB of text of its own, as a long list of elements would, and each frame has a 20 KB picture.
"""

import argparse
import json
import sys
import tempfile
from multiprocessing import get_context
from pathlib import Path
from random import Random

from testkit.costs import measure

AGENTS = 5


def write_sweep(root, attempts):
    from phoneshell_pipeline.evidence import Frame, Turn
    from phoneshell_pipeline.evidence import rows as codec
    from phoneshell_pipeline.project import Project
    from testkit.history import write_history

    (name,) = write_history(root, 1, attempts // AGENTS, AGENTS, tree_bytes=1000)
    store, random = Project(root).store, Random(0)
    turns, frames = store.arrow(Turn, name), store.arrow(Frame, name)
    store.write(Turn, name, codec.with_column(turns, "shown", [random.randbytes(4000).hex() for _ in turns["turn"]]))
    store.write(Frame, name, codec.with_column(frames, "screenshot", store.put_screenshot(random.randbytes(20_000))))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--attempts", type=int, default=500, help="in the small sweep")
    small = max(parser.parse_args().attempts // AGENTS, 1) * AGENTS
    for attempts in (small, 10 * small):
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder, "project")
            # A child's peak starts at its parent's, so this process must never hold the sweep.
            with get_context("spawn").Pool(1) as pool:
                pool.apply(write_sweep, (root, attempts))
            for form in ("atif", "inspect"):
                export = "store", "export", Path(folder, form), "--format", form, "--json"
                cost = measure(sys.executable, "-m", "phoneshell_pipeline", "--project", root, *export)
                written = json.loads(cost.output)
                assert written["trajectories"] == attempts
                print(f"{form}, {attempts:,} attempts: {written['bytes'] / 1e6:.0f} MB out, peak {cost.peak_mb:.0f} MB")


if __name__ == "__main__":
    main()
