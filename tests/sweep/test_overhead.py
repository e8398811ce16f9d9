"""What the rig's own work on a phone costs, and how the queue keeps that low."""

import json
from collections import Counter

import lxml.html
import pytest

from phoneshell_pipeline.evidence import Attempt, DeviceNote
from phoneshell_pipeline.evidence.overhead import total_overhead
from phoneshell_pipeline.sweep.queue import NoWork, Queue
from testkit import state as do

FIXTURES = [{"probe": "reminders", "row": {"title": "Rent"}}]


def queues(lab, count):
    """As in separate processes, over three trials of each of the tasks `a` and `b`."""
    lab.task("a", fixtures=FIXTURES)
    lab.task("b", fixtures=FIXTURES)
    lab.configure(sweep={"trials": 3})
    project = lab.project
    plan = project.freeze_plan("test", project.config.sweep)
    return [Queue(project.store, project.farm.claims, plan) for _ in range(count)]


def test_a_phone_leaves_a_task_to_the_phone_that_has_its_fixtures_until_nothing_else_is_left(lab):
    held = [queue.take("phone", bool) for queue in queues(lab, 7)]
    assert [claimed.entry.task_id for claimed in held[:2]] == ["a", "b"]
    assert sorted(claimed.entry.entry for claimed in held[:6]) == list(range(6))
    assert held[6] is NoWork.WAIT


def test_a_phone_goes_on_with_the_fixtures_that_it_has(lab):
    [queue] = queues(lab, 1)
    assert queue.take("phone", bool, after=queue.plan.entries[5]).entry.task_id == "b"


@pytest.mark.slow
def test_every_second_on_a_phone_is_stored_once_and_reported(lab):
    lab.phone()
    do.doing(lab, "a", do.REMINDERS, do.add_reminder("Feed the cat"), fixtures=FIXTURES)
    lab.sweep(trials=2)
    first, second = attempts = lab.store.read(Attempt, "test")
    [note] = lab.store.read(DeviceNote, "test")
    assert {"lease", "preflight", "fixtures", "frames", "snapshots"} <= json.loads(first.overhead).keys()
    assert json.loads(second.overhead)["cleanup"] > 0 and json.loads(note.overhead).keys() == {"cleanup", "lease"}
    overhead = total_overhead(first.overhead, second.overhead, note.overhead)
    in_attempts = overhead.total() - overhead["lease"] - overhead["proofs"] + sum(a.seconds for a in attempts)
    assert 0 < in_attempts <= note.busy_seconds

    [time] = lab.json("report", "--html", "report.html")["phone_time"]
    assert (time["device_kind"], time["tries"]) == ("built_in", 2)
    assert +Counter(time["overhead_seconds"]) == pytest.approx(+overhead)
    assert time["agent_seconds"]["device_seconds"] == pytest.approx(sum(a.device_seconds for a in attempts), abs=0.01)
    assert "Making fixtures" in lxml.html.parse(lab.root / "report.html").find(".//*[@id='phone-time']").text_content()
