"""Claims: locks that let one process at a time use a phone, run a plan's entry or write a sweep's tables.

On one host they are file locks, and in a cluster they are rows in Postgres. The same place keeps each sweep's total
spending, for the spending cap.
"""

import errno
import fcntl
import os
import socket
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from enum import StrEnum, auto
from pathlib import Path
from typing import Protocol
from urllib.parse import quote

from filelock import FileLock, Timeout

Write = Callable[[str, bytes], None]
"""Writes a file of the store, given its path and its content."""
_READ_ONLY = (errno.EROFS, errno.EACCES, errno.EPERM)


class Key(StrEnum):
    """What can be claimed. A whole key adds names to one of these, as in `device/sim-01`."""

    DEVICE = auto()
    """`device/PHONE`: the right to drive the phone."""
    PRESENT = auto()
    """`present/SWEEP/PHONE`: held while the phone is working on the sweep."""
    ENTRY = auto()
    """`entry/SWEEP/NUMBER`: the right to make an attempt at the entry."""
    TABLES = auto()
    """`tables/SWEEP`: the right to replace the sweep's tables."""
    JUDGE = auto()
    """`judge/SWEEP`: the right to write the sweep's judgments."""
    SPEND = auto()
    """`spend/SWEEP`: never claimed. `Claims.spend` keeps the sweep's total under this key."""
    LAUNCH = auto()
    """`launch/ID`: held while the command that launched a Dagster run is alive."""
    RUN = auto()
    """`run/ID`: held while the process that directs a cluster's Dagster run is alive."""
    DAGSTER = auto()
    """`dagster/open`: held while Dagster's instance is being opened. `dagster/ui`: held while its UI is served."""

    def of(self, *names: str | int) -> str:
        return "/".join(map(str, (self, *names)))


class Claim(Protocol):
    def check(self) -> None:
        """Raise `RigFault("claim_lost")` if the claim has expired. It is called before every action on a phone."""

    def commit(self, path: str, content: bytes, write: Write) -> None:
        """Write a result so that every later holder finds it. If the claim is lost, raise and write nothing."""

    def recover(self, write: Write) -> None:
        """Write any result that an earlier holder committed but did not manage to write."""

    def release(self, finished: bool = False) -> None:
        """Give up the claim. With `finished`, `survey` tells others that the work is done."""


class Claims(Protocol):
    """The claims and the spending totals, which all the processes of a project share."""

    poll_seconds: float
    """The least time to wait before asking about the same key again."""

    def take(self, key: str, purpose: str = "") -> Claim | None:
        """Take the claim without waiting. Returns None if someone else has it."""

    def holder(self, key: str) -> str | None:
        """Who has the claim and what for, in words; None if it is free."""

    def survey(self, keys: Sequence[str]) -> dict[str, bool]:
        """The keys that are finished (True) or taken (False). It is only a hint, and may leave any key out."""

    def reopen(self, prefix: str) -> None:
        """Clear the `finished` mark of every key that starts with `prefix`."""

    def spend(self, key: str, usd: float) -> float:
        """Durably add to what was spent under this key, and return the total."""


@contextmanager
def waiting_for(claims: Claims, key: str, purpose: str = "") -> Iterator[Claim]:
    """Wait until a claim is free, however long that takes, and keep it for the block."""
    while not (claim := claims.take(key, purpose)):
        time.sleep(max(0.05, claims.poll_seconds / 10))
    try:
        yield claim
    finally:
        claim.release()


def describe_holder(purpose: str) -> str:
    return f"{purpose or 'process'} (pid {os.getpid()} on {socket.gethostname()})"


class _FileClaim:
    def __init__(self, unlock: Callable[[], None]) -> None:
        self._unlock = unlock

    def check(self) -> None:
        """The system frees a file lock only when its process is gone, so a live holder never loses it."""

    def commit(self, path: str, content: bytes, write: Write) -> None:
        write(path, content)

    def recover(self, write: Write) -> None:
        """A commit is the write itself, so none is ever left half done."""

    def release(self, finished: bool = False) -> None:
        self._unlock()


class FileClaims:
    """Claims on one host: file locks, which `kill -9` frees at once."""

    poll_seconds = 0.0

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def take(self, key: str, purpose: str = "") -> Claim | None:
        try:
            return self._take(key, purpose)
        except OSError as error:
            if error.errno not in _READ_ONLY or not key.startswith(Key.TABLES):  # a read-only project can be exported
                raise
            return self._take_read_only(key)

    def _take_read_only(self, key: str) -> Claim | None:
        """Take a shared lock, which needs no write access. If the lock file does not exist, nobody has the claim."""
        try:
            file = self._path(key, "lock").open("rb")
        except FileNotFoundError:
            return _FileClaim(lambda: None)
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            return None
        return _FileClaim(file.close)

    def _take(self, key: str, purpose: str) -> Claim | None:
        lock = FileLock(self._made(key, "lock"), thread_local=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            try:
                # `holder` takes the lock for an instant to test it. Try again while no such test can run.
                with self._asking(key):
                    lock.acquire(blocking=False)
            except Timeout:
                return None
        if purpose:
            with suppress(OSError):  # a phone must still be claimed on a full disk, so that it can be cleaned up
                self._path(key, "holder").write_text(describe_holder(purpose), encoding="utf-8")
        return _FileClaim(lock.release)

    def _asking(self, key: str) -> AbstractContextManager[object]:
        """A lock can be tested only by taking it, so each test is made under this second lock."""
        return FileLock(self._made(key, "asking")).acquire(timeout=2, poll_interval=0.001)

    def holder(self, key: str) -> str | None:
        try:
            with suppress(Timeout), self._asking(key), FileLock(self._path(key, "lock"), blocking=False):
                return None
        except OSError:  # the project is read-only, or its disk is full
            if claim := self._take_read_only(key):
                claim.release()
                return None
        note = self._path(key, "holder")
        return (note.read_text(encoding="utf-8") if note.exists() else "") or "another process"

    def was_taken(self, key: str) -> bool:
        """Whether anyone has ever taken this key and given a `purpose`."""
        return self._path(key, "holder").exists()

    def survey(self, keys: Sequence[str]) -> dict[str, bool]:
        return {}  # trying a lock costs no more than asking about it

    def reopen(self, prefix: str) -> None:
        """File locks have no `finished` mark to clear."""

    def spend(self, key: str, usd: float) -> float:
        path = self._path(key, "usd")
        if usd:
            with FileLock(self._made(key, "usd.lock")), path.open("a", encoding="utf-8") as charges:
                charges.write(f"\n{usd:.9f}")  # the break goes first, in case a crash cut the last line short
                charges.flush()
                os.fsync(charges.fileno())
        written = path.read_text(encoding="utf-8") if path.exists() else ""
        return sum(map(float, written.replace("\0", " ").split()))

    def _made(self, key: str, suffix: str) -> Path:
        """Like `_path`, but also makes the file's folder."""
        (path := self._path(key, suffix)).parent.mkdir(parents=True, exist_ok=True)
        return path

    def _path(self, key: str, suffix: str) -> Path:
        kind, _, rest = key.partition("/")
        return self._folder / kind / f"{quote(rest, safe='')}.{suffix}"
