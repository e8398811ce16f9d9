from dataclasses import replace

import orjson
import pytest

from phoneshell_pipeline.device import KeepAwake, holds
from phoneshell_pipeline.device.driver import Battery
from phoneshell_pipeline.device.recorder import Recorder
from phoneshell_pipeline.farm.diagnosis import Severity
from phoneshell_pipeline.farm.doctor import examine
from phoneshell_pipeline.farm.status import device_state
from phoneshell_pipeline.phone_state.tracker import StateTracker
from phoneshell_pipeline.phone_state.undo_log import Leftover, UndoLog
from phoneshell_pipeline.probes import Change
from testkit.attempts import blank_attempt
from testkit.phones import phone_for, with_driver

pytestmark = pytest.mark.slow

NEVER = -1


def doctor(lab, *names, fix=False, probes=(), **options):
    """Findings by phone and check. Probes cost most of the time, so only those named are tried."""
    project = lab.project
    probes = project.checker.probes if probes == "all" else probes
    project.checker = replace(project.checker, probes={name: project.checker.probes[name] for name in probes})
    devices = [device for name, device in project.devices.items() if name in names or not names]
    return {
        (f.subject, f.check): f
        for f in examine(
            project.farm, devices, project.checker.probes, list(project.catalog.tasks.values()), fix, **options
        )
    }


def problems(findings):
    return {key: f"{f.found}. {f.next_step}" for key, f in findings.items() if f.status is Severity.PROBLEM}


def only_read(calls):
    return all(call.method == "GET" and call.route != "/wda/batteryInfo" for call in calls)


def killed_while_held_awake(lab, name="phone-1"):
    KeepAwake(phone_for(lab.project.devices[name]), lab.project.farm.folder(name)).hold()


def test_a_healthy_phone_passes_and_is_left_as_it_was(lab):
    phone = lab.phone(auto_lock_seconds=120)
    settings, catch_up = set(), phone.catch_up
    phone.catch_up = lambda: settings.add(phone.data.settings.auto_lock_seconds) or catch_up()
    findings = doctor(lab)
    assert {check: f.status for (_, check), f in findings.items()} == dict.fromkeys(
        ["connection", "WDA version", "identity", "heat", "locale", "battery", "lock", "alerts", "tree read", "input",
         "keep-awake", "orientation", "earlier runs"], Severity.OK
    )  # fmt: skip
    assert settings == {120, NEVER}
    assert (phone.data.settings.auto_lock_seconds, phone.session) == (120, None)
    assert lab.project.claims.holder("device/phone-1") is None


@pytest.mark.parametrize(
    ("faults", "check", "words"),
    [
        ([{"kind": "crash"}], "connection", "check the cable"),
        ([{"kind": "stuck_queue"}], "connection", "hangs"),
        ([{"kind": "passcode"}, {"kind": "lock"}], "lock", "remove its passcode"),
        ([{"kind": "system_prompt", "text": "Sign in to iCloud", "buttons": ["OK"]}], "alerts", "Sign in to iCloud"),
        ([{"kind": "failed_capture"}], "tree read", "start WebDriverAgent again"),
        ([{"kind": "dead_input"}], "input", "restart WebDriverAgent"),
        ([{"kind": "low_power_mode"}], "keep-awake", "Low Power Mode"),
        ([{"kind": "no_never"}], "keep-awake", "management profile"),
    ],
)
def test_each_fault_is_one_problem_with_its_next_step(lab, faults, check, words):
    lab.phone(faults=faults, device={"timeouts": {"read_seconds": 2, "effect_seconds": 0.3}})
    [(key, text)] = problems(doctor(lab)).items()
    assert key == ("phone-1", check)
    assert words in text


