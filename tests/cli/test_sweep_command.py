"""`sweep` as a real process, running the real Dagster job."""

import os
import signal
from collections import Counter

import pytest

from phoneshell_pipeline.evidence import Attempt, Grade
from phoneshell_pipeline.evidence.journal import Journal
from phoneshell_pipeline.orchestration.instance import open_instance
from testkit.lab import wait_until


@pytest.mark.slow
def test_a_new_project_sweeps_three_simulated_phones_with_a_step_for_each(lab):
    (lab.root / "pipeline.yaml").unlink()
    lab.cli("init", lab.root)
    done = lab.cli("sweep", "first")
    assert "reference" in done.stdout and "To review" in done.stdout
    assert "sim-0" in done.stderr and "DEBUG" not in done.stderr
    report = lab.json("report")
    assert (
        report["outcomes"]["pass"] + report["outcomes"]["fail"] == report["planned"] == sum(report["outcomes"].values())
    )
    outcomes = Counter((grade.agent, grade.outcome) for grade in lab.store.read(Grade))
    assert not outcomes["reference", "fail"] and not outcomes["careless", "pass"] and outcomes["sloppy", "fail"]
    with open_instance(lab.project) as instance:
        (run,) = instance.get_runs()
        steps = {stats.step_key for stats in instance.get_run_step_stats(run.run_id)}
    assert run.is_success and {f"capture.phone[sim_0{n}]" for n in "123"} <= steps


@pytest.mark.slow
def test_a_sweep_resumes_after_every_way_of_stopping_and_no_attempt_is_lost_or_doubled(lab):
    phones = [lab.phone(name) for name in "ab"]
    lab.task()
    lab.configure(agents={"slow": {"provider": "scripted", "script": "sloppy", "think_seconds": 0.3}})

    def finished():
        known = lab.store.has_sweep("night")
        return {a.attempt_id for a in Journal(lab.store, "night").attempts() if not a.fault} if known else set()

    def auto_locks():
        return [phone.data.settings.auto_lock_seconds for phone in phones]

    stops = {
        "Ctrl-C": lambda process: os.killpg(process.pid, signal.SIGINT),
        "SIGTERM": lambda process: process.terminate(),
        "kill -9 of the command": lambda process: process.kill(),
        "power cut": lambda _: lab.end_processes(),
    }
    for how, stop in stops.items():
        before = finished()
        process = lab.start("sweep", "night", "--agent", "slow", "--trials", 30)
        wait_until(lambda before=before: finished() > before and auto_locks() == [-1, -1])
        stop(process)
        assert process.wait(120) == (1 if how in ("Ctrl-C", "SIGTERM") else -9), lab.log.read_text()
        wait_until(lambda: not lab.processes())
        assert auto_locks() == ([-1, -1] if how == "power cut" else [30, 30]), how
    assert "Traceback" not in lab.log.read_text()
    assert "resume with: phoneshell-pipeline sweep night" in lab.log.read_text()

    before = finished()
    assert lab.json("sweep", "night")["outcomes"]["not_run"] == 0
    assert finished() > before and auto_locks() == [30, 30]
    assert sorted(a.entry for a in lab.store.read(Attempt) if not a.fault) == list(range(30))
    with open_instance(lab.project) as instance:
        assert all(run.is_finished for run in instance.get_runs())


@pytest.mark.slow
def test_a_sweep_with_no_usable_phone_exits_with_1_and_its_run_is_red(lab):
    lab.phone(faults=[{"kind": "crash"}])
    lab.task()
    done = lab.cli("sweep", "night", status=1)
    assert "check the cable" in done.stdout
    with open_instance(lab.project) as instance:
        assert instance.get_runs()[0].is_failure


@pytest.mark.parametrize(
    ("arguments", "file", "content", "expected"),
    [
        (["Night"], None, None, "cannot name a sweep"),
        (["--agent", "refrence"], None, None, 'did you mean "reference"'),
        (["--task", "bad"], "environments/bad.yaml", "id: bad\n", 'environments/bad.yaml:1: "name" is missing'),
        ([], "device_pool/x.yaml", "name: x\nsimulated: true\nsimulator: {sped: 2}\n", 'x.yaml:3: unknown key "sped"'),
        ([], "pipeline.yaml", "nightly:\n  cron: often\n", 'pipeline.yaml:2: "often" is not a cron expression'),
    ],
)
@pytest.mark.slow
def test_bad_input_is_refused_before_any_phone_moves(lab, arguments, file, content, expected):
    phone = lab.phone()
    lab.task()
    if file:
        lab.write(file, content)
    assert expected in lab.cli("sweep", *arguments, status=2).stderr
    assert not phone.calls and not lab.store.sweep_names()
