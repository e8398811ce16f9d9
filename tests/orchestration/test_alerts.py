"""What turns a night red, and what is posted about it. `test_nights.py` has the same under a real daemon."""

import asyncio
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import dagster as dg
import pytest
from dagster._core.loader import LoadingContextForTest

from phoneshell_pipeline.evidence import Grade, Outcome
from phoneshell_pipeline.orchestration import night_watch
from phoneshell_pipeline.orchestration.alerts import report_failure
from testkit import graded_nights
from testkit.dagster_runs import BACKFILL, FROM_THE_SCHEDULE, Sensor, check, execute, switch

pytestmark = pytest.mark.slow
LOCKED = [{"kind": "passcode"}, {"kind": "lock"}]


def night(lab, instance, day):
    """Run it, and do what `failed_night` does."""
    result = execute(lab, instance, "sweep", f"nightly-2026-03-{day:02d}-0100", FROM_THE_SCHEDULE)
    if not result.success:
        report_failure(instance, lab.project, result.dagster_run)
    return result.success


def colour(instance, name):
    """As the graph shows it: a result counts only if it is about the asset's latest materialisation."""
    record = instance.get_latest_asset_check_evaluation_record(dg.AssetCheckKey(dg.AssetKey("leaderboard"), name))
    if not asyncio.run(record.targets_latest_materialization(LoadingContextForTest(instance))):
        return "grey"
    return "green" if record.evaluation.passed else {"ERROR": "red", "WARN": "amber"}[record.evaluation.severity.value]


@pytest.fixture
def later(monkeypatch):
    return lambda **span: monkeypatch.setattr(night_watch, "now", lambda: datetime.now(UTC) + timedelta(**span))


def test_a_regression_stays_red_until_it_is_fixed_or_becomes_the_baseline(lab, instance, webhook):
    lab.phone()
    for number in range(5):
        lab.task(f"open.{number}", checks=[{"element_exists": "General"}], solution=[{"open_app": "Settings"}])

    def model_is(script, **nightly):
        agents = {"model": {"provider": "scripted", "script": script}}
        lab.configure(webhook_env="HOOK", agents=agents, sweep={"agents": ["model"]}, nightly=nightly)

    model_is("reference")
    lab.sweep("nightly-2026-03-01-0100")  # as the first release left its nights: with no verdict
    model_is("idle")
    lab.sweep("nightly-2026-03-02-0100")
    assert not night(lab, instance, 3) and not night(lab, instance, 4)
    assert [post["sweep"][-7:-5] for post in webhook.posts] == ["03", "04"]
    assert "worse than in nightly-2026-03-01-0100: of 6 tasks, 6 fell" in webhook.posts[1]["text"]
    assert webhook.posts[1]["link"] == "http://127.0.0.1:3001/report?sweep=nightly-2026-03-04-0100"
    assert not night(lab, instance, 4) and len(webhook.posts) == 2  # a re-execution has nothing new to say

    assert execute(
        lab, instance, "sweep", "by-day", config={"ops": {"capture": {"config": {"tasks": ["about"]}}}}
    ).success
    assert colour(instance, "no_regression") == "red"
    model_is("idle", baseline="nightly-2026-03-2")
    assert not night(lab, instance, 4) and "pipeline.yaml:6: the baseline" in webhook.posts[2]["problem"]
    model_is("idle", baseline="nightly-2026-03-02-0100")
    assert night(lab, instance, 4)
    model_is("idle")
    assert night(lab, instance, 5) and len(webhook.posts) == 3
    assert check(instance, "leaderboard", "no_regression").metadata["baseline"].value == "nightly-2026-03-04-0100"


def test_a_fall_on_too_few_attempts_is_amber_and_a_sweep_named_by_hand_is_no_night(lab, instance):
    for name, marks in {"2026-03-01-0100": "P P P", "2026-03-02-0100": "F F F", "test": "P P P"}.items():
        graded_nights.night(lab.store, f"nightly-{name}", graded_nights.entries("a", marks))
    assert execute(lab, instance, None, assets=["leaderboard"]).success
    result = check(instance, "leaderboard", "no_regression")
    assert (result.passed, result.severity.value) == (False, "WARN")
    assert result.metadata["sweep"].value == "nightly-2026-03-02-0100" and "too few results" in result.description


def test_a_red_night_stays_red_through_a_regrade_until_its_grades_change(lab, instance):
    first, second, running = (f"nightly-2026-03-0{day}-0100" for day in (1, 2, 3))
    graded_nights.night(lab.store, first, graded_nights.entries("a", "P " * 8))
    graded_nights.night(lab.store, second, graded_nights.entries("a", "F " * 8))
    assert execute(lab, instance, "refresh").success
    graded_nights.night(lab.store, running, graded_nights.entries("a", ". " * 8))

    def colours():
        assert execute(lab, instance, "regrade", second).success
        return [colour(instance, name) for name in ("no_regression", "coverage", "phones_are_well")]

    assert colours() == ["red", "green", "green"]
    passes = [replace(grade, outcome=Outcome.PASS, completed=True) for grade in lab.store.read(Grade, second)]
    lab.store.write(Grade, second, passes)
    assert colours() == ["green", "green", "green"]


