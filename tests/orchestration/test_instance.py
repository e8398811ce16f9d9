from datetime import timedelta

import dagster as dg
import pytest

from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.errors import InputError
from phoneshell_pipeline.orchestration.instance import HOME_VARIABLE, open_instance
from phoneshell_pipeline.orchestration.runs import prune_runs, refresh
from testkit.lab import Lab

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", ["copy [2]", "what?", "my%20project", "a#b *é'"])
def test_an_odd_path_keeps_its_settings_and_its_database(tmp_path, monkeypatch, name):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    lab = Lab(tmp_path / "projects" / name, None)
    with open_instance(lab.project) as instance:
        assert instance.run_monitoring_enabled and not instance.telemetry_enabled
    assert list(lab.root.glob("var/dagster/**/runs.db"))
    assert list(lab.root.parent.iterdir()) == [lab.root]


def test_telemetry_is_off_even_if_the_file_is_silent_and_a_broken_file_is_named(lab):
    lab.write("dagster.yaml", "")
    with open_instance(lab.project) as instance:
        assert not instance.telemetry_enabled
    lab.write("dagster.yaml", "storage: [")
    with pytest.raises(InputError, match=r"dagster\.yaml: while parsing"), open_instance(lab.project):
        pass


def test_a_teams_instance_is_used_when_named_and_keeps_its_runs(lab, tmp_path, monkeypatch):
    lab.task()
    (home := tmp_path / "team").mkdir()
    monkeypatch.setenv(HOME_VARIABLE, str(home))
    with pytest.raises(InputError, match=f"no dagster.yaml; correct {HOME_VARIABLE}"):
        refresh(lab.project)
    (home / "dagster.yaml").write_text("telemetry: {enabled: false}")
    refresh(lab.project)
    assert prune_runs(lab.project, now() + timedelta(days=1)) == 0
    with dg.DagsterInstance.from_config(str(home)) as theirs:
        assert [(run.job_name, run.is_success) for run in theirs.get_runs()] == [("refresh", True)]
    assert not (lab.root / "var" / "dagster").exists()
