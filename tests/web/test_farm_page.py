"""Which sweep the farm page shows, and what it costs to find it."""

import pytest
from lxml import html
from starlette.testclient import TestClient

from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.claims import Key
from phoneshell_pipeline.evidence import Sweep
from phoneshell_pipeline.evidence.files import Files
from phoneshell_pipeline.web import server


@pytest.fixture
def shown(lab):
    lab.task()
    lab.write("device_pool/a.yaml", {"name": "a", "simulated": True})
    client = TestClient(server.build_app(lab.root), base_url="http://127.0.0.1")
    return lambda: html.fromstring(client.get("/farm").raise_for_status().text).findtext(".//h1").strip()


def plan(lab, *names):
    project = lab.project
    for name in names:
        project.freeze_plan(name, project.config.sweep)


def test_a_reload_touches_no_file_of_any_other_sweep(lab, shown, monkeypatch):
    plan(lab, "older", "old", "last")
    touched = []
    for method in ("open", "stamp", "names"):
        real = getattr(Files, method)
        monkeypatch.setattr(Files, method, lambda files, path, real=real: touched.append(path) or real(files, path))

    assert shown() == "last"
    claim = lab.project.claims.take(Key.DEVICE.of("a"), "sweep old")
    assert shown() == "old"
    claim.release()

    assert "sweeps/last/data.parquet" in touched
    assert not [path for path in touched if "older" in path or path == "sweeps"]


def test_it_shows_the_last_sweep_that_was_planned_here_even_without_the_note_of_it(lab, shown):
    plan(lab, "z-first", "a-second")
    lab.store.create(Sweep(sweep="theirs", created_at=now(), imported_from="theirs.zip"), [], [])
    assert shown() == "a-second"
    lab.store.files.delete("live/latest-sweep")
    assert shown() == "a-second"
    lab.store.files.write("live/latest-sweep", b"never-finished")
    assert shown() == "a-second"
