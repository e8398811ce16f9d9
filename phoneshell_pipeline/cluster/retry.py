"""Waiting for a service that is down."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Self, TypeVar

import pyarrow as pa

from phoneshell_pipeline.evidence.files import Files

T = TypeVar("T")
_PAUSE_SECONDS = 0.25


class OutageRetry:
    """One time limit for all the calls to a service, so that a service that stays down is waited for only once."""

    def __init__(self, seconds: float = 0) -> None:
        self.seconds = seconds
        self._away_since: float | None = None

    def call(self, function: Callable[[], T]) -> T:
        """Repeat a call while it raises `OSError`. `FileNotFoundError` is not an outage, and is raised at once."""
        while True:
            try:
                result = function()
            except FileNotFoundError:
                self._away_since = None
                raise
            except OSError:
                since = self._away_since = self._away_since or time.monotonic()
                if time.monotonic() - since >= self.seconds:
                    raise
                time.sleep(_PAUSE_SECONDS)
            else:
                self._away_since = None
                return result


class RetryingFiles(Files):
    """A bucket that is waited for while it is down."""

    def __init__(self, location: str, seconds: float) -> None:
        super().__init__(location)
        self._plain, self._retrying = Files(location), OutageRetry(seconds).call

    def fenced(self, check: Callable[[], None]) -> Self:
        """The claim is checked before each repeat of a request, since it may have expired while the bucket was down."""
        fenced = super().fenced(check)
        fenced._plain = self._plain.fenced(check)
        return fenced

    def open(self, path: str) -> pa.NativeFile:
        """Fetched whole, so that no later read can fail."""
        if (content := self.read(path)) is None:
            raise FileNotFoundError(path)
        return pa.BufferReader(content)

    def read(self, path: str) -> bytes | None:
        return self._retrying(partial(self._plain.read, path))

    @contextmanager
    def create(self, path: str) -> Iterator[Any]:
        yield (buffer := pa.BufferOutputStream())
        self._retrying(partial(self._plain.write, path, buffer.getvalue().to_pybytes()))

    def touch(self, path: str) -> bool:
        return self._retrying(partial(self._plain.touch, path))

    def delete(self, path: str) -> None:
        self._retrying(partial(self._plain.delete, path))

    def stamp(self, path: str) -> tuple[int, int] | None:
        return self._retrying(partial(self._plain.stamp, path))

    def names(self, folder: str) -> list[str]:
        return self._retrying(partial(self._plain.names, folder))
