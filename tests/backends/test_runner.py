import os
import signal
import subprocess
import threading
from contextlib import contextmanager

import psutil
import pytest

from phoneshell_pipeline.backends.runner import LOG, MAX_LOG_BYTES, Runner
from phoneshell_pipeline.base.processes import child
from phoneshell_pipeline.errors import Interrupted, RigFault
from phoneshell_pipeline.evidence import Attempt, DeviceNote, Grade
from phoneshell_pipeline.farm.doctor import examine
from phoneshell_pipeline.farm.status import read_screen
from testkit.lab import QUICK, wait_until
from testkit.phones import phone_for
from testkit.stand_in_runner import StandInRunner

pytestmark = pytest.mark.slow

IMPATIENT = {**QUICK["timeouts"], "read_seconds": 2, "action_seconds": 2}
WRONG = {"solution": [{"open_app": "Settings"}, {"tap": "General"}]}


@contextmanager
def runner_of(lab, **changes):
    farm = lab.project.farm
    phone = phone_for(farm.devices["phone-1"].model_copy(update=changes))
    with Runner(phone.device, lab.root, farm.folder("phone-1")) as runner:
        yield runner, phone


def log(lab):
    return lab.project.farm.folder("phone-1") / LOG


def verdicts(grades):
    return {grade.task_id: grade.outcome for grade in grades}


def test_a_sweep_has_the_same_verdicts_when_its_runner_is_slow_crashes_and_hangs(lab, on_turn):
    recovery = {"faults": 9, "restart_seconds": 3}
    runner = StandInRunner(lab, "crashes", "never", "slowly", recovery=recovery, timeouts=IMPATIENT)
    lab.task()
    lab.task("wrong", **WRONG)
    on_turn(2, lambda: runner.send(signal.SIGSTOP))
    on_turn(3, lambda: runner.send(signal.SIGKILL))
    troubled = verdicts(lab.sweep("troubled"))
    faults = sorted(filter(None, (attempt.fault for attempt in lab.store.read(Attempt, "troubled"))))
    assert (faults, len(runner.starts), runner.alive()) == (["wda_timeout", "wda_unreachable"], 5, [])
    (note,) = lab.store.read(DeviceNote, "troubled")
    said = "\n".join(note.events)
    assert all(words in said for words in ("not paired", "was not ready in 3 s", "had ended with status -9"))
    assert (note.needs, runner.phone.data.settings.auto_lock_seconds) == ((), 30)
    assert log(lab).read_text(encoding="utf-8").count("\nstarting ") == 5
    assert troubled == verdicts(lab.sweep("calm")) == {"about": "pass", "wrong": "fail"}
    assert len(runner.starts) == 6


def test_kill_9_leaves_no_process_even_of_a_runner_that_hangs_and_the_sweep_resumes(lab):
    runner = StandInRunner(lab)
    lab.task()
    lab.task("wrong", **WRONG)
    lab.start("sweep", "test")
    wait_until(lambda: runner.phone.data.settings.auto_lock_seconds == -1)
    runner.send(signal.SIGSTOP)
    step = psutil.Process(runner.starts[0][0]).parent()
    ours = lab.processes()
    for process in (step, *step.parents()):
        if process.pid in ours:
            process.kill()
    wait_until(lambda: not runner.alive() and not lab.processes(), 30)
    lab.cli("sweep", "test")
    assert verdicts(lab.store.read(Grade, "test")) == {"about": "pass", "wrong": "fail"}
    assert (runner.alive(), runner.phone.data.settings.auto_lock_seconds) == ([], 30)


def test_what_a_run_left_when_its_watchers_died_with_it_is_ended_by_the_next(lab):
    runner = StandInRunner(lab)
    lab.start("devices", "doctor")
    wait_until(lambda: runner.phone.calls)
    spared = runner.alive()
    for pid in sorted(set(lab.processes()) - set(spared), reverse=True):  # the watchers first
        os.kill(pid, signal.SIGKILL)
    assert runner.alive() == spared
    with runner_of(lab):
        assert runner.alive() == []


def test_a_runner_that_never_works_quarantines_the_phone_and_costs_no_attempt(lab):
    runner = StandInRunner(lab, *["crashes"] * 9)
    lab.task()
    assert lab.sweep() == []
    (note,) = lab.store.read(DeviceNote, "test")
    assert note.status == "quarantined" and "(the phone is not paired); its log is" in note.needs[0]
    assert (len(runner.starts), runner.alive()) == (3, [])


def test_the_restart_command_runs_while_the_runner_is_down(lab, on_turn):
    runner = StandInRunner(lab, restart=["sh", "-c", f"echo restarting >>var/devices/phone-1/{LOG}"])
    lab.task()
    on_turn(2, lambda: runner.send(signal.SIGKILL))
    assert verdicts(lab.sweep()) == {"about": "pass"}
    words = [line.split()[0] for line in log(lab).read_text(encoding="utf-8").splitlines() if line]
    assert words == ["---", "starting", "restarting", "---", "starting"]


