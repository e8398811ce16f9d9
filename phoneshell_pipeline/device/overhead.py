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
        """Book the block's time, less that of any such block inside it."""
        began, booked = time.monotonic(), self._booked
        try:
            yield
        finally:
            own = time.monotonic() - began - (self._booked - booked)
            self._seconds.update({purpose.value: own})
            self._booked += own

    def take(self) -> str:
        """What was booked since the last call, as an `overhead` column holds it."""
        seconds, self._seconds = self._seconds, Counter()
        return overhead_json(seconds)
