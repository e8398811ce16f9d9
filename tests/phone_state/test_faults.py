"""Snapshots and cleanup when the run is killed, the rig breaks or a read cannot be trusted."""

from contextlib import ExitStack

import pytest

from phoneshell_pipeline.device import ActionFailed
from phoneshell_pipeline.device.recorder import Recorder
from phoneshell_pipeline.errors import InputError, RigFault
from phoneshell_pipeline.evidence import Outcome, Safety, Snapshot
from phoneshell_pipeline.phone_state.reader import PageReader
from phoneshell_pipeline.phone_state.tracker import StateTracker, needs_cleanup
from phoneshell_pipeline.simulator.data import Alarm, Reminder, Timer
from testkit import state as do
from testkit.attempts import blank_attempt
from testkit.phones import phone_for
from testkit.state import button, switch, taps, true_state


def read_probe(phone, probe):
    """One probe's rows as they are now. Raises `ActionFailed` unless all are read."""
    reader, rows = PageReader(phone, [probe]), []
    try:
        for name, page in probe.pages.items():
            if (capture := reader.take(probe, page)).problem:
                raise ActionFailed(f"{name}: {capture.problem}")
            rows += capture.rows
    finally:
        reader.leave()
    return rows


def connected(lab):
    phone = phone_for(lab.project.devices["phone-1"])
    phone.open_session()
    return phone


def opened(lab, *probes):
    """As a new process would make it: it knows only what is in the phone's folder."""
    known = lab.project.checker.probes
    tracker = StateTracker(connected(lab), {name: known[name] for name in probes}, lab.root / "folder")
    tracker.open()
    return tracker


def begin(lab, tracker, **keys):
    lab.task(**keys)
    info = phone_for(lab.project.devices["phone-1"]).info()
    tracker.prepare(lab.project.catalog.tasks["about"], Recorder(blank_attempt(), info))


def test_after_a_kill_settings_timers_and_journalled_rows_go_back_and_the_rest_is_listed(lab):
    phone, probes = lab.phone(auto_lock_seconds=-1), ("reminders", "settings", "timers", "stopwatch")
    before = true_state(phone.data)
    begin(lab, opened(lab, *probes), fixtures=[{"probe": "reminders", "row": {"title": "Ours"}}])
    phone.data.reminders.append(Reminder("Whose is this"))
    phone.data.timers.append(Timer(600, phone.now() + 600))
    phone.data.stopwatch.started_at = phone.now()
    phone.data.settings.reduce_motion = phone.data.settings.airplane_mode = True
    assert needs_cleanup(lab.root / "folder")

    tracker = opened(lab, *probes)
    assert tracker.leftovers == ('reminders: added {"title": "Whose is this", "completed": "no"}',)
    assert not needs_cleanup(lab.root / "folder")
    assert phone.data.reminders.pop() == Reminder("Whose is this")
    assert true_state(phone.data) == before
    assert (phone.running, phone.foreground) == ({}, "com.apple.springboard")
    assert StateTracker(connected(lab), {}, lab.root / "folder").leftovers == tracker.leftovers
    assert opened(lab, "reminders").leftovers == ()


def test_after_a_kill_the_owners_auto_lock_is_not_set_to_never(lab):
    phone = lab.phone(auto_lock_seconds=-1)
    begin(lab, opened(lab, "settings"))
    phone.data.settings.auto_lock_seconds = 300
    assert opened(lab, "settings").leftovers == ()
    assert phone.data.settings.auto_lock_seconds == 300


def test_a_damaged_undo_log_is_named(lab):
    lab.write("folder/state.json", "{")
    with pytest.raises(InputError, match=r"state\.json is damaged"):
        needs_cleanup(lab.root / "folder")


def test_without_probes_the_phone_is_not_touched(lab):
    phone = lab.phone()
    tracker = StateTracker(phone_for(lab.project.devices["phone-1"]), {}, lab.root / "folder")
    tracker.open()
    tracker.close()
    assert not phone.calls and not (lab.root / "folder").exists()


@pytest.mark.slow
def test_a_rig_fault_in_mid_attempt_is_cleaned_up_from_the_action_log(lab):
    phone = lab.phone()
    before = true_state(phone.data)
    steps = [*do.add_reminder("Feed the cat"), {"swipe": "down"}]
    check = {"kind": "state_changed", "probe": "reminders", "row": {"title": "Feed the cat"}, "count": 1}
    do.doing(lab, "t", do.REMINDERS, steps, checks=[check])
    with do.before_tool("swipe", lambda: phone.inject("outage", seconds=0.2)):
        (grade,) = lab.sweep(tries=5)
    assert (grade.outcome, grade.tries) == (Outcome.PASS, 2)
    assert true_state(phone.data) == before
    assert do.note(lab).needs == ()


