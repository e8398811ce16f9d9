"""Child processes that cannot outlive this process, even if it is ended with `kill -9`."""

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
# The watcher reads a pipe from this process. If the pipe closes with no message, this process has died, and the watcher
# ends the child's whole process group.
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
    """Raise the limit on open files. It starts at 256 on macOS, and a Dagster run needs about 12 for each phone."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 < soft < _OPEN_FILES:
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, _OPEN_FILES) if hard > 0 else _OPEN_FILES, hard))


def _group_lives(group: int) -> bool:
    """Whether a process of the group is alive. Zombies do not count. Raises `OSError` if the group is empty."""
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
    """Run a program, with no shell, during a `with` block. Then end it and every process that it started.

    With `spare_descendants`, those processes keep running if the program has exited by itself. A phone's restart
    command needs that, since it leaves a server running.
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
                while time.monotonic() < deadline and _group_lives(process.pid):  # its children may still be exiting
                    time.sleep(0.2)
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        watcher.communicate(b"stand down")
