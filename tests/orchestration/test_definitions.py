import re
import shutil
from datetime import UTC, datetime, timedelta

import dagster as dg
import pytest

from phoneshell_pipeline.evidence import Grade
from phoneshell_pipeline.orchestration.compat import root_cause
from phoneshell_pipeline.orchestration.config import run_config
from phoneshell_pipeline.orchestration.definitions import build_definitions
from phoneshell_pipeline.orchestration.instance import open_instance
from phoneshell_pipeline.orchestration.runs import refresh
from phoneshell_pipeline.orchestration.schedule import nightly_schedule
from testkit.dagster_runs import FROM_THE_SCHEDULE, execute
from testkit.judge_stand_in import judging, verdict
from testkit.lab import CHECKOUT, free_port
from testkit.model_server import serving

SCHEDULES_CLOCK = "phoneshell_pipeline.orchestration.schedule.now"


def test_the_asset_graph(lab):
    graph = build_definitions(lab.project).resolve_asset_graph()
    nodes = {key.to_user_string(): graph.get(key) for key in graph.get_all_asset_keys()}
    assert {
        name: ({key.to_user_string() for key in node.parent_keys}, node.is_partitioned) for name, node in nodes.items()
    } == {
        "task_catalog": (set(), False),
        "task_checks": (set(), False),
        "device_pool": (set(), False),
        "attempts": ({"task_catalog", "device_pool"}, True),
        "state_snapshots": ({"task_catalog", "device_pool"}, True),
        "grades": ({"attempts", "state_snapshots", "task_checks"}, True),
        "evidence_store": ({"grades", "task_checks"}, False),
        "review_queue": ({"evidence_store", "task_checks"}, False),
        "leaderboard": ({"evidence_store", "task_checks"}, False),
    }
    assert {name for name, node in nodes.items() if node.is_observable} == {
        "task_catalog",
        "task_checks",
        "device_pool",
    }
    assert all(node.description for node in nodes.values())


@pytest.mark.slow
def test_the_schedule_is_off_at_first_and_starts_a_night_with_the_nightly_settings(lab, instance, monkeypatch):
    lab.phone()
    lab.configure(sweep={"agents": ["idle"]}, nightly={"trials": 2, "timezone": "Asia/Tokyo"})
    schedule = nightly_schedule(lab.project)
    assert schedule.default_status is dg.DefaultScheduleStatus.STOPPED
    due = datetime(2026, 3, 1, 16, tzinfo=UTC)
    monkeypatch.setattr(SCHEDULES_CLOCK, lambda: due + timedelta(hours=6))
    assert isinstance(schedule(dg.build_schedule_context(instance, due)), dg.SkipReason)
    monkeypatch.setattr(SCHEDULES_CLOCK, lambda: due)
    request = schedule(dg.build_schedule_context(instance, due))
    assert request.partition_key == "nightly-2026-03-02-0100"
    assert execute(lab, instance, "sweep", request.partition_key, FROM_THE_SCHEDULE, request.run_config).success
    assert request.run_config["ops"]["capture"]["config"]["trials"] == 2
    assert [grade.agent for grade in lab.store.read(Grade)] == ["idle", "idle"]


@pytest.mark.slow
def test_a_preview_of_the_schedule_adds_no_partition_and_its_launch_leaves_the_night_alone(lab, instance):
    lab.phone()
    lab.configure(nightly={"agents": ["idle"], "tries": 7})
    tomorrow = datetime.now(UTC) + timedelta(days=1)
    request = nightly_schedule(lab.project)(dg.build_schedule_context(instance, tomorrow))
    assert not instance.get_dynamic_partitions("sweep") and not request.run_key
    assert execute(lab, instance, "sweep", None, request.tags | FROM_THE_SCHEDULE, request.run_config).success
    (sweep,) = lab.store.sweeps()
    assert sweep.sweep.startswith("preview-") and '"tries":7' in sweep.settings
    assert instance.get_dynamic_partitions("sweep") == [sweep.sweep]


@pytest.mark.slow
def test_run_config_chooses_the_plan_and_a_resume_cannot_change_it(lab, instance):
    lab.phone()

    def refusal(name, tags=None, **asked):
        (failure,) = execute(lab, instance, "sweep", name, tags, run_config(asked)).get_step_failure_events()
        return root_cause(failure)[1]

    assert execute(lab, instance, "sweep", "asked", config=run_config({"agents": ["idle"], "trials": 2})).success
    assert [grade.agent for grade in lab.store.read(Grade)] == ["idle", "idle"]
    assert "was planned with other trials (2)" in refusal("asked", agents=["idle"], trials=3)
    assert '"trials" must be greater' in refusal("bad", trials=0)
    assert '"max_spend_usd" must be' in refusal("bad", {"phoneshell/max_spend_usd": "lots"})
    assert "is not a stop time" in refusal("bad", {"phoneshell/stop_at": "soon"})
    assert lab.store.sweep_names() == ["asked"]


def test_only_compat_calls_what_dagster_does_not_call_public():
    names = "get_runs|report_run_failed|add_run_tags|all_logs|all_instigator_state|from_config|resolve_job_def"
    names += "|get_records_for_run|report_engine_event|get_latest_asset_check_evaluation_record"
    names += "|event_log_storage|to_asset_check_evaluation"
    private = re.compile(rf"dagster\._|dagster_celery\.|\.({names}|step_failure_data)\b")
    files = (CHECKOUT / "phoneshell_pipeline").rglob("*.py")
    using = {path.name for path in files if private.search(path.read_text(encoding="utf-8"))}
    assert using == {"compat.py", "executor_compat.py"}


@pytest.mark.slow
def test_the_judge_is_asked_before_the_queue_is_ranked_and_its_fault_leaves_the_night_green(lab, instance):
    lab.phone()
    model = {
        "provider": "openai-compatible",
        "model": "m",
        "base_url": f"http://127.0.0.1:{free_port()}",
        "api_key_env": "UNSET_KEY",
    }
    lab.configure(agents={"wise": model}, judge="wise")
    result = execute(lab, instance, "sweep", "night")
    steps = [event.step_key for event in result.get_step_success_events()]
    assert result.success and steps.index("judgments") < steps.index("review_queue")
    assert not instance.get_materialized_partitions(dg.AssetKey("judgments"))
    assert any(re.search("no verdict on 1 .*UNSET_KEY", line.user_message) for line in instance.all_logs(result.run_id))

    with serving(judging(verdict("not_met"))) as server:
        lab.configure(agents={"wise": server.agent()}, judge="wise")
        (made,) = execute(lab, instance, "sweep", "night").asset_materializations_for_node("judgments")
    assert [made.metadata[key].value for key in ("disagrees", "no verdict", "dagster/row_count")] == [1, 0, 1]
    assert "| about | pass | disagrees: it calls the task not done |" in made.metadata["preview"].value
    assert "judgments" not in [
        e.asset_key.to_user_string()
        for e in execute(lab, instance, "regrade", "night").get_asset_materialization_events()
    ]


@pytest.mark.slow
def test_losing_dagsters_database_loses_no_evidence(lab):
    lab.phone()
    lab.task()
    grades = lab.sweep()
    refresh(lab.project)
    shutil.rmtree(lab.root / "var/dagster")
    assert lab.cli("store", "verify") and lab.store.read(Grade) == grades
    lab.cli("sweep", "test")
    with open_instance(lab.project) as instance:
        assert instance.get_dynamic_partitions("sweep") == ["test"]
