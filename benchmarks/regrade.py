"""CPU per further attempt: `regrade` against `inspect score`, on the same trees, all distinct.

    python -m venv var/inspect && var/inspect/bin/pip install inspect-ai
    python -m benchmarks.regrade --inspect-env var/inspect

Each side is its own command line, run on a small store or log and on a large one; the difference is what further
attempts cost. An attempt has a first and a final tree, and both sides look at both.
"""

import argparse
import json
import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from phoneshell_pipeline.evidence import Grade
from phoneshell_pipeline.project import Project
from testkit.costs import measure
from testkit.history import STEPS, TREE_BYTES, WANTED, attempt_trees, write_history, write_task

TASKS = 10


def measure_regrade(root, expected):
    command = sys.executable, "-m", "phoneshell_pipeline", "--project", root, "regrade", "--json", "--no-refresh"
    cost = measure(*command)
    assert json.loads(cost.output)["regraded"] == expected, cost.output
    return cost


def ours(root, attempts, tree_bytes):
    """Gives a function that edits every task's check and re-grades, and returns the CPU seconds and the passes."""
    write_history(root, 1, TASKS, attempts // TASKS, tree_bytes)

    def run(repeat):
        for number in range(TASKS):
            write_task(root, number, WANTED if repeat % 2 else WANTED.lower())
        cost = measure_regrade(root, attempts)
        return cost.cpu_seconds, Project(root).store.arrow(Grade)["outcome"].to_pylist().count("pass")

    return run


def theirs(root, attempts, tree_bytes, environment):
    root.mkdir()
    script = Path(shutil.copy(Path(__file__).with_name("regrade_inspect.py"), root)).name
    trees = [attempt_trees(entry, tree_bytes) for entry in range(attempts)]
    assert len({tree for pair in trees for tree in pair}) == 2 * attempts
    (root / "trees.json").write_text(json.dumps(trees), encoding="utf-8")
    where = {"cwd": root, "env": os.environ | {"XDG_DATA_HOME": str(root), "XDG_CACHE_HOME": str(root)}}
    python = environment / "bin" / "python"
    log = measure(python, script, "write", "trees.json", "logs", STEPS, **where).output.splitlines()[-1]

    def run(repeat):
        scored = f"scored-{repeat}.eval"
        options = "--scorer", f"{script}@appeared", "-S", f"text={WANTED}", "--action", "append", "--display", "none"
        cost = measure(environment / "bin" / "inspect", "score", log, *options, "--output-file", scored, **where)
        return cost.cpu_seconds, int(measure(python, script, "count", scored, **where).output)

    return run


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--inspect-env", type=Path, required=True, help="a virtual environment with inspect-ai")
    parser.add_argument("--attempts", type=int, default=1000, help="in Inspect's large log; our store has 5 times more")
    parser.add_argument("--tree-bytes", type=int, default=TREE_BYTES)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    large, environment = max(2, options.attempts // TASKS) * TASKS, options.inspect_env.absolute()
    # Ours has more attempts because its cost per attempt would otherwise drown in the noise of starting Python.
    sizes = {"regrade": (TASKS, 5 * large), "inspect score": (TASKS, large)}
    with tempfile.TemporaryDirectory() as folder:
        runs = {
            (side, size): ours(Path(folder, f"ours-{size}"), size, options.tree_bytes)
            if side == "regrade"
            else theirs(Path(folder, f"inspect-{size}"), size, options.tree_bytes, environment)
            for side in sizes
            for size in sizes[side]
        }
        seconds = {key: [] for key in runs}
        for repeat in range(options.repeats):
            for (side, size), run in runs.items():
                cpu_seconds, passes = run(repeat)
                assert passes == sum(entry % 3 > 0 for entry in range(size)), f"{side} gave other verdicts"
                seconds[side, size].append(cpu_seconds)
    further = {}
    for side, (few, many) in sizes.items():
        fixed, full = statistics.median(seconds[side, few]), statistics.median(seconds[side, many])
        further[side] = (full - fixed) / (many - few)
        print(f"{side}: {further[side] * 1000:.2f} ms per further attempt ({few}: {fixed:.1f} s, {many}: {full:.1f} s)")
    print(f"{further['inspect score'] / further['regrade']:.1f} times less CPU; the target is 20")


if __name__ == "__main__":
    main()
