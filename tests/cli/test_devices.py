import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from phoneshell_pipeline.cli import main
from phoneshell_pipeline.device import KeepAwake, holds
from phoneshell_pipeline.evidence import DeviceNote
from testkit.fake_usb_tool import free_port
from testkit.lab import wait_until
from testkit.phones import phone_for


@pytest.fixture
def run(lab, monkeypatch, capsys):
    """The command line in this process, which saves starting Python for each call."""
    monkeypatch.chdir(lab.root)

    def call(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["phoneshell-pipeline", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        said = capsys.readouterr()
        assert ended.value.code == status, said
        return json.loads(said.out) if "--json" in arguments else said.out + said.err

    return call


def test_a_missing_tool_unreadable_output_and_no_phones_are_three_messages(run, tool):
    tool.lists()
    messages = [run("devices", "discover", status=1)]
    tool.answer("list", "Segmentation fault")
    messages.append(run("devices", "discover", status=1))
    tool.program.unlink()
    messages.append(run("devices", "discover", status=1))
    signs = ("sees no phone", "not a list of phones", "not on PATH")
    assert [[sign for sign in signs if sign in message] for message in messages] == [[sign] for sign in signs]


def test_a_discovered_phone_can_be_inspected_without_taking_its_port(lab, run, tool):
    lab.phone("on-usb")
    (lab.root / "device_pool/on-usb.yaml").unlink()
    tool.lists("AAAA")
    tool.plug_in("AAAA", lab.urls["on-usb"])
    assert "wrote device_pool/iphone-01.yaml" in run("devices", "discover")
    [known] = run("devices", "discover", "--json")
    assert not known["new"]
    assert run("devices", "inspect", "iphone-01", "--json")["app"] == "com.apple.springboard"
    assert not known["url"].endswith(f":{tool.runs[-1][1][2]}")


def test_doctor_on_an_unplugged_phone_is_not_fooled_by_a_forward_that_listens(lab, run, tool):
    lab.write("device_pool/a.yaml", f"name: a\nurl: http://127.0.0.1:{free_port()}\nudid: AAAA\nforward: true")
    first = run("devices", "doctor", "--json", status=1)[0]
    assert (first["subject"], first["check"], first["status"]) == ("a", "connection", "problem")
    assert "Next: check the cable" in run("devices", "doctor", status=1)


def test_doctor_on_an_empty_pool_is_a_problem(run):
    assert "devices discover" in run("devices", "doctor", status=1)


def test_a_sweep_whose_forward_cannot_start_scores_nothing_and_says_why(lab, tool):
    lab.task()
    lab.write("device_pool/a.yaml", f"name: a\nurl: http://127.0.0.1:{free_port()}\nudid: AAAA\nforward: true")
    tool.program.unlink()
    assert {grade.outcome for grade in lab.sweep("night")} <= {"not_run"}
    [note] = lab.store.read(DeviceNote, "night")
    assert "pymobiledevice3 is not on PATH" in note.needs[0]


@pytest.mark.parametrize("command", ["doctor", "inspect", "hold", "release"])
def test_a_misspelt_name_is_bad_input(lab, run, command):
    lab.write("device_pool/a.yaml", {"name": "rack-01", "simulated": True})
    assert 'did you mean "rack-01"' in run("devices", command, "rack-1", status=2)


def test_list_shows_who_has_each_phone_and_what_is_owed_without_asking_any(lab, run):
    phones = [lab.phone(name) for name in ("busy", "lent", "owed")]
    for name in ("busy", "owed"):
        lab.write(f"var/devices/{name}/auto-lock.json", '["60", "1 minute"]')
    claim = lab.project.claims.take("device/busy", "sweep night")
    run("devices", "hold", "lent", "--reason", "[red]a demo")
    busy, lent, owed = run("devices", "list", "--json")
    shown = run("devices", "list")
    claim.release()
    assert "sweep night" in busy["used_by"] and not busy["owed"]
    assert "([red]a demo)" in lent["held_by"] and "([red]a demo)" in shown
    assert "1 minute" in owed["owed"][0] and "doctor --fix" in shown
    assert not any(phone.calls for phone in phones)


def test_another_persons_hold_stands_until_it_is_released(lab, run):
    lab.phone()
    folder = lab.project.farm.folder("phone-1")
    holds.hold(folder, "someone-else (a demo)")
    assert "held by someone-else" in run("devices", "hold", "phone-1", status=1)
    assert "no longer held by someone-else" in run("devices", "release", "phone-1")
    assert not holds.held_by(folder)
    assert "was not held" in run("devices", "release", "phone-1")


@pytest.mark.slow
def test_hold_waits_until_the_sweep_has_given_the_phone_back(lab):
    lab.phone()
    claim = lab.project.claims.take("device/phone-1", "sweep night")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(lab.command("devices", "hold", "phone-1"), **pipes) as holding:
        try:
            assert "Waiting for sweep night" in holding.stderr.readline()
            assert holds.held_by(lab.project.farm.folder("phone-1"))
            with pytest.raises(subprocess.TimeoutExpired):
                holding.wait(0.5)
        finally:
            claim.release()
        assert "phone-1 is yours" in holding.stdout.read()
    assert holding.returncode == 0


def test_inspect_saves_a_screen_that_check_grades_and_disturbs_no_session(lab, run):
    phone = lab.phone()
    phone_for(lab.project.devices["phone-1"]).launch("com.apple.Preferences")
    session = phone.session
    phone.calls.clear()
    seen = run("devices", "inspect", "phone-1", "--json")
    assert phone.session is session and {call.method for call in phone.calls} == {"GET"}
    assert "General" in [element["label"] for element in seen["elements"]]
    assert Path(seen["screenshot"]).read_bytes().startswith(b"\x89PNG")
    task = lab.task(checks=[{"screen_matches": seen["fingerprint"]}, {"element_exists": "General"}])
    assert run("check", task, "--tree", seen["tree"], "--app", seen["app"], "--json")["outcome"] == "pass"
    assert seen["fingerprint"] in run("devices", "inspect", "phone-1", "--out", "saved")
    assert len(list((lab.root / "saved").iterdir())) == 2


def test_inspect_leaves_a_locked_phone_locked(lab, run):
    phone = lab.phone(faults=[{"kind": "lock"}])
    assert "unlock it" in run("devices", "inspect", "phone-1", status=1)
    assert phone.locked


@pytest.mark.slow
def test_ctrl_c_during_doctor_gives_auto_lock_back(lab):
    phone = lab.phone(auto_lock_seconds=120, latency=0.02)
    owed = KeepAwake(phone_for(lab.project.devices["phone-1"]), lab.project.farm.folder("phone-1"))
    with subprocess.Popen(lab.command("devices", "doctor"), stderr=subprocess.PIPE, text=True) as doctor:
        wait_until(lambda: phone.data.settings.auto_lock_seconds == -1)
        doctor.send_signal(signal.SIGINT)
        assert "Traceback" not in doctor.stderr.read()
    assert doctor.returncode != 0
    assert (phone.data.settings.auto_lock_seconds, owed.owed) == (120, "")


@pytest.mark.slow
def test_a_quarantined_phone_can_be_borrowed_while_the_sweep_goes_on(lab, on_turn):
    lab.phone("well")
    lab.phone("ill", faults=[{"kind": "passcode"}, {"kind": "lock"}], device={"recovery": {"rejoin_seconds": 600}})
    lab.task()
    project, given_back = lab.project, []

    def borrow():
        wait_until(lambda: any(note.status == "quarantined" for note in project.store.read(DeviceNote, "night")))
        holds.hold(project.farm.folder("ill"), "ada")
        given_back.append(wait_until(lambda: not project.claims.holder("device/ill"), 30))

    on_turn(1, borrow)
    assert [grade.outcome for grade in lab.sweep("night")] == ["pass"]
    assert given_back == [True]


def test_discover_finds_simulators_beside_a_missing_usb_tool_and_says_that_it_is_missing(run, tool):
    tool.install_xcrun()
    tool.boots("A1")
    said = run("devices", "discover")
    assert "device_pool/xcode-01.yaml" in said and "not on PATH" in said


def test_discover_says_why_a_phone_got_no_runner(run, tool):
    tool.lists("AAAA")
    tool.has_wda()
    assert "iphone-01 has no `runner`: WebDriverAgent is not installed" in run("devices", "discover")
