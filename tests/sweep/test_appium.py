"""Sweeps, doctor and `make test-phone` through the real Appium server."""

import shutil
import subprocess
import sys
import threading
from copy import deepcopy

import pytest

from phoneshell_pipeline.claims import Key
from phoneshell_pipeline.errors import RigFault
from phoneshell_pipeline.evidence import Attempt, DeviceNote
from phoneshell_pipeline.evidence.proofs import Proof
from phoneshell_pipeline.farm.doctor import examine
from phoneshell_pipeline.farm.lease import needs_restore
from phoneshell_pipeline.farm.status import read_screen
from phoneshell_pipeline.simulator import serve
from testkit.appium import UDID, real_appium
from testkit.cloud import KEY, USER
from testkit.lab import CHECKOUT, QUICK, free_port

pytestmark = pytest.mark.slow


def doctor(lab):
    project = lab.project
    return {found.check: found for found in examine(project.farm, list(project.devices.values()), {})}


def faults(lab):
    return [attempt.fault for attempt in lab.store.read(Attempt, "test")]


def titles(phone):
    return [reminder.title for reminder in phone.data.reminders]


def test_the_smoke_tasks_pass_and_leave_the_phone_as_it_was(lab, appium):
    phone = appium.phone(lab, device={"tags": ["sandbox", "demo-data"]})
    before = deepcopy((phone.data.settings, phone.data.reminders, phone.data.alarms))
    shutil.copytree(CHECKOUT / "environments", lab.root / "environments")
    grades = lab.sweep(tasks=["tag:smoke"], agents=["reference"])
    assert len(grades) >= 8 and {(g.outcome, g.tries, g.device_kind) for g in grades} == {("pass", 1, "built_in")}
    assert (phone.data.settings, phone.data.reminders, phone.data.alarms) == before and not phone.session
    assert {attempt.wda_version for attempt in lab.store.read(Attempt, "test")} == {"Appium 3.9.0"}


def test_killing_appium_in_mid_sweep_costs_no_fail(lab, on_turn):
    """Once it stays down until after the fault, and once it is back before the agent's next move."""
    with real_appium() as appium:
        phone = appium.phone(lab, device={"recovery": {"pause_seconds": 0.5, "faults": 200}})
        starting = threading.Thread(target=appium.start)

        def kill_and_start_later():
            appium.kill()
            starting.start()

        def kill_and_start():
            appium.kill()
            appium.start()
            phone.go_home()  # as when Appium starts WebDriverAgent anew

        on_turn(2, kill_and_start_later)
        on_turn(4, kill_and_start)
        lab.task()
        grades = lab.sweep(agents=["reference"], trials=2)
        starting.join()
    assert [grade.outcome for grade in grades] == ["pass", "pass"]
    assert sorted(filter(None, faults(lab))) == ["appium_unreachable", "session_lost"]
    assert phone.data.settings.auto_lock_seconds == 30


def test_what_is_owed_and_proven_follows_the_phone_that_a_cloud_hands_over(lab, cloud, on_turn, monkeypatch):
    for name in ("CLOUD_USER", "CLOUD_KEY"):
        monkeypatch.setenv(name, "stale")
    lab.write(".env", f"CLOUD_USER={USER}\nCLOUD_KEY={KEY}\n")
    lab.write("device_pool/cloud-01.yaml", {"name": "cloud-01", "tags": ["sandbox"], **QUICK, **cloud.device})
    lab.task(fixtures=[{"probe": "reminders", "row": {"title": "Ours"}}])
    with serve(name="a") as a, serve(name="b") as b:
        b.phone.data.settings.auto_lock_seconds = 120
        lab.assume_proofs("@A", a.phone)
        owners = titles(a.phone)
        for running, udid in ((a, "A"), (b, "B"), (b, "B"), (a, "A")):
            cloud.add(running.url, udid)
        on_turn(2, lambda: a.phone.inject("lost_session"))

        assert [grade.outcome for grade in lab.sweep(agents=["reference"])] == ["pass"]
        assert faults(lab) == ["phone_changed", ""]
        assert (titles(b.phone), b.phone.data.settings.auto_lock_seconds) == (owners, 120)
        assert "Ours" in titles(a.phone) and a.phone.data.settings.auto_lock_seconds == -1
        folder = lab.project.farm.folder
        assert (needs_restore(folder("@A")), needs_restore(folder("@B"))) == (True, False)
        proven = [proof.device for proof in lab.store.read(Proof, "test") if proof.probe == "reminders"]
        assert sorted(proven) == ["@A", "cloud-01"]  # the first was assumed, and the second was made anew
        [note] = lab.store.read(DeviceNote, "test")
        assert "handed over B" in str(note.events) and "A: cleanup is unfinished" in str(note.events)

        # Another file gets the first phone, and finishes what the first file began.
        (lab.root / "device_pool/cloud-01.yaml").unlink()
        lab.write("device_pool/cloud-02.yaml", {"name": "cloud-02", "tags": ["sandbox"], **QUICK, **cloud.device})
        assert [grade.outcome for grade in lab.sweep("again", agents=["reference"])] == ["pass"]
        assert (titles(a.phone), a.phone.data.settings.auto_lock_seconds) == (owners, 30)

    stored = str([lab.store.read(table, "test") for table in (Attempt, DeviceNote)]).encode()
    stored += b"".join(path.read_bytes() for path in (lab.root / "var").rglob("*") if path.is_file())
    assert KEY.encode() not in stored and USER.encode() not in stored


