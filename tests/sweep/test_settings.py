from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from phoneshell_pipeline.sweep.settings import stop_time


@pytest.mark.parametrize(
    ("month", "day", "text", "hours"), [(11, 1, "6h", 6), (3, 8, "6h", 6), (11, 1, "06:00", 6), (3, 8, "06:00", 4)]
)
def test_a_stop_time_is_right_on_the_nights_that_the_clocks_change(month, day, text, hours):
    start = datetime(2026, month, day, 1, tzinfo=ZoneInfo("America/New_York"))
    assert stop_time(text, start).timestamp() - start.timestamp() == hours * 3600
