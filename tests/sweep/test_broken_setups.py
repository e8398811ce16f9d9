"""A setup that keeps failing in the same way is the task's fault."""

from dataclasses import replace

import pytest

from phoneshell_pipeline.evidence import Attempt, StopReason
from phoneshell_pipeline.sweep.broken_setups import broken_setups
from testkit.state import note


def attempt(device, detail="no such row"):
    ending = {"stop_reason": StopReason.FAULT, "fault": "setup_failed"} if detail else {"stop_reason": StopReason.DONE}
    return Attempt(
        sweep="s", entry=0, task_id="t", agent="a", trial=1, attempt_id="", device=device, detail=detail, **ending
    )


@pytest.mark.parametrize(
    ("attempts", "phones", "broken"),
    [
        ([attempt("a")], 1, False),
        ([attempt("a"), attempt("a")], 1, True),
        ([attempt("a"), attempt("a")], 2, False),
        ([attempt("a"), attempt("b")], 2, True),
        ([replace(attempt("a"), params=f'{{"n": {n}}}') for n in (1, 1)], 1, False),
        ([replace(attempt("a"), params=f'{{"n": {n}}}') for n in (1, 2)], 1, True),
        ([attempt("a"), attempt("b", "another cause")], 2, False),
        ([attempt("a"), attempt("b"), attempt("c", detail="")], 3, False),
    ],
)
def test_when_the_task_is_blamed(attempts, phones, broken):
    assert list(broken_setups(attempts, dict.fromkeys("abc"[:phones], ()))) == ["t"] * broken


def test_a_phone_that_cannot_take_the_task_is_not_waited_for():
    assert list(broken_setups([attempt("a"), attempt("a")], {"a": (), "b": ("t",)})) == ["t"]


@pytest.mark.slow
def test_a_broken_setup_costs_the_phone_two_attempts_and_the_other_tasks_run(lab):
    lab.phone()
    lab.task("a.broken", setup=[{"open_app": "Settings"}, {"tap": "Genral"}])
    lab.task("b.sound")

    grades = lab.sweep(trials=3)

    assert [(grade.outcome, grade.reason) for grade in grades] == [("error", "broken_setup")] * 3 + [("pass", "")] * 3
    assert sum(each.task_id == "a.broken" and bool(each.device) for each in lab.store.read(Attempt, "test")) == 2
    report = lab.project.report(["test"])
    (task,) = report.failed_setups
    assert (task.task_id, task.entries, report.needs, note(lab).needs) == ("a.broken", 3, [], ())
    assert "Genral" in task.detail
    assert lab.project.progress().current().finished == 6
