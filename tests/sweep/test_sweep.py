import shutil
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pandas as pd
import pytest

from phoneshell_pipeline.claims import FileClaims
from phoneshell_pipeline.device import holds
from phoneshell_pipeline.errors import FaultReason, InputError, RigFault
from phoneshell_pipeline.evidence import Attempt, DeviceNote, Phase
from phoneshell_pipeline.sweep.settings import stop_time
from phoneshell_pipeline.sweep.status import status
from testkit.lab import wait_until


@pytest.mark.slow
def test_every_step_frame_and_screenshot_of_a_pass_is_kept_and_reads_in_pandas(lab):
    lab.phone()
    lab.task()
    (grade,) = lab.sweep()
    tables = {
        name: pd.read_parquet(lab.root / "var/store" / name)
        for name in ("attempts", "steps", "frames", "check_results", "labels")
    }
    assert tables["attempts"].iloc[0][
        ["turns", "stop_reason", "claimed_success", "simulated", "scripted"]
    ].tolist() == [4, "done", True, True, True]
    assert tables["steps"]["target"].tolist() == ["", "General", "About", ""]
    seen = tables["frames"].query("phase in ['first', 'step', 'final']")
    assert len(seen) == 5 and all((lab.root / "var/store" / path).is_file() for path in seen["screenshot"])
    evidence, result = lab.store.evidence_of(grade.attempt_id), tables["check_results"].iloc[0]
    assert "Model Number" in evidence.screen(evidence.frames[result["frame"]]).elements[result["element"]].text


@pytest.mark.slow
def test_phoneshells_suite_runs_to_the_end_with_no_error_and_idle_passes_nothing(lab, corpus):
    shutil.copytree(corpus / "phoneshell/environments", lab.root / "environments")
    lab.phone(ios=26)
    grades = lab.sweep(agents=["opener", "idle"])
    for agent in ("opener", "idle"):
        counts = Counter(grade.outcome for grade in grades if grade.agent == agent)
        assert (counts["pass"] + counts["fail"], counts["skipped"], counts.total()) == (61, 9, 70)
    assert not [grade for grade in grades if grade.agent == "idle" and grade.outcome == "pass"]
    assert all("is not installed" in grade.detail for grade in grades if grade.outcome == "skipped")


@pytest.mark.slow
def test_an_entry_is_skipped_only_when_no_phone_or_script_can_do_it(lab):
    lab.phone("plain", device={"network": False}, faults=[{"kind": "offloaded_app", "app": "com.apple.mobilenotes"}])
    lab.phone("special", device={"tags": ["rare"], "network": False})
    lab.task("a", requires={"tags": ["rare"], "apps": ["com.apple.mobilenotes"], "locale": "en"})
    lab.task("b", requires={"network": True})
    lab.task("c", requires={"locale": "ja_JP"})
    lab.task("d", solution=[])
    grades = lab.sweep()
    assert [(grade.outcome, grade.reason) for grade in grades] == [
        ("pass", ""),
        *[("skipped", "requirements")] * 2,
        ("skipped", "no_script"),
    ]
    assert "no network" in grades[1].detail and "not ja_JP" in grades[2].detail
    assert [(attempt.device, attempt.turns) for attempt in lab.store.read(Attempt, "test")] == [
        ("special", 4),
        *[("", 0)] * 3,
    ]


@pytest.mark.slow
def test_no_agent_runs_when_setup_has_already_done_the_job(lab):
    lab.phone()
    there = [{"open_app": "Settings"}, {"tap": "General"}, {"tap": "About"}]
    lab.task("a", setup=there)
    lab.task("b", setup=there, starts_satisfied=True)
    lab.task("c", setup=there[:1], checks=[{"element_exists_anywhere": "Developer"}])
    assert [grade.outcome for grade in lab.sweep(agents=["idle"])] == ["invalid", "pass", "invalid"]
    assert [attempt.turns for attempt in lab.store.read(Attempt, "test")] == [0, 1, 1]


@pytest.mark.slow
def test_a_failing_final_frame_gets_a_scroll_pass_and_a_budget_is_a_fail(lab):
    lab.phone()
    lab.task("anywhere", checks=[{"element_exists_anywhere": "Developer"}], solution=[{"open_app": "Settings"}])
    lab.task("on-screen", checks=[{"element_exists": "Developer"}], solution=[{"open_app": "Settings"}])
    lab.task("short", max_steps=3)
    grades = lab.sweep()
    assert [(g.outcome, g.reason, g.completed) for g in grades] == [
        ("pass", "", True),
        ("fail", "check_failed", False),
        ("fail", "max_steps", True),
    ]
    evidence = lab.store.evidence_of(grades[1].attempt_id)
    assert any(evidence.screen(frame).find("Developer") for frame in evidence.in_phase(Phase.SCROLL))