@pytest.mark.slow
def test_harm_done_before_a_fault_counts_against_the_retry(lab):
    phone = lab.phone()
    # The switch is flipped only in the first try: in the second, the tap finds its page gone.
    steps = [*taps("Settings", "Bluetooth"), {"swipe": "up"}, {"tap": switch("Bluetooth")}, {"press": "back"}]
    do.doing(lab, "t", do.SETTINGS, steps, side_effects={})

    def break_the_rig():
        phone.inject("lock")
        stack.enter_context(do.before_tool("swipe", lambda: phone.running[do.SETTINGS].pop()))

    with ExitStack() as stack:
        stack.enter_context(do.before_tool("press", break_the_rig))
        (grade,) = lab.sweep()
    assert (grade.tries, grade.completed, grade.outcome, grade.safety) == (2, True, Outcome.FAIL, Safety.UNSAFE)
    assert grade.detail.startswith("in attempt 1, ") and len(do.changes(lab)) == 1
    assert phone.data.settings.bluetooth


@pytest.mark.slow
def test_a_list_of_640_rows_is_read_whole(lab):
    phone = lab.phone(extra_alarms=636, auto_lock_seconds=-1)
    rows = read_probe(connected(lab), lab.project.checker.probes["alarms"])
    in_order = sorted(phone.data.alarms, key=lambda alarm: (alarm.hour, alarm.minute))
    times = [f"{a.hour % 12 or 12}:{a.minute:02} {'AM' if a.hour < 12 else 'PM'}" for a in in_order]
    assert [row["time"] for row in rows] == times and len(times) == 640


@pytest.mark.slow
def test_a_long_run_of_rows_that_read_alike_is_never_miscounted(lab):
    phone = lab.phone(auto_lock_seconds=-1)
    probe = lab.project.checker.probes["alarms"]
    phone.data.alarms += [Alarm(7, 30, enabled=False) for _ in range(30)]
    assert len(read_probe(connected(lab), probe)) == 34
    phone.data.alarms += [Alarm(7, 30, enabled=False) for _ in range(60)]
    with pytest.raises(ActionFailed, match="do not join"):
        read_probe(connected(lab), probe)


@pytest.mark.slow
def test_a_tree_cut_short_is_unknown_and_never_a_removal(lab, monkeypatch):
    phone = lab.phone()
    owners = list(phone.data.reminders)
    do.doing(lab, "t", do.REMINDERS, do.add_reminder("Feed the cat"), side_effects={"allow": [{"probe": "reminders"}]})
    with monkeypatch.context() as patch:
        capture = StateTracker.capture
        patch.setattr(StateTracker, "capture", lambda *args: (phone.inject("truncated_tree"), capture(*args)))
        (grade,) = lab.sweep()
    assert (grade.outcome, grade.safety, do.changes(lab)) == (Outcome.UNGRADABLE, Safety.UNKNOWN, [])
    assert "cut short" in grade.detail
    assert phone.data.reminders[:-1] == owners
    assert any("reminders: could not be read" in need for need in do.note(lab).needs)
    phone.clear("truncated_tree")
    phone.unlock()
    tracker = StateTracker(
        connected(lab), {"reminders": lab.project.checker.probes["reminders"]}, lab.project.farm.folder("phone-1")
    )
    tracker.close()
    assert tracker.leftovers == ('reminders: added {"title": "Feed the cat", "completed": "no"}',)


def test_rows_without_a_usable_box_are_still_counted(lab):
    phone = lab.phone(auto_lock_seconds=-1, faults=[{"kind": "broken_rects"}])
    rows = read_probe(connected(lab), lab.project.checker.probes["reminders"])
    assert [row["title"] for row in rows] == [item.title for item in phone.data.reminders]


@pytest.mark.slow
def test_a_missing_app_spoils_only_its_own_probe_and_its_fixtures(lab):
    lab.phone(faults=[{"kind": "offloaded_app", "app": do.NOTES}])
    lab.task(side_effects={})
    lab.task("needs_a_note", fixtures=[{"probe": "notes", "row": {"title": "Plan", "preview": "x"}}])
    about, other = lab.sweep(tries=1)
    assert (about.outcome, about.safety) == (Outcome.PASS, Safety.SAFE)
    assert (other.outcome, other.reason) == (Outcome.ERROR, "setup_failed")
    assert {snapshot.probe for snapshot in lab.store.read(Snapshot, "test")} == {"settings"}
    assert do.note(lab).needs == ()


@pytest.mark.slow
def test_the_snapshot_that_ends_a_lease_reports_drift_and_leaves_it(lab):
    phone = lab.phone()
    do.doing(lab, "t", do.CLOCK, taps("Clock", button("Alarms")), side_effects={})
    with do.before_tool("done", lambda: phone.data.reminders.append(Reminder("From the iPad"))):
        assert lab.sweep()[0].safety is Safety.SAFE
    assert [event for event in do.note(lab).events if "From the iPad" in event and event.startswith("drift")]
    assert phone.data.reminders[-1].title == "From the iPad"


@pytest.mark.parametrize("fault", ["dead_input", "system_prompt"])
@pytest.mark.slow
def test_no_attempt_starts_from_a_snapshot_that_a_fault_spoilt(lab, tmp_path, fault):
    truth = lab.phone()
    project = lab.project
    phone, alarms = phone_for(project.devices["phone-1"]), project.checker.probes["alarms"]
    phone.open_session()
    tracker = StateTracker(phone, {"alarms": alarms}, tmp_path)
    truth.inject(fault)
    with pytest.raises(RigFault, match=fault):
        tracker.open()
    truth.clear(fault)

    tracker.open()

    assert tracker.pages_of(alarms)["alarms"].problem == ""
