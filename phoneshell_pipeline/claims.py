"""Exclusive claims on phones, plan entries and a sweep's tables, and the running total behind a spending cap."""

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
"""Replaces a file of the store."""
_READ_ONLY = (errno.EROFS, errno.EACCES, errno.EPERM)


class Key(StrEnum):
    """What can be claimed. Each docstring gives the names that follow in the key, and then what its claim means."""

    DEVICE = auto()
    """A phone's name: the right to drive it."""
    PRESENT = auto()
    """A sweep and a phone: that phone is still working on it."""
    ENTRY = auto()
    """A sweep and the number of an entry: the right to make an attempt at it."""
    TABLES = auto()
    """A sweep: the right to replace its tables."""
    JUDGE = auto()
    """A sweep: the right to write its judgments."""
    SPEND = auto()
    """A sweep: what it has spent, for `Claims.spend`."""
    LAUNCH = auto()
    """The id of a run's launch: the command that started it is alive."""
    RUN = auto()
    """A Dagster run's id: its controller is alive."""
    DAGSTER = auto()
    """`open` while the instance is opened, and `ui` while that is served."""

    def of(self, *names: str | int) -> str:
        return "/".join(map(str, (self, *names)))


class Claim(Protocol):
    def check(self) -> None:
        """Raise `RigFault("claim_lost")` unless the claim still stands. Called before every action."""

    def commit(self, path: str, content: bytes, write: Write) -> None:
        """Write a result. Either the claim is lost and nothing is written, or every later holder will find it."""

    def recover(self, write: Write) -> None:
        """Write any result that an earlier holder committed but did not manage to write."""

    def release(self, finished: bool = False) -> None:
        """With `finished`, others are told that there is no point in taking it again."""


class Claims(Protocol):
    """What the processes of a farm share, beside the store."""

    poll_seconds: float
    """The least time to wait before asking about the same key again."""

    def take(self, key: str, purpose: str = "") -> Claim | None:
        """The claim, or None at once if another has it."""

    def holder(self, key: str) -> str | None:
        """Who has the claim and what for, in words; None if it is free."""

    def survey(self, keys: Sequence[str]) -> dict[str, bool]:
        """The keys that are finished (True) or taken (False). It is only a hint, and may leave any key out."""

    def reopen(self, prefix: str) -> None:
        """Forget which of these keys were finished."""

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
            if error.errno not in _READ_ONLY or not key.startswith(Key.TABLES):  # an export claims only those
                raise
            return self._take_read_only(key)

    def _take_read_only(self, key: str) -> Claim | None:
        """A lock needs no write access. If its file was never made, nobody holds it."""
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
        """Whether anyone has ever taken it with a purpose."""
        return self._path(key, "holder").exists()

    def survey(self, keys: Sequence[str]) -> dict[str, bool]:
        return {}  # trying a lock costs no more than asking about it

    def reopen(self, prefix: str) -> None:
        """Nothing is kept of a lock that was released."""

    def spend(self, key: str, usd: float) -> float:
        path = self._path(key, "usd")
        if usd:
            with FileLock(self._made(key, "usd.lock")), path.open("a", encoding="utf-8") as charges:
                charges.write(f"\n{usd:.9f}")  # the line break first, so that a line cut short spoils no other
                charges.flush()
                os.fsync(charges.fileno())
        written = path.read_text(encoding="utf-8") if path.exists() else ""
        return sum(map(float, written.replace("\0", " ").split()))

    def _made(self, key: str, suffix: str) -> Path:
        """The path, in a folder that exists."""
        (path := self._path(key, suffix)).parent.mkdir(parents=True, exist_ok=True)
        return path

    def _path(self, key: str, suffix: str) -> Path:
        kind, _, rest = key.partition("/")
        return self._folder / kind / f"{quote(rest, safe='')}.{suffix}"
