"""What a year of nights adds to `publish` and to one night's report: python -m benchmarks.report [--nights N]"""

import argparse
import random
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from phoneshell_pipeline.report import publish
from phoneshell_pipeline.web.report_page import render_html
from testkit.graded_nights import entries, label, night
from testkit.lab import Lab

AGENTS, TASKS = 6, 80


def cpu_seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nights", type=int, default=365)
    nights = parser.parse_args().nights
    chance = random.Random(0)
    with ExitStack() as stack:
        lab = Lab(Path(stack.enter_context(tempfile.TemporaryDirectory())), stack)
        store = lab.store

        def add_night(number):
            marks = (" ".join(chance.choices("PFE", (80, 18, 2), k=TASKS)) for _ in range(AGENTS))
            rows = [row for agent, own in enumerate(marks) for row in entries(f"agent-{agent}", own, cost_usd=0.01)]
            night(store, f"night-{number}", rows)
            label(store, f"night-{number}.0000.1", "unclear")

        for number in range(nights):
            add_night(number)
        cold = cpu_seconds(lambda: publish(lab.store))
        add_night(nights)
        warm = cpu_seconds(lambda: publish(lab.store))
        one = cpu_seconds(lambda: render_html(lab.project.report([])))
        every = cpu_seconds(lambda: render_html(lab.project.report(["night-*"])))
    print(f"{nights} earlier nights of {AGENTS * TASKS} attempts, in CPU seconds")
    print(f"publish, from nothing        {cold:6.2f}")
    print(f"publish, one new night       {warm:6.2f}  ({warm / cold:.0%} of that)")
    print(f"report and page, all nights  {every:6.2f}")
    print(f"report and page, one night   {one:6.2f}  ({one / every:.0%} of that)")


if __name__ == "__main__":
    main()
