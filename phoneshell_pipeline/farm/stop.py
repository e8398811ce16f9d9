"""Stopping work on a phone, but never in the middle of putting it back."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from phoneshell_pipeline.errors import Interrupted


class Stop:
    """One phone's view of a request to stop, which all phones share."""

    def __init__(self, request: threading.Event) -> None:
        self.request, self._deferrals = request, 0

    def check(self) -> None:
        if self.request.is_set() and not self._deferrals:
            raise Interrupted

    def sleep(self, seconds: float) -> None:
        """A request ends the wait, even inside `deferred`."""
        if self.request.wait(seconds):
            raise Interrupted

    @contextmanager
    def deferred(self) -> Iterator[None]:
        """`check` raises nothing inside this block."""
        self._deferrals += 1
        try:
            yield
        finally:
            self._deferrals -= 1
