"""Which night another is compared with."""

import pytest

from phoneshell_pipeline.orchestration.baseline import judge_night, keep_verdict
from testkit.graded_nights import entries, night


def last_verdict(lab, *nights):
    for day, rows in enumerate(nights, 1):
        night(lab.store, name := f"nightly-2026-03-{day:02d}-0100", rows)
        lab.store.files.write(f"control/{name}/verdict", b'{"good": true}')
    return name, judge_night(lab.project, name)


@pytest.mark.parametrize(
    "between",
    [entries("a", "P P"), entries("a", "P " * 8, simulated=True), entries("a", "P " * 8, run_hash="v2")],
    ids=["tasks left out", "another kind of device", "an edit that was taken back"],
)
def test_a_good_night_that_shares_less_does_not_hide_a_fall(lab, between):
    _, verdict = last_verdict(lab, entries("a", "P " * 8), between, entries("a", "P P " + "F " * 6))
    assert verdict.comparison.baseline == "nightly-2026-03-01-0100" and verdict.problems


def test_a_new_task_leaves_the_latest_good_night_as_the_baseline(lab):
    _, verdict = last_verdict(lab, entries("a", "P P"), entries("a", "P P"), entries("a", "P P P"))
    assert verdict.comparison.baseline == "nightly-2026-03-02-0100"


def test_a_night_that_fell_on_too_few_attempts_is_no_baseline(lab):
    name, verdict = last_verdict(lab, entries("a", "P P P P"), entries("a", "P F F F"))
    assert not verdict.problems and not keep_verdict(lab.project, name, verdict)
