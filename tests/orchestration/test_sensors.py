"""The sensors that follow the project's files."""

import dagster as dg
import pytest
from dagster._core.definitions.data_version import CachingStaleStatusResolver, StaleStatus
from dagster._core.loader import LoadingContextForTest

from phoneshell_pipeline.evidence import Grade
from phoneshell_pipeline.orchestration.definitions import build_definitions
from phoneshell_pipeline.orchestration.killed_runs import fail_killed_runs
from phoneshell_pipeline.orchestration.runs import prepare_instance
from testkit.dagster_runs import Sensor, check, execute, shown, switch

pytestmark = pytest.mark.slow
RESULTS = {"evidence_store", "review_queue", "leaderboard", "grades"}


def stale(lab, instance, sweep):
    """As the UI works it out."""
    graph = build_definitions(lab.project).resolve_asset_graph()
    resolver = CachingStaleStatusResolver(instance, graph, LoadingContextForTest(instance))
    states = {
        key: resolver.get_status(key, sweep if graph.get(key).is_partitioned else None)
        for key in graph.materializable_asset_keys
    }
    return {key.to_user_string() for key, state in states.items() if state is not StaleStatus.FRESH}


def test_a_checks_edit_launches_one_run_for_all_sweeps_and_drives_no_phone(lab, instance):
    phone = lab.phone()
    for name in ("one", "two"):
        execute(lab, instance, "sweep", name)
    phone.calls.clear()
    files, grading = Sensor(lab, instance, "project_files"), Sensor(lab, instance, "stale_grades")
    assert not files.tick() and not grading.tick() and not stale(lab, instance, "one")
    lab.task(checks=[{"element_exists": "Nowhere"}])
    assert not files.tick()
    (request,) = grading.tick()
    assert execute(lab, instance, "regrade", tags=request.tags).success
    assert [grade.outcome for grade in lab.store.read(Grade)] == ["fail", "fail"]
    assert not files.tick() and not grading.tick() and not stale(lab, instance, "one") and not phone.calls
    assert check(instance, "evidence_store", "grades_are_current").passed


@pytest.mark.parametrize("made_by_the_release", [False, True])
def test_with_regrading_off_the_graph_shows_what_an_edit_made_stale(lab, instance, made_by_the_release):
    if made_by_the_release:
        for source in ("task_catalog", "task_checks", "device_pool"):
            instance.report_runless_asset_event(dg.AssetMaterialization(source, tags={"dagster/data_version": "old"}))
    lab.phone()
    execute(lab, instance, "sweep", "one")
    switch(lab, instance, "stale_grades", on=False)
    files = Sensor(lab, instance, "project_files")
    assert not files.tick() and not stale(lab, instance, "one")
    assert not files.tick() and files.said == "Nothing has changed."
    lab.task(checks=[{"element_exists": "Nowhere"}])
    assert files.tick() and stale(lab, instance, "one") == RESULTS
    assert not check(instance, "evidence_store", "grades_are_current").passed
    execute(lab, instance, "find_stale")
    assert check(instance, "evidence_store", "grades_are_current").description == "1 sweep to re-grade: one"
    assert not files.tick() and [grade.outcome for grade in lab.store.read(Grade)] == ["pass"]
    lab.task()
    assert files.tick() and execute(lab, instance, "find_stale").success and not stale(lab, instance, "one")
    assert check(instance, "evidence_store", "grades_are_current").passed


def test_a_file_that_does_not_load_fails_its_sources_check_at_the_next_tick(lab, instance):
    lab.phone()
    files = Sensor(lab, instance, "project_files")
    drafts = [lab.write("environments/draft.yaml", "id: draft\n"), lab.write("device_pool/x.yaml", "name: x\nurl: 5\n")]
    files.tick()
    assert (
        'environments/draft.yaml:1: "name" is missing' in check(instance, "task_catalog", "task_files_load").description
    )
    assert "device_pool/x.yaml:2" in check(instance, "device_pool", "phones_are_ready").description
    assert shown(instance, "task_catalog", observed=True)["dagster/row_count"] == 1
    drafts[1].unlink()
    assert execute(lab, instance, "sweep", "night").success
    assert not check(instance, "task_catalog", "task_files_load").passed
    drafts[0].unlink()
    files.tick()
    assert check(instance, "task_catalog", "task_files_load").passed


def test_device_pool_shows_health_and_a_sick_phone_makes_nothing_stale(lab, instance):
    lab.phone("a-locked", faults=[{"kind": "passcode"}, {"kind": "lock"}])
    lab.phone("well")
    execute(lab, instance, "sweep", "night")
    Sensor(lab, instance, "project_files").tick()
    locked, well = shown(instance, "device_pool", observed=True)["preview"].splitlines()[2:]
    assert locked.startswith("| a-locked | needs a person | free | night: quarantined |") and "passcode" in locked
    assert well.startswith("| well | well | free | night: finished |")
    assert not check(instance, "device_pool", "phones_are_ready").passed and not stale(lab, instance, "night")


def test_a_regrade_that_died_with_the_daemon_is_failed_and_launched_again(lab, instance):
    lab.phone()
    lab.sweep()
    lab.task(checks=[{"element_exists": "Nowhere"}])
    grading = Sensor(lab, instance, "stale_grades")
    assert grading.tick()
    instance.add_run(dg.DagsterRun("regrade", status=dg.DagsterRunStatus.STARTED))
    assert not grading.tick()
    prepare_instance(lab.project)
    assert grading.tick()


def test_starting_the_ui_leaves_a_live_run_of_another_daemon_alone(lab, instance, on_turn):
    lab.phone()
    seen = []

    def start_the_ui():
        fail_killed_runs(instance, lab.project, daemons_too=True)
        seen.extend(run.status for run in instance.get_runs())

    on_turn(1, start_the_ui)
    assert execute(lab, instance, "sweep", "night").success and seen == [dg.DagsterRunStatus.STARTED]
