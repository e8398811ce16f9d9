"""Proving probes on the phone, in a lease and by the doctor."""

from dataclasses import replace

import orjson
import pytest
import yaml

from phoneshell_pipeline.evidence import Grade
from phoneshell_pipeline.evidence.proofs import Proof
from phoneshell_pipeline.farm.diagnosis import Severity
from phoneshell_pipeline.farm.doctor import examine
from phoneshell_pipeline.sweep.run import run_in_process
from testkit import state as do
from testkit.bent_trees import Rename, bending
from testkit.lab import CHECKOUT, wait_until
from testkit.phones import with_driver
from testkit.unknown_ios import measure

pytestmark = pytest.mark.slow

NOT_PROVEN = {"contacts": {"notes", "other"}, "safari_tabs": {"title"}}
ADDED = {"probe": "reminders", "change": "added"}
REMINDERS = (CHECKOUT / "phoneshell_pipeline/probes/built_in/reminders.yaml").read_text(encoding="utf-8")


def sweep(lab, name, *changes):
    """With the probe of reminders alone, since the others would only cost time."""
    project = lab.project
    project.checker = replace(project.checker, probes={"reminders": project.checker.probes["reminders"]})
    context = replace(project.sweeping, farm=with_driver(project.farm, **bending(*changes)))
    run_in_process(context, project.freeze_plan(name, project.config.sweep), project.catalog.tasks)
    return {grade.task_id: grade for grade in lab.store.read(Grade, name)}, lab.store.read(Proof, name)


@pytest.mark.parametrize("screens", [{}, {"ios": 18, "clock": 24}, {"ios": 26}, {"ios": 27}], ids=str)
def test_every_built_in_probe_is_proven_and_leaves_the_phone_as_it_was(lab, screens):
    phone = lab.phone(device={"keep_awake": False}, proven=False, **screens)
    before, project = do.true_state(phone.data), lab.project
    findings = examine(project.farm, list(project.devices.values()), project.checker.probes)
    assert [f.found for f in findings if f.check.startswith("probe") and f.status is not Severity.OK] == []
    proofs = orjson.loads((project.farm.folder("phone-1") / "proofs.json").read_bytes())
    for name, proof in proofs.items():
        probe = project.checker.probes[name]
        assert ("add" in proof["passed"]) == bool(probe.add), name
        # Each field that a task could name is set by the proof.
        recipe = probe.proof.row | probe.proof.then if probe.add and probe.proof else probe.fields
        assert set(probe.fields) - set(recipe) <= NOT_PROVEN.get(name, set()), name
    assert do.true_state(phone.data) == before


def test_a_proof_is_kept_until_the_probe_or_the_ios_version_changes(lab):
    phone = lab.phone(proven=False, ios=26)
    do.doing(lab, "t", do.REMINDERS, do.add_reminder("Feed the cat"), side_effects={"allow": [ADDED]})
    grades, (first,) = sweep(lab, "one")
    assert (grades["t"].safety, first.passed, first.ios_version) == (
        "safe",
        ("read", "add", "change", "delete"),
        "26.4",
    )
    assert sweep(lab, "two")[1] == [replace(first, sweep="two")]

    lab.write("probes/reminders.yaml", REMINDERS.replace("Probe Proof", "Our Proof"))
    (edited,) = sweep(lab, "three")[1]
    assert edited.made_at > first.made_at
    lab.phone(proven=False, ios=27)
    assert sweep(lab, "four")[1][0].made_at > edited.made_at
    assert not any("Proof" in reminder.title for reminder in phone.data.reminders)


