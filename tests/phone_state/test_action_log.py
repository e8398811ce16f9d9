"""The rows that an agent made, and that no after snapshot shows."""

import os
import shutil

import pytest

from phoneshell_pipeline.evidence import DeviceNote
from phoneshell_pipeline.phone_state.tracker import StateTracker
from phoneshell_pipeline.simulator.data import Alarm, Reminder
from testkit import state as do

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("app", "steps", "kind", "owners", "left"),
    [
        (do.REMINDERS, do.add_reminder("Buy milk"), "reminders", [Reminder("Whose is this")], 0),
        (do.CLOCK, do.add_alarm(4, 44), "alarms", [], 0),
        (do.CLOCK, do.add_alarm(4, 44), "alarms", [Alarm(3, 33)], 1),
    ],
    ids=["typed", "saved", "one tap on Save for two new rows"],
)
def test_the_next_lease_deletes_what_the_steps_account_for(lab, on_turn, app, steps, kind, owners, left):
    phone, folder, at_the_kill = lab.phone(), lab.root / "var" / "devices" / "phone-1", lab.root / "kill"
    do.doing(lab, "make", app, steps)
    lab.task()
    original, made = list(getattr(phone.data, kind)), []

    def copy_disk_and_phone():
        shutil.copytree(folder, at_the_kill)
        made.extend(row for row in getattr(phone.data, kind) if row not in original)

    on_turn(len(steps) + 1, copy_disk_and_phone)
    lab.sweep("killed", tasks=["make"])
    assert len(made) == 1 and not (folder / "actions.jsonl").exists()

    shutil.copytree(at_the_kill, folder, dirs_exist_ok=True)
    with (folder / "actions.jsonl").open("a") as log:
        log.write('{"attempt": null, "fra')
    os.utime(folder / "actions.jsonl", (0, 0))
    getattr(phone.data, kind).extend([*made, *owners])
    lab.sweep("next", tasks=["about"])
    rows = getattr(phone.data, kind)
    assert (rows.count(made[0]), len(rows)) == (left, len(original) + len(owners) + left)


def test_a_row_is_deleted_even_if_input_died_before_the_after_snapshot(lab, monkeypatch):
    phone, capture = lab.phone(restartable=True), StateTracker.capture
    do.doing(lab, "make", do.REMINDERS, [*do.add_reminder("Buy milk"), *do.taps("Clock")])
    before, struck = list(phone.data.reminders), []

    def capture_with_dead_input(tracker):
        if not struck:
            struck.append(phone.inject("dead_input"))
        capture(tracker)

    monkeypatch.setattr(StateTracker, "capture", capture_with_dead_input)
    lab.sweep()
    assert any("dead_input" in event for note in lab.store.read(DeviceNote) for event in note.events)
    assert phone.data.reminders == before


def test_an_alarm_that_the_owner_set_in_place_of_a_killed_agents_is_not_deleted(lab, on_turn):
    phone, folder, at_the_kill = lab.phone(), lab.root / "var" / "devices" / "phone-1", lab.root / "kill"
    do.doing(lab, "make", do.CLOCK, steps := do.add_alarm(4, 44))
    lab.task()
    on_turn(len(steps) + 1, lambda: shutil.copytree(folder, at_the_kill))
    lab.sweep("killed", tasks=["make"])

    shutil.copytree(at_the_kill, folder, dirs_exist_ok=True)
    phone.data.alarms.append(Alarm(3, 33))
    lab.sweep("next", tasks=["about"])
    assert Alarm(3, 33) in phone.data.alarms