@pytest.mark.parametrize(
    ("verb", "answer", "check", "status"),
    [
        ("version", lambda _: "8.9.4", "WDA version", Severity.PROBLEM),
        ("version", lambda _: "9.9.0", "WDA version", Severity.PROBLEM),
        ("version", lambda _: "16.9.1", "WDA version", Severity.WARNING),
        ("is_upright", lambda _: False, "orientation", Severity.WARNING),
        ("info", lambda real: replace(real(), identity="unknown"), "identity", Severity.WARNING),
        ("version", lambda _: "", "WDA version", Severity.PROBLEM),
        ("info", lambda real: replace(real(), thermal_state=2), "heat", Severity.WARNING),
        ("info", lambda real: replace(real(), thermal_state=3), "heat", Severity.PROBLEM),
        ("info", lambda real: replace(real(), locale="de_DE"), "locale", Severity.WARNING),
        ("battery", lambda _: Battery(0.1, unplugged=True), "battery", Severity.PROBLEM),
        ("battery", lambda _: Battery(0.9, unplugged=True), "battery", Severity.WARNING),
        ("battery", lambda _: Battery(None, unplugged=False), "battery", Severity.OK),
    ],
)
def test_what_the_phone_says_of_itself_is_judged(lab, verb, answer, check, status):
    lab.phone(device={"keep_awake": False})
    farm = with_driver(lab.project.farm, **{verb: answer})
    (finding,) = (found for found in examine(farm, list(farm.devices.values()), {}) if found.check == check)
    assert finding.status is status
    assert bool(finding.next_step) == (status is not Severity.OK)


def test_a_tree_read_near_its_timeout_is_a_warning(lab):
    lab.phone(faults=[{"kind": "slow_source", "delay_seconds": 1.1}], device={"timeouts": {"read_seconds": 3}})
    holds.hold(lab.project.farm.folder("phone-1"), "ada")  # so that little else is read
    assert doctor(lab)["phone-1", "tree read"].status is Severity.WARNING


def test_a_lock_with_no_passcode_and_a_known_prompt_are_got_past(lab):
    lab.phone(faults=[{"kind": "lock"}, {"kind": "system_prompt"}], device={"keep_awake": False})
    findings = doctor(lab)
    assert not problems(findings)
    assert '"Software Update" with "Later"' in findings["phone-1", "alerts"].found


def test_a_busy_phone_is_only_read_and_keeps_its_session(lab):
    phone = lab.phone()
    claim = lab.project.claims.take("device/phone-1", "sweep night")
    killed_while_held_awake(lab)
    session, already = phone.session, len(phone.calls)
    findings = doctor(lab, fix=True)
    claim.release()
    assert only_read(list(phone.calls)[already:])
    assert (phone.session, phone.data.settings.auto_lock_seconds) == (session, NEVER)
    assert not problems(findings)  # the sweep will give Auto-Lock back itself
    assert "sweep night" in findings["phone-1", "in use"].found


def test_a_phone_in_a_persons_hands_is_only_read(lab):
    phone = lab.phone(faults=[{"kind": "lock"}])
    holds.hold(lab.project.farm.folder("phone-1"), "ada (a demo)")
    findings = doctor(lab, fix=True)
    assert only_read(phone.calls) and phone.locked
    assert "ada (a demo)" in findings["phone-1", "in use"].found


def test_what_a_killed_run_owes_is_reported_and_only_fix_changes_it(lab):
    phone = lab.phone(auto_lock_seconds=60)
    killed_while_held_awake(lab)
    assert "1 minute" in problems(doctor(lab))["phone-1", "earlier runs"]
    assert phone.data.settings.auto_lock_seconds == NEVER
    assert not problems(doctor(lab, fix=True))
    assert phone.data.settings.auto_lock_seconds == 60


def test_a_fix_that_cannot_reach_the_phone_keeps_the_debt(lab):
    phone = lab.phone()
    killed_while_held_awake(lab)
    phone.inject("crash")
    assert set(problems(doctor(lab, fix=True))) == {("phone-1", "connection"), ("phone-1", "earlier runs")}


def test_swapped_ports_are_refused_before_any_session_and_never_pinned_anew(lab):
    phones = [lab.phone(name, device={"keep_awake": False}) for name in "ab"]
    assert not problems(doctor(lab))
    for name, other, phone in zip("ab", "ba", phones, strict=True):
        lab.write(f"device_pool/{name}.yaml", {"name": name, "url": lab.urls[other]})
        phone.calls.clear()
    for _ in range(2):
        assert set(problems(doctor(lab, fix=True))) == {("a", "identity"), ("b", "identity")}
    assert all(only_read(phone.calls) for phone in phones)


def test_two_files_that_reach_one_new_phone_do_not_both_drive_it(lab):
    lab.phone("a", device={"keep_awake": False})
    lab.write("device_pool/b.yaml", {"name": "b", "url": lab.urls["a"].replace("127.0.0.1", "localhost")})
    assert [check for _, check in problems(doctor(lab))] == ["identity"]