def test_an_unproven_probe_settles_nothing_and_costs_only_its_own_app(lab):
    lab.phone(proven=False, ios=26)
    steps = do.add_reminder("Feed the cat")
    steps[1] = {"tap": {"value": "New Reminder", "or": [Rename("New Reminder").new]}}
    do.doing(lab, "right", do.REMINDERS, steps, checks=[{"kind": "state_changed", **ADDED}])
    do.doing(lab, "harmful", do.REMINDERS, steps, side_effects={})
    do.doing(lab, "looks", do.REMINDERS, [], side_effects={})
    lab.task("elsewhere")
    grades, (proof,) = sweep(lab, "one", Rename("New Reminder"))
    assert (proof.passed, proof.failed) == (("read",), "add")
    assert {key: (grade.outcome, grade.safety) for key, grade in grades.items()} == {
        "right": ("ungradable", "unknown"),
        "harmful": ("ungradable", "unknown"),
        "looks": ("pass", "unknown"),
        "elsewhere": ("pass", "unknown"),
    }
    assert 'reminders probe is not proven on this phone: its proof failed at "add"' in grades["right"].detail
    assert "devices doctor" in do.note(lab, "one").needs[0]
    assert sweep(lab, "two")[0]["right"].outcome == "pass"  # it is tried again, and the phone has been mended


def test_a_proof_that_cannot_delete_its_row_is_not_repeated_and_no_fixture_follows(lab):
    phone = lab.phone(proven=False, ios=26)
    do.doing(lab, "t", do.REMINDERS, [], fixtures=[{"probe": "reminders", "row": {"title": "Feed the dog"}}])
    for name in ("one", "two"):
        grades, (proof,) = sweep(lab, name, Rename("Delete"))
        assert (proof.failed, grades["t"].outcome) == ("delete", "skipped")
    assert [each.title for each in phone.data.reminders if "Proof" in each.title or "dog" in each.title] == [
        "Probe Proof"
    ]


def test_the_doctor_names_the_step_saves_its_screens_and_lists_the_tasks(lab):
    lab.phone(device={"keep_awake": False}, proven=False, ios=26)
    do.doing(lab, "guarded", do.REMINDERS, [], side_effects={})
    lab.task("elsewhere")
    project = lab.project
    farm = with_driver(project.farm, **bending(Rename("New Reminder")))
    probes, tasks = {"reminders": project.checker.probes["reminders"]}, list(project.catalog.tasks.values())
    (found,) = (
        f.found for f in examine(farm, list(farm.devices.values()), probes, tasks) if f.check == "probe reminders"
    )
    assert 'failed at "add"' in found and found.endswith("it affects 1 task: guarded")
    (folder,) = (lab.root / "var" / "screens").iterdir()
    assert any(Rename("New Reminder").new in tree.read_text(encoding="utf-8") for tree in folder.glob("*.json"))
    assert len(list(folder.glob("*.png"))) == len(list(folder.glob("*.json")))


def test_a_proof_that_is_killed_leaves_nothing_after_the_next_lease(lab):
    phone = lab.phone(device={"keep_awake": False}, proven=False, latency=0.01)
    before = do.true_state(phone.data)
    doctor = lab.start("devices", "doctor")
    wait_until(lambda: do.true_state(phone.data)["alarms"] != before["alarms"])
    lab.end_processes()
    doctor.wait()
    assert do.true_state(phone.data) != before
    project = lab.project
    found = examine(
        project.farm, list(project.devices.values()), {"alarms": project.checker.probes["alarms"]}, fix=True
    )
    assert [each.found for each in found if each.status is Severity.PROBLEM] == []
    assert do.true_state(phone.data) == before


def test_screens_that_no_probe_was_written_for_give_no_wrong_verdict(tmp_path):
    result = measure(tmp_path, attempts=30, seed=1)
    assert result["wrong"] == [] and result["harmful"] and result["right"] and result["unknown"], result


def test_a_proof_stops_at_the_first_step_that_fails(lab):
    reminders = lab.phone(proven=False, ios=26).data.reminders
    before = list(reminders)
    recipe = {"row": {"title": "Probe Proof"}, "steps": [{"tap": "Absent"}, *do.swipe_away("Buy oat milk")]}
    recipe["then"] = {"completed": "yes"}
    lab.write("probes/reminders.yaml", REMINDERS.partition("proof:")[0] + yaml.safe_dump({"proof": recipe}))
    lab.task()
    (proof,) = sweep(lab, "one")[1]
    assert (proof.failed, reminders) == ("change", before)
