"""Which night another is compared with."""

from dataclasses import replace

import pytest

from phoneshell_pipeline.evidence import Grade, Outcome
from phoneshell_pipeline.orchestration.baseline import judge_night, keep_verdict
from testkit.graded_nights import entries, night


def last_verdict(lab, *nights):
    for day, rows in enumerate(nights, 1):
        night(lab.store, name := f"nightly-2026-03-{day:02d}-0100", rows)
        keep_verdict(lab.project, name, verdict := judge_night(lab.project, name))
    return name, verdict


def regrade_as(lab, day, outcome):
    name = f"nightly-2026-03-{day:02d}-0100"
    grades = lab.store.read(Grade, name)
    lab.store.write(Grade, name, [replace(grade, outcome=outcome, completed=outcome == "pass") for grade in grades])


def baseline_day(lab, night):
    return int(judge_night(lab.project, night).comparison.baseline[-7:-5])


@pytest.mark.parametrize(
    "between",
    [entries("a", "P P"), entries("a", "P " * 8, simulated=True), entries("a", "P " * 8, run_hash="v2")],
    ids=["tasks left out", "another kind of device", "an edit that was taken back"],
)
def test_a_good_night_that_shares_less_does_not_hide_a_fall(lab, between):
    _, verdict = last_verdict(lab, entries("a", "P " * 8), between, entries("a", "P P " + "F " * 6))
    assert verdict.comparison.baseline == "nightly-2026-03-01-0100" and verdict.problems


GOOD, BAD = entries("a", "P " * 8), entries("a", "F " * 8)


@pytest.mark.parametrize(
    ("nights", "flipped", "outcome", "before", "after"),
    [
        ([GOOD, GOOD, BAD], 2, Outcome.FAIL, 2, 1),
        ([GOOD, BAD, GOOD], 2, Outcome.PASS, 1, 2),
        ([BAD, BAD, BAD, BAD], 1, Outcome.PASS, 3, 1),
    ],
    ids=["a good night turns bad", "a bad night turns good", "the nights after it turn bad"],
)
def test_a_regrade_that_flips_verdicts_changes_which_nights_are_good(lab, nights, flipped, outcome, before, after):
    name, _ = last_verdict(lab, *nights)
    assert baseline_day(lab, name) == before
    regrade_as(lab, flipped, outcome)
    assert baseline_day(lab, name) == after


def test_a_fall_that_was_accepted_stays_accepted_after_a_regrade(lab):
    name, _ = last_verdict(lab, GOOD, BAD, GOOD, BAD)
    regrade_as(lab, 3, Outcome.FAIL)
    lab.configure(nightly={"baseline": "nightly-2026-03-02-0100"})
    third = "nightly-2026-03-03-0100"
    assert keep_verdict(lab.project, third, judge_night(lab.project, third))
    lab.configure(nightly={})
    regrade_as(lab, 2, Outcome.UNGRADABLE)
    assert baseline_day(lab, name) == 3


def test_a_new_task_leaves_the_latest_good_night_as_the_baseline(lab):
    _, verdict = last_verdict(lab, entries("a", "P P"), entries("a", "P P"), entries("a", "P P P"))
    assert verdict.comparison.baseline == "nightly-2026-03-02-0100"


def test_a_night_that_fell_on_too_few_attempts_is_no_baseline(lab):
    name, verdict = last_verdict(lab, entries("a", "P P P P"), entries("a", "P F F F"))
    assert not verdict.problems and not keep_verdict(lab.project, name, verdict)
