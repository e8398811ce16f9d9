import json
import re
import shutil
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import dagster as dg
import pytest
from dagster._core.workspace.context import WorkspaceProcessContext
from dagster._core.workspace.load_target import ModuleTarget

from phoneshell_pipeline.evidence import Grade
from phoneshell_pipeline.orchestration import sensors
from phoneshell_pipeline.orchestration.compat import root_cause
from phoneshell_pipeline.orchestration.config import run_config
from phoneshell_pipeline.orchestration.definitions import build_definitions
from phoneshell_pipeline.orchestration.runs import open_instance, prepare_instance, refresh
from phoneshell_pipeline.orchestration.schedule import nightly_schedule
from testkit.lab import CHECKOUT, free_port

SCHEDULES_CLOCK = "phoneshell_pipeline.orchestration.schedule.now"


@pytest.fixture
def instance(lab):
    lab.task()
    with open_instance(lab.project) as opened:
        yield opened


@pytest.fixture
def webhook(lab, monkeypatch):
    calls = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            calls.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HOOK", f"http://127.0.0.1:{server.server_port}")
        lab.configure(webhook_env="HOOK")
        yield calls
        server.shutdown()


def execute(lab, instance, job, partition=None, tags=None, config=None):
    if partition:
        instance.add_dynamic_partitions("sweep", [partition])
    definitions = build_definitions(lab.project)
    found = definitions.resolve_job_def(job) if job else definitions.resolve_implicit_global_asset_job_def()
    return found.execute_in_process(config, instance=instance, partition_key=partition, tags=tags, raise_on_error=False)


def tick(lab, instance, sensor, cursor=None):
    return sensor(dg.build_sensor_context(instance, cursor=cursor, resources=build_definitions(lab.project).resources))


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
        "review_queue": ({"evidence_store"}, False),
        "leaderboard": ({"evidence_store"}, False),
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
    assert execute(
        lab, instance, "sweep", request.partition_key, {"dagster/schedule_name": "nightly"}, request.run_config
    ).success
    assert request.run_config["ops"]["capture"]["config"]["trials"] == 2
    assert [grade.agent for grade in lab.store.read(Grade)] == ["idle", "idle"]


@pytest.mark.slow
def test_only_the_sweep_job_resumes_and_no_backfill_drives_a_phone(lab, instance):
    phone = lab.phone()
    lab.project.freeze_plan("unfinished", lab.project.config.sweep)
    execute(lab, instance, None, "unfinished")
    execute(lab, instance, None, "new", {"dagster/backfill": "abc"})
    execute(lab, instance, "sweep", "unfinished", {"dagster/backfill": "abc"})
    execute(lab, instance, "sweep", "nightly-2020-01-01-0100")
    assert not phone.calls and lab.store.sweep_names() == ["unfinished"] and not lab.store.read(Grade)
    assert execute(lab, instance, "sweep", "unfinished").success
    assert phone.calls and len(lab.store.read(Grade)) == 1


@pytest.mark.slow
def test_run_config_chooses_the_plan_and_a_resume_cannot_change_it(lab, instance):
    lab.phone()

    def refusal(name, tags=None, **asked):
        (failure,) = execute(lab, instance, "sweep", name, tags, run_config(asked)).get_step_failure_events()
        return root_cause(failure)[1]

    assert execute(lab, instance, "sweep", "asked", config=run_config({"agents": ["idle"], "trials": 2})).success
    assert [grade.agent for grade in lab.store.read(Grade)] == ["idle", "idle"]
    assert "was planned with other trials" in refusal("asked", agents=["idle"], trials=3)
    assert '"trials" must be greater' in refusal("bad", trials=0)
    assert '"max_spend_usd" must be' in refusal("bad", {"phoneshell/max_spend_usd": "lots"})
    assert "is not a stop time" in refusal("bad", {"phoneshell/stop_at": "soon"})
    assert lab.store.sweep_names() == ["asked"]


