"""Writing a local file atomically, and detecting a full disk."""

import errno
import fcntl
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

MAKE_ROOM = "make room, as `store prune` does, and resume"
"""Stored errors are searched for these words, to find the runs that a full disk stopped."""
DISK_FULL = f"the disk is full. What was stored is safe; {MAKE_ROOM}"


def free_bytes(path: Path) -> int:
    """The free space on the disk of this path. The path need not exist yet."""
    return shutil.disk_usage(next(folder for folder in (path, *path.parents) if folder.exists())).free


def is_disk_full(error: BaseException | None) -> bool:
    """Whether this error, or one that led to it, says that a disk is full or a quota is used up."""
    while error and getattr(error, "errno", None) not in (errno.ENOSPC, errno.EDQUOT):
        error = error.__cause__ or error.__context__
    return error is not None


@contextmanager
def replacing(target: Path) -> Iterator[Any]:
    """Write a local file so that a power cut leaves either the old one or the new one."""
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}.tmp")
    try:
        with temporary.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
            if hasattr(fcntl, "F_FULLFSYNC"):  # on macOS, fsync leaves everything in the drive's own cache
                with suppress(OSError):
                    fcntl.fcntl(folder, fcntl.F_FULLFSYNC)
        finally:
            os.close(folder)
    finally:
        temporary.unlink(missing_ok=True)
