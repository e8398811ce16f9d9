"""Detecting a worker that is stuck. Such a worker is still alive, so its claims never expire."""

import time
from collections.abc import Collection, Iterable

from phoneshell_pipeline.evidence import DeviceNote, DeviceStatus


class StallWatch:
    """Each phone and step must move on to another activity within a time limit, unless it is waiting for others."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._since: dict[object, float] = {}

    def stuck(self, notes: Iterable[DeviceNote], idle_steps: Collection[str]) -> str:
        """What is stuck, in words, or else nothing. `idle_steps` are the running steps that are driving no phone."""
        states: dict[object, str] = dict.fromkeys(idle_steps, "a step has neither begun nor ended")
        for note in filter(_is_busy, notes):
            states[note.sweep, note.device, note.noted_at] = f'{note.device} has been at "{note.doing}"'
        now = time.monotonic()
        self._since = {state: self._since.get(state, now) for state in states}
        late = (words for state, words in states.items() if now - self._since[state] > self._seconds)
        return next((f"{words} for over {self._seconds:g} s" for words in late), "")


def _is_busy(note: DeviceNote) -> bool:
    return note.status in (DeviceStatus.WORKING, DeviceStatus.RECOVERING) and not note.doing.startswith("waiting for")
