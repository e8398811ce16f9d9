import logging
import re
from datetime import timedelta

import pytest

from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.orchestration.config import run_config
from phoneshell_pipeline.sweep.controls import Controls
from testkit.dagster_runs import execute

pytestmark = pytest.mark.slow


def logged(instance, result):
    return [(entry.level, entry.user_message) for entry in instance.all_logs(result.run_id) if not entry.dagster_event]


def test_each_attempt_fault_and_quarantine_is_logged_with_a_count_and_a_link(lab, instance):
    lab.phone("a-locked", faults=[{"kind": "passcode"}, {"kind": "lock"}])
    lab.phone("well")
    lab.task("broken", setup=[{"open_app": "Calculator"}, {"tap": "No Such Key"}])
    lab.configure(sweep={"tries": 2})
    result = execute(lab, instance, "sweep", "night")
    events = [entry.dagster_event for entry in instance.all_logs(result.run_id) if entry.dagster_event]
    ended = [event for event in events if re.match(r"\d of 2\. ", event.message or "")]
    assert [event.message[:6] for event in ended] == ["1 of 2", "1 of 2", "2 of 2"]
    assert ended[0].message.endswith("well: about with reference: done after 4 turns")
    assert ended[2].engine_event_data.metadata["page"].url == "http://127.0.0.1:3001/attempts/night.0001.2"
    lines = logged(instance, result)
    assert [level for level, line in lines if "with reference: setup_failed: " in line] == [logging.WARNING] * 2
    assert (logging.WARNING, "a-locked: quarantined: passcode_needed") in lines
    assert any(line.startswith("a-locked: needs a person: ") and "remove its passcode" in line for _, line in lines)


def test_a_wait_says_once_what_it_is_for_while_the_run_is_still_going(lab, instance, on_turn):
    lab.phone()

    def park():
        project = lab.project
        controls = Controls(project.store, project.claims, project.freeze_plan("night", project.config.sweep))
        controls.park("idle", now() + timedelta(seconds=5), "rate_limited: slow down")

    on_turn(1, park)
    result = execute(lab, instance, "sweep", "night", config=run_config({"agents": ["reference", "idle"]}))
    times = {entry.user_message: entry.timestamp for entry in instance.all_logs(result.run_id)}
    wait = "phone-1: waiting for idle, which is parked (rate_limited: slow down)"
    assert [line for _, line in logged(instance, result) if "waiting" in line] == [wait]
    assert times[wait] < lab.store.evidence_of("night.0001.1").attempt.started_at.timestamp()
