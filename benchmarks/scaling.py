"""How busy a sweep keeps phones that take as long as real ones, and how much memory many phones need.

python -m benchmarks.scaling --phones 8 [--attempts-each 12] [--latency 0.25]
python -m benchmarks.scaling --phones 200 --attempts-each 2 --latency 1 --embedded

Busy is measured at the phone: the time it spent serving calls, between its first attempt and the end of its last.
The ideal wall time is all that time, shared evenly. With --embedded the sweep starts the phones itself, so that
they count toward its memory, and only memory is reported.
"""

import argparse
import json
import shutil
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

from phoneshell_pipeline.evidence import Attempt, DeviceNote, Grade
from testkit.lab import CHECKOUT, Lab

TAGS = ["sandbox", "demo-data"]


class TimedCalls(list):
    def append(self, call):
        super().append((time.time(), call.cost_seconds))


def memory_megabytes(pids):
    """Proportional set size, so that pages shared between forked steps count once."""
    total = 0
    for pid in pids:
        with suppress(psutil.Error):
            memory = psutil.Process(pid).memory_full_info()
            total += getattr(memory, "pss", memory.uss)  # macOS gives only what no other process shares
    return total / 1e6


def scaling(lab, phones, attempts_each, latency, embedded):
    shutil.copytree(CHECKOUT / "environments", lab.root / "environments")
    trials = -(-phones * attempts_each // len(lab.project.catalog.select(["tag:smoke"])))
    lab.configure(sweep={"agents": ["reference"], "tasks": ["tag:smoke"], "trials": trials, "seed": 0})
    calls = {}
    for name in (f"phone-{n:03d}" for n in range(phones)):
        if embedded:
            device = {"name": name, "simulated": True, "tags": TAGS, "simulator": {"latency": latency}}
            lab.write(f"device_pool/{name}.yaml", device)
        else:
            phone = lab.phone(name, {"tags": TAGS, "timeouts": {}}, latency=latency)
            phone.calls = calls[name] = TimedCalls()
    launched, peak = time.time(), 0.0
    process = lab.start("sweep", "night")
    while process.poll() is None:
        peak = max(peak, memory_megabytes(lab.processes()))
        time.sleep(5)
    ended = time.time()

    attempts, notes = lab.store.read(Attempt, "night"), lab.store.read(DeviceNote, "night")
    figures = {
        "phones": phones,
        "phones_that_worked": len({attempt.device for attempt in attempts}),
        "attempts": len(attempts),
        "passed": sum(grade.outcome == "pass" for grade in lab.store.read(Grade, "night")),
        "peak_megabytes": round(peak),
    }
    if embedded:
        return figures
    spans, serving = [], 0.0
    for note in notes:
        first = min(attempt.started_at.timestamp() for attempt in attempts if attempt.device == note.device)
        spans.append((first, first + note.span_seconds))
        serving += latency * sum(cost for at, cost in calls[note.device] if first <= at < first + note.span_seconds)
    start, end = min(first for first, _ in spans), max(last for _, last in spans)
    return figures | {
        "busy": round(serving / sum(last - first for first, last in spans), 3),
        "wall_over_ideal": round((end - start) / (serving / phones), 3),
        "wall_seconds": round(end - start),
        "start_up_seconds": round(start - launched),
        "wind_down_seconds": round(ended - end),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for option, default in (("phones", 8), ("attempts-each", 12), ("latency", 0.25)):
        parser.add_argument(f"--{option}", type=type(default), default=default)
    parser.add_argument("--embedded", action="store_true")
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        print(json.dumps(scaling(Lab(Path(folder), stack), **vars(parser.parse_args())), indent=1))
