"""What snapshots would add to an attempt on a phone, with every WebDriverAgent call at the simulator's field price.

python -m benchmarks.snapshot_cost [--tasks GLOB]
"""

import argparse
import json
import shutil
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import mean, median
from unittest.mock import patch

from phoneshell_pipeline.phone_state.reader import PageReader
from phoneshell_pipeline.phone_state.tracker import StateTracker
from testkit.lab import CHECKOUT, Lab


def measure(lab, tasks="*"):
    shutil.copytree(CHECKOUT / "environments", lab.root / "environments", dirs_exist_ok=True)
    lab.configure(sweep={"seed": 0})
    phone = lab.phone(device={"tags": ["sandbox", "demo-data"]})
    costs = defaultdict(list)
    running = []

    def priced(owner, name):
        method = getattr(owner, name)

        def call(*arguments, **keys):
            if name == "prepare":
                costs["attempts"].append(defaultdict(float))
            start = phone.cost_seconds
            running.append(name)
            try:
                return method(*arguments, **keys)
            finally:
                running.pop()
                seconds = phone.cost_seconds - start
                if name in ("open", "close"):
                    costs[name].append(seconds)
                elif not {"open", "close"} & set(running):
                    costs["attempts"][-1][(*running[:1], name)] += seconds

        return patch.object(owner, name, call)

    with ExitStack() as stack:
        for name in ("open", "prepare", "capture", "clean", "close"):
            stack.enter_context(priced(StateTracker, name))
        stack.enter_context(priced(PageReader, "take"))
        grades = lab.sweep(tasks=[tasks])

    attempts, everything = costs["attempts"], 2 * costs["open"][0]
    for_each_lease = (sum(costs["open"]) + sum(costs["close"])) / len(attempts)
    # The after snapshot, the baseline after a fixture, and a share of the two full ones.
    snapshots = [each["capture",] + each["prepare", "take"] + for_each_lease for each in attempts]
    with_proof = [seconds + each["clean", "take"] for seconds, each in zip(snapshots, attempts, strict=True)]
    all_of_it = [each["prepare",] + each["capture",] + each["clean",] + for_each_lease for each in attempts]

    def summary(seconds):
        return {
            "median_seconds": round(median(seconds), 1),
            "mean_seconds": round(mean(seconds), 1),
            "most_seconds": round(max(seconds), 1),
            "mean over probing everything": round(mean(seconds) / everything, 3),
        }

    return {
        "attempts": len(attempts),
        "did not pass": {grade.task_id: grade.detail for grade in grades if grade.outcome != "pass"},
        "probing every app before and after, seconds": round(everything, 1),
        "the lease's two full snapshots, seconds for each attempt": round(for_each_lease, 1),
        "snapshots": summary(snapshots),
        "with the reads that cleanup makes": summary(with_proof),
        "with making fixtures and undoing changes": summary(all_of_it),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", default="*")
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        print(json.dumps(measure(Lab(Path(folder), stack), parser.parse_args().tasks), indent=2))