def test_doctor_names_what_is_owed_to_a_phone_that_the_cloud_did_not_hand_over(lab, cloud):
    lab.write("device_pool/c.yaml", {"name": "c", **QUICK, **cloud.device})
    lab.write("var/devices/@A/auto-lock.json", '["30 seconds"]')
    with serve() as running:
        cloud.add(running.url, "B")
        found = doctor(lab)["earlier runs"]
    assert found.status == "warning" and found.found.startswith("on A,") and "30 seconds" in found.found


def test_doctor_says_what_appium_cannot_give_and_pins_the_udid(lab, appium):
    appium.phone(lab)
    assert {found.status for found in doctor(lab).values()} <= {"ok"}
    appium.usbmuxd.lockdown_answers = False
    found = doctor(lab)
    assert [check for check in found if found[check].status != "ok"] == ["facts", "locale"]
    assert UDID in found["identity"].found
    appium.phone(lab, device=appium.device(lab.urls["phone-1"], "another", autoAcceptAlerts=True))
    found = doctor(lab)
    assert "another phone than before" in found["identity"].found and found["capabilities"].status == "warning"


def test_doctor_knows_each_server_in_the_others_place(lab, appium):
    lab.phone(device={"backend": "appium"})
    assert "is WebDriverAgent, not Appium" in doctor(lab)["connection"].found
    lab.phone(device={"url": appium.url})
    assert "is an Appium server" in doctor(lab)["connection"].found


def test_an_onlooker_opens_a_session_only_on_a_free_phone(lab, appium):
    phone, project = appium.phone(lab), lab.project
    claim = project.claims.take(Key.DEVICE.of("phone-1"), "a sweep")
    assert doctor(lab)["in use"].status == "skipped"
    with pytest.raises(RigFault, match="would end theirs"):
        read_screen(project.farm, project.devices["phone-1"])
    assert not phone.calls
    claim.release()
    assert read_screen(project.farm, project.devices["phone-1"]).app == phone.foreground
    assert not phone.session and not phone.faults.actions


@pytest.mark.parametrize("backend", ["wda", "appium"])
def test_the_harmless_tests_change_nothing_and_say_what_is_true(lab, request, backend):
    ignores_a_command = {"faults": [{"kind": "ignored_homescreen"}], "auto_lock_seconds": -1}
    if backend == "wda":
        phone = lab.phone(**ignores_a_command)
    else:
        phone = request.getfixturevalue("appium").phone(lab, **ignores_a_command)
    before = deepcopy(phone.data)
    command = [sys.executable, "-m", "pytest", "-q", "--tb=no", "-rN", "tests/backends/test_driver.py"]
    command += [f"--phone={lab.root / 'device_pool/phone-1.yaml'}"]
    done = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True)
    assert done.returncode == 1 and done.stdout.count("NOT TRUE") == 1, done.stdout + done.stderr
    assert "NOT TRUE   the home screen command goes home" in done.stdout and done.stdout.count("\ntrue ") > 15
    phone.data.remembered = before.remembered  # which page each app was left on
    assert phone.data == before and not phone.session


def test_the_harmless_tests_give_the_next_step_for_a_phone_that_they_cannot_reach(lab, monkeypatch):
    lab.write("device_pool/p.yaml", {"name": "p", "url": f"http://127.0.0.1:{free_port()}"})
    monkeypatch.setenv("HOME", str(lab.root))
    command = [sys.executable, "-m", "pytest", "-q", "tests/backends/test_driver.py", "--phone=~/device_pool/p.yaml"]
    done = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True)
    assert done.returncode == 2 and "\nNext: check the cable" in done.stdout, done.stdout + done.stderr
