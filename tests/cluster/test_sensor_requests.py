"""What the sensors' ticks ask of a real bucket."""

from dataclasses import replace
from datetime import timedelta

import pytest

from phoneshell_pipeline.evidence import Store, Sweep
from phoneshell_pipeline.orchestration.instance import open_instance
from phoneshell_pipeline.orchestration.runs import prepare_instance
from testkit.cluster_farm import Cable
from testkit.dagster_runs import Sensor
from testkit.history import write_history, write_task
from testkit.lab import Lab

pytestmark = pytest.mark.cluster
WHOLE_NIGHTS = 5
SENSORS = "project_files", "stale_grades", "missed_night", "interrupted_night"


def requests_of_each_tick(root, sweeps, s3, stack):
    """At first, with nothing new, after a new sweep, and after a checks edit."""
    write_history(root, WHOLE_NIGHTS, tasks=1, agents=1, tree_bytes=1000)
    lab, cable, requests = Lab(root, stack), Cable(stack, s3.port), []
    local, bucket = lab.store, Store(address := s3.new_store(cable.port))
    for path in local.files.sizes():
        bucket.files.write(path, local.files.read(path))
    first = local.sweeps()[0]
    for day in range(1, sweeps - WHOLE_NIGHTS + 1):  # a tick that looked at one would have to ask for this row
        older = replace(first, sweep=f"older-{day}", created_at=first.created_at - timedelta(days=day))
        bucket.write(Sweep, older.sweep, [older])
    lab.configure(store=address)
    prepare_instance(lab.project)
    cable.before_sending = lambda data: b" HTTP/1.1\r\n" in data and requests.append(data)
    changes = (
        lambda: None,
        lambda: None,
        lambda: lab.project.freeze_plan("new", lab.project.config.sweep),
        lambda: write_task(root, 0, "Other text"),
    )
    counts = []
    with open_instance(lab.project) as instance:
        sensors = [Sensor(lab, instance, name) for name in SENSORS]
        for change in changes:
            change()
            requests.clear()
            launched = [request.tags for sensor in sensors for request in sensor.tick()]
            counts.append(len(requests))
    assert [tags["dagster/asset_partition_range_start"] for tags in launched] == [older.sweep]
    return counts


def test_a_tick_asks_no_more_with_365_sweeps_than_with_6(s3, lab, monkeypatch):
    for name, value in s3.environment.items():
        monkeypatch.setenv(name, value)
    few, many = (requests_of_each_tick(lab.root / str(count), count, s3, lab.stack) for count in (6, 365))
    assert few == many and 0 < few[1] < 20
