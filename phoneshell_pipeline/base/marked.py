"""Finding and ending a program's processes by a mark, which is the value of an environment variable.

A process that leaves its group, or outlives its parent, still carries the mark. This file also runs as a script, so it
imports nothing from the package.
"""

import os
import re
import secrets
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

VARIABLE = "PHONESHELL_RUNNER"
_POLL_SECONDS = 0.1
_KILL_SECONDS = 5.0  # a process that is stuck in the kernel cannot be killed, so the wait is limited
_ROW = re.compile(rb"^ *(?P<pid>\d+) +(?P<parent>\d+) +(?P<state>\S+)(?P<rest>.*)", re.MULTILINE)


@contextmanager
def marking(owner: str, grace_seconds: float) -> Iterator[str]:
    """Give a new mark to put in `VARIABLE`. Processes that carry it are ended when the block ends or this process dies.

    The mark begins with `owner`, so `end_marked(owner)` also ends the processes that an earlier run left behind.
    """
    mark = f"{owner}-{secrets.token_hex(8)}"
    watch = [sys.executable, "-I", "-S", __file__, mark, str(grace_seconds)]
    quiet = subprocess.DEVNULL
    watcher = subprocess.Popen(watch, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True)
    try:
        yield mark
    finally:
        watcher.communicate()


def end_marked(prefix: str, grace_seconds: float) -> None:
    """End each process whose mark starts with `prefix`, and its descendants. SIGKILL follows SIGTERM if need be."""
    left = _find(prefix, set())
    _signal(left, signal.SIGTERM)
    kill_at = time.monotonic() + grace_seconds
    while left and time.monotonic() < kill_at + _KILL_SECONDS:
        time.sleep(_POLL_SECONDS)
        left = _find(prefix, left)
        if time.monotonic() > kill_at:
            _signal(left, signal.SIGKILL)


def _find(prefix: str, known: set[int]) -> set[int]:
    """The living processes that have the mark or are in `known`, and their descendants. Empty if there is no `ps`."""
    if not (ps := shutil.which("ps", path=os.defpath) or shutil.which("ps")):
        return set()
    # On Linux and macOS alike, `e` puts the environment after the command, and `ww` cuts nothing off.
    listing = subprocess.run([ps, "axeww", "-o", "pid=,ppid=,stat=,command="], capture_output=True).stdout
    wanted, parents, found = f" {VARIABLE}={prefix}".encode(), {}, set()
    for row in _ROW.finditer(listing):
        if not row["state"].startswith(b"Z"):
            parents[pid := int(row["pid"])] = int(row["parent"])
            if pid in known or wanted in row["rest"]:
                found.add(pid)
    while children := {pid for pid, parent in parents.items() if parent in found} - found:
        found |= children
    return found


def _signal(pids: set[int], number: int) -> None:
    for pid in pids:
        with suppress(OSError):
            os.kill(pid, number)


if __name__ == "__main__":
    sys.stdin.read()  # this returns when the parent closes the pipe, or dies
    end_marked(sys.argv[1], float(sys.argv[2]))
