"""A partition is materialised, and a run is green, only when the work is done."""

import dagster as dg
import pytest

from phoneshell_pipeline.evidence import Grade
from phoneshell_pipeline.orchestration.compat import root_cause
from phoneshell_pipeline.orchestration.config import run_config
from phoneshell_pipeline.orchestration.partitions import range_tags
from testkit.dagster_runs import BACKFILL, check, execute, shown

pytestmark = pytest.mark.slow
PARTITIONED = "attempts", "state_snapshots", "grades"


def materialised(instance):
    (keys,) = {frozenset(instance.get_materialized_partitions(dg.AssetKey(asset))) for asset in PARTITIONED}
    return keys


def test_every_launch_of_one_sweep_resumes_it_and_no_backfill_drives_a_phone(lab, instance):
    phone = lab.phone()
    for name in ("one", "two"):
        lab.project.freeze_plan(name, lab.project.config.sweep)
    refused = [
        execute(lab, instance, None, "new", BACKFILL),
        execute(lab, instance, "sweep", "nightly-2020-01-01-0100"),
        execute(lab, instance, "regrade", "new"),
        execute(lab, instance, "sweep", "one", BACKFILL),
    ]
    assert not any(result.success for result in refused) and not materialised(instance)
    assert "drives no phone. Unfinished: one (1 to go)" in check(instance, "leaderboard", "coverage").description
    assert not phone.calls and lab.store.sweep_names() == ["one", "two"]
    assert execute(lab, instance, "sweep", "one").success and execute(lab, instance, None, "two").success
    assert materialised(instance) == {"one", "two"} and len(lab.store.read(Grade)) == 2


def test_a_sweep_that_is_cut_short_is_graded_and_stays_missing(lab, instance):
    lab.phone()
    lab.task("unscripted")
    stopped = {"provider": "anthropic", "model": "m", "api_key_env": "UNSET_KEY"}
    lab.configure(agents={"keyless": stopped}, sweep={"agents": ["reference", "keyless"], "min_coverage": 0.5})
    assert execute(lab, instance, "sweep", "half").success
    assert not materialised(instance)
    assert [shown(instance, "grades", "half", observed=True)[key] for key in ("remaining", "pass")] == [2, 2]
    assert "100%" in shown(instance, "leaderboard")["preview"]
    (failure,) = execute(lab, instance, None, "half", assets=PARTITIONED[:2]).get_step_failure_events()
    assert "Unfinished: half (2 to go)" in root_cause(failure)[1]


def test_a_backfill_shows_each_sweeps_flips_and_one_that_changes_nothing_wipes_nothing(lab, instance):
    lab.phone()
    assert execute(lab, instance, "sweep", "first", config=run_config({"agents": ["reference", "idle"]})).success
    instance.add_dynamic_partitions("sweep", ["never"])
    assert execute(lab, instance, "sweep", "last").success
    lab.task(checks=[{"element_exists": "Nowhere"}])
    everything = range_tags(["first", "last"]) | BACKFILL
    assert execute(lab, instance, "regrade", tags=everything).success
    before = {(asset, name): shown(instance, asset, name) for asset in PARTITIONED for name in ("first", "last")}
    for name in ("first", "last"):
        flips = before["grades", name]["flips"]
        assert before["grades", name]["flipped"] == 1
        assert f"/attempts/{name}.0000.1) | about | reference | pass | fail |" in flips
    assert not execute(lab, instance, "sweep", tags=everything).success
    assert "No such sweep: never" in check(instance, "leaderboard", "coverage").description
    assert {key: shown(instance, *key) for key in before} == before
    assert materialised(instance) == {"first", "last"}


def test_the_regrade_command_shows_its_flips_and_grades_only_the_sweeps_that_it_was_given(lab, instance):
    lab.phone()
    for name in "abc":
        lab.sweep(name)
    lab.task(checks=[{"element_exists": "Nowhere"}])
    lab.cli("regrade", "--sweep", "a", "--sweep", "c")
    assert [grade.outcome for grade in lab.store.read(Grade)] == ["fail", "pass", "fail"]
    assert [shown(instance, "grades", name)["flipped"] for name in "ac"] == [1, 1]
    assert check(instance, "evidence_store", "grades_are_current").description == "1 sweep to re-grade: b"
