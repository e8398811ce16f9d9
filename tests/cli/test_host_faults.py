"""The real command line on a disk that fills, and in a project that is read-only."""

from dataclasses import replace
from datetime import timedelta

import pytest

from phoneshell_pipeline.base.clock import now
from phoneshell_pipeline.base.disk import DISK_FULL
from phoneshell_pipeline.evidence import Grade, Sweep
from phoneshell_pipeline.evidence.journal import Journal
from phoneshell_pipeline.evidence.verify import verify
from testkit.captured_nights import night
from testkit.lab import wait_until
from testkit.small_disk import SmallDisk, can_mount
from testkit.webhook import serving_webhook

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not can_mount(), reason="no private file system can be mounted")]


def test_a_disk_that_fills_gives_one_message_and_one_alert_and_the_phone_is_given_back(lab, monkeypatch):
    phone, webhook = lab.phone(), lab.stack.enter_context(serving_webhook())
    monkeypatch.setenv("HOOK", webhook.url)
    lab.task()
    lab.configure(webhook_env="HOOK", agents={"slow": {"provider": "scripted", "think_seconds": 0.3}})
    disk = SmallDisk(lab, lab.stack)
    sweep = lab.start("sweep", "night", "--agent", "slow", "--trials", 4)
    wait_until(lambda: Journal(disk.store, "night").attempt_ids())
    with disk.full():
        assert sweep.wait(120) == 1
    said = [line for line in lab.log.read_text().splitlines()[1:] if not line.startswith("[")]
    assert len(said) == 1 and said[0].endswith(DISK_FULL), said
    assert [(post["sweep"], post["problem"]) for post in webhook.posts] == [("night", DISK_FULL)]
    assert phone.data.settings.auto_lock_seconds == 30

    lab.cli("sweep", "night")
    assert [grade.outcome for grade in disk.store.read(Grade)] == ["pass"] * 4


def test_prune_runs_with_no_byte_free(lab):
    for number in range(20):
        lab.task(f"task-{number}")
    night(lab)
    lab.store.write(Sweep, "night", [replace(lab.store.sweep(), created_at=now() - timedelta(days=40))])
    disk = SmallDisk(lab, lab.stack)
    disk.fill()
    assert lab.json("store", "prune", "--yes")["screenshots"] == 40
    assert not verify(disk.store).problems


def test_a_read_only_project_is_reported_on_and_exported(lab):
    lab.task()
    night(lab)
    night(lab, "killed", graded=False)
    SmallDisk(lab, lab.stack).make_read_only()
    assert lab.json("report", "night")["planned"] == 2
    assert "could not be graded" in lab.cli("report", "killed", status=1).stderr
    assert lab.json("store", "export", lab.root / "night.zip", "--sweep", "night")["files"]
