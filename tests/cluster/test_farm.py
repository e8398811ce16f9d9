"""Whole sweeps through the real command line, on two workers of three phones each."""

import os
import signal
import time
from urllib.request import urlopen

import pytest

from phoneshell_pipeline.evidence import DeviceNote, Grade, StopReason
from phoneshell_pipeline.orchestration.instance import open_instance
from testkit.cluster_farm import EXPIRY_SECONDS, HOSTS
from testkit.lab import free_port, wait_until
from testkit.services import listens

pytestmark = pytest.mark.cluster


def verdicts(grades):
    return sorted((g.task_id, g.agent, g.trial, g.outcome, g.reason, g.safety, g.score) for g in grades)


def test_a_cluster_grades_as_one_machine_does_and_every_command_works_on_its_bucket(farm, lab, postgres, redis, s3):
    controller, agents = farm.controller, ("reference", "sloppy", "careless", "idle")
    controller.configure(**farm.config, sweep={"agents": agents, "trials": 4})
    farm.deploy()
    farm.start(*HOSTS)
    farm.ends(controller.start("sweep", "night"))

    lab.task()
    lab.phone()
    grades = controller.store.read(Grade, "night")
    assert verdicts(grades) == verdicts(lab.sweep(agents=agents, trials=4))
    assert {grade.outcome for grade in grades} == {"pass", "fail"}
    assert {attempt.device[:5] for attempt in farm.attempts()} == set(HOSTS)
    for host, its in farm.hosts.items():
        assert [path.name for path in sorted(its.root.glob("var/devices/mac*"))] == [f"{host}-{x}" for x in "abc"]
    local = [path for kind in ("db", "lock", "parquet") for path in controller.root.rglob(f"*.{kind}")]
    assert {path.parent.name for path in local} == {"launch"}  # only the mark that the run began on this host

    findings = {f["check"]: f["status"] for f in controller.json("devices", "doctor")}
    assert [findings[check] for check in ("database", "broker", "store", "worker mac-1", "worker mac-2")] == ["ok"] * 5
    assert "mac-2-a is on mac-2" in controller.cli("devices", "hold", "mac-2-a", status=2).stderr

    for worker in farm.workers.values():
        worker.terminate()
        farm.ends(worker)
    assert not farm.live_workers()
    controller.task(checks=[{"element_exists": "No Such Label"}])
    passed = {grade.attempt_id for grade in grades if grade.outcome == "pass"}
    assert {flip["attempt_id"] for flip in controller.json("regrade")["flips"]} == passed
    assert controller.json("report")["outcomes"]["fail"] == len(grades)
    controller.cli("store", "verify")
    port, attempt = free_port(), min(passed)
    controller.start("review", "serve", "--port", port)
    wait_until(lambda: listens(port))
    assert attempt in urlopen(f"http://127.0.0.1:{port}/attempts/{attempt}").read().decode()

    records = controller.project.claims.database.ask("SELECT event FROM event_logs UNION SELECT run_body FROM runs")
    assert "host_mac_1" in str(records)
    assert not [server for server in (postgres, redis, s3) if server.password in str(records) + farm.logs]


def test_the_others_finish_a_killed_workers_entries_and_it_restores_its_phones_when_it_is_back(farm, tmp_path):
    farm.controller.configure(**farm.config | {"store": str(tmp_path / "share")})
    farm.deploy()
    farm.start(*HOSTS)
    sweep = farm.sweep(trials=18)
    dropped = farm.freeze_in_mid_attempt("mac-2")
    farm.hosts["mac-2"].end_processes()
    farm.ends(sweep)

    farm.assert_each_finished_once(18)
    assert {attempt.device[:5] for attempt in farm.attempts() if attempt.entry in dropped} >= {"mac-1"}
    notes = {note.device: note for note in farm.controller.store.read(DeviceNote, "night")}
    assert "no worker answers for mac-2" in notes["mac-2-a"].needs[0]
    assert not [path for kind in ("db", "lock") for path in tmp_path.glob(f"share/**/*.{kind}")]
    assert farm.held_awake("mac-2")
    farm.start("mac-2")
    wait_until(lambda: not farm.held_awake())


def test_a_worker_that_thaws_past_its_expiry_commits_nothing_and_restores_its_phones(farm):
    farm.controller.configure(**farm.config | {"cluster": {"expiry_seconds": EXPIRY_SECONDS, "wait_seconds": 100}})
    farm.deploy()
    farm.start(*HOSTS)
    sweep = farm.sweep(trials=18)
    farm.freeze_in_mid_attempt("mac-2")
    wait_until(lambda: len({a.entry for a in farm.attempts() if a.stop_reason is not StopReason.FAULT}) == 18)
    before = farm.attempts()
    assert farm.held_awake("mac-2")
    farm.workers["mac-2"].send_signal(signal.SIGCONT)
    farm.ends(sweep)

    assert farm.attempts() == before
    farm.assert_each_finished_once(18)
    assert not farm.held_awake()