def test_doctor_and_inspect_start_the_runner_of_a_free_phone_and_end_it(lab):
    runner, farm = StandInRunner(lab, "crashes", keep_awake=False), lab.project.farm
    device = farm.devices["phone-1"]
    assert "not paired" in examine(farm, [device], {})[0].found
    assert "problem" not in {finding.status for finding in examine(farm, [device], {})}
    assert read_screen(farm, device).app == "com.apple.springboard"
    assert (len(runner.starts), runner.alive()) == (3, [])


def test_one_that_was_started_by_hand_is_used_and_after_a_fault_never_taken_for_the_new_one(lab):
    stand_in = StandInRunner(lab, "well", "slowly")
    with child(stand_in.command, 0.1, stdout=subprocess.DEVNULL) as by_hand, runner_of(lab) as (runner, phone):
        wait_until(lambda: stand_in.starts and psutil.Process(by_hand.pid).net_connections())
        os.kill(stand_in.starts[0][1], signal.SIGKILL)
        runner.make_ready()
        assert len(stand_in.starts) == 1
        runner.stop()
        assert by_hand.poll() is None
        # As a real runner does, the new one ends the old one some time after it has started.
        threading.Thread(target=lambda: (wait_until(lambda: len(stand_in.starts) > 1), by_hand.kill())).start()
        runner.make_ready()
        assert by_hand.poll() is not None and phone.info().name == "phone-1"


def test_a_stuck_queue_is_not_ready_although_status_answers(lab):
    stand_in = StandInRunner(lab, recovery={"restart_seconds": 1}, timeouts={"read_seconds": 0.3})
    stand_in.phone.inject("stuck_queue")
    with runner_of(lab) as (runner, _), pytest.raises(RigFault, match="was not ready in 1 s") as raised:
        runner.make_ready()
    assert f"WebDriverAgent at {stand_in.url} did not answer" in raised.value.detail


def test_a_variable_in_appiums_url_must_be_set_and_is_never_shown(lab, monkeypatch):
    stand_in = StandInRunner(lab, "never", "never", recovery={"restart_seconds": 0.5})
    with runner_of(lab, backend="appium", url=f"{stand_in.url}/${{HUB_TOKEN}}") as (runner, _):
        with pytest.raises(RigFault, match="HUB_TOKEN is not set"):
            runner.make_ready()
        monkeypatch.setenv("HUB_TOKEN", "hunter2")
        with pytest.raises(RigFault, match=r"Appium at \S+/\$\{HUB_TOKEN\} did not answer"):
            runner.make_ready()


def test_a_file_that_lacks_its_backend_is_told_so_without_a_wait(lab, appium):
    StandInRunner(lab, "never", url=appium.url, recovery={"restart_seconds": 2})
    farm = lab.project.farm
    assert 'add "backend: appium"' in examine(farm, [farm.devices["phone-1"]], {})[0].found


def test_behind_appium_both_the_server_and_the_wda_that_the_file_names_must_answer(lab):
    stand_in = StandInRunner(lab, "slowly", "slowly")
    up = lab.urls["phone-1"]
    for url, wda in ((up, stand_in.url), (stand_in.url, up)):
        keys = {"backend": "appium", "url": url, "capabilities": {"appium:webDriverAgentUrl": wda}}
        with runner_of(lab, **keys) as (runner, _):
            runner.make_ready()
            assert psutil.Process(stand_in.starts[-1][0]).net_connections()
    assert len(stand_in.starts) == 2


def test_appiums_address_may_come_from_the_environment(lab, monkeypatch):
    stand_in = StandInRunner(lab, "slowly")
    monkeypatch.setenv("APPIUM_HOST", "127.0.0.1")
    with runner_of(lab, backend="appium", url=stand_in.url.replace("127.0.0.1", "${APPIUM_HOST}")) as (runner, _):
        runner.make_ready()
        assert psutil.Process(stand_in.starts[-1][0]).net_connections()


@pytest.mark.parametrize(
    ("changes", "why"),
    [
        ({}, "belongs in `restart`"),
        ({"runner": ("./no-such.sh",)}, "could not start.*no-such.sh.*from the project's folder"),
        ({"runner": ("sleep 5",)}, "put a comma"),
        ({"runner": ("./runner.py",)}, "chmod"),
    ],
)
def test_a_command_that_cannot_be_a_runner_is_named(lab, changes, why):
    stand_in = StandInRunner(lab, "returns")
    with runner_of(lab, **changes) as (runner, _):
        with pytest.raises(RigFault, match=why) as raised:
            runner.make_ready()
        assert stand_in.alive() == [] and "`runner`" in raised.value.reason.policy.advice


def test_a_stop_ends_the_wait(lab):
    stand_in = StandInRunner(lab, "never")

    def guard():
        if stand_in.starts:
            raise Interrupted

    with runner_of(lab) as (runner, _), pytest.raises(Interrupted):
        runner.make_ready(guard)
    assert stand_in.alive() == []


def test_a_long_log_is_set_aside_at_the_next_start(lab):
    StandInRunner(lab)
    log(lab).write_bytes(bytes(MAX_LOG_BYTES + 1))
    with runner_of(lab) as (runner, _):
        runner.make_ready()
    assert log(lab).stat().st_size < 1000 < log(lab).with_name("runner.old.log").stat().st_size
