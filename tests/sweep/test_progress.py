"""`status` and the farm page, on sweeps that are running, held up, killed and finished."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Event

import pytest
from lxml import html
from starlette.testclient import TestClient
from typer.testing import CliRunner

from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.claims import Key
from phoneshell_pipeline.cli.app import app
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.evidence import Attempt, DeviceNote, DeviceStatus, Evidence, StopReason, attempt_id
from phoneshell_pipeline.evidence.journal import Journal
from phoneshell_pipeline.sweep.controls import Controls
from phoneshell_pipeline.web import server
from testkit.lab import wait_until


def planned(lab, name="night", trials=6):
    lab.task()
    for phone in "ab":
        lab.write(f"device_pool/{phone}.yaml", {"name": phone, "simulated": True})
    project = lab.project
    plan = project.freeze_plan(name, project.config.sweep.updated({"trials": trials}))
    controls = Controls(project.store, project.claims, plan)
    controls.launch(None, 5)
    return plan, controls


def ended(lab, entry, number=1, **columns):
    columns = {"stop_reason": StopReason.DONE, "device": "a", "started_at": now(), **columns}
    key = attempt_id(entry.sweep, entry.entry, number)
    Journal(lab.store, entry.sweep).commit(
        Evidence(Attempt(**vars(entry), attempt_id=key, try_number=number, **columns))
    )


def at_work(lab, doing):
    note = DeviceNote(sweep="night", device="a", noted_at=now(), status=DeviceStatus.WORKING, doing=doing)
    lab.store.write(DeviceNote, "night", [note], "a")
    return lab.project.claims.take(Key.PRESENT.of("night", "a"))


def farm_page(lab):
    client = TestClient(server.build_app(lab.root), base_url="http://127.0.0.1")
    return client, html.fromstring(client.get("/farm").raise_for_status().text)


def test_readers_that_look_at_different_times_give_each_attempt_the_same_count(lab):
    plan, _ = planned(lab)
    early, late = lab.project.progress(), lab.project.progress()
    seen = []
    for entry in reversed(plan.entries[:3]):
        ended(lab, entry)
        seen += early.news(as_committed=True)
        time.sleep(0.02)  # a file's time moves in ticks of some milliseconds
    assert late.news(as_committed=True) == seen and [count for _, count in seen] == [1, 2, 3]


def test_an_entry_is_finished_only_when_no_attempt_at_it_is_due(lab):
    plan, _ = planned(lab)
    reader = lab.project.progress()
    ended(lab, plan.entries[0], stop_reason=StopReason.FAULT, fault="screen_locked")
    ended(lab, plan.entries[1])
    assert [(attempt.entry, finished) for attempt, finished in reader.news()] == [(0, 0), (1, 1)]
    Journal(lab.store, "night").compact()
    ended(lab, plan.entries[0], 2)
    assert [(attempt.entry, finished) for attempt, finished in reader.news()] == [(0, 2)]
    phone = at_work(lab, "") and reader.current().devices[0]
    assert (phone.attempts, phone.faults, phone.last_attempt_id) == (3, 1, "night.0000.2")


def test_a_phone_whose_process_is_gone_is_not_shown_as_working(lab):
    plan, _ = planned(lab)
    ended(lab, plan.entries[0], started_at=now() - timedelta(days=1))
    presence = at_work(lab, "about with reference")
    assert lab.project.progress().current().seconds_left is None, "an earlier launch says nothing of the pace"
    for entry in plan.entries[1:3]:
        ended(lab, entry)
    live = lab.project.progress().current()
    assert ([phone.state for phone in live.devices], live.running, live.advice) == (["working", "idle"], True, "")
    assert 0 < live.seconds_left < 3600

    presence.release()
    killed = lab.project.progress().current()
    assert (killed.devices[0].state, killed.running, killed.seconds_left) == ("interrupted", False, None)
    assert "sweep night" in killed.advice


def test_it_says_what_the_sweep_waits_for_and_users_text_stays_text(lab):
    _, controls = planned(lab)
    controls.park("reference", now() + timedelta(minutes=10), "<b>rate</b> limited")
    controls.spend(6)
    at_work(lab, "<i>x</i>")
    waits = [
        "reference waits 10 minutes: <b>rate</b> limited",
        "the spending cap of $5.00 is reached; raise it with --max-spend-usd",
    ]
    assert lab.project.progress().current().waiting == waits
    _, page = farm_page(lab)
    assert [note.text for note in page.xpath("//p[@class='note']")][-2:] == waits
    assert "<i>x</i>" in page.xpath("//*[@data-phone='a']")[0].text_content()


def test_watching_into_a_log_says_what_the_sweep_waits_for(lab, monkeypatch):
    plan, controls = planned(lab, trials=1)
    controls.park("reference", None, "its key is refused")
    monkeypatch.setattr("time.sleep", lambda _: ended(lab, plan.entries[0]))
    done = CliRunner().invoke(app, ["--project", str(lab.root), "status", "--watch"], catch_exceptions=False)
    assert "reference is stopped: its key is refused" in done.stderr and "1 of 1 finished" in done.stdout


def test_the_link_to_an_attempt_works_before_the_sweep_has_ended(lab):
    plan, _ = planned(lab)
    ended(lab, plan.entries[0], stop_reason=StopReason.FAULT, fault="screen_locked", detail="it locked by itself")
    at_work(lab, "")
    client, page = farm_page(lab)
    (address,) = page.xpath("//a[text()='Its last attempt']/@href")
    assert "it locked by itself" in client.get(address).raise_for_status().text
    assert lab.project.progress().current().finished == 0


def test_without_a_name_the_running_sweep_comes_before_a_later_one(lab):
    with pytest.raises(InputError, match="no sweep has run here"):
        lab.project.progress()
    assert "no sweep has run here" in farm_page(lab)[1].text_content()
    planned(lab, "night")
    planned(lab, "night-2")
    assert lab.project.progress().current().sweep == "night-2"
    claim = lab.project.claims.take(Key.DEVICE.of("b"), "sweep night")
    assert lab.project.progress().current().sweep == "night"
    claim.release()


@pytest.mark.slow
def test_a_running_sweep_shows_its_task_and_screen_and_watching_ends_with_it(lab, on_turn):
    lab.phone()
    lab.task()
    paused, go_on = Event(), Event()
    on_turn(3, lambda: (paused.set(), go_on.wait(120)))
    with ThreadPoolExecutor() as threads:
        sweep = threads.submit(lab.sweep, "night", trials=2)
        try:
            assert paused.wait(120)
            shown = lab.json("status")
            assert (shown["sweep"], shown["planned"], shown["finished"]) == ("night", 2, 0)
            assert [(each["name"], each["state"]) for each in shown["devices"]] == [("phone-1", "working")]
            (address,) = wait_until(lambda: farm_page(lab)[1].xpath("//img/@src"))
            client, page = farm_page(lab)
            assert "about with reference" in page.text_content()
            assert client.get(address).content.startswith(b"\x89PNG")
            watch = threads.submit(lab.json, "status", "--watch")
        finally:
            go_on.set()
        sweep.result()
        assert (watch.result()["finished"], watch.result()["devices"][0]["state"]) == (2, "finished")
