"""Waiting for a service that is away."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")
_PAUSE_SECONDS = 0.25


class Patience:
    """One allowance for all the calls to one service, so that a service that stays away costs the wait only once."""

    def __init__(self, seconds: float = 0) -> None:
        self.seconds = seconds
        self._away_since: float | None = None

    def call(self, function: Callable[[], T]) -> T:
        """Repeat a call while it raises `OSError`. A missing file is an answer."""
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
