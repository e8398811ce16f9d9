"""Knowing a phone's state across attempts: fixtures, snapshots and cleanup."""

from collections.abc import Mapping
from pathlib import Path

from phoneshell_pipeline.agents import Recorder
from phoneshell_pipeline.device import Phone
from phoneshell_pipeline.evidence import Evidence
from phoneshell_pipeline.probes import Probe
from phoneshell_pipeline.tasks import Task


def owes_cleanup(folder: Path) -> bool:
    """Whether a run that was killed, or cut off from its phone, left something to undo."""
    return False


class Keeper:
    """One for each lease. Any method may raise `RigFault`; `open` is then called again once the phone is back."""

    def __init__(self, phone: Phone, probes: Mapping[str, Probe], folder: Path) -> None:
        self._phone, self._probes, self._folder = phone, probes, folder

    @property
    def leftovers(self) -> tuple[str, ...]:
        """What cleanup could not undo, for a person to see to. The phone is dirty while there are any."""
        return ()

    def open(self) -> None:
        """Undo what an unfinished attempt left, and take the baseline."""

    def prepare(self, task: Task, recorder: Recorder) -> None:
        """Before setup: make the fixtures, and a fresh baseline for their apps. Raises `Miss` if it cannot."""

    def capture(self, task: Task, recorder: Recorder) -> None:
        """After the final frame: record the before and after snapshots of what the attempt may have touched."""

    def clean(self, task: Task, evidence: Evidence) -> bool:
        """After the commit and teardown: undo the attempt, and say whether that is proven."""
        return False

    def close(self) -> None:
        """The full snapshot that ends a lease. Drift goes to the phone's events."""
