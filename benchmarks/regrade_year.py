"""Re-grading a year of nights, and a tenth of one: CPU time and peak memory of the real command.

The full grading parses every tree, as after a change to the code that reads trees. Edits to checks use the outlines
that it leaves. Starting the command is measured on a tiny store and taken off; Dagster's refresh is reported apart.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from testkit.costs import measure
from testkit.history import TREE_BYTES, WANTED, write_history, write_task

TASKS, AGENTS = 80, 6
_REFRESH = """
import sys
from phoneshell_pipeline.orchestration.runs import refresh
from phoneshell_pipeline.project import Project
refresh(Project(sys.argv[1]))
"""


def grade(root, attempts):
    cost = measure(sys.executable, "-m", "phoneshell_pipeline", "--project", root, "regrade", "--json", "--no-refresh")
    done = json.loads(cost.output)
    assert done["graded"] + done["regraded"] == attempts, cost.output
    return cost


def run(root, sweeps, tree_bytes, start_seconds, dagster):
    write_history(root, sweeps, TASKS, AGENTS, tree_bytes, graded=False)
    costs = {"full grading": grade(root, sweeps * TASKS * AGENTS)}
    for number in range(TASKS):
        write_task(root, number, WANTED.lower())
    costs["every task edited"] = grade(root, sweeps * TASKS * AGENTS)
    write_task(root, TASKS // 2, "Alarm")
    costs["one task edited"] = grade(root, sweeps * AGENTS)
    costs["nothing stale"] = grade(root, 0)
    seconds = {name: cost.cpu_seconds - start_seconds for name, cost in costs.items()}
    print(f"{sweeps} sweeps of {TASKS * AGENTS} attempts, two trees of {tree_bytes:,} bytes each")
    for name, cost in costs.items():
        print(f"  {name}: {seconds[name]:.1f} s, {seconds[name] / sweeps * 1000:.0f} ms a sweep, {cost.peak_mb:.0f} MB")
    for name in ("full grading", "every task edited"):
        print(f"  one task edited / {name}: {seconds['one task edited'] / seconds[name]:.3f}", flush=True)
    if dagster:
        cost = measure(sys.executable, "-c", _REFRESH, root)
        print(f"  Dagster's refresh: {cost.cpu_seconds:.1f} s, {cost.peak_mb:.0f} MB", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sweeps", type=int, default=365)
    parser.add_argument("--tree-bytes", type=int, default=TREE_BYTES)
    parser.add_argument("--no-dagster", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        write_history(Path(folder, "tiny"), 1, TASKS, 1, 1000)  # an empty store would leave some imports undone
        start_seconds = grade(Path(folder, "tiny"), 0).cpu_seconds
        for sweeps in sorted({max(1, options.sweeps // 10), options.sweeps}):
            run(Path(folder, str(sweeps)), sweeps, options.tree_bytes, start_seconds, not options.no_dagster)


if __name__ == "__main__":
    main()
