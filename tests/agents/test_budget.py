import time
from types import SimpleNamespace

import pytest

from phoneshell_pipeline.agents import budget
from phoneshell_pipeline.agents.budget import Budget, BudgetMeter


@pytest.mark.parametrize(
    ("thinking_seconds", "phone_seconds", "calls", "exceeded"),
    [(4, 9.9, 25, None), (4, 60, 25, None), (5, 9.9, 25, "timeout"), (10, 0, 25, "timeout"), (0, 5, 60, "timeout")],
)
def test_a_slow_phone_takes_at_most_half_of_the_time(monkeypatch, thinking_seconds, phone_seconds, calls, exceeded):
    now = [time.monotonic()]
    monkeypatch.setattr(budget, "time", SimpleNamespace(monotonic=lambda: now[0]))
    meter = BudgetMeter(Budget(turns=25, seconds=240))
    for _ in range(calls):
        now[0] += thinking_seconds + phone_seconds
        meter.add_device_time(phone_seconds, asked_to_wait=0)
    assert meter.exceeded == exceeded
