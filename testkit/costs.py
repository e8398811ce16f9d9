"""What a command costs."""

import os
import subprocess
import sys
from typing import NamedTuple


class Cost(NamedTuple):
    cpu_seconds: float
    peak_mb: float
    output: str


def measure(*command, cwd=None, env=None):
    """Run a command to its end."""
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True, cwd=cwd, env=env) as child:
        output = child.stdout.read()
        _, status, used = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        sys.exit(f"{command} failed:\n{output}")
    return Cost(used.ru_utime + used.ru_stime, used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), output)
