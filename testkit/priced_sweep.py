"""One sweep for `benchmarks.overhead`, by whichever version of the pipeline is on the path.

After each request it reads that call's price from standard input. The price moves this process's clock on, so that a
loop which polls until a deadline makes as many calls as it would on a phone. The call is booked under the innermost
function on the stack that `PURPOSES` names, and the same table serves both versions.
"""

import http.client
import json
import sys
import time
import traceback
from collections import Counter
from importlib.util import find_spec
from pathlib import Path

AGENT, OTHER = "the agent's own", "other"
PURPOSES = {
    "preflight": "preflight",
    "prepare": "fixtures",
    "_set_up": "setup",
    "_run_agent": AGENT,
    "_frame": "first and final frames",
    "scroll_pass": "scroll pass",
    "_take_snapshots": "snapshots",
    "_rule_out_the_rig": "ruling out the rig",
    "_rule_out_a_missing_app": "ruling out the rig",
    "_put_back": "cleanup",
    "drop_fixtures": "cleanup",
}
ONCE_A_LEASE = {
    "_prove": "lease: proofs",
    "_hold_awake": "lease: opening",
    "connect": "lease: opening",
    "unmet_requirement": "lease: opening",
    "open": "lease: baseline",
    "close": "lease: closing",
}
"""These win over the others, since a proof makes fixtures too."""


def purpose(functions):
    """`functions` begins with the innermost."""
    for table in (ONCE_A_LEASE, PURPOSES):
        if found := next((table[name] for name in functions if name in table), None):
            return found
    return OTHER


def price_calls(seconds):
    getresponse, monotonic = http.client.HTTPConnection.getresponse, time.monotonic

    def priced(connection):
        response = getresponse(connection)
        stack = [frame.f_code for frame, _ in traceback.walk_stack(None)]
        functions = [code.co_name for code in stack if "phoneshell_pipeline" in code.co_filename]
        seconds[purpose(functions)] += float(sys.stdin.readline())
        return response

    http.client.HTTPConnection.getresponse = priced
    time.monotonic = lambda: monotonic() + sum(list(seconds.values()))


def sweep(root):
    from phoneshell_pipeline.project import Project
    from phoneshell_pipeline.sweep import run

    project = Project.open(root)
    run.run_in_process(project.sweeping, project.freeze_plan("test", project.config.sweep), project.catalog.tasks)


def released_sweep(root):
    from phoneshell_pipeline.orchestration.phones import connect, pool
    from phoneshell_pipeline.sweep.regrade import regrade

    from phoneshell_pipeline.evidence import now
    from phoneshell_pipeline.project import Project
    from phoneshell_pipeline.sweep import run
    from phoneshell_pipeline.sweep.plan import freeze_plan

    project = Project(root)
    names = run.launch(project, freeze_plan(project, "test", project.config.sweep), now())
    run.drive(project, "test", [pool(project)[name] for name in names], connect)
    run.seal(project, "test")
    regrade(project, ["test"])


if __name__ == "__main__":
    by_purpose = Counter()
    price_calls(by_purpose)
    (sweep if find_spec("phoneshell_pipeline.farm") else released_sweep)(Path(sys.argv[1]))
    print(json.dumps(by_purpose))
