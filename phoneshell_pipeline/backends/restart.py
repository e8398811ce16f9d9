"""Running a device file's restart command."""

import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from phoneshell_pipeline.base.processes import child
from phoneshell_pipeline.device.config import Device


def restart(device: Device, cwd: Path, guard: Callable[[], None]) -> str:
    """Returns what happened, in words. `guard` raises if the wait must end."""
    guard()
    deadline = time.monotonic() + device.recovery.restart_seconds
    # A file, not a pipe: what the command leaves running would hold a pipe open.
    with tempfile.TemporaryFile() as output:
        try:
            with child(device.restart, spare_descendants=True, cwd=cwd, stdout=output, stderr=output) as process:
                while process.poll() is None:
                    if time.monotonic() > deadline:
                        return f"the restart command was ended after {device.recovery.restart_seconds:g} s"
                    guard()
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(0.2)
        except OSError as error:
            return f"the restart command could not start: {error}"
        output.seek(0)
        said = " ".join(output.read(2000).decode(errors="replace").split())
    return f"the restart command failed with status {process.returncode}: {said}" if process.returncode else "restarted"
