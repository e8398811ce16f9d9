"""`answer_is` with its value from a probe's rows. One sweep is captured, and each test grades it by its own check."""

from contextlib import ExitStack
from dataclasses import replace

import pytest

from phoneshell_pipeline.evidence import Phase
from phoneshell_pipeline.grading import load_checker
from phoneshell_pipeline.tasks import Task
from testkit.lab import Lab
from testkit.state import button, switch, taps

ON = {"kind": "answer_is", "type": "number", "probe": "alarms", "row": {"enabled": "On"}}


def task_with(checker, check):
    data = {"id": "t", "name": "t", "instruction": "Look it up.", "checks": [check]}
    return Task.model_validate(data, context={"kinds": checker.kinds, "probes": checker.probes})


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    with ExitStack() as stack:
        lab = Lab(tmp_path_factory.mktemp("night"), stack)
        lab.phone()
        labels = [("1:05 AM", "2.5", "On"), ("1:10 AM", "40", "Off")]
        fixtures = [{"probe": "alarms", "row": {"time": t, "label": n, "enabled": on}} for t, n, on in labels]
        meddle = [*taps("Clock", button("Alarms"), switch("Gym")), {"answer": "4"}]
        lab.task("guess", app="com.apple.mobiletimer", fixtures=fixtures, checks=[ON], solution=[{"answer": "3"}])
        lab.task("meddle", app="com.apple.mobiletimer", fixtures=fixtures[:1], checks=[ON], solution=meddle)
        yield lab, {grade.task_id: grade for grade in lab.sweep()}


@pytest.fixture
def result(night):
    lab, grades = night
    checker, captured = lab.project.checker, lab.store.evidence_of(grades["guess"].attempt_id)

    def result(check, answer, **changed):
        evidence = replace(captured, attempt=replace(captured.attempt, answer=answer), **changed)
        return checker.grade(task_with(checker, check), evidence).checks[0]

    result.captured = captured
    return result


@pytest.mark.slow
def test_the_rows_are_those_at_the_start_whatever_the_agent_opens_or_changes(night):
    _, grades = night
    assert (grades["guess"].outcome, grades["meddle"].outcome) == ("pass", "fail")
    assert 'the rows give "3"' in grades["meddle"].detail


@pytest.mark.slow
@pytest.mark.parametrize(
    ("keys", "right", "wrong"),
    [
        ({}, "three", "2"),
        ({"row": {}}, "6", "3"),
        ({"row": {"label": "Nap"}}, "0", "1"),
        ({"row": {"label": "Gym"}, "field": "time", "type": "time"}, "09:00", "9 PM"),
        ({"field": "time", "type": "list", "of": "time"}, "9:30 PM, 1:05 AM, 6:45 AM", "9:30 PM, 6:45 AM"),
        ({"row": {"label": "Nap"}, "field": "label", "type": "list"}, "none", "Nap"),
        ({"row": {"label": r"^\d"}, "match": "regex", "sum_of": "label"}, "42.5", "2"),
    ],
)
def test_a_count_a_field_a_list_and_a_sum(result, keys, right, wrong):
    assert [result(ON | keys, answer).holds for answer in (right, wrong, "")] == [True, False, False]


@pytest.mark.slow
def test_rows_that_do_not_settle_it_make_the_check_unknown(result):
    snapshots = result.captured.snapshots
    cut_short = [
        replace(one, problem="the list did not end") if one.phase is Phase.BEFORE else one for one in snapshots
    ]
    for found, why in (
        (result(ON, "3", snapshots=cut_short), "the alarms snapshot is incomplete: the list did not end"),
        (result(ON, "3", snapshots=[]), "no snapshot of alarms was taken"),
        (result(ON | {"field": "time", "type": "time"}, "6:45 AM"), 'have 3 values of "time"'),
        (result(ON | {"sum_of": "label"}, "3"), '"Work" is not'),
    ):
        assert found.holds is None and why in found.found


@pytest.mark.parametrize(
    ("check", "problem"),
    [
        (ON | {"value": "3"}, "remove `value`"),
        (ON | {"type": "time"}, "needs `type: number`"),
        (ON | {"field": "tim"}, 'did you mean "time"'),
        (ON | {"field": "time", "sum_of": "time"}, "not both"),
        ({"kind": "answer_is", "value": "3", "field": "time"}, "add `probe`"),
        ({"kind": "state_changed", "probe": "alarms", "field": "time"}, "does not use `field`"),
    ],
)
def test_keys_that_make_no_sense_are_refused(tmp_path, check, problem):
    with pytest.raises(ValueError, match=problem):
        task_with(load_checker(tmp_path), check)
