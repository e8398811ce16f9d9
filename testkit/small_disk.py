"""A file system of a lab's own under its `var/`, which can be filled without touching the machine's disk.

It is a tmpfs in a private mount namespace, so it needs Linux, and only the lab's commands see it.
"""

import shutil
import subprocess
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from phoneshell_pipeline.evidence import Store

_UNSHARE = ["unshare", "--map-root-user", "--mount"]


@cache
def can_mount():
    trial = [*_UNSHARE, "mount", "-t", "tmpfs", "disk", "/mnt"]
    return bool(shutil.which("nsenter")) and subprocess.run(trial, capture_output=True).returncode == 0


class SmallDisk:
    def __init__(self, lab, stack, megabytes=1000):
        self._mount_point, self._size = lab.root / "var", f"{megabytes}m"
        self._mount_point.mkdir(exist_ok=True)
        script = f'mount -t tmpfs -o size={self._size} disk "$0" && echo mounted && read _'
        holder = subprocess.Popen(
            [*_UNSHARE, "sh", "-c", script, self._mount_point], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        stack.enter_context(holder)
        assert holder.stdout.readline(), "no file system could be mounted"
        lab.prefix = self._enter = ["nsenter", f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials"]
        self.var = Path(f"/proc/{holder.pid}/root{self._mount_point}")
        """The lab's `var/`, as this process can reach it."""
        shutil.copytree(self._mount_point, self.var, dirs_exist_ok=True)

    @property
    def store(self):
        return Store(self.var / "store")

    def fill(self):
        """Shrink it to what it holds, which leaves 0 bytes free until something is deleted."""
        while not self._remount(f"size={max(1, shutil.disk_usage(self.var).used)}"):
            pass  # something was written in between

    @contextmanager
    def full(self):
        self.fill()
        try:
            yield
        finally:
            assert self._remount(f"size={self._size}")

    def make_read_only(self):
        assert self._remount("ro")

    def _remount(self, option):
        command = [*self._enter, "mount", "--options-mode=ignore", "-o", f"remount,{option}", self._mount_point]
        return subprocess.run(command, capture_output=True).returncode == 0
