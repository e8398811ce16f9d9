"""The wall time of a sweep of one attempt in a new project, against the first release's. Target: at most half.

It also times `tasks try` on the same task. Target: under a quarter of today's sweep.

python -m benchmarks.startup [--rounds 3]

Each has the project that its own `init` writes, with three simulated phones. They take turns, after one sweep each that
compiles the code and creates Dagster's database.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from testkit.lab import CHECKOUT
from testkit.release import importing_from, unpack_release

TASK = "settings.about.open"
SWEEP = ["--agent", "reference", "--task", TASK, "--trials", "1", "--json"]


def run(tree, folder, *arguments):
    environment = {key: value for key, value in importing_from(tree).items() if key != "PYTHONDONTWRITEBYTECODE"}
    command = [sys.executable, "-m", "phoneshell_pipeline", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True).stdout


def sweep_seconds(tree, project, name):
    began = time.monotonic()
    report = json.loads(run(tree, project, "sweep", name, *SWEEP))
    assert report["outcomes"]["pass"] == report["planned"] == 1, report
    return round(time.monotonic() - began, 2)


def try_seconds(project):
    began = time.monotonic()
    run(CHECKOUT, project, "tasks", "try", TASK)
    return round(time.monotonic() - began, 2)


def startup(folder, rounds):
    trees = {"release": unpack_release(folder / "tree"), "today": CHECKOUT}
    for name, tree in trees.items():
        run(tree, folder, "init", name)
    seconds = {name: [] for name in trees}
    for number in range(rounds + 1):
        for name, tree in trees.items():
            seconds[name].append(sweep_seconds(tree, folder / name, f"round-{number}"))
    try_times = [try_seconds(folder / "today") for _ in range(rounds)]
    return {
        "first_seconds": {name: each[0] for name, each in seconds.items()},
        "seconds": {name: each[1:] for name, each in seconds.items()},
        "ratio": round(median(seconds["today"][1:]) / median(seconds["release"][1:]), 2),
        "try_seconds": try_times,
        "try_ratio": round(median(try_times) / median(seconds["today"][1:]), 2),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(startup(Path(scratch), parser.parse_args().rounds), indent=1))
