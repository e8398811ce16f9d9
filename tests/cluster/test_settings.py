"""What is refused before any service is reached, so these run with the ordinary tests."""

import pytest

from phoneshell_pipeline.cluster import ClusterSettings
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.orchestration.definitions import build_definitions


@pytest.mark.parametrize(
    "url",
    [
        "",
        "hunter2",
        "mysql://u:hunter2@127.0.0.1/d",
        "postgresql://u:hunter2@x@127.0.0.1/d",
        "postgresql://u:a/hunter2@127.0.0.1/d",
    ],
)
def test_a_bad_url_is_refused_without_being_quoted(url, monkeypatch):
    monkeypatch.setenv("PHONESHELL_DATABASE_URL", url)
    with pytest.raises(InputError, match="PHONESHELL_DATABASE_URL is not") as raised:
        _ = ClusterSettings().database_url
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    "config", [{"cluster": {"broker_env": "redis://:hunter2@127.0.0.1"}}, {"store": "s3://key:hunter2@evidence"}]
)
def test_a_password_in_pipeline_yaml_is_refused_without_being_quoted(config, lab):
    lab.configure(**config)
    with pytest.raises(InputError, match=r"pipeline\.yaml:\d") as raised:
        _ = lab.project.config
    assert "hunter2" not in str(raised.value)


def test_a_cluster_refuses_dagster_on_sqlite(lab):
    with pytest.raises(InputError, match="replace the `storage` block"):
        ClusterSettings().prepare_dagster(lab.root)


def test_each_host_has_a_step_on_its_own_queue_and_each_phone_needs_a_host(lab):
    lab.configure(cluster={})
    for host in ("mac-1", "mac.1"):
        lab.write(f"device_pool/{host}.yaml", {"name": host, "simulated": True, "host": host})
    job = build_definitions(lab.project).resolve_job_def("sweep")
    queues = {op.tags.get("dagster-celery/queue") for op in job.graph.iterate_op_defs()}
    assert queues == {None, "phoneshell.mac-1", "phoneshell.mac.1"}

    lab.write("device_pool/stray.yaml", {"name": "stray", "simulated": True})
    with pytest.raises(InputError, match='"stray" has no "host"'):
        build_definitions(lab.project)


def test_an_agents_own_module_counts_as_code_and_a_task_does_not(lab):
    lab.configure(agents={"mine": {"provider": "python", "object": "mine:run"}})
    lab.write("mine.py", "def run(): ...\n")
    before = lab.project.code_fingerprint
    lab.task()
    assert lab.project.code_fingerprint == before
    lab.write("mine.py", "def run(): return 1\n")
    assert [name for name, digest in lab.project.code_fingerprint.items() if digest != before[name]] == ["mine.py"]