@pytest.mark.parametrize(("script", "expected"), [("reference", "amber"), ("idle", "red")])
def test_a_night_says_when_its_baseline_has_stale_grades(lab, instance, script, expected):
    lab.phone()

    def model_is(script, text):
        lab.task(checks=[{"element_exists": text}], solution=[{"open_app": "Settings"}])
        agents = {"model": {"provider": "scripted", "script": script}}
        lab.configure(agents=agents, sweep={"agents": ["model"], "trials": 6})

    model_is("reference", "General")
    lab.sweep("nightly-2026-03-01-0100")
    model_is(script, "Wi-Fi")
    night(lab, instance, 2)
    assert colour(instance, "no_regression") == expected
    assert "nightly-2026-03-01-0100 are stale" in check(instance, "leaderboard", "no_regression").description


def test_a_night_below_its_coverage_is_red_and_posted_but_is_graded(lab, instance, webhook):
    lab.phone()
    lab.task("broken", setup=[{"open_app": "Calculator"}, {"tap": "No Such Key"}])
    lab.configure(webhook_env="HOOK", sweep={"tries": 1})
    assert not night(lab, instance, 1)
    assert instance.get_latest_materialization_event(dg.AssetKey("leaderboard"))
    assert ["only 50%" in post["problem"] for post in webhook.posts] == [True]
    assert execute(lab, instance, "regrade", "nightly-2026-03-01-0100").success
    assert colour(instance, "coverage") == "red"
    backfill = execute(lab, instance, "sweep", "nightly-2020-01-01-0100", BACKFILL)
    assert not backfill.success and not report_failure(instance, lab.project, backfill.dagster_run)
    assert len(webhook.posts) == 1


def test_the_command_posts_without_a_daemon_and_fails_on_coverage_only_when_asked(lab, webhook):
    lab.phone()
    lab.task()
    lab.task("broken", setup=[{"open_app": "Calculator"}, {"tap": "No Such Key"}])
    lab.configure(webhook_env="HOOK", sweep={"tries": 1})
    lab.cli("sweep", "half")
    assert "only 50%" in lab.cli("sweep", "half", "--fail-on", "coverage", status=1).stderr
    assert [post["sweep"] for post in webhook.posts] == ["half"]


def test_a_post_that_failed_is_made_again_and_then_never(lab, instance, webhook, later):
    lab.phone(faults=LOCKED)
    watch = Sensor(lab, instance, "missed_night")
    watch.tick()
    webhook.status = 503
    assert not night(lab, instance, 1)
    later(minutes=1)
    watch.tick()
    assert "the webhook in HOOK failed: 503" in watch.said and webhook.url not in watch.said
    webhook.status = 204
    watch.tick()
    watch.tick()
    (post,) = webhook.posts
    assert [(phone["name"], phone["state"]) for phone in post["phones"]] == [("phone-1", "quarantined")]
    assert "phone-1 needs a person" in post["text"] and "remove its passcode" in post["text"]


def test_a_green_night_that_lost_a_phone_is_posted_once(lab, instance, webhook):
    lab.phone("a-locked", faults=LOCKED)
    lab.phone("well")
    watch = Sensor(lab, instance, "missed_night")
    watch.tick()
    assert night(lab, instance, 1)
    watch.tick()
    watch.tick()
    assert [post["problem"] for post in webhook.posts] == ["it finished without a-locked"]
    assert check(instance, "leaderboard", "coverage").passed


def test_a_night_that_hangs_is_posted_once(lab, instance, webhook, later, on_turn):
    lab.phone()
    watch = Sensor(lab, instance, "missed_night")

    def hang():
        for minutes in (59, 61, 62):
            later(minutes=minutes)
            watch.tick()
            assert len(webhook.posts) == (minutes > 60)

    on_turn(1, hang)
    assert night(lab, instance, 1)
    assert ["logged nothing for 60 minutes" in post["problem"] for post in webhook.posts] == [True]


def test_a_night_that_never_ran_is_posted_once_despite_a_typo_and_a_new_cron_is_not(lab, instance, webhook, later):
    watch = Sensor(lab, instance, "missed_night")
    switch(lab, instance, "nightly", on=True)
    watch.tick()  # it was off at its last tick
    later(days=2)
    lab.configure(webhook_env="HOOK", nightly={"cron": "0 2 * * *"})
    watch.reload()
    watch.tick()
    assert not webhook.posts
    lab.write("pipeline.yaml", "webhook_env: [HOOK\n")
    watch.reload()
    later(days=4)
    watch.tick(location="another")  # the schedule that is on is not that location's
    assert not webhook.posts
    watch.tick()
    watch.tick()
    assert [(post["sweep"][-4:], post["problem"]) for post in webhook.posts] == [("0200", "it never ran")]
    assert not check(instance, "leaderboard", "coverage").passed
    lab.configure()
    graded_nights.night(lab.store, "earlier", graded_nights.entries("a", "P"))
    assert execute(lab, instance, "refresh").success and colour(instance, "coverage") == "red"