def test_a_hung_phone_does_not_hold_up_the_others(lab):
    hung, _ = lab.phone("a", faults=[{"kind": "frozen"}]), lab.phone("b")

    def thaw_once_b_is_done(finding):
        if (finding.subject, finding.check) == ("b", "earlier runs"):
            hung.clear("frozen")

    assert not problems(doctor(lab, progress=thaw_once_b_is_done))


def test_a_simulated_phone_is_checked_fresh_and_nothing_is_remembered_of_it(lab):
    lab.write("device_pool/sim.yaml", {"name": "sim", "simulated": True})
    record = lab.write("var/devices/sim/auto-lock.json", '["60", "1 minute"]')
    assert not problems(doctor(lab))
    assert list(record.parent.iterdir()) == [record]


def test_every_built_in_probe_is_tried_and_changes_nothing(lab):
    phone = lab.phone()
    before = orjson.dumps(phone.data)
    findings = doctor(lab, probes="all")
    assert {findings["phone-1", f"probe {name}"].status for name in lab.project.checker.probes} == {Severity.OK}
    read = f"rows read: {len(phone.data.contacts)}\n  name: Ben Carter"
    assert findings["phone-1", "probe contacts"].found.startswith(f"proven (read, add, change, delete); {read}")
    assert orjson.dumps(phone.data) == before


def test_a_probe_whose_labels_do_not_fit_is_a_problem_and_a_missing_app_a_warning(lab):
    lab.phone(faults=[{"kind": "offloaded_app", "app": "com.apple.mobilenotes"}], device={"keep_awake": False})
    probe = {"name": "naps", "app": "com.apple.mobiletimer", "reach": [{"tap": "Naps"}], "title": "Naps"}
    lab.write("probes/naps.yaml", probe | {"rows": [{"fields": {"name": {"read": "label"}}}]})
    findings = doctor(lab, probes=["naps", "notes", "alarms"])
    statuses = [findings["phone-1", f"probe {name}"].status for name in ("naps", "notes", "alarms")]
    assert statuses == [Severity.PROBLEM, Severity.WARNING, Severity.OK]
    assert "Naps" in findings["phone-1", "probe naps"].found
    assert findings["phone-1", "probe naps"].next_step.endswith("correct its file in the project's probes/")


def test_a_killed_runs_fixture_stays_until_fix_removes_it(lab):
    phone = lab.phone(device={"keep_awake": False})
    owners = list(phone.data.cities)
    lab.task(fixtures=[{"probe": "world_clock", "row": {"city": "Tokyo"}}])
    project = lab.project
    probes = {"world_clock": project.checker.probes["world_clock"]}
    driver = phone_for(project.devices["phone-1"])
    tracker = StateTracker(driver, probes, project.farm.folder("phone-1"))
    tracker.open()
    tracker.prepare(project.catalog.tasks["about"], Recorder(blank_attempt(), driver.info()))
    assert "cleanup is unfinished" in problems(doctor(lab, probes=probes))["phone-1", "earlier runs"]
    assert phone.data.cities == [*owners, "Tokyo"]
    assert not problems(doctor(lab, probes=probes, fix=True))
    assert phone.data.cities == owners


def test_a_leftover_is_never_deleted_and_is_struck_off_once_a_person_has(lab):
    phone = lab.phone(device={"keep_awake": False})
    undo_log = UndoLog.load(lab.project.farm.folder("phone-1"))
    undo_log.leftovers.append(Leftover(Change("world_clock", {}, {"city": "London"})))
    undo_log.save()
    assert "London" in problems(doctor(lab, probes=["world_clock"], fix=True))["phone-1", "earlier runs"]
    phone.data.cities.remove("London")
    assert not problems(doctor(lab, probes=["world_clock"], fix=True))


@pytest.mark.parametrize("record", ["state.json", "auto-lock.json", "identity"])
def test_a_damaged_record_is_a_problem_of_that_phone_alone(lab, record):
    lab.phone("damaged"), lab.phone("sound")
    farm = lab.project.farm
    farm.folder("damaged").mkdir(parents=True, exist_ok=True)
    (farm.folder("damaged") / record).write_bytes(b"\xff{")
    findings = doctor(lab, fix=True)
    assert {name for name, _ in problems(findings)} == {"damaged"}
    assert any(record in text for text in problems(findings).values())
    assert "as XML" in findings["sound", "tree read"].found
    listed = {name: device_state(farm, device).left for name, device in farm.devices.items()}
    assert (bool(listed["damaged"]), listed["sound"]) == (record != "identity", ())
