"""Child processes that cannot outlive us, even after `kill -9`."""

import os
import resource
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

_OPEN_FILES = 10_240
# Our end of the pipe closes however we die. The watcher then ends the child's whole process group.
_WATCHER = """
import os, signal, sys, time
if not sys.stdin.read():
    try:
        os.killpg(int(sys.argv[1]), signal.SIGTERM)
        for _ in range(int(float(sys.argv[2]) * 20)):
            time.sleep(0.05)
            os.killpg(int(sys.argv[1]), 0)
        os.killpg(int(sys.argv[1]), signal.SIGKILL)
    except OSError:
        pass
"""


def allow_many_files() -> None:
    """macOS starts a process with 256 descriptors, and each phone's step costs the run a dozen."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 < soft < _OPEN_FILES:
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, _OPEN_FILES) if hard > 0 else _OPEN_FILES, hard))


def _group_lives(group: int) -> bool:
    """Raises `OSError` if the group is empty. A zombie, common in a container, takes a signal but does not count."""
    os.killpg(group, 0)
    try:
        listing = subprocess.run(["ps", "-A", "-o", "pgid=", "-o", "stat="], capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return True
    rows = map(str.split, listing.stdout.splitlines())
    return any(row[0] == str(group) and not row[1].startswith("Z") for row in rows if len(row) == 2)


@contextmanager
def child(
    arguments: Sequence[str], grace_seconds: float = 2, spare_descendants: bool = False, **options: Any
) -> Iterator[subprocess.Popen[Any]]:
    """Run a program, with no shell, for the length of a block; then end it and all that it started.

    With `spare_descendants`, a program that has ended by itself may leave others running, as a restart command must.
    """
    process = subprocess.Popen(arguments, start_new_session=True, **{"stdin": subprocess.DEVNULL, **options})
    watch = [sys.executable, "-I", "-S", "-c", _WATCHER, str(process.pid), str(grace_seconds)]
    watcher = subprocess.Popen(
        watch, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True
    )
    try:
        yield process
    finally:
        if not (spare_descendants and process.poll() is not None):
            deadline = time.monotonic() + grace_seconds
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGTERM)
                with suppress(subprocess.TimeoutExpired):
                    process.wait(grace_seconds)
                while time.monotonic() < deadline and _group_lives(process.pid):  # its leader may not wait for the rest
                    time.sleep(0.2)
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        watcher.communicate(b"stand down")