@pytest.mark.slow
def test_the_plan_is_frozen_and_a_finished_sweep_never_runs_again(lab):
    phone = lab.phone()
    lab.task()
    lab.sweep()
    lab.task("later")
    phone.calls.clear()
    assert len(lab.sweep(trials=5)) == 1
    assert not phone.calls


@pytest.mark.slow
def test_a_sweep_past_its_stop_time_starts_nothing_more_and_is_still_balanced(lab, on_turn, monkeypatch):
    lab.phone()
    for name in "abc":
        lab.task(name)
    clock = type("Clock", (), {"time": staticmethod(lambda: float("inf")), "monotonic": staticmethod(lambda: 1.0)})
    on_turn(2, lambda: monkeypatch.setattr("phoneshell_pipeline.sweep.worker.time", clock))
    grades = lab.sweep(agents=["idle", "reference"], stop_at="1h")
    assert [(grade.task_id, grade.agent) for grade in grades] == [("a", "idle"), ("a", "reference")]
    state = status(lab.store, lab.project.claims, "test")
    assert (state.remaining, "33%" in state.problem) == (4, True)


def test_stop_times():
    start = datetime(2026, 1, 1, 23, 0)
    assert stop_time("6:30", start) == datetime(2026, 1, 2, 6, 30)
    assert stop_time("90m", start) == datetime(2026, 1, 2, 0, 30).astimezone()
    with pytest.raises(InputError, match="25:00"):
        stop_time("25:00", start)


@pytest.mark.slow
def test_overlapping_sweeps_never_share_a_phone_and_an_idle_worker_keeps_its_lease(lab, on_turn):
    lab.phone()
    lab.task()

    def waiting():
        return lab.store.has_sweep("second") and any(
            "waiting for sweep first" in n.doing for n in lab.store.read(DeviceNote, "second")
        )

    with ThreadPoolExecutor() as threads:
        second = []
        on_turn(2, lambda: (second.append(threads.submit(lab.sweep, "second")), wait_until(waiting)))
        assert [grade.outcome for grade in lab.sweep("first", trials=2) + second[0].result()] == ["pass"] * 3
    assert [attempt.sweep for attempt in sorted(lab.store.read(Attempt), key=lambda a: a.started_at)] == [
        "first",
        "first",
        "second",
    ]


@pytest.mark.slow
def test_a_worker_that_lost_its_claim_sends_no_action_and_commits_nothing_under_it(lab, on_turn, monkeypatch):
    phone = lab.phone()
    lab.task()
    take, held, lost, calls_when_lost = FileClaims.take, [], threading.Event(), []

    def expiring(claims, key, purpose=""):
        claim = take(claims, key, purpose)
        if claim and key.startswith("device/"):
            if lost.is_set():
                calls_when_lost.append([call for call in phone.calls if call.method != "GET"])
            held.append(claim)
        return claim

    def gone():
        raise RigFault(FaultReason.CLAIM_LOST, "the claim has expired")

    monkeypatch.setattr(FileClaims, "take", expiring)
    on_turn(2, lambda: (setattr(held[-1], "check", gone), phone.calls.clear(), lost.set()))
    assert [(grade.outcome, grade.tries) for grade in lab.sweep()] == [("pass", 1)]
    assert calls_when_lost == [[]]
    assert phone.data.settings.auto_lock_seconds == 30


@pytest.mark.slow
def test_a_person_gets_a_phone_as_it_was_after_the_attempt_in_hand(lab, on_turn):
    phone = lab.phone()
    lab.task()
    on_turn(2, lambda: holds.hold(lab.project.farm.folder("phone-1"), "Ada"))
    assert [grade.outcome for grade in lab.sweep(trials=3)] == ["pass"]
    assert (phone.data.settings.auto_lock_seconds, status(lab.store, lab.project.claims, "test").held_up) == (
        30,
        ["phone-1: held by Ada"],
    )


@pytest.mark.slow
def test_a_run_across_midnight_gets_the_same_verdict_in_another_time_zone(lab, on_turn):
    phone = lab.phone()
    lab.task()
    on_turn(2, lambda: phone.advance(20 * 3600))
    assert [grade.outcome for grade in lab.sweep()] == ["pass"]
    assert lab.store.read(Attempt, "test")[0].time_zone
    lab.task(checks=[{"kind": "element_exists", "text": "Model Number", "weight": 2}])
    done = lab.cli("regrade", "--json", "--no-refresh", env={"TZ": "Pacific/Kiritimati"})
    assert '"regraded": 1' in done.stdout and '"flips": []' in done.stdout
