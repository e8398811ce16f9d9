"""Nights under the real daemon: its schedule launches them, and its sensors call a stand-in for the webhook.

A schedule ticks at most once a minute, so the test spends most of its time waiting.
"""

import time
from datetime import UTC, datetime

import dagster as dg
import pytest

from testkit.lab import wait_until
from testkit.service import UiService

_SCHEDULE = {"repositoryLocationName": "phoneshell", "repositoryName": "__repository__", "scheduleName": "nightly"}
_EACH_MINUTE = "* * * * *"


@pytest.mark.slow
def test_each_bad_night_is_posted_once_with_its_cause_and_nothing_else_is(lab, instance, webhook):
    lab.phone()
    for name in ("about", *"abcde"):
        lab.task(name, checks=[{"element_exists": "General"}], solution=[{"open_app": "Settings"}])

    def configure(script, cron=_EACH_MINUTE):
        agents = {"model": {"provider": "scripted", "script": script}}
        lab.configure(webhook_env="HOOK", agents=agents, sweep={"agents": ["model"]}, nightly={"cron": cron})

    def state(name):
        return next((each for each in instance.all_instigator_state() if each.name == name), None)

    def watched():
        data = state("missed_night") and state("missed_night").instigator_data
        time.sleep(0.5)
        return (data and data.cursor) or ""

    def switch_on():
        ui.ask("mutation($it: ScheduleSelector!) { startSchedule(scheduleSelector: $it) { __typename } }", it=_SCHEDULE)

    def reload():
        ui.ask('mutation { reloadRepositoryLocation(repositoryLocationName: "phoneshell") { __typename } }')

    def latest_night(since=0):
        time.sleep(0.5)
        records = instance.get_run_records(dg.RunsFilter(job_name="sweep"), limit=1)
        return next((record for record in records if record.create_timestamp.timestamp() > since), None)

    def night():
        """The schedule is on only until it has launched one run."""
        since = time.time()
        switch_on()
        wait_until(lambda: latest_night(since), 180)
        instance.stop_schedule(state("nightly").instigator_origin_id, state("nightly").selector_id, None)
        wait_until(lambda: latest_night().dagster_run.is_finished, 240)
        return latest_night().dagster_run

    # The schedule has been on for a day, and was not due in that time. By its new cron it would have been.
    configure("reference", f"0 0 1 {(datetime.now(UTC).month + 5) % 12 + 1} *")
    ui = UiService(lab)
    switch_on()
    data = state("nightly").instigator_data
    instance.update_instigator_state(state("nightly").with_data(data._replace(start_timestamp=time.time() - 86400)))
    wait_until(watched)
    configure("reference")
    reload()
    wait_until(lambda: _EACH_MINUTE in watched(), 180)
    instance.stop_schedule(state("nightly").instigator_origin_id, state("nightly").selector_id, None)
    healthy = latest_night().dagster_run if latest_night() else night()
    wait_until(lambda: latest_night().dagster_run.is_finished, 240)
    assert latest_night().dagster_run.is_success and not webhook.posts

    configure("idle")
    runs = [night()]
    lab.write("pipeline.yaml", "webhook_env: HOOK\nswep: {}\n")
    reload()
    runs.append(night())
    configure("reference")
    lab.phone(faults=[{"kind": "passcode"}, {"kind": "lock"}])
    runs.append(night())

    wait_until(lambda: len(webhook.posts) >= len(runs), 60)
    assert [post["sweep"] for post in webhook.posts] == [run.tags["dagster/partition"] for run in runs]
    regression, typo, locked = webhook.posts
    assert f"worse than in {healthy.tags['dagster/partition']}: of 6 tasks, 6 fell" in regression["text"]
    assert 'pipeline.yaml:2: unknown key "swep"' in typo["text"] and typo["link"] == f"{ui.url}/runs/{runs[1].run_id}"
    assert "phone-1 needs a person" in locked["text"] and "remove its passcode" in locked["text"]
    ui.process.terminate()
    assert ui.process.wait(120) == 0
