"""Phones that lock, hang, lie and drop off the cable. No rig fault may become a FAIL."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

import pytest

from phoneshell_pipeline.device.driver import NoReply
from phoneshell_pipeline.errors import FaultReason, RigFault
from phoneshell_pipeline.evidence import Attempt, DeviceNote, Frame, Step
from phoneshell_pipeline.evidence.journal import Journal
from phoneshell_pipeline.phone_state.reader import PageReader
from phoneshell_pipeline.phone_state.tracker import StateTracker
from phoneshell_pipeline.sweep.queue import Queue
from phoneshell_pipeline.sweep.settings import SweepSettings
from phoneshell_pipeline.sweep.worker import Worker
from testkit import state as do
from testkit.lab import QUICK, wait_until
from testkit.phones import sweep_with_driver

IMPATIENT = {"timeouts": {**QUICK["timeouts"], "read_seconds": 1.5, "action_seconds": 1.5}}
SEARCH = {
    "checks": [
        {"kind": "element_value", "text": "Search", "element": "SearchField", "value": "zebra", "match": "exact"}
    ],
    "solution": [
        {"open_app": "Settings"},
        {"tap": {"value": "Search", "element": "SearchField"}},
        {"type": {"text": "zebra", "submit": False}},
    ],
}


def tries(lab):
    return [attempt.fault or attempt.stop_reason for attempt in lab.store.read(Attempt, "test")]


def outcomes(grades):
    return [grade.outcome for grade in grades]


def notes(lab):
    return {note.device: note for note in lab.store.read(DeviceNote, "test")}


def routes(phone):
    return Counter(call.route for call in phone.calls if call.method == "POST")


@pytest.mark.slow
def test_a_crash_keeps_the_turns_so_far_runs_the_restart_command_and_starts_again_from_setup(lab, on_turn):
    phone = lab.phone(restartable=True)
    lab.task(side_effects={})
    on_turn(3, lambda: phone.inject("crash"))
    (grade,) = lab.sweep()
    assert grade.safety == "unknown"
    first, second = lab.store.read(Attempt, "test")
    assert (first.fault, first.turns, second.entry, second.try_number) == ("wda_unreachable", 3, first.entry, 2)
    assert [step.ok for step in lab.store.read(Step, "test", [first.attempt_id])] == [True, True, None]
    assert (grade.outcome, grade.attempt_id, grade.tries) == ("pass", second.attempt_id, 2)
    assert "restarted" in notes(lab)["phone-1"].events
    assert phone.data.settings.auto_lock_seconds == 30


@pytest.mark.parametrize(
    ("fault", "keys", "reason"),
    [
        ("stuck_queue", {}, "wda_timeout"),
        ("dead_input", {}, "dead_input"),
        ("lock", {}, "screen_locked"),
        ("failed_capture", {}, "unreadable_screen"),
        ("system_prompt", {}, "system_prompt"),
        ("system_prompt", {"hidden": True}, "system_prompt"),
    ],
)
@pytest.mark.slow
def test_a_fault_in_mid_attempt_is_an_error_and_is_tried_again(lab, on_turn, fault, keys, reason):
    phone = lab.phone(restartable=True, device=IMPATIENT)
    before = deepcopy(phone.data)
    lab.task()
    on_turn(2, lambda: phone.inject(fault, **keys))
    assert outcomes(lab.sweep()) == ["pass"]
    assert tries(lab) == [reason, "done"]
    assert phone.data.settings == before.settings


@pytest.mark.parametrize(("fault", "reason"), [("dead_input", "dead_input"), ("lost_session", "session_lost")])
@pytest.mark.slow
def test_a_fault_between_the_text_and_its_return_is_not_a_fail(lab, on_turn, fault, reason):
    phone = lab.phone(restartable=True)
    lab.task(
        checks=[{"kind": "element_exists", "text": "Example Domain", "in_field": False}],
        solution=[{"open_app": "Safari"}, {"type": {"into": "Address", "text": "example.com"}}],
    )
    count, actions = phone.faults.count_action, []

    def strike_after_the_tap_and_the_text():
        count()
        actions.append(None)
        if len(actions) == 2:
            phone.inject(fault)

    on_turn(2, lambda: setattr(phone.faults, "count_action", strike_after_the_tap_and_the_text))
    assert (outcomes(lab.sweep()), tries(lab)) == (["pass"], [reason, "done"])


@pytest.mark.slow
def test_a_prompt_that_spoils_the_last_of_several_snapshots_is_a_fault(lab, monkeypatch):
    phone, take, prompts = lab.phone(), PageReader.take, ["system_prompt"]
    before = list(phone.data.reminders)
    steps = [{"open_app": "Clock"}, {"tap": "Alarms"}, *do.add_reminder("Buy milk")]
    do.doing(lab, "make", do.REMINDERS, steps, side_effects={"allow": [{"probe": "reminders", "change": "added"}]})

    def take_under_a_prompt(reader, probe, page):
        if prompts and probe.name == "reminders" and phone.data.reminders != before:
            phone.inject(prompts.pop())
        return take(reader, probe, page)

    monkeypatch.setattr(PageReader, "take", take_under_a_prompt)
    assert (outcomes(lab.sweep()), tries(lab)) == (["pass"], ["system_prompt", "done"])
    assert phone.data.reminders == before


@pytest.mark.slow
def test_an_agent_that_achieves_nothing_on_a_working_phone_fails_and_is_not_tried_again(lab):
    lab.phone()
    lab.task(solution=[{"open_app": "Settings"}, {"swipe": "up"}, {"swipe": "up"}])
    assert outcomes(lab.sweep()) == ["fail"]
    assert tries(lab) == ["done"]


@pytest.mark.slow
def test_a_known_prompt_that_comes_and_goes_spoils_the_try(lab, on_turn):
    phone = lab.phone()
    lab.task()
    on_turn(2, lambda: phone.inject("system_prompt"))
    on_turn(3, lambda: phone.clear("system_prompt"))
    assert (outcomes(lab.sweep()), tries(lab)) == (["pass"], ["system_prompt", "done"])


@pytest.mark.slow
def test_a_final_tree_that_loses_the_end_of_its_list_is_not_graded(lab, on_turn):
    phone = lab.phone(restartable=True)
    lab.task(checks=[{"element_exists": "Serial Number"}])
    on_turn(4, lambda: phone.inject("truncated_tree"))
    assert (outcomes(lab.sweep()), tries(lab)) == (["pass"], ["unreadable_screen", "done"])


@pytest.mark.slow
def test_an_app_that_is_offloaded_during_the_night_fails_nobody(lab, on_turn):
    phone = lab.phone()
    lab.task(app="com.apple.mobilenotes", solution=[{"open_app": "Notes"}])
    on_turn(1, lambda: phone.inject("offloaded_app", app="com.apple.mobilenotes"))
    assert outcomes(lab.sweep(trials=2)) == ["skipped", "skipped"]


@pytest.mark.slow
def test_an_app_that_crashes_on_launch_costs_its_own_tasks_and_no_phone(lab):
    phone = lab.phone()
    launch = phone.launch
    phone.launch = lambda app: app == "com.apple.calculator" or launch(app)
    lab.task("a", app="com.apple.calculator")
    lab.task("b")
    assert outcomes(lab.sweep()) == ["skipped", "pass"]


@pytest.mark.parametrize(
    ("task", "agent", "expected"),
    [({"max_steps": 2}, "reference", ["max_steps"]), ({"side_effects": {}}, "careless", ["wda_unreachable", "done"])],
)
@pytest.mark.slow
def test_a_crash_after_the_final_frame_repeats_only_a_try_that_is_undecided(lab, monkeypatch, task, agent, expected):
    phone = lab.phone(restartable=True)
    lab.task(**task)
    capture = StateTracker.capture
    monkeypatch.setattr(StateTracker, "capture", lambda *args: (phone.wda_run or phone.inject("crash"), capture(*args)))
    assert (outcomes(lab.sweep(agents=[agent])), tries(lab)) == (["fail"], expected)


@pytest.mark.slow
def test_a_stop_waits_for_an_attempt_whose_agent_has_finished(lab, monkeypatch):
    lab.phone()
    lab.task(max_steps=2)
    project, stop, capture = lab.project, threading.Event(), StateTracker.capture
    monkeypatch.setattr(StateTracker, "capture", lambda *args: (stop.set(), capture(*args)))
    queue = Queue(project.store, project.claims, project.freeze_plan("test", SweepSettings(trials=2)))
    Worker(project.sweeping, queue, project.devices["phone-1"], stop).run()
    assert [attempt.stop_reason for attempt in Journal(project.store, "test").attempts()] == ["max_steps"]


def test_auto_lock_comes_back_even_if_the_closing_snapshot_cannot_be_taken(lab, monkeypatch):
    phone = lab.phone()
    lab.task()

    def hang(_):
        raise RigFault(FaultReason.WDA_TIMEOUT, "a long list")

    monkeypatch.setattr(StateTracker, "close", hang)
    assert (outcomes(lab.sweep()), phone.data.settings.auto_lock_seconds) == (["pass"], 30)


@pytest.mark.slow
def test_a_tap_that_never_arrived_is_not_hidden_by_a_running_stopwatch(lab, on_turn):
    lab.phone()
    steps = [
        {"open_app": "Clock"},
        {"tap": "Stopwatch"},
        {"tap": "Start"},
        {"tap": {"value": "Stop", "match": "exact"}},
    ]
    lab.task(checks=[{"element_exists": "Reset"}], solution=steps)
    lose = []

    def flaky(tap, point):
        if lose:
            raise lose.pop()
        tap(point)

    on_turn(4, lambda: lose.append(NoReply(FaultReason.WDA_UNREACHABLE, "reset")))
    assert (outcomes(sweep_with_driver(lab, tap=flaky)), tries(lab)) == (["pass"], ["wda_unreachable", "done"])


@pytest.mark.slow
def test_an_agent_that_locks_the_phone_fails(lab):
    lab.phone()
    lab.task(solution=[{"open_app": "Settings"}, {"gesture": "lock"}])
    assert [(grade.outcome, grade.reason) for grade in lab.sweep(trials=2)] == [("fail", "locked_phone")] * 2


@pytest.mark.parametrize(
    "fault", [{"kind": "slow_source", "delay_seconds": 0.4, "seconds": 1}, {"kind": "frozen", "seconds": 1}]
)
@pytest.mark.slow
def test_a_slow_phone_is_not_restarted_probed_or_charged_to_the_agent(lab, on_turn, fault):
    phone = lab.phone(device={"restart": ["false"]})
    lab.task(timeout_seconds=0.9)
    on_turn(2, lambda: phone.inject(**fault))
    assert outcomes(lab.sweep(device_allowance_seconds=0.05)) == ["pass"]
    assert (tries(lab), notes(lab)["phone-1"].events) == (["done"], ())
    assert sum(call.route == "/status" for call in phone.calls) == 1


@pytest.mark.slow
def test_a_lost_session_is_replaced_once_with_no_relaunch_and_costs_no_turn(lab, on_turn):
    phone = lab.phone()
    lab.task()
    seen = Counter()
    on_turn(2, lambda: (phone.calls.clear(), phone.inject("lost_session")))
    on_turn(4, lambda: seen.update(routes(phone)))
    assert outcomes(lab.sweep()) == ["pass"]
    (attempt,) = lab.store.read(Attempt, "test")
    assert (seen["/session"], seen["/wda/apps/launch"], attempt.turns) == (1, 0, 4)
    assert "session was lost" in attempt.events[0]


@pytest.mark.parametrize("turn", [3, 4], ids=["before a tap that then finds no target", "before done"])
@pytest.mark.slow
def test_webdriveragent_starting_anew_while_the_agent_thinks_is_no_fail(lab, on_turn, turn):
    phone = lab.phone()
    lab.task()
    on_turn(turn, lambda: (phone.inject("lost_session"), phone.go_home()))
    assert outcomes(lab.sweep()) == ["pass"]
    assert [attempt.fault for attempt in lab.store.read(Attempt, "test")] == ["session_lost", ""]


@pytest.mark.parametrize("fault", [{"kind": "dropped_reply"}, {"kind": "late_action", "delay_seconds": 2}])
@pytest.mark.slow
def test_text_whose_reply_was_lost_is_not_sent_again(lab, on_turn, fault):
    phone = lab.phone(device=IMPATIENT)
    lab.task(**SEARCH)
    on_turn(3, lambda: phone.inject(**fault))
    assert outcomes(lab.sweep()) == ["pass"]
    assert routes(phone)["/wda/keys"] == 1
    assert [step.ok for step in lab.store.read(Step, "test")] == [True, True, None, True]


@pytest.mark.slow
def test_a_phone_with_a_passcode_gets_no_guess_and_no_attempt_and_its_work_moves(lab):
    locked = lab.phone("locked", faults=[{"kind": "passcode"}, {"kind": "lock"}])
    lab.phone("well")
    lab.task()
    assert outcomes(lab.sweep(trials=3)) == ["pass"] * 3
    assert {attempt.device for attempt in lab.store.read(Attempt, "test")} == {"well"}
    note = notes(lab)["locked"]
    assert note.status == "quarantined" and "remove its passcode" in note.needs[0]
    assert not routes(locked).keys() & {"/wda/keys", "/wda/tap"}


@pytest.mark.slow
def test_a_dialog_on_the_alert_route_alone_is_seen_kept_and_never_accepted(lab, on_turn):
    phone = lab.phone()
    lab.task()
    on_turn(3, lambda: phone.inject("system_prompt", text="Trust this computer?", buttons=["No", "Trust"], hidden=True))
    assert outcomes(lab.sweep()) == ["error"]
    assert "Trust this computer?" in {frame.alert for frame in lab.store.read(Frame, "test")}
    assert not routes(phone)["/alert/accept"]
    (attempt,) = lab.store.read(Attempt, "test")
    assert attempt.wda_version and "snapshotMaxDepth" in attempt.wda_settings


@pytest.mark.slow
def test_a_known_prompt_is_dismissed_and_an_unknown_one_quarantines_with_a_screenshot(lab):
    lab.phone("known", faults=[{"kind": "system_prompt"}])
    lab.phone("unknown", faults=[{"kind": "system_prompt", "text": "Apple Account Verification"}])
    lab.task()
    assert outcomes(lab.sweep()) == ["pass"]
    known, unknown = notes(lab).values()
    assert known.events == ('dismissed the prompt "Software Update" with "Later"',)
    assert unknown.status == "quarantined" and "Apple Account Verification" in unknown.needs[0]
    assert lab.store.screenshot(unknown.screenshot).startswith(b"\x89PNG")


@pytest.mark.slow
def test_a_verdict_that_rests_on_a_tree_cut_at_the_depth_limit_is_ungradable(lab):
    lab.phone(device={"max_depth": 3, "keep_awake": False})
    lab.task(checks=[{"kind": "element_exists", "text": "Gone", "negate": True}], starts_satisfied=True)
    (grade,) = lab.sweep(agents=["opener"])
    assert (grade.outcome, "depth limit" in grade.detail) == ("ungradable", True)


@pytest.mark.slow
def test_swapped_ports_are_refused_before_any_action(lab):
    phones = [lab.phone("a"), lab.phone("b")]
    lab.task()
    lab.sweep("first")
    for name, other in ("ab", "ba"):
        lab.write(f"device_pool/{name}.yaml", {"name": name, "url": lab.urls[other], **QUICK})
    for phone in phones:
        phone.calls.clear()
    assert lab.sweep() == []
    assert [routes(phone) for phone in phones] == [{}, {}]
    assert all("wrong_device" in note.needs[0] for note in notes(lab).values())


@pytest.mark.slow
def test_two_files_that_reach_one_phone_do_not_both_drive_it(lab):
    lab.phone("a")
    lab.write("device_pool/b.yaml", {"name": "b", "url": lab.urls["a"].replace("127.0.0.1", "localhost"), **QUICK})
    lab.task()
    assert outcomes(lab.sweep(trials=3)) == ["pass"] * 3
    assert sorted(note.status for note in notes(lab).values()) == ["finished", "quarantined"]


@pytest.mark.slow
def test_one_phones_trouble_costs_the_others_nothing_and_its_retry_goes_to_them(lab, on_turn):
    phones = {name: lab.phone(name, restartable=True) for name in "abc"}
    lab.task()
    together = threading.Barrier(3, action=lambda: phones["c"].inject("crash"))
    on_turn(2, lambda: phones["c"].wda_run or together.wait(120), every_try=True)
    assert outcomes(lab.sweep(trials=3)) == ["pass"] * 3
    attempts = lab.store.read(Attempt, "test")
    assert [attempt.device for attempt in attempts if attempt.fault] == ["c"]
    assert [attempt.device in "ab" for attempt in attempts if attempt.try_number == 2] == [True]
    assert (phones["a"].wda_run, phones["b"].wda_run) == (0, 0)


@pytest.mark.slow
def test_a_short_outage_costs_one_try_and_the_phone_comes_back_unaided(lab, on_turn):
    phone = lab.phone(device={"recovery": {"pause_seconds": 0.3}})
    lab.task()
    on_turn(2, lambda: phone.inject("outage", seconds=0.6))
    assert outcomes(lab.sweep(trials=2)) == ["pass", "pass"]
    assert sorted(tries(lab)) == ["done", "done", "wda_unreachable"]


@pytest.mark.slow
def test_three_faults_in_a_row_quarantine_a_phone_and_it_is_still_given_back(lab, on_turn):
    phone = lab.phone(restartable=True, device={"recovery": {**QUICK["recovery"], "last_tries": 0}})
    lab.task()
    on_turn(2, lambda: phone.inject("crash"), every_try=True)
    assert set(outcomes(lab.sweep(trials=5))) == {"error"}
    assert (len(tries(lab)), notes(lab)["phone-1"].status) == (3, "quarantined")
    assert phone.data.settings.auto_lock_seconds == 30


@pytest.mark.slow
def test_the_night_outlasts_an_outage_of_every_phone_at_once(lab, on_turn):
    phone = lab.phone(device={"recovery": {**QUICK["recovery"], "last_tries": 1000}})
    lab.task()
    on_turn(2, lambda: phone.inject("crash"))
    with ThreadPoolExecutor() as threads:
        grades = threads.submit(lab.sweep)
        wait_until(lambda: [note.status for note in notes(lab).values()] == ["quarantined"])
        phone.restart_wda()
    assert outcomes(grades.result()) == ["pass"]


@pytest.mark.slow
def test_a_quarantined_phone_rejoins_once_it_has_recovered(lab, on_turn):
    sick = lab.phone("sick", faults=[{"kind": "passcode"}, {"kind": "lock"}])
    lab.phone("well")
    lab.task()

    def mend():
        wait_until(lambda: notes(lab)["sick"].status == "quarantined")
        sick.clear("passcode")
        wait_until(lambda: notes(lab)["sick"].status == "working" and notes(lab)["sick"].doing != "getting ready")

    on_turn(1, mend)
    assert outcomes(lab.sweep(trials=2)) == ["pass", "pass"]
    assert {attempt.device for attempt in lab.store.read(Attempt, "test")} == {"sick", "well"}
    assert notes(lab)["sick"].needs == ()


@pytest.mark.slow
def test_a_task_whose_setup_is_broken_is_an_error_and_quarantines_no_phone(lab):
    lab.phone()
    lab.task("a-broken", setup=[{"open_app": "Calculator"}, {"tap": "No Such Key"}])
    lab.task("b-sound")
    grades = lab.sweep(trials=2, tries=2)
    assert [grade.reason for grade in grades] == ["broken_setup", "broken_setup", "", ""]
    assert "No Such Key" in grades[0].detail


@pytest.mark.parametrize("record", ["state.json", "auto-lock.json"])
@pytest.mark.slow
def test_a_phone_with_a_damaged_record_is_set_aside_and_the_night_is_graded(lab, record):
    damaged = lab.phone("damaged", auto_lock_seconds=120)
    lab.phone("sound")
    lab.task()
    path = lab.write(f"var/devices/damaged/{record}", "{")
    for _ in ("run", "resume"):
        assert outcomes(lab.sweep(trials=2)) == ["pass", "pass"]
        (note,) = (note for note in lab.store.read(DeviceNote, "test") if note.device == "damaged")
        assert note.status == "quarantined" and record in note.needs[0]
    assert {attempt.device for attempt in lab.store.read(Attempt, "test")} == {"sound"}
    assert (damaged.data.settings.auto_lock_seconds, path.read_text()) == (120, "{")


@pytest.mark.slow
def test_an_unexpected_exception_from_a_driver_keeps_what_the_night_had_done(lab):
    phone = lab.phone(auto_lock_seconds=120)
    lab.task("a")
    lab.task("b")
    lab.configure(sweep={"agents": ["reference"]})
    surprises = [KeyError("surprise")]

    def press(real, button):
        if surprises and Journal(lab.store, "test").attempt_ids():
            raise surprises.pop()
        real(button)

    assert outcomes(sweep_with_driver(lab, press=press)) == ["pass"]
    (note,) = lab.store.read(DeviceNote, "test")
    assert note.status == "quarantined" and "surprise" in note.needs[0]
    assert phone.data.settings.auto_lock_seconds == 120
