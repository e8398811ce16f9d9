"""A night under the real `ui`, while its servers and the whole service are killed and stopped."""

import pytest

from phoneshell_pipeline.evidence import Grade, StopReason
from phoneshell_pipeline.evidence.journal import Journal
from testkit.lab import Lab, wait_until
from testkit.service import UiService

NIGHT = "nightly-test"


@pytest.mark.slow
def test_a_night_outlives_the_servers_and_is_resumed_after_a_stop_and_a_power_cut(lab, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    lab = Lab(lab.root / "odd [2] ?%20", lab.stack)
    phone = lab.phone()
    lab.task()
    lab.configure(
        agents={"slow": {"provider": "scripted", "think_seconds": 0.5}}, sweep={"agents": ["slow"], "trials": 12}
    )
    lab.write("theirs.py", "import dagster\ndefs = dagster.Definitions()\n")
    lab.write("workspace.yaml", (lab.root / "workspace.yaml").read_text() + "  - python_file: theirs.py\n")

    def another_try():
        seen = len(Journal(lab.store, NIGHT).attempts())
        wait_until(lambda: len(Journal(lab.store, NIGHT).attempts()) > seen, 240)

    service = UiService(lab)
    found = service.ask(
        "{ workspaceOrError { ... on Workspace { locationEntries { locationOrLoadError { __typename } } } } }"
    )
    assert str(found).count("RepositoryLocation") == 2
    service.launch_night(NIGHT)
    another_try()
    service.kill("dagster_webserver", "dagster._daemon")
    another_try()
    another_try()
    assert "the daemon ended with status -9, and is started again" in service.log

    service.process.terminate()
    assert (service.process.wait(120), phone.data.settings.auto_lock_seconds) == (0, 30)
    wait_until(lambda: not lab.processes())
    service.start()
    another_try()
    lab.end_processes()
    service.start()
    wait_until(lambda: service.sweep_runs() == ["FAILURE", "FAILURE", "SUCCESS"], 240)

    tries = [attempt for attempt in Journal(lab.store, NIGHT).attempts() if attempt.stop_reason is not StopReason.FAULT]
    assert [attempt.entry for attempt in tries] == list(range(12))
    assert [grade.outcome for grade in lab.store.read(Grade)] == ["pass"] * 12
    assert phone.data.settings.auto_lock_seconds == 30
