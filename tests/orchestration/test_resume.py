import time

import dagster as dg
import pytest
from dagster._core.definitions.partitions.context import partition_loading_context

from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.orchestration.killed_runs import LAUNCH_TAG
from phoneshell_pipeline.sweep import run
from phoneshell_pipeline.sweep.settings import SweepSettings
from testkit.dagster_runs import Sensor

NIGHT = "nightly-test"
pytestmark = pytest.mark.slow


def requests_after(lab, instance, stop_at, status="FAILURE", tags=None):
    lab.phone()
    run.launch(lab.project.sweeping, lab.project.freeze_plan(NIGHT, SweepSettings(stop_at=stop_at)), now())
    instance.add_dynamic_partitions("sweep", [NIGHT])
    instance.add_run(
        dg.DagsterRun("sweep", tags={"dagster/partition": NIGHT, **(tags or {})}, status=dg.DagsterRunStatus[status])
    )
    time.sleep(0.02)  # past the shortest `stop_at` here
    with partition_loading_context(dynamic_partitions_store=instance):  # as the daemon does
        return Sensor(lab, instance, "interrupted_night").tick()


def test_a_resumed_night_keeps_its_first_stop_time(lab, instance):
    (request,) = requests_after(lab, instance, "2h")
    left = request.run_config["ops"]["capture"]["config"]["stop_at"]
    assert request.partition_key == NIGHT and 7000 < float(left.removesuffix("s")) <= 7200


def test_an_earlier_sweep_whose_name_sorts_later_does_not_hide_the_night(lab, instance):
    tags = {"dagster/partition": "nightly-trial"}
    instance.add_run(dg.DagsterRun("sweep", tags=tags, status=dg.DagsterRunStatus.SUCCESS))
    assert [request.partition_key for request in requests_after(lab, instance, "2h")] == [NIGHT]


@pytest.mark.parametrize(
    ("stop_at", "status", "tags"),
    [
        ("0.01s", "FAILURE", {}),
        ("2h", "CANCELED", {}),
        ("2h", "STARTED", {}),
        ("2h", "FAILURE", {"dagster/failure_reason": "STEP_FAILURE"}),
        ("2h", "FAILURE", {LAUNCH_TAG: "abc"}),
    ],
    ids=["too late", "terminated", "running on another host", "red", "run by hand"],
)
def test_a_night_is_left_alone(lab, instance, stop_at, status, tags):
    assert not requests_after(lab, instance, stop_at, status, tags)