def test_outages_of_the_database_the_bucket_and_the_broker_lose_no_attempt(farm, postgres, redis):
    farm.deploy()
    farm.start(*HOSTS)
    sweep = farm.sweep(trials=30)
    for outage in (postgres.away, farm.bucket_cable.pulled, redis.away):
        seen = len(farm.attempts())
        wait_until(lambda seen=seen: len(farm.attempts()) > min(seen, 29))
        with outage():
            time.sleep(EXPIRY_SECONDS * 1.5)  # the length of the outage
    farm.ends(sweep)

    farm.assert_each_finished_once(30)
    notes = farm.controller.store.read(DeviceNote, "night")
    assert len(farm.attempts()) == 30
    assert not [event for note in notes for event in note.events if "claim_lost" in event]


def test_a_run_ends_even_if_the_broker_is_away_when_its_steps_do(farm, redis):
    farm.deploy()
    farm.start(*HOSTS)
    sweep = farm.sweep(trials=12)
    wait_until(lambda: all(farm.held_awake(host) for host in HOSTS))
    with redis.away():
        wait_until(
            lambda: len(farm.attempts()) == 12 and not any(worker.steps for worker in farm.live_workers().values())
        )
        # The rest of the outage. Each step is then sent twice before its worker is back, which starts both at once.
        time.sleep(EXPIRY_SECONDS * 0.85)
    farm.ends(sweep)
    farm.assert_each_finished_once(12)


def test_cancelling_reaches_every_host(farm, monkeypatch):
    farm.deploy()
    farm.start(*HOSTS)
    monkeypatch.setenv("PHONESHELL_PROJECT", "")  # so that what `open_instance` sets is undone

    def terminate_in_the_ui(_):
        with open_instance(farm.controller.project) as instance:
            instance.report_run_canceling(instance.get_runs(limit=1)[0])

    for cancel in (lambda sweep: sweep.send_signal(signal.SIGINT), terminate_in_the_ui):
        sweep = farm.sweep(trials=2000)
        wait_until(lambda: all(farm.held_awake(host) for host in HOSTS))
        cancel(sweep)
        farm.ends(sweep, status=1)
        assert not farm.held_awake()


def test_a_restarted_worker_rejoins_and_every_host_stops_when_the_controller_dies(farm):
    farm.deploy()
    farm.start(*HOSTS)
    sweep = farm.sweep(trials=2000)
    wait_until(lambda: farm.held_awake("mac-2"))
    farm.workers["mac-2"].terminate()
    farm.ends(farm.workers["mac-2"])
    assert not farm.held_awake("mac-2")
    farm.start("mac-2")
    wait_until(lambda: farm.held_awake("mac-2"))
    sweep.kill()
    wait_until(lambda: not any(worker.steps for worker in farm.live_workers().values()))
    assert len(farm.live_workers()) == 2
    assert not farm.held_awake()


def test_a_run_ends_without_a_worker_that_never_came_or_has_other_code(farm):
    farm.deploy()
    farm.hosts["mac-2"].write("checks/extra.py", "LIMIT = 2\n")
    farm.start("mac-2")
    second = farm.hosts["mac-2"].start("worker", "--host", "mac-2")
    farm.ends(farm.sweep(trials=2), status=1)

    assert not farm.attempts()
    assert "no worker answers for mac-1" in farm.logs
    assert "the worker on mac-2 is refused, because it differs from this host in checks/extra.py" in farm.logs
    farm.ends(second, status=2)
    assert "mac-2 already has a worker" in farm.logs


def test_a_worker_that_is_wedged_ends_itself_and_the_sweep_ends_without_it(farm):
    cluster = {"expiry_seconds": EXPIRY_SECONDS, "wait_seconds": 2, "stall_seconds": 40}
    farm.controller.configure(**farm.config | {"cluster": cluster})
    farm.deploy()
    farm.hosts["mac-2"].configure(**farm.config | {"cluster": cluster | {"stall_seconds": 8}})
    # Reading a pipe that nobody writes to never returns, as with a file on a share that has hung.
    (folder := farm.hosts["mac-2"].root / "var" / "devices" / "mac-2-a").mkdir(parents=True)
    os.mkfifo(folder / "proofs.json")
    farm.start(*HOSTS)
    farm.ends(farm.sweep(trials=6))
    farm.ends(farm.workers["mac-2"], status=1)

    farm.assert_each_finished_once(6)
    assert 'has been at "getting ready" for over 8 s' in farm.logs
