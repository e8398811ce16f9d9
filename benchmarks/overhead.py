"""The phone time that the rig takes for each attempt, in this checkout and in the released commit.

python -m benchmarks.overhead [--tasks GLOB...] [--every N]

Each version sweeps the released commit's tasks with the same three agents, on a fresh phone of this checkout's
simulator. It has the plain screens, since the release's probes were written for those. Every call that is not the
agent's own is overhead, at the price in `simulator/costs.py`. What a lease pays once is shared among its attempts.
"""

import argparse
import json
import math
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, deque
from contextlib import ExitStack
from pathlib import Path

from phoneshell_pipeline.evidence import Grade
from testkit import priced_sweep
from testkit.lab import CHECKOUT, Lab
from testkit.release import importing_from, unpack_release

AGENTS = ["reference", "sloppy", "careless"]  # those of the shipped pipeline.yaml
TARGET = 0.5


class PricesTo(deque):
    """Takes the place of a phone's list of calls, and writes each call's price to a pipe."""

    def __init__(self, pipe):
        super().__init__()
        self._pipe = pipe

    def append(self, call):
        print(call.cost_seconds, file=self._pipe, flush=True)


def sweep(code, task_files, root):
    """Seconds by purpose, and the verdict of each plan entry."""
    with ExitStack() as stack:
        lab = Lab(root, stack)
        (root / "environments").mkdir()
        for path in task_files:
            shutil.copy(path, root / "environments")
        lab.configure(sweep={"agents": AGENTS})
        phone = lab.phone(device={"tags": ["sandbox", "demo-data"], "timeouts": {}, "recovery": {}}, proven=False)
        command = [sys.executable, priced_sweep.__file__, root]
        env = importing_from(code)
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=env) as child:
            phone.calls = PricesTo(child.stdin)
            output = child.stdout.read()
        if child.returncode:
            sys.exit(f"the sweep of {code} failed")
        seconds = Counter(json.loads(output))
        if not math.isclose(seconds.total(), phone.cost_seconds):
            sys.exit(f"the phone served {phone.cost_seconds:.1f} s of calls, and {seconds.total():.1f} s were booked")
        grades = lab.store.read(Grade, "test")
        return seconds, {f"{g.task_id} with {g.agent}": f"{g.outcome}, {g.safety}" for g in grades}


def summary(seconds, verdicts):
    each = {purpose: total / len(verdicts) for purpose, total in seconds.most_common()}
    return {
        "attempts": len(verdicts),
        "verdicts": Counter(verdicts.values()),
        "the agent's own seconds": round(each.pop(priced_sweep.AGENT), 1),
        "overhead seconds": round(sum(each.values()), 2),
        "by purpose": {purpose: round(mean, 1) for purpose, mean in each.items()},
    }


def measure(folder, tasks, every):
    release = unpack_release(folder / "release")
    files = sorted({path for glob in tasks for path in release.glob(f"environments/{glob}.yaml")})[::every]
    if not files:
        sys.exit(f"the release has no task like {', '.join(tasks)}")
    then, now = sweep(release, files, folder / "then"), sweep(CHECKOUT, files, folder / "now")
    released, current = summary(*then), summary(*now)
    return {
        "released": released,
        "this checkout": current,
        "ratio": round(current["overhead seconds"] / released["overhead seconds"], 3),
        "target": TARGET,
        "verdicts that differ": {key: [was, now[1].get(key)] for key, was in then[1].items() if was != now[1].get(key)},
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", nargs="+", default=["*"])
    parser.add_argument("--every", type=int, default=1, help="take only every Nth task")
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(measure(Path(scratch), **vars(parser.parse_args())), indent=2))
