"""Timing what the rig does on one phone."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from phoneshell_pipeline.evidence.overhead import Purpose, overhead_json


class OverheadMeter:
    def __init__(self) -> None:
        self._seconds: Counter[str] = Counter()
        self._booked = 0.0

    @contextmanager
    def timing(self, purpose: Purpose) -> Iterator[None]:
        """Add the block's time to this purpose, minus the time of any `timing` block inside it."""
        began, booked = time.monotonic(), self._booked
        try:
            yield
        finally:
            own = time.monotonic() - began - (self._booked - booked)
            self._seconds.update({purpose.value: own})
            self._booked += own

    def take(self) -> str:
        """The times since the last call, in the format of an `overhead` column."""
        seconds, self._seconds = self._seconds, Counter()
        return overhead_json(seconds)
