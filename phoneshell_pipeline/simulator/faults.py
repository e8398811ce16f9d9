"""Which faults are in force, and when they start and end. Each fault's effect is in the code that it breaks."""

import math
import time
from collections.abc import Callable, Sequence
from random import Random

from phoneshell_pipeline.simulator.spec import FaultKind, FaultSpec

INSTANT = {FaultKind.LOCK, FaultKind.LOST_SESSION}
# These are in the phone, so restarting WebDriverAgent does not help.
STANDING = {
    FaultKind.PASSCODE,
    FaultKind.LOW_POWER_MODE,
    FaultKind.NO_NEVER,
    FaultKind.OFFLOADED_APP,
    FaultKind.SYSTEM_PROMPT,
    FaultKind.BANNER,
}


class Faults:
    def __init__(self, plan: Sequence[FaultSpec], chance: Random, changed: Callable[[FaultSpec, bool], None]) -> None:
        self._plan, self._chance, self._changed = plan, chance, changed
        self._ends: dict[FaultSpec, float] = {}
        self.actions = 0
        self.started = 0
        """How many faults have begun, for benchmarks to report."""

    def start_unconditional(self) -> None:
        for fault in self._plan:
            if fault.after_actions is None and fault.rate is None:
                self.start(fault)

    def count_action(self) -> None:
        self.actions += 1
        for fault in self._plan:
            if fault.after_actions == self.actions or (fault.rate and self._chance.random() < fault.rate):
                self.start(fault)

    def start(self, fault: FaultSpec) -> None:
        self.started += 1
        if fault.kind not in INSTANT:
            self._ends[fault] = time.monotonic() + (fault.seconds or math.inf)
        self._changed(fault, True)

    def end(self, which: Callable[[FaultSpec], bool]) -> None:
        for fault in [fault for fault in self._ends if which(fault)]:
            del self._ends[fault]
            self._changed(fault, False)

    def expire(self) -> None:
        now = time.monotonic()
        self.end(lambda fault: self._ends[fault] <= now)

    def active(self, *kinds: FaultKind) -> FaultSpec | None:
        return next((fault for fault in self._ends if fault.kind in kinds), None)

    def take(self, kind: FaultKind) -> FaultSpec | None:
        """A fault that spoils one action only, unless it was given a duration."""
        if (fault := self.active(kind)) and fault.seconds is None:
            self.end(lambda other: other is fault)
        return fault

    def seconds_left(self, fault: FaultSpec) -> float:
        return self._ends[fault] - time.monotonic()

    def offloaded(self, bundle_id: str) -> bool:
        return any(fault.app == bundle_id for fault in self._ends)