def test_only_compat_calls_what_dagster_does_not_call_public():
    names = "get_runs|report_run_failed|add_run_tags|all_logs|all_instigator_state|from_config|resolve_job_def"
    private = re.compile(rf"dagster\._|dagster_celery\.|\.({names}|step_failure_data)\b")
    files = (CHECKOUT / "phoneshell_pipeline").rglob("*.py")
    using = {path.name for path in files if private.search(path.read_text(encoding="utf-8"))}
    assert using == {"compat.py", "executor_compat.py"}


@pytest.mark.slow
def test_a_checks_edit_launches_one_run_for_all_sweeps_and_drives_no_phone(lab, instance):
    phone = lab.phone()
    for name in ("one", "two"):
        lab.sweep(name)
    phone.calls.clear()
    quiet = tick(lab, instance, sensors.stale_grades)
    assert not quiet.run_requests
    lab.task(checks=[{"element_exists": "Nowhere"}])
    (request,) = (result := tick(lab, instance, sensors.stale_grades, quiet.cursor)).run_requests
    assert execute(lab, instance, "regrade", tags=request.tags).success
    assert [grade.outcome for grade in lab.store.read(Grade)] == ["fail", "fail"]
    assert isinstance(tick(lab, instance, sensors.stale_grades, result.cursor), dg.SkipReason)
    assert not phone.calls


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
    made = [event.asset_key.to_user_string() for event in result.get_asset_materialization_events()]
    assert result.success and made.index("judgments") < made.index("review_queue")
    assert "judgments" not in [
        e.asset_key.to_user_string()
        for e in execute(lab, instance, "regrade", "night").get_asset_materialization_events()
    ]


@pytest.mark.slow
def test_a_night_below_its_coverage_is_red_and_calls_the_webhook_but_is_graded(lab, instance, webhook):
    lab.phone()
    lab.task("broken", setup=[{"open_app": "Calculator"}, {"tap": "No Such Key"}])
    result = execute(lab, instance, "sweep", "night")
    assert not result.success
    assert {"grades", "review_queue", "leaderboard"} <= {
        e.asset_key.to_user_string() for e in result.get_asset_materialization_events()
    }
    assert [(call["sweep"], "50%" in call["problem"]) for call in webhook] == [("night", True)]
    assert execute(lab, instance, "regrade", "night").success


@pytest.mark.slow
def test_a_night_that_never_ran_is_red_and_calls_the_webhook_once(lab, instance, webhook, monkeypatch):
    assert isinstance(tick(lab, instance, sensors.missed_night), dg.SkipReason)
    name = "phoneshell_pipeline.definitions"
    with WorkspaceProcessContext(instance, ModuleTarget(name, None, str(lab.root), name)) as workspace:
        (repository,) = workspace.create_request_context().get_code_location(name).get_repositories().values()
        instance.start_schedule(repository.get_schedule("nightly"))
    assert isinstance(tick(lab, instance, sensors.missed_night), dg.SkipReason)  # it was off at its last tick
    monkeypatch.setattr(sensors, "now", lambda: datetime.now(UTC) + timedelta(days=2))
    result = tick(lab, instance, sensors.missed_night)
    assert [(event.check_name, event.passed) for event in result.asset_events] == [("coverage", False)]
    tick(lab, instance, sensors.missed_night, result.cursor)
    assert [call["problem"] for call in webhook] == ["it never ran"]


@pytest.mark.slow
def test_a_regrade_that_died_with_the_daemon_is_failed_and_launched_again(lab, instance):
    lab.phone()
    lab.sweep()
    lab.task(checks=[{"element_exists": "Nowhere"}])
    first = tick(lab, instance, sensors.stale_grades)
    instance.add_run(dg.DagsterRun("regrade", status=dg.DagsterRunStatus.STARTED))
    assert isinstance(tick(lab, instance, sensors.stale_grades, first.cursor), dg.SkipReason)
    prepare_instance(lab.project)
    assert tick(lab, instance, sensors.stale_grades, first.cursor).run_requests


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
