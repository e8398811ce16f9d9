"""CPU per further attempt: a first grading and a re-grade against `inspect score`, on the same trees, all distinct.

    make peers
    python -m benchmarks.regrade --inspect-env var/peers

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

from phoneshell_pipeline.evidence import Grade, PastGrade
from phoneshell_pipeline.evidence.store import DERIVED
from phoneshell_pipeline.evidence.tree_cache import Outline
from phoneshell_pipeline.project import Project
from testkit.costs import measure
from testkit.history import STEPS, TREE_BYTES, WANTED, attempt_trees, write_history, write_task

TASKS = 10
TARGETS = {"first grading": 8, "regrade": 60}


def measure_regrade(root, expected, counted="regraded"):
    command = sys.executable, "-m", "phoneshell_pipeline", "--project", root, "regrade", "--json", "--no-refresh"
    cost = measure(*command)
    assert json.loads(cost.output)[counted] == expected, cost.output
    return cost


def ours(root, attempts, tree_bytes):
    """Gives two functions, to be called in turn, that return CPU seconds and passes.

    One grades the store from nothing. The other edits every task's check and grades it again.
    """
    write_history(root, 1, TASKS, attempts // TASKS, tree_bytes, graded=False)

    def grade(text, counted):
        for number in range(TASKS):
            write_task(root, number, text)
        cost = measure_regrade(root, attempts, counted)
        return cost.cpu_seconds, Project(root).store.arrow(Grade)["outcome"].to_pylist().count("pass")

    def first(repeat):
        for kind in (Grade, PastGrade, *DERIVED, Outline):
            shutil.rmtree(root / "var" / "store" / kind.table, ignore_errors=True)
        return grade(WANTED, "graded")

    return first, lambda repeat: grade(WANTED.lower(), "regraded")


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
    sizes = dict.fromkeys(TARGETS, (TASKS, 5 * large)) | {"inspect score": (TASKS, large)}
    with tempfile.TemporaryDirectory() as folder:
        runs = {}
        for size in sizes["regrade"]:
            both = ours(Path(folder, f"ours-{size}"), size, options.tree_bytes)
            runs["first grading", size], runs["regrade", size] = both
        for size in sizes["inspect score"]:
            runs["inspect score", size] = theirs(Path(folder, f"inspect-{size}"), size, options.tree_bytes, environment)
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
    for side, target in TARGETS.items():
        print(f"{side}: {further['inspect score'] / further[side]:.1f} times less CPU; the target is {target}")


if __name__ == "__main__":
    main()
