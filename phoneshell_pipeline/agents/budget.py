"""What an attempt may use, and what it has used: turns, time and money."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from phoneshell_pipeline.evidence import StopReason


@dataclass(frozen=True)
class Budget:
    turns: int
    seconds: float
    usd: float | None = None
    device_allowance_seconds: float = 10
    calls_per_turn: int | None = None

    @property
    def call_seconds(self) -> float:
        """The most time that one tool call is charged. At one call a turn, the phone uses at most half the budget."""
        return min(self.device_allowance_seconds, self.seconds / self.turns / 2)


class BudgetMeter:
    """Counts what an attempt has used, from the moment it is created. `AttemptControl` enforces the limits."""

    def __init__(self, budget: Budget) -> None:
        self.budget, self.turns, self.calls_this_turn = budget, 0, 0
        self.cost_usd: float | None = None
        self.device_seconds = self._waited_seconds = self._overrun_seconds = 0.0
        self._started = time.monotonic()
        self._ended: float | None = None
        self._waiting_since: float | None = None

    @property
    def seconds(self) -> float:
        """The time charged to the agent so far."""
        return self._unwaited_seconds - self._overrun_seconds

    @property
    def model_seconds(self) -> float:
        return self._unwaited_seconds - self.device_seconds

    @property
    def waiting_seconds(self) -> float:
        return self._waited_seconds + (self._clock() - self._waiting_since if self._waiting_since else 0)

    @property
    def out_of_turns(self) -> bool:
        return self.turns >= self.budget.turns

    @property
    def out_of_calls(self) -> bool:
        return self.budget.calls_per_turn is not None and self.calls_this_turn >= self.budget.calls_per_turn

    @property
    def overspent(self) -> bool:
        return self.budget.usd is not None and (self.cost_usd or 0) > self.budget.usd

    @property
    def exceeded(self) -> StopReason | None:
        """The limit on time or money that has been passed, if any."""
        if self.seconds > self.budget.seconds:
            return StopReason.TIMEOUT
        return StopReason.MAX_COST if self.overspent else None

    def add_cost(self, usd: float) -> None:
        self.cost_usd = (self.cost_usd or 0) + usd

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Stop the agent's clock, while a provider or a starting program keeps it waiting."""
        self._waiting_since = self._clock()
        try:
            yield
        finally:
            self._waited_seconds, self._waiting_since = self.waiting_seconds, None

    def charge(self, seconds: float) -> None:
        """Charge the agent for this much of a wait, which turned out to be the model's own thinking."""
        self._waited_seconds -= seconds

    def add_device_time(self, seconds: float, asked_to_wait: float) -> None:
        """Count one tool call. The clock runs to its end, even if the attempt was stopped during it."""
        self.device_seconds += seconds
        self._overrun_seconds += max(0, seconds - self.budget.call_seconds - asked_to_wait)
        if self._ended:
            self.stop_clock()

    def excuse(self, seconds: float) -> None:
        """Do not charge the agent for this time, which it spent waiting while we recorded the phone."""
        self.device_seconds += seconds
        self._overrun_seconds += seconds

    def stop_clock(self) -> None:
        self._ended = time.monotonic()

    @property
    def _unwaited_seconds(self) -> float:
        return (self._waiting_since or self._clock()) - self._started - self._waited_seconds

    def _clock(self) -> float:
        return self._ended or time.monotonic()
