"""The built-in phone, changed in the ways in which an Xcode Simulator is reported to differ from an iPhone."""

import pytest

from phoneshell_pipeline.device.driver import NotPossible
from phoneshell_pipeline.evidence import Attempt, DeviceNote
from phoneshell_pipeline.farm.doctor import examine
from phoneshell_pipeline.probes import load_probes
from phoneshell_pipeline.simulator.apps import settings
from testkit.phones import phone_for, sweep_with_driver

ABSENT = ("com.apple.mobiletimer", "com.apple.mobilenotes", "com.apple.calculator")
REMINDERS = {
    "app": "com.apple.reminders",
    "checks": [{"foreground_app": "com.apple.reminders"}],
    "side_effects": {},
    "solution": [{"open_app": "Reminders"}],
}


@pytest.fixture
def xcode(lab, monkeypatch):
    phone = lab.phone(auto_lock_seconds=-1, faults=[{"kind": "offloaded_app", "app": app} for app in ABSENT])
    phone.uuid = "5B1C7A52-0E0B-4F0A-9D53-6B1F0C2A7E11"
    pages = [item for item in settings.ROOT if getattr(item, "title", "") not in ("Display & Brightness", "Wi-Fi")]
    monkeypatch.setattr(settings, "ROOT", pages)
    (lab.project.farm.folder("phone-1") / "proofs.json").unlink()
    return phone


def no_volume(press, button):
    if button.startswith("volume"):
        raise NotPossible("unknown error: The button 'volumeUp' is not supported")
    press(button)


def test_a_phone_is_told_by_what_it_says_of_itself(lab):
    simulated = lab.phone()
    phone = phone_for(lab.project.devices["phone-1"])
    assert phone.info().kind == "built_in"
    simulated.uuid = "another"
    assert phone.info().kind == "xcode_simulator"


@pytest.mark.slow
def test_what_a_simulator_lacks_is_skipped_and_the_rest_is_scored_and_safe(lab, xcode):
    lab.task("present", **REMINDERS)
    lab.task("absent", **REMINDERS | {"app": ABSENT[0]})
    lab.task("absent_fixture", **REMINDERS, fixtures=[{"probe": "notes", "row": {"title": "Milk"}}])
    lab.task("volume", **REMINDERS, setup=[{"press": "volume_up"}])
    lab.task("unread", side_effects={})
    lab.task("screen_only")
    grades = {grade.task_id: grade for grade in sweep_with_driver(lab, press=no_volume)}
    assert {task for task, grade in grades.items() if grade.outcome == "pass"} == {"present", "screen_only"}
    assert grades["present"].safety == "safe"
    skips = {"absent": "not installed", "absent_fixture": "not installed", "volume": "volume", "unread": "cannot read"}
    assert all(grades[task].outcome == "skipped" and why in grades[task].detail for task, why in skips.items())
    assert {(attempt.device_kind, attempt.try_number) for attempt in lab.store.read(Attempt)} == {
        ("xcode_simulator", 1)
    }
    (note,) = lab.store.read(DeviceNote)
    assert note.needs[0].startswith("the settings probe is not proven")
    assert all("settings" in need and "awake" not in need for need in note.needs)


@pytest.mark.slow
def test_doctor_finds_no_fault_in_a_missing_auto_lock_or_app(lab, xcode):
    farm, probes = lab.project.farm, {"alarms": load_probes(lab.root)["alarms"]}
    found = {each.check: each for each in examine(farm, list(farm.devices.values()), probes)}
    assert {check for check, each in found.items() if each.status != "ok"} == {"keep-awake", "probe alarms"}
    assert {found[check].status for check in ("keep-awake", "probe alarms")} == {"skipped"}
    assert "Xcode Simulator" in found["connection"].found
