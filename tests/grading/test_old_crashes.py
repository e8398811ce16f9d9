"""Crashes that an old store holds as faults, with retries after them."""

from dataclasses import replace

import pytest

from phoneshell_pipeline.evidence import Phase, StopReason
from phoneshell_pipeline.grading import Checker
from phoneshell_pipeline.sweep.queue import is_finished
from phoneshell_pipeline.tasks import Task
from testkit.trees import evidence, text, tree

TASK = Task.model_validate({"id": "t", "name": "t", "instruction": "Do it.", "checks": [{"element_exists": "Goal"}]})


def broken(shown, fault="agent_crashed", turns=3):
    stored = evidence(
        tree(text(shown or "")), stop_reason=StopReason.FAULT, fault=fault, detail="KeyError", turns=turns
    )
    first, last = stored.frames
    return replace(stored, frames=[first, replace(last, phase=Phase.FAULT)] if shown else [first])


@pytest.mark.parametrize(
    ("first_try", "retry_shows", "outcome", "reason"),
    [
        (broken("Lost"), "Goal", "fail", "agent_crashed"),
        (broken(None), "Goal", "fail", "agent_crashed"),
        (broken("Lost", "context_window"), "Goal", "fail", "context_window"),
        (broken("Goal"), "Lost", "pass", ""),
    ],
)
def test_the_first_crash_decides_and_ends_the_entry(first_try, retry_shows, outcome, reason):
    alone = Checker().grade_entry(TASK, [first_try])
    retried = Checker().grade_entry(TASK, [first_try, evidence(tree(text(retry_shows)), try_number=2)])
    assert (alone.outcome, alone.reason) == (retried.outcome, retried.reason) == (outcome, reason)
    assert retried.score == (outcome == "pass") and retried.detail.startswith("try 1 decides")
    assert is_finished([first_try.attempt], allowed=3)


@pytest.mark.parametrize(
    "first_try", [broken("Lost", turns=0), broken("Lost", "agent_stalled"), broken("Lost", "provider_error")]
)
def test_what_may_not_be_the_agents_doing_stays_an_error(first_try):
    assert Checker().grade_entry(TASK, [first_try]).outcome == "error"
    assert Checker().grade_entry(TASK, [first_try, evidence(tree(text("Goal")), try_number=2)]).outcome == "pass"
    assert not is_finished([first_try.attempt], allowed=3)
